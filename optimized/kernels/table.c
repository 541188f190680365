/* One instruction set's kernels, gathered for choosing at run time. */
#include "optimized/kernels/parts.h"

const struct kernels ISA(kernels) = {
    .isa = ISA_NAME,
    .lanes = LANES,
    .panel = PANEL_VECTORS * LANES,
    .tile_rows = ISA(tile_rows),
    .tile = ISA(tile),
    .transform_filters = ISA(transform_filters),
    .transform_input = ISA(transform_input),
    .transform_output = ISA(transform_output),
    .unpack = ISA(unpack),
    .multiply_row = ISA(multiply_row),
    .map = ISA(map),
    .copy = ISA(copy),
    .widen = ISA(widen),
    .narrow = ISA(narrow),
    .fold = ISA(fold),
    .softmax = ISA(softmax),
    .normalize = ISA(normalize),
    .rescale = ISA(rescale),
    .filter = ISA(filter),
};
