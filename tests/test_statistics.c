/* Reductions, softmax, norms and losses, against values worked out from their definitions. */
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_long_sum_has_sixteen_lanes(void **)
{
    /* Adding 1 to 2^24 in float32 changes nothing, so a 1 is lost only if it shares that lane. */
    expect_outputs("ReduceSum([16777216.0,1.0,1.0])", "[16777218.0]");
    expect_outputs("x = Pad(f32[3,1]{16777216,1,1}, [0,0,0,7]); ReduceSum(x, keepdims=0)",
                   "16777216.0");
    expect_outputs("x = Pad(f32[3,1]{16777216,1,1}, [0,0,0,14]); ReduceSum(x, keepdims=0)",
                   "16777218.0");
    expect_outputs("x = Pad(f32[3,1]{16777216,1,1}, [0,0,0,15]); ReduceSum(x, keepdims=0)",
                   "16777216.0");
}

static void a_long_sum_restarts_every_1024_terms(void **)
{
    expect_outputs(
        "x = Pad(f32[2,1]{1,1}, [0,0,0,15]); x = Reshape(x, [-1]); ReduceSum(Concat([16777216.0], "
        "Pad(x, [1023,0]), axis=0)); ReduceSum(Concat([16777216.0], Pad(x, [991,0]), axis=0))",
        "[16777218.0], [16777216.0]");
    expect_outputs("ReduceSum(Expand(1.0, [16777218]))", "[16777218.0]");
    expect_outputs("ReduceSum([-0.0])", "[0.0]");
}

static void strided_axes_sum_in_the_same_order(void **)
{
    expect_outputs("x = f32[1100,19]~wide; ReduceMax(Abs(Sub(ReduceSum(x, [0], keepdims=0), "
                   "ReduceSum(Transpose(x), [1], keepdims=0))))",
                   "[0.0]");
    expect_outputs("x = f32[3,35,19]; ReduceMax(Abs(Sub(Softmax(x, axis=1), "
                   "Transpose(Softmax(Transpose(x, perm=[0,2,1])), perm=[0,2,1]))), keepdims=0)",
                   "0.0");
    expect_outputs("ReduceSum(f32[2,2,2]{1,2,4,8,16,32,64,128}, [2,0])", "f32[1,2,1]{51,204}");
}

static void reductions_of_nothing_give_their_identities(void **)
{
    expect_outputs("x = f32[0]; ReduceSum(x); ReduceProd(x); ReduceMax(x); ReduceMin(x); "
                   "ReduceMean(x); ReduceLogSumExp(x)",
                   "[0.0], [1.0], [-inf], [inf], [nan], [-inf]");
    expect_outputs("ReduceMax(i8[0]); ReduceMin(u64[0]); ReduceMin(bool[0])",
                   "i8{-128}, Cast([-1], to=u64), bool{1}");
    expect_outputs("ReduceSumSquare([2.0,-3.0], noop_with_empty_axes=1)", "[4.0,9.0]");
    expect_refusal("ReduceMean(i32[0])", LKS_INVALID, "(ReduceMean): integer division by zero");
    expect_refusal("ArgMax(f32[0,2])", LKS_INVALID, "has no extreme");
    expect_refusal("ReduceSum(f32[2], [1])", LKS_INVALID, "axis 1 is out of range");
}

static void extremes_pass_nan_on_and_order_the_zeros(void **)
{
    expect_outputs("ReduceMax(f32[4,2]{nan,1,1,nan,-0.0,0,-inf,-inf}, [1], keepdims=0)",
                   "[nan,nan,0.0,-inf]");
    expect_outputs("ReduceMin([0.0,-0.0,0.0])", "[-0.0]");
    expect_outputs("GlobalMaxPool(f32[1,2,2]{-3,-2,1,nan})", "f32[1,2,1]{-2,nan}");
    expect_outputs("ReduceLogSumExp(f32[4,2]{1e30,0,inf,inf,-inf,-inf,nan,inf}, [1], keepdims=0)",
                   "[1e30,inf,-inf,nan]");
}

static void positions_break_ties_and_find_nan(void **)
{
    expect_outputs("x = [1.0,3.0,3.0,1.0]; ArgMax(x); ArgMin(x); ArgMax(x, select_last_index=1); "
                   "ArgMin(x, select_last_index=1)",
                   "[1], [0], [2], [3]");
    expect_outputs(
        "x = [inf,nan,-inf,nan,0.0]; ArgMax(x); ArgMin(x); ArgMax(x, select_last_index=1)",
        "[1], [1], [3]");
    expect_outputs("ArgMax([-0.0,0.0])", "[0]");
    expect_outputs("ArgMax([9007199254740992,9007199254740993])", "[1]");
    expect_outputs("Hardmax(f32[2,3]{1,2,2,inf,nan,nan})", "f32[2,3]{0,1,0,0,1,0}");
}

static void integer_reductions_wrap_but_means_do_not(void **)
{
    expect_outputs("ReduceSum(i32{2147483647,1})", "i32{-2147483648}");
    expect_outputs("ReduceMean([9223372036854775807,9223372036854775805])",
                   "[9223372036854775806]");
    expect_outputs("ReduceMean(i32{-3,-4})", "i32{-3}");
    expect_outputs("ReduceL2(i32{300000,-400000}); ReduceL1(i32{3,-4})", "i32{500000}, i32{7}");
    expect_outputs("ReduceLogSum([10,11]); ReduceLogSumExp([1000,1000,1000])", "[3], [1001]");
}

static void running_totals_do_not_stall(void **)
{
    expect_outputs("CumSum([16777216.0,1.0,1.0], 0)", "[16777216.0,16777216.0,16777218.0]");
    expect_outputs("CumSum(i8{100,100,1}, 0, exclusive=1, reverse=1)", "i8{101,1,0}");
    expect_outputs("CumProd(f32[2,2]{2,3,5,7}, -2, exclusive=1)", "f32[2,2]{1,1,2,3}");
    expect_refusal("CumSum([1.0], 1)", LKS_INVALID, "axis 1 is out of range");
}

static void softmax_is_shifted_by_the_maximum(void **)
{
    expect_outputs("Softmax([3e38,3e38,-3e38,-inf])", "[0.5,0.5,0.0,0.0]");
    expect_outputs("Softmax(f32[3,2]{-inf,-inf,inf,0,nan,0})", "f32[3,2]{nan,nan,nan,nan,nan,nan}");
    expect_outputs("LogSoftmax([1000.0,0.0,-inf])", "[0.0,-1000.0,-inf]");
    expect_outputs("opset 11; Softmax(f32[1,2,2]{7,7,7,7})", "f32[1,2,2]{0.25,0.25,0.25,0.25}");
    expect_outputs("opset 13; Softmax(f32[1,2,2]{7,7,7,7}, axis=1)", "f32[1,2,2]{0.5,0.5,0.5,0.5}");
}

static void losses_weigh_and_ignore_labels(void **)
{
    expect_outputs("NegativeLogLikelihoodLoss(f32[3,2]{-1,-2,-3,-4,nan,nan}, [1,0,7], [3.0,1.0], "
                   "ignore_index=7)",
                   "2.75");
    expect_outputs(
        "NegativeLogLikelihoodLoss(f32[1,2,2]{-1,-2,-3,-4}, i64[1,2]{1,0}, reduction=none)",
        "f32[1,2]{3,2}");
    expect_outputs("SoftmaxCrossEntropyLoss(f32[2,2]{1000,0,0,500}, [1,0], reduction=sum)",
                   "1500.0");
    expect_refusal("SoftmaxCrossEntropyLoss(f32[1,2], [2])", LKS_INVALID,
                   "(SoftmaxCrossEntropyLoss): label 2 is out of range");
    expect_refusal("SoftmaxCrossEntropyLoss(f32[1,2], [0,0])", LKS_INVALID, "do not fit");
}

static void variance_ignores_a_large_offset(void **)
{
    expect_outputs("y, mean, inverse = LayerNormalization([4000000.0,4000004.0], [3.0,5.0], "
                   "[1.0,2.0], epsilon=0.0)",
                   "[-2.0,7.0], [4000002.0], [0.5]");
    expect_outputs("InstanceNormalization(f32[1,1,2]{4000000,4000004}, [3.0], [1.0], epsilon=0.0)",
                   "f32[1,1,2]{-2,4}");
    expect_outputs("opset 29; MeanVarianceNormalization([1.0,5.0], axes=[], epsilon=6)",
                   "[-0.25,0.25]");
    expect_outputs("MeanVarianceNormalization([4000000.0,4000004.0], axes=[0])", "[-1.0,1.0]");
    expect_outputs("BatchNormalization(f32[1,1]{16777216}, [0.1], [0.25], [16777216.0], [3.0])",
                   "f32[1,1]{0.25}");
    expect_outputs("RMSNormalization(f16{4096,-4096}, f16{1,3})", "f16{1,-3}");
}

static void norms_take_their_parameters_by_the_right_unit(void **)
{
    expect_outputs("opset 18; GroupNormalization(f32[1,4]{0,2,0,8}, [1.0,10.0], [0.0,1.0], "
                   "num_groups=2, epsilon=0.0)",
                   "f32[1,4]{-1,1,-9,11}");
    expect_outputs("GroupNormalization(f32[1,4]{0,2,0,8}, [1.0,2.0,3.0,4.0], [0.0,0.0,0.0,1.0], "
                   "num_groups=2, epsilon=0.0)",
                   "f32[1,4]{-1,2,-3,5}");
    expect_outputs("LayerNormalization(f32[2,2]{0,2,8,0}, f32[2,1]{2,3}, epsilon=0.0)",
                   "f32[2,2]{-2,2,3,-3}");
    expect_outputs("opset 7; p = f32[1,2]{1,4}; BatchNormalization(f32[1,1,2]{2,6}, p, p, p, p, "
                   "spatial=0, epsilon=0.0)",
                   "f32[1,1,2]{2,8}");
    expect_outputs("y, m, v = BatchNormalization(f32[2,1]{0,4}, [1.0], [0.0], [10.0], [8.0], "
                   "training_mode=1, momentum=0.75, epsilon=0.0)",
                   "f32[2,1]{-1,1}, [8.0], [7.0]");
    expect_refusal("GroupNormalization(f32[1,4], f32[4], f32[4], num_groups=3)", LKS_INVALID,
                   "do not divide into 3 groups");
    expect_refusal("BatchNormalization(f32[1,4], f32[4], f32[4], f32[3], f32[4])", LKS_INVALID,
                   "mean is float32[3]");
    expect_refusal("opset 9; p = f32[4]; y, mean = BatchNormalization(f32[1,4], p, p, p, p)",
                   LKS_UNSUPPORTED, "evaluation mode");
}

static void a_zero_norm_gives_zeros(void **)
{
    expect_outputs("LpNormalization(f32[2,2]{0,0,3,-4})", "f32[2,2]{0,0,0.6,-0.8}");
    expect_outputs("LpNormalization([1e-45,-1e-45], p=1)", "[0.5,-0.5]");
    expect_refusal("LpNormalization([1.0], p=3)", LKS_INVALID, "p must be 1 or 2");
}

static void an_even_window_of_channels_reaches_further_up(void **)
{
    expect_outputs("LRN(f32[1,3]{1,1,2}, size=2, alpha=2.0, beta=1.0, bias=0.0)",
                   "f32[1,3]{0.5,0.2,0.5}");
    expect_refusal("LRN(f32[1,3], size=0)", LKS_INVALID, "size must be positive");
}

static void a_running_log_sum_exp_neither_overflows_nor_looks_ahead(void **)
{
    expect_near("opset 29; LogCumSumExp([0.0,0,0,1000,1000])",
                "[0,0.6931472,1.0986123,1000,1000.6931]");
    expect_outputs("opset 29; LogCumSumExp([-inf,-inf,2,-inf,inf,inf,1,nan,inf])",
                   "[-inf,-inf,2,2,inf,inf,inf,nan,nan]");
    expect_outputs("opset 29; LogCumSumExp([-inf,nan,2])", "[-inf,nan,nan]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_sum_has_sixteen_lanes),
        cmocka_unit_test(a_long_sum_restarts_every_1024_terms),
        cmocka_unit_test(strided_axes_sum_in_the_same_order),
        cmocka_unit_test(reductions_of_nothing_give_their_identities),
        cmocka_unit_test(extremes_pass_nan_on_and_order_the_zeros),
        cmocka_unit_test(positions_break_ties_and_find_nan),
        cmocka_unit_test(integer_reductions_wrap_but_means_do_not),
        cmocka_unit_test(running_totals_do_not_stall),
        cmocka_unit_test(softmax_is_shifted_by_the_maximum),
        cmocka_unit_test(losses_weigh_and_ignore_labels),
        cmocka_unit_test(variance_ignores_a_large_offset),
        cmocka_unit_test(norms_take_their_parameters_by_the_right_unit),
        cmocka_unit_test(a_zero_norm_gives_zeros),
        cmocka_unit_test(an_even_window_of_channels_reaches_further_up),
        cmocka_unit_test(a_running_log_sum_exp_neither_overflows_nor_looks_ahead),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
