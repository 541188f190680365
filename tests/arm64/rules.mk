# Cross-builds for 64-bit Arm into $(BUILD)/arm64, and tests that build under qemu-user.
ARM64 := aarch64-linux-gnu
ARM64_BUILD := $(BUILD)/arm64
ARM64_ROOT := $(abspath $(BUILD)/arm64-libraries)
ARM64_LIBS := $(ARM64_ROOT)/usr/lib/$(ARM64):$(ARM64_ROOT)/lib/$(ARM64)
ARM64_CFLAGS ?= -O2
ARM64_MAKE = PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/$(ARM64)/pkgconfig \
    $(MAKE) $(AGAIN) BUILD=$(ARM64_BUILD) CC='$(CLANG) --target=$(ARM64)' AR=$(ARM64)-ar CFLAGS='$(ARM64_CFLAGS)' \
    CPPFLAGS='$(addprefix -isystem $(ARM64_ROOT)/usr/include,/ /$(ARM64) /nanopb)' \
    LDFLAGS='-L$(subst :, -L,$(ARM64_LIBS)) -Wl,-rpath-link,$(ARM64_LIBS)'
ARM64_RUN := qemu-aarch64 -L /usr/$(ARM64) -E LD_LIBRARY_PATH=$(ARM64_LIBS):/usr/$(ARM64)/lib

# These start no other program, which would need the emulator too.
ARM64_TESTS := $(patsubst %,$(ARM64_BUILD)/tests/test_%,conversion elementwise products statistics)
ARM64_GOLDENS ?= --filter operators --filter 'superpoint/43x35'
ARM64_SHARD ?= 1/64

$(ARM64_ROOT)/unpacked: tests/arm64/sysroot.sh
	@echo "Unpacking the arm64 libraries into $(@D)"
	@rm -rf $(@D)
	@sh $< $(@D)
	@touch $@

.PHONY: arm64 test-arm64
arm64: $(ARM64_ROOT)/unpacked
	@$(SETUP) build clang arm64
	+@$(ARM64_MAKE) all

test-arm64: arm64
	+@$(ARM64_MAKE) $(ARM64_TESTS)
	@EMULATOR='$(ARM64_RUN)' sh tests/run.sh $(JOBS) $(ARM64_TESTS)
	@$(ARM64_RUN) $(ARM64_BUILD)/lockstep golden verify golden $(ARM64_GOLDENS) --threads 2 --jobs $(JOBS)
	@$(ARM64_RUN) $(ARM64_BUILD)/lockstep conform --shard $(ARM64_SHARD) --jobs $(JOBS)
