# Builds everything into $(BUILD). Folders add their own targets in a rules.mk.
BUILD ?= build
# Lines and names for backtraces. Full debugging data makes the kernels slow to compile.
CFLAGS ?= -O2 -g1
PKG_CONFIG ?= pkg-config
# The release of LLVM whose compiler, formatter and analyzer the checks use.
LLVM := 22
CLANG := clang-$(LLVM)

# Unless the user names a compiler, it is the first one at hand that is new enough.
ifeq ($(origin CC),default)
CC := $(shell LLVM=$(LLVM) sh .ci/setup choose-compiler)
else
NAMED_CC = $(CC)
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

PACKAGES := libcjson sleef libxxhash libpng libjpeg libzip
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes \
            -Wno-missing-field-initializers
# nanopb has no pkg-config file, and its newer releases keep their headers in a folder.
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)) \
                 -idirafter /usr/include/nanopb
LOCKSTEP_FLAGS := -std=gnu23 -D_GNU_SOURCE -I. --embed-dir=. -Iinclude -I$(BUILD)/gen $(PACKAGE_FLAGS) \
                  -pthread -fPIC -fvisibility=hidden $(WARNINGS)
# These come after the user's flags, because every output bit depends on them.
EXACT_FLAGS := -fno-fast-math -ffp-contract=off -fno-math-errno
LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lprotobuf-nanopb -ldl -lm -pthread

# Only ref/ and optimized/ assume FMA, so an older processor gets as far as a clear message.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
ifneq ($(filter x86_64%,$(MACHINE)),)
BASELINE := -mavx2 -mfma
ISAS := avx512 avx2 portable
ISA_FLAGS_avx2 := -mf16c
ISA_FLAGS_avx512 := -mavx512f -mavx512bw -mavx512dq -mavx512vl
else ifneq ($(filter aarch64% arm64%,$(MACHINE)),)
ISAS := neon portable
else
ISAS := portable
endif
# Its vectors never pass between files, so it does not matter how they are passed.
ISA_FLAGS_portable := -Wno-psabi

sources = $(sort $(wildcard $(addsuffix /*.c,$1)))
objects = $(patsubst %.c,$(BUILD)/obj/%$2.o,$(call sources,$1))

FAMILIES := $(basename $(notdir $(call sources,ref/ops)))
MODEL_OBJECTS := $(call objects,model model/*)
REF_OBJECTS := $(call objects,ref ref/*) $(call objects,ref/ops,.f64)
ENGINE_OBJECTS := $(call objects,optimized $(filter-out optimized/kernels,$(wildcard optimized/*))) \
                  $(foreach isa,$(ISAS),$(call objects,optimized/kernels,.$(isa)))
LIBRARY_OBJECTS := $(MODEL_OBJECTS) $(REF_OBJECTS) $(ENGINE_OBJECTS)
SUITE_OBJECTS := $(call objects,conformance conformance/* fuzz fuzz/graphs)
CLI_OBJECTS := $(call objects,cli)
GENERATED := $(BUILD)/gen/families.h
# In link order. These show every internal name; cli/package/rules.mk makes the public libraries.
ARCHIVES := $(BUILD)/libsuite.a $(BUILD)/libcore.a

# A target that sets up runs $(SETUP), then `$(MAKE) $(AGAIN)`, which sees what was installed.
SETUP = LLVM=$(LLVM) NAMED_CC='$(NAMED_CC)' CPPFLAGS='$(PACKAGE_FLAGS) $(CPPFLAGS)' sh .ci/setup
JOBS ?= $(shell nproc)
AGAIN = --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

-include $(sort $(wildcard */rules.mk */*/rules.mk .ci/rules.mk))

.PHONY: all ready demo clean FORCE
all: $(BUILD)/lockstep

ready:
	@$(SETUP) build
	@echo "Building $(BUILD)/lockstep"
	@$(MAKE) $(AGAIN) $(BUILD)/lockstep

demo: ready
	$(BUILD)/lockstep check superpoint

clean:
	rm -rf $(BUILD)

# A file that holds $1, and is newer only when $1 has changed.
define remember
@mkdir -p $(@D)
@echo '$1' | cmp -s - $@ || echo '$1' > $@
endef

# A shell command that prints a table's row: the name $1, and the file $2 as terminated text.
embed = printf '{"%s", (const unsigned char[]){\n\043embed "%s"\n, 0}},\n' $1 $2

$(BUILD)/gen/flags: FORCE
	@$(SETUP) check-compiler
	$(call remember,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))

$(BUILD)/gen/members: FORCE
	$(call remember,$(LIBRARY_OBJECTS) $(SUITE_OBJECTS))

$(BUILD)/gen/families.h: FORCE
	$(call remember,$(foreach family,$(FAMILIES),FAMILY($(family))))

# A Python environment NAME, holding the packages in PIP_NAME.
$(BUILD)/venv/%.wanted: FORCE
	$(call remember,$(PIP_$*))

$(BUILD)/venv/%/installed: $(BUILD)/venv/%.wanted
	@$(SETUP) python
	@echo "Installing into $(@D): $(PIP_$*)"
	@python3 -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install --quiet $(PIP_$*)
	@touch $@

$(REF_OBJECTS) $(ENGINE_OBJECTS): TARGET_FLAGS := $(BASELINE)

define compile
@mkdir -p $(@D)
$(CC) $(LOCKSTEP_FLAGS) $(TARGET_FLAGS) $1 $(CPPFLAGS) $(CFLAGS) $(EXACT_FLAGS) -MMD -MP -c $< -o $@
endef

$(BUILD)/obj/%.o: %.c $(BUILD)/gen/flags | $(GENERATED)
	$(call compile)

$(BUILD)/obj/%.f64.o: %.c $(BUILD)/gen/flags
	$(call compile,-DREAL_IS_DOUBLE)

define kernel_rule
$(BUILD)/obj/%.$1.o: %.c $(BUILD)/gen/flags
	$$(call compile,$(ISA_FLAGS_$1) -DSIMD_HEADER='"optimized/simd/$1.h"')
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

$(BUILD)/libcore.a: $(LIBRARY_OBJECTS)
$(BUILD)/libsuite.a: $(SUITE_OBJECTS)
$(BUILD)/%.a: $(BUILD)/gen/members
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/lockstep: $(CLI_OBJECTS) $(ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
