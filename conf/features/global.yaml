global:
  _target_: sigtorch.features.global_shape.GlobalFeatures
  width: ${width}
  coding:
    _target_: sigtorch.models.coding.MinMax
