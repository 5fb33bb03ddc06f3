"""Collection sheets to a data set: page, lines, grid, strokes, signatures, files."""
