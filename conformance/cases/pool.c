/* MaxPool, AveragePool and LpPool: vector tails, window counts, divisors and special values. */
#include "conformance/generator/sweep.h"

#define POOLS                                                                                      \
    "op/how=max:MaxPool/,average:AveragePool/,padded_average:AveragePool/count_include_pad=1 "

const struct sweep pool_sweeps[] = {
    {"pool/tails", POOLS "c=1..18,31,32,33,63,64,65,67 width=2..9,13,25 k/s/p=2/2/0,3/2/1,3/1/1",
     "$op(f32[1,$c,5,$width], kernel_shape=[$k,$k], strides=[$s,$s], pads=[$p,$p,$p,$p], $how)",
     .quick = 700},
    {"pool/geometry",
     POOLS "k/p=1x1/0x0x0x0,2x2/0x0x0x0,2x2/0x0x1x1,2x2/1x1x0x0,2x3/1x0x0x2,3x3/0x0x0x0,"
           "3x3/1x1x1x1,3x3/0x2x1x0,3x1/2x0x2x0,4x5/3x1x0x4,5x5/2x2x2x2 "
           "s=1x1,1x2,2x1,2x2,3x3,4x5 d=1x1,2x1,1x2 ceil=0,1 hw=9x9,10x11,11x12 c=1,9",
     "$op(f32[1,$c,$hw]~negative, kernel_shape=[$k], strides=[$s], dilations=[$d], pads=[$p], "
     "ceil_mode=$ceil, $how)",
     .quick = 1000},
    {"pool/auto_pad",
     POOLS "mode=SAME_UPPER,SAME_LOWER,VALID k=2x2,3x3,4x3 s=1x1,2x2,3x2 d=1x1,2x1 h=8,9",
     "$op(f32[1,5,$h|11,10|7]~negative, auto_pad=$mode, kernel_shape=[$k], strides=[$s], "
     "dilations=[$d], $how)",
     .quick = 150},
    {"pool/smaller_than_window", POOLS "h=1,2,3 width=1,2,4 k=3,5,13",
     "$op(f32[1,9,$h,$width]~negative, kernel_shape=[$k,$k], pads=[$k/2,$k/2,$k/2,$k/2], $how)"},
    {"pool/1d", POOLS "length=3..12,67 k=1,2,3 s=1,2,3 ceil=0,1 c=1,17",
     "$op(f32[2,$c,$length], kernel_shape=[$k], strides=[$s], pads=[$k/2,$k-1], ceil_mode=$ceil, "
     "$how)",
     .quick = 200},
    {"pool/3d", POOLS "k=2x2x2,3x2x3 s=1x1x1,2x1x2 ceil=0,1",
     "$op(f32[2,3,5,4,6], kernel_shape=[$k], strides=[$s], pads=[1,0,1,0,1,1], ceil_mode=$ceil, "
     "$how)"},
    {"pool/data",
     POOLS "c=1,19 k/p=2/0,3/1 data=small,negative,offset,wide,zeros,denormal,nan,inf,"
           "special,extreme",
     "$op(f32[1,$c,6,19]~$data, kernel_shape=[$k,$k], strides=[2,2], pads=[$p,$p,$p,$p], $how)"},
    {"pool/lane", "op=MaxPool,AveragePool lane=0..18 tap=0..3",
     "$op(f32[1,19,2,2]~nan@$lane*4+$tap, kernel_shape=[2,2])"},
    {"pool/minus_infinity", "c=1,17 p=0,1",
     "MaxPool(Mul(f32[1,$c,4,5]~positive, -inf), kernel_shape=[2,2], pads=[$p,$p,$p,$p])"},
    {"pool/indices", "order=0,1 k=2x2,3x2 s=1x1,2x2 data=ordinary,small,nan",
     "y, i = MaxPool(f32[2,3,6,7]~$data, kernel_shape=[$k], strides=[$s], pads=[1,0,1,1], "
     "storage_order=$order)"},
    {"pool/long_window", "op=MaxPool,AveragePool k=32x33,128x129 data=ordinary,offset",
     "$op(f32[1,2,129,130]~$data, kernel_shape=[$k], strides=[97,97])"},
    {"pool/batch", POOLS "n=2,5 c=1,17",
     "$op(f32[$n|1,$c,5,6], kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], $how)",
     .traits = SWEEP_BATCHED},
    {"pool/empty", POOLS "nc=0x3,2x0,0|2x3", "$op(f32[$nc,4,4], kernel_shape=[2,2], $how)"},
    {"pool/types",
     "op/t=MaxPool/f64,MaxPool/f16,MaxPool/bf16,MaxPool/i8,MaxPool/u8,AveragePool/f64,"
     "AveragePool/f16,AveragePool/bf16 c=1,35",
     "$op($t[1,$c,5,7], kernel_shape=[3,2], strides=[2,1], pads=[1,0,1,1])"},
    {"pool/opsets", "op=MaxPool,AveragePool opset=6,8,10,12,19",
     "opset $opset; $op(f32[1,3,5,7], kernel_shape=[3,2], pads=[1,0,1,1])"},
    {"lp_pool/geometry", "p=1,2,3 s=1x1,2x3 d=1x1,2x1 ceil=0,1 c=1,17",
     "LpPool(f32[2,$c,6,7], p=$p, kernel_shape=[3,2], strides=[$s], dilations=[$d], "
     "pads=[1,0,1,1], ceil_mode=$ceil)"},
    {"lp_pool/data", "p=2,3 data=ordinary,wide,special " FLOAT_TYPES,
     "LpPool($t[1,3,6,7]~$data, p=$p, kernel_shape=[2,2], auto_pad=SAME_LOWER)"},
    {0},
};
