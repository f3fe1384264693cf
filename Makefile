# make figures [STUDY=laptop] [CORES=8] [VERBOSE=1] | make test | make test-slow | make test-all | make lint | make install
# uv installs where it is present, and pip otherwise or with UV= (empty).
PYTHON ?= python3
UV ?= $(shell command -v uv)
CORES ?= 8
BIN := .venv/bin
RUNNABLE := .venv/.runnable
INSTALLED := .venv/.installed

PACKAGES = install --quiet --constraint envs/constraints.txt --editable '$(1)'
# uv reads none of pip's settings, and leaves bytecode to the first import, which may be forbidden to keep it.
UV_FLAGS := --python $(BIN)/python $(addprefix --find-links ,$(PIP_FIND_LINKS)) $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode)
INSTALL = $(if $(UV),$(UV) pip $(PACKAGES) $(UV_FLAGS) || )$(BIN)/python -m pip $(PACKAGES)

PYTEST := $(BIN)/pytest --numprocesses auto --dist loadgroup --durations 10

.PHONY: figures install test test-slow test-all lint

figures: $(RUNNABLE)
	@$(BIN)/softcrowd run --cores $(CORES) results/figures $(if $(VERBOSE),--verbose) $(if $(STUDY),--configfile studies/$(STUDY).yaml)

install: $(INSTALLED)

test: $(INSTALLED)
	$(PYTEST) -m "not slow"

# Studies, browsers, real data and whatever else takes over a second or two.
test-slow: $(INSTALLED)
	$(PYTEST) -m slow

test-all: $(INSTALLED)
	$(PYTEST)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

# softcrowd alone.
$(RUNNABLE): pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(call INSTALL,.)
	touch $@

# With the tools for tests and lint.
$(INSTALLED): pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(call INSTALL,.[dev])
	touch $@ $(RUNNABLE)
