# Checks of single files leave a stamp under build/lint, so they run in parallel and only again
# after a change.

PRODUCT_C := $(sort $(wildcard lib/*/*.[ch] service/*/*.[ch]))
TEST_C := $(sort $(shell find tests -name '*.[ch]'))
SHELL_SCRIPTS = $(shell grep -rlE '^#!.*\b(ba)?sh$$' .ci deploy tests)
TYPED_PYTHON = $(shell find tests -name '*.py' ! -name 'test_*.py' ! -name conftest.py)

PACKAGES_LINT += clang-format clang-tidy shellcheck
LINTS += lint-format lint-includes lint-python lint-shell lint-warnings lint-tidy
.PHONY: format lint-format lint-includes lint-python lint-shell lint-warnings lint-tidy

format: $(VENV) ## format all C and Python
	clang-format -i $(PRODUCT_C) $(TEST_C)
	$(PYTHON) -m ruff format --quiet tests

lint-format:
	@clang-format --dry-run -Werror $(PRODUCT_C) $(TEST_C)

lint-includes: $(VENV)
	@$(PYTHON) -m pytest --quiet tests/lint
	@$(PYTHON) tests/lint/includes.py $(PRODUCT_C)
	@$(PYTHON) tests/lint/cycles.py $(PRODUCT_C)

lint-python: $(VENV)
	@$(PYTHON) -m ruff check --quiet tests
	@$(PYTHON) -m ruff format --check --quiet tests
	@MYPYPATH=tests $(PYTHON) -m mypy --strict --explicit-package-bases --ignore-missing-imports \
		--implicit-reexport --untyped-calls-exclude confluent_kafka \
		--cache-dir build/lint/mypy $(TYPED_PYTHON)

lint-shell:
	@shellcheck $(SHELL_SCRIPTS)

ALL_HEADERS := $(filter %.h,$(PRODUCT_C) $(TEST_C))

lint-warnings: $(patsubst %,build/lint/%.warnings,$(filter %.c,$(PRODUCT_C) $(TEST_C)))
build/lint/%.warnings: % $(ALL_HEADERS)
	@$(CC) $(COMMON_CFLAGS) -Werror -fsyntax-only $<
	@mkdir -p $(@D) && touch $@

# Tests get no path analysis: it does not know that a failed cmocka assertion never returns.
lint-tidy: $(patsubst %,build/lint/%.tidy,$(filter %.c,$(PRODUCT_C) $(TEST_C)))
build/lint/tests/%.tidy: TIDY_FLAGS := --checks=-clang-analyzer-*
build/lint/%.tidy: % $(ALL_HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $(TIDY_FLAGS) $< -- $(COMMON_CFLAGS) >$@ 2>&1 || { cat $@; exit 1; }
