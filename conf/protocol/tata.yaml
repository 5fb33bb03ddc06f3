# Train on 16 of 25 free and 9 of 15 framed samples; test on the rest.
_target_: sigtorch.experiments.protocols.FrameProtocol
name: tata
train_free: 0.64
train_framed: 0.6
test_framed: true
