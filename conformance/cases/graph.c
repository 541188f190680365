/* Whole-graph behaviour: views, layouts, buffer reuse, odd outputs and shapes that depend on data.
 */
#include "conformance/generator/sweep.h"

#define PERMS4                                                                                     \
    "0x1x2x3,0x1x3x2,0x2x1x3,0x2x3x1,0x3x1x2,0x3x2x1,1x0x2x3,1x2x3x0,2x0x3x1,2x3x0x1,3x0x1x2,"     \
    "3x2x1x0 "

/* Each takes y, of shape [$n,$n,$n,$n], to another y of that shape. */
#define VIEWS                                                                                      \
    "none:,channels_last:`y = Transpose(y, perm=[0,2,3,1])`,"                                      \
    "channels_first:`y = Transpose(y, perm=[0,3,1,2])`,reversed:`y = Transpose(y)`,"               \
    "flat:`y = Reshape(Flatten(y, axis=2), [$n,$n,$n,$n])`,"                                       \
    "merged:`y = Reshape(Transpose(Reshape(y, [$n,$n,-1]), perm=[0,2,1]), [$n,$n,$n,$n])`,"        \
    "unit_axis:`y = Squeeze(Transpose(Unsqueeze(y, [1]), perm=[0,2,3,1,4]), [3])`,"                \
    "flipped:`y = Slice(y, [-1,-1], [-99,-99], [1,3], [-1,-1])`,"                                  \
    "inner:`y = Slice(Concat(y, Neg(y), axis=3), [1], [$n+1], [3])`,"                              \
    "strided:`y = Slice(Concat(y, Neg(y), axis=1), [1], [99], [1], [2])`,"                         \
    "expanded:`y = Expand(Slice(y, [1], [2], [2]), [$n,$n,$n,$n])`,"                               \
    "split:`p, q = Split(y, [1,$n-1], axis=1); y = Concat(q, p, axis=1)`,"                         \
    "identity:`y = Identity(y)` "

#define READERS                                                                                    \
    "reader=output:y,relu:Relu(y),add:`Add(y, x)`,conv:`Conv(y, const f32[9,$n,2,2])`,"            \
    "pool:`MaxPool(y, kernel_shape=[2,2])`,left:`MatMul(y, const f32[$n,9])`,right:`MatMul(x, "    \
    "y)`,"                                                                                         \
    "softmax:Softmax(y),channel_softmax:`Softmax(y, axis=1)`,sum:`ReduceSum(y, [1,3])`,"           \
    "norm:`LayerNormalization(y, const f32[$n])`,gather:`Gather(y, [1,0], axis=1)`,"               \
    "conv_weights:`Conv(x, y)`,fallback:`CumSum(y, 2)` "

const struct sweep graph_sweeps[] = {
    {"view/chains",
     "source=input:x,computed:Neg(x),conv:`Conv(x, const f32[$n,$n,1,1])`,"
     "weight:`const f32[$n,$n,$n,$n]` first=" VIEWS "second=" VIEWS READERS "n=2,3,5",
     "x = f32[$n,$n,$n,$n]; y = $source; $first; $second; return $reader, Abs(x)", .quick = 1200},
    {"view/transposes",
     "first=" PERMS4 "second=" PERMS4 "shape=2x3x4x5,1x17x1x9,1x9x5x19 "
     "between=none:,relu:`y = Relu(y)`,regroup:`y = Reshape(y, [0,1,-1,0])`",
     "y = Transpose(f32[$shape], perm=[$first]); $between; Transpose(y, perm=[$second])",
     .quick = 300},
    {"view/layout",
     "c=1,2,7,8,9,16,17,33 hw=1x1,1x9,8x1,3x3,4x4,5x13,17x2 n=1,2 "
     "to=last:`Transpose(y, perm=[0,2,3,1])`,flat:Flatten(y),"
     "tokens:`Transpose(Reshape(y, [0,0,-1]), perm=[0,2,1])`,"
     "mean:GlobalAveragePool(y),spatial_mean:`ReduceMean(y, [2,3], keepdims=0)`,"
     "mixed:`Add(y, Transpose(x, perm=[0,3,1,2]))`",
     "x = f32[$n,$hw,$c]; y = Conv(Transpose(x, perm=[0,3,1,2]), const f32[$c,$c,1,1]); $to",
     .quick = 350},
    {"view/yolo_head", "anchors=1,3 size=5,17 hw=1x1,3x5,4x8",
     "y = Conv(f32[1,4,$hw], const f32[$anchors*$size,4,1,1]); "
     "y = Sigmoid(Transpose(Reshape(y, [1,$anchors,$size,$hw]), perm=[0,1,3,4,2])); "
     "xy, wh, rest = Split(y, [2,2,$size-4], axis=4); "
     "y = Concat(Add(Mul(xy, 2.0), const f32[$hw,2]), Pow(Mul(wh, 2.0), 2.0), rest, axis=4); "
     "Reshape(y, [1,-1,$size])"},
    {"view/channel_shuffle", "g=2,3 per=1,4,9",
     "y = Reshape(Conv(f32[1,3,5,7], const f32[$g*$per,3,1,1]), [1,$g,$per,5,7]); "
     "y = Reshape(Transpose(y, perm=[0,2,1,3,4]), [1,-1,5,7]); "
     "Conv(y, const f32[$g*$per,1,3,3], group=$g*$per)"},

    {"outputs/aliases", "a=x,w,c,r,view,weight_view,folded b=x,w,c,r,view,weight_view,folded c=1,9",
     "x = f32[1,$c,3|5,7]; w = const f32[$c,$c,1,1]; c = Conv(x, w); r = Relu(c); "
     "view = Flatten(x); weight_view = Flatten(w); folded = Neg(w); return $a, Add(r, x), $b"},
    {"outputs/unused", "keep=a,b,c",
     "x = f32[1,4,5,6]; unused = f32[3]; a, b = Split(Relu(x), axis=1, num_outputs=2); "
     "c = Conv(a, const f32[3,2,1,1]); d = Neg(c); return $keep"},
    {"reuse/views_stay_intact", "w=const,input n=7,67 op=Relu,Neg,Sigmoid",
     "v = $w f32[$n,2]; x = f32[2,$n]; a = Add($op(Reshape(v, [2,$n])), x); "
     "b = Mul($op(Flatten(Transpose(v))), a); return b, Sub(Reshape(v, [2,-1]), b)"},
    {"reuse/lifetimes", "n=1,9,64 order=sorted:,shuffled:shuffle keep=_,a,c,e",
     "x = f32[$n|3,12]; w = const f32[12,12]~-0.4..0.4; a = MatMul(x, w); b = Softmax(a); "
     "c = MatMul(b, w); v = Reshape(a, [-1,3,4]); d = Concat(c, b, axis=1); "
     "e = MatMul(d, const f32[24,12]); f = Softmax(Add(e, c)); g = MatMul(f, w); "
     "h = Add(Reshape(g, [-1,3,4]), v); $order; return h, $keep"},
    {"reuse/branches_into_concat",
     "axis=0,1,2,3 c=1,5,16 parts=`a, b`,`a, x, b`,`a, a`,`b, a, b` "
     "keep=_,a,Neg(b)",
     "x = f32[2,$c,4,5]; a = Conv(x, const f32[$c,$c,1,1]); "
     "b = Relu(Conv(x, const f32[$c,$c,3,3], pads=[1,1,1,1])); "
     "return Relu(Concat($parts, axis=$axis)), $keep"},
    {"reuse/after_nan",
     "op=conv:`Conv(x, const f32[9,9,1,1])`,product:`MatMul(x, const f32[9,9])`,"
     "gemm:`Gemm(Flatten(x, axis=3), const f32[9,9], beta=0)`",
     "x = Mul(f32[1,9,3,9], input nan|1); $op"},

    {"shapes/computed", "c=1,9 h=2,5",
     "x = Conv(f32[1|2,3,$h|4,6|3], const f32[$c,3,1,1]); s = Shape(x); "
     "n = Unsqueeze(Mul(Gather(s, 2), Gather(s, 3)), [0]); "
     "y = Reshape(x, Concat(Slice(s, [0], [2]), n, axis=0)); "
     "return Div(Softmax(y), Cast(n, to=f32)), s, Add(x, ConstantOfShape(s, value=f32{0.5}))"},
    {"shapes/from_input",
     "f=reshape:`Reshape(x, input [1,4,6|3,5|10])`,"
     "slice:`Slice(x, input [0|1,2|0], input [4|6,5|3], [2,3])`,"
     "pad:`Pad(x, input [0,0,1|0,0|2,0,0,0|3,1])`,tile:`Tile(x, input [1|2,1,2|1,1])`,"
     "resize:`Resize(x, _, input [1.0,1,2|1,1.5|2])`,expand:`Expand(x, input [1|3,1,1,1])` m=1,17",
     "x = Relu(f32[1,4,6,5]); Relu(Conv($f, const f32[$m,4,1,1]))"},
    {"shapes/from_data", "n=1,9,40 limit=-9,0,9",
     "x = MatMul(f32[$n|13,5], const f32[5,17]); "
     "rows = Squeeze(NonZero(Greater(ReduceMean(x, [1], keepdims=0), $limit*1.0)), [0]); "
     "y = Relu(MatMul(Gather(x, rows), const f32[17,9])); return y, Neg(x)"},
    /* The second plan's own inputs keep their shapes, and only what the first folded changes. */
    {"shapes/across_plans",
     "f=number:`Cast(Size(x), to=f32)`,filled:`ReduceSum(ConstantOfShape(Shape(x), value=f32{1}))` "
     "n=3,300",
     "x = f32[$n|5,9]; n = $f; a = Neg(x); y = Cast(NonZero(input [1,0,2]), to=f32); "
     "return Add(y, n), a"},
    {"shapes/unused_first", "n=1,9",
     "x = f32[$n|2,5]; unused = Abs(x); return Neg(Cast(NonZero(x), to=f32))"},
    {"shapes/mixed_axes", "to=2x10x3x2,1x4x5x6,5x3x4x2,3x2x1x20 perm=0x1x3x2,0x2x1x3,1x0x2x3",
     "y = Conv(f32[2,2,3,4], const f32[5,2,1,1]); Relu(Reshape(Transpose(y, perm=[$perm]), "
     "[$to]))"},
    {"shapes/top_k", "k=0,1,5",
     "x = Softmax(f32[3,19]); v, i = TopK(x, input [$k|3]); "
     "return MatMul(Transpose(v), x), i"},
    {"control/constants_across_plans",
     "n=3,19 keep=_,k,t between=`NonZero(x)`,`SequenceConstruct(x)`",
     "x = f32[$n|2,9]; k = Mul(const f32[9,9], const f32[9]); t = Transpose(k); a = MatMul(x, k); "
     "b = $between; c = If(input bool(1|0), then_branch={Neg(a)}, else_branch={Relu(a)}); "
     "return MatMul(Add(c, MatMul(x, t)), k), b, $keep"},
    {"control/kernels_around_subgraphs", "go=0,1 steps=0,3",
     "x = Relu(Conv(f32[1,3,5|2,7], const f32[9,3,1,1])); w = const f32[9,9,1,1]; "
     "y = If(input bool($go|(1-$go)), then_branch={Conv(x, w)}, else_branch={Neg(x)}); "
     "z = Loop($steps, _, y, body={i, more, s -> return Identity(more), Add(s, x)}); "
     "Add(Conv(z, w), x)"},
    {0},
};
