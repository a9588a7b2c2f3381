PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint bench protocol

demo: $(BIN)/compactd
	@PATH="$(CURDIR)/$(BIN):$$PATH" scripts/demo.sh

# Bytecode is kept whatever Python is told, and made first: a sandbox cannot write it, and would compile each time.
test: $(INSTALLED)
	$(BIN)/python -m compileall -q server
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(INSTALLED)
	$(BIN)/pip install --quiet --editable '.[lint]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	for benchmark in tests/benchmarks/bench_*.py; do PYTHONPATH=tests $(BIN)/python $$benchmark || exit; done

protocol: $(INSTALLED)
	PYTHONPATH=tests $(BIN)/python -m support.protocol_files

# The demo does without the tests' packages, which are most of the download.
$(BIN)/compactd: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

# Each client adds its own targets.
-include editor-clients/*/targets.mk
