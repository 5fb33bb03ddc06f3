texture:
  _target_: sigtorch.features.texture.TextureFeatures
  width: ${width}
  columns: ${cells.columns}
  rows: ${cells.rows}
  coding:
    _target_: sigtorch.models.coding.Quantiser
    vectors: ${quantisation.vectors}
    codewords: ${quantisation.codewords}
