strokes:
  _target_: sigtorch.features.strokes.StrokeFeatures
  upright: false
  coding:  # for classifiers that don't read stroke features themselves
    _target_: sigtorch.models.matcher.WithoutPatches
