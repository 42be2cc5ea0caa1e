# The benchmark; docs/benchmark.md gives its method. BENCH_ARGS picks a part of it, as in
# `make bench BENCH_ARGS='--cases merge --records 1000000 --repeats 1'`.

BENCH_MEMORY := $(addprefix build/bench/,transcode planning state relay)
BENCH_KAFKA := $(addprefix build/bench/,load check copy latency tables)
BENCH_STREAMS := build/bench/streams/StreamsJob.class
BENCH_FLINK := build/bench/flink/FlinkJob.class
FLINK_JARS := build/flink-jars
bench_objects = $(patsubst %,build/obj/tests/bench/%.o,$(1))

PACKAGES_TEST += time
TESTS += test-bench
.PHONY: test-bench bench bench-programs bench-transcode

$(BENCH_KAFKA): $(call bench_objects,dataset client)
$(BENCH_MEMORY) $(BENCH_KAFKA): build/bench/%: $(call bench_objects,% tool shape) \
		build/libavroweld.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) $(RELEASE_FLAGS) $(filter %.o,$^) $(filter %.a,$^) $(RELEASE_LIBS) -o $@

build/bench/allocations.so: tests/bench/allocations.c
	@mkdir -p $(@D)
	@echo "  CC   $@"
	@$(CC) $(COMMON_CFLAGS) $(CFLAGS) -shared -fPIC $< -lmimalloc -o $@

$(BENCH_STREAMS): $(wildcard tests/bench/streams/*.java) $(JARS)
	javac -proc:none -cp '$(CLASSPATH)' -d $(@D) $(filter %.java,$^)

$(FLINK_JARS)/complete: tests/bench/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< -Dtarget=$(abspath $(@D))
	@touch $@

$(BENCH_FLINK): tests/bench/flink/FlinkJob.java $(wildcard tests/bench/streams/*.java) \
		$(FLINK_JARS)/complete
	rm -rf $(@D)
	javac -proc:none -cp '$(FLINK_JARS)/*' -sourcepath tests/bench/streams -d $(@D) $<

bench-programs: build/avroweld $(BENCH_MEMORY) $(BENCH_KAFKA) build/bench/allocations.so \
	$(BENCH_STREAMS) $(BENCH_FLINK) $(VENV)

# conda-forge's librdkafka needs micromamba; `make bench NEWEST_RDKAFKA=` does without.
bench: export STACK_JVM_OPTIONS ?= -XX:+UseParallelGC -Xms1g -Xmx1g
bench: packages-test ## measure against Kafka Streams, Flink and a bare copy; see build/bench.json
	@$(MAKE) $(JOBS) bench-programs released $(if $(NEWEST_RDKAFKA),$(NEWEST_RDKAFKA) $(SHIPPED_RDKAFKA))
	$(WITH_STACK) $(PYTHON) -m bench $(if $(NEWEST_RDKAFKA),,--libraries system) $(BENCH_ARGS)

bench-transcode: build/bench/transcode ## time the transcoder alone against avro-c
	$< $(patsubst %,tests/bench/schemas/%.avsc,web store partner)
	$< $(wildcard tests/bench/schemas/change_*.avsc)

test-bench: build/avroweld $(addprefix build/bench/,load check copy tables relay) $(VENV) ## test the benchmark's checker
	$(WITH_STACK) $(PYTHON) -m pytest tests/bench --numprocesses $(E2E_WORKERS)

-include tests/bench/disk.mk
