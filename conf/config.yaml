defaults:
  - _self_
  - experiment: azzopardi
  # Choosing one of these replaces that axis of the experiment's cells.
  - features: null
  - protocol: null
  - classifier: null
  - launcher: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

method: null  # one of `methods`, a file from `sigtorch train`, or a list of them
beside: false  # add the chosen method, features or classifier to the experiment's rows, and keep those
methods:
  strokes: {features: strokes, classifier: fusion}
  azzopardi: {features: global+grid, classifier: rbfnn}
  fannas: {features: angle2_smooth, classifier: grnn}

data:
  root: null  # a folder, a manifest, a pairs list or an .npz; null is the synthetic demo set
  pattern: null  # how its file names give writer and kind, if its layout is unknown
  compare: null  # a second data set, reported beside the first
  train: null  # another data set, or a list, whose writers are all development writers
  compare_pattern: null
  train_pattern: null
  seen: auto  # writers that a method was fitted on: drop, keep, or auto, which keeps only the built-in fusion's
  duplicates: drop  # or keep, which marks the results
  max_failed: 0.2  # the run stops past this share of unreadable files
  synthetic: {writers: 65, seed: 0}

out: runs/${now:%Y-%m-%d_%H-%M-%S}
scores: false

device: auto
threads: null
batch_size: null
cache: true
cache_dir: null
cache_limit_gb: 10
kernels: auto  # torch selects the plain torch form of everything
thinning:
  engine: auto

seed: 0
repeats: 1
references: 12
tests: null
forgeries: null
writers: all
development: null  # writers to learn from, not test: 0.5, 50, [1,2,3], odd, even or 11folds
folds: 5
unseen: 0.25
impostors: test
reference_curve: []
conditions: []  # alterations of the probes: all, or such as [tilt,pen:1.5]

despeckle: true
forms: true  # take away boxes, lines and print
width: 384
cells: {columns: 12, rows: 8, engine: auto}
frames: {share: 0.375, smallest: 0.7, seed: 0}
quantisation: {vectors: columns, codewords: 50}
pca: null  # after each coding: a number of components, or a share of the variance
blocks: {height: 80, width: 160, smoothing: 2.0}
dct: {coefficients: 1}
fusion: {threshold: 0.0, shortlist_above: 200}
matcher: {pattern_weight: 0.17, style_weight: 0.5, threshold: 0.0}
grnn: {sigma: paper}
backbone: {model: resnet18, weights: timm/resnet18.a1_in1k, stage: layer3}

hydra:
  output_subdir: null
  job: {chdir: false}
  run: {dir: .}
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
  callbacks:
    merge:
      _target_: sigtorch.launching.multirun.MergeJobs
  help:
    template: |
      Evaluate signature methods on a folder of scans.

        python -m sigtorch.sweep data.root=PATH out=DIR
        python -m sigtorch.sweep experiment=skilled data.root=PATH references=12
        python -m sigtorch.sweep experiment=pairs data.root=PATH
        python -m sigtorch.sweep experiment=robustness data.root=PATH
        python -m sigtorch.sweep features=global+grid protocol=tata
        python -m sigtorch.sweep -m seed=0,1,2

      Choices:

      $APP_CONFIG_GROUPS
      Settings (override any as key=value):

      $CONFIG
