# Puts each adapter into the table in conformance/engines/named.c, under its name for --engine.
# The module that they share goes under the empty name.
ADAPTER_FILES := $(sort $(wildcard conformance/adapters/*.py))
GENERATED += $(BUILD)/gen/adapters.h

$(BUILD)/gen/adapters.h: $(ADAPTER_FILES)
	@mkdir -p $(@D)
	@for file in $^; do \
	    name=$$(basename $$file .py | sed 's/^lockstep_adapter$$//; s/_adapter$$//; s/_/-/g'); \
	    echo "{\"$$name\", (const unsigned char[]){"; \
	    od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0}},'; \
	done > $@
