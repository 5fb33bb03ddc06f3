angle4:
  _target_: sigtorch.features.angle.AngleFeatures
  block: 4
  height: ${blocks.height}
  width: ${blocks.width}
