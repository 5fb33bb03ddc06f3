"""Enrolled models: keep references, then verify and identify new signatures."""
