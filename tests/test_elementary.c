/*
 * The elementary functions against the host's libm in a wider type.
 *
 * With no arguments it samples each float32 function. `--exhaustive [GLOB]` tries all 2^32 inputs.
 */
#include "model/random.h"
#include "ref/elementary.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SIGN_BIT UINT32_C(0x80000000)
#define SAMPLING_STRIDE 8191

/* With ODD or EVEN, one call of libm serves x and -x. The function under test still sees both. */
enum symmetry { NEITHER, ODD, EVEN };

struct function {
    const char *name;
    float (*ours)(float);
    double (*truth)(double);
    enum symmetry symmetry;
    double allowed_ulp;
    /* Beyond these the truth is NaN, which libm is slow to say. */
    float low, high;
    uint32_t stride;
};

struct worst {
    double ulp;
    float at;
};

static float from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Infinity counts as the float after the largest. */
static double within_float_range(double x)
{
    return x > 0x1p128 ? 0x1p128 : x < -0x1p128 ? -0x1p128 : x;
}

/* In steps of float32 at the truth. A wrong NaN or a wrong sign is infinitely far off. */
static double ulp_error(float y, double truth)
{
    if (isnan(y) || isnan(truth))
        return isnan(y) && isnan(truth) ? 0 : INFINITY;
    if (!signbit(y) != !signbit(truth) || (isinf(truth) && y != truth))
        return INFINITY;
    double size = fabs(truth) < FLT_MIN ? FLT_MIN : fabs(truth) > FLT_MAX ? FLT_MAX : fabs(truth);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&size, &bits, sizeof size);
    return fabs(within_float_range(y) - within_float_range(truth)) / size * 0x1p23;
}

static double truth_at(const struct function *f, float x)
{
    return x >= f->low && x <= f->high ? f->truth(x) : NAN;
}

static void note(struct worst *worst, const struct function *f, float x, double truth)
{
    double ulp = ulp_error(f->ours(x), truth);
    if (ulp > worst->ulp)
        *worst = (struct worst){ulp, x};
}

static void try_both_signs(struct worst *worst, const struct function *f, float x)
{
    double truth = truth_at(f, x);
    note(worst, f, x, truth);
    note(worst, f, -x, f->symmetry == ODD ? -truth : f->symmetry == EVEN ? truth : truth_at(f, -x));
}

static void is_accurate(void **state)
{
    const struct function *f = *state;
    static const float edges[] = {FLT_TRUE_MIN, FLT_MIN,  1,       4,        88.72283f, 88.72284f,
                                  89.41598f,    103.972f, FLT_MAX, INFINITY, NAN};
    struct worst worst = {0};
    for (int i = 0; i < COUNT_OF(edges); i++)
        try_both_signs(&worst, f, edges[i]);
    for (uint32_t bits = 0; bits < SIGN_BIT; bits += f->stride)
        try_both_signs(&worst, f, from_bits(bits));
    print_message("%s: at most %.3f ULP, at %.9g\n", f->name, worst.ulp, worst.at);
    assert_true(worst.ulp <= f->allowed_ulp);
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

/* The range in which Softplus and its kin use real_log1p. */
static float our_log1p(float x)
{
    return x >= 0 && x <= 1 ? real_log1p(x) : NAN;
}

#define EVERYWHERE -INFINITY, INFINITY

static const struct function functions[] = {
    {"exp", real_exp, exp, NEITHER, 2, EVERYWHERE},
    {"tanh", real_tanh, tanh, ODD, 3, EVERYWHERE},
    {"erf", real_erf, erf, ODD, 3, EVERYWHERE},
    {"sigmoid", real_sigmoid, sigmoid, NEITHER, 4, EVERYWHERE},
    {"log", real_log, log, NEITHER, 1, 0, INFINITY},
    {"expm1", real_expm1, expm1, NEITHER, 1, EVERYWHERE},
    {"log1p", our_log1p, log1p, NEITHER, 1, 0, 1},
    {"sin", real_sin, sin, ODD, 1, EVERYWHERE},
    {"cos", real_cos, cos, EVEN, 1, EVERYWHERE},
    {"tan", real_tan, tan, ODD, 1, EVERYWHERE},
    {"asin", real_asin, asin, ODD, 1, -1, 1},
    {"acos", real_acos, acos, NEITHER, 1, -1, 1},
    {"atan", real_atan, atan, ODD, 1, EVERYWHERE},
    {"sinh", real_sinh, sinh, ODD, 1, EVERYWHERE},
    {"cosh", real_cosh, cosh, EVEN, 1, EVERYWHERE},
    {"asinh", real_asinh, asinh, ODD, 1, EVERYWHERE},
    {"acosh", real_acosh, acosh, NEITHER, 1, 1, INFINITY},
    {"atanh", real_atanh, atanh, ODD, 1, -1, 1},
};

static void the_short_exp_has_the_bits_of_exp(void **state)
{
    uint32_t stride = *(const uint32_t *)*state;
    for (uint32_t bits = 0; bits < SIGN_BIT; bits += stride) {
        float x = -from_bits(bits), brief = v_exp_nonpositive(x), full = v_exp(x);
        if (isnan(x) ? !isnan(brief) : brief != full || signbit(brief))
            fail_msg("at %.9g it is %a, not %a", x, brief, full);
    }
}

static void the_measure_sees_errors(void **)
{
    assert_true(ulp_error(1 + 0x1p-21f, 1) == 4);
    assert_true(ulp_error(1, 1 - 0x1p-24) == 1);
    assert_true(ulp_error(0, 0x1p-140) == 512);
    assert_true(ulp_error(INFINITY, FLT_MAX) == 1);
    assert_true(ulp_error(INFINITY, 1e300) == 0);
    assert_true(isinf(ulp_error(FLT_MAX, INFINITY)));
    assert_true(isinf(ulp_error(0, -0.0)));
    assert_true(isinf(ulp_error(NAN, 1)));
    assert_true(isinf(ulp_error(1, NAN)));
}

static void limits_are_reached_exactly(void **)
{
    assert_true(real_exp(0) == 1 && real_exp(-104) == 0 && real_exp(-1e9f) == 0);
    assert_true(real_sigmoid(0) == 0.5f && real_sigmoid(18) == 1 && real_sigmoid(-104) == 0);
    assert_true(real_tanh(10) == 1 && real_tanh(-INFINITY) == -1);
    assert_true(real_erf(4) == 1 && real_erf(-INFINITY) == -1);
}

static double uniform(struct random *random, double low, double high)
{
    return low + (high - low) * ((double)(random_next(random) >> 11) * 0x1p-53);
}

static void pow_is_accurate(void **)
{
    struct random random = {1};
    for (int i = 0; i < 100000; i++) {
        float x = (float)exp2(uniform(&random, -20, 20)), y = (float)uniform(&random, -8, 8);
        assert_true(ulp_error(real_pow(x, y), pow((double)x, (double)y)) <= 1);
        assert_true(ulp_error(real_pow(-x, 2), pow((double)x, 2)) <= 0.5);
        assert_true(ulp_error(real_pow(-x, 3), pow((double)-x, 3)) <= 1.5);
    }
}

static void assert_wide(double y, long double truth, double allowed_ulp)
{
    if (!(fabsl(y - truth) <= allowed_ulp * ldexpl(1, ilogbl(truth) - 52)))
        fail_msg("%.17g is not %.17Lg", y, truth);
}

static void double_functions_are_accurate(void **)
{
    struct random random = {2};
    for (int i = 0; i < 20000; i++) {
        double near = uniform(&random, -7, 7), far = uniform(&random, 690, 710.4);
        double any = exp2(uniform(&random, -1000, 1023));
        assert_wide(wide_erf(near), erfl(near), 8);
        assert_wide(wide_erf(any), erfl(any), 8);
        assert_wide(wide_sinh(-far), sinhl(-far), 4);
        assert_wide(wide_cosh(-far), coshl(-far), 4);
        assert_wide(wide_asinh(-any), asinhl(-any), 2);
        assert_wide(wide_acosh(2 + any), acoshl(2 + any), 2);
    }
    assert_true(isnan(wide_erf(NAN)) && signbit(wide_erf(-0.0)));
}

int main(int argc, char **argv)
{
    uint32_t stride = argc > 1 && strcmp(argv[1], "--exhaustive") == 0 ? 1 : SAMPLING_STRIDE;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest others[] = {
        cmocka_unit_test_prestate(the_short_exp_has_the_bits_of_exp, &stride),
        cmocka_unit_test(the_measure_sees_errors),
        cmocka_unit_test(limits_are_reached_exactly),
        cmocka_unit_test(pow_is_accurate),
        cmocka_unit_test(double_functions_are_accurate),
    };
    struct function sampled[COUNT_OF(functions)];
    struct CMUnitTest tests[COUNT_OF(functions) + COUNT_OF(others)];
    memcpy(tests, others, sizeof others);
    for (int i = 0; i < COUNT_OF(functions); i++) {
        sampled[i] = functions[i];
        sampled[i].stride = stride;
        tests[COUNT_OF(others) + i] =
            (struct CMUnitTest){functions[i].name, is_accurate, .initial_state = &sampled[i]};
    }
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
