/* What `fast` arithmetic changes: Winograd convolution, and QDQ graphs run in integers. */
#include "conformance/generator/sweep.h"

/* Shapes that pick each tile side. tests/test_fast.c holds the cases to their names. */
#define SIDES "c/m/h/w=side2:48/48/5/13,side4:16/16/7/21,side6:16/16/17/25 "
#define SAME "pads=[1,1,1,1]"
#define TILED(x) "Conv(" x ", const f32[$m,$c,3,3], const f32[$m], " SAME ")"
#define AGAIN(x) "Conv(" x ", const f32[$m,$m,3,3]~-0.2..0.2, const f32[$m], " SAME ")"
#define FAST .traits = SWEEP_FAST

#define ENCODINGS "t/z=u8/0,u8/131,i8/-128,i8/0,i8/7 "
#define DQ(x) "DequantizeLinear(" x ", 0.02, $t($z))"
#define Q(x) "QuantizeLinear(" x ", 0.05, $t($z))"
#define CLAMPS "clamp=none:,relu:`y = Relu(y)`,clip:`y = Clip(y, -0.4, 1.3)` "
/* Each makes w, with $m outputs along $axis, and b. */
#define WEIGHTS                                                                                    \
    "w=tensor:`w = DequantizeLinear(const i8[$shape], 0.004, i8(0))`,"                             \
    "offset:`w = DequantizeLinear(const u8[$shape], 0.004, u8(120))`,"                             \
    "channel:`w = DequantizeLinear(const i8[$shape], const f32[$m]~0.002..0.006, axis=$axis)`,"    \
    "trained:`w = DequantizeLinear(QuantizeLinear(const f32[$shape], 0.008, i8(0)), 0.008, "       \
    "i8(0))` "
#define BIASES                                                                                     \
    "b=none:_,float:`const f32[$m]`,integer:`DequantizeLinear(const i32[$m]~-9000..9000, 8e-5)` "

const struct sweep fast_sweeps[] = {
    {"fast/winograd_edges_2", "c/m=side2:48/48 h=2,5,6 w=12..15", TILED("f32[1,$c,$h,$w]"), FAST},
    {"fast/winograd_edges_4", "c/m=side4:16/16 h=13..16 w=11..14", TILED("f32[1,$c,$h,$w]"), FAST},
    {"fast/winograd_edges_6", "c/m=side6:16/16 h=25..30 w=43..48", TILED("f32[1,$c,$h,$w]"), FAST},
    {"fast/winograd_channels",
     "c=8,9,15,16,17,31,33,65 m=8,9,15,16,17,24,31,33,47,49,65,129 hw=2x41,8x16,17x23",
     TILED("f32[1,$c,$hw]"), .quick = 90, FAST},
    {"fast/winograd_padding",
     SIDES "top/bottom=0/0,2/1,0/4 left/right=0/0,0/1,9/3 bias=yes:`const f32[$m]`,no:_",
     "Conv(f32[1,$c,$h+2-$top-$bottom,$w+2-$left-$right], const f32[$m,$c,3,3], $bias, "
     "pads=[$top,$left,$bottom,$right])",
     FAST},
    {"fast/winograd_auto_pad",
     SIDES "mode/more=upper:SAME_UPPER/0,lower:SAME_LOWER/0,valid:VALID/2",
     "Conv(f32[1,$c,$h+$more,$w|34+$more], const f32[$m,$c,3,3], auto_pad=$mode)", FAST},
    {"fast/winograd_batch", SIDES "n=2,3", TILED("f32[$n,$c,$h,$w]"),
     .traits = SWEEP_FAST | SWEEP_BATCHED},
    {"fast/winograd_data",
     SIDES "data=small,negative,offset,wide,zeros,denormal,extreme,one_nan,"
           "one_inf,nan,inf,special,bits f=none:,relu:`Relu(y)`",
     "y = " TILED("f32[1,$c,$h,$w]~$data") "; $f", FAST},
    {"fast/winograd_weights",
     SIDES "data=wide,zeros,denormal,extreme,one_nan,one_inf k=const,input",
     "Conv(f32[1,$c,$h,$w], $k f32[$m,$c,3,3]~$data, $k f32[$m]~$data, " SAME ")", FAST},
    /* The transforms overflow where the precise sum, which replaces them, does not. */
    {"fast/winograd_overflow", SIDES,
     "Conv(f32[1,$c,$h,$w]~2e38..3e38, const f32[$m,$c,3,3]~-1e-6..1e-6, " SAME ")", FAST},
    {"fast/winograd_long_overflow", "c=1821,3700",
     "Conv(f32[1,$c,8,8]~2e38..3e38, const f32[8,$c,3,3]~-1e-6..1e-6, " SAME ")",
     .traits = SWEEP_FAST | SWEEP_FULL_ONLY},
    {"fast/winograd_types", SIDES "t=f16,bf16",
     "Conv($t[1,$c,$h,$w], const $t[$m,$c,3,3], const $t[$m], " SAME ")", FAST},
    {"fast/winograd_fusion",
     SIDES "data=ordinary,one_inf "
           "f=relu:Relu(y),clip:`Clip(y, 0.0, 6.0)`,residual:`Add(y, x)`,block:`Relu(Add(x, y))`,"
           "scale:`Mul(y, const f32[$m,1,1])`,silu:`Mul(y, Sigmoid(y))`,kept:`return y, Relu(y)`,"
           "pool:`MaxPool(Relu(y), kernel_shape=[2,2], strides=[2,2])`,"
           "ragged_pool:`MaxPool(y, kernel_shape=[2,2], strides=[2,2], ceil_mode=1)`,"
           "norm:`Relu(Add(BatchNormalization(y, const f32[$m], const f32[$m], const f32[$m], "
           "const f32[$m]~positive), x))`,concat:`Concat(x, Relu(y), axis=1)`",
     "x = f32[1,$c,$h,$w]~$data; y = " TILED("x") "; $f", FAST},
    /* A pool that the convolution can take over, and near misses. */
    {"fast/winograd_pool",
     "c/m/hw=side2:48/70/5x13,side4:16/17/7x21,side6:16/16/17x25,even:16/300/18x24 "
     "data=ordinary,one_inf,one_nan,zeros "
     "before=none:,relu:`y = Relu(y)`,scale:`y = Add(Mul(y, const f32[$m,1,1]), const "
     "f32[$m,1,1])`,added:`y = Add(y, f32[1,$m,$hw])`,tanh:`y = Tanh(y)` "
     "pool=plain:p,twice:`MaxPool(p, kernel_shape=[2,2], strides=[2,2])`,kept:`Add(p, "
     "ReduceMax(y))`,relu:Relu(p),"
     "padded:`MaxPool(y, kernel_shape=[2,2], strides=[2,2], pads=[1,0,0,0])`,mean:`AveragePool(y, "
     "kernel_shape=[2,2], strides=[2,2])`",
     "y = Conv(f32[2,$c,$hw]~$data, const f32[$m,$c,3,3], " SAME
     "); $before; p = MaxPool(y, kernel_shape=[2,2], strides=[2,2]); y = $pool; Conv(y, const "
     "f32[3,$m,1,1])",
     .quick = 80, FAST},
    /* Regions that the drawn configurations cut at any place, through tiles. */
    {"fast/winograd_chain",
     "c/m=16/16,24/19 hw=13x29,26|9x31|33 data=ordinary,one_nan "
     "link=none:,residual:`y = Add(y, " AGAIN(
         "y") ")`,"
              "pool:`y = MaxPool(y, kernel_shape=[2,2], strides=[2,2])`,"
              "strided:`y = Conv(y, const f32[$m,1,3,3], group=$m, strides=[2,1])`,"
              "enlarged:`y = Resize(y, _, [1.0,1,2,1.5])`,padded:`y = Pad(y, [0,0,1,2,0,0,3,0])`,"
              "cropped:`y = Slice(y, [1,2], [99,-1], [2,3])`,flipped:`y = Transpose(y, "
              "perm=[0,1,3,2])`",
     "y = Relu(" TILED("f32[1,$c,$hw]~$data") "); $link; y = Relu(" AGAIN("y") "); " AGAIN("y"),
     FAST},
    {"fast/winograd_wide", "w=509,1031 c/m=16/32",
     "y = Relu(" TILED("f32[1,$c,13,$w]") "); " AGAIN("y"), FAST},
    {"fast/winograd_near_miss",
     "c/m/k/how=few_inputs:7/16/3x3/,few_outputs:16/7/3x3/,oblong:16/16/3x2/,"
     "strided:16/16/3x3/`strides=[1,2]`,dilated:16/16/3x3/`dilations=[2,1]`",
     "Conv(f32[1,$c,20,26], const f32[$m,$c,$k], $how)", FAST},
    {"fast/model", "model=superpoint,espcn,resnet18,yolov5n width/height/budget=67/45/,211/24/0",
     "$model $width $height $budget", .traits = SWEEP_FAST | SWEEP_MODEL},
    {"fast/models", "model=superpoint,espcn,resnet18,yolov5n width=8..72,331,641 budget=none:,0,50",
     "$model $width 8+$width/2 $budget", .traits = SWEEP_FAST | SWEEP_MODEL | SWEEP_FULL_ONLY},

    {"fast/qdq_conv",
     ENCODINGS WEIGHTS BIASES CLAMPS "m/g/shape=dense:19/1/19x6x3x3,depthwise:6/6/6x1x3x3 axis=0",
     "$w; y = Conv(" DQ("$t[2,6,5,9]") ", w, $b, group=$g, " SAME "); $clamp; " Q("y"),
     .quick = 120, FAST},
    {"fast/qdq_gemm",
     ENCODINGS WEIGHTS BIASES CLAMPS "m=19 shape/axis=plain:9x19/1,transposed:19x9/0",
     "$w; y = Gemm(" DQ("$t[7,9]") ", w, $b, transB=1-$axis); $clamp; " Q("y"), .quick = 80, FAST},
    {"fast/qdq_gemm_ranks",
     ENCODINGS WEIGHTS BIASES
     "m=19 shape/axis=plain:9x19/1,transposed:19x9/0 x/ta=9/0,9/1,2x3x9/0,2x9x3/1",
     "opset 29; $w; y = Gemm(" DQ("$t[$x]") ", w, $b, transA=$ta, transB=1-$axis); " Q("y"),
     .quick = 60, FAST},
    {"fast/qdq_matmul", ENCODINGS WEIGHTS CLAMPS "m=19 shape=9x19 axis=1 x=9,7x9,2x3x9",
     "$w; y = MatMul(" DQ("$t[$x]") ", w); $clamp; " Q("y"), .quick = 60, FAST},
    {"fast/qdq_others",
     ENCODINGS CLAMPS "s=0.02,0.05 "
                      "f=add:`Add(x, o)`,mul:`Mul(o, x)`,concat:`Concat(x, o, axis=3)`,"
                      "sigmoid:Sigmoid(x),leaky:`LeakyRelu(x, alpha=0.3)`,"
                      "global:GlobalAveragePool(x),flatten:Flatten(x),same:x,"
                      "average:`AveragePool(x, kernel_shape=[3,2], pads=[1,0,1,1])`,"
                      "max:`MaxPool(x, kernel_shape=[3,3], strides=[2,2], " SAME ")`",
     "x = " DQ("$t[2,5,4,7]") "; o = DequantizeLinear($t[2,5,4,1], 0.03, $t(3)); y = $f; $clamp; "
                              "DequantizeLinear(QuantizeLinear(y, $s, $t($z)), $s, $t($z))",
     .quick = 120, FAST},
    {"fast/qdq_near_miss",
     "t/z=u8/131 m=6 shape=6x6x1x1 axis=0,1 " WEIGHTS
     "miss=none:`" Q("y") "`,output:`return y, " Q("y") "`,reader:`Neg(y); " Q(
         "y") "`,"
              "curve:`" Q("Tanh(y)") "`,wide:`QuantizeLinear(y, 0.001, i16(0))`,"
                                     "late_scale:`QuantizeLinear(y, input f32(0.05), u8(3))`,"
                                     "channels:`QuantizeLinear(y, const f32[6]~0.02..0.05)`",
     "$w; y = Conv(" DQ("$t[1,6,5,9]") ", w); $miss", FAST},
    {0},
};
