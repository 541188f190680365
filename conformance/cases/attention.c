/* Attention, its linear form and rotary embedding: head layouts, masks and caches. */
#include "conformance/generator/sweep.h"

const struct sweep attention_sweeps[] = {
    {"attention/tile", "q=1,2,5,6,7,13,65 keys=1,2,7,8,9,15,16,17,33,67 size=1,8,17 causal=0,1",
     "Attention(f32[1,2,$q,$size], f32[1,2,$keys,$size], f32[1,2,$keys,$size+2], "
     "is_causal=$causal)",
     .quick = 150},
    {"attention/packed", "shared=1,2,4 scale=_,0.3 cap=0,1.5 " FLOAT_TYPES,
     "Attention($t[2,5|3,4*6], $t[2,7|9,$shared*6], $t[2,7|9,$shared*3], q_num_heads=4, "
     "kv_num_heads=$shared, scale=$scale, softcap=$cap)"},
    {"attention/mask",
     "mask=bool,f32,i32 shape=5x9,1x9,2x1x1x9,2x3x5x9,3x5x9,5x7 causal=0,1 stage=0..3",
     "y, _, _, scores = Attention(f32[2,3,5,4], f32[2,3,9,4], f32[2,3,9,4], $mask[$shape], "
     "is_causal=$causal, softcap=2, qk_matmul_output_mode=$stage)",
     .quick = 72},
    /* Asking for the scores, as above, leaves a node to the reference. */
    {"attention/mask_only",
     "mask=bool,f32,i32 shape=9,5x9,1x9,5x1,2x1x1x9,2x4x5x9,4x5x9,5x7 causal=0,1 shared=2,4",
     "Attention(f32[2,4,5,4], f32[2,$shared,9,4], f32[2,$shared,9,4], $mask[$shape], "
     "is_causal=$causal)"},
    {"attention/cache", "past=0,1,16,0|5 q=1,3 shared=1,2 causal=0,1",
     "y, k, v = Attention(f32[2,2,$q,8], f32[2,$shared,$q,8], f32[2,$shared,$q,5], _, "
     "f32[2,$shared,$past,8], f32[2,$shared,$past,5], is_causal=$causal)"},
    {"attention/valid_keys", "q=1,4",
     "Attention(f32[3,2,$q,8], f32[3,2,9,8], f32[3,2,9,8], _, _, _, i64[3]~1..9)"},
    {"attention/valid_causal", "q=1,4,7",
     "Attention(f32[3,2,$q,8], f32[3,2,9,8], f32[3,2,9,8], _, _, _, i64[3]~0..9, is_causal=1)"},
    {"attention/window",
     "left=_,0,2,40 right=_,0,1,40 causal=0,1 q/keys=1/9,5/9,19/7,70/70 "
     "mask=none:_,flags:`bool[$q,$keys]`,short:`f32[$q,5]`",
     "Attention(f32[2,4,$q,8], f32[2,2,$keys,8], f32[2,2,$keys,5], $mask, is_causal=$causal, "
     "left_window_size=$left, right_window_size=$right)",
     .quick = 90},
    {"attention/window_cache",
     "left=0,3 right=_,1 q=1,4 "
     "cache=past:`f32[3,2,0|6,8], f32[3,2,0|6,8]`,outside:`_, _, i64[3]~0..9`",
     "Attention(f32[3,2,$q,8], f32[3,2,9,8], f32[3,2,9,8], _, $cache, left_window_size=$left, "
     "right_window_size=$right)"},
    {"attention/data", SUM_DATA "q/k/v=q:$data/ordinary/ordinary,v:ordinary/ordinary/$data",
     "Attention(f32[1,2,7,9]~$q, f32[1,2,19,9]~$k, f32[1,2,19,9]~$v, is_causal=1)"},
    {"attention/empty", "n/q/keys=0/3/4,2/0/4,2/3/0",
     "Attention(f32[$n,2,$q,8], f32[$n,2,$keys,8], f32[$n,2,$keys,8])"},
    {"attention/long", "keys=1025,16385",
     "Attention(f32[1,1,2,4], f32[1,1,$keys,4], f32[1,1,$keys,3])"},
    {"attention/batch", "n=2,5", "Attention(f32[$n|1,2,5,8], f32[$n|1,2,7,8], f32[$n|1,2,7,8])",
     .traits = SWEEP_BATCHED},

    {"linear_attention/rules",
     "rule/decay/beta=linear/_/_,gated/`$t[2,$n,2]~-1..0`/_,by_key:gated/`$t[2,$n,10]~-1..0`/_,"
     "delta/_/`$t[2,$n,2]`,gated_delta/`$t[2,$n,2]~-1..0`/`$t[2,$n,1]` "
     "n=0,1,6 heads=2,4 past=none:_,given:`$t[2,2,5,9]` scale=_,0.3 t=f32,f16",
     "y, state = LinearAttention($t[2,$n,$heads*5], $t[2,$n,10], $t[2,$n,18], $past, $decay, "
     "$beta, q_num_heads=$heads, kv_num_heads=2, update_rule=$rule, scale=$scale)",
     .quick = 60},
    {"linear_attention/value_heads",
     "n=0,1,6 heads=2,6 past=none:_,given:`f32[2,$heads,5,3]` t=f32,f16",
     "opset 29; y, state, states = LinearAttention($t[2,$n,10], $t[2,$n,10], $t[2,$n,$heads*3], "
     "$past, "
     "$t[2,$n,$heads*5]~-1..0, $t[2,$n,$heads], q_num_heads=2, kv_num_heads=2, "
     "v_num_heads=$heads)"},

    {"rotary_embedding/layouts",
     "x/heads=split:`2,3,5,$size`/_,packed:`2,5,3*$size`/3 size=4,16,38 interleaved=0,1 "
     "part/pairs=0/`$size/2`,2/1 "
     "cache/positions=table:`const $t[11,$pairs]`/`i64[2,5]~0..10`,own:`$t[2,5,$pairs]`/_ "
     "t=f32,f16",
     "RotaryEmbedding($t[$x], $cache, $cache, $positions, interleaved=$interleaved, "
     "num_heads=$heads, rotary_embedding_dim=$part)"},
    {"rotary_embedding/out_of_range", "bad=3,-4",
     "RotaryEmbedding(f32[1,1,1,2], const f32[3,1], const f32[3,1], input i64[1,1]{$bad})",
     .traits = SWEEP_REFUSED},
    {0},
};
