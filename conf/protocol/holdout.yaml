_target_: sigtorch.evaluation.protocols.Holdout
name: holdout
references: ${references}
tests: ${tests}
