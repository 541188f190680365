/* What the reference gives on windows is what it gives on the whole picture, or it is refused. */
#include "conformance/builtin.h"
#include "conformance/exam/exam.h"
#include "conformance/windows.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/planted.h"

#define NODE(op, inputs, output, attributes)                                                       \
    "{'op': '" op "', 'inputs': [" inputs "], 'outputs': ['" output                                \
    "'], 'attributes': {" attributes "}}"
#define INTS(name, ...) NODE("Constant", "", name, "'value_ints': [" #__VA_ARGS__ "]") ","
#define SCALES(...) NODE("Constant", "", "k", "'value_floats': [" #__VA_ARGS__ "]") ","
#define CONV(input, output, attributes) NODE("Conv", "'" input "', 'w'", output, attributes)
#define PADDED "'pads': [1, 1, 1, 1]"

static lks_model *model_of(const char *nodes)
{
    return model_from_text(
        "{'lockstep': 1, 'opset': 19, 'outputs': ['y'],"
        " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': [1, 4, 'h', 'w']}],"
        " 'weights': [{'name': 'w', 'type': 'float32', 'shape': [4, 4, 3, 3], 'seed': 1,"
        "              'range': [-1, 1]}], 'nodes': [%s]}",
        nodes);
}

/* The overlay must write right values alone, as many as it says, and reach all four corners. */
static void expect_sound(lks_model *model, const lks_tensor *x, const char *label)
{
    lks_error err;
    lks_ref *ref;
    lks_tensor whole[2], windowed[2];
    int count = lks_model_output_count(model), windows;
    assert_ok(lks_ref_create(model, 0, &ref, &err), err);
    assert_ok(lks_ref_run(ref, x, whole, nullptr, &err), err);
    if (windows_possible(ref, x, windowed, &err) != LKS_OK)
        fail_msg("%s: %s", label, err.message);
    for (int o = 0; o < count; o++) {
        assert_ok(lks_tensor_allocate(&windowed[o], &err), err);
        assert_true(tensor_same_shape(&windowed[o], &whole[o]));
        memset(windowed[o].data, 0x7b, lks_tensor_bytes(&windowed[o]));
    }
    int64_t claimed, written = 0, total = 0;
    struct windowing windowing = {ref, x, (double[]){0.3}, 1};
    assert_ok(windows_overlay(&windowing, windowed, &windows, &claimed, &err), err);
    for (int o = 0; o < count; o++) {
        const uint32_t *right = whole[o].data, *got = windowed[o].data;
        int64_t size = tensor_count(&whole[o]);
        for (int64_t i = 0; i < size; i++) {
            written += got[i] != 0x7b7b7b7b;
            if (got[i] != right[i] && (got[i] != 0x7b7b7b7b || i == 0 || i == size - 1))
                fail_msg("%s: element %lld of %s", label, (long long)i,
                         tensor_text(&whole[o]).text);
        }
        total += size;
    }
    assert_int_equal(windows, 10);
    assert_int_equal(claimed, written);
    assert_true(written < total);
    tensors_free(whole, count);
    tensors_free(windowed, count);
    lks_ref_free(ref);
    lks_model_free(model);
}

// clang-format off
static const char *const local_graphs[] = {
    CONV("x", "a", PADDED) "," CONV("a", "y", "'dilations': [3, 2], 'pads': [0, 4, 2, 1]"),
    CONV("x", "a", "'strides': [2, 3], 'auto_pad': 'SAME_UPPER'") ","
        CONV("a", "y", "'strides': [2, 1], 'auto_pad': 'SAME_LOWER'"),
    NODE("AveragePool", "'x'", "y", "'kernel_shape': [3, 4], 'strides': [2, 2], 'ceil_mode': 1,"
         "'count_include_pad': 1," PADDED),
    NODE("ConvTranspose", "'x', 'w'", "y", "'strides': [2, 3], 'dilations': [2, 1]," PADDED),
    INTS("p", 0, 0, 5, 2, 0, 0, 3, 7) CONV("x", "a", PADDED) ","
        NODE("Pad", "'a', 'p'", "y", "'mode': 'reflect'"),
    INTS("p", 0, 1, -5, 2, 0, 0, 3, -7) NODE("Pad", "'x', 'p'", "y", ""),
    INTS("b", 1, 3) INTS("e", -2, 99999) INTS("a", 2, 3) INTS("s", 2, 3)
        NODE("Slice", "'x', 'b', 'e', 'a', 's'", "y", ""),
    SCALES(1.0, 1, 2, 3) CONV("x", "a", PADDED) "," NODE("Resize", "'a', '', 'k'", "y", "'mode': 'cubic'"),
    SCALES(1.0, 1, 0.5, 0.25) NODE("Resize", "'x', '', 'k'", "y", "'mode': 'linear', 'antialias': 1"),
    CONV("x", "a", PADDED) "," NODE("DepthToSpace", "'a'", "b", "'blocksize': 2") ","
        NODE("SpaceToDepth", "'b'", "y", "'blocksize': 2"),
    CONV("x", "a", PADDED) "," NODE("Add", "'a', 'x'", "b", "") ","
        NODE("Concat", "'b', 'x'", "c", "'axis': 1") "," NODE("Softmax", "'c'", "y", "'axis': 1"),
    INTS("a", 1) NODE("ReduceMax", "'x', 'a'", "m", "'keepdims': 0") ","
        NODE("Mul", "'x', 'm'", "b", "") "," NODE("Transpose", "'b'", "y", "'perm': [3, 0, 1, 2]"),
    INTS("s", 1, 4, -1) CONV("x", "a", PADDED) "," NODE("Reshape", "'a', 's'", "f", "") ","
        NODE("Transpose", "'f'", "y", "'perm': [0, 2, 1]"),
    INTS("s", -1) CONV("x", "a", PADDED) "," NODE("Transpose", "'a'", "t", "'perm': [0, 2, 3, 1]") ","
        NODE("Reshape", "'t', 's'", "f", "") "," NODE("Shape", "'t'", "d", "") ","
        NODE("Reshape", "'f', 'd'", "u", "") "," NODE("Transpose", "'u'", "v", "'perm': [0, 3, 1, 2]") ","
        CONV("v", "y", ""),
};

static const char *const global_graphs[][2] = {
    {"GlobalAveragePool", NODE("GlobalAveragePool", "'x'", "m", "") "," NODE("Mul", "'x', 'm'", "y", "")},
    {"Softmax", NODE("Softmax", "'x'", "y", "'axis': 3")},
    {"Concat", NODE("Concat", "'x', 'x'", "y", "'axis': 2")},
    {"Pad", INTS("p", 0, 0, 1, 1, 0, 0, 1, 1) NODE("Pad", "'x', 'p'", "y", "'mode': 'wrap'")},
    {"Slice", INTS("b", -1) INTS("e", -99999) INTS("a", 3) INTS("s", -1)
        NODE("Slice", "'x', 'b', 'e', 'a', 's'", "y", "")},
    {"Resize", SCALES(1.0, 1, 2, 2) NODE("Resize", "'x', '', 'k'", "y",
        "'mode': 'linear', 'coordinate_transformation_mode': 'align_corners'")},
    {"picture's size", NODE("Size", "'x'", "n", "") "," NODE("Cast", "'n'", "f", "'to': 1") ","
        NODE("Div", "'x', 'f'", "y", "")},
    {"Add", NODE("Transpose", "'x'", "t", "'perm': [0, 1, 3, 2]") "," NODE("Add", "'x', 't'", "y", "")},
};
// clang-format on

static void local_operators_give_the_whole_runs_bits(void **)
{
    for (int g = 0; g < COUNT_OF(local_graphs); g++) {
        lks_tensor x = noise_picture(1, 4, 200 + 7 * g, 301 - g);
        expect_sound(model_of(local_graphs[g]), &x, local_graphs[g]);
        lks_tensor_free(&x);
    }
}

static void a_pixel_shuffle_network_is_local(void **)
{
    lks_model *model;
    lks_error err;
    assert_ok(builtin_load("espcn", &model, &err), err);
    lks_tensor x = noise_picture(1, lks_model_input_type(model, 0)->dims[1], 21, 311);
    expect_sound(model, &x, "espcn");
    lks_tensor_free(&x);
}

static void windows_keep_the_whole_pictures_winograd_tiles(void **)
{
    static const int sizes[][2] = {{151, 333}, {16, 407}, {701, 4}};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        lks_model *model = model_from_text(
            "{'lockstep': 1, 'opset': 19, 'outputs': ['y'],"
            " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': [1, 16, 'h', 'w']}],"
            " 'weights': [{'name': 'w', 'type': 'float32', 'shape': [16, 16, 3, 3], 'seed': 1,"
            "              'range': [-1, 1]}], 'nodes': [%s]}",
            CONV("x", "a", "'pads': [1, 2, 1, 0]") "," NODE(
                "MaxPool", "'a'", "b",
                "'kernel_shape': [2, 2], 'strides': [2, 2]") "," CONV("b", "y", PADDED));
        lks_error err;
        assert_ok(lks_model_set_math(model, LKS_MATH_FAST, &err), err);
        lks_tensor x = noise_picture(1, 16, sizes[s][0], sizes[s][1]);
        expect_sound(model, &x, "Winograd");
        lks_tensor_free(&x);
    }
}

static void superpoint_is_local_at_8k(void **)
{
    for (lks_math math = LKS_MATH_PRECISE; math <= LKS_MATH_FAST; math++) {
        lks_model *model;
        lks_ref *ref;
        lks_error err;
        assert_ok(builtin_load("superpoint", &model, &err), err);
        assert_ok(lks_model_set_math(model, math, &err), err);
        assert_ok(lks_ref_create(model, 0, &ref, &err), err);
        lks_tensor x = {LKS_FLOAT32, 4, {1, 1, 4321, 7683}}, shapes[2];
        assert_ok(windows_possible(ref, &x, shapes, &err), err);
        assert_string_equal(tensor_text(&shapes[0]).text, "float32[1,4320,7680]");
        lks_ref_free(ref);
        lks_model_free(model);
    }
}

static void other_operators_are_refused_by_name(void **)
{
    lks_tensor x = {LKS_FLOAT32, 4, {1, 4, 400, 400}}, shape;
    for (int g = 0; g < COUNT_OF(global_graphs); g++) {
        lks_model *model = model_of(global_graphs[g][1]);
        lks_ref *ref;
        lks_error err;
        assert_ok(lks_ref_create(model, 0, &ref, &err), err);
        assert_int_equal(windows_possible(ref, &x, &shape, &err), LKS_UNSUPPORTED);
        assert_contains(err.message, global_graphs[g][0]);
        lks_ref_free(ref);
        lks_model_free(model);
    }
}

enum { HEIGHT = 260, WIDTH = 600 };
static struct verdict verdict;

static void examine_in_windows(struct plant plant)
{
    struct subject subject = planted_subject(&plant);
    lks_model *model = chain_model();
    lks_tensor x = noise_picture(1, 2, HEIGHT, WIDTH);
    struct config configs[] = {{1}, {2}};
    examine(&(struct exam){&subject, model, &x, configs, 2, .window_above = 1}, &verdict);
    lks_tensor_free(&x);
    lks_model_free(model);
}

static void spoil_seam(struct planted *, const lks_tensor *t)
{
    for (int64_t row = 0; row < HEIGHT; row++)
        flip_bit(t, row * WIDTH + WIDTH / 4);
}

/* No window covers this element. */
#define UNSEEN (75 * WIDTH + 420)

static void skip_unseen(struct planted *p, const lks_tensor *t)
{
    memset(tensor_at(t, UNSEEN), p->poison, sizeof(float));
}

static void flip_unseen_on_two_threads(struct planted *p, const lks_tensor *t)
{
    if (p->setup.config.threads == 2)
        flip_bit(t, UNSEEN);
}

static void a_windowed_verdict_says_what_was_compared(void **)
{
    examine_in_windows((struct plant){.seam = 0.25});
    assert_int_equal(verdict.outcome, OUTCOME_PASSED);
    assert_int_equal(verdict.windows, 10);
    assert_int_equal(verdict.elements, 4 * HEIGHT * WIDTH);
    assert_in_range(verdict.elements_compared, 10 * 4 * 48 * 48, verdict.elements / 2);
}

static void windows_cover_seams_and_the_rest_is_complete_and_steady(void **)
{
    examine_in_windows((struct plant){"act", spoil_seam, .seam = 0.25});
    assert_int_equal(verdict.failure.fault, FAULT_WRONG);
    assert_contains(verdict.failure.where, "column 150");
    examine_in_windows((struct plant){"pool", skip_unseen});
    assert_int_equal(verdict.failure.fault, FAULT_UNWRITTEN);
    examine_in_windows((struct plant){"pool", flip_unseen_on_two_threads});
    assert_int_equal(verdict.failure.difference.first, UNSEEN);
    assert_int_equal(verdict.trials[0].fault, FAULT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_operators_give_the_whole_runs_bits),
        cmocka_unit_test(a_pixel_shuffle_network_is_local),
        cmocka_unit_test(windows_keep_the_whole_pictures_winograd_tiles),
        cmocka_unit_test(superpoint_is_local_at_8k),
        cmocka_unit_test(other_operators_are_refused_by_name),
        cmocka_unit_test(a_windowed_verdict_says_what_was_compared),
        cmocka_unit_test(windows_cover_seams_and_the_rest_is_complete_and_steady),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
