# Turns each model here into a row of the table in conformance/builtin.c.
BUILTIN_FILES := $(sort $(wildcard golden/models/*.json))
BUILTINS := $(basename $(notdir $(BUILTIN_FILES)))
GENERATED += $(BUILD)/gen/builtin_models.h

$(BUILD)/gen/builtin_names: FORCE
	$(call remember,$(BUILTINS))

$(BUILD)/gen/builtin_models.h: $(BUILD)/gen/builtin_names
	@for name in $(BUILTINS); do $(call embed,$$name,golden/models/$$name.json); done > $@
