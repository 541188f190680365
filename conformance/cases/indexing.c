/* Operators that gather, scatter, select and sort. */
#include "conformance/generator/sweep.h"

#define INDEX_TYPES "index=i64,i32 "
#define REDUCTIONS "reduction=none,add,mul,max,min "
#define ORDER_DATA "data=ordinary,small,negative,zeros,nan,special "

const struct sweep indexing_sweeps[] = {
    {"gather/axes",
     "axis=0,1,2,-1 picks=scalar:,0,1,7|2,2x3 w=const,input " INDEX_TYPES SIZED_TYPES,
     "Gather($t[4,5,6], $w $index[$picks]~-4..3, axis=$axis)", .quick = 120},
    {"gather/rows", LENGTHS "w=const,input " SIZED_TYPES, "Gather($w $t[11,$n], i64[2,3|5]~0..10)",
     .quick = 60},
    {"gather/image", "axis=1,2,3 c=3,17", "Gather(f32[2,$c,4,5|3], [2,0,-1,2], axis=$axis)"},
    {"gather_elements/axes", "axis=0,1,-1 picks=3x4x5,1x1x1,2x3x4|5,3x0x5 " INDEX_TYPES SIZED_TYPES,
     "GatherElements($t[3,4,5], $index[$picks]~-3..2, axis=$axis)", .quick = 48},
    {"gather_nd/depths",
     "batch/picks=0/1,0/3,0/5|2x2,0/2x2x1,0/0x2,1/3x1,1/3x7x2,2/3x4x2x1 " SIZED_TYPES,
     "GatherND($t[3,4,5], i64[$picks]~-3..2, batch_dims=$batch)"},
    {"gather/out_of_range", "op=Gather,GatherElements bad=5,-6,4294967296 w=const:,input:input",
     "$op(f32[5], $w [0,$bad,1])", .traits = SWEEP_REFUSED},
    {"gather_nd/out_of_range", "bad=5,-6", "GatherND(f32[2,5], input [1,$bad])",
     .traits = SWEEP_REFUSED},
    {"compress/axes", "axis=_,0,1,-1 n=0,2,4 " SIZED_TYPES,
     "Compress($t[4,5|4,6], bool[$n], axis=$axis)", .quick = 24},
    {"non_zero/shapes",
     "shape=scalar:,0,9,3x5|2,2x3x17 x=f32,f16,bool,i64 data=small,zeros,special",
     "NonZero($x[$shape]~$data)", .quick = 30},
    {"reverse_sequence/axes", "batch/time=0/1,1/0 rest=none:,3,2x0 " SIZED_TYPES,
     "ReverseSequence($t[4,4,$rest], i64[4]~0..4, batch_axis=$batch, time_axis=$time)"},

    {"scatter/axes", "axis=0,1,-1 " SIZED_TYPES,
     "opset 10; Scatter($t[3,4], i64[2,3]~-3..2, $t[2,3], axis=$axis)"},
    {"scatter_elements/reductions", REDUCTIONS "axis=0,1 " NUMBER_TYPES,
     "ScatterElements($t[4,5], i32[4,5|3]~-2..1, $t[4,5|3], axis=$axis, reduction=$reduction)",
     .quick = 60},
    {"scatter_elements/collisions", REDUCTIONS "n=0,67,5000 data=small,wide,zeros,one_nan",
     "ScatterElements(f32[2], i64[$n]~0..1, f32[$n]~$data, reduction=$reduction)", .quick = 30},
    {"scatter_nd/depths",
     REDUCTIONS "picks/updates=1/4x5,9x1/9x4x5,2x7x2/2x7x5,67x3/67,0x2/0x5 t=f32,f16,i64,bool",
     "ScatterND($t[3,4,5], i64[$picks]~-3..2, $t[$updates], reduction=$reduction)", .quick = 50},
    {"scatter_elements/mean", "axis=0,1 " NUMBER_TYPES,
     "opset 29; ScatterElements($t[4,5], i32[4,5|3]~-2..1, $t[4,5|3], axis=$axis, reduction=mean)"},
    {"scatter_nd/mean", SUM_DATA "picks/updates=9x1/9x4x5,67x3/67,0x2/0x5",
     "opset 29; ScatterND(f32[3,4,5]~$data, i32[$picks]~-3..2, f32[$updates]~$data, "
     "reduction=mean)"},
    {"scatter/out_of_range", "op/shape=ScatterElements/1,ScatterND/1x1 bad=5,-6",
     "$op(f32[5], input i64[$shape]{$bad}, f32[1])", .traits = SWEEP_REFUSED},
    {"tensor_scatter/modes",
     "mode/at=linear:linear/i64[2]~0..3,start:linear/_,circular:circular/i64[2]~0..20 "
     "n=0,1,3 " SIZED_TYPES,
     "TensorScatter($t[2,3,6,5], $t[2,3,$n,5], $at, mode=$mode)"},

    {"top_k/counts", "n=1,2,9,67,300 k=none:0,one:1,half:$n/2,all:$n largest=0,1 " ORDER_DATA,
     "v, i = TopK(f32[2,$n]~$data, [$k], largest=$largest)", .quick = 80},
    {"top_k/types", "axis=0,1,-1 " NUMBER_TYPES,
     "v, i = TopK($t[5,4,7]~wide, input [3|1], axis=$axis, sorted=0)"},
    {"top_k/attribute", "k=1,4 axis=_,0", "opset 9; v, i = TopK(f32[4,9]~small, k=$k, axis=$axis)"},
    {"unique/axes", "axis=_,0,-1 sorted=0,1 shape=0x2,9x2,2x9|5 t=f32,i64,bool",
     "y, first, inverse, counts = Unique($t[$shape]~small, axis=$axis, sorted=$sorted)",
     .quick = 30},
    {"unique/data", ORDER_DATA, "y, _, inverse = Unique(f32[67]~$data)"},
    {0},
};
