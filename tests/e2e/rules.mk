# PYTEST_ARGS picks tests, as in `make test-e2e PYTEST_ARGS='-k sigterm'`.

# More workers than cores, as the tests mostly wait for the broker.
E2E_WORKERS ?= 4
E2E_TESTS ?= tests/e2e
TSAN_SUPPRESSIONS ?= tests/e2e/tsan.supp
E2E = $(PYTHON) -m pytest $(E2E_TESTS) --numprocesses $(E2E_WORKERS) --dist loadgroup $(PYTEST_ARGS)

# Between them they use every thread, client and kind of state.
E2E_SAMPLE := $(addprefix tests/e2e/, \
	test_append.py::test_cut_over_by_time \
	test_changes.py::test_a_child_moves_to_another_parent \
	test_evolution.py::test_a_running_job_follows_changes_and_a_restart_registers_nothing \
	test_replay.py::test_a_pattern_gives_each_letter_its_topic \
	test_state.py::test_collected_rows_outlive_a_restart \
	test_topics.py::test_a_deleted_topic_stops_the_job \
	test_unwrap.py::test_a_rebalance_between_a_delete_and_its_tombstone \
	test_unwrap.py::test_an_abort_forgets_a_delete_that_was_not_committed)

# conda-forge's librdkafka needs a later libcrypto than the system's, which the program links.
preloading = AVROWELD_PRELOAD=$(abspath $(1)):$(abspath $(dir $(1))libcrypto.so.3)

TESTS += test-e2e
.PHONY: test-e2e test-e2e-shipped test-e2e-newest test-e2e-asan test-e2e-tsan test-e2e-sample

test-e2e: build/avroweld $(VENV) ## run the end-to-end tests on real Kafka
	$(WITH_STACK) $(E2E)

test-e2e-shipped: build/avroweld $(VENV) $(SHIPPED_RDKAFKA) ## the same on the image's version of librdkafka
	$(WITH_STACK) $(call preloading,$(SHIPPED_RDKAFKA)) $(E2E)

test-e2e-newest: build/avroweld $(VENV) $(NEWEST_RDKAFKA) ## the same on conda-forge's newest
	$(WITH_STACK) $(call preloading,$(NEWEST_RDKAFKA)) $(E2E)

test-e2e-asan: build/asan/avroweld $(VENV) ## the same under ASan and UBSan
	$(WITH_STACK) AVROWELD=$< $(E2E) -m 'not uninstrumented'

# Debian's librdkafka starts C11 threads, which ThreadSanitizer cannot follow; conda-forge's does not.
# It also holds a signal back while its thread is blocked in stdio, which is how one test is stuck.
test-e2e-tsan: build/tsan/avroweld $(VENV) $(SHIPPED_RDKAFKA) ## the same under ThreadSanitizer
	$(WITH_STACK) AVROWELD=$< $(call preloading,$(SHIPPED_RDKAFKA)) \
		TSAN_OPTIONS=suppressions=$(abspath $(TSAN_SUPPRESSIONS)) $(E2E) -m 'not uninstrumented' \
		--deselect e2e/test_network.py::test_sigterm_ends_a_process_that_is_stuck

test-e2e-sample: ## a few of them under each sanitizer and on the image's librdkafka
	@$(MAKE) $(JOBS) build/asan/avroweld build/tsan/avroweld
	@$(MAKE) -j1 test-e2e-asan test-e2e-tsan test-e2e-shipped E2E_TESTS='$(E2E_SAMPLE)' \
		TSAN_SUPPRESSIONS=tests/e2e/tsan-sample.supp
