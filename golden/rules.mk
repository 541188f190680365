.PHONY: golden golden-builds
golden: ready
	$(BUILD)/lockstep golden verify golden --jobs $(JOBS)

# The small runs, from each compiler at its lowest and highest level, on each instruction set.
SMALL_GOLDENS := --filter operators --filter '*/43x35' --filter transformer
golden-builds:
	@$(SETUP) build clang
	@set -e; for compiler in gcc $(CLANG); do for level in -O0 -O3; do \
	    folder=$(BUILD)/$$compiler$$level; \
	    $(MAKE) $(AGAIN) BUILD=$$folder CC=$$compiler CFLAGS=$$level all; \
	    for isa in $$($$folder/lockstep --version | sed -n 's/^instruction sets://p' | tr -d ,); do \
	        echo "$$compiler $$level $$isa"; \
	        $$folder/lockstep golden verify golden $(SMALL_GOLDENS) --jobs $(JOBS) \
	            --config threads=3,isa=$$isa,regions=5x7,small-tasks; \
	    done; \
	done; done
