# Puts each adapter into the table in conformance/engines/named.c, under its name for --engine.
# A module that they share, lockstep_NAME.py, goes under ':NAME', which no engine can be called.
ADAPTER_FILES := $(sort $(wildcard conformance/adapters/*.py))
GENERATED += $(BUILD)/gen/adapters.h

$(BUILD)/gen/adapters.h: $(ADAPTER_FILES)
	@mkdir -p $(@D)
	@for file in $^; do \
	    name=$$(basename $$file .py | sed 's/^lockstep_/:/; s/_adapter$$//; s/_/-/g'); \
	    $(call embed,$$name,$$file); \
	done > $@

PIP_engines := onnx==1.24.0 onnxruntime==1.32.0 openvino==2026.5.1
ENGINES_PYTHON ?= $(BUILD)/venv/engines/bin/python

.PHONY: test-adapters
test-adapters: ready $(if $(filter $(BUILD)/%,$(ENGINES_PYTHON)),$(BUILD)/venv/engines/installed)
	@for engine in onnxruntime openvino onnx-reference; do \
	    LOCKSTEP_PYTHON=$(ENGINES_PYTHON) $(BUILD)/lockstep conform --engine $$engine \
	        --filter matmul/changing --filter matmul/batch --filter fusion/attention || exit; \
	done
