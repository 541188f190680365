# How many planted faults the suite catches. MUTANTS_FLAGS takes the options of mutate.py.
.PHONY: mutants
mutants:
	@$(SETUP) build test python
	python3 -B tests/mutants/mutate.py $(BUILD)/mutants --jobs $(JOBS) $(MUTANTS_FLAGS)

# The command with an engine that counts its lines for gcov. Atomic counts would be far slower.
TRACED_OBJECTS := $(ENGINE_OBJECTS:$(BUILD)/%=$(BUILD)/traced/%)
$(BUILD)/traced/lockstep: $(CLI_OBJECTS) $(ARCHIVES)
	@$(MAKE) $(AGAIN) BUILD=$(@D) CFLAGS='-O1 --coverage -fprofile-update=single' $(TRACED_OBJECTS)
	$(CC) --coverage $(LDFLAGS) $(TRACED_OBJECTS) $^ $(LIBS) -o $@
