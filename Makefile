PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Biome formats and lints the JavaScript.
BIOME = npx --yes @biomejs/biome@2.6.11
# Without this, a script beside a checkout named iterlearn would import that folder as the package.
ON_PATH = echo "$(CURDIR)/src" > "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/iterlearn-src.pth"

# Without bytecode, each of the tests' many processes would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example test test-slow check format docs redraw

example: $(VENV)/.installed
	$(BIN)/iterlearn run villages
	@echo "Now open results/villages/report.html in a browser. Scroll down to the villages, and press Play."

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m "not slow" $(PYTEST_ARGS)

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m slow $(PYTEST_ARGS)

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIOME) ci --error-on-warnings
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff format .
	$(BIOME) format --write

# A warning, such as a broken link, fails the build.
docs: $(VENV)/.installed-docs
	$(BIN)/sphinx-build --quiet --fresh-env --nitpicky --fail-on-warning --conf-dir docs/tools docs build/docs
	@echo "Open build/docs/index.html"

redraw: $(VENV)/.installed-dev
	$(BIN)/python docs/tools/redraw.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "iterlearn needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	$(ON_PATH)
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	$(ON_PATH)
	touch $@ $(VENV)/.installed
