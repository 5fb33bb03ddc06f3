_target_: sigtorch.models.rbfnn.Rbfnn
name: rbfnn
