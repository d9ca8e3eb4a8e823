PYTHON ?= python3
TASK ?= mitbih_ecg_classification
OUT ?= dist
WORKERS ?= 2
NAME = $(OUT)/$$(basename "$(TASK)")
ZIP = $(NAME).zip
# A task that is given by its folder is not among the installed ones.
TASKS = $(if $(findstring /,$(TASK)),--tasks "$$(dirname "$(TASK)")")
BIN := .venv/bin
ENV := .venv/.installed
DEV := .venv/.installed-for-development

ifdef SOURCE
export BEATFORGE_SOURCE := $(SOURCE)
endif

.PHONY: help package demo test lint source release-check bench figures extras ladder card lock

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /make \1|/p' Makefile | awk -F'|' '{printf "%-19s %s\n", $$1, $$2}'

# The judge runs solutions as another user, who must be able to read the packages.
OPEN := umask 022 &&
PINNED_UV := sed -n '/^uv==/,/[^\\]$$/p' requirements.lock >.venv/uv.txt
PIP_INSTALL := install --quiet --require-hashes
UV_INSTALL := $(BIN)/uv --quiet --cache-dir .venv/cache pip install --python $(BIN)/python
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/tests/'
# That user cannot store bytecode either. Everything else is compiled when it is first imported.
FOR_SOLUTIONS := numpy scipy sklearn joblib narwhals pywt lightgbm
unexport PYTHONDONTWRITEBYTECODE

# uv is ten times as fast as pip, but knows nothing of pip's mirrors and certificates.
define install
$(OPEN) $(UV_INSTALL) --require-hashes -c requirements.lock -r pyproject.toml --group $(1) \
	|| { echo "Going on with pip, which takes a minute or two" && $(PYTHON) -m venv .venv \
	&& $(BIN)/python -m pip $(PIP_INSTALL) -r requirements.lock; }
endef

$(ENV): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"beatforge needs Python 3.11 to 3.13. Name one: make PYTHON=python3.11 ...")'
	@echo "Setting up .venv (once)"
	@$(OPEN) $(PYTHON) -m venv --without-pip .venv && $(PINNED_UV)
	@# Giving .venv a pip of its own first would take longer than all the packages.
	@$(OPEN) $(PYTHON) -m pip --python $(BIN)/python $(PIP_INSTALL) -r .venv/uv.txt 2>/dev/null \
		|| { $(PYTHON) -m venv .venv && $(BIN)/python -m pip $(PIP_INSTALL) -r .venv/uv.txt; }
	@$(call install,setup)
	@$(OPEN) $(UV_INSTALL) --offline --no-deps --no-build-isolation --editable .
	@$(OPEN) $(COMPILE) $(addprefix .venv/lib/*/site-packages/,$(FOR_SOLUTIONS))
	@touch $@

$(DEV): $(ENV)
	@echo "Adding the tools for development (once)"
	@$(call install,dev)
	@# Some packages ship files that are not meant to compile.
	@$(OPEN) $(COMPILE) .venv/lib || true
	@touch $@

package: $(ENV) ## Build and verify a task: [TASK=id] [SOURCE=folder, ZIP or URL] [OUT=dist]
	@$(BIN)/beatforge package --task "$(TASK)" --out "$(OUT)"
	@$(BIN)/beatforge verify "$(ZIP)" --out "$(OUT)" $(TASKS) || { [ $$? -eq 3 ] \
		&& echo "warning: some checks could not run here, so the package is not fully verified" >&2; }
	@printf '\nHand in these three files:\n'; printf '  %s\n' "$(ZIP)" "$(NAME)-verdicts.md" "$(NAME)-verdicts.json"

demo: $(ENV) ## Build, judge and rank a task on simulated patients, without any data: [OUT=dist]
	@$(BIN)/python -m demo "$(OUT)/demo"

test: $(if $(BEATFORGE_SOURCE),source) $(DEV) ## Run the quick tests; with SOURCE=folder on the real records
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal --part=quick \
		$(if $(BEATFORGE_SOURCE),--part=records)

# A solution imports its own modules by plain name, so each is checked on its own.
OF_SEVERAL_MODULES := $(addprefix families/ecg_beats/,reference/de_chazal reference/strongest \
	holter/reference/small_net holter/reference/strongest)
lint: $(DEV) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(addprefix --exclude ,$(OF_SEVERAL_MODULES)) builder judge work families tasks bench demo
	for solution in $(OF_SEVERAL_MODULES); do \
		MYPYPATH=$$solution $(BIN)/mypy --allow-subclassing-any --allow-untyped-decorators $$solution \
		|| exit; done
	PYTHONPATH=. $(BIN)/lint-imports

source:
	@$(PYTHON) -I tests/support/mirror.py

EXTRAS_IF_NEEDED = $(if $(filter-out processes records arm64,$(or $(PARTS),all)),extras)
release-check: source $(DEV) $(EXTRAS_IF_NEEDED) ## Run all the tests that CI leaves out: SOURCE=folder [PARTS=] (needs root)
	@PYTHONPATH=tests WORKERS=$(WORKERS) $(BIN)/python -m release_check $(PARTS)

bench: source $(DEV) extras ## Time the commands beside plain scripts (needs SOURCE=folder)
	PYTHONPATH=tests $(BIN)/python -m bench

figures: source $(DEV) extras ## Measure the docs' tables, and write them: SOURCE=folder [ONLY=scores, holter, ties, speed or pictures]
	PYTHONPATH=tests $(BIN)/python -m bench --write $(or $(ONLY),scores holter ties speed pictures)

extras: package ## Install the task's other Python packages, PyTorch among them
	@$(BIN)/beatforge install "$(ZIP)"

ladder: extras ## Score the task's reference solutions with its judge
	@$(BIN)/beatforge ladder "$(ZIP)" $(TASKS)

card: extras ## Measure the task's card into its folder, from where the next ZIP takes it
	@$(BIN)/beatforge ladder "$(ZIP)" $(TASKS) --card --out "$(if $(TASKS),,tasks/)$(TASK)"

lock: ## Write requirements.lock and the images' hashes again, with the uv of an earlier set-up
	{ grep -hv +cpu families/*/requirements*.txt tasks/*/requirements.txt; \
		grep -o '^pyseccomp==[^ ]*' requirements.lock; } | $(BIN)/uv pip compile --quiet - --no-deps \
		--only-binary :all: --python-version 3.11 --python-platform linux --generate-hashes \
		--no-header --no-annotate -o builder/beatforge/_package/hashes/index.lock
	$(BIN)/uv pip compile --quiet pyproject.toml --group dev --universal --fork-strategy fewest \
		--python-version 3.11 --generate-hashes --no-header --no-annotate -o requirements.lock
