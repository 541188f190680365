/* `fast` arithmetic in the reference: Winograd's error, and which QDQ graphs become integer. */
#include "conformance/generator/catalog.h"
#include "conformance/generator/script.h"
#include "conformance/text.h"
#include "ref/interpreter.h"
#include "ref/rules/winograd.h"
#include "tests/support/expect.h"

#include <math.h>
#include <stdio.h>

struct outcome {
    lks_tensor y;
    char ops[512]; /* the graph's operators, in order */
    int side;      /* of the tiles of its last Conv */
};

static lks_status note_side(void *user, struct frame *frame, const struct node *node,
                            lks_error *err)
{
    if (strcmp(node->op, "Conv") == 0) {
        struct arena arena = {0};
        struct convolution conv;
        struct call c;
        assert_ok(call_open(frame, node, &arena, &c, err), *err);
        assert_ok(convolution_of(&c, c.in[0], c.in[1], c.in[2], &conv), *err);
        if (is_plain_3x3(&conv))
            ((struct outcome *)user)->side = winograd_side(&c, &conv);
        call_close(&c);
        arena_free(&arena);
    }
    return frame_run(frame, node, err);
}

/* Gives the last output. */
static struct outcome run(const char *script, lks_math math)
{
    struct outcome outcome = {0};
    struct specimen specimen;
    lks_tensor outputs[4];
    lks_error err;
    lks_ref *ref;
    assert_ok(script_build("script", script, 1, &specimen, &err), err);
    assert_ok(lks_model_set_math(specimen.model, math, &err), err);
    const struct graph *graph = &specimen.model->graph;
    for (int n = 0; n < graph->node_count; n++)
        TEXT_ADD(outcome.ops, "%s%s", n ? " " : "", graph->nodes[n].op);
    struct observer observer = {.user = &outcome, .evaluate = note_side};
    assert_in_range(graph->output_count, 1, COUNT_OF(outputs));
    assert_ok(lks_ref_create(specimen.model, 0, &ref, &err), err);
    assert_ok(ref_run(ref, specimen.sets[0], outputs, nullptr, &observer, &err), err);
    outcome.y = outputs[graph->output_count - 1];
    tensors_free(outputs, graph->output_count - 1);
    lks_ref_free(ref);
    lks_model_free(specimen.model);
    return outcome;
}

/* The RMS and the largest error of a layer, as fractions of the RMS of its float64 result. */
static void measure_error(int channels, int height, int width, lks_math math, int side,
                          double errors[2])
{
    char script[512] = "";
    TEXT_ADD(script,
             "x = f32[1,%d,%d,%d]~0..1; w = const f32[%d,%d,3,3]; "
             "t = Conv(Cast(x, to=f64), Cast(w, to=f64), pads=[1,1,1,1]); "
             "Concat(Sub(Cast(Conv(x, w, pads=[1,1,1,1]), to=f64), t), t, axis=0)",
             channels, height, width, channels, channels);
    struct outcome outcome = run(script, math);
    assert_int_equal(outcome.side, side);
    const double *error = outcome.y.data;
    int64_t count = tensor_count(&outcome.y) / 2;
    double squares = 0, size = 0, worst = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += error[i] * error[i];
        size += error[count + i] * error[count + i];
        worst = fmax(worst, fabs(error[i]));
    }
    errors[0] = sqrt(squares / size);
    errors[1] = worst / sqrt(size / (double)count);
    lks_tensor_free(&outcome.y);
}

/* docs/arithmetic.md gives the figures that this prints. */
static void winograd_stays_near_float64(void **)
{
    static const struct {
        int channels, height, width, side;
        double most;
    } layers[] = {{64, 2, 64, 2, 4e-7},   {256, 4, 6, 2, 8e-7},  {64, 16, 16, 4, 2e-6},
                  {256, 14, 14, 4, 4e-6}, {64, 48, 48, 6, 3e-6}, {256, 24, 24, 6, 6e-6}};
    for (int i = 0; i < COUNT_OF(layers); i++) {
        double precise[2], fast[2];
        int c = layers[i].channels, h = layers[i].height, w = layers[i].width;
        measure_error(c, h, w, LKS_MATH_PRECISE, 0, precise);
        measure_error(c, h, w, LKS_MATH_FAST, layers[i].side, fast);
        print_message(
            "side %d, %d channels, %dx%d: precise %.1e RMS, %.1e at most; fast %.1e, %.1e\n",
            layers[i].side, c, w, h, precise[0], precise[1], fast[0], fast[1]);
        assert_true(fast[0] != precise[0]);
        assert_true(fast[0] < layers[i].most && fast[1] < 20 * layers[i].most);
    }
}

static void winograd_spreads_no_infinity_or_nan(void **)
{
    static const char *const scripts[] = {
        "Conv(f32[1,16,24,24]~one_inf, const f32[16,16,3,3], const f32[16], pads=[1,1,1,1])",
        "Conv(f32[1,16,24,24]~one_nan, const f32[16,16,3,3], pads=[1,1,1,1])",
        "Conv(f32[1,16,24,24]~1e37..1e38, const f32[16,16,3,3]~-0.01..0.01, pads=[1,1,1,1])"};
    for (int s = 0; s < COUNT_OF(scripts); s++) {
        struct outcome precise = run(scripts[s], LKS_MATH_PRECISE);
        struct outcome fast = run(scripts[s], LKS_MATH_FAST);
        assert_int_equal(fast.side, 6);
        for (int64_t i = 0; i < tensor_count(&fast.y); i++) {
            double a = tensor_double(&precise.y, i), b = tensor_double(&fast.y, i);
            assert_true(isfinite(a) ? isfinite(b) : isnan(a) ? isnan(b) : a == b);
        }
        lks_tensor_free(&precise.y);
        lks_tensor_free(&fast.y);
    }
}

static void the_suite_reaches_every_tile_side(void **)
{
    struct catalog catalog = {0};
    struct script_text script;
    lks_error err;
    int reached[WINOGRAD_SIDE + 1] = {0};
    assert_ok(catalog_add_all(&catalog, false, &err), err);
    for (const struct generated_case *c = catalog.cases; c < catalog.cases + catalog.count; c++) {
        if (!strstr(c->name, "fast/winograd_") || !strstr(c->name, "=side"))
            continue;
        assert_ok(case_script(c, &script, &err), err);
        struct outcome outcome = run(script.text, LKS_MATH_FAST);
        lks_tensor_free(&outcome.y);
        int side = strstr(c->name, "=side")[strlen("=side")] - '0';
        if (outcome.side != side)
            fail_msg("%s has the side %d", c->name, outcome.side);
        reached[side]++;
    }
    for (int side = 2; side <= WINOGRAD_SIDE; side += 2)
        assert_true(reached[side] >= 80);
    arena_free(&catalog.arena);
}

#define X "x = DequantizeLinear(u8[2,6,5,7], 0.02, u8(120)); "
#define ROWS "x = DequantizeLinear(i8[7,6], 0.02, i8(-3)); "
#define KERNEL "DequantizeLinear(const i8[6,6,3,3], const f32[6]~0.001..0.002, axis=0)"
#define MATRIX "DequantizeLinear(const i8[6,6], const f32[6]~0.002..0.004)"
#define CONV(more) X "y = Conv(x, " KERNEL more "); "
#define Q(y) "QuantizeLinear(" y ", 0.02, u8(120))"

/* Each graph, and the operators that it becomes. */
static const char *const rewritten[][2] = {
    {CONV(", const f32[6], pads=[1,1,1,1], strides=[2,1]") Q("y"), "QLinearConv"},
    {CONV(", DequantizeLinear(const i32[6]~-9000..9000, 7e-5, i32(5))") Q("y"), "QLinearConv"},
    {CONV("") "QuantizeLinear(Relu(y), 0.01)", "QLinearConv"},
    {CONV("") "QuantizeLinear(Relu(y), 0.01, i8(0))", "QLinearConv Clip"},
    {CONV("") Q("Clip(y, -0.33, 0.5)"), "QLinearConv Clip"},
    {CONV("") "Neg(x); " Q("y"), "DequantizeLinear QLinearConv Neg"},
    {X "w = DequantizeLinear(QuantizeLinear(const f32[4,6,1,1], 0.008, i8(0)), 0.008); " Q(
         "Conv(x, w)"),
     "QuantizeLinear QLinearConv"},
    {X "w = DequantizeLinear(Constant(value=i8[1,6,1,1]{1,-90,3,40,5,6}), "
       "Identity(Constant(value=f32(0.01)))); " Q("Conv(x, w)"),
     "Constant Constant Identity QLinearConv"},
    {ROWS "w = DequantizeLinear(i8[6,2]{0,1,0,2,0,3,0,4,0,5,0,6}, [1e-8,0.03]); " Q(
         "Gemm(x, w, [0.42949,0.1])"),
     "QGemm"},
    {ROWS Q("MatMul(x, " MATRIX ")"), "QLinearMatMul"},
    {ROWS Q("Gemm(x, " MATRIX ", const f32[1,6], alpha=1.0, beta=1.0)"), "QGemm"},
    {ROWS Q("Gemm(x, DequantizeLinear(const u8[5,6], const f32[5]~0.002..0.004, const u8[5], "
            "axis=-2), transB=1)"),
     "QGemm"},
    {X Q("Add(x, DequantizeLinear(u8[7], 0.01, u8(99)))"), "QLinearAdd"},
    {X Q("Concat(x, DequantizeLinear(u8[2,1,5,7], 0.01, u8(99)), axis=1)"), "QLinearConcat"},
    {X Q("AveragePool(x, kernel_shape=[2,3], pads=[1,1,0,0])"), "QLinearAveragePool"},
    {X Q("GlobalAveragePool(x)"), "QLinearGlobalAveragePool"},
    {X Q("MaxPool(x, kernel_shape=[2,3], pads=[1,1,0,0])"), "MaxPool"},
    {X Q("Reshape(x, [3,-1])"), "Reshape"},
    {X Q("x"), "Identity"},
    {X Q("Relu(x)"), "Clip"},
};

static const char *const near_misses[] = {
    CONV("") "return y, " Q("y"),
    CONV("") "Neg(y); " Q("y"),
    CONV("") "r = Relu(y); return r, " Q("r"),
    CONV("") "If(input bool(1), then_branch={return Neg(y)}, else_branch={return "
             "Abs(y)}); " Q("y"),
    CONV("") Q("Clip(y, input f32(0))"),
    CONV("") "QuantizeLinear(y, input f32(0.05), u8(3))",
    CONV("") "QuantizeLinear(y, -0.05, u8(3))",
    CONV("") "QuantizeLinear(y, 0.001, i16(0))",
    CONV("") "QuantizeLinear(y, 0.05, output_dtype=i8)",
    CONV("") "QuantizeLinear(y, const f32[6]~0.02..0.05)",
    CONV(", f32[6]") Q("y"),
    /* A bias that overflows the sum, and one that falls between its steps. */
    CONV(", const f32[6]~1e6..2e6") "QuantizeLinear(y, 1e4)",
    ROWS "QuantizeLinear(Gemm(x, DequantizeLinear(const i8[6,1]~small, 50.0), [0.5]), 0.5)",
    "opset 11; " X "QuantizeLinear(Relu(Conv(x, DequantizeLinear(const i8[2,6,1,1], 0.01))), "
    "0.01, u8(9))",
    X Q("Conv(x, DequantizeLinear(const i8[6,6,1,1], const f32[6]~0.002..0.004))"),
    X Q("Conv(x, DequantizeLinear(i8[6,6,1,1], 0.002, i8(0)))"),
    X Q("Conv(x, const f32[6,6,1,1])"),
    Q("Conv(DequantizeLinear(u8[1,6,5,5], const f32[6]~0.01..0.02, const u8[6]), " KERNEL ")"),
    ROWS Q("Gemm(x, " MATRIX ", transB=1)"),
    ROWS Q("Gemm(x, " MATRIX ", const f32[6], beta=0.5)"),
    ROWS Q("Gemm(x, " MATRIX ", const f32[7,1])"),
    /* These sums could wrap in 32 bits. */
    ROWS "w = DequantizeLinear(i8[6,2]{99,1,99,2,99,3,99,4,99,5,99,6}, [1e-8,0.03]); " Q(
        "Gemm(x, w, [0.42949,0.1])"),
    "x = DequantizeLinear(u8[1,40000]~255..255, 0.01, u8(0)); "
    "QuantizeLinear(MatMul(x, DequantizeLinear(const u8[40000,1]~255..255, 0.01)), 2000.0)",
    X Q("Add(x, DequantizeLinear(i8[7], 0.01, i8(0)))"),
    X Q("Add(x, const f32[7])"),
    X Q("AveragePool(x, kernel_shape=[2,2], dilations=[2,1])"),
    X "y, i = MaxPool(x, kernel_shape=[2,2]); return i, " Q("y"),
    X "QuantizeLinear(MaxPool(x, kernel_shape=[2,2]), 0.02, u8(119))",
    X "QuantizeLinear(x, 0.021, u8(120))",
};

static void qdq_patterns_become_integer_operators(void **)
{
    for (int g = 0; g < COUNT_OF(rewritten); g++) {
        struct outcome precise = run(rewritten[g][0], LKS_MATH_PRECISE);
        struct outcome fast = run(rewritten[g][0], LKS_MATH_FAST);
        assert_string_equal(fast.ops, rewritten[g][1]);
        assert_string_equal(tensor_text(&fast.y).text, tensor_text(&precise.y).text);
        int64_t count = tensor_count(&fast.y), moved = 0;
        for (int64_t i = 0; i < count; i++) {
            double steps = fabs(tensor_double(&fast.y, i) - tensor_double(&precise.y, i));
            assert_true(steps <= 1);
            moved += steps > 0;
        }
        assert_in_range(moved, 0, count / 50 + 1);
        lks_tensor_free(&precise.y);
        lks_tensor_free(&fast.y);
    }
}

static void near_misses_stay_as_they_are(void **)
{
    for (int g = 0; g < COUNT_OF(near_misses); g++) {
        struct outcome precise = run(near_misses[g], LKS_MATH_PRECISE);
        struct outcome fast = run(near_misses[g], LKS_MATH_FAST);
        if (strcmp(fast.ops, precise.ops) != 0)
            fail_msg("%s\nbecame %s", near_misses[g], fast.ops);
        lks_tensor_free(&precise.y);
        lks_tensor_free(&fast.y);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(winograd_stays_near_float64),
        cmocka_unit_test(winograd_spreads_no_infinity_or_nan),
        cmocka_unit_test(the_suite_reaches_every_tile_side),
        cmocka_unit_test(qdq_patterns_become_integer_operators),
        cmocka_unit_test(near_misses_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
