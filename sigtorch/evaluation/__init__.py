"""Protocols, measures, and the evaluation of one cell."""
