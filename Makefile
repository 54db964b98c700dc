PYTHON ?= python3
BIN := .venv/bin
# Compiling modules on first use is much faster than having pip compile all of PyTorch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: book test lab lint test-site

book: .venv/book-installed
	$(BIN)/uatr book $(ARGS)

test: .venv/dev-installed
	$(BIN)/pytest --nbmake -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lab: .venv/book-installed
	$(BIN)/jupyter lab notebooks

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs a built site, and Chromium or Chrome on the PATH.
test-site: .venv/dev-installed
	$(BIN)/pytest tests/site -n 2 $(ARGS)

.venv/book-installed .venv/dev-installed: .venv/%-installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[$*]'
	touch .venv/book-installed $@
