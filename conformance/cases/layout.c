/* Operators that follow their input's layout, given each layout, and with neighbours to fuse. */
#include "conformance/generator/sweep.h"

/* Each makes x of [2, c, h, w]. */
#define LAYOUTS                                                                                    \
    "x=planar:`x = f32[2,$c,$h,$w]`,"                                                              \
    "channels_last:`x = Transpose(f32[2,$h,$w,$c], perm=[0,3,1,2])`,"                              \
    "convolved:`x = Conv(f32[2,2,$h,$w], const f32[$c,2,3,3], pads=[1,1,1,1])`,"                   \
    "computed:`x = Neg(f32[2,$c,$h,$w])`,"                                                         \
    "cropped:`x = Slice(Conv(f32[2,1,$h+2,$w+1], const f32[$c+1,1,1,1]), [1,2,1], [999,999,999], " \
    "[1,2,3])`,"                                                                                   \
    "strided:`x = Slice(Neg(f32[2,$c,2*$h,2*$w]), [1,0], [999,999], [2,3], [2,2])`,"               \
    "reversed:`x = Slice(f32[2,$c,$h,$w], [-1,-1], [-999,-999], [1,3], [-1,-1])`,"                 \
    "repeated:`x = Expand(f32[2,$c,1,1], [2,$c,$h,$w])` "
/* What becomes of y. */
#define ENDINGS                                                                                    \
    "then=none:y,scaled:`Mul(y, 0.5)`,turned:`Transpose(y, perm=[0,2,3,1])`,"                      \
    "joined:`Concat(y, Abs(y), axis=1)` "
/* Short lines, each side of a vector, and past a bundle and a stack of rows. */
#define SIZES "c=1,2,3,8,9,20,37,131 h/w=1/1,1/19,7/1,5/6,19/9 "
#define SUMS "ReduceSum,ReduceMean,ReduceL1,ReduceL2,ReduceLogSumExp,ReduceMax,ReduceMin"
/* Lines of n elements: one, a few contiguous ones, and some side by side. */
#define LONG_LINES "shape/axis=one:`$n`/0,rows:`3,$n`/1,columns:`$n,3`/0,wide:`2,$n,17`/1 "

const struct sweep layout_sweeps[] = {
    {"layout/reduce",
     "op=" SUMS ",ReduceProd axes=1,2,3,2x3,1x3,0x2x3,1x2x3 " SIZES LAYOUTS ENDINGS,
     "$x; y = $op(x, [$axes]); return $then", .quick = 240},
    {"layout/arg_max", "op=ArgMax,ArgMin axis=1..3 last=0,1 " SIZES LAYOUTS,
     "$x; $op(Round(x), axis=$axis, select_last_index=$last)", .quick = 80},
    {"layout/softmax", "op=Softmax,LogSoftmax opset=11,13 axis=1..3 " SIZES LAYOUTS ENDINGS,
     "opset $opset; $x; y = $op(x, axis=$axis); return $then", .quick = 200},
    {"layout/norm",
     "norm=instance:`InstanceNormalization(x, const f32[$c], const f32[$c])`,"
     "group:`GroupNormalization(Concat(x, Exp(x), axis=1), f32[2*$c], f32[2*$c], num_groups=2)`,"
     "batch:`BatchNormalization(x, f32[$c], f32[$c], f32[$c], f32[$c]~positive)`,"
     "row:`LayerNormalization(x, const f32[$w], f32[$w])`,"
     "plane:`RMSNormalization(x, const f32[$h,$w], axis=2)`,"
     "pixel:`LayerNormalization(Transpose(x, perm=[0,2,3,1]), f32[$c])`,"
     "lp:`LpNormalization(x, axis=1)`,moments:`MeanVarianceNormalization(x)` " SIZES LAYOUTS
         ENDINGS,
     "$x; y = $norm; return $then", .quick = 200},
    {"layout/pad",
     "mode=constant,edge,reflect,wrap "
     "pads=0x0x1x1x0x0x1x1,0x0x3x0x0x0x0x5,0x2x0x0x0x1x0x0,1x1x2x3x-1x0x2x0,0x0x9x0x0x0x12x0 " SIZES
         LAYOUTS ENDINGS,
     "$x; y = Pad(x, [$pads], 0.5, mode=$mode); return $then", .quick = 200},
    {"layout/resize",
     "mode=nearest,linear,cubic to=2x3,23x19,up:`2*$h,2*$w`,rows:`$h+3,$w`,columns:`$h,$w+3` "
     "anti=0,1 " SIZES LAYOUTS ENDINGS,
     "$x; y = Resize(x, _, _, [$to], axes=[2,3], mode=$mode, antialias=$anti); return $then",
     .quick = 240},
    {"layout/gather",
     "axis=0..3 picks=one:[-1],known:[0,-1,0],given:i32[11]~-1..0 " SIZES LAYOUTS ENDINGS,
     "$x; y = Gather(x, $picks, axis=$axis); return $then", .quick = 100},
    {"layout/long_runs", "n=255,256,300 " SIZED_TYPES, "Gather(const $t[5,$n], i64[7]~-5..4)"},
    {"layout/known_indices", "op=Gather,GatherElements,GatherND",
     "$op(f32[3|5,4|2], i64[2,2]{-1,0,1,-2})"},

    /* From four blocks on, a line's blocks are summed apart. */
    {"layout/long_reduce", "op=" SUMS " n=4095,4096,4097,5127 data=offset,one_nan " LONG_LINES,
     "$op(f32[$shape]~$data, [$axis])", .quick = 56},
    {"layout/long_arg_max", "op=ArgMax,ArgMin last=0,1 n=1025,4100 data=small,one_nan " LONG_LINES,
     "$op(f32[$shape]~$data, axis=$axis, select_last_index=$last)", .quick = 24},
    {"layout/long_softmax",
     "op=Softmax,LogSoftmax shape/axis=65536/0,2x65537/1,4096x3/0,4097x3/0 data=ordinary,one_inf",
     "$op(f32[$shape]~$data, axis=$axis)", .quick = 8},
    {"layout/long_norm", "c=1,3 h=65 w=67 " LAYOUTS,
     "$x; InstanceNormalization(x, const f32[$c], const f32[$c])", .quick = 8},
    {"layout/long_layer", "n=4100,65537", "LayerNormalization(f32[2,$n]~offset, f32[$n], f32[$n])"},
    {"layout/extremes_of_bytes", "op=ReduceMax,ReduceMin t=i8,u8,bool axis=0,1",
     "$op($t[19,35], [$axis])"},
    {0},
};
