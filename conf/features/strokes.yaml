strokes:
  _target_: sigtorch.features.strokes.StrokeFeatures
  upright: false  # true gives the rows that classifier=matcher reads
  coding:  # for classifiers that don't read stroke features themselves
    _target_: sigtorch.models.matcher.WithoutPatches
