defaults: [global, texture]
