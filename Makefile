PYTHON ?= python3
BIN := .venv/bin
INSTALL := pip install --quiet --disable-pip-version-check
MYKG := $(BIN)/mykg --graph .demo/mygraph.json

DEMO := $(BIN)/mykg --graph examples/demo_graph.json
VIEWER := mygraph/reports/export/assets/viewer.js
AXE := web/node_modules/axe-core/axe.min.js

.PHONY: demo test test-tools browser lint bench real-ollama generated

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
	$(MYKG) audit --html .demo/audit.html
	$(MYKG) viz --out .demo/viz.html --no-open
	@echo
	@echo "And the same pages for the richer graph that 'mykg seed' makes:"
	@$(DEMO) audit --html .demo/demo_graph.audit.html >/dev/null
	@$(DEMO) viz --out .demo/demo_graph.viz.html --no-open
	@echo
	@echo "Look around with: $(MYKG) --help"

test:
	@$(MAKE) --no-print-directory --jobs 3 test-tools
	$(BIN)/pytest -n auto

test-tools: browser .venv/peer/installed $(VIEWER) $(AXE)

# The tests of the pages drive Chromium: yours, or else Debian's, or else Playwright's own.
ifneq ($(shell command -v chromium || command -v chromium-browser),)
browser:
else ifneq ($(shell grep -sx ID=debian /etc/os-release),)
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq
browser:
	$(APT) update
	$(APT) install -y --no-install-recommends chromium fonts-dejavu-core >/dev/null
else
browser: .venv/installed-dev
	$(BIN)/playwright install --with-deps chromium
endif

lint: .venv/installed-dev $(AXE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd web && npm run --silent lint

# About two hours. DATA has the question sets, and NOTES the notes, that docs/benchmarks.md names.
BENCH := $(BIN)/python benchmarks
TIMED_SETS := adr docs-monthly meetings ops-bullets panel-turns til
bench: test-tools
	$(BENCH)/scale.py --runs 3
	$(BENCH)/everyday.py short
	$(BENCH)/everyday.py ingest
	$(BENCH)/insight.py
	$(BENCH)/first_use.py
	$(BENCH)/mcp_speed.py
	$(BENCH)/hooks.py
	$(BENCH)/sync.py
	$(BENCH)/sources.py
	$(BENCH)/limits.py
	$(BENCH)/growth.py
	$(BENCH)/kills.py
	$(BENCH)/damage.py
	$(BENCH)/retrieval.py $(DATA) --semantic
	$(BENCH)/links.py $(if $(NOTES),$(wildcard $(NOTES)/*/))
	$(if $(DATA),$(BENCH)/retrieval.py $(DATA) --tune)
	$(if $(DATA),$(BENCH)/search_speed.py $(DATA) --semantic)
	$(if $(NOTES),$(BENCH)/everyday.py question $(addprefix $(NOTES)/,$(TIMED_SETS)))
	$(if $(NOTES),$(BENCH)/sync.py --notes $(NOTES))
	$(if $(NOTES),$(BENCH)/drift.py $(NOTES))
	$(if $(and $(NOTES),$(DATA)),$(BENCH)/answers.py $(NOTES) $(DATA)/notes-questions.jsonl)
	$(if $(NOTES),$(BENCH)/review.py $(wildcard $(NOTES)/*/))
	$(if $(NOTES),$(BIN)/python training/train.py $(NOTES) --folds .demo/folds)
	$(if $(NOTES),$(BIN)/python training/evaluate.py $(NOTES) .demo/folds)

# Needs micromamba, and downloads about 300 MB on its first run.
real-ollama: .venv/installed-dev
	$(BIN)/$(INSTALL) huggingface_hub
	$(BIN)/python benchmarks/real_ollama.py

# What the repository keeps of the product's own output. A test fails when it is out of date.
generated: .venv/installed-dev
	$(BIN)/pytest tests/cli/test_contract.py --pin
	$(BIN)/python tests/reference.py
	$(DEMO) export --ttl --round-trip
	$(DEMO) discover --limit 3 --out examples/demo_discovery.json

# One build makes the bundles of all the pages. Installing the package builds them too.
$(VIEWER): $(wildcard web/src/* web/src/*/*) web/build.js | $(AXE)
	cd web && npm run --silent build

# Installing the package leaves out npm's development packages, of which this is one.
$(AXE): web/package-lock.json .venv/installed-dev
	cd web && npm ci --silent
	@touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/$(INSTALL) --no-compile --editable '.[dev]'
	@touch .venv/installed $@

# The tests exchange graph files with the real knowledge-worker. Its import package has our
# name, so it gets an environment of its own. The official memory server is compared with too.
.venv/peer/installed:
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/$(INSTALL) 'knowledge-worker[rdf]==0.8.2'
	npm install --silent --prefix .venv/peer @modelcontextprotocol/server-memory@2026.8.31
	@touch $@
