# Each command sets up .venv, if it is not there yet.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo book notebook test test-slow test-oldest lint lint-js

demo: $(VENV)/has-package
	$(BIN)/tinyattn train

book: $(VENV)/has-book
	$(BIN)/python docs/publish/site_builder.py site

notebook: $(VENV)/has-notebook
	$(BIN)/jupyter lab docs/quickstart.ipynb

# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

test: $(VENV)/has-test
	$(BIN)/python -m pytest -n 2

# The book and its pages, the exercises, the sandbox, the emulated GPU, longer trainings.
test-slow: book $(VENV)/has-class $(VENV)/has-test
	$(BIN)/python -m pytest -n 2 --dist worksteal -m slow

# With every dependency at its lower bound. Their wheels exist for PYTHON=python3.11.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	sed -n 's/^ *\([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2/p' setup.cfg > .venv-oldest/bounds.txt
	.venv-oldest/bin/python -m pip install --quiet -c .venv-oldest/bounds.txt -e ".[test]"
	.venv-oldest/bin/python -m pytest -n 2

# mypy cannot follow setup.cfg's folder mapping, so it gets a copy laid out as installed.
lint: $(VENV)/has-lint lint-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -R tinyattn build/lint
	cp -R models train build/lint/tinyattn
	cd build/lint && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml tinyattn

# The scripts of the site and of the viewer. `npx biome check --write` formats them.
lint-js: node_modules/.package-lock.json
	npx biome ci --colors=off
	npx tsc

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

$(VENV)/has-package: setup.cfg
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'tinyattn needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...')"
	test -f $@ || $(PYTHON) -m venv --clear $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(addprefix $(VENV)/has-,book class lint notebook test): $(VENV)/has-%: $(VENV)/has-package
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
