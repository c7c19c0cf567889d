PYTHON ?= python3
BIN := .venv/bin
MYKG := $(BIN)/mykg --graph .demo/mygraph.json

.PHONY: demo test lint bench

# The whole job on the notes in examples/, in a scratch graph. Your own graph is not touched.
demo: .venv/installed
	@rm -rf .demo
	$(MYKG) ingest examples/notes --auto-accept-high
	@echo
	yes accept | head -n 2 | $(MYKG) review
	@echo
	$(MYKG) review --auto-accept-all
	@echo
	$(MYKG) check
	@echo
	$(MYKG) query oven --limit 2
	$(MYKG) context
	@echo
	@echo "Look around with: $(MYKG) --help"

test: .venv/installed-dev
	$(BIN)/pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python benchmarks/scale.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# The tests exchange graph files with the real knowledge-worker. Its import package has our
# name, so it gets an environment of its own.
.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet --disable-pip-version-check knowledge-worker==0.8.2
	@touch $@
