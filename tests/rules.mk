# Each tests/test_*.c is one cmocka program, linked with everything in tests/support.
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
SUPPORT_OBJECTS := $(call objects,tests/support)

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/test_%.o $(SUPPORT_OBJECTS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(TEST_LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -lcmocka -o $@

.PHONY: test test-programs run-tests conform tsan asan run-sanitized
test:
	@$(SETUP) build test
	@echo "Building and running the tests in $(BUILD)"
	@$(MAKE) $(AGAIN) run-tests

test-programs: $(TESTS) $(BUILD)/lockstep

run-tests: test-programs
	@LOCKSTEP=$(abspath $(BUILD)/lockstep) sh tests/run.sh $(JOBS) $(TESTS)

$(BUILD)/tests/test_exhaustion: TEST_LDFLAGS := \
    -Wl,--wrap=posix_memalign,--wrap=free,--wrap=pthread_create,--wrap=pthread_join
$(BUILD)/tests/test_pool: TEST_LDFLAGS := -Wl,--wrap=pthread_cond_wait

# Every float32 input of every elementary function.
.PHONY: test-elementary
$(BUILD)/obj/tests/test_elementary.o: TARGET_FLAGS := $(BASELINE)
test-elementary:
	@$(SETUP) build test
	@$(MAKE) $(AGAIN) $(BUILD)/tests/test_elementary
	$(BUILD)/tests/test_elementary --exhaustive

SHARD ?= 1/1
conform: ready
	$(BUILD)/lockstep conform --jobs $(JOBS) --shard $(SHARD)

# What a release passes besides .ci/run.
.PHONY: test-full
test-full: ready
	$(BUILD)/lockstep conform --full --jobs $(JOBS)
	@$(MAKE) --no-print-directory golden-builds
	@$(MAKE) --no-print-directory test-elementary
	@$(MAKE) --no-print-directory test-large-model

SANITIZE_tsan := -fsanitize=thread
SANITIZE_asan := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# Only tests that use the engine, or threads of their own, can race. The limits use one thread.
ONLY_tsan = $(filter-out tests/test_limits.c, \
    $(shell grep -l 'engine_create\|optimized_subject\|pool_create\|pthread_create' tests/test_*.c))
ONLY_asan = $(filter-out $(UNSANITIZED:%=tests/test_%.c),$(wildcard tests/test_*.c))

sanitized_flags = -O1 -g1 $(SANITIZE_$1) $(SANITIZED_FLAGS)

tsan asan:
	@$(SETUP) build test sanitize
	@echo "Building and running the tests in $(BUILD)/$@"
	@$(MAKE) $(AGAIN) BUILD=$(BUILD)/$@ CFLAGS='$(call sanitized_flags,$@)' \
	    $(if $(ONLY_$@),TESTS='$(ONLY_$@:%.c=$(BUILD)/$@/%)') run-sanitized

# Real threads, with regions and tasks so small that even these sizes have seams.
SEAMS := --config threads=2 --config threads=3,regions=5x7,small-tasks \
         --config threads=8,regions=16x16,small-tasks,shared
SANITIZED_SHARD ?= 1/16
SANITIZED_MODELS ?= $(BUILTINS)
small_input = $(if $(filter transformer llama-tiny,$1),--shape input_ids=2x19,--size 43x35)

run-sanitized: export TSAN_OPTIONS += halt_on_error=1
run-sanitized: export UBSAN_OPTIONS += print_stacktrace=1
run-sanitized: run-tests $(SANITIZED_MODELS:%=check-seams-%)
	@$(BUILD)/lockstep conform --jobs $(JOBS) --shard $(SANITIZED_SHARD)

check-seams-%: $(BUILD)/lockstep
	@$< check $* $(call small_input,$*) $(SEAMS) >$(BUILD)/$*.log || { cat $(BUILD)/$*.log; exit 1; }
	@echo "ok    $*: $$(tail -n 1 $(BUILD)/$*.log)"
