grid:
  _target_: sigtorch.features.grid.GridFeatures
  width: ${width}
  columns: ${cells.columns}
  rows: ${cells.rows}
  coding:
    _target_: sigtorch.models.coding.Quantiser
    vectors: ${quantisation.vectors}
    codewords: ${quantisation.codewords}
