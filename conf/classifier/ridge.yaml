_target_: sigtorch.models.ridge.KernelRidge
name: ridge
sharpness: 2.0
ridge: 0.05
