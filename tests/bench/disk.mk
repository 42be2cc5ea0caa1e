# The benchmark's `disk` case.

bench-programs: build/bench/disk

build/bench/disk: $(call bench_objects,disk tool shape dataset client) build/libavroweld.a
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) $(RELEASE_FLAGS) $(filter %.o,$^) $(filter %.a,$^) $(RELEASE_LIBS) -o $@
