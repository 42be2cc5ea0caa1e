# Seeded random expressions against a real PostgreSQL, and the examples in docs/expressions.md. No
# broker is needed. `make test-expressions EXPRESSION_CASES=200000 EXPRESSION_SEED=2` tries others.

EXPRESSION_CASES ?= 4000
EXPRESSION_SEED ?= 1
EXPRESSION_DRIVER := build/asan/tests/expressions/driver

PACKAGES_TEST += postgresql
TESTS += test-expressions
.PHONY: test-expressions

$(EXPRESSION_DRIVER): build/asan/obj/tests/expressions/driver.o \
		build/asan/obj/tests/unit/lib/expr/example.o build/asan/libavroweld.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) $(ASAN_FLAGS) $^ $(ASAN_LIBS) -o $@

test-expressions: $(EXPRESSION_DRIVER) $(VENV) ## compare expressions with PostgreSQL and the docs
	EXPRESSION_CASES=$(EXPRESSION_CASES) EXPRESSION_SEED=$(EXPRESSION_SEED) EXPRESSION_DRIVER=$< \
		$(PYTHON) -m pytest tests/expressions $(PYTEST_ARGS)
