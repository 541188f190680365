/* Fourier transforms, windows and mel filters. */
#include "conformance/generator/sweep.h"

/* The parts of the input, and the two attributes, in each crossing that has a meaning. */
#define KINDS "parts/inverse/onesided=1/0/0,2/0/0,1/1/0,2/1/0,1/0/1,2/1/1 "

const struct sweep signal_sweeps[] = {
    {"dft/lengths", KINDS "n=2,3,8,12,17,67 length=same:_,shorter:2,longer:75",
     "DFT(f32[2,$n,$parts], $length, inverse=$inverse, onesided=$onesided)"},
    {"dft/axes", "axis=0,1,-2 " FLOAT_TYPES, "DFT($t[3,4|5,6,2], _, $axis)"},
    {"dft/attribute", KINDS "axis=_,2",
     "opset 17; DFT(f32[3,4,6,$parts], axis=$axis, inverse=$inverse, onesided=$onesided)"},
    {"stft/frames",
     "parts/onesided=1/1,1/0,2/0 step=1,5,16 n=7,16 "
     "window/length=window:`const $t[$n]`/_,length:_/$n t=f32,f64",
     "STFT($t[2,33|40,$parts], $step, $window, $length, onesided=$onesided)"},
    {"window/hamming", "n=1,2,67 periodic=0,1 alpha/beta=_/_,0.6/0.3 t=f32,f64,f16",
     "opset 29; HammingWindow(input $n, periodic=$periodic, output_datatype=$t, alpha=$alpha, "
     "beta=$beta)"},
    {"window/sizes",
     "op=HannWindow,HammingWindow,BlackmanWindow n=0,1,2,67 periodic=0,1 t=f32,f64,f16",
     "$op(input $n, periodic=$periodic, output_datatype=$t)"},
    {"mel_weight_matrix/bands", "bands=0,1,8,40 length=16,400 low=0.0,300.0 t=f32,f64",
     "MelWeightMatrix($bands, $length, 16000, input $low, 8000.0, output_datatype=$t)"},
    {0},
};
