dct8:
  _target_: sigtorch.features.dct.DctFeatures
  block: 8
  height: ${blocks.height}
  width: ${blocks.width}
  coefficients: ${dct.coefficients}
