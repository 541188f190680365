/* Float and quantized products, against values worked out from the specification. */
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#define A "f32[2,2]{1,2,3,4}"
#define B "f32[2,2]{5,6,7,8}"

static void matmul_broadcasts_stacks_and_drops_a_vectors_axis(void **)
{
    expect_outputs("MatMul(" A ", " B ")", "f32[2,2]{19,22,43,50}");
    expect_outputs("MatMul([1.0,10.0], " A "); MatMul(" A ", [1.0,10.0])",
                   "[31.0,42.0], [21.0,43.0]");
    expect_outputs("MatMul(f32[2,1,1,1]{1,2}, f32[3,1,1]{1,10,100})",
                   "f32[2,3,1,1]{1,10,100,2,20,200}");
    expect_outputs("MatMul(f32[1,0], f32[0,2])", "f32[1,2]{0,0}");
    expect_outputs("MatMul(i32{65536,3}, i32{65536,-2})", "i32(-6)");
    expect_refusal("MatMul(f32[2,3], f32[2,3])", LKS_INVALID, "float32[2,3]");
}

static void a_chain_is_fused_and_ascends_from_plus_zero(void **)
{
    /* 4097^2 is 2^24 + 8193, which float32 cannot hold. */
    expect_outputs("MatMul([-16777216.0,4097.0], [1.0,4097.0])", "8193.0");
    expect_outputs("MatMul([4097.0,-16777216.0], [4097.0,1.0])", "8192.0");
    expect_outputs("MatMul([-0.0], [1.0])", "0.0");
}

/* Each 1 is lost beside 2^24, until a new chain begins. */
static void a_chain_restarts_every_16384_terms(void **)
{
    expect_outputs("MatMul(Concat([16777216.0], f32[16387]~1..1, axis=0), f32[16388]~1..1)",
                   "16777220.0");
    expect_outputs("Conv(Concat(f32[1,1,1]{16777216}, f32[1,16387,1]~1..1, axis=1), "
                   "f32[1,16388,1]~1..1)",
                   "f32[1,1,1]{16777220}");
}

static void gemm_scales_transposes_and_broadcasts(void **)
{
    expect_outputs("Gemm(" A ", " B ", f32[2,1]{1,2}, transA=1, alpha=2, beta=0.5)",
                   "f32[2,2]{52.5,60.5,77,89}");
    expect_outputs("Gemm(" A ", " B ", [100.0,200.0], transB=1)", "f32[2,2]{117,223,139,253}");
    expect_outputs("Gemm(" A ", " B ", nan, beta=0)", "f32[2,2]{19,22,43,50}");
}

static void einsum_reads_its_equation(void **)
{
    expect_outputs("Einsum(" A ", " B ", equation='ij, jk -> ki')", "f32[2,2]{19,43,22,50}");
    expect_outputs("Einsum(" A ", equation='ba')", "f32[2,2]{1,3,2,4}");
    expect_outputs("Einsum(" A ", equation='aB')", "f32[2,2]{1,3,2,4}");
    expect_outputs("Einsum(" A ", equation='ii'); Einsum(" A ", equation='ii->i')",
                   "5.0, [1.0,4.0]");
    expect_outputs("Einsum(" A ", [1.0,10.0], equation='...i,...i->...')", "[21.0,43.0]");
    expect_outputs("Einsum([1,2], [3,4], [5,6], equation='i,i,j->j')", "[55,66]");
    expect_refusal("Einsum(" A ", equation='ij->k')", LKS_INVALID, "k");
}

static void a_determinant_follows_its_row_swaps(void **)
{
    expect_outputs("Det(f32[3,2,2]{0,2,4,1, 4,1,0,2, 1,2,2,4})", "[-8.0,8.0,-0.0]");
    expect_near("Det(f32[3,3]{2,-3,1, 2,0,-1, 1,4,5})", "49.0");
}

static void integer_products_are_exact_and_wrap(void **)
{
    expect_outputs("MatMulInteger(u8[1,2]{255,255}, i8[2,2]{127,-128,127,-128})",
                   "i32[1,2]{64770,-65280}");
    expect_outputs("MatMulInteger(u8[2,1]{5,7}, u8[1,2]{10,20}, u8{1,9}, u8{0,30})",
                   "i32[2,2]{40,-40,-20,20}");
    /* 33026 * 255^2 = 2^31 + 32002 */
    expect_outputs("MatMulInteger(u8[1,33026]~255..255, u8[33026,1]~255..255)",
                   "i32[1,1]{-2147451646}");
}

static void quantized_padding_is_the_zero_point(void **)
{
    expect_outputs(
        "ConvInteger(u8[1,1,2]{11,12}, u8[2,1,2]{11,2,5,5}, u8(10), u8{1,6}, pads=[1,1])",
        "i32[1,2,3]{1,12,20,-1,-3,-2}");
}

static void requantization_rounds_to_even_before_the_zero_point(void **)
{
    expect_outputs("QLinearMatMul(i8[5,1]{1,3,-1,-3,127}, 1.0, i8(0), i8[1,1]{1}, 1.0, i8(0), 2.0, "
                   "i8(101))",
                   "i8[5,1]{101,103,101,99,127}");
    expect_outputs("QLinearConv(u8[1,1,2]{4,200}, 0.5, u8(2), i8[2,1,1]{3,-3}, [1.0,4.0], i8{0,0}, "
                   "2.0, u8(10), i32{4,0})",
                   "u8[1,2,2]{12,160,4,0}");
    expect_outputs(
        "com.microsoft.QGemm(u8[1,2]{3,4}, 0.5, u8(1), i8[2,2]{1,2,3,4}, [1.0,2.0], i8(0), "
        "i32{1,2}, alpha=2, transB=1)",
        "f32[1,2]{9,40}");
}

static void qlinear_operators_are_float_operators_between_quantizers(void **)
{
    expect_outputs("com.microsoft.QLinearAdd(u8{3,5,255}, 0.5, u8(2), u8(1), 2.0, _, 1.0, u8(200))",
                   "u8{202,204,255}");
    expect_outputs("com.microsoft.QLinearMul(i8{3,-5}, 0.5, _, i8(3), 2.0, i8(1), 4.0, _)",
                   "i8{2,-2}");
    expect_outputs("com.microsoft.QLinearSigmoid(i8{-128,0,127}, 1.0, _, 0.00390625, i8(-128))",
                   "i8{-128,0,127}");
    expect_outputs("com.microsoft.QLinearLeakyRelu(i8{-8,8}, 1.0, _, 1.0, _, alpha=0.25)",
                   "i8{-2,8}");
    expect_outputs(
        "com.microsoft.QLinearGlobalAveragePool(u8[1,1,1,2]{12,13}, 1.0, u8(10), 0.5, u8(1))",
        "u8[1,1,1,1]{6}");
    expect_outputs("com.microsoft.QLinearAveragePool(u8[1,1,1]{18}, 1.0, u8(10), 1.0, u8(0), "
                   "kernel_shape=[2], pads=[1,0], count_include_pad=1)",
                   "u8[1,1,1]{4}");
    expect_outputs(
        "com.microsoft.QLinearConcat(2.0, u8(1), u8{7}, 2.0, u8(1), u8{7}, 4.0, u8(5), axis=0)",
        "u8{7,5}");
}

static void gemm_keeps_the_leading_axes(void **)
{
    expect_outputs("opset 29; Gemm([1.0,2.0], " B ", [100.0,200.0], transA=1)", "[119.0,222.0]");
    expect_outputs("opset 29; Gemm(f32[2,1,2]{1,2,3,4}, " B ", f32[2,1,1]{100,200})",
                   "f32[2,1,2]{119,122,243,250}");
    expect_outputs("opset 29; Gemm(i32[2,2,2]~ramp, i32[2,1]{1,10}, transA=1)",
                   "i32[2,2,1]{20,31,64,75}");
    expect_refusal("opset 28; Gemm([1.0,2.0], " B ")", LKS_INVALID, "A must be a matrix");
    expect_refusal("opset 29; Gemm(1.0, " B ")", LKS_INVALID, "A must have an axis");
}

static void each_row_meets_the_matrices_that_it_chooses(void **)
{
#define GROUPED "opset 29; GroupedMatMul(f32[2,2]{1,10,2,0}, f32[2,2,2]~ramp, "
    expect_outputs(GROUPED "i32[2,2]{1,0,1,1}, f32[2,2]{0,0,100,200})",
                   "f32[2,2,2]{164,275,20,31,108,210,108,210}");
    expect_outputs(GROUPED "i64[2,1]{0,1}, transB=1)", "f32[2,1,2]{10,32,8,12}");
    expect_refusal(GROUPED "i64[2,1]{0,-1})", LKS_INVALID, "index -1 is out of range");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matmul_broadcasts_stacks_and_drops_a_vectors_axis),
        cmocka_unit_test(a_chain_is_fused_and_ascends_from_plus_zero),
        cmocka_unit_test(a_chain_restarts_every_16384_terms),
        cmocka_unit_test(gemm_scales_transposes_and_broadcasts),
        cmocka_unit_test(einsum_reads_its_equation),
        cmocka_unit_test(a_determinant_follows_its_row_swaps),
        cmocka_unit_test(integer_products_are_exact_and_wrap),
        cmocka_unit_test(quantized_padding_is_the_zero_point),
        cmocka_unit_test(requantization_rounds_to_even_before_the_zero_point),
        cmocka_unit_test(qlinear_operators_are_float_operators_between_quantizers),
        cmocka_unit_test(gemm_keeps_the_leading_axes),
        cmocka_unit_test(each_row_meets_the_matrices_that_it_chooses),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
