backbone:
  _target_: sigtorch.features.backbone.Backbone
  model: ${backbone.model}
  weights: ${backbone.weights}
  stage: ${backbone.stage}
