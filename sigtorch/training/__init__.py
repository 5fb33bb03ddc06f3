"""Fine-tuning the encoder on development writers. `fine_tuning.train_with_encoder` is the way in."""
