/* Operators that sample between pixels: GridSample, AffineGrid and DeformConv. */
#include "conformance/generator/sweep.h"

#define SAMPLERS "mode=nearest,linear,cubic padding=zeros,border,reflection corners=0,1 "
#define AS_SAMPLER "mode=$mode, padding_mode=$padding, align_corners=$corners)"

const struct sweep sampling_sweeps[] = {
    {"grid_sample/places", SAMPLERS "hw=1x1,4x7 grid=inside:-1..1,outside:-4..4,halves,special",
     "GridSample(f32[2,3,$hw], f32[2,3|2,5,2]~$grid, " AS_SAMPLER},
    {"grid_sample/volume", SAMPLERS,
     "GridSample(f32[1,2,3,4,5], f32[1,2,3,4,3]~-2..2, " AS_SAMPLER},
    {"grid_sample/channels", "c=0,1,7,8,9,17,33,256 points=0,1,19",
     "opset 16; GridSample(f32[1,$c,6,8], f32[1,1,$points,2], mode=bilinear, align_corners=1)"},
    {"grid_sample/types", "mode=nearest,linear t=f64,f16,bf16,u8,i32,i64",
     "GridSample($t[1,3,4,5], f32[1,4,6,2], mode=$mode)"},
    {"affine_grid/sizes", "rank/size=2/1x1,2/4x7,2/1x19,2/0x3,3/2x3x4 corners=0,1 t=f32,f64,f16",
     "AffineGrid($t[2,$rank,$rank+1], [2,3,$size], align_corners=$corners)"},
    {"deform_conv/geometry",
     "k=1,3 s=1,2 d=1,2 g=1,2 og=1,2 reach=near:-1..1,far:-9..9,whole:small "
     "mask=no:_,yes:`f32[2,$og*$k*$k,4/$s+1,6/$s+1]`",
     "DeformConv(f32[2,4,5,7], const f32[6,4/$g,$k,$k], f32[2,2*$og*$k*$k,4/$s+1,6/$s+1]~$reach, "
     "const f32[6], $mask, strides=[$s,$s], dilations=[$d,$d], group=$g, offset_group=$og, "
     "pads=[$k/2*$d,$k/2*$d,$k/2*$d,$k/2*$d])",
     .quick = 64},
    {"deform_conv/offsets", "t=f32,f64,f16 data=ordinary,special",
     "DeformConv($t[1,2,10,11], const $t[17,2,2,2], $t[1,8,9,10]~$data)"},
    {0},
};
