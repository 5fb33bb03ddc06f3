# @package _global_
experiment:
  name: skilled
  cells:
    - {method: [strokes, azzopardi], protocol: [holdout]}

repeats: 10
reference_curve: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
