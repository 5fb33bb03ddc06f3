# @package _global_
# One Slurm job, with one GPU, for each job. `out` and `cache_dir` must be on a shared file system.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    gpus_per_node: 1
    cpus_per_task: 8
    mem_gb: 16
    timeout_min: 60
