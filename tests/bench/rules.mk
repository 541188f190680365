# The benchmarks. They use the Python and the models of tests/models/rules.mk.
MACHINE_PROBES := $(ISAS:%=$(BUILD)/tests/machine.%)
$(ISAS:%=$(BUILD)/obj/tests/bench/machine.%.o): TARGET_FLAGS := $(BASELINE)

$(MACHINE_PROBES): $(BUILD)/tests/machine.%: $(BUILD)/obj/tests/bench/machine.%.o $(BUILD)/libcore.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# pnnx needs no more than its program here, and ncnn only NumPy.
$(BUILD)/venv/torch/peers: tests/bench/requirements.txt $(BUILD)/venv/torch/installed
	@echo "Installing $< into $(@D)"
	@$(@D)/bin/python -m pip install --quiet --no-deps -r $<
	@touch $@

.PHONY: bench bench-sweep
bench: ready
	@$(MAKE) $(AGAIN) all $(MACHINE_PROBES) $(MODELS_READY:installed=peers)
	@$(RUN_PYTHON) tests/bench/bench.py $(MODELS_ARGUMENTS) --output $(BUILD)/bench $(BENCH_FLAGS)

bench-sweep: ready
	@$(MAKE) $(AGAIN) all $(MODELS_READY)
	@$(RUN_PYTHON) tests/bench/sweep.py --output $(BUILD)/bench $(BENCH_FLAGS)

DECODERS = $(addprefix $(MODELS_FOLDER)/,smollm2.fp32/model.onnx smollm2.int4/model.onnx large_llama.onnx)

.PHONY: bench-decode
bench-decode: ready
	@$(MAKE) $(AGAIN) $(DECODERS) $(MODELS_READY:installed=peers)
	@for model in $(DECODERS); do $(RUN_PYTHON) tests/bench/decode.py $$model $(BENCH_FLAGS) || exit; done

$(BUILD)/tests/scaling: $(BUILD)/obj/tests/bench/scaling.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

.PHONY: bench-scaling
bench-scaling: ready
	@$(MAKE) $(AGAIN) $(BUILD)/tests/scaling
	@$(BUILD)/tests/scaling
