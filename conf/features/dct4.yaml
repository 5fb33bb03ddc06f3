dct4:
  _target_: sigtorch.features.dct.DctFeatures
  block: 4
  height: ${blocks.height}
  width: ${blocks.width}
  coefficients: ${dct.coefficients}
