# @package _global_
experiment:
  name: fannas
  measures: [rank1_pct, rank5_pct, eer_random_pct]  # that lead the report
  case_studies: true
  cells:
    - features: [angle8, angle4, angle2, angle2_smooth, dct2]
      protocol: [holdout]
      classifier: [grnn]

references: 5
tests: 5
writers: [5, 10, 20, 30, all]
repeats: 10
