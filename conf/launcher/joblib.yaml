# @package _global_
# Jobs side by side on one machine. Set hydra.launcher.n_jobs to its number of GPUs: each job takes a free one.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: 2
