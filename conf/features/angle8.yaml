angle8:
  _target_: sigtorch.features.angle.AngleFeatures
  block: 8
  height: ${blocks.height}
  width: ${blocks.width}
