# @package _global_
experiment:
  name: azzopardi
  measures: [mer_pct, frr_pct, far_pct, eer_random_pct, eer_skilled_pct]  # that lead the report
  cells:
    - features: [global, grid, texture, global+grid, global+texture, grid+texture, global+grid+texture]
      protocol: [tntn, tata, tnta]
      classifier: [rbfnn]
