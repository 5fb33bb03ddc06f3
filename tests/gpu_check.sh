#!/usr/bin/env bash
# Everything that needs a GPU, in one call: the check that users have, every test that moves to a GPU, the benchmarks.
# Usage: tests/gpu_check.sh [FOLDER] [benchmark options]. PYTHON names the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-.venv/bin/python}
"$python" -c "import sys, sigtorch.cli; sys.exit(sigtorch.cli.main(['check', '--device', 'cuda']))"
"$python" -m pytest -q tests/kernels tests/features tests/models tests/test_cuda.py
"$python" -m tests.benchmarks --device cuda "$@"
