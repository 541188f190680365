/* One instruction set's kernels, gathered for choosing at run time. */
#include "optimized/kernels/parts.h"

const struct kernels ISA(kernels) = {
    .isa = ISA_NAME,
    .lanes = LANES,
    .panel = PANEL_VECTORS * LANES,
    .tile_rows = ISA(tile_rows),
    .tile = ISA(tile),
    .map = ISA(map),
    .copy = ISA(copy),
    .widen = ISA(widen),
    .narrow = ISA(narrow),
    .fold = ISA(fold),
    .softmax = ISA(softmax),
    .filter = ISA(filter),
};
