# How many planted faults the suite catches. MUTANTS_FLAGS takes the options of run.py.
.PHONY: mutants
mutants:
	@$(SETUP) build test python
	python3 -B tests/mutants/run.py $(BUILD)/mutants --jobs $(JOBS) $(MUTANTS_FLAGS)
