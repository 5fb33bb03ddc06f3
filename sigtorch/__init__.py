"""Batch evaluation of offline handwritten signatures."""

__version__ = "0.1.0"
