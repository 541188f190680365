/* Float convolution: tile remainders, geometry, groups, long sums and real layers. */
#include "conformance/generator/sweep.h"

/* Around one and two tiles of 16, 32 and 64 channels, and of 6 and 12 pixels. */
#define CHANNELS "1,2,3,7,8,9,15,16,17,24,31,32,33,47,48,49,63,64,65,97,128,129,131 "
#define PIXELS "1..14,17,18,19,23,24,25,26,37 "
#define BIAS "bias=yes:`const f32[$m]`,no:_ "
#define WEIGHTS "w=const,input "

const struct sweep conv_sweeps[] = {
    {"conv/tile", "m=1..33,47..49,63..66,127..131 width=1..26 k=1,3",
     "Conv(f32[1,3,2,$width], const f32[$m,3,$k,$k], const f32[$m], pads=[$k/2,$k/2,$k/2,$k/2])",
     .quick = 1500},
    {"conv/depth", "c=1..35,63..65,127..129,257 k=1,3 m=5,16,35 " BIAS,
     "Conv(f32[1,$c,3,7], const f32[$m,$c,$k,$k], $bias, pads=[$k/2,$k/2,$k/2,$k/2])",
     .quick = 300},
    {"conv/plane", "h=" PIXELS "width=" PIXELS "k=1,3 s=1,2",
     "Conv(f32[1,2,$h,$width], const f32[9,2,$k,$k], pads=[$k/2,$k/2,$k/2,$k/2], strides=[$s,$s])",
     .quick = 500},
    {"conv/geometry",
     "k=1x1,1x3,3x1,2x2,3x3,2x5,5x4,7x7 s=1x1,1x2,2x1,2x2,3x2,4x5 d=1x1,1x2,2x1,2x2 "
     "p=0x0x0x0,1x1x1x1,0x0x1x1,2x0x0x3,0x3x1x0,8x7x9x8 c=1,3,8 m=3,17 width=13,14,15,20",
     "Conv(f32[1,$c,14,$width], const f32[$m,$c,$k], const f32[$m], strides=[$s], dilations=[$d], "
     "pads=[$p])",
     .quick = 1000},
    {"conv/auto_pad",
     "mode=SAME_UPPER,SAME_LOWER,VALID k=1x1,2x2,3x3,4x3 s=1x1,2x2,3x2 d=1x1,2x1,2x3 h=8,9 g=1,4",
     "Conv(f32[1,4,$h|11,10|7], const f32[4,4/$g,$k], auto_pad=$mode, strides=[$s], "
     "dilations=[$d], group=$g, kernel_shape=[$k])",
     .quick = 200},
    {"conv/smaller_than_kernel", "h=1..3 width=1..4 k=3,5,7 d=1,2 g=1,8",
     "Conv(f32[1,8,$h,$width], const f32[8,8/$g,$k,$k], dilations=[$d,$d], group=$g, "
     "pads=[$k/2*$d,$k/2*$d,$k/2*$d,$k/2*$d])"},
    {"conv/groups", "g=2,3,4,8 c=1,2,3,8,9,17 per=1,2,3,8,15,16,17,33 k=1,3 s=1,2 " WEIGHTS,
     "Conv(f32[1,$g*$c,4,7], $w f32[$g*$per,$c,$k,$k], $w f32[$g*$per], group=$g, "
     "strides=[$s,$s], pads=[$k/2,$k/2,$k/2,$k/2])",
     .quick = 500},
    {"conv/depthwise", "m=" CHANNELS "width=" PIXELS "k=1,2,3,5,7 s=1,2,3 d=1,2 " BIAS,
     "Conv(f32[1,$m,4,$width], const f32[$m,1,$k,$k], $bias, group=$m, strides=[$s,$s], "
     "dilations=[$d,$d], pads=[$k/2*$d,$k/2*$d,$k/2*$d,$k/2*$d])",
     .quick = 1000},
    {"conv/depthwise_geometry",
     "k=1x3,3x1,3x3,2x4,5x5 s=1x1,1x2,2x1,2x2 d=1x1,1x2,2x1 p=0x0x0x0,0x0x1x1,2x0x0x3,6x7x6x7 "
     "m=5,16,19 " WEIGHTS,
     "Conv(f32[2,$m,9,15], $w f32[$m,1,$k], $w f32[$m], group=$m, strides=[$s], dilations=[$d], "
     "pads=[$p])",
     .quick = 300},
    {"conv/1d",
     "length=1..14,25,67,257 k=1,2,3,5 s=1,2,3 d=1,2 c/m/g=1/1/1,3/17/1,16/33/1,12/6/3,19/19/19",
     "Conv(f32[2,$c,$length], const f32[$m,$c/$g,$k], const f32[$m], strides=[$s], dilations=[$d], "
     "pads=[$k/2*$d,$k/2*$d+1], group=$g)",
     .quick = 500},
    {"conv/3d", "k=1x1x1,3x3x3,1x2x3 s=1x1x1,2x1x2 g=1,2",
     "Conv(f32[2,4,4,5,6], const f32[6,4/$g,$k], const f32[6], strides=[$s], group=$g, "
     "pads=[1,0,1,1,1,0])"},
    {"conv/run_time_weights", "m=" CHANNELS "c=1,5,16 k=1,3 b=const,input " WEIGHTS,
     "Conv(f32[1,$c,5|3,7|9], $w f32[$m,$c,$k,$k], $b f32[$m], pads=[1,0,1,0])", .quick = 200},
    {"conv/changing_weights", "k=1,3 g=1,2",
     "Conv(f32[1,4|6,5,7], f32[18|34,4|6/$g,$k,$k|2], f32[18|34], group=$g)"},
    {"conv/batch", "n=2,3,7 k=1,3 s=1,2 c/m/g=3/17/1,16/16/16,8/12/2 hw=1x1,2x3,5x7",
     "Conv(f32[$n|1,$c,$hw], const f32[$m,$c/$g,$k,$k], const f32[$m], group=$g, strides=[$s,$s], "
     "pads=[$k/2,$k/2,$k/2,$k/2])",
     .traits = SWEEP_BATCHED},
    {"conv/empty", "n/c/m/h=0/3/4/5,1/0/4/5,1/3/0/5,1/3/4/0,0|2/3/4/5 k=1,2 " BIAS WEIGHTS,
     "Conv(f32[$n,$c,$h,6], $w f32[$m,$c,$k,$k], $bias, pads=[1,1,1,1])"},
    {"conv/zero_times", "data=one_inf,one_nan x/w=x:zeros/$data,w:$data/zeros k=1,3",
     "Conv(f32[1,9,6,13]~$x, const f32[19,9,$k,$k]~$w)"},
    {"conv/data",
     SUM_DATA "of=x:`f32[1,$c,6,13]~$data, const f32[$m,$c/$g,$k,$k]`,"
              "w:`f32[1,$c,6,13], const f32[$m,$c/$g,$k,$k]~$data` "
              "c/m/g=3/19/1,19/19/19,8/6/2 k=1,3 " BIAS,
     "Conv($of, $bias, group=$g, pads=[$k/2,$k/2,$k/2,$k/2])"},
    {"conv/lane", "data=nan,inf lane=0..34 g=1,35",
     "Conv(f32[1,35,2,3], const f32[35,35/$g,3,3]~$data@$lane*9*35/$g, group=$g, pads=[1,1,1,1])"},
    /* Products that underflow to -0, where a skipped padding tap or a bias of +0 shows. */
    {"conv/negative_zero", "k=1,3 g=1,9 bias=no:_,zeros:`const f32[9]~zeros`",
     "Conv(f32[1,9,4,7]~1e-30..2e-30, const f32[9,9/$g,$k,$k]~-2e-30..-1e-30, $bias, group=$g, "
     "pads=[1,1,1,1])"},
    /* Sums are blocked near 1,024 terms, and the chain restarts at 16,384. */
    {"conv/long_sum",
     "c/k=1023/1,1024/1,1025/1,2049/1,113/3,114/3,228/3,21/7,16383/1,16384/1,16385/1,1820/3,1821/3,"
     "335/7,32771/1 m=1,9 data=ordinary,small",
     "Conv(f32[1,$c,2,4]~$data, const f32[$m,$c,$k,$k]~$data, const f32[$m], "
     "pads=[$k/2,$k/2,$k/2,$k/2])"},
    {"conv/long_kernel", "k=1025,16384,16390 g=1,3",
     "Conv(f32[1,3,$k+7], const f32[3,3/$g,$k], const f32[3], group=$g, pads=[2,1])"},
    {"conv/types", FLOAT_TYPES "k=1,3 g=1,6 opset=6,11,22",
     "opset $opset; Conv($t[1,6,5,7], const $t[6,6/$g,$k,$k], const $t[6], group=$g)"},
    {"conv/layer",
     "c/m/k/s/g/hw=superpoint_1:1/64/3/1/1/24x32,superpoint_2:64/64/3/1/1/12x16,"
     "superpoint_head:256/65/1/1/1/6x8,resnet_stem:3/64/7/2/1/32x32,resnet_down:64/128/1/2/1/14x14,"
     "resnet_3:256/256/3/1/1/7x7,mobilenet_expand:24/144/1/1/1/14x14,"
     "mobilenet_depthwise:144/144/3/2/144/28x28,yolo_stem:3/16/6/2/1/40x40,"
     "yolo_head:64/255/1/1/1/10x10,espcn:1/64/5/1/1/17x23,vit_patch:3/192/16/16/1/32x48,"
     "resnext:128/128/3/1/32/7x7,convnext:96/96/7/1/96/14x14",
     "Conv(f32[1,$c,$hw], const f32[$m,$c/$g,$k,$k], const f32[$m], strides=[$s,$s], group=$g, "
     "pads=[($k-1)/2,($k-1)/2,($k-1)/2,($k-1)/2])"},
    {0},
};
