# Each file here is a family of sweeps, which the catalog finds through this list.
CASE_FAMILIES := $(basename $(notdir $(call sources,conformance/cases)))

$(BUILD)/gen/cases.h: FORCE
	$(call remember,$(foreach family,$(CASE_FAMILIES),CASES($(family))))

GENERATED += $(BUILD)/gen/cases.h
