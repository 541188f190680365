# ONNX's own test cases and operator definitions. 1.22.0 is the last release that ships the cases;
# those of the newest are written by its Python. That takes its casts from ml_dtypes, whose later
# releases give 0 beyond the range of a 4- or 2-bit integer, where the shipped cases wrap.
PIP_onnx := onnx==1.22.0
PIP_onnx-newest := onnx==1.24.0 ml_dtypes==0.5.4
GRAPHS ?= 1000
NEWEST_PYTHON := $(BUILD)/venv/onnx-newest/bin/python -B
NEWEST_CASES := $(BUILD)/onnx/newest

$(NEWEST_CASES).written: tests/onnx/write_cases.py $(BUILD)/venv/onnx-newest/installed
	$(NEWEST_PYTHON) $< $(NEWEST_CASES)
	@touch $@

.PHONY: test-onnx test-onnx-shipped test-onnx-newest operator-docs
# Side by side, since installing and writing cases each keep only one processor busy.
test-onnx: ready
	@$(MAKE) $(AGAIN) --output-sync=target test-onnx-shipped test-onnx-newest

test-onnx-shipped: $(BUILD)/lockstep $(BUILD)/venv/onnx/installed
	$(BUILD)/venv/onnx/bin/python -B tests/onnx/run.py $(BUILD)/lockstep $(BUILD)/onnx --jobs $(JOBS)
	$(BUILD)/venv/onnx/bin/python -B tests/onnx/generated.py $(BUILD)/lockstep --cases $(GRAPHS)

test-onnx-newest: $(BUILD)/lockstep $(NEWEST_CASES).written
	$(NEWEST_PYTHON) tests/onnx/run.py $(BUILD)/lockstep $(NEWEST_CASES) --written --jobs $(JOBS)
	$(NEWEST_PYTHON) tests/onnx/generated.py $(BUILD)/lockstep --cases 300 --opset 29

operator-docs: $(BUILD)/tests/test_operator_docs
	$< --write
