# ONNX's own test cases and operator definitions. 1.22.0 is the last release that ships the cases.
PIP_onnx := onnx==1.22.0
GRAPHS ?= 1000

.PHONY: test-onnx operator-docs
test-onnx: ready $(BUILD)/venv/onnx/installed
	$(BUILD)/venv/onnx/bin/python -B tests/onnx/run.py $(BUILD)/lockstep $(BUILD)/onnx --jobs $(JOBS)
	$(BUILD)/venv/onnx/bin/python -B tests/onnx/generated.py $(BUILD)/lockstep --cases $(GRAPHS)

operator-docs: $(BUILD)/tests/test_operator_docs
	$< --write
