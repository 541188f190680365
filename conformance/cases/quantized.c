/* Quantized convolutions, products and their kin: extremes, zero points, ties and tails. */
#include "conformance/generator/sweep.h"

#define SIGNS "a=u8,i8 b=i8,u8 "
#define WEIGHTS "w=const,input "
#define CHANNELS "1,2,3,7,8,9,15,16,17,31,32,33,48,63,64,65,129 "
/* Sums of a few dozen products mostly stay within the output's range at these scales. */
#define A_PAIR "0.02, const $a[]"
#define B_PAIR "const f32[$per]~0.005..0.02, const $b[$per]"
#define Y_PAIR "0.2, const $a[]"

const struct sweep quantized_sweeps[] = {
    {"qlinear_conv/tile",
     SIGNS "m=" CHANNELS "width=1..14,25 c=1,3,4,5 k=1,3 per=tensor:,channel:$m",
     "QLinearConv($a[1,$c,2,$width], " A_PAIR ", const $b[$m,$c,$k,$k], " B_PAIR ", " Y_PAIR
     ", const i32[$m]~-9000..9000, pads=[$k/2,$k/2,$k/2,$k/2])",
     .quick = 400},
    {"qlinear_conv/geometry",
     SIGNS "k=1x1,3x3,2x5 s=1x1,2x2,3x1 d=1x1,2x1 p=0x0x0x0,1x1x1x1,2x0x0x3,6x7x6x7 "
           "c/m/g=3/17/1,19/19/19,8/6/2 per=tensor:,channel:$m " WEIGHTS,
     "QLinearConv($a[2,$c,7|9,11|6], " A_PAIR ", $w $b[$m,$c/$g,$k], " B_PAIR ", " Y_PAIR
     ", strides=[$s], dilations=[$d], pads=[$p], group=$g)",
     .quick = 300},
    {"qlinear_conv/depthwise", "a=u8,i8 m=" CHANNELS "width=1,5,13 s=1,2",
     "QLinearConv($a[1,$m,4,$width], " A_PAIR ", const i8[$m,1,3,3], const f32[$m]~0.005..0.02, "
     "i8(0), " Y_PAIR ", const i32[$m], group=$m, strides=[$s,$s], auto_pad=SAME_UPPER)",
     .quick = 80},
    /* Half of these results are ties, and the small scale saturates nearly all. */
    {"qlinear_conv/rounding", "a=u8,i8 m=1,8,35 scale=2.0,1e-9 zero=0,3",
     "QLinearConv($a[1,3,2,7]~0..9, 1.0, $a(4), const i8[$m,3,1,1]~small, 1.0, i8(0), $scale, "
     "$a($zero))"},
    {"qlinear_conv/layer",
     "c/m/k/s/hw=stem:3/64/7/2/32x32,body:64/64/3/1/9x14,down:64/128/1/2/14x14",
     "QLinearConv(u8[1,$c,$hw], 0.02, u8(114), const i8[$m,$c,$k,$k], const f32[$m]~0.001..0.004, "
     "const i8[$m]~0..0, 0.1, u8(0), const i32[$m], strides=[$s,$s], pads=[$k/2,$k/2,$k/2,$k/2])"},
    {"conv_integer/zero_points",
     SIGNS "x=none:_,given:`$w $a[]` z=none:_,tensor:`$w $b[]`,channel:`$w $b[18]` g=1,2 " WEIGHTS,
     "ConvInteger($a[2,6,4,7], const $b[18,6/$g,3,3], $x, $z, group=$g, pads=[1,2,0,1])"},
    /* Neighbouring products of extremes overflow 16 bits. */
    {"conv_integer/extremes", SIGNS "c=1..9,15..17,33,67 k=1,3",
     "ConvInteger($a[1,$c,3,7]~extreme, const $b[17,$c,$k,$k]~extreme, const $a[]~extreme, "
     "pads=[1,1,1,1])"},
    {"conv_integer/channels",
     "a=u8,i8 b/z=i8/0,u8/128 x=none:_,lowest:`const $a[]~extreme`,any:`const $a[]`,input:`$a[]` "
     "c/m/g=3/17/1,37/70/1,10/6/2,300/5/1 data=ordinary,extreme",
     "ConvInteger($a[2,$c,4,9]~$data, const $b[$m,$c/$g,3,3]~$data, $x, $b($z), group=$g, "
     "pads=[1,2,0,1])",
     .quick = 60},
    /* Shapes on which an engine may use Winograd's method, which must stay exact. */
    {"conv_integer/tiles",
     SIGNS "c/m=16/16,17/33,35/70 hw=4x4,5x7,17x14 p=0x0x0x0,1x1x1x1,2x0x1x3 "
           "data=ordinary,extreme " WEIGHTS,
     "ConvInteger($a[2,$c,$hw]~$data, $w $b[$m,$c,3,3]~$data, $a[]~$data, const $b[$m]~$data, "
     "pads=[$p])",
     .quick = 60},
    /* From 918 channels on, 4 times the sum overflows. */
    {"conv_integer/largest_sums", "c=917,918 w/z=0..0/255,255..255/0",
     "ConvInteger(u8[1,$c,4,4]~255..255, const u8[16,$c,3,3]~$w, _, u8($z), pads=[1,1,1,1])"},
    {"conv_integer/wide_depthwise", "k=16,17",
     "ConvInteger(u8[1,3,17,18]~255..255, const u8[3,1,$k,$k]~253..255, group=3)"},
    {"conv_integer/ranks", "x/k=1d:19/3,3d:3x4x5/2x2x3",
     "ConvInteger(u8[2,3,$x], const i8[9,3,$k], u8(7))"},
    {"conv_integer/empty", "n/c/m=0/3/4,1/0/4,1/3/0",
     "ConvInteger(u8[$n,$c,3,3], const i8[$m,$c,2,2], u8(7))"},

    {"matmul_integer/tile", SIGNS "m=1..14,25 n=" CHANNELS "k=1..9,33 " WEIGHTS,
     "MatMulInteger($a[$m,$k], $w $b[$k,$n], $a[], $w $b[])", .quick = 400},
    {"matmul_integer/zero_points",
     SIGNS "x=none:_,tensor:`$a[]`,row:`$a[7]`,stack:`$a[2,7,1]` "
           "z=none:_,tensor:`const $b[1]`,column:`const $b[19]`",
     "MatMulInteger($a[2,7,9], const $b[9,19], $x, $z)"},
    {"matmul_integer/extremes", SIGNS "k=2,3,4,64,67,1025 " WEIGHTS,
     "MatMulInteger($a[7,$k]~extreme, $w $b[$k,17]~extreme)"},
    {"matmul_integer/stacks", "a=u8,i8 b/z=i8/0,u8/128 m=1,7 k=1,5,67 x=tensor:,row:$m " WEIGHTS,
     "MatMulInteger($a[2,$m,$k], $w $b[2,$k,19], $a[$x], $b($z))"},
    {"matmul_integer/wraps", "k=33025,33026,70001",
     "MatMulInteger(u8[1,$k]~255..255, const u8[$k,2]~255..255)"},
    {"matmul_integer/shapes",
     "x/y=9/9x5,7x9/9,9/9,2x1x3x9/4x9x5,0x9/9x5,3x0/0x5,3|7x9/9x17|5 " WEIGHTS,
     "MatMulInteger(u8[$x], i8[$y], $w u8[], $w i8[])"},
    {"matmul_integer/dynamic", "m=1,7 n=5,33",
     "q, scale, zero = DynamicQuantizeLinear(f32[2,$m|3,21]); "
     "Mul(Cast(MatMulInteger(q, const i8[21,$n], zero, i8(0)), to=f32), Mul(scale, 0.01))"},
    {"qlinear_matmul/tile", SIGNS "m=1..14 n=" CHANNELS "k=1,4,7,33 per=tensor:,column:$n " WEIGHTS,
     "QLinearMatMul($a[$m,$k], " A_PAIR ", $w $b[$k,$n], " B_PAIR ", " Y_PAIR ")", .quick = 200},
    {"qlinear_matmul/rows", "per=7,2x7x1",
     "QLinearMatMul(u8[2,7,9], f32[$per]~0.01..0.02, u8[$per], i8[2,9,5], 0.01, i8(1), 0.2, "
     "u8(99))"},
    {"qlinear_matmul/rounding", "a=u8,i8 n=1,35 scale=2.0,1e-9",
     "QLinearMatMul($a[7,3]~0..9, 1.0, $a(4), const i8[3,$n]~small, 1.0, i8(0), $scale, $a(3))"},
    {"qlinear_matmul/types", "a=u8,float8e4m3fn,float8e5m2 t=f32,f16,bf16",
     "QLinearMatMul($a[3,9], $t(0.25), $a(0), $a[9,17], $t(0.5), $a(0), $t(100), $a(0))"},
    {"qgemm/forms",
     "a=u8,i8 b=i8 m=1,7 n=3,19 x/ta=plain:`$m,9`/0,transposed:`9,$m`/1 "
     "y/tb=plain:`9,$n`/0,transposed:`$n,9`/1 per=tensor:,column:$n "
     "c=none:_,row:`const i32[$n]`,whole:`i32[$m,$n]` to=float:`_, _`,quantized:`" Y_PAIR "`",
     "com.microsoft.QGemm($a[$x], " A_PAIR ", const $b[$y], " B_PAIR
     ", $c, $to, alpha=0.7, transA=$ta, transB=$tb)",
     .quick = 100},

    {"qlinear/binary", "op=QLinearAdd,QLinearMul a=u8,i8 y=same:`3,$n`,row:$n,scalar: " LENGTHS,
     "com.microsoft.$op($a[3,$n], " A_PAIR ", $a[$y], 0.03, const $a[], 0.05, const $a[])",
     .quick = 80},
    {"qlinear/ties", "op=QLinearAdd,QLinearMul a=u8,i8",
     "com.microsoft.$op($a[67], 1.0, _, $a[67]~0..3, 1.0, _, 2.0, _)"},
    {"qlinear/unary",
     "op/how=sigmoid:QLinearSigmoid/,leaky:QLinearLeakyRelu/alpha=0.3 a=u8,i8 n=0,7,33,600",
     "com.microsoft.$op($a[$n], " A_PAIR ", 0.01, $a(5), $how)"},
    {"qlinear/pools",
     "op/how=global:QLinearGlobalAveragePool/,"
     "window:QLinearAveragePool/`kernel_shape=[3,2], strides=[2,1], pads=[1,0,1,1]`,"
     "padded:QLinearAveragePool/`kernel_shape=[2,2], pads=[1,1,0,0], count_include_pad=1` "
     "a=u8,i8 c=1,17,35",
     "com.microsoft.$op($a[2,$c,5,7], " A_PAIR ", 0.03, $a(9), $how)"},
    {"qlinear/concat", "a=u8,i8 axis=0,1,-1",
     "com.microsoft.QLinearConcat(0.02, $a(9), $a[2,3,7], 0.02, $a(9), $a[2,3,7], 0.03, $a(1), "
     "axis=$axis)"},
    {"qlinear/block", "c=3,16,19",
     "x = u8[1,$c,9|6,11|13]; "
     "y = QLinearConv(x, 0.02, u8(120), const i8[$c,$c,3,3], 0.002, i8(0), 0.05, u8(0), "
     "const i32[$c], pads=[1,1,1,1]); "
     "y = com.microsoft.QLinearAdd(y, 0.05, u8(0), x, 0.02, u8(120), 0.06, u8(30)); "
     "MaxPool(y, kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1])"},
    {0},
};
