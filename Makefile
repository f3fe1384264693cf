# make figures [STUDY=laptop] [CORES=8] [VERBOSE=1] | make test | make lint | make install
PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: figures install test lint

figures: $(INSTALLED)
	@$(BIN)/softcrowd run --cores $(CORES) results/figures $(if $(VERBOSE),--verbose) $(if $(STUDY),--configfile studies/$(STUDY).yaml)

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist loadgroup --durations 10

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

$(INSTALLED): pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/constraints.txt --editable '.[dev]'
	touch $@
