/* Chains of spatially local operators, which run region by region: halos, seams, branches, joins.
 */
#include "conformance/generator/sweep.h"

/* Each takes y, of $c channels, to another y of $c channels. */
#define LINKS                                                                                      \
    "conv3:`y = Relu(Conv(y, const f32[$c,$c,3,3], pads=[1,1,1,1]))`,"                             \
    "strided:`y = Conv(y, const f32[$c,$c,3,2], strides=[2,3], pads=[1,0,1,1])`,"                  \
    "skipping:`y = Conv(y, const f32[$c,$c,1,1], strides=[2,2])`,"                                 \
    "overpadded:`y = Conv(y, const f32[$c,$c,1,2], const f32[$c], pads=[3,0,2,4])`,"               \
    "dilated:`y = Conv(y, const f32[$c,1,3,3], group=$c, dilations=[3,2], pads=[3,2,3,2])`,"       \
    "transposed:`y = ConvTranspose(y, const f32[$c,$c,3,2], strides=[2,2], pads=[1,0,0,0])`,"      \
    "max:`y = MaxPool(y, kernel_shape=[2,2], strides=[2,2], pads=[0,0,1,1])`,"                     \
    "average:`y = AveragePool(y, kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], "              \
    "ceil_mode=1)`,"                                                                               \
    "nearest:`y = Resize(y, _, [1.0,1,2,2])`,"                                                     \
    "linear:`y = Resize(y, _, [1.0,1,1.5,2.3], mode=linear)`,"                                     \
    "shrunk:`y = Resize(y, _, _, [3,4], axes=[2,3], mode=linear, antialias=1)`,"                   \
    "gathered:`y = Gather(Gather(y, [-1,0,0], axis=2), i64[$c]~-1..0, axis=1)`,"                   \
    "sized:`y = Resize(y, _, _, [7,9], axes=[2,3], mode=cubic)`,"                                  \
    "pad:`y = Pad(y, [0,0,1,2,0,0,3,0], 0.5)`,"                                                    \
    "reflect:`y = Pad(Pad(y, [0,0,1,1,0,0,1,1], mode=edge), [0,0,2,0,0,0,1,2], mode=reflect)`,"    \
    "wrap:`y = Pad(y, [0,0,1,0,0,0,0,1], mode=wrap)`,"                                             \
    "crop:`y = Slice(Pad(y, [0,0,0,0,0,0,2,2]), [1,2], [-1,999], [2,3], [1,2])`,"                  \
    "softmax:`y = Softmax(y, axis=1)`,row_softmax:`y = Softmax(y)`,"                               \
    "l2:`y = Div(y, Expand(Clip(ReduceL2(y, [1]), 1e-12), Shape(y)))`,"                            \
    "column_max:`y = Sub(y, ReduceMax(y, [2]))`,log_softmax:`y = LogSoftmax(y, axis=1)`,"          \
    "lp:`y = LpNormalization(y, axis=1)`,"                                                         \
    "layer_norm:`y = Transpose(LayerNormalization(Transpose(y, perm=[0,2,3,1]), const f32[$c]), "  \
    "perm=[0,3,1,2])`,"                                                                            \
    "pixel_product:`y = Transpose(MatMul(Transpose(y, perm=[0,2,3,1]), const f32[$c,$c]), "        \
    "perm=[0,3,1,2])`,"                                                                            \
    "flipped:`y = Transpose(y, perm=[0,1,3,2])`,"                                                  \
    "instance_norm:`y = InstanceNormalization(y, const f32[$c], const f32[$c])`,"                  \
    "excite:`y = Mul(y, Sigmoid(GlobalAveragePool(y)))`,"                                          \
    "residual:`y = Add(y, Conv(Relu(y), const f32[$c,1,5,5], group=$c, pads=[2,2,2,2]))`,"         \
    "concat:`y = Conv(Concat(y, MaxPool(y, kernel_shape=[3,3], pads=[1,1,1,1]), axis=1), "         \
    "const f32[$c,2*$c,1,1])`,"                                                                    \
    "gate:`p, q = Split(Conv(y, const f32[2*$c,$c,1,1]), axis=1, num_outputs=2); "                 \
    "y = Mul(p, Sigmoid(q))`,"                                                                     \
    "side_by_side:`y = Concat(y, Neg(y), axis=3)`,"                                                \
    "shuffle:`y = DepthToSpace(Conv(y, const f32[4*$c,$c,1,1]), blocksize=2, mode=CRD)` "

#define STEM "y = Conv(f32[$batch,2,$hw], const f32[$c,2,3,3], pads=[1,1,1,1]); "

const struct sweep chain_sweeps[] = {
    {"chain/pairs", "first=" LINKS "second=" LINKS "hw=1x1,5x14,9x7|12,12|3x11 c=3,9 batch=1,2",
     STEM "$first; $second; Conv(y, const f32[2,$c,3,3], pads=[1,1,1,1])", .quick = 1100},
    {"chain/ends", "link=" LINKS "hw=2x3,9x14 c=1,3,17 batch=1,2", "y = f32[$batch,$c,$hw]; $link"},
    {"chain/middle_is_output", "link=" LINKS "hw=9x14 c=3,17 batch=1",
     STEM "a = y; $link; return Conv(y, const f32[2,$c,1,1], strides=[2,3]), y, a"},
    {"chain/depth_to_space",
     "b=2,3,8 c=1,3 hw=1x1,2x5,5x3 batch=1,2 after=none:,conv:`y = Conv(y, const f32[2,$c,2,2])` "
     "how=dcr:`y = DepthToSpace(y, blocksize=$b)`,crd:`y = DepthToSpace(y, blocksize=$b, "
     "mode=CRD)`,"
     "spelled_crd:`y = Transpose(Reshape(y, [$batch,$c,$b,$b,$hw]), perm=[0,1,4,2,5,3])`,"
     "spelled_dcr:`y = Transpose(Reshape(y, [$batch,$b,$b,$c,$hw]), perm=[0,3,4,1,5,2])`,"
     "swapped:`y = Transpose(Reshape(y, [$batch,$c,$b,$b,$hw]), perm=[0,1,4,3,5,2])`,"
     "tiled:`y = Transpose(Reshape(y, [$batch,$c,$b,$b,$hw]), perm=[0,1,2,4,3,5])`",
     "y = Conv(f32[$batch,2,$hw], const f32[$c*$b*$b,2,1,1]); $how; "
     "y = Reshape(y, Mul([$batch,$c,$hw], [1,1,$b,$b])); $after",
     .quick = 250},
    {"chain/space_to_depth", "b=2,3 c=1,5 h=1,4 w=2,7",
     "y = Relu(Conv(f32[1,2,$h*$b,$w*$b], const f32[$c,2,3,3], pads=[1,1,1,1])); "
     "Conv(SpaceToDepth(y, blocksize=$b), const f32[9,$c*$b*$b,1,1])"},
    {"chain/score_head", "h=1,2,5 w=1,3,7 batch=1,2 keep=_,p",
     "p = Softmax(Conv(f32[$batch,4,$h,$w], const f32[65,4,1,1]), axis=1); "
     "y = Reshape(Transpose(Slice(p, [0], [-1], [1]), perm=[0,2,3,1]), [$batch,$h,$w,8,8]); "
     "return Reshape(Transpose(y, perm=[0,1,3,2,4]), [$batch,$h*8,$w*8]), $keep"},
    {"chain/u_net", "h=4,7,12,17 w=4,9,22 mode=nearest,linear c=3,16",
     "a = Relu(Conv(f32[1,1,$h|6,$w|13], const f32[$c,1,3,3], pads=[1,1,1,1])); "
     "b = MaxPool(a, kernel_shape=[2,2], strides=[2,2]); "
     "b = Relu(Conv(b, const f32[$c,$c,3,3], pads=[1,1,1,1])); "
     "u = Resize(b, _, _, Shape(a), mode=$mode); "
     "Conv(Concat(a, u, axis=1), const f32[2,2*$c,3,3], pads=[1,1,1,1])"},
    {"chain/pyramid_pools", "hw=2x3,7x9,14x15 c=3,16",
     "a = Conv(f32[1,2,$hw], const f32[$c,2,1,1]); "
     "b = MaxPool(a, kernel_shape=[5,5], pads=[2,2,2,2]); "
     "c = MaxPool(b, kernel_shape=[5,5], pads=[2,2,2,2]); "
     "Conv(Concat(a, b, c, axis=1), const f32[5,3*$c,1,1])"},
    /* Wide enough that the planner cuts strips of its own accord. */
    {"chain/wide",
     "w=509,1031,4099 pool=none:,max:`y = MaxPool(y, kernel_shape=[2,2], strides=[2,2])`",
     "y = Relu(Conv(f32[1,1,6,$w], const f32[64,1,3,3], pads=[1,1,1,1])); $pool; "
     "y = Conv(y, const f32[64,1,3,3], group=64, pads=[1,1,1,1]); Conv(y, const f32[2,64,1,1])"},
    {0},
};
