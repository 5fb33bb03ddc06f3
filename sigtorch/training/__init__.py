"""Fine-tuning the encoder on development writers. `fine_tuning.with_encoder` is the way in."""
