/* Resize and Upsample, against an exact oracle and values worked out from the specification. */
#include "model/integers.h"
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define TRANSFORM "coordinate_transformation_mode="
#define CROP TRANSFORM "tf_crop_and_resize"

static const char *const transforms[] = {"half_pixel", "pytorch_half_pixel", "align_corners",
                                         "asymmetric"};
static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};

/* Searches the input for the index that the rounding picks, comparing in whole numbers. */
static int64_t oracle(int transform, int rounding, int64_t in, int64_t out, int64_t x)
{
    int64_t num = (2 * x + 1) * in - out, den = 2 * out;
    if (transform == 3)
        num = 2 * x * in;
    if (transform == 2)
        num = x * (in - 1), den = out - 1;
    if (out == 1 && transform != 0)
        return 0;
    int64_t best = 0;
    for (int64_t i = 1; i < in; i++) {
        int64_t gain = llabs(best * den - num) - llabs(i * den - num);
        bool better[] = {gain > 0, gain >= 0, i * den <= num, best * den < num};
        if (better[rounding])
            best = i;
    }
    return best;
}

static void check_nearest(int transform, int rounding, int in, int out)
{
    char script[512];
    snprintf(script, sizeof script,
             "x = i32[%d]~ramp; Resize(x, _, _, [%d], " TRANSFORM "%s, nearest_mode=%s); "
             "Resize(x, _, [%d.0/%d], " TRANSFORM "%s, nearest_mode=%s)",
             in, out, transforms[transform], roundings[rounding], out, in, transforms[transform],
             roundings[rounding]);
    struct script_run run = run_script(script, nullptr);
    assert_int_equal(run.status, LKS_OK);
    for (const lks_tensor *y = run.outputs; y < run.outputs + 2; y++) {
        assert_int_equal(y->dims[0], out);
        for (int x = 0; x < out; x++)
            if (tensor_int(y, x) != oracle(transform, rounding, in, out, x))
                fail_msg("%s\nelement %d is wrong", script, x);
    }
    tensors_free(run.outputs, run.count);
}

static void nearest_is_exact_by_sizes_and_by_scales(void **)
{
    for (int transform = 0; transform < COUNT_OF(transforms); transform++)
        for (int rounding = 0; rounding < COUNT_OF(roundings); rounding++)
            for (int in = 1; in <= 22; in++)
                for (int out = 1; out <= 22; out++)
                    check_nearest(transform, rounding, in, out);
}

static void a_scale_is_the_fraction_it_stands_for(void **)
{
    expect_outputs("Shape(Resize(f32[10], _, [0.7]))", "[7]");
    expect_outputs("Resize(i8[9]~ramp, _, [1.0/3], " TRANSFORM "asymmetric, nearest_mode=floor)",
                   "i8{0,3,6}");
    expect_outputs("Resize(i8[20]~ramp, _, [0.3])", "i8{1,4,8,11,14,18}");
}

static void filters_have_the_specified_weights(void **)
{
    expect_outputs("Resize([0.0,4], _, [2.0], mode=linear)", "[0.0,1,3,4]");
    expect_outputs("Resize([0.0,4], _, _, [5], mode=linear, " TRANSFORM "align_corners)",
                   "[0.0,1,2,3,4]");
    expect_outputs("Resize([0.0,0,32,0,0], _, [2.0], mode=cubic, " TRANSFORM "asymmetric)",
                   "[0.0,-3,0,19,32,19,0,-3,0,0]");
    expect_outputs("Resize([8.0,0,16,0], _, [0.5], mode=linear, antialias=1)", "[6.0,6]");
    expect_outputs(
        "Resize([0.0,9], _, [2.0], mode=cubic, cubic_coeff_a=-0.5, exclude_outside=1, " TRANSFORM
        "asymmetric)",
        "[0.0,4.5,9,10.125]");
    expect_outputs("Resize([1.0,2,4,8], _, _, [1], mode=cubic, " TRANSFORM "pytorch_half_pixel)",
                   "[1.0]");
}

static void taps_of_no_weight_are_not_read(void **)
{
    expect_outputs("Resize([1.0,inf,3], _, _, [5], mode=linear, " TRANSFORM "align_corners)",
                   "[1.0,inf,inf,inf,3]");
    expect_outputs("Resize([-0.0,nan], _, [1.0], mode=cubic)", "[-0.0,nan]");
}

/* Averaging each row gives 0 and 0.5. Averaging each column would lose the 1 beside 2^26. */
static void the_last_axis_goes_first(void **)
{
    expect_outputs("Resize(f32[2,2]{67108864,-67108864,1,0}, _, [0.5,0.5], mode=linear)",
                   "f32[1,1]{0.25}");
}

static void other_types_round_once(void **)
{
    expect_outputs("Resize(u8{0,1,1,2}, _, [0.5], mode=linear)", "u8{0,2}");
    expect_outputs("Resize(u8{0,0,255,255}, _, [2.0], mode=cubic, " TRANSFORM "asymmetric)",
                   "u8{0,0,0,128,255,255,255,255}");
    expect_outputs("Resize(i32{16777217,16777217}, _, [0.5], mode=linear)", "i32{16777217}");
    expect_outputs("Resize(f16[2,2]{2048,2050,2050,2052}, _, [0.5,0.5], mode=linear)",
                   "f16[1,1]{2050}");
}

static void crops_extrapolate_outside_the_input(void **)
{
    expect_outputs("Resize([0.0,1,2,3,4,5], [0.4,1.2], _, [5], mode=linear, " CROP
                   ", extrapolation_value=9)",
                   "[2.0,3,4,5,9]");
    expect_outputs("Resize(i8[2,2]{1,2,3,4}, [-1.0,1,1,0], _, [3,2], " CROP
                   ", extrapolation_value=9)",
                   "i8[3,2]{9,9, 2,1, 4,3}");
    expect_outputs("Resize([0.0,1,2,3,4], [0.5,1], _, [1], mode=linear, " CROP ")", "[3.0]");
    expect_outputs("Shape(Resize(f32[8], [0.25,0.75], [2.0], " CROP "))", "[8]");
    expect_refusal("Resize(f32[2], _, _, [4], " CROP ")", LKS_INVALID, "needs a roi");
}

static void sizes_can_keep_the_aspect_ratio(void **)
{
    expect_outputs(
        "x = f32[7,4,6]; "
        "Shape(Resize(x, _, _, [3,3], axes=[2,1], keep_aspect_ratio_policy=not_larger)); "
        "Shape(Resize(x, _, _, [3,3], axes=[2,1], keep_aspect_ratio_policy=not_smaller))",
        "[7,2,3], [7,3,5]");
}

static void each_opset_keeps_its_meaning(void **)
{
    expect_outputs("opset 6; Upsample(f32[1,1,1,2]{0,4}, height_scale=1, width_scale=2, "
                   "mode=bilinear)",
                   "f32[1,1,1,4]{0,2,4,4}");
    expect_outputs("opset 7; Upsample([1,2], scales=[2.5])", "[1,1,1,2,2]");
    expect_outputs("opset 9; Upsample([1,2], [2.0])", "[1,1,2,2]");
    expect_outputs("opset 10; Resize([0.0,4], [2.0], mode=linear)", "[0.0,2,4,4]");
    expect_outputs("opset 10; Resize([1,2,3,4], [0.6])", "[1,3]");
    expect_outputs("opset 11; Resize([0.0,4], f32{}, [2.0], mode=linear)", "[0.0,1,3,4]");
}

static void absent_and_bad_operands(void **)
{
    expect_outputs("x = [1,2]; Resize(x, f32{}, f32{}, [1]); Resize(x, _, _, [1]); "
                   "Resize(x, _, [0.5], [])",
                   "[1], [1], [1]");
    expect_outputs("Resize(f32[0,2], _, _, [0,3]); Resize(f32[2], _, [0.25], mode=cubic)",
                   "f32[0,3]{}, f32{}");
    expect_refusal("Resize(f32[2])", LKS_INVALID, "exactly one of scales and sizes");
    expect_refusal("Resize(f32[2], _, [2.0], [4])", LKS_INVALID, "exactly one of scales and sizes");
    expect_refusal("Resize(f32[2], _, [nan])", LKS_INVALID, "scale of axis 0");
    expect_refusal("Resize(f32[2], _, [0.0])", LKS_INVALID, "scale of axis 0");
    expect_refusal("Resize(f32[2], _, _, [-1])", LKS_INVALID, "negative");
    expect_refusal("Resize(f32[0], _, _, [1])", LKS_INVALID, "is empty");
    expect_refusal("Resize(f32[2], _, _, [9223372036854775807])", LKS_LIMIT, "limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nearest_is_exact_by_sizes_and_by_scales),
        cmocka_unit_test(a_scale_is_the_fraction_it_stands_for),
        cmocka_unit_test(filters_have_the_specified_weights),
        cmocka_unit_test(taps_of_no_weight_are_not_read),
        cmocka_unit_test(the_last_axis_goes_first),
        cmocka_unit_test(other_types_round_once),
        cmocka_unit_test(crops_extrapolate_outside_the_input),
        cmocka_unit_test(sizes_can_keep_the_aspect_ratio),
        cmocka_unit_test(each_opset_keeps_its_meaning),
        cmocka_unit_test(absent_and_bad_operands),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
