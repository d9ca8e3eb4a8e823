PYTHON ?= python3
TASK ?= mitbih_ecg_classification
OUT ?= dist
# One more than two cores can keep busy, as many tests wait for a time limit.
WORKERS ?= 3
BIN := .venv/bin
ENV := .venv/.installed

ifdef SOURCE
export BEATFORGE_SOURCE := $(SOURCE)
endif

.PHONY: help package test lint e2e containers kubernetes arm64 bench extras ladder lock

help: ## List the targets
	@sed -n 's/^\([a-z0-9]*\):.*## /make \1|/p' Makefile | awk -F'|' '{printf "%-16s %s\n", $$1, $$2}'

# The judge runs solutions as another user, who must be able to read the packages.
$(ENV): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"beatforge needs Python 3.11 to 3.13. Name one: make PYTHON=python3.11 ...")'
	@echo "Setting up .venv (a minute or two, once)"
	@umask 022 && $(PYTHON) -m venv .venv \
		&& $(BIN)/python -m pip install --quiet --require-hashes -r requirements.lock \
		&& $(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

package: $(ENV) ## Build and verify a task: [TASK=id] [SOURCE=folder, ZIP or URL] [OUT=dist]
	@$(BIN)/beatforge package --task "$(TASK)" --out "$(OUT)"
	@$(BIN)/beatforge verify "$(OUT)/$(TASK).zip" || { [ $$? -eq 3 ] \
		&& echo "warning: some checks could not run here, so the package is not fully verified" >&2; }

test: $(ENV) ## Run the tests; with SOURCE= also those on the real records
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal

lint: $(ENV) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --exclude '/reference/(de_chazal|strongest)/' builder judge work families tasks bench
	@# A solution imports its own modules by plain name, so each is checked on its own.
	for solution in families/*/reference/de_chazal families/*/reference/strongest; do \
		MYPYPATH=$$solution $(BIN)/mypy $$solution || exit; done
	PYTHONPATH=. $(BIN)/lint-imports

e2e: $(ENV) ## Run every task in sforge and Harbor on a private Docker engine (needs root and SOURCE=)
	$(BIN)/python -m pytest tests/e2e --ignore tests/e2e/kubernetes

containers: $(ENV) ## Run e2e without its seven slow tests that go through the large packages again
	$(BIN)/python -m pytest tests/e2e --ignore tests/e2e/kubernetes -m "not gigabytes"

kubernetes: $(ENV) ## Run an agent and the judge on a private one-node cluster (needs as e2e)
	$(BIN)/python -m pytest tests/e2e/kubernetes

arm64: $(ENV) ## Run the judge in a virtual machine for arm64, with cgroup v2 (needs root and SOURCE=)
	$(BIN)/python -m pytest tests/arm64

bench: $(ENV) ## Time the builder, judge and audit beside plain scripts (needs SOURCE=)
	PYTHONPATH=tests $(BIN)/python -m bench

extras: package ## Install the task's other Python packages, PyTorch among them
	@$(BIN)/beatforge install "$(OUT)/$(TASK).zip"

ladder: extras ## Score the task's reference solutions with its judge
	@$(BIN)/beatforge ladder "$(OUT)/$(TASK).zip"

lock: ## Write requirements.lock again (needs uv)
	uv pip compile --quiet pyproject.toml --group dev --universal --fork-strategy fewest \
		--python-version 3.11 --generate-hashes --no-header --no-annotate -o requirements.lock
