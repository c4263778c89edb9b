PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint test-generators test-install bench docs

demo: .venv/.has-core
	test -f demo/study.toml || $(BIN)/hepsift example triphoton demo
	$(BIN)/hepsift run demo/study.toml --out demo/run

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: .venv/.has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-generators: .venv/.has-test
	$(BIN)/pytest --quiet -m generators

test-install: .venv/.has-test
	$(BIN)/python tools/check_install.py

bench: .venv/.has-bench
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/.has-test
	$(BIN)/python tools/study_reference.py > docs/study-file.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[$*]"
	touch $@
