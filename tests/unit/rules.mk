# Each test_*.c is one cmocka program under ASan and UBSan; other .c files here support them.
# `make unit/lib/avro/test_text` runs one, and `make test-unit ONLY=lib/avro` those that match.

UNIT_SOURCES := $(sort $(shell find tests/unit -name 'test_*.c'))
UNIT_SUPPORT := $(sort $(shell find tests/unit -name '*.c' ! -name 'test_*.c'))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=build/asan/%)
UNIT_RUNS := $(UNIT_SOURCES:tests/%.c=%)

PACKAGES_TEST += libcmocka-dev
TESTS += test-unit
.PHONY: test-unit unit-programs $(UNIT_RUNS)

build/asan/libsupport.a: $(UNIT_SUPPORT:%.c=build/asan/obj/%.o)
# The tests of lib/join also run on disk.
build/asan/libsupport.a: $(patsubst %,build/asan/obj/service/state/%.o,database disk_space disk_state)

$(filter build/asan/tests/unit/service/%,$(UNIT_PROGRAMS)): build/asan/libservice.a
$(UNIT_PROGRAMS): build/asan/%: build/asan/obj/%.o build/asan/libsupport.a build/asan/libavroweld.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) $(ASAN_FLAGS) $< -Wl,--start-group $(filter %.a,$^) -Wl,--end-group \
		-lcmocka $(ASAN_LIBS) -o $@

unit-programs: $(UNIT_PROGRAMS)

$(UNIT_RUNS): %: build/asan/tests/%
	$<

test-unit: $(foreach run,$(UNIT_RUNS),$(if $(findstring $(or $(ONLY),unit),$(run)),$(run))) ## run the unit tests
	$(if $^,,$(error no unit test has "$(ONLY)" in its path))
