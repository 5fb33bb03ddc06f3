dct2:
  _target_: sigtorch.features.dct.DctFeatures
  block: 2
  height: ${blocks.height}
  width: ${blocks.width}
  coefficients: ${dct.coefficients}
