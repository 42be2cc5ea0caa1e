# What was released keeps working, and what it stored still opens. These tests hold this build
# against the release, which is built from git history.

RELEASED_COMMIT := a3c77dbbae08cdb6136297edeb4501d8cc96da1c
RELEASED_TREE := build/released
RELEASED_SOURCE := $(RELEASED_TREE)/$(RELEASED_COMMIT).tar
AVROWELD_RELEASED ?= $(RELEASED_TREE)/avroweld

PACKAGES_TEST += git
TESTS += test-upgrade
.PHONY: released test-upgrade

$(RELEASED_SOURCE):
	@git cat-file -e $(RELEASED_COMMIT) || { echo "The release is built from git history:" \
		"use a full clone, or run git fetch --unshallow." >&2; exit 1; }
	rm -rf $(@D) && mkdir -p $(@D)
	git archive --output $@ $(RELEASED_COMMIT)
	tar -xf $@ -C $(@D)

# Its objects go, or this Makefile would read their dependency files as its own.
$(RELEASED_TREE)/avroweld: $(RELEASED_SOURCE)
	$(MAKE) $(JOBS) -C $(@D) WERROR= build/avroweld
	mv $(@D)/build/avroweld $@
	rm -rf $(@D)/build

released: $(RELEASED_TREE)/avroweld ## build the last release as build/released/avroweld

test-upgrade: build/avroweld $(AVROWELD_RELEASED) $(RELEASED_SOURCE) $(VENV) ## go on with jobs that it began, and compare the interfaces
	$(WITH_STACK) AVROWELD_RELEASED=$(abspath $(AVROWELD_RELEASED)) \
		$(PYTHON) -m pytest tests/upgrade --numprocesses $(E2E_WORKERS) $(PYTEST_ARGS)
