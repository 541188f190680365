/* MatMul and Gemm: tile remainders, broadcasts, transposes and long sums. */
#include "conformance/generator/sweep.h"

#define WEIGHTS "w=const,input "
#define TRANSPOSES                                                                                 \
    "a/ta=plain:`$m,$k`/0,transposed:`$k,$m`/1 b/tb=plain:`$k,$n`/0,transposed:`$n,$k`/1 "

const struct sweep product_sweeps[] = {
    {"matmul/tile", "m=1..26 n=1..34,47..49,63..66,127..131 " WEIGHTS,
     "MatMul(f32[$m,5], $w f32[5,$n])", .quick = 1500},
    {"matmul/depth", "k=1..35,63..65,127..129,255..257,509 m/n=1/1,1/35,7/1,7/19 " WEIGHTS,
     "MatMul(f32[$m,$k], $w f32[$k,$n])"},
    {"matmul/primes", "m=1,2,29,53,97,193 k=3,31,61 n=1,37,67,139,263 " WEIGHTS,
     "MatMul(f32[$m,$k], $w f32[$k,$n])", .quick = 60},
    {"matmul/broadcast",
     "a=none:,1,3,2x1,1x3,2x3,2x1x1 b=none:,1,3,2x1,1x3,2x3,2x1x1 m/n=1/17,7/1,7/17 " WEIGHTS,
     "MatMul(f32[$a,$m,4], $w f32[$b,4,$n])"},
    {"matmul/vector", "k=1,9,33 n=1,7,17,67 batch=none:,3,2x3 " WEIGHTS,
     "v = f32[$k]; MatMul(v, $w f32[$batch,$k,$n]); MatMul($w f32[$batch,$n,$k], v); MatMul(v, v)"},
    {"matmul/constant_left", "m=1,7,17 n=1,13,33 batch=none:,3",
     "MatMul(const f32[$m,9], f32[$batch,9,$n|5])"},
    {"matmul/itself", "n=1,6,17,33", "x = f32[$n,$n]; MatMul(x, x); MatMul(x, Transpose(x))"},
    {"matmul/empty", "batch=none:,0,2 m=0,7 k=0,3,0|3,3|0 n=0,17 " WEIGHTS,
     "MatMul(f32[$batch,$m,$k], f32[$k,$n]); MatMul(f32[$batch,$m,0], $w f32[0,$n])"},
    {"matmul/changing", "m=1,7,25 k=3,16 n=5,33",
     "MatMul(f32[2|3,$m|13,$k|9], f32[$k|9,$n|17]); MatMul(f32[$m|13,$k], const f32[$k,$n])"},
    {"matmul/batch", "samples=2,7,13 rows=none:,5 n=1,19",
     "MatMul(f32[$samples|1,$rows,21], const f32[21,$n])", .traits = SWEEP_BATCHED},
    {"matmul/data",
     SUM_DATA
     "of=a:`f32[$m,9]~$data, $w f32[9,19]`,b:`f32[$m,9], $w f32[9,19]~$data` m=1,7 " WEIGHTS,
     "MatMul($of)"},
    /* A kernel that skips zeros loses the NaN that they make with these. */
    {"matmul/zero_times", "data=one_inf,one_nan a/b=a:zeros/$data,b:$data/zeros m=1,7 " WEIGHTS,
     "MatMul(f32[$m,9]~$a, $w f32[9,19]~$b)"},
    {"gemm/zero_times", "data=one_inf,one_nan a/b=a:zeros/$data,b:$data/zeros",
     "Gemm(f32[7,9]~$a, const f32[9,19]~$b)"},
    {"matmul/lane", "data=nan,inf lane=0..34", "MatMul(f32[7,3], f32[3,35]~$data@35+$lane)"},
    {"matmul/negative_zero", "m=1,7 " WEIGHTS,
     "MatMul(f32[$m,5]~1e-30..2e-30, $w f32[5,19]~-2e-30..-1e-30)"},
    /* Sums are blocked near 1,024 terms, and the chain restarts at 16,384. */
    {"matmul/long_sum",
     "k=1023,1024,1025,2049,16383,16384,16385,17409,32768,32771 m/n=1/1,1/9,7/3 "
     "data=ordinary,small,offset " WEIGHTS,
     "MatMul(f32[$m,$k]~$data, $w f32[$k,$n]~$data)", .quick = 80},
    /* Weights that outgrow the cache, under enough rows that tasks cut both. */
    {"matmul/heavy", "m=1153", "MatMul(f32[$m,290], const f32[290,290])"},
    {"matmul/types", "t=f64,f16,bf16,i32,i64,u32,u64 data=ordinary,wide",
     "MatMul($t[2,7,9]~$data, $t[9,17]~$data)"},
    {"matmul/layer",
     "a/b/w=minilm:1x16x384/384x384/const,feed_forward:1x7x256/256x1024/const,"
     "decode:1x1x768/768x768/const,scores:1x4x50x32/1x4x32x50/input,"
     "values:1x4x50x50/1x4x50x32/input",
     "MatMul(f32[$a], $w f32[$b])"},

    {"gemm/tile",
     "m=1..14,25 n=1,2,7,8,9,15,16,17,31,32,33,63,64,65,129 k=1,7,17 " TRANSPOSES WEIGHTS,
     "Gemm(f32[$a], $w f32[$b], $w f32[$n], transA=$ta, transB=$tb)", .quick = 900},
    {"gemm/addend",
     "c=none:_,scalar:`$w f32[]`,one:`$w f32[1]`,row:`$w f32[$n]`,flat_row:`$w f32[1,$n]`,"
     "column:`$w f32[$m,1]`,whole:`$w f32[$m,$n]` alpha=1,0,-0.3 beta=1,0,1.7 "
     "m/n=1/19,7/1,7/7,13/35 " WEIGHTS,
     "Gemm(f32[$m,5], const f32[$n,5], $c, alpha=$alpha, beta=$beta, transB=1)"},
    {"gemm/special_addend", "data=nan,inf,zeros beta=0,1,-2 alpha=0,1 c=19,7x19",
     "Gemm(f32[7,3]~zeros, const f32[3,19], f32[$c]~$data, alpha=$alpha, beta=$beta)"},
    {"gemm/data", SUM_DATA "m=1,7 k=9 n=19 " TRANSPOSES,
     "Gemm(f32[$a]~$data, const f32[$b], const f32[$n], alpha=0.7, transA=$ta, transB=$tb)"},
    {"gemm/empty", "m=0,7 k=0,3 n=0,17 " TRANSPOSES,
     "Gemm(f32[$a], f32[$b], f32[$n], beta=2, transA=$ta, transB=$tb)"},
    {"gemm/long_sum", "k=1025,16384,16385,32771 m/n=1/9,7/3 " TRANSPOSES,
     "Gemm(f32[$a], const f32[$b], const f32[$n], alpha=0.3, beta=0.7, transA=$ta, transB=$tb)"},
    {"gemm/ranks",
     "a/ta/c=9/0/19,9/1/1,2x7x9/0/19,2x7x9/0/2x1x19,2x9x7/1/7x1,3x1x2x9/0/3x1x2x19,2x3x9x1/1/3x1x1,"
     "0x7x9/0/19,2x1x1x1x1x2x9/0/19 b/tb=9x19/0,19x9/1 beta=1,0.5 t=f32,f16,i32 " WEIGHTS,
     "opset 29; Gemm($t[$a], $w $t[$b], $t[$c], alpha=2, beta=$beta, transA=$ta, transB=$tb)",
     .quick = 90},
    {"grouped_matmul/shapes",
     "m/s=0/2,3/0,1/1,7/2 k=0,9 n=1,67 b/tb=plain:`$k,$n`/0,transposed:`$n,$k`/1 "
     "bias=none:_,given:`$t[4,$n]` t/index=f32/i64,f64/i32,f16/i32,bf16/i64 " WEIGHTS,
     "opset 29; GroupedMatMul($t[$m,$k], $w $t[4,$b], $index[$m,$s]~0..3, $bias, transB=$tb)",
     .quick = 120},
    {"grouped_matmul/out_of_range", "bad=-1,4",
     "opset 29; GroupedMatMul(f32[1,3], const f32[4,3,2], input i64[1,1]{$bad})",
     .traits = SWEEP_REFUSED},
    {"gemm/batch", "samples=2,7,13",
     "Gemm(f32[$samples|1,33], const f32[19,33], const f32[19], transB=1)",
     .traits = SWEEP_BATCHED},
    {"gemm/types", "t=f32,f64,f16,bf16,i32,i64,u32,u64 opset=9,13",
     "opset $opset; Gemm($t[7,9], $t[17,9], $t[17], alpha=2, beta=3, transB=1)"},
    {"gemm/opset6", "c/broadcast=7x17/0,17/1",
     "opset 6; Gemm(f32[7,9], f32[9,17], f32[$c], broadcast=$broadcast)"},
    {"gemm/layer", "m=1,4 k/n=512/1000,1280/100",
     "Gemm(f32[$m,$k], const f32[$n,$k], const f32[$n], transB=1)"},
    {0},
};
