PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --prefer-binary --editable

.PHONY: demo quick test lint benchmark picture docs

demo: .venv/product
	$(BIN)/affinedrift demo

quick: .venv/tests
	$(BIN)/python -m pytest -n auto --dist loadfile tests/core tests/plant tests/affine

test: .venv/tests
	$(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/tests
	$(INSTALL) ".[benchmark]"
	$(BIN)/python -m benchmarks

docs: .venv/docs
	$(BIN)/mkdocs build --quiet
	@echo "The manual is site/index.html"

.venv/docs: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[docs]"
	@touch $@ .venv/product

picture: .venv/tests
	$(BIN)/python docs/make_picture.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/tests: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	@touch $@ .venv/product
