_target_: sigtorch.experiments.protocols.Given
name: given
