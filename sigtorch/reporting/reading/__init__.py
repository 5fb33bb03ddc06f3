"""Finished runs and other tools' score files, read back into what reports are made from."""
