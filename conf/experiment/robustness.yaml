# @package _global_
experiment:
  name: robustness
  cells:
    - {method: [strokes], protocol: [holdout]}

conditions: all
references: 5
tests: 8
forgeries: 8
