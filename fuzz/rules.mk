# libFuzzer targets, the mutator library and coverage. See docs/fuzzing.md.
FUZZ_TARGETS := onnx json npy pb picture golden config pt2 ptl round_trip run graph
# These read ONNX, and get the structure-aware mutator.
FUZZ_MUTATED := onnx round_trip run
TARGET_OBJECTS := $(filter-out %/entry.o,$(call objects,fuzz/targets))
MUTATOR := $(BUILD)/libmutator.a
USE_MUTATOR := -u LLVMFuzzerCustomMutator $(MUTATOR)

$(MUTATOR): $(call objects,fuzz/mutator) $(MODEL_OBJECTS)

$(BUILD)/tests/test_corpus: $(TARGET_OBJECTS)
$(BUILD)/tests/test_mutator: $(MUTATOR)

# `make fuzzers` takes CC, CXX, CFLAGS, LIB_FUZZING_ENGINE and OUT from OSS-Fuzz's environment.
LIB_FUZZING_ENGINE ?= -fsanitize=fuzzer
OUT ?= $(BUILD)
LINK_FUZZER = $(CXX) $(CXXFLAGS) $(LDFLAGS) $(filter %.o,$^) $1 $(LIB_FUZZING_ENGINE) $(LIBS) -o $@

$(BUILD)/obj/fuzz/targets/entry.o: TARGET_FLAGS := -DFUZZ_TARGET=onnx_target
$(FUZZ_TARGETS:%=$(BUILD)/obj/fuzz/targets/entry.%.o): $(BUILD)/obj/fuzz/targets/entry.%.o: \
        fuzz/targets/entry.c $(BUILD)/gen/flags
	$(call compile,-DFUZZ_TARGET=$*_target)

$(FUZZ_TARGETS:%=$(OUT)/%_fuzzer): $(OUT)/%_fuzzer: $(BUILD)/obj/fuzz/targets/entry.%.o \
        $(TARGET_OBJECTS) $(ARCHIVES) $(MUTATOR)
	@mkdir -p $(@D)
	$(call LINK_FUZZER,$(ARCHIVES) $(if $(filter $*,$(FUZZ_MUTATED)),$(USE_MUTATOR)))

# A target's seeds are the folders of fuzz/corpus that it reads, and generated files like theirs.
READS_round_trip := onnx json npy pb
READS_run := onnx json
reads = $(or $(READS_$1),$1)
SEED_COUNT ?= 60
$(BUILD)/seeds/%: $(BUILD)/lockstep FORCE
	@rm -rf $@ && mkdir -p $@ && cp $(patsubst %,fuzz/corpus/%/*,$(call reads,$*)) $@
	@$(foreach format,$(filter $(READS_round_trip),$(call reads,$*)), \
	    $< corpus --output $@ --format $(format) --cases $(SEED_COUNT) &&) true
	@$(if $(filter pt2 ptl,$*),cp tests/pytorch/fixtures/*.$* $@)
	@find $@ -type f -size +16k -delete

$(OUT)/%_fuzzer_seed_corpus.zip: $(BUILD)/seeds/%
	@rm -f $@
	@zip -qj $@ $</*

.PHONY: fuzzers fuzzer-seeds fuzz fuzz-threads fuzz-example run-fuzzers run-example
fuzzers: $(FUZZ_TARGETS:%=$(OUT)/%_fuzzer)
fuzzer-seeds: $(FUZZ_TARGETS:%=$(OUT)/%_fuzzer_seed_corpus.zip)

FUZZ_SECONDS ?= 2
FUZZ_CFLAGS ?= -O1
TARGETS ?= $(FUZZ_TARGETS)
fuzz_with = $(MAKE) $(AGAIN) BUILD=$(BUILD)/$1 CC=$(CLANG) CXX=clang++-$(LLVM) CXXFLAGS='$2' \
            CFLAGS='$(FUZZ_CFLAGS) -gline-tables-only $2 -fsanitize=fuzzer-no-link'

fuzz:
	@$(SETUP) build clang fuzz
	@echo "Building the fuzzers in $(BUILD)/fuzz, and running each for $(FUZZ_SECONDS) s"
	@$(call fuzz_with,fuzz,$(SANITIZE_asan)) --keep-going run-fuzzers run-example

# The same from the objects of `make asan`, which need Clang and these counters, to save a build.
COUNTERS := -fsanitize-coverage=inline-8bit-counters,pc-table
.PHONY: asan-and-fuzz
asan-and-fuzz: override SANITIZED_FLAGS += $(COUNTERS)
asan-and-fuzz:
	@$(SETUP) build test clang fuzz
	@$(MAKE) $(AGAIN) CC=$(CLANG) SANITIZED_FLAGS='$(SANITIZED_FLAGS)' asan
	@$(MAKE) $(AGAIN) BUILD=$(BUILD)/asan CC=$(CLANG) CXX=clang++-$(LLVM) \
	    CFLAGS='$(call sanitized_flags,asan)' CXXFLAGS='$(SANITIZE_asan)' --keep-going run-fuzzers

fuzz-threads:
	@$(SETUP) build clang fuzz
	@$(call fuzz_with,fuzz-threads,$(SANITIZE_tsan)) TARGETS=graph run-fuzzers

run-fuzzers: $(TARGETS:%=run-%-fuzzer)
run-%-fuzzer: $(BUILD)/%_fuzzer $(BUILD)/seeds/%
	@sh fuzz/run.sh $(BUILD) $(FUZZ_SECONDS) $*

# The toy loader with the mutator and, in `make fuzz-example`, without it.
TOY := $(BUILD)/obj/docs/examples/toy_loader.o
$(BUILD)/toy_structured: $(TOY) $(MUTATOR)
	$(call LINK_FUZZER,$(USE_MUTATOR))
$(BUILD)/toy_bytes: $(TOY)
	$(call LINK_FUZZER)

TOYS ?= toy_structured
ROUNDS ?= 1
fuzz-example:
	@$(SETUP) build clang fuzz
	@$(call fuzz_with,fuzz,$(SANITIZE_asan)) TOYS='toy_structured toy_bytes' ROUNDS=9 run-example

run-example: $(TOYS:%=$(BUILD)/%) $(BUILD)/lockstep
	@$(BUILD)/lockstep corpus --output $(BUILD)/toy-seeds --cases 20 --ops Conv,Gemm,Relu
	@sh fuzz/race.sh $(BUILD)/toy-seeds $(ROUNDS) 2000000 $(TOYS:%=$(BUILD)/%)

# Lines that the tests, which replay the corpus, and the quick tier reach.
.PHONY: coverage run-covered
coverage:
	@$(SETUP) build test clang fuzz coverage
	@$(MAKE) $(AGAIN) BUILD=$(BUILD)/coverage CC=$(CLANG) \
	    CFLAGS='-O1 -fprofile-instr-generate -fcoverage-mapping' run-covered

PROFILES := $(abspath $(BUILD))/profiles
run-covered: export LLVM_PROFILE_FILE = $(PROFILES)/%4m.profraw
run-covered: test-programs
	@rm -rf $(PROFILES)
	@$(MAKE) $(AGAIN) run-tests
	@$(BUILD)/lockstep conform --jobs $(JOBS)
	@llvm-profdata-$(LLVM) merge $(PROFILES)/*.profraw -o $(PROFILES)/all.profdata
	@llvm-cov-$(LLVM) export -format=lcov -instr-profile $(PROFILES)/all.profdata \
	    $(BUILD)/lockstep $(TESTS:%=-object %) >$(BUILD)/lcov.info
	@awk -v root=$(CURDIR)/ -f fuzz/coverage.awk $(BUILD)/lcov.info
