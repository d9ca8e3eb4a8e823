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

# An option for a variable that is set on make's command line. The environment may mean another.
option = $(if $(and $($(1)),$(filter command,$(origin $(1)))),$(2))
ON := $(call option,SOLUTION,--solution "$(SOLUTION)")
AT_ONCE := $(call option,JOBS,--jobs "$(JOBS)")
IN_FOLDS := $(if $(FOLDS),--folds "$(FOLDS)") $(call option,FOLD,--fold "$(FOLD)") $(AT_ONCE) \
	$(if $(filter-out 0,$(JSON)),$(call option,JSON,--json))

.PHONY: help score check report plot stress install

help::
	@echo "make score [FOLDS=5] [FOLD=] [JOBS=] [JSON=1]  cross-validate on the training records"
	@echo "make check                                     run the solution as the judge will call it"
	@echo "make report                                    show its mistakes, in report.html"
	@echo "make plot [RECORD=] [START=0] [LENGTH=10]      draw ECG with both labels into plot.png"
	@echo "make stress [as for score]                     try other gains, lengths, leads and noise"
	@echo "make install [PACKAGES=torch]                  install more of the task's packages, or all"

-include label.mk

help::
	@echo "Add SOLUTION=$(or $(firstword $(wildcard examples/*)),folder) to use another folder than solution/."

score stress: $(ENV)
	@$(RUN) -m beatkit $@ $(ON) $(IN_FOLDS)

check: $(ENV)
	@$(RUN) -m beatkit check $(ON)

report: $(ENV)
	@$(RUN) -m beatkit report $(ON) $(AT_ONCE)

plot: $(ENV)
	@$(RUN) -m beatkit plot $(ON) $(if $(RECORD),"$(RECORD)") --start "$(START)" --seconds "$(LENGTH)"

install: $(ENV)
	@$(RUN) -m beatkit install $(call option,PACKAGES,$(PACKAGES))

.venv/.installed: requirements.txt
	@$(PYTHON) -c "import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		'The kit needs Python 3.11 or later. Name one: make PYTHON=python3.11 ...')"
	@echo "Installing the pinned packages into .venv (once)" >&2
	@$(PYTHON) -m venv .venv
	@$(RUN) -m pip install --quiet --only-binary :all: -r requirements.txt >&2
	@$(RUN) -m beatkit link
	@touch $@
