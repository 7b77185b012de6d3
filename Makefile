PYTHON ?= python3
BIN := .venv/bin
QUICK := $(addprefix tests/,compiler specs formulas planning verdicts domain store test_docs.py test_redaction.py \
	browser/test_requests.py execution/test_refusals.py execution/test_formula_checks.py cli/test_init.py cli/test_blockers.py parity/test_claims.py \
	reports/test_formats.py notify/test_acks.py notify/test_handoff.py notify/test_listing.py notify/test_slack.py)

.PHONY: demo test quick check parity speed pins browser

demo: browser
	$(BIN)/specjudge demo

# Four workers on two cores: much of a browser test is waiting.
test: browser
	$(BIN)/pytest -n 4

quick: .venv/installed
	SPECJUDGE_BROWSER=none $(BIN)/pytest -n 2 $(QUICK)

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
