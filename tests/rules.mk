# Each tests/test_*.c is one cmocka program, linked with everything in tests/support.
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
SUPPORT_OBJECTS := $(call objects,tests/support)

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/test_%.o $(SUPPORT_OBJECTS) $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(TEST_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

.PHONY: test
test: $(TESTS) $(BUILD)/lockstep
	@set -e; for test in $(TESTS); do LOCKSTEP=$(abspath $(BUILD)/lockstep) $$test; done
