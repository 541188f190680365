/* The operators that ONNX Runtime's exporters write for language models. */
#include "conformance/generator/sweep.h"

#define NARROW_TYPES "t=f32,f16,bf16 "
#define BLOCKS "(($k+$block-1)/$block)"
#define NBITS(rest)                                                                                \
    "com.microsoft.MatMulNBits($t[$m,$k], const u8[$n," BLOCKS ",$block*$bits/8], "                \
    "const $t[$n," BLOCKS "], " rest ", K=$k, N=$n, block_size=$block, bits=$bits)"
#define ZEROS                                                                                      \
    "zeros=none:_,packed:`const u8[$n,(" BLOCKS "*$bits+7)/8]`,float:`const $t[$n," BLOCKS "]` "
#define GQA "y, k, v = com.microsoft.GroupQueryAttention("
#define CACHES "$t[2,$shared,$past,8], $t[2,$shared,$past,8], "
#define HEADS "num_heads=4, kv_num_heads=$shared"

const struct sweep decoder_sweeps[] = {
    {"matmul_nbits/tile",
     "t=f32 bits=2,4,8 block=16,32 m=1,2,7,13 n=1,7,8,9,31,33,65,130 "
     "k=1,13,16,63,64,130,257,520 " ZEROS,
     NBITS("$zeros"), .quick = 400},
    {"matmul_nbits/types", FLOAT_TYPES "bits=4,8 block=32,128 m=1,5 n=19 k=300 " ZEROS,
     NBITS("$zeros, _, const $t[$n]"), .quick = 48},
    {"matmul_nbits/long_sum", "t=f32 bits=4 block=256 m=1,2 n=3 k=16384,16400,33000", NBITS("_")},
    {"matmul_nbits/rows", "t=f32 bits=4 block=16 m=scalar:,`2,3`,300,0 n=35 k=20", NBITS("_")},
    {"matmul_nbits/data", SUM_DATA "m=1,7 w=const,input",
     "com.microsoft.MatMulNBits(f32[$m,40], $w u8[9,2,16], $w f32[18]~$data, K=40, N=9, "
     "block_size=32)"},
    {"matmul_nbits/groups", "t=f32 bits=4 block=16 m=2 n=5 k=32", NBITS("_, const i32[32]~0..1")},
    {"gather_blocks/tables",
     "q/bits/n/z=u8/4/20/2,u8/8/40/3,u8/2/10/1,i4/4/40/3,u4/4/40/3 zeros=none:_,given:`const "
     "$q[7,$z]` t=f32,f16",
     "Relu(com.microsoft.GatherBlockQuantized(const $q[7,$n], i64[2,5]~-8..7, const $t[7,3], "
     "$zeros, bits=$bits, block_size=16))"},

    {"group_query/prompt", "q=1,2,7,13,100 shared=1,2,4 past=0 t=f32 causal=0,1",
     GQA "$t[2,$q,32], $t[2,$q,$shared*8], $t[2,$q,$shared*8], " CACHES
         "i32[2]~0..$q-1, i32($q), " HEADS ", causal=$causal)"},
    {"group_query/step", "q=1,3 shared=1,2,4 past=1,7,16,33,130,300 window=-1,4 " FLOAT_TYPES,
     GQA "$t[2,$q,32], $t[2,$q,$shared*8], $t[2,$q,$shared*8], " CACHES
         "i32[2]~$q-1..$past+$q-1, i32($past+$q), " HEADS ", local_window_size=$window)",
     .quick = 120},
    {"group_query/fixed_cache", "q/total=3/3,1/5,2/9 shared=2 past=9 t=f32,f16",
     GQA "$t[2,$q,32], $t[2,$q,16], $t[2,$q,16], " CACHES
         "i32[2]~$q-1..$total-1, input i32{$total}, " HEADS ")"},
    {"group_query/rotary",
     "q/past=5/0,1/6,3/6 shared=1,2 pairs=2,4 interleaved=0,1 "
     "positions=none:_,given:`i64[2,$q]~0..8` " NARROW_TYPES,
     GQA "$t[2,$q,(4+2*$shared)*8], _, _, " CACHES
         "i32[2]~$q-1..$past+$q-1, i32($past+$q), const $t[9,$pairs], const $t[9,$pairs], "
         "$positions, " HEADS ", do_rotary=1, rotary_interleaved=$interleaved)",
     .quick = 72},
    {"group_query/scores",
     "q=1,6 shared=2 past=17 t=f32 "
     "bias=none:_,heads:`f32[1,4,$q,17+$q]`,samples:`f32[2,1,$q,17+$q]` "
     "sink/smooth=none:_/0,zero:_/1,given:`const f32[4]`/0 cap=0,1.5",
     GQA "$t[2,$q,32], $t[2,$q,16], $t[2,$q,16], " CACHES
         "i32[2]~$q..$past+$q-1, i32($past+$q), _, _, _, $bias, $sink, " HEADS
         ", smooth_softmax=$smooth, softcap=$cap, scale=0.3)"},
    {"group_query/no_cache", "q=1,5",
     "com.microsoft.GroupQueryAttention(f32[1,$q,32], f32[1,$q,8], f32[1,$q,8], _, _, i32{$q-1}, "
     "i32($q), num_heads=4, kv_num_heads=1)"},
    {"group_query/out_of_range", "last/rows=-1/9,4/9,3/3",
     "com.microsoft.GroupQueryAttention(f32[1,1,6], _, _, f32[1,1,3,2], f32[1,1,3,2], input "
     "i32{$last}, i32(4), const f32[$rows,1], const f32[$rows,1], num_heads=1, kv_num_heads=1, "
     "do_rotary=1)",
     .traits = SWEEP_REFUSED},

    {"multi_head/masks",
     "q=1,5 past=0,4 causal=0,1 bias=none:_,given:`const $t[2*(8+8+3)]` t=f32,f16 "
     "padding=none:_,lengths:`i32[2]~0..9`,keys:`i32[2,$past+$q]~0..1`,queries:`i32[2,$q,$past+$q]~"
     "0..1` "
     "scores=none:_,given:`$t[1,2,$q,$past+$q]`",
     "y, k, v = com.microsoft.MultiHeadAttention($t[2,$q,16], $t[2,$q,16], $t[2,$q,6], $bias, "
     "$padding, $scores, $t[2,2,$past,8], $t[2,2,$past,3], num_heads=2, unidirectional=$causal)",
     .quick = 120},
    {"multi_head/cross", "q=1,7 keys=flat:`2,19,16`,split:`2,2,19,8` " FLOAT_TYPES,
     "com.microsoft.MultiHeadAttention($t[2,$q,16], $t[$keys], $t[$keys], const $t[48], "
     "num_heads=2, scale=0.2)"},

    {"ort_rotary/layouts",
     "x/heads/part=split:`2,3,5,20`/0/0,packed:`2,5,60`/0/0,partial:`2,5,72`/3/20 interleaved=0,1 "
     "positions=listed:`i64[2,5]~0..10`,first:`i64[1]~0..6` " FLOAT_TYPES,
     "com.microsoft.RotaryEmbedding($t[$x], $positions, const $t[11,10], const $t[11,10], "
     "interleaved=$interleaved, num_heads=$heads, rotary_embedding_dim=$part)"},

    {"simplified_norm/lengths", "n=1,7,16,67 axis=-1,1 " FLOAT_TYPES,
     "y, inverse = SimplifiedLayerNormalization($t[2,3,$n], const $t[$n], axis=$axis)"},
    {"skip_norm/forms",
     "op/rest=plain:SkipLayerNormalization/_,full:SkipLayerNormalization/`const $t[$n], const "
     "$t[$n]`,"
     "simplified:SkipSimplifiedLayerNormalization/_,biased:SkipSimplifiedLayerNormalization/`const "
     "$t[$n]` "
     "n=1,17,67 skip=same:2,shared:1 outputs=one:y,sum:`y, _, _, s`,all:`y, m, i, s` t=f32,f16,f64",
     "$outputs = com.microsoft.$op($t[2,3,$n], $t[$skip,3,$n], const $t[$n], $rest, epsilon=1e-5)",
     .quick = 100},
    {"ort_gelu/forms",
     "op/bias=Gelu/,QuickGelu/,FastGelu/,biased:FastGelu/`const f32[19]`,BiasGelu/`const "
     "f32[19]` " DATA,
     "com.microsoft.$op(f32[3,19]~$data, $bias)"},

    /* A single row is always read in place, and more rows are under off=pack. */
    {"matmul/in_place", "m=1,2,7 k=1,7,8,9,33,257 n=1,7,9,33,130 " NARROW_TYPES,
     "a = $t[$m,$k]; MatMul(a, const $t[$k,$n]); Gemm(a, const $t[$n,$k], transB=1)", .quick = 200},
    {"matmul/one_row", "k/n=5/4100,16385/9,33000/2 w=const,input",
     "a = f32[1,$k]; MatMul(a, $w f32[$k,$n]); Gemm(a, $w f32[$n,$k], transB=1)"},
    {"matmul/cast_weights", "m=1,7 t=f16,bf16 n=5,33",
     "MatMul(f32[$m,19], Transpose(Cast(const $t[$n,19], to=f32)))"},
    {"matmul/quantized_weights",
     "q=i8,u8,i4,u4 m=1,7 k=13,64,300 n=1,9,34,130 t=f32,f16 "
     "shape/axis/block=whole:/1/0,columns:$n/1/0,rows:$k/0/0,blocks:`($k+7)/8,$n`/0/8,"
     "long:`($k+127)/128,$n`/0/128,odd:`($k+11)/12,$n`/0/12 zeros=none:_,given:`const $q[$shape]`",
     "MatMul(f32[2,$m,$k], DequantizeLinear(const $q[$k,$n], const $t[$shape], $zeros, "
     "axis=$axis, block_size=$block, output_dtype=f32))",
     .quick = 240},
    {0},
};
