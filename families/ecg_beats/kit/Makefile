PYTHON ?= python3
START ?= 0
LENGTH ?= 10

# Use this Python if it has the pinned packages, as in the Work image; otherwise make a .venv.
HAS_PINS := $(shell $(PYTHON) -c "from importlib.metadata import version; \
	print(all(version(p.split('==')[0]) == p.split('==')[1] for p in open('requirements.txt').read().split()))" 2>/dev/null)
ifeq ($(HAS_PINS),True)
RUN := $(PYTHON)
else
RUN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts/python,.venv/bin/python)
ENV := .venv/.installed
endif

.PHONY: help score check plot

help:
	@echo "make score [FOLDS=5]                      cross-validate solution/ on the training records"
	@echo "make check                                run solution/ as the judge will call it"
	@echo "make plot [RECORD=] [START=0] [LENGTH=10] draw ECG with both labels into plot.png"

score: $(ENV)
	@$(RUN) -m beatkit score $(if $(FOLDS),--folds "$(FOLDS)")

check: $(ENV)
	@$(RUN) -m beatkit check

plot: $(ENV)
	@$(RUN) -m beatkit plot $(if $(RECORD),"$(RECORD)") --start "$(START)" --seconds "$(LENGTH)"

.venv/.installed: requirements.txt
	@$(PYTHON) -c "import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		'The kit needs Python 3.11 or later. Name one: make PYTHON=python3.11 ...')"
	@echo "Installing the pinned packages into .venv (once)"
	@$(PYTHON) -m venv .venv
	@$(RUN) -m pip install --quiet -r requirements.txt
	@touch $@
