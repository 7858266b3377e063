PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-thorough lint generated

demo: .venv/installed
	run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/mjenv train configs/sparrow_mahjong-demo.toml --out $$run && \
	$(BIN)/mjenv eval sparrow_mahjong --agent $$run --opponent random --deals 2000 && \
	$(BIN)/mjenv eval sparrow_mahjong --agent $$run --opponent greedy --deals 2000

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

test-thorough: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup --thorough -m thorough

generated: .venv/installed-dev
	$(BIN)/python -m tests.support.surface > tests/surface.txt
	$(BIN)/python -m tests.support.api_reference > docs/api.md

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/installed
