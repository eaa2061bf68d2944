PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet
# Even an editable install has only a copy of the extension, so a new build is installed again.
LAB_EXTENSION := inif/view/static/labextension/package.json
CORE := .venv-core
NOT_CORE := analysis app/test_jupyter.py browser converters/test_logprobs.py converters/test_text.py \
	docs test_notebooks.py test_packaging.py
CORE_TESTS := -p tests.optional_torch $(NOT_CORE:%=--ignore=tests/%)
# Two workers with a thread each are quicker than one with two. A file's tests share their fixtures.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test check lint test-js test-python test-core bench bundle reference

## Open JupyterLab on the tour. Pass its options as LAB_FLAGS="--port 9000".
demo: $(VENV)/demo.stamp
	$(BIN)/jupyter lab --allow-root --LabApp.default_url=/lab/tree/notebooks/tour.ipynb $(LAB_FLAGS)

test: lint test-js test-python

## The lint, and the tests that need no browser or model.
check: lint test-js
	$(PYTEST) $(CORE_TESTS)

lint: $(VENV)/dev.stamp js/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd js && npm run check && npm run check:bundle

test-js: js/node_modules/.package-lock.json
	cd js && npm test

test-python: $(VENV)/dev.stamp js/node_modules/.package-lock.json
	scripts/install_chromium.sh $(BIN)/python
	scripts/install_firefox.sh
	$(PYTEST)

## The tests that need no torch and no browser, on another Python: make test-core PYTHON=python3.14
# Only trl's chat templates are read, and its dependencies would bring torch.
test-core:
	$(PYTHON) -m venv --clear $(CORE)
	$(CORE)/bin/python -m pip install --quiet --editable ".[inspect,store]" hypothesis jsonschema nbconvert pandas psutil pytest websocket-client
	$(CORE)/bin/python -m pip install --quiet --no-deps trl
	$(CORE)/bin/python -m pytest $(CORE_TESTS)

bench: $(VENV)/dev.stamp
	scripts/install_chromium.sh $(BIN)/python
	$(BIN)/python -m benchmarks.core
	$(BIN)/python -m benchmarks.verbs
	$(BIN)/python -m benchmarks.short_samples
	$(BIN)/python -m benchmarks.converters
	$(BIN)/python -m benchmarks.converters_records
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.analysis
	$(BIN)/python -m benchmarks.gpu
	$(BIN)/python -m benchmarks.patching
	$(BIN)/python -m benchmarks.interventions
	$(BIN)/python -m benchmarks.spans
	$(BIN)/python -m benchmarks.suggest
	$(BIN)/python -m benchmarks.import_spans
	$(BIN)/python -m benchmarks.store
	$(BIN)/python -m benchmarks.lens
	$(BIN)/python -m benchmarks.explorer
	$(BIN)/python -m benchmarks.explorer_unusual
	$(BIN)/python -m benchmarks.app
	$(BIN)/python -m benchmarks.review
	$(BIN)/python -m benchmarks.export

## Rebuild the committed front end after a change under js/ or to the protocol.
bundle: $(VENV)/dev.stamp js/node_modules/.package-lock.json
	$(BIN)/python -m scripts.protocol_types
	cd js && npm run build

## Write docs/reference.md anew after a change to a public docstring.
reference: $(VENV)/dev.stamp
	$(BIN)/python -m scripts.make_reference

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or newer is needed: run make with PYTHON=/path/to/it")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/demo.stamp: pyproject.toml $(LAB_EXTENSION) | $(BIN)/python
	@echo "Installing into $(VENV); the first time takes a minute or two."
	$(INSTALL) --editable ".[demo]"
	touch $@

$(VENV)/dev.stamp: pyproject.toml $(LAB_EXTENSION) | $(BIN)/python
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable ".[dev]"
	touch $@

js/node_modules/.package-lock.json: js/package.json js/package-lock.json
	cd js && npm ci --no-audit --no-fund
