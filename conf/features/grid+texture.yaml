defaults: [grid, texture]
