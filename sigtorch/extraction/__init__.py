"""Samples to features: streaming, batching, caching and screening."""
