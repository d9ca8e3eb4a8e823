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
IN_FOLDS := $(if $(FOLDS),--folds "$(FOLDS)") $(call option,FOLD,--fold "$(FOLD)") \
	$(call option,JOBS,--jobs "$(JOBS)")
AS_JSON := $(if $(filter-out 0,$(JSON)),$(call option,JSON,--json))
COMPARED := $(call option,AGAINST,--against "$$AGAINST")

# Warns of each variable in $(1) that is set, although none of the targets in $(2) is asked for.
only_for = $(if $(filter $(2),$(MAKECMDGOALS)),,$(foreach name,$(1),\
	$(if $(call option,$(name),set),$(warning $(name)= is ignored, as it is only for: $(2)))))
$(call only_for,FOLDS FOLD JOBS,score stress report)
$(call only_for,AGAINST,score report)
$(call only_for,JSON,score stress history)
$(call only_for,RECORD START LENGTH ANSWERS,plot)

.PHONY: help score history check report plot stress install

help::
	@echo "make score [FOLDS=5] [FOLD=] [JOBS=] [JSON=1]  cross-validate on the training records"
	@echo "make score AGAINST=folder or number            compare with another than the last solution"
	@echo "make history [JSON=1]                          list the solutions that were scored"
	@echo "make check                                     run the solution as the judge will call it"
	@echo "make report [FOLDS=] [FOLD=] [AGAINST=]        show the change and the mistakes, in report.html"
	@echo "make plot [RECORD=] [START=0] [LENGTH=10]      draw ECG with both labels into plot.png"
	@echo "make plot ANSWERS=id                           draw the answers of a report, which gives this id"
	@echo "make stress [FOLDS=] [FOLD=] [JOBS=] [JSON=1]  try other gains, lengths, leads and noise"
	@echo "make install [PACKAGES=torch]                  install more of the task's packages, or all"

-include label.mk

help::
	@echo "Add SOLUTION=$(or $(firstword $(wildcard examples/*)),folder) to use another folder than solution/."

score: $(ENV)
	@$(RUN) -m beatkit score $(ON) $(IN_FOLDS) $(COMPARED) $(AS_JSON)

history: $(ENV)
	@$(RUN) -m beatkit history $(AS_JSON)

stress: $(ENV)
	@$(RUN) -m beatkit stress $(ON) $(IN_FOLDS) $(AS_JSON)

check: $(ENV)
	@$(RUN) -m beatkit check $(ON)

report: $(ENV)
	@$(RUN) -m beatkit report $(ON) $(IN_FOLDS) $(COMPARED)

plot: $(ENV)
	@$(RUN) -m beatkit plot $(ON) $(if $(RECORD),"$(RECORD)") --start "$(START)" --seconds "$(LENGTH)" \
		$(call option,ANSWERS,--answers "$$ANSWERS")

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
