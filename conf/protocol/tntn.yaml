# Train on 16 of 25 free samples; test on the other free ones.
_target_: sigtorch.experiments.protocols.FrameProtocol
name: tntn
train_free: 0.64
train_framed: 0
test_framed: false
