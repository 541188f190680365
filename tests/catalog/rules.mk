# The catalogue of faulty and right kernels. `catalog-table` also tries other projects' tolerances.
CATALOG := $(BUILD)/catalog
CATALOG_OBJECTS := $(call objects,tests/catalog)

$(CATALOG)/kernels.so: $(call objects,tests/catalog/kernels)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -lm -pthread -o $@

$(CATALOG)/engine: $(filter %/engine.o,$(CATALOG_OBJECTS)) $(ARCHIVES)
$(CATALOG)/catalog: $(filter-out %/engine.o,$(CATALOG_OBJECTS)) $(ARCHIVES)
$(CATALOG)/engine $(CATALOG)/catalog:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

.PHONY: catalog catalog-programs catalog-table
catalog-programs: $(CATALOG)/kernels.so $(CATALOG)/engine $(CATALOG)/catalog

catalog: ready
	@$(MAKE) $(AGAIN) catalog-programs
	cd $(CATALOG) && ./catalog ../lockstep

catalog-table: ready $(BUILD)/venv/onnx/installed
	@$(MAKE) $(AGAIN) catalog-programs
	cd $(CATALOG) && ./catalog ../lockstep ../venv/onnx/lib/*/site-packages/onnx/backend/test/data/node

# tests/test_engines.c runs these.
test-programs: $(CATALOG)/kernels.so $(BUILD)/examples/matmul.so
