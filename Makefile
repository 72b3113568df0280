PYTHON ?= python3
# Options for pip, such as the index of another torch build.
PIP_OPTIONS ?=
# The demo's trainer (selfplay or maskable-ppo), and how long it runs.
ALGO ?= selfplay
MINUTES ?= 2

BIN ?= .venv/bin
PIP_INSTALL := -m pip install --quiet --constraint constraints.txt $(PIP_OPTIONS)
INSTALL := $(BIN)/python $(PIP_INSTALL)
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal --quiet
# RLlib and TorchRL have an environment of their own, so that .venv stays small.
LIBRARIES ?= .venv-libraries
# So have the lowest versions that pyproject.toml allows. Some of them exist only for Python 3.11 and 3.12.
LOWEST ?= .venv-lowest
LAID_OUT := build/laid-out

.PHONY: help install demo test test-slow test-libraries test-lowest check check-types format bench clean

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-15s %s\n", $$1, $$2}' Makefile

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...")'
	@echo "Installing into .venv; the first time takes a few minutes."
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	touch $@

install: .venv/installed ## Install everything into .venv

demo: install ## Train an agent for two minutes, and measure it against the bots
	@$(BIN)/python examples/demo.py --algo $(ALGO) --minutes $(MINUTES)

test: install ## Run the checks and the tests, except the slow ones
	$(MAKE) --no-print-directory --jobs 3 check warm-up-tindahan warm-up-bastos
	$(PYTEST) -m "not slow"

test-slow: warm-up-tindahan warm-up-bastos ## Run the slow tests
	$(PYTEST) -m slow

warm-up-%: install
	$(BIN)/python tests/warm_up.py $*

$(LIBRARIES)/installed: pyproject.toml constraints.txt examples/rllib-requirements.txt tests_libraries/requirements.txt
	test -x $(LIBRARIES)/bin/python || $(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/python $(PIP_INSTALL) --editable '.[train]' --requirement tests_libraries/requirements.txt
	touch $@

test-libraries: $(LIBRARIES)/installed ## Train with RLlib and TorchRL, in an environment of their own
	$(LIBRARIES)/bin/pytest --quiet -rP tests_libraries

$(LOWEST)/installed: pyproject.toml tests/lowest.py
	test -x $(LOWEST)/bin/python || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/python tests/lowest.py > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/python -m pip install --quiet $(PIP_OPTIONS) --requirement $(LOWEST)/lowest.txt hypothesis pytest
	touch $@

test-lowest: $(LOWEST)/installed ## Run every command once with the lowest versions, in an environment of their own
	PYTHONPATH="$(CURDIR)" NUMBA_CACHE_DIR="$(abspath $(LOWEST))/numba" $(LOWEST)/bin/pytest --quiet tests/cli/test_every_command.py

check: install ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) --no-print-directory check-types

# These two read the package as a build lays it out, with agents, eval and train inside it.
check-types:
	rm -rf $(LAID_OUT) && mkdir -p $(LAID_OUT)
	cp -Rp tindahan_env $(LAID_OUT) && cp -Rp agents eval train $(LAID_OUT)/tindahan_env
	cd $(LAID_OUT) && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache
	cd $(LAID_OUT) && PYTHONPATH=. $(abspath $(BIN))/lint-imports --no-cache ../../pyproject.toml

format: install ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: install ## Measure speed beside its peers, and rewrite docs/speed.md
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py

clean: ## Remove caches and compiled code; keeps .venv and runs
	find . -name '.venv*' -prune -o -name __pycache__ -type d -prune -exec rm -r {} +
	rm -rf build dist .hypothesis .*_cache
