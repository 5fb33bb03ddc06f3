_target_: sigtorch.models.fusion.Fusion
name: fusion
threshold: ${fusion.threshold}
