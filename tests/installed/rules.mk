# Lockstep as a user has it: installed, and with no source at hand.
INSTALLED := $(abspath $(BUILD))/installed

.PHONY: test-installed test-packages
test-installed:
	@$(SETUP) build clang fuzz installed
	@rm -rf $(INSTALLED)
	@$(MAKE) $(AGAIN) $(CMAKE_READY) install PREFIX=$(INSTALLED) DESTDIR=
	@$(INSTALLED_TOOLS) bash tests/installed/run.sh $(INSTALLED) guides package
	@$(MAKE) $(AGAIN) uninstall PREFIX=$(INSTALLED) DESTDIR=
	@! find $(INSTALLED) ! -type d -o -path '$(INSTALLED)/*lockstep*' | grep .

test-packages:
	@$(SETUP) build installed deb
	@$(MAKE) $(AGAIN) $(CMAKE_READY) dist deb
	@$(INSTALLED_TOOLS) MAKE='$(MAKE)' bash tests/installed/sources.sh \
	    $(BUILD)/lockstep-$(VERSION).tar.gz $(BUILD)/lockstep_$(VERSION)_*.deb

# Debian's CMake is too old, so where there is no other it comes from Kitware's Python package.
PIP_cmake := cmake==4.4.*
CMAKE_READY = $(if $(shell cmake --version 2>/dev/null | grep -E ' (4\.([4-9]|[1-9][0-9])|[5-9])\.'),,$(BUILD)/venv/cmake/installed)
INSTALLED_TOOLS = PATH="$(if $(CMAKE_READY),$(abspath $(BUILD))/venv/cmake/bin:)$$PATH" CC='$(CC)' CLANG=$(CLANG)
