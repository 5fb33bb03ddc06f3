PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: sweep test floors bench

sweep: $(INSTALLED)
	$(BIN)/python -m sigtorch.sweep $(ARGS)

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2 $(ARGS)

# The lowest release of each dependency that pyproject.toml allows.
floors:
	$(PYTHON) -m venv .venv/floors
	.venv/floors/bin/pip install -e ".[dev]" $$($(PYTHON) tests/floors.py)
	.venv/floors/bin/pytest -q $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks $(ARGS)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@
