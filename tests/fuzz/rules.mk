# libFuzzer targets under ASan and UBSan. `make fuzz FUZZ_SECONDS=60` runs each in turn, and
# `make fuzz-transcode` one. A corpus grows in build/fuzz/corpus; a failing input is saved in
# build/fuzz, and `build/fuzz/NAME FILE` repeats it.

FUZZ_SECONDS ?= 300
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_FLAGS := $(ASAN_FLAGS) -fsanitize=fuzzer-no-link
FUZZ_OPTIONS = -max_len=4096 -timeout=60 -dict=tests/fuzz/words.dict -artifact_prefix=build/fuzz/$*-
fuzz_objects = $(patsubst %.c,build/fuzz/obj/%.o,$(wildcard $(1)))

FUZZ_SEEDS_schema := schemas/*/*.avsc tests/bench/schemas/*.avsc tests/fuzz/seeds/*.avsc
FUZZ_SEEDS_reconcile := $(FUZZ_SEEDS_schema)
FUZZ_SEEDS_transcode := $(FUZZ_SEEDS_schema)
FUZZ_SEEDS_job := schemas/*/job.yaml tests/fuzz/seeds/*.yaml
FUZZ_SEEDS_expr_parse := tests/fuzz/seeds/*.sql
FUZZ_SEEDS_expr_run := $(FUZZ_SEEDS_expr_parse)

PACKAGES_TEST += clang libclang-rt-dev
TESTS += test-fuzz
.PHONY: fuzz test-fuzz fuzz-programs $(FUZZ_NAMES:%=fuzz-%) $(FUZZ_NAMES:%=test-fuzz-%)

$(eval $(call flavour,build/fuzz,FUZZ))
build/fuzz/%: override CC := clang

build/fuzz/expr_parse build/fuzz/expr_run: \
		$(call fuzz_objects,tests/fuzz/probe_expr.c tests/unit/lib/expr/example.c)
build/fuzz/job: $(call fuzz_objects,service/job/*.c service/base/*.c)
build/fuzz/job: FUZZ_WRAPS := -Wl,--wrap=getenv,--wrap=node_read_file,--wrap=log_hide_secret
$(FUZZ_NAMES:%=build/fuzz/%): build/fuzz/%: build/fuzz/obj/tests/fuzz/fuzz_%.o \
		$(call fuzz_objects,tests/fuzz/invent.c tests/fuzz/probe.c) build/fuzz/libavroweld.a
	@echo "  LINK $@"
	@$(CC) $(ASAN_FLAGS) -fsanitize=fuzzer $(FUZZ_WRAPS) $(filter %.o,$^) $(filter %.a,$^) \
		$(ASAN_LIBS) -o $@

fuzz-programs: $(FUZZ_NAMES:%=build/fuzz/%)

# Copies the seeds into the corpus $(1), each under a name of its own.
fuzz_seed = mkdir -p $(1) && for seed in $(wildcard $(FUZZ_SEEDS_$*)); do \
	cp $$seed $(1)/$$(echo $$seed | tr / -); done

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: build/fuzz/%
	@$(call fuzz_seed,build/fuzz/corpus/$*)
	$< $(FUZZ_OPTIONS) -max_total_time=$(FUZZ_SECONDS) build/fuzz/corpus/$*

# The same inputs every time: a fresh corpus, a fixed seed, and no hints from addresses.
$(FUZZ_NAMES:%=test-fuzz-%): test-fuzz-%: build/fuzz/%
	@rm -rf build/fuzz/brief && $(call fuzz_seed,build/fuzz/brief)
	$< $(FUZZ_OPTIONS) -seed=1 -runs=2000 -use_cmp=0 -reload=0 -verbosity=0 build/fuzz/brief \
		>build/fuzz/$*.log 2>&1 || { cat build/fuzz/$*.log; exit 1; }

fuzz: packages-test ## fuzz schemas, reconciling, the transcoder, expressions and the job file
	@$(MAKE) $(JOBS) fuzz-programs
	@$(MAKE) -j1 $(FUZZ_NAMES:%=fuzz-%)

test-fuzz: ## run each fuzzer briefly
	@$(MAKE) $(JOBS) fuzz-programs
	@$(MAKE) -j1 $(FUZZ_NAMES:%=test-fuzz-%)
