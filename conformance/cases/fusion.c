/* What an engine fuses or rewrites, and the near misses that it must leave alone. */
#include "conformance/generator/sweep.h"

/* Each takes y to y. */
#define ACTIVATIONS                                                                                \
    "none:,relu:`y = Relu(y)`,relu6:`y = Clip(y, 0.0, 0.6)`,floor:`y = Clip(y, -0.3)`,"            \
    "crossed_clip:`y = Clip(y, 0.5, -0.5)`,leaky:`y = LeakyRelu(y, alpha=0.1)`,"                   \
    "steep_leaky:`y = LeakyRelu(y, alpha=-2)`,sigmoid:`y = Sigmoid(y)`,tanh:`y = Tanh(y)`,"        \
    "silu:`y = Mul(y, Sigmoid(y))`,hard_swish:`y = HardSwish(y)`,gelu:`y = Gelu(y)`,"              \
    "hard_sigmoid:`y = Mul(HardSigmoid(y), y)`,max:`y = Max(y, 0.0)`,"                             \
    "spelled_gelu:`y = Mul(Mul(y, Add(Erf(Div(y, 1.4142135)), 1.0)), 0.5)`,"                       \
    "run_time_clip:`y = Clip(y, input -0.25, input 0.5)`,twice:`y = Neg(Relu(Neg(Relu(y))))` "

/* Each makes y, of $c channels and the size of x. */
#define CONVS                                                                                      \
    "conv=3x3:`Conv(x, const f32[$c,$c,3,3], const f32[$c], pads=[1,1,1,1])`,"                     \
    "1x1:`Conv(x, const f32[$c,$c,1,1])`,"                                                         \
    "depthwise:`Conv(x, const f32[$c,1,3,3], const f32[$c], pads=[1,1,1,1], group=$c)` "

#define PRODUCTS                                                                                   \
    "product=matmul:`MatMul(x, const f32[$n,$n])`,run_time:`MatMul(x, f32[$n,$n])`,"               \
    "gemm:`Gemm(x, const f32[$n,$n], const f32[$n], transB=1)`,"                                   \
    "scaled_gemm:`Gemm(x, const f32[$n,$n], const f32[$n], alpha=0.3, beta=0.7)` "

const struct sweep fusion_sweeps[] = {
    {"fusion/conv_activation", CONVS "act=" ACTIVATIONS "c=3,16,19 data=ordinary,special,zeros",
     "x = f32[1,$c,5,13]~$data; y = $conv; $act", .quick = 300},
    {"fusion/conv_residual",
     CONVS "before=none:,relu:`y = Relu(y)` "
           "join=add:`Add(y, r)`,swapped:`Add(r, y)`,sub:`Sub(r, y)`,mul:`Mul(y, r)`,"
           "sum:`Sum(r, y, r)`,itself:`Add(y, y)` "
           "r=source:x,input:`f32[1,$c,5,7]`,weight:`const f32[1,$c,5,7]`,other_conv:$conv,"
           "activated:Tanh(x) after=none:,relu:`y = Relu(y)`,silu:`y = Mul(y, Sigmoid(y))` c=5,17",
     "x = f32[1,$c,5,7]; y = $conv; r = $r; $before; y = $join; $after", .quick = 400},
    /* Only an operand that varies by channel alone is a bias, and none folds into the weights. */
    {"fusion/conv_operand",
     CONVS "op=Add,Mul,Sub,Div,PRelu w=const,input c=5,17 "
           "shape=scalar:,channel:`$c,1,1`,channel4:`1,$c,1,1`,row:5,column:5x1,plane:5x5,"
           "sample:2x1x1x1,sample_channel:`2,$c,1,1`",
     "x = f32[2,$c,5,5]; Relu($op($conv, $w f32[$shape]))", .quick = 300},
    {"fusion/conv_grows", CONVS "c=1,9 shape=3x1x1x1,2x1x1x1x1,1x1x4x1",
     "x = f32[1,$c,1,7]; Relu(Add($conv, f32[$shape]))"},
    {"fusion/near_silu",
     CONVS "c=5,16 f=swapped:`Mul(Sigmoid(y), y)`,other:`Mul(x, Sigmoid(y))`,"
           "kept:`s = Sigmoid(y); return Mul(y, s), s`,flipped:`Mul(y, Transpose(Sigmoid(y), "
           "perm=[0,1,3,2]))`,"
           "clipped:`y = Clip(Add(y, x), -1.0, 2.0); Mul(y, Sigmoid(y))`,tanh:`Mul(y, Tanh(y))`",
     "x = f32[2,$c,7,7]; y = $conv; $f"},
    {"fusion/conv_scale",
     CONVS "c=5,17 scale=channel:`$c,1,1`,column:7,one:1 f=alone:y,shifted:`Relu(Add(Add(y, const "
           "f32[$c,1,1]), x))`",
     "x = f32[2,$c,3,7]; y = Mul($conv, const f32[$scale]); $f"},
    {"fusion/conv_batch_norm", CONVS "c=5,17 act=" ACTIVATIONS,
     "x = f32[2,$c,3,7]; y = BatchNormalization($conv, const f32[$c], const f32[$c], const "
     "f32[$c], "
     "const f32[$c]~positive); $act",
     .quick = 50},
    {"fusion/conv_pool",
     CONVS "act=none:,relu:`y = Relu(y)`,neg:`y = Neg(y)`,leaky:`y = LeakyRelu(y, alpha=-2)` "
           "op=MaxPool,AveragePool hw=4x12,5x13,6x7,7x26,2x2 c=3,16,35 data=ordinary,one_nan "
           "how=2x2:`kernel_shape=[2,2], strides=[2,2]`,overlapping:`kernel_shape=[2,2]`,"
           "ceil:`kernel_shape=[2,2], strides=[2,2], ceil_mode=1`,"
           "padded:`kernel_shape=[2,2], strides=[2,2], pads=[1,1,0,0]`,"
           "3x3:`kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]`,"
           "2x1:`kernel_shape=[2,1], strides=[2,1]`",
     "x = f32[1,$c,$hw]~$data; y = $conv; $act; $op(y, $how)", .quick = 600},
    /* A value that a fusion would swallow is also an output, or has another reader. */
    {"fusion/conv_still_needed",
     CONVS "value=a,b,s,r use=output:$value,reader:Neg($value),late:`Add($value, r)`,"
           "conv:`Conv($value, const f32[2,$c,1,1])` c=5,16",
     "x = f32[1,$c,6,8]; a = $conv; b = Add(a, const f32[$c,1,1]); s = Add(b, x); r = Relu(s); "
     "p = MaxPool(r, kernel_shape=[2,2], strides=[2,2]); u = $use; return p, u"},
    /* All of it is one fused step, whose kernel may finish only up to the value that is read again.
     */
    {"fusion/read_again",
     "of/bias=conv:`Conv(x, const f32[5,5,1,1])`/5x1x1,matmul:`MatMul(x, const f32[7,7])`/7 "
     "perm/x=0x1x2x3/1x5x3x7,0x3x1x2/1x3x7x5 value=a,b,s,r,l,h",
     "x = Transpose(f32[$x], perm=[$perm]); a = $of; b = Add(a, const f32[$bias]); s = Add(b, x); "
     "r = Relu(s); l = Clip(r, 0.1); h = Clip(l, _, 0.6); Sub(h, $value)"},
    /* A row is more than a task may hand to its expression, so boxes are narrower than the map. */
    {"fusion/long_rows",
     "of=conv:`Conv(f32[1,1,3,2111], const f32[17,1,1,3])`,matmul:`MatMul(f32[13,2], "
     "f32[2,33001])`",
     "Neg($of)"},
    {"fusion/pad_then_window",
     "pads=0x0x1x1x0x0x1x1,0x0x0x2x0x0x1x0,0x0x-1x1x0x0x1x-2,1x0x1x1x0x0x1x1,0x1x1x1x0x-1x1x1 "
     "pad=zero:,spelled_zero:0.0,negative_zero:-0.0,one:1.0,minus_inf:-inf,edge:mode=edge "
     "p=0,1 window=conv:`Conv(y, const f32[9,4,3,3], pads=[$p,$p,$p,$p])`,"
     "same:`Conv(y, const f32[9,4,3,3], auto_pad=SAME_UPPER, strides=[2,$p+1])`,"
     "max:`MaxPool(y, kernel_shape=[3,3], pads=[$p,$p,$p,$p])`,"
     "average:`AveragePool(y, kernel_shape=[3,3], pads=[$p,$p,$p,$p])`",
     "y = Pad(f32[1,4,6,7]~negative, [$pads], $pad); $window"},

    {"fusion/product_activation", PRODUCTS "act=" ACTIVATIONS "m=1,7 n=7,35 data=ordinary,one_inf",
     "x = f32[$m,$n]~$data; y = $product; $act", .quick = 250},
    {"fusion/product_operand",
     PRODUCTS "op=Add,Mul,Sub,Div order=`y, b`,`b, y` w=const,input n=7,19 "
              "shape=scalar:,row:$n,flat_row:`1,$n`,column:`$n,1`,whole:`$n,$n`,grows:`2,1,$n`",
     "x = f32[$n,$n]; y = $product; b = $w f32[$shape]; Relu($op($order))", .quick = 400},
    {"fusion/product_still_needed",
     PRODUCTS "value=a,b,g,s use=output:$value,reader:Neg($value),late:`Add($value, s)` n=7,35",
     "x = f32[9,$n]; a = $product; b = Add(a, const f32[$n]); g = Gelu(b); s = Add(g, x); "
     "return s, $use"},
    {"fusion/transposed_operand",
     "pa=0x1x2,0x2x1,1x0x2,2x1x0 pb=0x1x2,0x2x1,1x0x2,1x2x0 n=3,9 w=const,input",
     "MatMul(Transpose(f32[$n,$n,$n], perm=[$pa]), Transpose($w f32[$n,$n,$n], perm=[$pb]))"},
    {"fusion/attention", "length=1,7,17,33 heads=1,3 size=4,16,19 also=_,s,p,k",
     "x = f32[2,$length|5,$heads*$size]; w = const f32[$heads*$size,$heads*$size]~-0.3..0.3; "
     "split = [0,0,$heads,$size]; q = Transpose(Reshape(MatMul(x, w), split), perm=[0,2,1,3]); "
     "k = Transpose(Reshape(x, split), perm=[0,2,3,1]); "
     "s = Add(Mul(MatMul(q, k), 0.35), f32[2,1,1,$length|5]); p = Softmax(s); "
     "y = Reshape(Transpose(MatMul(p, q), perm=[0,2,1,3]), [0,0,-1]); return Add(y, x), $also"},
    /* More queries and keys than one block of scores holds, and what may come between the steps. */
    {"fusion/attention_blocks",
     "lead/m/n=matrix:/101/70,heads:`2,3,`/13/33,long:`1,`/97/790,wide:`1,`/14/6200 "
     "before=none:,scaled:`s = Div(s, 3.0)`,masked:`s = Add(s, f32[$m,$n])`,half:`s = Cast(Cast(s, "
     "to=10), to=1)` "
     "after=none:,guarded:`p = Where(IsNaN(p), 0.0, p)`,residual:`p = Add(p, s)`,columns:`p = "
     "Softmax(s, axis=-2)` data=ordinary,one_inf",
     "s = MatMul(f32[$lead $m,5]~$data, f32[$lead 5,$n]); $before; p = Softmax(s); $after; "
     "Tanh(MatMul(p, f32[$n,19]))",
     .quick = 48},

    {"fusion/elementwise", "first=" ACTIVATIONS "second=" ACTIVATIONS "n=1,9,35,261 keep=_,a " DATA,
     "y = Sub(f32[$n]~$data, 0.0); $first; a = y; $second; return y, $keep", .quick = 700},
    {"fusion/elementwise_broadcast",
     "a=2x3x19,3x1,19,scalar: b=2x3x19,2x1x1,3x19,1 c=2x3x19,2x1x19,3x1,scalar: w=const,input "
     "keep=_,t",
     "t = Mul(Abs(f32[$a]), $w f32[$b]); return Relu(Sub(f32[$c], t)), $keep"},
    {"fusion/long_chain", "n=5,67,1031 keep=_,b,e",
     "x = f32[$n]; a = Add(x, f32[$n]); b = Mul(a, f32[$n]); c = Sub(b, f32[$n]); "
     "d = Max(c, f32[$n]); e = Min(d, f32[$n]); f = Div(e, f32[$n]); g = Add(Tanh(f), a); "
     "h = Mul(Sigmoid(g), c); i = Add(Mul(h, 0.3), 0.7); j = Sub(Mul(i, e), Abs(d)); "
     "return Add(Add(Mul(j, f), Mul(g, h)), Add(Mul(a, c), Mul(d, x))), $keep"},
    /* Algebra that holds for real numbers, but not for rounded ones, NaN, infinities or -0. */
    {"fusion/false_identities",
     "f=plus_zero:`Add(x, 0.0)`,times_zero:`Mul(x, 0.0)`,minus_itself:`Sub(x, x)`,"
     "over_itself:`Div(x, x)`,zero_minus:`Sub(0.0, x)`,over_three:`Div(x, 3.0)`,"
     "two_sums:`Add(Add(x, 0.1), 0.7)`,two_products:`Mul(Mul(x, 0.1), 0.7)`,"
     "product_and_sum:`Add(Mul(x, 0.1), 0.7)`,root_squared:`Pow(Sqrt(x), 2.0)`,"
     "half_power:`Pow(x, 0.5)`,log_exp:Log(Exp(x)),two_reciprocals:Reciprocal(Reciprocal(x)),"
     "through_half:`Cast(Cast(x, to=f16), to=f32)`,through_int:`Cast(Cast(x, to=i32), to=f32)`,"
     "log_softmax:Log(Softmax(x)),where:`Where(Greater(x, 0.0), x, 0.0)` "
     "data=ordinary,wide,special,denormal",
     "x = f32[3,67]~$data; $f"},
    {"fusion/narrow_types", "t=f16,bf16,f64",
     "x = $t[1,5,4,7]; y = Add(Conv(x, const $t[5,5,1,1]), const $t[5,1,1]); "
     "Relu(Add(Mul(y, $t(0.3)), x))"},
    {"fusion/spelled_layer_norm", "n=1,7,16,35,1025 axis=-1,1 data=ordinary,offset keep=_,m,d",
     "x = f32[2,3,$n]~$data; m = ReduceMean(x, [$axis]); d = Sub(x, m); "
     "y = Div(d, Sqrt(Add(ReduceMean(Pow(d, 2.0), [$axis]), 1e-5))); "
     "return Add(Mul(y, const f32[$n]), const f32[$n]), $keep"},
    {0},
};
