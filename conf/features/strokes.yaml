strokes:
  _target_: sigtorch.features.strokes.StrokeFeatures
