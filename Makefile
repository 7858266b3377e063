PYTHON ?= python3
NEWEST_PYTHON ?= python3.12
BIN := .venv/bin
# XLA compiles faster with jemalloc, so the tests use it where it is installed.
JEMALLOC := $(firstword $(wildcard /usr/lib/*/libjemalloc.so.2))
PYTEST := LD_PRELOAD="$(JEMALLOC) $$LD_PRELOAD" $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

# Without bytecode, every process that a test starts would compile JAX's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-thorough pytorch compiler-h100 compiler-v5e newest botzone lint generated

demo: .venv/installed
	run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/mjenv train configs/sparrow_mahjong-demo.toml --out $$run && \
	$(BIN)/mjenv eval sparrow_mahjong --agent $$run --opponent random --deals 2000 && \
	$(BIN)/mjenv eval sparrow_mahjong --agent $$run --opponent greedy --deals 2000

test: .venv/installed-dev
	$(PYTEST)

test-thorough: .venv/installed-dev
	$(PYTEST) --thorough -m thorough

# The compilers of an H100 and a TPU stay out of the environment, where JAX would load them.
compiler-h100: .venv/installed-dev
	version=$$($(BIN)/python -c 'import jax; print(jax.__version__)') && \
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/compilers/h100 \
		jax-cuda13-plugin==$$version jax-cuda13-pjrt==$$version nvidia-cuda-nvcc~=13.0.0

compiler-v5e: .venv/installed-dev
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/compilers/v5e \
		"$$($(BIN)/python -c 'from importlib.metadata import requires; print(next(r.split(";")[0] for r in requires("jax") if r.startswith("libtpu")))')"

# PyTorch is large, so only the thorough tests of the libraries on it ask for it.
pytorch: .venv/installed-dev
	$(BIN)/pip install --quiet --no-compile torch==2.13.0 sb3-contrib==2.9.2 torchrl==0.15.0

# The newest JAX needs a later Python than mjenv does. The tests bring their own copy of mjenv.
newest:
	$(NEWEST_PYTHON) -m venv .venv/newest
	.venv/newest/bin/pip install --quiet --no-compile --upgrade --upgrade-strategy eager .
	.venv/newest/bin/pip uninstall --quiet --yes mjenv

# This is the Python that Botzone runs its entries in.
botzone:
	test -x .venv/botzone/bin/python || micromamba create -y -q -p "$$PWD/.venv/botzone" -c conda-forge python=3.6 numpy pip
	.venv/botzone/bin/pip install --quiet PyMahjongGB==1.4.0

generated: .venv/installed-dev
	$(BIN)/python -m tests.support.api_reference > docs/reference/api.md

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
