_target_: sigtorch.evaluation.protocols.Given
name: given
