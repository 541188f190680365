/* The built-in models at many sizes, and tensors too large for 32-bit indices. */
#include "conformance/generator/sweep.h"

#define CLASSIFIERS "model=resnet18,mobilenetv2,yolov5n "
#define BUDGETS "budget=0,50,100 "

const struct sweep model_sweeps[] = {
    {"model/superpoint", "width=8..72 height=8..72", "superpoint $width $height", .quick = 8,
     .full = 65 * 65, .traits = SWEEP_MODEL},
    {"model/espcn", "width=8..72 height=8..72", "espcn $width $height", .quick = 16,
     .full = 65 * 65, .traits = SWEEP_MODEL},
    {"model/transformer", "length=1..72", "transformer $length", .quick = 4, .full = 72,
     .traits = SWEEP_MODEL},
    {"model/small", CLASSIFIERS "width/height=43/35", "$model $width $height",
     .traits = SWEEP_MODEL},
    {"model/widths", CLASSIFIERS "width=8..72", "$model $width 80-$width",
     .traits = SWEEP_MODEL | SWEEP_FULL_ONLY},
    {"model/budget", "model=superpoint,espcn width/height=211/24 " BUDGETS,
     "$model $width $height $budget", .traits = SWEEP_MODEL},
    {"model/budgets", "model=superpoint,espcn,resnet18,mobilenetv2,yolov5n width=8..72 " BUDGETS,
     "$model $width 80-$width $budget", .traits = SWEEP_MODEL | SWEEP_FULL_ONLY},
    {"model/primes",
     "model=superpoint,espcn,resnet18,mobilenetv2,yolov5n "
     "width/height=331/251,1021/67,61/1019,4099/11,641/479 budget=none:,0,50",
     "$model $width $height $budget", .traits = SWEEP_MODEL | SWEEP_FULL_ONLY},

    /* Bytes keep these to 2 GB a tensor, and broadcasts keep the inputs small. */
    {"huge/elements",
     "use=whole:x,flipped:`Slice(x, [-1], [-46350], [0], [-1])`,"
     "transpose:`Slice(Transpose(x), [-3], [46351], [0])`,gather:`Gather(x, [0,46340,-1])`,"
     "map:`Slice(Where(const bool[46351], x, u8[46351]), [-2], [46349], [0])`",
     "x = Concat(Expand(u8[46349,1], [46349,9]), Expand(u8[46342], [46349,46342]), axis=1); "
     "return $use",
     .traits = SWEEP_FULL_ONLY | SWEEP_HUGE},
    {0},
};
