# Each target does its own set-up. All it takes is Python 3.11 or later.
PYTHON ?= python3
PACKAGES := timeless recorders virtualizers sdk_examples
PYTEST := -m pytest -n 2 --dist loadfile
BIN := .venv/bin
OLD := .venv-sqlalchemy20

.PHONY: demo test test-sqlalchemy20 lint bytecode

demo: .venv/demo.installed bytecode
	@$(BIN)/timeless demo

test: .venv/dev.installed bytecode
	$(BIN)/python $(PYTEST)

# In an environment of its own, so that .venv stays on the pinned version.
test-sqlalchemy20: $(OLD)/installed bytecode
	$(OLD)/bin/python $(PYTEST) tests/sources/test_sqlalchemy.py

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Tests start hundreds of processes, and where PYTHONDONTWRITEBYTECODE is set each would compile anew.
bytecode:
	@$(PYTHON) -m compileall -q $(PACKAGES)

%/bin/pip:
	$(PYTHON) -m venv $*

.venv/demo.installed .venv/dev.installed: .venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --compile -c constraints.txt -e '.[$*]'
	@touch $@

$(OLD)/installed: pyproject.toml constraints.txt | $(OLD)/bin/pip
	grep -iv '^sqlalchemy==' constraints.txt > $(OLD)/constraints.txt
	$(OLD)/bin/pip install --quiet --disable-pip-version-check --compile -c $(OLD)/constraints.txt \
		-e '.[dev]' 'sqlalchemy==2.0.59'
	@touch $@
