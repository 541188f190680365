/* The judge on single nodes: what it accepts, notes and rejects. */
#include "conformance/generator/script.h"
#include "conformance/judge/node.h"
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#include <math.h>
#include <stdio.h>

struct trial_result {
    lks_status status;
    lks_error err;
    struct accuracy accuracy;
};

/* Judges `outputs` as those of the script's one node, whose inputs are all the model's. */
static struct trial_result judge(const char *words, const char *script, const lks_tensor *outputs)
{
    struct trial_result r = {0};
    struct arithmetic arithmetic = {0};
    struct incident incident;
    struct specimen s;
    lks_ref *ref;
    assert_ok(arithmetic_declare(&arithmetic, words, &r.err), r.err);
    assert_ok(script_build("judged", script, 0, &s, &r.err), r.err);
    assert_ok(lks_ref_create(s.model, 0, &ref, &r.err), r.err);
    assert_int_equal(s.model->graph.nodes[0].input_count, s.model->graph.input_count);
    r.status = judge_node(&(struct court){ref, &arithmetic, &r.accuracy, &incident},
                          s.model->graph.nodes, s.sets[0], outputs, NO_POISON, &r.err);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return r;
}

static struct trial_result judge_values(const char *words, const char *script, const char *values)
{
    char text[256];
    snprintf(text, sizeof text, "return %s", values);
    struct script_run run = run_script(text, nullptr);
    assert_ok(run.status, run.err);
    struct trial_result r = judge(words, script, run.outputs);
    tensors_free(run.outputs, run.count);
    return r;
}

/* The reference's result, times `factor`, with `step` added to one element. */
static struct trial_result judge_changed(const char *words, const char *script, double factor,
                                         int64_t element, double step)
{
    struct specimen s;
    lks_ref *ref;
    lks_tensor y;
    lks_error err;
    assert_ok(script_build("judged", script, 0, &s, &err), err);
    assert_ok(lks_ref_create(s.model, 0, &ref, &err), err);
    assert_ok(lks_ref_run(ref, s.sets[0], &y, nullptr, &err), err);
    for (int64_t i = 0; i < tensor_count(&y); i++)
        tensor_set_double(&y, i, factor * tensor_double(&y, i) + (i == element ? step : 0));
    struct trial_result r = judge(words, script, &y);
    lks_tensor_free(&y);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return r;
}

static struct trial_result judge_scaled(const char *words, const char *script, double factor)
{
    return judge_changed(words, script, factor, 0, 0);
}

static void expect_wrong(struct trial_result r, const char *words)
{
    assert_int_equal(r.status, LKS_INVALID);
    assert_contains(r.err.message, words);
}

static void expect_noted(struct trial_result r, int open, int undecidable)
{
    assert_ok(r.status, r.err);
    assert_int_equal(r.accuracy.open, open);
    assert_int_equal(r.accuracy.undecidable, undecidable);
}

static void sums_of_small_integers_are_exact(void **)
{
    const char *whole = "MatMul(input f32[1,2]{3,4}, input f32[2,1]{5,6})";
    expect_noted(judge_values("plain", whole, "f32[1,1]{39}"), 0, 0);
    expect_wrong(judge_values("plain", whole, "f32[1,1]{39.000004}"), "leaves any doubt");
    expect_noted(judge_values("plain", "MatMul(input f32[1,2]{3,4}, input f32[2,1]{5,6.5})",
                              "f32[1,1]{41.000004}"),
                 0, 0);
}

static void a_sum_is_measured_against_its_terms(void **)
{
    const char *cancelling = "MatMul(input f32[1,2]{1000.5,-1000.5}, input f32[2,1]{1,1})";
    /* The yardstick is 2 * 2001 * 2^-24, which is 2.385e-4. */
    struct trial_result r = judge_values("plain", cancelling, "f32[1,1]{0.002385}");
    assert_ok(r.status, r.err);
    assert_true(fabs(r.accuracy.worst - 10) < 0.01);
    expect_wrong(judge_values("plain", cancelling, "f32[1,1]{0.00477}"), "by up to 20 yardsticks");
}

static void a_small_error_in_every_element_is_a_bias(void **)
{
    expect_noted(judge_scaled("plain", "Sqrt(f32[9]~positive)", 1 - 0x1p-21), 0, 0);
    expect_wrong(judge_scaled("plain", "Sqrt(f32[999]~positive)", 1 - 0x1p-21), "towards zero");
}

static void each_family_takes_an_ulp_and_refuses_a_thousandth(void **)
{
    static const char *const scripts[] = {
        "Conv(f32[1,8,9,9], f32[4,8,3,3])",
        "AveragePool(f32[1,2,9,9], kernel_shape=[3,3])",
        "Exp(f32[300])",
        "Tanh(f32[300])",
        "Gelu(f32[300])",
        "Softmax(f32[9,40])",
        "LayerNormalization(f32[9,40], f32[40])",
        "GridSample(f32[1,2,9,9], f32[1,9,9,2])",
        "Attention(f32[1,2,5,8], f32[1,2,5,8], f32[1,2,5,8])",
        "DFT(f32[2,16,1])",
    };
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        struct trial_result r = judge_scaled("plain", scripts[i], 1 + 0x1p-23);
        assert_ok(r.status, r.err);
        expect_wrong(judge_scaled("plain", scripts[i], 1.001), "yardsticks");
    }
}

static void a_declaration_sets_another_yardstick(void **)
{
    const char *product = "MatMul(f32[9,40], f32[40,20])";
    expect_noted(judge_scaled("float16", product, 1.001), 0, 0);
    expect_wrong(judge_scaled("float16", product, 1.03), "yardsticks");
    expect_wrong(judge_scaled("winograd", product, 1.001), "yardsticks");
    expect_wrong(judge_scaled("exact", product, 1 + 0x1p-23), "the reference's bits are demanded");
    lks_error err;
    assert_int_equal(arithmetic_declare(&(struct arithmetic){0}, "winograd,fast", &err),
                     LKS_INVALID);
}

static void what_onnx_leaves_open_is_noted(void **)
{
    const char *most = "Max(input [nan,1.0,-0.0], input [2.0,3.0,0.0])";
    expect_noted(judge_values("plain", most, "[2.0,3.0,-0.0]"), 2, 0);
    expect_wrong(judge_values("plain", most, "[2.0,1.0,0.0]"), "1 of 3");
    expect_wrong(judge_values("exact", most, "[nan,3.0,-0.0]"), "1 of 3");
    expect_wrong(judge_values("plain", "Add(input [nan], input [2.0])", "[2.0]"), "NaN");
    expect_noted(judge_values("plain", "Relu(input [nan,nan])", "[0.0,0.0]"), 2, 0);
    expect_wrong(judge_values("plain", "Relu(input [nan,nan])", "[0.0,nan]"), "drops it in 1");
    const char *tie = "y, i = MaxPool(input f32[1,1,4]{5,5,1,2}, kernel_shape=[2], strides=[2])";
    expect_noted(judge_values("plain", tie, "f32[1,1,2]{5,2}, i64[1,1,2]{1,3}"), 1, 0);
    expect_wrong(judge_values("plain", tie, "f32[1,1,2]{5,2}, i64[1,1,2]{0,2}"), "1 of 2");
    const char *zeros = "y, i = MaxPool(input f32[1,1,3]{-0.0,0,-1}, kernel_shape=[3])";
    expect_noted(judge_values("plain", zeros, "f32[1,1,1]{0}, i64[1,1,1]{0}"), 1, 0);
    const char *padded = "MaxPool(input f32[1,1,1]{-inf}, kernel_shape=[1], pads=[1,0])";
    expect_noted(judge_values("plain", padded, "f32[1,1,2]{0,-inf}"), 1, 0);
    expect_wrong(judge_values("plain", padded, "f32[1,1,2]{0,0}"), "1 of 2");
    const char *twice = "ScatterElements(input [0.0,0.0], input [0,0,1], input [1.0,2.0,3.0])";
    expect_noted(judge_values("plain", twice, "[1.0,3.0]"), 1, 0);
    expect_wrong(judge_values("plain", twice, "[2.0,2.0]"), "1 of 2");
    expect_noted(judge_values("plain", "Cast(input [300.0,3.0], to=u8)", "u8{44,3}"), 1, 0);
    expect_noted(judge_values("plain", "Add(input i8{100,1}, input i8{100,1})", "i8{127,2}"), 1, 0);
    expect_wrong(judge_values("plain", "Neg(input [9007199254740993])", "[-9007199254740990]"),
                 "1 of 1");
}

static void only_an_inexact_tie_is_undecidable(void **)
{
    const char *inexact = "QuantizeLinear(input [0.25,0.31], input 0.1)";
    expect_noted(judge_values("plain", inexact, "u8{3,3}"), 0, 1);
    expect_wrong(judge_values("plain", inexact, "u8{4,3}"), "1 of 2");
    expect_wrong(judge_values("plain", inexact, "u8{2,4}"), "1 of 2");
    expect_wrong(judge_values("plain", "QuantizeLinear(input [1.25], input 0.5)", "u8{3}"),
                 "1 of 1");
}

static void only_a_result_with_the_scale_zero_is_open(void **)
{
    expect_noted(judge_values("plain", "QuantizeLinear(input [1.0,-1.0], input 0.0)", "u8{7,7}"), 2,
                 0);
#define PRODUCT(a_scale, y_scale)                                                                  \
    "QLinearMatMul(input u8[1,1]{2}, input " a_scale ", input u8[]{0}, input u8[1,1]{3}, "         \
    "input 1.0, input u8[]{0}, input " y_scale ", input u8[]{5})"
    expect_noted(judge_values("plain", PRODUCT("1.0", "0.0"), "u8[1,1]{7}"), 1, 0);
    expect_noted(judge_values("plain", PRODUCT("0.0", "1.0"), "u8[1,1]{5}"), 0, 0);
    expect_wrong(judge_values("plain", PRODUCT("0.0", "1.0"), "u8[1,1]{7}"), "1 of 1");
#define SUM(a_scale, c_scale)                                                                      \
    "com.microsoft.QLinearAdd(input u8{2}, input " a_scale ", input u8[]{0}, input u8{3}, "        \
    "input 1.0, input u8[]{0}, input " c_scale ", input u8[]{5})"
    expect_noted(judge_values("plain", SUM("1.0", "0.0"), "u8{7}"), 1, 0);
    expect_wrong(judge_values("plain", SUM("0.0", "1.0"), "u8{7}"), "1 of 1");
    expect_wrong(judge_values("plain", "DequantizeLinear(input u8{2}, input 0.0)", "[1.0]"),
                 "1 of 1");
}

static void a_transform_may_round_its_angles(void **)
{
    expect_noted(judge_scaled("plain", "DFT(input f32[1,75,1])", 1 + 0x1p-16), 0, 0);
    expect_wrong(judge_scaled("plain", "DFT(input f32[1,75,1])", 1 + 0x1p-12), "yardsticks");
    /* No real input moves the imaginary part of the middle bin, but a rounded angle does. */
    const char *level = "DFT(input f32[1,256,1]~offset)";
    expect_noted(judge_changed("plain", level, 1, 2 * 128 + 1, 1), 0, 0);
    expect_wrong(judge_changed("plain", level, 1, 2 * 128 + 1, 10), "1 of 512");
    /* A long batch is no excuse. */
    expect_wrong(judge_scaled("plain", "DFT(input f32[999,4,1])", 1 + 0x1p-14), "yardsticks");
}

static void a_node_may_allow_itself_a_lower_precision(void **)
{
#define NBITS "com.microsoft.MatMulNBits(f32[4,64], u8[40,2,16], f32[80], K=64, N=40, block_size=32"
    expect_wrong(judge_scaled("plain", NBITS ")", 1.004), "yardsticks");
    expect_noted(judge_scaled("plain", NBITS ", accuracy_level=4)", 1.004), 0, 0);
    expect_wrong(judge_scaled("plain", NBITS ", accuracy_level=4)", 1.2), "yardsticks");
}

static void a_gate_inside_a_node_has_an_absolute_floor(void **)
{
    const char *conv = "opset 27; CausalConvWithState(input f32[1,1,2]{-32,-8}, "
                       "input f32[1,1,1]{1}, activation=silu)";
    expect_noted(judge_values("plain", conv, "f32[1,1,2]{0,-0.002682}"), 0, 0);
    expect_wrong(judge_values("plain", conv, "f32[1,1,2]{0,-0.00265}"), "1 of 2");
    const char *gelu = "com.microsoft.BiasGelu(input f32[1]{0}, input f32[1]{-5.5})";
    expect_noted(judge_values("plain", gelu, "f32[1]{0}"), 0, 0);
    expect_wrong(judge_values("plain", gelu, "f32[1]{-0.0001}"), "1 of 1");
}

static void a_cubic_is_open_only_beyond_a_border(void **)
{
    const char *sample = "GridSample(input f32[1,1,1,2]{0,1}, input f32[1,1,2,2]{1.25,0,0,0}, "
                         "mode=cubic, padding_mode=border)";
    expect_noted(judge_values("plain", sample, "f32[1,1,1,2]{1.035,0.5}"), 1, 0);
    expect_wrong(judge_values("plain", sample, "f32[1,1,1,2]{1,0.535}"), "1 of 2");
}

static void a_cache_is_open_only_past_the_tokens(void **)
{
    const char *step =
        "y, k, v = com.microsoft.GroupQueryAttention(input f32[1,1,1]{1}, input f32[1,1,1]{2}, "
        "input f32[1,1,1]{3}, input f32[1,1,2,1]{7,8}, input f32[1,1,2,1]{7,9}, input i32{0}, "
        "input i32{1}, num_heads=1, kv_num_heads=1)";
    expect_noted(judge_values("plain", step, "f32[1,1,1]{3}, f32[1,1,2,1]{2,0}, f32[1,1,2,1]{3,0}"),
                 2, 0);
    expect_wrong(judge_values("plain", step, "f32[1,1,1]{3}, f32[1,1,2,1]{7,8}, f32[1,1,2,1]{3,9}"),
                 "1 of 2");
}

static void multi_head_attention_is_open_only_where_its_schema_is_silent(void **)
{
    const char *masked =
        "com.microsoft.MultiHeadAttention(input f32[2,1,1]{0,0}, input f32[2,2,1]{0,0,0,0}, "
        "input f32[2,2,1]{2,4,2,4}, input f32[3]{0,0,0}, input i32[2,2]{0,0,0,1}, num_heads=1)";
    expect_noted(judge_values("plain", masked, "f32[2,1,1]{2,4}"), 1, 0);
    expect_wrong(judge_values("plain", masked, "f32[2,1,1]{3,3}"), "1 of 2");
#define BIASED(shape)                                                                              \
    "com.microsoft.MultiHeadAttention(input f32[1,1,1]{0}, input f32" shape "{0}, input f32" shape \
    "{2}, input f32[3]{0,0,1}, num_heads=1)"
    expect_noted(judge_values("plain", BIASED("[1,1,1,1]"), "f32[1,1,1]{3}"), 1, 0);
    expect_wrong(judge_values("plain", BIASED("[1,1,1]"), "f32[1,1,1]{2}"), "1 of 1");
}

static void a_mean_or_a_transform_may_make_a_nan_of_an_infinity(void **)
{
    const char *mean = "opset 17; ReduceMean(input f32[2,3]{-3e38,-3e38,inf,1,2,inf}, axes=[1])";
    expect_noted(judge_values("plain", mean, "f32[2,1]{nan,inf}"), 0, 1);
    expect_wrong(judge_values("plain", mean, "f32[2,1]{inf,nan}"), "1 of 2");
    expect_noted(judge_values("plain", "DFT(input f32[1,1,1]{inf})", "f32[1,1,2]{nan,nan}"), 2, 0);
    expect_wrong(judge_values("plain", "DFT(input f32[1,1,1]{1})", "f32[1,1,2]{1,nan}"), "NaN");
}

static void a_norm_may_give_nan_only_if_its_squares_overflow(void **)
{
    const char *huge = "LayerNormalization(input f32[1,2]{-1e38,3e38}, input f32[2]{0,0})";
    expect_noted(judge_values("plain", huge, "f32[1,2]{nan,nan}"), 2, 0);
    const char *large = "LayerNormalization(input f32[1,2]{-1e9,3e9}, input f32[2]{0,0})";
    expect_wrong(judge_values("plain", large, "f32[1,2]{nan,nan}"), "NaN");
}

static void a_transform_or_a_cell_may_give_nan_only_if_its_sums_overflow(void **)
{
    const char *nans = "f32[1,2,2]{nan,nan,nan,nan}";
    assert_int_equal(judge_values("plain", "DFT(input f32[1,2,1]{3e38,3e38})", nans).status,
                     LKS_OK);
    expect_wrong(judge_values("plain", "DFT(input f32[1,2,1]{3e9,3e9})", nans), "NaN");
    expect_noted(judge_values("plain",
                              "Det(input f32[3,3]{0,0,0,3e38,3e38,3e38,-3e38,-3e38,-3e38})",
                              "f32[]{nan}"),
                 1, 0);
    expect_wrong(judge_values("plain", "Det(input f32[3,3]{0,0,0,3,3,3,-3,-3,-3})", "f32[]{nan}"),
                 "NaN");
#define CELL(x)                                                                                    \
    "RNN(input f32[1,1,4]{" x "}, input f32[1,1,4]{1,1,-1,-1}, input f32[1,1,1]{1}, "              \
    "hidden_size=1)"
    expect_noted(judge_values("plain", CELL("3e38,3e38,2e38,2e38"), "f32[1,1,1,1]{nan}"), 1, 0);
    expect_wrong(judge_values("plain", CELL("3,3,2,2"), "f32[1,1,1,1]{nan}"), "NaN");
}

static void fast_gelu_is_defined_with_short_constants(void **)
{
    const char *gelu = "com.microsoft.FastGelu(input f64[1]{1})";
    /* 0.5 * (1 + tanh(0.797885 + 0.035677)) */
    expect_noted(judge_values("plain", gelu, "f64[1]{0.8411919989}"), 0, 0);
    expect_wrong(judge_values("plain", gelu, "f64[1]{0.8412}"), "1 of 1");
}

static void a_pool_is_open_where_same_would_crop(void **)
{
#define STRIDED "kernel_shape=[1], strides=[3], auto_pad=SAME_UPPER)"
    const char *values = "f32[1,1,2]{2,5}";
    expect_noted(judge_values("plain", "MaxPool(input f32[1,1,6]{1,2,3,4,5,6}, " STRIDED, values),
                 2, 0);
    expect_wrong(judge_values("plain", "MaxPool(input f32[1,1,5]{1,2,3,4,5}, " STRIDED, values),
                 "2 of 2");
}

static void a_last_window_is_open_until_onnx_drops_it(void **)
{
#define CEILED "(input f32[1,1,2]{1,2}, kernel_shape=[1], strides=[2], ceil_mode=1)"
    expect_noted(judge_values("plain", "opset 21; MaxPool" CEILED, "f32[1,1,2]{1,0}"), 2, 0);
    expect_noted(judge_values("plain", "opset 21; MaxPool" CEILED, "f32[1,1,1]{1}"), 0, 0);
    expect_wrong(judge_values("plain", "opset 21; MaxPool" CEILED, "f32[1,1,1]{2}"), "1 of 1");
    expect_wrong(judge_values("plain", "opset 21; MaxPool" CEILED, "f32[1,1,3]{1,0,0}"), "form");
    expect_wrong(judge_values("plain", "opset 22; MaxPool" CEILED, "f32[1,1,2]{1,0}"), "form");
    expect_noted(judge_values("plain", "opset 22; LpPool" CEILED, "f32[1,1,2]{1,0}"), 2, 0);
}

static void a_mask_for_one_key_may_be_a_short_one(void **)
{
#define MASKED(mask)                                                                               \
    "Attention(input f32[1,1,1,1]{0}, input f32[1,1,3,1]{0,0,0}, input f32[1,1,3,1]{1,4,7}, "      \
    "input " mask ")"
    const char *first = "f32[1,1,1,1]{1}";
    expect_noted(judge_values("plain", "opset 24; " MASKED("bool[1,1]{1}"), first), 1, 0);
    expect_noted(judge_values("plain", "opset 24; " MASKED("f32[1,1]{0}"), first), 1, 0);
    expect_wrong(judge_values("plain", "opset 24; " MASKED("f32[1,1]{0}"), "f32[1,1,1,1]{0.9}"),
                 "1 of 1");
    expect_wrong(judge_values("plain", "opset 24; " MASKED("f32[1,3]{0,0,0}"), first), "1 of 1");
    expect_wrong(judge_values("plain", "opset 23; " MASKED("f32[1,1]{0}"), first), "1 of 1");
}

static void only_a_box_without_points_is_open(void **)
{
#define BOXES(ratio)                                                                               \
    "RoiAlign(input f32[1,1,2,2]{1,1,1,1}, input f32[2,4]{1,1.5,1.5,1,1,1,1.5,1.5}, input [0,0], " \
    "sampling_ratio=" ratio ")"
    expect_noted(judge_values("plain", BOXES("0"), "f32[2,1,1,1]{nan,1}"), 1, 0);
    expect_wrong(judge_values("plain", BOXES("0"), "f32[2,1,1,1]{0,nan}"), "1 of 2");
    expect_wrong(judge_values("plain", BOXES("2"), "f32[2,1,1,1]{nan,1}"), "1 of 2");
}

static void a_zero_beta_may_multiply_its_addend(void **)
{
    const char *gemm = "Gemm(input f32[1,1]{2}, input f32[1,2]{3,4}, input f32[2]{inf,5}, beta=0)";
    expect_noted(judge_values("plain", gemm, "f32[1,2]{nan,8}"), 1, 0);
    expect_wrong(judge_values("plain", gemm, "f32[1,2]{6,nan}"), "1 of 2");
}

static void a_norm_that_subtracts_no_mean_may_give_any(void **)
{
#define SKIP_NORM(kind)                                                                            \
    "y, mean = com.microsoft.Skip" kind                                                            \
    "Normalization(input f32[1,1,2]{-2,2}, input f32[1,1,2]{0,0}, input f32[2]{1,1})"
    const char *squares = "f32[1,1,2]{-1,1}, f32[1,1,1]{4}";
    expect_noted(judge_values("plain", SKIP_NORM("SimplifiedLayer"), squares), 1, 0);
    expect_wrong(judge_values("plain", SKIP_NORM("Layer"), squares), "'mean'");
}

static void either_operand_may_be_flushed_alone(void **)
{
    const char *less = "Less(input [2e-39,2e-30], input [1e-39,1e-30])";
    expect_noted(judge_values("plain", less, "bool{1,0}"), 1, 0);
    expect_wrong(judge_values("plain", less, "bool{0,1}"), "1 of 2");
}

static void only_a_cast_to_few_bits_may_round(void **)
{
    expect_noted(judge_values("plain", "Cast(input [2.6,2.4], to=i4)", "i4{3,2}"), 1, 0);
    expect_wrong(judge_values("plain", "Cast(input [2.6,2.4], to=i4)", "i4{2,3}"), "1 of 2");
    expect_wrong(judge_values("plain", "Cast(input [2.6,2.4], to=i8)", "i8{3,2}"), "1 of 2");
}

static void an_activation_may_follow_its_formula_to_the_letter(void **)
{
    expect_noted(judge_values("plain", "Gelu(input [2e38,2e37])", "[inf,2e37]"), 0, 1);
    expect_wrong(judge_values("plain", "Gelu(input [2e38,2e37])", "[2e38,inf]"), "1 of 2");
    /* Celu is a maximum plus a minimum. */
    expect_noted(judge_values("plain", "Celu(input [nan,nan])", "[0.0,0.0]"), 2, 0);
    expect_wrong(judge_values("plain", "Celu(input [nan,nan])", "[0.0,nan]"), "drops it in 1");
}

static void a_root_of_minus_infinity_is_open(void **)
{
    const char *powers = "Pow(input [-inf,-inf,inf], input [-0.5,-2.0,-0.5])";
    expect_noted(judge_values("plain", powers, "[nan,0.0,0.0]"), 1, 0);
    expect_wrong(judge_values("plain", powers, "[0.0,nan,nan]"), "2 of 3");
}

static void a_window_of_nans_may_have_no_maximum(void **)
{
    const char *pool = "y, i = MaxPool(input f32[1,1,3]{1,2,nan}, kernel_shape=[1])";
    expect_noted(judge_values("plain", pool, "f32[1,1,3]{1,2,nan}, i64[1,1,3]{0,1,0}"), 1, 0);
    expect_wrong(judge_values("plain", pool, "f32[1,1,3]{1,2,nan}, i64[1,1,3]{0,0,2}"), "1 of 3");
}

static void a_bad_transposed_weight_spoils_only_its_channel(void **)
{
    const char *conv = "ConvTranspose(input f32[1,1,1]{2}, input f32[1,2,2]{inf,1,3,4})";
    expect_noted(judge_values("plain", conv, "f32[1,2,2]{inf,nan,6,8}"), 1, 0);
    expect_wrong(judge_values("plain", conv, "f32[1,2,2]{inf,2,6,nan}"), "1 of 4");
}

static void an_infinite_yardstick_leaves_the_accuracy_a_number(void **)
{
    const char *product = "MatMul(input f32[2,2]{3e38,-3e38,1,1.5}, input f32[2,1]{1,1})";
    struct trial_result r = judge_values("plain", product, "f32[2,1]{inf,2.5}");
    expect_noted(r, 0, 1);
    assert_true(accuracy_rms(&r.accuracy) == 0);
}

static void the_operators_of_opsets_28_and_29_have_their_yardsticks(void **)
{
    const char *unit = "opset 29; GeGLU(input f32[2]{-5.5,1}, input f32[2]{1000,0.001})";
    expect_noted(judge_values("plain", unit, "f32[2]{0,0.0008413447}"), 0, 0);
    expect_wrong(judge_values("plain", unit, "f32[2]{0,0.000842}"), "1 of 2");
    expect_wrong(judge_values("plain", "opset 29; Log1p(input f32[1]{1e-8})", "f32[1]{0}"),
                 "1 of 1");
    expect_wrong(judge_values("plain", "opset 29; Expm1(input f32[1]{1e-8})", "f32[1]{0}"),
                 "1 of 1");
    const char *running = "opset 29; LogCumSumExp(input f32[2]{0,-18})";
    expect_noted(judge_values("plain", running, "f32[2]{0,0}"), 0, 0);
    expect_wrong(judge_values("plain", running, "f32[2]{0,0.001}"), "1 of 2");
    expect_wrong(judge_values("plain",
                              "opset 29; GroupedMatMul(input f32[1,2]{3,4}, input f32[1,2,1]{5,6}, "
                              "input i32[1,1]{0})",
                              "f32[1,1,1]{39.000004}"),
                 "leaves any doubt");
    const char *mean =
        "opset 29; ScatterElements(input [1.0], input [0,0], input [0.0,0.0], reduction=mean)";
    expect_noted(judge_values("plain", mean, "f32[1]{0.33333331}"), 0, 0);
    expect_wrong(judge_values("plain", mean, "f32[1]{0.3334}"), "1 of 1");
    expect_wrong(judge_values("plain",
                              "opset 28; BitShift(input u8{1}, input u8{8}, direction=LEFT)",
                              "u8{1}"),
                 "1 of 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_small_integers_are_exact),
        cmocka_unit_test(a_sum_is_measured_against_its_terms),
        cmocka_unit_test(a_small_error_in_every_element_is_a_bias),
        cmocka_unit_test(each_family_takes_an_ulp_and_refuses_a_thousandth),
        cmocka_unit_test(a_declaration_sets_another_yardstick),
        cmocka_unit_test(what_onnx_leaves_open_is_noted),
        cmocka_unit_test(only_an_inexact_tie_is_undecidable),
        cmocka_unit_test(only_a_result_with_the_scale_zero_is_open),
        cmocka_unit_test(a_transform_may_round_its_angles),
        cmocka_unit_test(a_node_may_allow_itself_a_lower_precision),
        cmocka_unit_test(a_gate_inside_a_node_has_an_absolute_floor),
        cmocka_unit_test(a_cubic_is_open_only_beyond_a_border),
        cmocka_unit_test(a_cache_is_open_only_past_the_tokens),
        cmocka_unit_test(multi_head_attention_is_open_only_where_its_schema_is_silent),
        cmocka_unit_test(a_mean_or_a_transform_may_make_a_nan_of_an_infinity),
        cmocka_unit_test(a_norm_may_give_nan_only_if_its_squares_overflow),
        cmocka_unit_test(a_transform_or_a_cell_may_give_nan_only_if_its_sums_overflow),
        cmocka_unit_test(fast_gelu_is_defined_with_short_constants),
        cmocka_unit_test(a_pool_is_open_where_same_would_crop),
        cmocka_unit_test(a_last_window_is_open_until_onnx_drops_it),
        cmocka_unit_test(a_mask_for_one_key_may_be_a_short_one),
        cmocka_unit_test(only_a_box_without_points_is_open),
        cmocka_unit_test(a_zero_beta_may_multiply_its_addend),
        cmocka_unit_test(a_norm_that_subtracts_no_mean_may_give_any),
        cmocka_unit_test(either_operand_may_be_flushed_alone),
        cmocka_unit_test(only_a_cast_to_few_bits_may_round),
        cmocka_unit_test(an_activation_may_follow_its_formula_to_the_letter),
        cmocka_unit_test(a_root_of_minus_infinity_is_open),
        cmocka_unit_test(a_window_of_nans_may_have_no_maximum),
        cmocka_unit_test(a_bad_transposed_weight_spoils_only_its_channel),
        cmocka_unit_test(an_infinite_yardstick_leaves_the_accuracy_a_number),
        cmocka_unit_test(the_operators_of_opsets_28_and_29_have_their_yardsticks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
