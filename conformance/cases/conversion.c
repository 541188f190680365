/* Casts and quantizers: every pair of types, ties, saturation and each granularity. */
#include "conformance/generator/sweep.h"

#define FLOAT8_LIST "float8e4m3fn,float8e4m3fnuz,float8e5m2,float8e5m2fnuz"
#define TYPE_LIST                                                                                  \
    "f32,f64,f16,bf16,i8,i16,i32,i64,u8,u16,u32,u64,bool,i4,u4,i2,u2,float4e2m1,"                  \
    "float8e8m0," FLOAT8_LIST " "
#define QUANTIZED "q=u8,i8,u16,i16,u4,i4,u2,i2,float4e2m1," FLOAT8_LIST " "
#define ZERO "zero=none:_,given:`$q[$scale]` "
/* The shape of the scale for an input of [3,7,n]. */
#define GRANULARITIES                                                                              \
    "scale/axis/block=tensor:/_/_,one:1/_/_,first:3/0/_,default:7/_/_,last:$n/-1/_,"               \
    "blocks_first:`2,7,$n`/0/2,blocks_middle:`3,2,$n`/1/4,blocks_last:`3,7,($n+15)/16`/2/16 "

const struct sweep conversion_sweeps[] = {
    {"cast/pairs", "from=" TYPE_LIST "to=" TYPE_LIST "data=ordinary,bits",
     "Cast($from[37]~$data, to=$to)", .quick = 120},
    {"cast/from_float32", "to=" TYPE_LIST "data=special,halves,extreme opset=13,25",
     "opset $opset; Cast(f32[171]~$data, to=$to)", .quick = 60},
    {"cast/to_float32", "from=" TYPE_LIST "data=bits,extreme", "Cast($from[67]~$data, to=f32)"},
    {"cast/length", "from/to=u8/f32,i64/f32,bool/f32,f32/i32,f32/f16,f16/f32 " LENGTHS,
     "Cast($from[$n], to=$to)", .quick = 30},
    {"cast/saturate", "to=" FLOAT8_LIST " saturate=0,1 opset=19,24",
     "opset $opset; Cast([inf,-inf,nan,-0.0,240.0,249.0,464.0,465.0,-61440.0,1e9], to=$to, "
     "saturate=$saturate)"},
    {"cast/round_mode", "mode=up,down,nearest saturate=0,1 data=bits,special,halves",
     "Cast(f32[171]~$data, to=float8e8m0, round_mode=$mode, saturate=$saturate)"},
    {"cast_like/types", "from=f32,f64,i64 to=" TYPE_LIST "opset=21,25",
     "opset $opset; CastLike($from[19]~wide, $to[2])", .quick = 20},
    {"bit_cast/types",
     "from/to=f32/i32,u32/f32,f64/u64,i64/f64,f16/bf16,bf16/u16,i16/f16,i8/u8,bool/u8,u8/bool,"
     "float8e5m2/i8,u8/float8e8m0,float8e4m3fnuz/u8,i4/u4,u4/i4,i4/float4e2m1,float4e2m1/i4,i2/u2,"
     "u2/i2",
     "BitCast($from[3,97]~bits, to=$to)"},

    {"quantize_linear/granularity", "q=u8,i8 n=1,7,16,35 " GRANULARITIES ZERO,
     "QuantizeLinear(f32[3,7,$n], const f32[$scale]~0.004..0.02, $zero, axis=$axis, "
     "block_size=$block, output_dtype=$q)",
     .quick = 48},
    /* Dividing by a power of two is exact, so these ties are decided in any arithmetic. */
    {"quantize_linear/ties", "q=i8,u8 scale=0.25,1.0 zero=0,3",
     "QuantizeLinear(Mul(f32[3,97]~halves, $scale), $scale, $q($zero))"},
    {"quantize_linear/data",
     "q=u8,i8 data=special,halves,wide,extreme,inf,nan scale=1.0,0.1,0.0 zero=0,3",
     "QuantizeLinear(f32[3,97]~$data, $scale, $q($zero))", .quick = 40},
    {"quantize_linear/types", QUANTIZED "t=f32,f16,bf16,i32 saturate=0,1",
     "QuantizeLinear($t[5,7]~wide, $t[7]~positive, $q[7]~small, saturate=$saturate)", .quick = 30},
    {"quantize_linear/precision", "scale=f32,f16,float8e8m0 precision=_,f32,f16,bf16,f64",
     "QuantizeLinear(f32[67]~-900..900, $scale[]~positive, i16(1), precision=$precision)"},
    {"quantize_linear/length", LENGTHS, "opset 10; QuantizeLinear(f32[$n]~-1..3, 0.01)"},
    {"dequantize_linear/granularity", "q=u8,i8,i4 n=1,7,16,35 " GRANULARITIES ZERO,
     "DequantizeLinear($q[3,7,$n], const f32[$scale], $zero, axis=$axis, block_size=$block)",
     .quick = 48},
    {"dequantize_linear/types", QUANTIZED "t/out=f32/_,f16/_,bf16/_,float8e8m0/f32,f32/f16",
     "DequantizeLinear($q[5,7]~bits, $t[7]~positive, $q[7]~small, output_dtype=$out)", .quick = 30},
    /* Zero points that are all 0 need no subtracting. */
    {"dequantize_linear/known_zeros", "q=u8,i8 zeros=0x0x0,1x0x0,0x1x0,0x0x1,2x2x2 axis=0,1",
     "DequantizeLinear($q[3,3], const f32[3], $q{$zeros}, axis=$axis)"},
    {"dequantize_linear/int32", "data=ordinary,bits,extreme w=const,input",
     "DequantizeLinear($w i32[35]~$data, const f32[35], axis=0)"},
    {"dequantize_linear/length", LENGTHS, "opset 10; DequantizeLinear(u8[$n], 0.01, u8(131))"},
    {"dynamic_quantize_linear/data", SUM_DATA "n=1,171",
     "y, scale, zero = DynamicQuantizeLinear(f32[$n]~$data)"},
    {"dynamic_quantize_linear/length", LENGTHS,
     "y, scale, zero = DynamicQuantizeLinear(f32[2,$n])"},
    {0},
};
