# No dependency is listed here: scripts/write_deps.py derives them all from the scripts.
# Your own rules go at the end, and may name any output as a prerequisite.

MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := all
.PHONY: all refresh clean help
WITHOUT_RULES := clean help

define HELP
make                build what is stale, then run the checks (-j4 runs four scripts at once)
make data/FILE      build one output and what it needs
make refresh        fetch every source again, then build
make clean          remove what was built; raw, fetched, hand and ledger files stay
make help           show this list
endef

# Sets $$python: PYTHON if given, the one that `dq init` noted, the active environment's if dqmill
# is installed there, or the one in .venv. It starts no program, as an idle make must be quick.
FIND_PYTHON = python='$(subst ','\'',$(PYTHON))'; \
	[ -n "$$python" ] || { [ -f .dq-python ] && IFS= read -r python < .dq-python && [ -x "$$python" ]; } || \
	{ python=$$(command -v dataquality) && python=$${python%/*}/python && { [ -x "$$python" ] || python=python3; }; } || \
	{ python=$(TOOLS).venv/bin/python; $(ENSURE_VENV); }
ENSURE_VENV = [ -x "$$python" ] || { echo "Activate the environment where dqmill is installed." >&2; exit 2; }

# Only the dqmill repository has this file. It adds the tests, and makes .venv on first use.
-include $(TOOLS)develop.mk

# Make hands the variables of its command line to recipes alone.
HANDED_ON = $(foreach name,SOURCE TZ,$(if $($(name)),$(name)='$(subst ','\'',$($(name)))'))
WRITE_DEPS = $(FIND_PYTHON); $(HANDED_ON) exec "$$python" $(TOOLS)scripts/write_deps.py
# Make's one-letter options, which version 3.81 lists after the long ones.
LETTERS := $(filter-out -I% -O%,$(firstword $(filter-out --%,$(MAKEFLAGS))))
BUILD_GOALS := $(filter-out $(WITHOUT_RULES),$(or $(MAKECMDGOALS),all))

ifneq ($(and $(BUILD_GOALS),$(filter clean,$(MAKECMDGOALS))),)
# Rules derived now would describe the files that `clean` is about to remove.
.PHONY: after-clean $(BUILD_GOALS)
$(BUILD_GOALS): after-clean ; @:
after-clean: clean ; @$(MAKE) --no-print-directory $(BUILD_GOALS)
else ifneq ($(BUILD_GOALS),)
RULES := $(shell $(WRITE_DEPS) --make-pid=$$PPID $(if $(filter refresh,$(MAKECMDGOALS)),--refresh) \
	$(if $(findstring =,$(LETTERS)),,$(if $(findstring B,$(LETTERS)),--always-make)))
include $(or $(RULES),$(error Nothing was built))
export DQ_BUILDING := $(CURDIR)
refresh: all
endif

clean:
	@$(WRITE_DEPS) --clean

help:
	@:$(info $(HELP)$(MORE_HELP))
