# Train on 15 of 25 free samples; test on the rest and on all framed ones.
_target_: sigtorch.experiments.protocols.FrameProtocol
name: tnta
train_free: 0.6
train_framed: 0
test_framed: true
