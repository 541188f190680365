/* Operators that rearrange, join, cut and pad tensors. */
#include "conformance/generator/sweep.h"

/* Around blocks of 4, 8 and 16 elements. */
#define SIDES "1,2,3,4,5,7,8,9,15,16,17,31,33,65 "
#define PERMS_OF_4                                                                                 \
    "perm=0x1x2x3,0x1x3x2,0x2x1x3,0x2x3x1,0x3x1x2,0x3x2x1,1x0x2x3,1x0x3x2,1x2x0x3,1x2x3x0,"        \
    "1x3x0x2,1x3x2x0,2x0x1x3,2x0x3x1,2x1x0x3,2x1x3x0,2x3x0x1,2x3x1x0,3x0x1x2,3x0x2x1,3x1x0x2,"     \
    "3x1x2x0,3x2x0x1,3x2x1x0 "
#define BOUNDS "0,1,3,-1,-4,100,-100,9223372036854775807,-9223372036854775807 "
#define PAD_MODES "mode=constant,edge,reflect,wrap "

const struct sweep movement_sweeps[] = {
    {"transpose/matrix", "m=0," SIDES "n=" SIDES SIZED_TYPES, "Transpose($t[$m,$n]~bits)",
     .quick = 160},
    {"transpose/perms",
     PERMS_OF_4 "shape=2x3x4x5,1x17x3x9,2x1x9x1,3|2x8x2x16|7,2x0x3x2 " SIZED_TYPES,
     "Transpose($t[$shape], perm=[$perm])", .quick = 140},
    {"transpose/ranks",
     "shape/perm=scalar:/,7/0,2x9x17/0x2x1,2x3x3x4x5/2x0x3x1x4,1x2x2x2x3x5/0x1x4x2x5x3,"
     "2x2x1x2x2x2x1x2x2x3/9x0x7x2x5x4x3x6x1x8 " SIZED_TYPES,
     "Transpose($t[$shape], perm=[$perm])"},

    {"slice/bounds", "start=" BOUNDS "end=" BOUNDS "step=1,2,3,-1,-2,100 axis=0,1,2,-1",
     "Slice(f32[2,9,5|7,6], [$start], [$end], [$axis], [$step])", .quick = 140},
    {"slice/tails", LENGTHS "start=0,1 step=1,2 " SIZED_TYPES,
     "Slice($t[3,$n*$step+2], [$start], [$start+$n*$step], [1], [$step])", .quick = 80},
    {"slice/several_axes", "h=0,1 w=0,1 step=1,2,-1 index=i32,i64 s=const:,input:input",
     "Slice(f32[1,3,8|7,9], $s $index{$w,$h|2}, $index{100*$step,100}, $index{3,2}, "
     "$index{$step,2})"},
    {"slice/attributes", "axes=_,[1,0],[-1,1] start=0,2,-2 end=3,100,-1",
     "opset 9; Slice(f32[4,5,6], starts=[$start,1], ends=[$end,4], axes=$axes)"},

    {"expand/broadcasts",
     "from=scalar:,1,5,3x1,1x5,2x1x1,2x1x5 to=1,3x5,2x3x5,1x1x1x1,0x2x3x5,4|2x1x3x1 " SIZED_TYPES,
     "Expand($t[$from], input [$to])", .quick = 80},
    {"expand/tails", LENGTHS "from=3x1,1x1 " SIZED_TYPES, "Expand($t[$from], [2,3,$n])",
     .quick = 40},
    {"tile/repeats",
     "shape=1x1x1,2x3x5,2x1x17,0x2x2 times=1x1x1,2x1x1,1x3x1,1x1x4,2x2x2,1x0x2 " SIZED_TYPES,
     "Tile($t[$shape], [$times])", .quick = 48},
    {"depth_to_space/blocks",
     "b=1,2,3,4,8 mode=DCR,CRD c=1,3,8,17 hw=1x1,2x3|5,1x9,0x2 t=f32,u8,f16",
     "DepthToSpace($t[2,$c*$b*$b,$hw], blocksize=$b, mode=$mode)", .quick = 120},
    {"space_to_depth/channel_first", "b=1,2,3 c=1,3,17 h=0,1,2|3 w=1,9 " SIZED_TYPES,
     "opset 28; SpaceToDepth($t[2,$c,$h*$b,$w*$b], blocksize=$b, mode=CRD)", .quick = 40},
    {"space_to_depth/chained", "b=2,3 c=3,17 h=2,7 mode=DCR,CRD",
     "opset 28; y = Relu(Conv(f32[1,2,$h*$b,5*$b], const f32[$c,2,3,3], pads=[1,1,1,1])); "
     "Conv(SpaceToDepth(y, blocksize=$b, mode=$mode), const f32[9,$c*$b*$b,1,1])"},
    {"space_to_depth/blocks", "b=1,2,3,4 c=1,3,17 h=0,1,2|3 w=1,9 " SIZED_TYPES,
     "SpaceToDepth($t[2,$c,$h*$b,$w*$b], blocksize=$b)", .quick = 60},

    {"concat/channels", "a=0," SIDES "b=" SIDES "t=f32,u8",
     "Concat($t[2,$a,3|2,5], $t[2,$b,3|2,5], axis=1)", .quick = 100},
    {"concat/axes",
     "axis/a/b=0/1x3x4/2x3x4,1/2x0x4/2x5x4,2/2x3x1/2x3x17,-1/2x3x9/2x3x8,-2/0x1x2/0x2x2 "
     "w=const,input " SIZED_TYPES,
     "x = $t[$a]; Concat(x, $w $t[$b], x, axis=$axis)"},
    {"concat/counts", "parts=one:x,three:`x,x,x`,many:`x,x,x,x,x,x,x,x,x,x,x,x,x,x,x` axis=0,1",
     "x = f32[2,3]; Concat($parts, axis=$axis)"},
    {"split/channels", "a=0," SIDES "b=" SIDES "t=f32,u8",
     "p, q = Split($t[2,$a+$b,3|2,5], [$a,$b], axis=1)", .quick = 80},
    {"split/equal", "axis=0,1,-1 shape=3x6x9,4x7x5|2,0x3x1 " SIZED_TYPES,
     "p, q, r = Split($t[$shape], axis=$axis, num_outputs=3)"},
    {"split/attribute", "split=_,[1,0,5],[2,2,2] axis=0,-1 second=q,_",
     "opset 11; p, $second, r = Split(f32[6,2,6], split=$split, axis=$axis)"},
    {"split/run_time", SIZED_TYPES, "p, q = Split($t[2,7], input [2|7,5|0], axis=1)"},

    {"pad/signed_amounts",
     PAD_MODES "top=-2,0,1,7 left=-1,0,2 bottom=-1,0,3 right=-2,0,1,9 c=1,3,17",
     "Pad(f32[1,$c,4|5,5], [0,0,$top,$left,0,0,$bottom,$right], mode=$mode)", .quick = 160},
    {"pad/every_axis", PAD_MODES "axis=0..3 before=-1,0,2 after=0,1,3 " SIZED_TYPES,
     "Pad($t[2,3,2,5], [$before,$after], $t[], [$axis], mode=$mode)", .quick = 100},
    {"pad/constants", "value=_,empty:f32{},0.0,-0.0,2.5,nan,-inf,f32[] n=0,1,17",
     "Pad(f32[1,2,3,$n], [0,1,1,2,0,0,2,1], $value)"},
    {"pad/crops_everything", "before/after=-3/0,-5/4,4/-5,-1/-2",
     "Pad(f32[2,3], [0,$before,0,$after], 1.5)"},
    {"pad/attributes", "mode=constant,edge,reflect value=_,-1.5 " FLOAT_TYPES,
     "opset 10; Pad($t[1,2,3,4], pads=[0,0,1,-1,0,0,2,3], mode=$mode, value=$value)"},
    {"center_crop_pad/sizes", "h=0,2,5,8 w=1,4,9 axes=[0,1],[-1,0] t=f32,u8",
     "CenterCropPad($t[5|4,6,3], [$h,$w], axes=$axes)", .quick = 24},
    {"trilu/diagonals",
     "shape=1x1,3x5,2x17x9,2x0x3,2x1x4|9x4 k=_,-20,-1,1,input:`input 2|-2` upper=0,1 " SIZED_TYPES,
     "Trilu($t[$shape], $k, upper=$upper)", .quick = 60},
    {0},
};
