/* Any value within a pattern may get a second reader or become an output, which is a near miss. */
#include "fuzz/graphs/recipes.h"

#define F32 TYPE(LKS_FLOAT32)
#define MEAN_OVER(v, axis) "ReduceMean(" v ", <?18:[" axis "]!axes=[" axis "]>)"
#define ROUND_TRIP(v) "DequantizeLinear(QuantizeLinear(" v ", $s, $z), $s, $z)"
#define ENCODING "<s=@scale><z=<u8(128)!i8(0)!u8(0)!i8(-5)>>"

const struct recipe pattern_recipes[] = {
    {"convolution", FLOATS, 4, 4, "y = @conv; @activation"},
    {"convolution", F32, 3, 4, "y = @conv; <!@activation>"},
    {"convolutions", F32, 4, 4, "y = @sameconv; x = @activation; y = @conv; @activation"},
    /* Wide enough for Winograd. */
    {"tiled convolution", F32, 4, 4,
     "<k=<#8,20>><m=<#8,20>> x = Conv(x, const @t[$k,@1,1,1]@w, pads=[<*4:<#0,5>>]); "
     "y = Conv(x, <const !const !>@t[$m,$k,3,3]@w, <const @t[$m]!_>, pads=[<*4:<1!1!<#0,2>>>]); "
     "<!@activation!MaxPool(Relu(y), @ceiling)>"},
    {"tiled residual", F32, 4, 4,
     "<k=<#8,20>> x = Conv(x, const @t[$k,@1,1,1]@w, pads=[<*4:<#0,5>>]); "
     "y = Add(Conv(x, const @t[$k,$k,3,3]@w, const @t[$k], pads=[1,1,1,1]), x); <!@activation>"},
    {"normalized convolution", F32, 4, 4,
     "y = @conv; y = BatchNormalization(y, const @t[$m], const @t[$m], const @t[$m], "
     "const @t[$m]~positive); <!@activation>"},
    {"scaled convolution", F32, 4, 4,
     "y = @conv; y = <Add!Mul!Sub!Div>(y, const @t[<$m,1,1!1,$m,1,1!1!>]~positive); "
     "<!@activation>"},
    {"residual", F32, 3, 4,
     "y = @sameconv; y = <Add(y, x)!Add(x, y)!Sub(x, y)!Mul(y, @other)>; <!@activation>"},
    {"padded convolution", F32, 4, 4,
     "x = Pad(x, [0,0,<*2:<#0,2>>,0,0,<*2:<#0,2>>], <_!@t(0)!@t(0.5)!@t(-0.0)!mode=edge>); "
     "<@conv!MaxPool(x, @pooling)!AveragePool(x, @pooling)>",
     11},
    {"pooled convolution", F32, 4, 4,
     "y = @conv; y = @activation; <MaxPool!MaxPool!AveragePool>(y, @ceiling)"},
    {"pool", FLOATS, 3, 4, "y = <MaxPool!AveragePool>(x, @ceiling); <!@activation>"},
    {"branches", F32, 4, 4,
     "a = @sameconv; y = @sameconv; y = Concat(a, @activation, <!x,> axis=<1!1!1!2!3>); "
     "<!Relu(y)>"},
    {"halves", F32, 4, 4,
     "<k=<#1,@1-1>> a, y = Split(x, [$k,@1-$k], axis=1); Concat(@activation, a, axis=1)", 13},
    {"upsampling", F32, 4, 4,
     "y = Resize(x, _, f32{1,1,2,2}, mode=<nearest!linear>); <@activation!x = y; @conv>", 13},
    {"pixel shuffle", F32, 4, 4,
     "y = Conv(x, const @t[4*<#1,5>,@1,3,3]@w, pads=[1,1,1,1]); "
     "DepthToSpace(<y!@activation>, blocksize=2, mode=<DCR!CRD>)",
     11},
    {"gate", F32, 4, 4,
     "y = Conv(GlobalAveragePool(x), const @t[@1,@1,1,1]@w); Mul(x, <Sigmoid!HardSigmoid>(y))"},
    {"descriptors", F32, 3, 4,
     "<!x = @sameconv;> Div(x, <Add(ReduceL2(x, <?18:[1]!axes=[1]>), @t(0.01))!"
     "ReduceL2(x, <?18:[@a]!axes=[@a]>)>)"},
    {"scores", F32, 4, 4, "y = @conv; Softmax(y, axis=<1!1!3>)"},
    {"channels last", F32, 4, 4,
     "y = Transpose(x, perm=[0,2,3,1]); <!y = MatMul(y, const @t[@1,@c]@w);> "
     "Transpose(@activation, perm=<[0,3,1,2]![0,3,1,2]![0,3,2,1]>)"},
    {"head", F32, 3, 4,
     "<m=@c> y = Gemm(Flatten(GlobalAveragePool(x)), const @t[$m,@1], const @t[$m], transB=1); "
     "<!@activation>"},
    {"affine", FLOATS, 2, 5, "y = Add(Mul(x, @channels), @channels); <!@activation>"},
    {"elementwise", FLOATS, 0, TOP_RANK,
     "y = <Add!Mul!Sub>(x, @other); y = @activation; <!<Add!Mul!Sub>(<y, x!@other, y>)>"},
    {"activation", FLOATS, 0, TOP_RANK, "y = x; @activation"},
    {"linear", FLOATS, 2, 4,
     "<m=@c> y = MatMul(x, const @t[@L,$m]@w); y = Add(<y, const @t[$m]!const @t[$m], y!"
     "y, const @t[@K,1]>); <!@activation>"},
    {"gelu", F32, 1, 4,
     "<!x = MatMul(x, const @t[@L,@c]@w);> e = Add(Erf(Div(x, @t(<1.4142135!1.4142135!1.5>))), "
     "@t(1)); <Mul(Mul(x, e), @t(0.5))!Mul(Mul(x, @t(0.5)), e)>",
     9},
    {"layer norm", F32, 2, 4,
     "d = Sub(x, " MEAN_OVER("x", "@r-1") "); v = " MEAN_OVER(
         "<Pow(d, @t(2))!Mul(d, d)>", "@r-<1!1!2>") "; y = Div(d, Sqrt(Add(v, @t(0.00001)))); "
                                                    "<!Add(Mul(y, const @t[@L]), const @t[@L])>"},
    {"normalized residual", F32, 2, 3,
     "LayerNormalization(Add(x, @other), const @t[@L], const @t[@L])", 17},
    {"attention", F32, 3, 4,
     "<n=@c> s = MatMul(x, <@t[@batch @L,$n]!Transpose(@t[@batch $n,@L], "
     "perm=<[0,2,1]![0,1,3,2]>)>); <!s = <Mul!Div>(s, @t(0.35));> <!s = Add(s, @t[<$n!@K,$n>]);> "
     "MatMul(Softmax(s, axis=<-1!-1!-2>), @t[@batch $n,@c])",
     13},
    {"heads", F32, 3, 3,
     "<h=<1!2!3>> y = Transpose(Reshape(MatMul(x, const @t[@2,$h*@c]@w), [0,0,$h,-1]), "
     "perm=[0,2,1,3]); <!MatMul(y, Transpose(y, perm=[0,1,3,2]))>"},
    {"quantized convolution", F32, 4, 4,
     ENCODING "<m=@c> y = Conv(" ROUND_TRIP("x") ", DequantizeLinear(const i8[$m,@1,@kernel], "
                                                 "<0.003, i8(0)!const f32[$m]~0.001..0.004, "
                                                 "axis=0>), @window); <!y = Relu(y);>" ENCODING
                                                 "<QuantizeLinear(y, $s, $z)!" ROUND_TRIP("y") ">",
     13},
    {"quantized layer", F32, 2, 3,
     ENCODING "<m=@c> w = DequantizeLinear(const i8[@L,$m], <0.003!const f32[$m]~0.001..0.004>); "
              "x = " ROUND_TRIP("x") "; y = <MatMul(x, w)!Gemm(x, w, const f32[$m])>; "
                                     "<!y = Relu(y);>" ENCODING ROUND_TRIP("y"),
     13},
    {"quantized step", F32, 4, 4,
     ENCODING "x = " ROUND_TRIP("x") "; o = " ROUND_TRIP(
         "Neg(x)") "; "
                   "y = <Add(x, o)!Mul(o, x)!Concat(x, o, axis=1)!MaxPool(x, @pooling)!"
                   "AveragePool(x, @pooling)!GlobalAveragePool(x)!Sigmoid(x)!Transpose(x)>; "
                   "<!y = Relu(y);> <!" ENCODING ">" ROUND_TRIP("y"),
     13},
    {"quantized product", F32, 2, 3,
     "q, s, z = DynamicQuantizeLinear(x); y = MatMulInteger(q, const i8[@L,@c], z, i8(0)); "
     "Mul(Cast(y, to=f32), Mul(s, 0.004))",
     11},
    {"integer convolutions", F32, 4, 4,
     ENCODING "<m=@c> q = QuantizeLinear(x, $s, $z); q = QLinearConv(q, $s, $z, "
              "const i8[$m,@1,@kernel], 0.003, i8(0), 0.05, $z, const i32[$m], @window); "
              "<!q = MaxPool(q, @pooling);> <!DequantizeLinear(q, 0.05, $z)>",
     12},
    {0},
};
