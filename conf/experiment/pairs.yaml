# @package _global_
experiment:
  name: pairs
  cells:
    - {method: [strokes], protocol: [pairs]}
    - {features: [global+grid], classifier: [distance], protocol: [pairs]}

development: auto  # half of the writers, unless data.train, a trained method or a pairs list decides
