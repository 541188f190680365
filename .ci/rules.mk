# Formatting and static checks. `make tidy ONLY=ref/` analyzes the files whose paths begin so.
tree_files = $(sort $(shell find $(filter-out build/ $(BUILD)/,$(wildcard */)) -name '$1'))
C_FILES = $(call tree_files,*.[ch])
PYTHON_FILES = $(call tree_files,*.py)
PIP_lint := ruff==0.17.8 mypy==2.5.0
LINT_BIN := $(BUILD)/venv/lint/bin

.PHONY: setup lint lint-format lint-python tidy format
setup:
	@$(SETUP) build test clang fuzz lint python examples installed

lint:
	@$(SETUP) build test lint python examples
	@$(MAKE) $(AGAIN) --keep-going --output-sync lint-format lint-python tidy

lint-format:
	clang-format-$(LLVM) --dry-run --Werror $(C_FILES)

lint-python: $(BUILD)/venv/lint/installed
	$(LINT_BIN)/ruff format --check --quiet $(PYTHON_FILES)
	$(LINT_BIN)/ruff check --quiet $(PYTHON_FILES)
	$(LINT_BIN)/mypy --no-error-summary $(PYTHON_FILES)

format: $(BUILD)/venv/lint/installed
	@$(SETUP) lint
	@clang-format-$(LLVM) -i $(C_FILES)
	@$(LINT_BIN)/ruff format --quiet $(PYTHON_FILES)

# clang-tidy takes the compiler's place in a build of its own, so it sees each file with every set
# of flags that the compiler does, and looks again only at what has changed.
tidy:
	@$(MAKE) $(AGAIN) --keep-going BUILD=$(BUILD)/tidy TIDYING=1 analyze

ifdef TIDYING
override define compile
@mkdir -p $(@D)
@$(CC) $(LOCKSTEP_FLAGS) $(TARGET_FLAGS) $1 $(CPPFLAGS) -MM -MP -MT $@ -MF $(@:.o=.d) $<
@clang-tidy-$(LLVM) --quiet $< -- $(LOCKSTEP_FLAGS) $(TARGET_FLAGS) $1 $(CPPFLAGS) -fno-caret-diagnostics
@touch $@
endef

OTHER_SOURCES := $(filter-out optimized/kernels/%,$(call tree_files,*.c))
# With ONCE=1, a file that is compiled several ways gets one look, and each SIMD header one too.
AGAIN_OBJECTS := %.f64.o $(foreach isa,$(wordlist 2,9,$(ISAS)),%.$(isa).o)
ANALYZED := $(sort $(filter-out $(if $(ONCE),$(AGAIN_OBJECTS)),$(LIBRARY_OBJECTS)) \
                   $(ISAS:%=$(BUILD)/obj/optimized/kernels/table.%.o) $(OTHER_SOURCES:%.c=$(BUILD)/obj/%.o))
$(ANALYZED): .clang-tidy

.PHONY: analyze
analyze: $(if $(ONLY),$(filter $(patsubst %,$(BUILD)/obj/%%,$(ONLY:.c=.)),$(ANALYZED)),$(ANALYZED))
endif
