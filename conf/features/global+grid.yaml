defaults: [global, grid]
