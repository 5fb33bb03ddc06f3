_target_: sigtorch.experiments.pairs.Pairs
name: pairs
