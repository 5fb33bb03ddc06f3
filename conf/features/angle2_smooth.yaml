angle2_smooth:
  _target_: sigtorch.features.angle.AngleFeatures
  block: 2
  height: ${blocks.height}
  width: ${blocks.width}
  smoothing: ${blocks.smoothing}
