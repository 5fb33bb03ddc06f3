# @package _global_
# The Slurm path as processes on this machine, to try it before using a cluster.
defaults:
  - override /hydra/launcher: submitit_local
