PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv/lowest
INTERFACE_SOURCES := $(shell find frontend docs -type f -not -path '*/node_modules/*' -not -path '*/dist/*' -not -name '*.pyc')

.PHONY: install run test test-quick test-lowest wheels controls lint format bench constraints

# Node's step comes first: it is short, so whatever is missing is said at once.
install: frontend/node_modules/.package-lock.json .venv/installed frontend/dist/index.html

run: install
	$(BIN)/strandline serve $(ARGS)

test: install
	npm --prefix frontend test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(ARGS)

# Leaves out what needs a browser, services, public data or many processes.
test-quick: .venv/installed
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup -m quick $(ARGS)

# Needs uv. Tests with each run-time dependency at the lowest version that pyproject.toml allows.
test-lowest:
	uv venv --quiet --allow-existing --python 3.11 $(LOWEST)
	uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: --extra cluster pyproject.toml -o $(LOWEST)/lowest.txt --upgrade
	uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable '.[dev,strains]'
	$(LOWEST)/bin/pytest --ignore tests/e2e $(ARGS)

# Needs uv. Checks that nothing has to be compiled, on any Python that numba supports.
wheels:
	@for python in 3.11 3.12 3.13 3.14 3.15; do for system in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do \
	  echo "Python $$python on $$system"; \
	  MACOSX_DEPLOYMENT_TARGET=15.0 uv pip compile --quiet --python-version $$python --python-platform $$system \
	    --only-binary :all: --constraint constraints.txt pyproject.toml >/dev/null || exit 1; \
	done; done

controls: .venv/installed
	$(BIN)/python -m tests.controls $(ARGS)

lint: .venv/installed frontend/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix frontend run lint

format: .venv/installed frontend/node_modules/.package-lock.json
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	npm --prefix frontend run format

bench: .venv/installed
	$(BIN)/python -m benchmarks $(CASES)

# Needs uv. The file holds versions only, so it installs from any package index.
constraints:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev --extra strains pyproject.toml -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { echo "Strandline needs Python 3.11 or newer. Install it, or name it: make PYTHON=python3.12"; exit 1; }
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv || { echo "Python's venv module is missing. On Debian or Ubuntu: apt-get install python3-venv"; exit 1; }
	@echo "Installing Python packages into .venv. The first time, this takes a few minutes."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@$(BIN)/pip install --quiet --constraint constraints.txt mappy || echo "Only tss-strains will not run: its aligner needs a C compiler and zlib's headers."
	@touch $@

frontend/node_modules/.package-lock.json: frontend/package-lock.json
	@node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 100 + b < 2019 ? 1 : 0)' 2>/dev/null || { echo "Building the web interface needs Node.js 20.19 or newer. Install it, with npm."; exit 1; }
	@command -v npm >/dev/null || { echo "Building the web interface needs npm. On Debian or Ubuntu: apt-get install npm"; exit 1; }
	npm --prefix frontend ci --include=dev --ignore-scripts --no-audit --no-fund

frontend/dist/index.html: frontend/node_modules/.package-lock.json $(INTERFACE_SOURCES)
	npm --prefix frontend run build
