/* Operators that sum or rank along axes: reductions, softmax, norms and losses. */
#include "conformance/generator/sweep.h"

#define REDUCTIONS                                                                                 \
    "op=ReduceSum,ReduceMean,ReduceProd,ReduceMax,ReduceMin,ReduceL1,ReduceL2,ReduceSumSquare,"    \
    "ReduceLogSum,ReduceLogSumExp "
#define COMMON_REDUCTIONS "op=ReduceSum,ReduceMean,ReduceMax,ReduceMin,ReduceL2 "
#define GLOBAL_POOLS "op=GlobalAveragePool,GlobalMaxPool,GlobalLpPool "
#define SOFTMAXES "op=Softmax,LogSoftmax,Hardmax "
/* Around one and two blocks of a long sum. */
#define LONG "n=1023,1024,1025,1040,2048,2049,3100 "
/* A line of n elements that is dense, strided, or strided within each sample. */
#define LAYOUTS "shape/axis=last:`3,$n`/-1,first:`$n,19`/0,channel:`2,$n,3,3`/1 "
#define LONG_LAYOUTS "shape/axis=last:`2,$n`/-1,first:`$n,3`/0,channel:`1,$n,2,2`/1 "
#define BATCH_PARAMETERS(type, shape)                                                              \
    "const " type "[" shape "], const " type "[" shape "], const " type "[" shape "], const " type \
    "[" shape "]~positive"
#define LAYER_NORMS                                                                                \
    "op/bias=LayerNormalization/`,f32[$n]`,no_bias:LayerNormalization/,RMSNormalization/ "
#define LOSSES "op=NegativeLogLikelihoodLoss,SoftmaxCrossEntropyLoss "

const struct sweep statistics_sweeps[] = {
    {"reduce/axes",
     REDUCTIONS "axes=0,1,2,-1,0x1,1x2,2x3,-1x-2,3x0,0x2,1x3,0x2x3,1x2x3,0x1x2x3 keep=0,1 "
                "shape=2x3x4x5,1x19x5x7,3x1x17x1",
     "$op(f32[$shape]~0.5..1.5, [$axes], keepdims=$keep)", .quick = 120},
    {"reduce/attribute", REDUCTIONS "axes=all:_,one:[1],two:[0,-1] keep=0,1",
     "opset 11; $op(f32[3,4,5]~positive, axes=$axes, keepdims=$keep)", .quick = 30},
    {"reduce/no_axes", REDUCTIONS "axes=absent:_,empty:`const i64[0]` noop=0,1 shape=scalar:,3x7",
     "$op(f32[$shape]~positive, $axes, noop_with_empty_axes=$noop)", .quick = 30},
    {"reduce/run_time_axes", COMMON_REDUCTIONS, "$op(f32[3,4|2,5], input [1|2])"},
    {"reduce/length", REDUCTIONS LENGTHS LAYOUTS, "$op(f32[$shape], [$axis])", .quick = 100},
    {"reduce/width", COMMON_REDUCTIONS LENGTHS, "$op(f32[2,19,$n], [1])"},
    {"reduce/long", COMMON_REDUCTIONS LONG LONG_LAYOUTS, "$op(f32[$shape]~offset, [$axis])",
     .quick = 60},
    {"reduce/data", REDUCTIONS SUM_DATA "n=35 " LAYOUTS, "$op(f32[$shape]~$data, [$axis])",
     .quick = 80},
    {"reduce/lane", "op=ReduceMax,ReduceMin lane=0..34", "$op(f32[35]~nan@$lane)"},
    {"reduce/types", REDUCTIONS NUMBER_TYPES "data=positive,extreme", "$op($t[3,5,4]~$data, [1])",
     .quick = 100},
    {"reduce/bool", "op=ReduceMax,ReduceMin n=0,1,3", "$op(bool[9,$n], [1])"},
    {"reduce/empty_integers", "op=ReduceSum,ReduceProd,ReduceMax,ReduceMin t=i32,u64",
     "$op($t[2,0], [1])"},
    {"reduce/empty_integer_mean", "t=i32,u64", "ReduceMean($t[2,0], [1])", .traits = SWEEP_REFUSED},
    {"global_pool/size", GLOBAL_POOLS LENGTHS "plane=1x1,3x5,7x7,33,2x3x4,0x3",
     "$op(f32[2,$n,$plane])", .quick = 50},
    {"global_pool/long", GLOBAL_POOLS "c=1,9 plane=31x33,32x32,25x41,46x47",
     "$op(f32[1,$c,$plane]~offset)"},
    /* A sequential sum in float32 stalls here. */
    {"global_pool/huge_plane", "op=GlobalAveragePool,GlobalLpPool",
     "$op(f32[1,1,2048,2048]~offset)"},
    {"global_pool/data", GLOBAL_POOLS SUM_DATA, "$op(f32[2|1,19,5|3,7]~$data)"},
    {"global_pool/types", GLOBAL_POOLS FLOAT_TYPES, "$op($t[2,3,5,7])", .traits = SWEEP_BATCHED},
    {"global_lp_pool/p", "p=1,3,4", "GlobalLpPool(f32[2,3,5,7], p=$p)"},
    {"arg_max/ties", "op=ArgMax,ArgMin n=1,9,35 " LAYOUTS "last=0,1 keep=0,1 data=small,zeros,nan",
     "$op(f32[$shape]~$data, axis=$axis, select_last_index=$last, keepdims=$keep)", .quick = 48},
    {"arg_max/types", "op=ArgMax,ArgMin " NUMBER_TYPES, "$op($t[7,5]~extreme)"},
    {"running/direction", "op=CumSum,CumProd n=0,1,19 " LAYOUTS "exclusive=0,1 reverse=0,1",
     "$op(f32[$shape], $axis, exclusive=$exclusive, reverse=$reverse)", .quick = 24},
    {"running/types", "op=CumSum,CumProd " NUMBER_TYPES, "$op($t[3,9]~wide, input i32(1))"},
    {"log_cum_sum_exp/data", SUM_DATA FLOAT_TYPES "axis=0,-1",
     "opset 29; LogCumSumExp($t[7,19]~$data, axis=$axis)"},
    {"log_cum_sum_exp/length", "n=0,1,1025", "opset 29; LogCumSumExp(f32[2,$n,3], axis=1)"},
    {"running/bad_axis", "op=CumSum,CumProd axis=-3,2", "$op(f32[3,9], input $axis)",
     .traits = SWEEP_REFUSED},

    {"softmax/length", SOFTMAXES LENGTHS LAYOUTS, "$op(f32[$shape]~-8..8, axis=$axis)",
     .quick = 84},
    {"softmax/width", LENGTHS "c=5,65", "Softmax(f32[2|1,$c,$n]~-8..8, axis=1)"},
    {"softmax/long", "op=Softmax,LogSoftmax " LONG LONG_LAYOUTS, "$op(f32[$shape], axis=$axis)"},
    {"softmax/data",
     SOFTMAXES "n=35 " LAYOUTS
               "data=small,negative,offset,wide,zeros,one_nan,inf,extreme,underflow:-110..0",
     "$op(f32[$shape]~$data, axis=$axis)"},
    {"softmax/masked", "op=Softmax,LogSoftmax n=1,2,35 mask=-inf,-10000.0,-3.4028235e38",
     "$op(Where(bool[9,$n], f32[9,$n], $mask))"},
    {"softmax/axis", SOFTMAXES "opset=11,13 axis=_,0,1,2,-1",
     "opset $opset; $op(f32[2,3,4,5], axis=$axis)"},
    {"softmax/types", SOFTMAXES FLOAT_TYPES "opset=11,13", "opset $opset; $op($t[3,5,7])",
     .traits = SWEEP_BATCHED},
    {"loss/attributes",
     LOSSES "rest=flat:,plane:`,3,2` weights=none:_,given:f32[5]~positive "
            "reduction=none,sum,mean ignore=_,2",
     "$op(f32[4,5$rest], i64[4$rest]~0..4, $weights, reduction=$reduction, ignore_index=$ignore)",
     .quick = 24},
    {"loss/types", LOSSES FLOAT_TYPES, "$op($t[19,5], i32[19]~-1..4, $t[5], ignore_index=-1)"},
    {"loss/log_prob", "n=0,4",
     "loss, log_p = SoftmaxCrossEntropyLoss(f32[$n,5,3], i64[$n,3]~0..4)"},
    {"loss/bad_label", LOSSES "label=-1,5", "$op(f32[2,5], input [0,$label])",
     .traits = SWEEP_REFUSED},

    {"batch_normalization/size", LENGTHS "rest=flat:,row:`,17`,plane:`,3,5|2`,volume:`,2,3,2`",
     "BatchNormalization(f32[2,$n$rest], " BATCH_PARAMETERS("f32", "$n") ")"},
    {"batch_normalization/width", LENGTHS,
     "BatchNormalization(f32[2,3,$n], f32[3], f32[3], f32[3], f32[3]~positive, epsilon=0.1)"},
    {"batch_normalization/data", DATA,
     "BatchNormalization(f32[2,19,3,5]~$data, " BATCH_PARAMETERS("f32", "19") ")",
     .traits = SWEEP_BATCHED},
    {"batch_normalization/types", FLOAT_TYPES "opset/p=9/$t,15/$t,15/f32",
     "opset $opset; BatchNormalization($t[2,3,5], " BATCH_PARAMETERS("$p", "3") ")"},
    {"batch_normalization/per_element", "x/p=2x3x4/3x4,7/1",
     "opset 7; BatchNormalization(f32[$x], " BATCH_PARAMETERS("f32", "$p") ", spatial=0)"},
    {"batch_normalization/training", FLOAT_TYPES "c=1,19 momentum=_,0.25",
     "y, mean, var = BatchNormalization($t[3,$c,5], " BATCH_PARAMETERS(
         "$t", "$c") ", training_mode=1, momentum=$momentum)"},
    {"instance_normalization/size", LENGTHS "rest=1,17,3x5|7,2x3x2,0",
     "InstanceNormalization(f32[2,$n,$rest], const f32[$n], const f32[$n])", .quick = 30},
    {"instance_normalization/data", SUM_DATA "plane=5x7,33x35",
     "InstanceNormalization(f32[1,3,$plane]~$data, f32[3], f32[3], epsilon=0.001)"},
    {"instance_normalization/types", FLOAT_TYPES,
     "InstanceNormalization($t[2,3,19], const $t[3], const $t[3])", .traits = SWEEP_BATCHED},
    {"group_normalization/size",
     "g=1,2,5 per=1,3,8 rest=flat:,plane:`,3,5`,long:`,131` "
     "opset/p=18/$g,21/$g*$per",
     "opset $opset; GroupNormalization(f32[2,$g*$per$rest], const f32[$p], const f32[$p], "
     "num_groups=$g)",
     .quick = 30},
    {"group_normalization/types", FLOAT_TYPES "data=ordinary,offset,one_nan",
     "GroupNormalization($t[2,6,19]~$data, $t[6], $t[6], num_groups=2, epsilon=0.01)"},
    {"layer_normalization/length", LAYER_NORMS LENGTHS, "$op(f32[2,3|5,$n], const f32[$n] $bias)"},
    {"layer_normalization/long", LAYER_NORMS LONG, "$op(f32[2,$n]~offset, const f32[$n] $bias)"},
    {"layer_normalization/data", LAYER_NORMS SUM_DATA "n=35",
     "$op(f32[5,$n]~$data, f32[$n] $bias, epsilon=1e-12)"},
    {"layer_normalization/axis",
     "op=LayerNormalization,RMSNormalization axis=0,1,-2,-1 scale=scalar:,5,4x5,4x1,2x1x1x5",
     "$op(f32[2,3,4,5], const f32[$scale], axis=$axis)"},
    {"layer_normalization/statistics", FLOAT_TYPES "stash=f32,bf16 n=0,19",
     "y, mean, inverse = LayerNormalization($t[3,$n], const $t[$n], const $t[1], "
     "stash_type=$stash)",
     .traits = SWEEP_BATCHED},
    {"rms_normalization/types", FLOAT_TYPES "scale=$t,f32",
     "RMSNormalization($t[3,19], const $scale[19])"},
    {"mean_variance_normalization/axes", FLOAT_TYPES "axes=default:_,last:[-1],split:[1,3]",
     "MeanVarianceNormalization($t[2,3,4,5], axes=$axes)"},
    {"mean_variance_normalization/epsilon", FLOAT_TYPES "epsilon=0,0.5 axes=default:_,all:[]",
     "opset 29; MeanVarianceNormalization($t[2,3,4,5], axes=$axes, epsilon=$epsilon)"},
    {"lp_normalization/length", "p=1,2 " LENGTHS LAYOUTS,
     "LpNormalization(f32[$shape], axis=$axis, p=$p)", .quick = 36},
    {"lp_normalization/data", "p=1,2 n=3 " SUM_DATA LAYOUTS,
     "LpNormalization(f32[$shape]~$data, axis=$axis, p=$p)", .quick = 24},
    {"lp_normalization/types", FLOAT_TYPES, "LpNormalization($t[3,19])"},
    {"lrn/window", "c=1,3,19 size=1,2,5,40 alpha/beta/bias=_/_/_,0.5/0.5/2.0",
     "LRN(f32[2,$c,3,7], size=$size, alpha=$alpha, beta=$beta, bias=$bias)"},
    {"lrn/types", FLOAT_TYPES "shape=2x5,2x5x3x2x2", "LRN($t[$shape], size=3, alpha=1.0)"},
    {0},
};
