_target_: sigtorch.models.fusion.Fusion
name: fusion
threshold: ${fusion.threshold}
shortlist_above: ${fusion.shortlist_above}
