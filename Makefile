# Each target does its own set-up. All it takes is Python 3.11 or later.
PYTHON ?= python3
PACKAGES := timeless recorders virtualizers sparda heal sparra sdk_examples
NEWEST ?= python3.15
PYTEST := -m pytest -n 3 --dist loadfile --no-loadscope-reorder
BIN := .venv/bin
OTHER := .venv-newest
NODE := .venv-node
# What depends on the version of Python or of SQLAlchemy.
VERSIONED := tests/sources tests/frameworks/test_django.py tests/recording/test_host.py tests/recording/test_jobs.py \
	tests/replay/test_caches.py tests/replay/test_sandbox.py tests/travel/test_time_travel.py \
	-k 'not (bisect or twenty or uvloop or httpx2 or wsgi or test_models or psycopg_async or (test_httpx and changed))'
# With UV set to that program, installing takes a fraction of the time.
install = $(if $(UV),$(UV) pip install --python $(1) --compile-bytecode,$(1)/bin/pip install --compile) --quiet

.PHONY: demo test test-heal test-newest lint bytecode

demo: .venv/demo.installed bytecode
	@$(BIN)/timeless demo

test: .venv/dev.installed $(if $(shell command -v npm),$(NODE)/installed) bytecode
	$(BIN)/python $(PYTEST)

# Every planted bug, with all its fixes and cheats. `test` judges a few of them.
test-heal: .venv/dev.installed bytecode
	ALL_CASES=1 $(BIN)/python -m pytest -n 2 tests/heal/test_cases.py

# The newest Python, with the oldest SQLAlchemy.
test-newest: $(OTHER)/installed
	@$(OTHER)/bin/python -m compileall -q $(PACKAGES)
	$(OTHER)/bin/python $(PYTEST) $(VERSIONED)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Tests start hundreds of processes, and where PYTHONDONTWRITEBYTECODE is set each would compile anew.
bytecode:
	@$(PYTHON) -m compileall -q $(PACKAGES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(OTHER)/bin/pip:
	$(NEWEST) -m venv $(OTHER)

.venv/demo.installed .venv/dev.installed: .venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.venv) -c constraints.txt -e '.[$*]'
	@touch $@

$(OTHER)/installed: pyproject.toml constraints.txt | $(OTHER)/bin/pip
	grep -iv '^sqlalchemy==' constraints.txt > $(OTHER)/constraints.txt
	$(call install,$(OTHER)) -c $(OTHER)/constraints.txt -e '.[dev]' 'sqlalchemy==2.0.59'
	@touch $@

# Express and Next.js, for the tests of the injected router.
$(NODE)/installed: tests/tools/apps/package.json
	mkdir -p $(NODE) && cp $< $(NODE)
	cd $(NODE) && npm install --silent --ignore-scripts --no-audit --no-fund
	@touch $@
