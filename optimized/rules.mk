GENERATED += $(BUILD)/gen/lowerings.h
LOWERINGS := $(basename $(notdir $(shell grep -l '^LOWERINGS' optimized/ops/*.c)))

$(BUILD)/gen/lowerings.h: FORCE
	$(call remember,$(foreach family,$(LOWERINGS),FAMILY($(family))))
