_target_: sigtorch.experiments.protocols.Holdout
name: holdout
references: ${references}
tests: ${tests}
forgeries: ${forgeries}
