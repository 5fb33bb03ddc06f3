defaults: [global, grid, texture]
