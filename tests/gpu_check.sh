#!/usr/bin/env bash
# Everything that needs a GPU, in one call: kernel parity, whole runs against the CPU, then the benchmarks.
# Usage: tests/gpu_check.sh [FOLDER] [benchmark options]. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-.venv/bin/python}
"$python" -c "import torch; print(torch.cuda.get_device_name())"
"$python" -m pytest -q tests/kernels tests/features tests/test_cuda.py
"$python" -m tests.benchmarks --device cuda "$@"
