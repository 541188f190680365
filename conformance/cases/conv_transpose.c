/* Transposed convolution, and the other operators that spread a window over a larger image. */
#include "conformance/generator/sweep.h"

const struct sweep conv_transpose_sweeps[] = {
    {"conv_transpose/tile", "m=1..18,31..33,47..49,63..65,129 width=1..14,25 k/p=2/0,4/1,3/1",
     "ConvTranspose(f32[1,3,2,$width], const f32[3,$m,$k,$k], const f32[$m], strides=[2,2], "
     "pads=[$p,$p,$p,$p])",
     .quick = 250},
    {"conv_transpose/geometry",
     "k=1x1,2x2,3x3,2x5,4x3 s=1x1,1x2,2x2,3x2,4x5 d=1x1,2x1,2x3 p=0x0x0x0,1x1x1x1,0x2x1x0 "
     "more=0,1 m=3,17",
     "ConvTranspose(f32[1,4,5|4,7|9], const f32[4,$m,$k], const f32[$m], strides=[$s], "
     "dilations=[$d], pads=[$p], output_padding=[0,$more])",
     .quick = 300},
    {"conv_transpose/auto_pad", "mode=SAME_UPPER,SAME_LOWER,VALID k=1x1,3x3,4x3 s=1x1,2x3 d=1,2",
     "ConvTranspose(f32[1,2,4,5], const f32[2,9,$k], auto_pad=$mode, strides=[$s], "
     "dilations=[$d,1], kernel_shape=[$k])"},
    {"conv_transpose/output_shape", "mode=NOTSET,SAME_UPPER h=6..10 width=11,12",
     "ConvTranspose(f32[1,2,4,5], const f32[2,3,3,3], const f32[3], auto_pad=$mode, "
     "strides=[2,2], output_shape=[$h,$width])"},
    {"conv_transpose/groups", "g=2,3,19 c=1,2,9 per=1,3,17 w=const,input",
     "ConvTranspose(f32[1,$g*$c,3,4], $w f32[$g*$c,$per,3,2], $w f32[$g*$per], group=$g, "
     "strides=[2,2])"},
    {"conv_transpose/ranks", "x/k/s=1d:7/3/2,long:67/4/3,3d:3x2x4/2x3x2/2x1x2 m=1,17",
     "ConvTranspose(f32[2,3,$x], const f32[3,$m,$k], const f32[$m], strides=[$s])"},
    {"conv_transpose/batch", "n=2,5 m=1,17",
     "ConvTranspose(f32[$n|1,3,2,5], const f32[3,$m,3,3], strides=[2,2])", .traits = SWEEP_BATCHED},
    {"conv_transpose/empty", "n/c/m=0/3/4,1/0/4,1/3/0",
     "ConvTranspose(f32[$n,$c,2,3], const f32[$c,$m,2,2], const f32[$m], strides=[3,3])"},
    /* An infinite weight shows any tap that is visited but lands on no input. */
    {"conv_transpose/data",
     SUM_DATA "of=x:`f32[1,3,4,7]~$data, const f32[3,19,3,3]`,"
              "w:`f32[1,3,4,7], const f32[3,19,3,3]~$data` s=1,2",
     "ConvTranspose($of, strides=[$s,$s])"},
    {"conv_transpose/long_sum", "c=1025,4096,4097,16385",
     "ConvTranspose(f32[1,$c,2,2], const f32[$c,3,2,2], const f32[3])"},
    {"conv_transpose/types", FLOAT_TYPES,
     "ConvTranspose($t[1,4,3,5], const $t[4,3,3,2], const $t[6], group=2, strides=[2,1])"},
    {"conv_transpose/layer", "c/m/k/p/hw=unet:128/64/2/0/7x9,dcgan:64/3/4/1/16x16",
     "ConvTranspose(f32[1,$c,$hw], const f32[$c,$m,$k,$k], const f32[$m], strides=[2,2], "
     "pads=[$p,$p,$p,$p])"},
    {"conv_transpose/depthwise", "c=2,8,17,70 k/s/p=4/2/1,3/1/1,2/3/0",
     "ConvTranspose(f32[1,$c,5,9], const f32[$c,1,$k,$k], const f32[$c], group=$c, "
     "strides=[$s,$s], pads=[$p,$p,$p,$p])"},
    {"conv_transpose/heavy", "m=70,129",
     "Relu(ConvTranspose(f32[1,400,3,4], const f32[400,$m,4,4], const f32[$m], strides=[2,2]))"},
    {"conv_transpose/chain", "k/s/p/d=2/2/0/1,4/2/1/1,3/1/1/1,2/3/0/1,3/2/0/2,5/3/4/1 m=3,17",
     "y = Relu(Conv(f32[1,3,13|9,11|14], const f32[5,3,3,3], pads=[1,1,1,1])); "
     "y = ConvTranspose(y, const f32[5,$m,$k,$k], const f32[$m], strides=[$s,$s], "
     "dilations=[$d,$d], pads=[$p,$p,$p,$p]); Conv(Relu(y), const f32[4,$m,3,3])"},

    {"max_unpool/after_pool", "k/s=2x2/2x2,3x2/1x2 size=none:_,larger:`[2,3,7,9]` " FLOAT_TYPES,
     "y, i = MaxPool($t[2,3,6,8], kernel_shape=[$k], strides=[$s]); "
     "MaxUnpool(y, i, $size, kernel_shape=[$k], strides=[$s])"},
    {"max_unpool/collisions", "n=1,9,67 p=0,1",
     "MaxUnpool(f32[1,2,$n], i64[1,2,$n]~0..1, kernel_shape=[3], strides=[2], pads=[$p,0])"},
    {"max_unpool/out_of_range", "bad=-1,2",
     "MaxUnpool(f32[1,1,1], input i64[1,1,1]{$bad}, kernel_shape=[2])", .traits = SWEEP_REFUSED},
    {"col2im/geometry", "s=1,2 d=1,2 p=0,1 t=f32,f64,f16,i32,bool",
     "Col2Im($t[2,3*6,((6+2*$p-$d-1)/$s+1)*5], [6,7], [2,3], strides=[$s,1], dilations=[$d,1], "
     "pads=[$p,0,$p,0])"},
    {0},
};
