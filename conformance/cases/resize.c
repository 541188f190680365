/* Resize and Upsample: coordinates, ties, filters, tails and each opset's spelling. */
#include "conformance/generator/sweep.h"

#define TRANSFORMS "by=half_pixel,half_pixel_symmetric,pytorch_half_pixel,align_corners,asymmetric "
#define BY "coordinate_transformation_mode=$by"
#define MODES "mode=nearest,linear,cubic "
#define ROUNDINGS "round=round_prefer_floor,round_prefer_ceil,floor,ceil "

const struct sweep resize_sweeps[] = {
    {"resize/nearest_ties", "from=1..12,14,20 to=1..12,14,20 " TRANSFORMS ROUNDINGS,
     "Resize(f32[1,2,$from,$to]~ramp, _, _, [1,2,$to,$from], nearest_mode=$round, " BY ")",
     .quick = 200},
    /* Every pair of lengths, where a coordinate in floats misses a tie. */
    {"resize/exact_ties",
     "from=2,4,6,10,14,20,26 to=1..13 round=round_prefer_floor,round_prefer_ceil",
     "Resize(f32[1,1,1,$from]~ramp, _, _, [1,1,1,$to], nearest_mode=$round)"},
    /* An index times a length is beyond 32 bits. */
    {"resize/long_axis", "from/to=131072/65536,65536/131072",
     "Resize(f32[1,1,1,$from]~ramp, _, _, [1,1,1,$to])"},
    {"resize/size_pairs", "mode=linear,cubic from=1..9,20 to=1..9,20 " TRANSFORMS,
     "Resize(f32[1,3,$from,$to], _, _, [1,3,$to,$from], mode=$mode, " BY ")", .quick = 160},
    {"resize/scales", MODES "h=0.3,0.5,1,1.5,2,3 w=0.6,1,1.1,2,4 " TRANSFORMS,
     "Resize(f32[2,3,7|4,10|5], _, f32{1,1,$h,$w}, mode=$mode, " BY ")", .quick = 110},
    {"resize/tails", MODES "c=1,3,7,8,9,15,16,17,33,65 w=1,3,4,8,9,17 s=0.5,2",
     "Resize(f32[1,$c,3,$w], _, f32{1,1,$s,$s}, mode=$mode)", .quick = 110},
    {"resize/filters", "mode=linear,cubic anti=0,1 exclude=0,1 a=_,-0.5 to=1x1,3x5,4x20,12x2",
     "Resize(f32[1,5,9,13], _, _, [1,5,$to], mode=$mode, antialias=$anti, "
     "exclude_outside=$exclude, cubic_coeff_a=$a)"},
    {"resize/data", MODES DATA "by=half_pixel,align_corners",
     "Resize(f32[1,9,4,5]~$data, _, _, [1,9,7,9], mode=$mode, " BY ")"},
    {"resize/types", MODES "t=f64,f16,bf16,u8,i8,i32,i64 s=0.6,2",
     "Resize($t[1,3,5,6], _, f32{1,1,$s,$s}, mode=$mode)"},
    {"resize/any_axes",
     MODES "shape/to=9/4,2x3x9/2x3x20,3x5/7x2,1x4x5x3/1x7x9x3,2x3x2x2/3x5x2x2,"
           "1x2x3x4x5/1x2x5x3x9,0x2x3x3/0x2x6x6,1x2x3x3/1x2x0x6,1x2x3x3/1x2x3x3",
     "Resize(f32[$shape], _, _, [$to], mode=$mode)"},
    {"resize/aspect_ratio", MODES "policy=stretch,not_larger,not_smaller axes=2x3,-1x2",
     "Resize(f32[1,3,6|3,9], _, _, [4,7], axes=[$axes], keep_aspect_ratio_policy=$policy, "
     "mode=$mode)"},
    {"resize/crop",
     MODES "box=0x0x1x1,0.2x0.4x0.8x0.6,-0.3x0.5x0.7x1.4,1x1x0x0 to=1x1,5x6 r=f32,f64",
     "Resize(f32[1,9,5,6], $r{$box}, _, [$to], axes=[2,3], mode=$mode, extrapolation_value=-7, "
     "coordinate_transformation_mode=tf_crop_and_resize)"},
    {"resize/operands",
     MODES "given=empty_roi:`f32{}, f32{1,1,2,2}`,empty_scales:`f32{}, f32{}, [1,3,5,9]`,"
           "run_time_scales:`_, input f32{1,1,2|3,1.5}`,run_time_sizes:`_, _, input [1,3,5|2,9]`",
     "opset 13; Resize(f32[1,3,4,6], $given, mode=$mode)"},
    {"resize/tf_half_pixel", ROUNDINGS "s=0.6,2",
     "opset 11; Resize(f32[1,3,5,6], f32{}, f32{1,1,$s,$s}, nearest_mode=$round, "
     "coordinate_transformation_mode=tf_half_pixel_for_nn)"},
    {"resize/batch", MODES "c=3,16", "Resize(f32[3|2,$c,4,5], _, f32{1,1,2,2}, mode=$mode)",
     .traits = SWEEP_BATCHED},
    {"resize/opset_10", "mode=nearest,linear s=0.6,1.5,2",
     "opset 10; Resize(f32[1,9,5,6], f32{1,1,$s,$s}, mode=$mode)"},
    {"upsample/opsets",
     "opset/scales=6:6/`height_scale=$s, "
     "width_scale=2`,7:7/`scales=[1,1,$s,2]`,9:9/`f32{1,1,$s,2}` "
     "mode=nearest,linear s=1,1.5,3",
     "opset $opset; Upsample(f32[1,9,3,4], $scales, mode=$mode)"},
    {0},
};
