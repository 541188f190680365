# Plug-ins: the examples here, and a user's own under a sanitizer.
PLUGIN_FLAGS := -std=gnu23 -Iinclude -shared -fPIC -pthread $(WARNINGS)
PLUGIN_LIBS_openblas := -lopenblas
PLUGIN_LIBS_xnnpack := -lXNNPACK

$(BUILD)/examples/%.so: docs/examples/%.c $(wildcard include/lockstep/*.h) $(BUILD)/gen/flags
	@mkdir -p $(@D)
	$(CC) $(PLUGIN_FLAGS) $(CPPFLAGS) $(CFLAGS) $< $(PLUGIN_LIBS_$*) -o $@

$(BUILD)/examples/%: $(BUILD)/obj/docs/examples/%.o $(BUILD)/liblockstep.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/examples/generate: docs/examples/programs/generate.c $(BUILD)/liblockstep.a
	@mkdir -p $(@D)
	$(CC) -std=gnu23 -Iinclude $(WARNINGS) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

.PHONY: examples run-examples plugin-tsan plugin-asan
examples:
	@$(SETUP) build examples
	@$(MAKE) $(AGAIN) run-examples

run-examples: $(BUILD)/lockstep $(BUILD)/examples/generate \
              $(addprefix $(BUILD)/examples/,infer matmul.so openblas.so xnnpack.so)
	$< convert espcn $(BUILD)/examples/espcn.onnx
	$< run espcn --size 32x24 --output $(BUILD)/examples/small
	$(BUILD)/examples/infer $(BUILD)/examples/espcn.onnx $(BUILD)/examples/small/*.npy
	$(BUILD)/examples/generate golden/models/llama-tiny.json 16 8 1 2 3
	$< conform --engine $(BUILD)/examples/matmul.so --filter matmul --stable
	$< conform --engine $(BUILD)/examples/openblas.so --filter matmul
	$< conform --engine $(BUILD)/examples/xnnpack.so --filter conv/data --filter conv/geometry \
	    --filter conv/groups --filter conv/layer --known docs/examples/xnnpack.known

# make plugin-tsan PLUGIN='kernel.c -lm' ARGS='--filter matmul'
plugin-tsan plugin-asan: plugin-%:
	@test -n "$(PLUGIN)" || { echo "Name the plug-in's sources: make $@ PLUGIN=kernel.c" >&2; exit 2; }
	@$(SETUP) build sanitize
	@echo "Building $(BUILD)/$*/lockstep and $(BUILD)/$*/plugin.so"
	@$(MAKE) $(AGAIN) BUILD=$(BUILD)/$* CFLAGS='-O1 -g $(SANITIZE_$*)' $(BUILD)/$*/lockstep
	$(CC) -Iinclude -shared -fPIC -pthread -O1 -g $(SANITIZE_$*) $(PLUGIN) -o $(BUILD)/$*/plugin.so
	$(BUILD)/$*/lockstep conform --engine $(BUILD)/$*/plugin.so$(OPTION:%=:%) --fail-fast $(ARGS)
