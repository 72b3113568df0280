PYTHON ?= python3
# Options for pip, such as the index of another torch build.
PIP_OPTIONS ?=
# The demo's trainer (selfplay or maskable-ppo), and how long it runs.
ALGO ?= selfplay
MINUTES ?= 2

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt $(PIP_OPTIONS)

.PHONY: help install demo test check format bench clean

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-8s %s\n", $$1, $$2}' Makefile

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...")'
	@echo "Installing into .venv; the first time takes a few minutes."
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	touch $@

install: .venv/installed ## Install everything into .venv

demo: install ## Train an agent for two minutes, and measure it against the bots
	@$(BIN)/python examples/demo.py --algo $(ALGO) --minutes $(MINUTES)

test: check ## Run the checks and all the tests
	$(BIN)/pytest --numprocesses 2 --quiet

check: install ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: install ## Measure speed beside OpenSpiel and PettingZoo
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py

clean: ## Remove caches and compiled code; keeps .venv and runs
	find . -name .venv -prune -o -name __pycache__ -type d -prune -exec rm -r {} +
	rm -rf build dist .hypothesis .*_cache
