# How many planted faults the suite catches. MUTANTS_FLAGS takes the options of mutate.py.
.PHONY: mutants
mutants:
	@$(SETUP) build test python
	python3 -B tests/mutants/mutate.py $(BUILD)/mutants --jobs $(JOBS) $(MUTANTS_FLAGS)
