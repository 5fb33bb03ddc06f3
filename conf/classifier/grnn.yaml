_target_: sigtorch.models.grnn.Grnn
name: grnn
sigma: ${grnn.sigma}
