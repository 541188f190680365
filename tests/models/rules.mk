# Real models. MODELS picks some by name or glob; MODELS_PYTHON is a Python that has the packages.
MODELS_FOLDER ?= $(BUILD)/models
MODELS_ENV := $(BUILD)/venv/torch
MODELS_PYTHON ?= $(MODELS_ENV)/bin/python
MODELS_READY := $(if $(filter $(MODELS_ENV)/%,$(MODELS_PYTHON)),$(MODELS_ENV)/installed)
# The folder, then each glob in quotes.
MODELS_ARGUMENTS = $(MODELS_FOLDER) $(patsubst %,'%',$(MODELS))
RUN_PYTHON = LOCKSTEP=$(abspath $(BUILD)/lockstep) PYTHONPATH=tests/models $(MODELS_PYTHON)

# PyPI's PyTorch brings gigabytes of CUDA; conda-forge and PyTorch's own index have CPU builds.
CONDA ?= $(firstword $(shell for tool in micromamba mamba conda; do command -v $$tool || true; done))
# The newest for which conda-forge also has torchvision for the CPU.
TORCH_VERSION := 2.13.0

$(MODELS_ENV)/installed: tests/models/requirements.txt
	@echo "Installing PyTorch $(TORCH_VERSION) for the CPU and $< into $(@D)"
	@rm -rf $(@D)
	@if [ -n '$(CONDA)' ]; then \
	    $(CONDA) create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
	        --channel conda-forge python=3.12 pip 'pytorch=$(TORCH_VERSION)=cpu*' torchvision; \
	else \
	    $(SETUP) python && python3 -m venv $(@D) && $(@D)/bin/python -m pip install --quiet \
	        --index-url https://download.pytorch.org/whl/cpu torch==$(TORCH_VERSION) torchvision; \
	fi
	@$(@D)/bin/python -m pip install --quiet -r $<
	@touch $@

.PHONY: models test-models
models: $(MODELS_READY)
	@$(RUN_PYTHON) tests/models/export.py $(MODELS_ARGUMENTS)

test-models: ready models
	@$(RUN_PYTHON) tests/models/verify.py $(MODELS_ARGUMENTS)

# A 4.4 GB decoder, under a budget far below its size.
$(MODELS_FOLDER)/large_llama.onnx: tests/models/large_llama.py $(MODELS_READY)
	@$(RUN_PYTHON) $< $@

# A trained decoder from ONNX Runtime's GenAI builder, in each precision that it names.
SMOLLM := HuggingFaceTB/SmolLM2-135M-Instruct
$(MODELS_FOLDER)/smollm2.%/model.onnx: $(MODELS_READY)
	@echo "Exporting $@"
	@mkdir -p $(@D)
	@$(MODELS_PYTHON) -m onnxruntime_genai.models.builder -m $(SMOLLM) -o $(@D) -p $* -e cpu \
	    -c $(MODELS_FOLDER)/hub --extra_options hf_token=false >$(@D).log 2>&1 || { cat $(@D).log; exit 1; }

.PHONY: test-decoder
test-decoder: ready $(MODELS_FOLDER)/smollm2.fp32/model.onnx
	@$(RUN_PYTHON) tests/models/greedy.py $(SMOLLM) $(lastword $^)
	$(BUILD)/lockstep check $(lastword $^) --steps 16 --threads 2,3

.PHONY: test-large-model
test-large-model: ready $(MODELS_FOLDER)/large_llama.onnx
	$(BUILD)/lockstep check $(MODELS_FOLDER)/large_llama.onnx --shape input_ids=1x4 --steps 3 \
	    --threads 2 --max-memory 256M
