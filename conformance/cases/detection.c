/* Pools over regions, and non-maximum suppression. */
#include "conformance/generator/sweep.h"

const struct sweep detection_sweeps[] = {
    {"roi_align/bins",
     "opset/origin=10/_,16/_,16/output_half_pixel mode=avg,max ratio=0,2 scale=1,0.25 "
     "corners=inside:0..8,outside:-9..40",
     "opset $opset; RoiAlign(f32[2,3,9,11], f32[5|2,4]~$corners, i64[5|2]~0..1, mode=$mode, "
     "output_height=2, output_width=3, sampling_ratio=$ratio, spatial_scale=$scale, "
     "coordinate_transformation_mode=$origin)"},
    {"roi_align/types", FLOAT_TYPES "regions=0,3 c=1,17",
     "RoiAlign($t[1,$c,9,11], $t[$regions,4]~0..8, i64[$regions]~0..0, sampling_ratio=2)"},
    {"roi_align/out_of_range", "bad=-1,2", "RoiAlign(f32[2,1,3,3], f32[1,4], input [$bad])",
     .traits = SWEEP_REFUSED},
    {"max_roi_pool/bins", "bins=1x1,2x3,7x7 scale=1,0.5 data=ordinary,negative,nan t=f32,f16",
     "rois = Concat($t[3,1]{1,0,1}, $t[3,2]~-3..4, $t[3,2]~3..14, axis=1); "
     "MaxRoiPool($t[2,3,9,11]~$data, rois, pooled_shape=[$bins], spatial_scale=$scale)"},
    {"non_max_suppression/boxes",
     "n=0,1,9,67 most=0,3,100 overlap=0.0,0.3 least=none:_,half:0.5 centered=0,1 "
     "data=ordinary,small,nan",
     "NonMaxSuppression(f32[2,$n,4]~0..4, f32[2,3,$n]~$data, [$most], [$overlap], $least, "
     "center_point_box=$centered)",
     .quick = 80},
    {"non_max_suppression/then_gather", "n=9,40",
     "boxes = f32[1,$n|20,4]~0..4; "
     "chosen = NonMaxSuppression(boxes, Sigmoid(f32[1,1,$n|20]), [30], [0.2]); "
     "Relu(Gather(boxes, Gather(chosen, 2, axis=1), axis=1))"},
    {0},
};
