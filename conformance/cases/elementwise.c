/* Elementwise operators: every type, vector tails, special values in each lane, and broadcasts. */
#include "conformance/generator/sweep.h"

#define FUNCTIONS                                                                                  \
    "Abs,Neg,Sign,Reciprocal,Sqrt,Floor,Ceil,Round,Exp,Log,Erf,Sin,Cos,Tan,Asin,Acos,Atan,Sinh,"   \
    "Cosh,Tanh,Asinh,Acosh,Atanh,"
#define ACTIVATIONS                                                                                \
    "Relu,Sigmoid,Softplus,Softsign,HardSwish,Mish,LeakyRelu,ThresholdedRelu,Elu,Celu,Selu,"       \
    "HardSigmoid,Swish,Gelu,Shrink "
#define GATED_UNITS                                                                                \
    "op/attribute=swish:SwiGLU/`alpha=_`,steep:SwiGLU/`alpha=1.7`,erf:GeGLU/`approximate=_`,"      \
    "tanh:GeGLU/`approximate=tanh` "
#define UNARY "op=" FUNCTIONS ACTIVATIONS
/* Beyond DATA: every exponent, ties, and the ranges where functions bend, saturate and overflow. */
#define UNARY_DATA                                                                                 \
    "data=ordinary,small,wide,zeros,denormal,nan,inf,special,bits,halves,extreme,bend:-10..10,"    \
    "overflow:-110..110 "
#define ARITHMETIC "Add,Sub,Mul,Div,Pow,Max,Min"
#define COMPARISONS "Equal,Less,Greater,LessOrEqual,GreaterOrEqual"
/* Pairs of shapes, from none broadcast to both. */
#define BROADCASTS                                                                                 \
    "a/b=same:`2,3,$n`/`2,3,$n`,scalar_b:`2,3,$n`/``,scalar_a:``/`2,3,$n`,one:`3,$n`/`1,1,1`,"     \
    "row:`2,3,$n`/`$n`,row_a:`$n`/`2,3,$n`,column:`2,3,$n`/`3,1`,column_a:`2,3,1`/`2,3,$n`,"       \
    "outer:`3,1`/`1,$n`,middle:`2,3,$n`/`2,1,$n`,channel:`2,$n,3,5`/`$n,1,1`,"                     \
    "sample:`2,$n,3,5`/`2,$n,1,1`,pixel:`2,$n,3,5`/`2,1,3,5`,plane:`1,$n,3,5`/`3,5`,"              \
    "crossed:`2,1,3,1,$n`/`4,1,2,1`,changing:`2|1,1|3,$n`/`1|2,3|1,1` "
/* Opset 6 lays B over a run of A's axes. */
#define OLD_BROADCASTS                                                                             \
    "b/broadcast/axis=same:2x3x4/0/_,scalar:/1/_,suffix:3x4/1/_,middle:3/1/1,first:2x1/1/0 "

const struct sweep elementwise_sweeps[] = {
    {"unary/length", UNARY LENGTHS, "$op(f32[$n]~-4..4)", .quick = 120},
    {"unary/data", UNARY UNARY_DATA, "$op(f32[3,97]~$data)", .quick = 266},
    /* NaN and zeros both in whole vectors and in the tail. */
    {"unary/lanes", UNARY, "$op(Where(bool[31], f32[31]~zeros, nan))"},
    {"unary/types", UNARY FLOAT_TYPES, "$op($t[5,7]~-1.5..3)"},
    {"unary/shape", UNARY "shape=scalar:,2x0x3,2x19x3x5,1x3|8x5|2x7", "$op(f32[$shape])",
     .quick = 38},
    {"unary/integers", "op=Abs,Sign,Erf,Shrink,BitwiseNot " INTEGER_TYPES "data=small,extreme",
     "$op($t[37]~$data)", .quick = 40},
    {"unary/signed", "op=Neg,Relu t=i8,i16,i32,i64 data=ordinary,extreme", "$op($t[37]~$data)"},
    {"not/length", LENGTHS, "Not(bool[$n])"},
    {"near_zero/data",
     "op=Expm1,Log1p data=ordinary,wide,denormal,special,extreme,bits " FLOAT_TYPES,
     "opset 29; $op($t[171]~$data)"},
    {"near_zero/length", "op=Expm1,Log1p " LENGTHS, "opset 29; $op(f32[$n])"},
    {"gated_unit/data", GATED_UNITS DATA FLOAT_TYPES,
     "opset 29; $op($t[3,57]~$data, $t[3,57]~$data, $attribute)"},
    {"gated_unit/halves", GATED_UNITS LENGTHS,
     "opset 29; a, b = Split(MatMul(f32[3,5], const f32[5,2*$n]), [$n,$n], axis=1); $op(a, b, "
     "$attribute)"},
    {"activation/alpha",
     "op=LeakyRelu,ThresholdedRelu,Elu,Celu,Swish alpha=-0.5,0.1,1.7 "
     "data=special,halves,bend:-10..10",
     "$op(f32[171]~$data, alpha=$alpha)"},
    {"leaky_relu/flat", "data=special,negative", "LeakyRelu(f32[171]~$data, alpha=0.0)"},
    {"selu/attributes", "alpha=_,2.0 gamma=_,-3.0",
     "Selu(f32[35]~-4..4, alpha=$alpha, gamma=$gamma)"},
    {"hard_sigmoid/attributes", "alpha=_,0.16666667,-1.0 beta=_,0.0 data=special,zeros,halves",
     "HardSigmoid(f32[171]~$data, alpha=$alpha, beta=$beta)"},
    {"shrink/attributes", "t=f32,i8,u32 bias=0.0,1.5 lambd=0.0,2.0",
     "Shrink($t[35]~small, bias=$bias, lambd=$lambd)"},
    {"gelu/tanh_data", UNARY_DATA, "Gelu(f32[3,97]~$data, approximate=tanh)"},
    {"gelu/tanh_length", LENGTHS, "Gelu(f32[$n]~-4..4, approximate=tanh)"},
    {"gelu/tanh_types", FLOAT_TYPES, "Gelu($t[35]~-4..4, approximate=tanh)"},

    {"clip/bounds",
     "low=none:_,zero:0.0,minus_zero:-0.0,-0.5,crossed:2.0,nan:nan,empty:f32[0],input:f32[] "
     "high=none:_,zero:0.0,0.5,inf:inf,nan:nan,input:f32[1] data=special,zeros",
     "Clip(f32[171]~$data, $low, $high)", .quick = 48},
    {"clip/length", LENGTHS, "Clip(f32[$n]~-8..8, 0.0, 6.0)"},
    {"clip/types", NUMBER_TYPES "low=none:_,one:`$t(1)` high=none:_,two:`$t(2)`",
     "Clip($t[35]~small, $low, $high)", .quick = 24},
    {"clip/attributes", FLOAT_TYPES "min=_,-0.5 max=_,0.25",
     "opset 6; Clip($t[171]~special, min=$min, max=$max)"},
    {"prelu/slope", "slope=scalar:,1,$n,3x1x1,2x3x5x1 n=1,7,17 w=const,input data=ordinary,special",
     "PRelu(f32[2,3,5,$n]~$data, $w f32[$slope])", .quick = 30},
    {"prelu/channels", LENGTHS, "PRelu(f32[2,$n,3,5], const f32[$n,1,1])"},
    {"prelu/types", "t=f32,f64,f16,bf16,i32,i64,u32,u64", "PRelu($t[3,9]~wide, $t[9]~wide)"},
    {"prelu/opset_6", FLOAT_TYPES "slope=1,3 shape=2x3,2x3x3,2x3x4x3",
     "opset 6; PRelu($t[$shape], const $t[$slope])"},
    {"dropout/inference", FLOAT_TYPES "opset=7,10,13", "opset $opset; y, mask = Dropout($t[3,5])"},
    {"dropout/is_test", FLOAT_TYPES, "opset 6; y, mask = Dropout($t[3,5], is_test=1)"},
    {"dropout/inputs", "ratio/training=0.5/0,0.0/0,0.0/1 t=f32,float8e5m2",
     "Dropout($t[3,5], $ratio, bool($training), seed=3)"},

    {"binary/broadcast", "op=" ARITHMETIC ",Less " BROADCASTS LENGTHS "w=const,input",
     "$op(f32[$a]~positive, $w f32[$b])", .quick = 400},
    {"binary/data",
     "op=" ARITHMETIC "," COMPARISONS " " DATA "other=ordinary,zeros,special,small "
     "order=first:`x,y`,second:`y,x`",
     "x = f32[3,97]~$data; y = f32[97]~$other; $op($order)", .quick = 150},
    {"binary/self", "op=" ARITHMETIC "," COMPARISONS, "x = f32[171]~special; $op(x, x)"},
    {"binary/types", "op=Add,Sub,Mul,Max,Min," COMPARISONS " " NUMBER_TYPES "data=small,extreme",
     "$op($t[3,19]~$data, $t[19]~$data)", .quick = 120},
    {"binary/opset_6", "op=Add,Sub,Mul,Div,Pow,Equal,Less,Greater t=f32,f64 " OLD_BROADCASTS,
     "opset 6; $op($t[2,3,4]~small, $t[$b]~small, broadcast=$broadcast, axis=$axis)", .quick = 40},
    {"div/types", NUMBER_TYPES "data=ordinary,extreme", "Div($t[3,19]~$data, $t[19]~positive)"},
    {"div/negative", "t=i8,i16,i32,i64 op=Div,Mod", "$op($t[19,1]~extreme, $t{-1,-2,-7})"},
    {"div/by_zero", "t=i8,i64,u32 op=Div,Mod", "$op($t[3], input $t{1,0,1})",
     .traits = SWEEP_REFUSED},
    {"mod/types", NUMBER_TYPES "fmod=0,1", "Mod($t[3,19]~wide, $t[19]~positive, fmod=$fmod)"},
    {"mod/signs", "t=f32,i32 fmod=0,1", "Mod($t[19,1]~-9..9, $t{-4,-3,3,4}, fmod=$fmod)"},
    {"mod/special", "fmod=0,1",
     "Mod(f32[171,1]~special, [0.0,-0.0,inf,-inf,nan,0.25], fmod=$fmod)"},
    {"pow/constant", "y=-2.0,-1.0,-0.5,0.0,0.5,1.0,2.0,3.0,4.0,2,3 data=special,wide,positive",
     "Pow(f32[171]~$data, $y)"},
    {"pow/types", "x=f32,f64,f16,bf16,i32,i64 " NUMBER_TYPES, "Pow($x[3,9]~1..5, $t[9]~small)",
     .quick = 36},
    {"pow/negative_base", "x=f32,i32,i64 y=f32,i64", "Pow($x[9,1]~-3..-1, $y{-3,-2,0,1,2,3,41})"},
    {"pow/zero_base", "t=i32,i64", "Pow(input $t{1,0}, $t(-1))", .traits = SWEEP_REFUSED},
    {"variadic/count",
     "op=Sum,Mean,Max,Min " FLOAT_TYPES
     "inputs=1:x,2:`x,y`,3:`y,z,x`,14:`z,z,y,x,y,x,z,y,x,x,y,z,x,y`",
     "x = $t[2,3,9]; y = $t[3,1]; z = $t[9]; $op($inputs)", .quick = 32},
    {"variadic/data", "op=Sum,Mean,Max,Min " DATA, "$op(f32[171]~$data, f32[171], f32[171]~$data)"},

    {"equal/bool", LENGTHS, "Equal(bool[2,$n], bool[$n])"},
    {"logic/broadcast", "op=And,Or,Xor n=1,17 " BROADCASTS, "$op(bool[$a], bool[$b])", .quick = 24},
    {"logic/opset_6", "op=And,Or,Xor " OLD_BROADCASTS,
     "opset 6; $op(bool[2,3,4], bool[$b], broadcast=$broadcast, axis=$axis)"},
    {"bitwise/types", "op=BitwiseAnd,BitwiseOr,BitwiseXor " INTEGER_TYPES,
     "$op($t[3,1,9]~bits, $t[2,9]~bits)"},
    {"bit_shift/types", "t=u8,u16,u32,u64 direction=LEFT,RIGHT",
     "BitShift($t[5,1]~bits, $t[70]~ramp, direction=$direction)"},
    {"bit_shift/signed", "t=i8,i16,i32,i64 direction=LEFT,RIGHT",
     "opset 28; BitShift($t[5,1]~bits, $t[200]~-3..67, direction=$direction)"},
    {"is_nan/types",
     "op=IsNaN,IsInf t=f32,f64,f16,bf16,float8e4m3fn,float8e4m3fnuz,float8e5m2,"
     "float8e5m2fnuz",
     "$op($t[171]~special)"},
    {"is_inf/signs", "negative=0,1 positive=0,1",
     "IsInf(f32[171]~inf, detect_negative=$negative, detect_positive=$positive)"},
    {"where/broadcast", BROADCASTS LENGTHS "x/y=`$a`/`$b`,`$b`/``,``/`$b`",
     "Where(bool[$a], f32[$x]~special, f32[$y])", .quick = 48},
    {"where/mask", BROADCASTS "n=9,33", "Where(bool[$b], f32[$a], -inf)"},
    {"where/types", "t=f32,f64,f16,bf16,i8,i16,i32,i64,u8,u16,u32,u64,bool",
     "Where(bool[3,1], $t[3,9]~bits, $t[9]~bits)"},
    {0},
};
