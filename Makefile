# `make demo` and `make test` each set up .venv, if it is not there yet.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/has-package
	$(BIN)/tinyattn train

test: $(VENV)/has-test
	$(BIN)/python -m pytest -n 2

# mypy cannot follow setup.cfg's folder mapping, so it gets a copy laid out as installed.
lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -R tinyattn build/lint
	cp -R models train build/lint/tinyattn
	cd build/lint && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml tinyattn

$(VENV)/has-package: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-test $(VENV)/has-lint: $(VENV)/has-%: $(VENV)/has-package
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
