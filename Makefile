PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check parity speed pins browser

demo: browser
	$(BIN)/specjudge demo

# Three workers on two cores: much of a browser test is waiting.
test: browser
	$(BIN)/pytest -n 3

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two compare with @playwright/test, so they need Node.
parity: browser tests/parity/node_modules
	$(BIN)/pytest -o addopts=--import-mode=importlib -n 2 tests/parity

speed: browser tests/parity/node_modules
	$(BIN)/python -m benchmarks.speed

pins: .venv/installed
	$(BIN)/pip install --upgrade --upgrade-strategy eager -e ".[dev]"
	{ head -n 1 constraints.txt; $(BIN)/pip freeze --exclude-editable; } > constraints.new
	mv constraints.new constraints.txt

browser: .venv/installed
	@$(BIN)/python -m specjudge.browser.install

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt -e ".[dev]"
	touch $@

tests/parity/node_modules: tests/parity/package.json
	npm install --no-package-lock --prefix tests/parity
	touch $@
