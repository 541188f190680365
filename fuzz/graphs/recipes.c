/* A recipe need not always be valid: the reference tries each step, and a refused one is dropped.
 */
#include "fuzz/graphs/recipes.h"

#define ANY_RANK 0, TOP_RANK
#define WITH_AXIS 1, TOP_RANK
#define MAP 3, 5
#define F32 TYPE(LKS_FLOAT32)
#define IEEE (FLOATS & ~TYPE(LKS_BFLOAT16))
#define NARROW (FLOATS & ~TYPE(LKS_FLOAT64))
#define WIDE (FLOATS | INDICES | TYPE(LKS_UINT32) | TYPE(LKS_UINT64))
#define PLAIN (NUMBERS | BOOLS)
#define CLASSIC (IEEE | INTEGERS | BOOLS)

#define FROM_ROW "@op(@operands @attrs)"
#define REDUCE(since)                                                                              \
    "<?" #since ":@op(x, <[@axes]![@axes]![@a]!_>, keepdims=<1!0>)!"                               \
    "@op(x, axes=[@axes], keepdims=<1!0>)>"
#define RECURRENT(gates, more)                                                                     \
    "<h=<#1,9>><<d=1><e=<forward!reverse>>!<d=2><e=bidirectional>> @op(x, "                        \
    "const @t[$d," gates "*$h,@2]@w, const @t[$d," gates "*$h,$h]@w, "                             \
    "<_!const @t[$d,2*" gates "*$h]>, <_!i32[@1]~1..@0>, <_!@t[$d,@1,$h]>, " more                  \
    "hidden_size=$h, direction=$e, <!clip=0.7>)"
#define QUANTIZED "@scale, @t(@zero)"
#define SEQUENCE_OF "s = SequenceConstruct(x, @t[@s]@data, <x!const @t[@s]>); "
#define ROIS "@t[$n,4]~0..@3"

const struct recipe row_recipe = {"", PLAIN, ANY_RANK, FROM_ROW};

const struct recipe operator_recipes[] = {
    /* Where ONNX allows fewer types than the row, or the operand needs care. */
    {"Acos Asin Atanh", 0, ANY_RANK, "@op(<x!Tanh(x)!Mul(Tanh(x), @t(0.9))>)"},
    {"Log Sqrt Reciprocal", 0, ANY_RANK, "@op(<x!Abs(x)!Add(Abs(x), @t(0.5))>)"},
    {"Log1p", 0, ANY_RANK, "@op(<x!Abs(x)!Mul(Tanh(x), @t(0.9))>)"},
    {"Acosh", 0, ANY_RANK, "@op(<x!Add(Abs(x), @t(1))>)"},
    {"Erf Shrink", IEEE, ANY_RANK, FROM_ROW},
    {"Celu", F32, ANY_RANK, "Celu(x, alpha=<1!0.5!2>)"},
    {"Celu", FLOATS, ANY_RANK, "Celu(x, alpha=<1!0.5!2>)", 28},
    {"SwiGLU", 0, ANY_RANK, "@op(x, <x!@source @t[@s]@data>, @attrs)"},
    {"GeGLU", 0, ANY_RANK, "@op(x, <x!@source @t[@s]@data>, approximate=<none!tanh>)"},
    {"Add Sub Mul Div", 0, ANY_RANK, "<@op(@other, x)!@op(x, @other)!@op(x, @other)>"},
    {"Div Mod", INTEGERS, ANY_RANK, "@op(x, @source @t[@narrower]~<positive!negative>)", 14},
    {"Mod", FLOATS, ANY_RANK, "Mod(x, @other, fmod=1)"},
    {"Mod", FLOATS, ANY_RANK, "Mod(x, @other)", 28},
    {"Pow", 0, ANY_RANK,
     "Pow(<x!Abs(x)>, <@t(2)!@t(3)!@t(0.5)!@other!<?12:i32[@narrower]~0..3!x>>)"},
    {"PRelu", WIDE, ANY_RANK, "PRelu(x, @fresh)"},
    {"Max Min Sum Mean", 0, ANY_RANK, FROM_ROW, 8},
    {"Equal", 0, ANY_RANK, "Equal(<x, @other!Sign(x), @t(1)>)", 11},
    {"BitShift", UNSIGNED, ANY_RANK,
     "BitShift(x, @source @t[@narrower]~0..7, direction=<LEFT!RIGHT>)"},
    {"BitShift", SIGNED, ANY_RANK,
     "BitShift(x, @source @t[@narrower]~-2..9, direction=<LEFT!RIGHT>)", 28},
    {"Clip", 0, ANY_RANK,
     "<?11:Clip(x, <_!@scalar~-1..0>, <_!@source @t[]~positive>)!Clip(x, min=-0.5, max=@real)>"},
    {"IsNaN", FLOATS, ANY_RANK, "IsNaN(<x!Sqrt(x)>)"},
    {"IsInf", F32, ANY_RANK, "IsInf(<x!Div(@t(1), Floor(x))>, @attrs)"},
    {"Where", NUMBERS, ANY_RANK,
     "Where(<bool[@s]!const bool[@narrower]!Less(x, @other)>, <x, @other!@other, x>)"},
    {"Dropout", IEEE, ANY_RANK, "Dropout(x)"},

    {"Cast", PLAIN, ANY_RANK, "Cast(x, to=<@number!@number!bool>)"},
    {"Cast", FLOATS, ANY_RANK,
     "Cast(Cast(x, to=<float8e4m3fn!float8e4m3fnuz!float8e5m2!float8e5m2fnuz!<?23:float4e2m1!i4>>,"
     " saturate=<1!0>), to=@t)",
     21},
    {"CastLike", PLAIN, ANY_RANK, "CastLike(x, const @number[1])"},
    {"BitCast", NUMBERS, ANY_RANK, "BitCast(x, to=<i8!u8!i16!u16!i32!u32!i32!u32!i64!u64>)"},
    {"QuantizeLinear", F32, ANY_RANK, "QuantizeLinear(x, @scale, <@byte(@zero)!_>)"},
    {"QuantizeLinear DequantizeLinear", F32, WITH_AXIS,
     "<q=<u8!i8!<?21:<i16!u16!i4!u4>!u8>>> s = const f32[@n]~0.02..0.2; z = const $q[@n]~0..3; "
     "DequantizeLinear(QuantizeLinear(x, s, z, axis=@a), s, z, axis=@a)",
     13},
    {"DequantizeLinear", BYTES, ANY_RANK, "DequantizeLinear(x, @scale, <@t(@zero)!_>)"},
    {"DequantizeLinear", BYTES, WITH_AXIS,
     "<b=<2!4!16>> DequantizeLinear(x, const f32[@before (@n+$b-1)/$b, @after]~0.01..0.1, "
     "axis=@a, block_size=$b)",
     21},
    {"DynamicQuantizeLinear", 0, ANY_RANK, "q, s, z = DynamicQuantizeLinear(x)"},

    {"Conv", 0, MAP, "@conv"},
    {"ConvTranspose", 0, MAP,
     "<<g=1><m=@c>!<g=1><m=<#1,5>>!<g=@1><m=1>> ConvTranspose(x, const @t[@1,$m,@kernel]@w, "
     "<const @t[$m*$g]!_>, group=$g, <@strides!strides=[<*@r-2:2>], "
     "output_padding=[<*@r-2:<0!1>>],> @dilations @pads)"},
    {"DeformConv", 0, 4, 4,
     "<m=<#1,5>><k=<1!2>> DeformConv(x, const @t[$m,@1,$k,$k]@w, @t[@0,2*$k*$k,@2-$k+1,@3-$k+1], "
     "<_!const @t[$m]>, <_!@t[@0,$k*$k,@2-$k+1,@3-$k+1]~0..1>)"},
    {"CausalConvWithState", NARROW, 3, 3,
     "<k=<#2,4>> y, s = @op(x, const @t[@1,1,$k], <_!const @t[@1]>, <_!@t[@0,@1,$k-1]>, "
     "activation=<none!silu>)"},
    {"CausalConvWithState", NARROW, 3, 3,
     "<k=<#1,4>><d=<#2,3>> y, s = @op(x, const @t[@1,1,$k], <_!const @t[@1]>, "
     "<_!@t[@0,@1,($k-1)*$d]>, dilation=$d)",
     29},
    {"MatMul", WIDE, WITH_AXIS,
     "MatMul(<x, @source @t[@L,@c]@w!x, @t[@batch @L,@c]@w!x, const @t[@L]@w!"
     "@source @t[@c,@K]@w, x>)"},
    {"Gemm", WIDE, 2, 2,
     "<m=@c><<a=0><k=@1>!<a=0><k=@1>!<a=1><k=@0>> Gemm(x, <<b=0>@source @t[$k,$m]!"
     "<b=1>@source @t[$m,$k]>@w, <const @t[$m]!@scalar!<?11:_!const @t[1,$m]>>, transA=$a, "
     "transB=$b, <!alpha=@real,> <!beta=@real>)"},
    {"Gemm", WIDE, WITH_AXIS,
     "<m=@c><<a=0><k=@L>!<a=1><k=@K>> Gemm(x, <<b=0>@source @t[$k,$m]!<b=1>@source @t[$m,$k]>@w, "
     "<const @t[$m]!@scalar!_>, transA=$a, transB=$b, <!alpha=@real,> <!beta=@real>)",
     29},
    {"GroupedMatMul", 0, 2, 2,
     "<m=@c><g=<#1,4>> @op(x, <<b=0>@source @t[$g,@1,$m]!<b=1>@source @t[$g,$m,@1]>@w, "
     "@index[@0,<#1,3>]~0..$g-1, <_!const @t[$g,$m]>, transB=$b)"},
    {"Einsum", IEEE | INDICES, 2, 2,
     "Einsum(x, <@t[@1,@c]@w, equation='ij,jk->ik'!@t[@c,@1]@w, equation='ij,kj->ki'!"
     "equation='ij->j'!x, equation='ij,ij->i'>)"},
    {"Einsum", IEEE, 3, 3,
     "Einsum(x, <@t[@0,@c,@2]@w, equation='bij,bkj->bik'!equation='...ij->...ji'>)"},
    {"Det", 0, 2, 4, "<k=<#1,4>> Det(<x!Slice(x, [0,0], [$k,$k], [-2,-1])>)"},
    {"ConvInteger", 0, MAP,
     "<q=@byte>@groups ConvInteger(x, const $q[$m,@1/$g,@kernel], <_!@t(@zero)>, <_!$q(@zero)>, "
     "group=$g, @window)"},
    {"QLinearConv", 0, MAP,
     "<q=@byte>@groups QLinearConv(x, " QUANTIZED ", const $q[$m,@1/$g,@kernel], "
     "<0.003, $q(@zero)!const f32[$m]~0.001..0.004, const $q[$m]~0..2>, 0.1, @t(@zero), "
     "<_!const i32[$m]>, group=$g, @window)"},
    {"MatMulInteger", 0, 2, 4,
     "<q=@byte> MatMulInteger(x, @source $q[@L,@c], <_!@t(@zero)>, <_!$q(@zero)>)"},
    {"QLinearMatMul", BYTES, 2, 4,
     "<q=@byte> @op(x, " QUANTIZED ", @source $q[@L,@c], 0.003, $q(@zero), 0.1, @t(@zero))"},
    {"QGemm", 0, 2, 2,
     "<m=@c> @op(x, " QUANTIZED ", const i8[$m,@1], 0.003, i8(0), <_!const i32[$m]>, "
     "<!0.1, @t(@zero),> transB=1)"},
    {"QLinearAdd QLinearMul", 0, ANY_RANK,
     "@op(x, " QUANTIZED ", @other, " QUANTIZED ", 0.1, @t(@zero))"},
    {"QLinearSigmoid QLinearLeakyRelu", 0, ANY_RANK, "@op(x, " QUANTIZED ", " QUANTIZED ")"},
    {"QLinearGlobalAveragePool", 0, 4, 4, "@op(x, " QUANTIZED ", " QUANTIZED ")"},
    {"QLinearAveragePool", 0, 4, 4, "@op(x, " QUANTIZED ", " QUANTIZED ", @pooling)"},
    {"QLinearConcat", BYTES, WITH_AXIS,
     "@op(" QUANTIZED ", x, " QUANTIZED ", @t[@s], " QUANTIZED ", axis=@a)"},

    {"MaxPool", 0, MAP, "<y!y!<?8:y, i!y>> = MaxPool(x, @ceiling <?10:@dilations>)"},
    {"AveragePool", 0, MAP, "AveragePool(x, @ceiling <?19:@dilations> count_include_pad=<0!1>)"},
    {"LpPool", 0, MAP, "LpPool(x, @pooling p=<2!1!3>)"},
    {"GlobalAveragePool GlobalMaxPool", 0, MAP, "@op(x)"},
    {"GlobalLpPool", 0, MAP, "@op(x, p=<2!1!3>)"},
    {"MaxUnpool", 0, 4, 4,
     "y, i = MaxPool(x, kernel_shape=[2,2], strides=[2,2]); "
     "MaxUnpool(y, i, kernel_shape=[2,2], strides=[2,2])"},
    {"MaxRoiPool", 0, 4, 4,
     "MaxRoiPool(x, @t[2,5]{0,0,0,@3-1,@2-1, 0,<0!1>,<0!1>,<#1,9>,<#1,9>}, "
     "pooled_shape=[<#1,3>,<#1,3>], spatial_scale=<1!0.5>)"},
    {"RoiAlign", IEEE, 4, 4,
     "<n=<#1,3>> RoiAlign(x, " ROIS ", i64[$n]~0..@0-1, mode=<avg!max>, output_height=<#1,3>, "
     "output_width=<#1,3>, sampling_ratio=<0!2>)"},
    {"GridSample", IEEE, 4, 4,
     "GridSample(x, f32[@0,<#1,5>,@c,2]~-1.2..1.2, align_corners=<0!1>, "
     "mode=<nearest!<?20:linear!bilinear>!<?20:cubic!bicubic>>, "
     "padding_mode=<zeros!border!reflection>)"},
    {"AffineGrid", IEEE, 4, 4,
     "GridSample(x, AffineGrid(@t[@0,2,3], [@0,@1,<#2,5>,@c], align_corners=<0!1>))"},
    {"Resize", FLOATS | BYTES, 3, 4,
     "<?13:<r=_>!<r=const f32[0]>> Resize(x, $r, <f32{1,1,<*@r-2:2>}!"
     "f32{1,1,<*@r-2:<0.5!1!1.5!2!3>>}!$r, [@0,@1,<*@r-2:@c>]>, mode=<nearest!linear!linear!cubic>,"
     " coordinate_transformation_mode=<half_pixel!asymmetric!align_corners!pytorch_half_pixel>, "
     "nearest_mode=<floor!round_prefer_floor!round_prefer_ceil!ceil>, <?18:<!!!antialias=1>>)",
     11},
    {"Upsample", IEEE, 4, 4,
     "<?10:!<s=1,1,2,<2!3>> Upsample(x, <?9:f32{$s}!scales=[$s]>, mode=<nearest!linear>)>"},
    {"Col2Im", NUMBERS, 3, 3, "Col2Im(x, <[1,@2], [1,1]![@1,@2], [@1,1]![1,@1+@2-1], [1,@1]>)"},
    {"NonMaxSuppression", F32, 3, 3,
     "NonMaxSuppression(f32[@0,@2,4]~0..4, x, [<#1,5>], <_![0.3]>, <_![0.0]>, "
     "center_point_box=<0!1>)"},

    {"BatchNormalization", 0, 2, 5,
     "@op(x, const @t[@1], const @t[@1], const @t[@1], const @t[@1]~positive, <!epsilon=0.01>)"},
    {"InstanceNormalization", 0, MAP, "@op(x, const @t[@1], const @t[@1], @attrs)"},
    {"GroupNormalization", 0, MAP, "@op(x, const @t[@1], const @t[@1], num_groups=<1!2!3!@1>)", 21},
    {"LayerNormalization", 0, WITH_AXIS,
     "<y!y!y, m> = @op(x, <const @t[@L], <_!const @t[@L]>!const @t[@n,@after], axis=@a>)"},
    {"RMSNormalization", 0, WITH_AXIS, "@op(x, <const @t[@L]!const @t[@n,@after], axis=@a>)"},
    {"LpNormalization", 0, WITH_AXIS, "@op(x, axis=@a, p=<2!1>)"},
    {"MeanVarianceNormalization", F32, 4, 4, "@op(x, axes=<[0,2,3]![2,3]![1]>)", 13},
    {"MeanVarianceNormalization", FLOATS, WITH_AXIS, "@op(x, axes=[@axes], epsilon=<0.001!0.5>)",
     29},
    {"LRN", 0, 4, 4, "LRN(x, size=<3!1!2!5>, <!alpha=0.5, beta=0.6, bias=2>)"},
    {"Softmax LogSoftmax Hardmax ArgMax ArgMin LogCumSumExp", 0, WITH_AXIS, FROM_ROW},
    {"ReduceSum", WIDE, WITH_AXIS, REDUCE(13)},
    {"ReduceMean ReduceL1 ReduceL2 ReduceProd ReduceSumSquare", WIDE, WITH_AXIS, REDUCE(18)},
    {"ReduceMax ReduceMin", WIDE | BYTES, WITH_AXIS, REDUCE(18)},
    {"ReduceLogSum ReduceLogSumExp", FLOATS, WITH_AXIS, "<!x = Abs(x);>" REDUCE(18)},
    {"CumSum CumProd", WIDE, WITH_AXIS, "@op(x, @index(@a), @attrs)", 14},
    {"TopK", IEEE | INTEGERS, WITH_AXIS,
     "<k=<#1,@n>> v, i = TopK(x, <?10:[$k]!k= $k>, axis=@a, <?11:largest=<1!0>>)"},
    {"Unique", CLASSIC, WITH_AXIS, "<y!y, f!y, f, i> = Unique(x, sorted=<1!0>, <!axis=@a>)"},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", IEEE, 2, 4,
     "@op(x, @index[@0,@space]~0..@1-1, <_!const @t[@1]~positive>, reduction=<none!sum!mean>, "
     "<!ignore_index=0>)"},

    {"RNN", 0, 3, 3, "<y!y, h> = " RECURRENT("1", "")},
    {"GRU", 0, 3, 3, "<y!y, h> = " RECURRENT("3", "linear_before_reset=<0!1>, ")},
    {"LSTM", 0, 3, 3, "<y!y, h!y, h, c> = " RECURRENT("4", "<!@t[$d,@1,$h], const @t[$d,3*$h],> ")},
    {"Attention", 0, 4, 4,
     "<h=<@1!1>><n=@c> Attention(x, @t[@0,$h,$n,@3], @t[@0,$h,$n,@c], <_!_!@t[@2,$n]>, "
     "<!is_causal=1,> <!scale=0.3,> <!softcap=2>)"},
    {"Attention", 0, 4, 4,
     "<n=@c> Attention(x, @t[@0,@1,$n,@3], @t[@0,@1,$n,@c], <_!@t[@2,$n]>, <!is_causal=1,> "
     "left_window_size=<#-1,4>, right_window_size=<#-1,2>)",
     28},
    {"GroupQueryAttention", F32 | TYPE(LKS_FLOAT16), 3, 3,
     "<n=<#0,9>> y, k, v = @op(Concat(x, x, axis=2), x, x, @t[@0,1,$n,@2], @t[@0,1,$n,@2], "
     "i32[@0]~@1-1..$n+@1-1, i32($n+@1), num_heads=2, kv_num_heads=1, <!local_window_size=3,> "
     "<!softcap=2>)"},
    {"MultiHeadAttention", 0, 3, 3,
     "<n=@c> @op(x, @t[@0,$n,@2], @t[@0,$n,@c], _, <_!i32[@0,$n]~0..1>, num_heads=1)"},
    {"MatMulNBits", 0, 1, 4,
     "<n=@c><b=<2!4!8>> @op(x, const u8[$n,(@L+15)/16,2*$b], const @t[$n,(@L+15)/16], K=@L, N=$n, "
     "block_size=16, bits=$b)"},
    {"GatherBlockQuantized", TYPE(LKS_UINT8), 2, 2,
     "@op(x, i64[@c]~0..@0, const f32[@0,(@1+7)/8], block_size=16)"},
    {"SimplifiedLayerNormalization BiasGelu FastGelu", 0, 1, 4, "@op(x, const @t[@L])"},
    {"SkipLayerNormalization SkipSimplifiedLayerNormalization", 0, 2, 3,
     "<y!y, _, _, s> = @op(x, @t[@s], const @t[@L], <_!const @t[@L]>)"},
    {"FlexAttention", 0, 4, 4, "<n=@c> @op(x, @t[@0,@1,$n,@3], @t[@0,@1,$n,@c])", 26},
    {"LinearAttention", NARROW, 3, 3,
     "y, s = @op(x, @t[@s], @t[@0,@1,@c], q_num_heads=1, kv_num_heads=1, update_rule=linear)"},
    {"LinearAttention", NARROW, 3, 3,
     "<h=<#1,3>> <y, s!y, s, all> = @op(x, @t[@s], @t[@0,@1,$h*@c], q_num_heads=1, kv_num_heads=1, "
     "v_num_heads=$h, update_rule=linear)",
     29},
    {"RotaryEmbedding", F32 | TYPE(LKS_FLOAT16), 4, 4,
     "@op(x, <@t[@0,@2,@3/2], @t[@0,@2,@3/2]!const @t[9,@3/2], const @t[9,@3/2], "
     "i64[@0,@2]~0..8>, interleaved=<0!1>)"},
    {"RotaryEmbedding", F32, 4, 4, "@op(x, i64[@0,@2]~0..8, const @t[9,@3/2], const @t[9,@3/2])"},
    {"DFT", 0, 2, 2, "DFT(Unsqueeze(x, [2]), <_!@c>, <?20:1!axis=1>, <!inverse=1!onesided=1>)"},
    {"STFT", 0, 2, 2,
     "<k=<#1,@1>> STFT(Unsqueeze(x, [2]), <#1,4>, <const @t[$k]!_, $k>, onesided=<1!0>)"},
    {"HannWindow HammingWindow BlackmanWindow", FLOATS, MAP,
     "<y = @op(@L, periodic=<1!0>, output_datatype=@t); Mul(x, y)!@op(@c+2)>"},
    {"HammingWindow", FLOATS, MAP, "@op(@c+2, periodic=<1!0>, alpha=0.6, beta=0.4)", 29},
    {"MelWeightMatrix", F32, WITH_AXIS,
     "<y = @op(<#2,5>, 2*@L-2, 8000, 100.0, 3000.0); MatMul(x, y)!@op(4, 32, 8000, 0.0, 3000.0)>"},

    {"Reshape", PLAIN, ANY_RANK,
     "Reshape(x, <[-1]![0,-1]![-1,@L]![<*@A:0>,-1]![@before 1,@n,@after]![@before 2,-1,@after]!"
     "Shape(@t[@after @n,@before])>)"},
    {"Flatten", 0, WITH_AXIS, "Flatten(x, axis=@a)"},
    {"Squeeze", PLAIN, WITH_AXIS, "Squeeze(x, <?13:[@a]!axes=[@a]>)"},
    {"Unsqueeze", PLAIN, 0, TOP_RANK - 1, "<k=<#0,@r>> Unsqueeze(x, <?13:[$k]!axes=[$k]>)"},
    {"Transpose", PLAIN, WITH_AXIS, "Transpose(x, <perm=[@perm]!perm=[@perm]!>)"},
    {"Expand", PLAIN, 0, TOP_RANK - 1, "Expand(x, [<<#2,3>,<*@r:1>!@before <#1,5>,@after!@s>])"},
    {"Tile", PLAIN, WITH_AXIS, "Tile(x, [<*@r:<1!1!2!3>>])"},
    {"Concat", PLAIN, WITH_AXIS,
     "Concat(<x, x!x, @source @t[@before @c,@after]@data!@t[@before <#1,3>,@after]@data, x, x>, "
     "axis=@a)"},
    {"Split", PLAIN, WITH_AXIS,
     "<k=<#1,@n-1>><s=$k,@n-$k> a, b = Split(x, <?13:<[$s]!<?18:num_outputs=2!_>>!split=[$s]>, "
     "axis=@a)"},
    {"Slice", PLAIN, WITH_AXIS,
     "<k=<#0,@n-1>><?10:Slice(x, <[$k], [<#$k+1,@n+2>], [@a], <_![2]![3]>![-1], [-9999], [@a], "
     "[<-1!-2>]![<*@r:<0!0!1>>], [<*@r:<9999!9999!-1>>]>)!"
     "Slice(x, starts=[$k], ends=[<#$k+1,@n>], axes=[@a])>"},
    {"Pad", NUMBERS, WITH_AXIS,
     "<p=<<*2*@r:<0!0!1!2>>!<*2*@r:<0!0!0!1!-1>>>> Pad(x, <?11:[$p], <_!@scalar>!pads=[$p]>, "
     "mode=<constant!constant!edge!reflect!<?19:wrap!edge>>)"},
    {"CenterCropPad", PLAIN, WITH_AXIS, "CenterCropPad(x, [@c], axes=[@a])"},
    {"DepthToSpace", PLAIN, 4, 4, "DepthToSpace(x, blocksize=<2!2!2!3>, <?11:mode=<DCR!CRD>>)"},
    {"SpaceToDepth", PLAIN, 4, 4, "SpaceToDepth(x, blocksize=<2!2!2!3>)"},
    {"SpaceToDepth", PLAIN, 4, 4, "SpaceToDepth(x, blocksize=<2!2!2!3>, mode=CRD)", 28},
    {"Trilu", PLAIN, 2, TOP_RANK, "Trilu(x, <_!<#-2,2>>, upper=<1!0>)"},
    {"ReverseSequence", CLASSIC, 2, TOP_RANK,
     "@op(x, <i64[@1]~1..@0!i64[@0]~1..@1, batch_axis=0, time_axis=1>)"},
    {"Gather", PLAIN, WITH_AXIS, "Gather(x, @source @index[<!@c!2,3>]~@position, axis=@a)"},
    {"GatherElements", PLAIN, WITH_AXIS,
     "@op(x, @source @index[@before <#1,4>,@after]~@position, axis=@a)"},
    {"GatherND", PLAIN, WITH_AXIS,
     "@op(x, @source <i64[<#1,5>,1]~0..@0-1!i64[@0,2,1]~0..@1-1, batch_dims=1>)", 12},
    {"GatherND", PLAIN, WITH_AXIS, "@op(x, @source i32[<#1,5>,1]~0..@0-1)", 29},
    {"ScatterElements", PLAIN, WITH_AXIS,
     "@op(x, @index[@before 1,@after]~@position, @t[@before 1,@after]@data, axis=@a)"},
    {"ScatterElements", NUMBERS, WITH_AXIS,
     "@op(x, @index[@s]~@position, @t[@s]@data, axis=@a, reduction=<add!mul!<?18:<max!min>!add>>)",
     16},
    {"ScatterElements", NUMBERS, WITH_AXIS,
     "@op(x, @index[@s]~@position, @t[@s]@data, axis=@a, reduction=mean)", 29},
    {"Scatter", IEEE, WITH_AXIS,
     "<?11:!@op(x, @index[@before 1,@after]~@position, @t[@before 1,@after], axis=@a)>"},
    {"ScatterND", NUMBERS, 2, 4,
     "@op(x, i64[1,2]{<#0,@0-1>,<#0,@1-1>}, @t[1,@space]@data, <?16:reduction=<none!add!mul>>)"},
    {"ScatterND", NUMBERS, 2, 4, "@op(x, @index[5,2]~-1..0, @t[5,@space]@data, reduction=mean)",
     29},
    {"TensorScatter", PLAIN, 3, 4,
     "@op(x, @t[@batch 1,@L]@data, <_!i64[@0]~0..@K-1>, mode=<linear!circular>)"},
    {"Compress", CLASSIC, WITH_AXIS, "Compress(x, @source bool[@n], <axis=@a!>)"},
    {"NonZero", PLAIN, WITH_AXIS, "NonZero(x)"},
    {"OneHot", INDICES, 1, 4, "OneHot(<x!Mod(x, @t(4))>, <#4,9>, @float{0,1}, axis=<-1!0>)", 11},

    {"Shape", PLAIN, WITH_AXIS, "<Shape(x)!Reshape(Flatten(x, axis=@A), Shape(x))>"},
    {"Size", FLOATS, ANY_RANK, "<Size(x)!Div(x, Cast(Size(x), to=@t))>"},
    {"Constant", IEEE, ANY_RANK, "<Add(x, Constant(value=@t[@narrower]))!Constant(value=@t[@c])>"},
    {"ConstantOfShape", IEEE | INDICES, WITH_AXIS,
     "Sub(ConstantOfShape(Shape(x), value=@t{2}), x)"},
    {"EyeLike", IEEE | INDICES, 2, 2, "y = EyeLike(x, k= <#-1,1>); <!Add(x, y)>"},
    {"Range", F32 | INDICES, WITH_AXIS,
     "<Add(x, Range(@t(0), Cast(Gather(Shape(x), -1), to=@t), @t(1)))!Range(@t(9), @t(0), "
     "@t(-2))>"},

    {"If", IEEE | INDICES, WITH_AXIS,
     "y = If(<bool[]!const bool[]!Less(Size(x), 99)>, then_branch={Add(x, @other)}, "
     "else_branch={<Neg(x)!Mul(x, x)!If(bool(1), then_branch={Abs(x)}, else_branch={Neg(x)})>})",
     11},
    {"Loop", IEEE, 0, 3,
     "<<r=>y!<r=, Neg(t)>y, all> = Loop(<<#1,4>!i64[]~1..4>, bool(1), x, body={i: i64[], go: "
     "bool[], "
     "s: @t -> t = <Add(s, @other)!Tanh(Mul(s, x))>; return <Identity(go)!Less(i, 2)>, t $r})",
     11},
    {"Scan", IEEE, 2, 2,
     "y, all = Scan(@t[@1], x, num_scan_inputs=1, scan_input_directions=[<0!1>], "
     "body={s: @t, row: @t -> t = Tanh(Add(s, row)); return t, Mul(t, row)})",
     9},
    {"SequenceConstruct SequenceAt", CLASSIC, ANY_RANK, SEQUENCE_OF "SequenceAt(s, i64[]~-3..2)"},
    {"SequenceErase ConcatFromSequence", CLASSIC, 1, TOP_RANK - 1,
     SEQUENCE_OF "ConcatFromSequence(SequenceErase(s, <_!<#-3,2>>), axis=@A, new_axis=<0!1>)"},
    {"SequenceEmpty SequenceInsert", CLASSIC, ANY_RANK,
     "SequenceAt(SequenceInsert(SequenceEmpty(dtype=@t), x), <0!-1>)"},
    {"SplitToSequence SequenceLength", CLASSIC, WITH_AXIS,
     "s = SplitToSequence(x, <_!2>, axis=@a); SequenceAt(s, Sub(SequenceLength(s), 1))"},
    {"SequenceMap", IEEE, ANY_RANK,
     SEQUENCE_OF "SequenceAt(SequenceMap(s, body={item: @t -> Mul(item, x)}), 1)"},
    {"Optional OptionalGetElement", CLASSIC, ANY_RANK, "OptionalGetElement(Optional(x))"},
    {"OptionalHasElement", IEEE, ANY_RANK, "Where(OptionalHasElement(Optional(x)), x, @other)"},
    {0},
};
