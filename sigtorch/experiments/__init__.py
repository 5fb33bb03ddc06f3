"""Data sets to scores: which samples are references and which are probes, and every cell scored on them."""
