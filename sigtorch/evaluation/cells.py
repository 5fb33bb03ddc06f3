from sigtorch.experiments.cells import Cell as Cell
