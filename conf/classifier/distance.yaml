_target_: sigtorch.models.distance.Distance
name: distance
