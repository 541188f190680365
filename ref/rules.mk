# At -O2, gcc vectorizes only loops of a fixed length unless it is asked. This changes no bit.
$(BUILD)/obj/ref/ops/%.o: LOCKSTEP_FLAGS += -ftree-vectorize
