# @package _global_
experiment:
  name: azzopardi
  cells:
    - features: [global, grid, texture, global+grid, global+texture, grid+texture, global+grid+texture]
      protocol: [tntn, tata, tnta]
      classifier: [rbfnn]
