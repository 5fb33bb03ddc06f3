"""Plots: which a report has, and how they are drawn."""
