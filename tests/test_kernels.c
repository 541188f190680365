/* Each instruction set's inner loops against the portable ones, and the audit of tasks. */
#include "model/random.h"
#include "optimized/run/audit.h"
#include "tests/support/expect.h"

#include <float.h>
#include <math.h>

static const float specials[] = {0,        -0.0f,     1,       -1,          0.5f,    -0.5f,
                                 1.5f,     2.5f,      -2.5f,   0.49999997f, 3,       88.8f,
                                 -104.7f,  1e-40f,    -1e-40f, FLT_MIN,     FLT_MAX, -FLT_MAX,
                                 INFINITY, -INFINITY, NAN,     8388609};
#define TRIPLES (COUNT_OF(specials) * COUNT_OF(specials) * COUNT_OF(specials))

static const struct kernels *portable(void)
{
    int last = 0;
    while (kernels_at(last + 1))
        last++;
    assert_string_equal(kernels_at(last)->isa, "portable");
    return kernels_at(last);
}

static bool same(float a, float b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void maps_agree_on_special_values(void **)
{
    static float a[TRIPLES], b[TRIPLES], c[TRIPLES], expected[TRIPLES], y[TRIPLES];
    int n = COUNT_OF(specials);
    for (int i = 0; i < TRIPLES; i++) {
        a[i] = specials[i % n];
        b[i] = specials[i / n % n];
        c[i] = specials[i / n / n];
    }
    for (int op = 0; op < MAP_OP_COUNT; op++) {
        portable()->map[op](expected, a, b, c, TRIPLES - 1);
        for (int k = 0; kernels_at(k); k++) {
            y[TRIPLES - 1] = 7;
            kernels_at(k)->map[op](y, a, b, c, TRIPLES - 1);
            assert_true(y[TRIPLES - 1] == 7);
            for (int i = 0; i < TRIPLES - 1; i++)
                if (!same(y[i], expected[i]))
                    fail_msg("%s: map %d of %g, %g, %g is %g, not %g", kernels_at(k)->isa, op, a[i],
                             b[i], c[i], y[i], expected[i]);
        }
    }
}

static void expect_narrowing(const struct kernels *kernels, lks_dtype dtype, const float *x)
{
    static uint16_t narrow[65536];
    kernels->narrow(narrow, dtype, x, 65536);
    for (int i = 0; i < 65536; i++) {
        uint16_t expected;
        element_set_double(dtype, &expected, x[i]);
        if (!same((float)element_double(dtype, &narrow[i]),
                  (float)element_double(dtype, &expected)))
            fail_msg("%s: %a becomes %04x, not %04x", kernels->isa, x[i], narrow[i], expected);
    }
}

/* Every value, the ties between neighbours, and the floats on either side of those. */
static void check_halves(const struct kernels *kernels, lks_dtype dtype)
{
    static uint16_t codes[65536];
    static float wide[65536], x[65536];
    for (int i = 0; i < 65536; i++)
        codes[i] = (uint16_t)i;
    kernels->widen(wide, codes, dtype, 65536);
    for (int i = 0; i < 65536; i++)
        assert_true(same(wide[i], (float)element_double(dtype, &codes[i])));
    expect_narrowing(kernels, dtype, wide);
    for (int side = -1; side <= 1; side++) {
        for (int i = 0; i < 65536; i++) {
            double next = wide[(i + 1) % 65536];
            if (isinf(next))
                next = 2.0 * wide[i] - wide[i - 1];
            float tie = (float)((wide[i] + next) / 2);
            x[i] = side ? nextafterf(tie, (float)side * INFINITY) : tie;
        }
        expect_narrowing(kernels, dtype, x);
    }
}

static void halves_convert_as_single_elements_do(void **)
{
    for (int k = 0; kernels_at(k); k++) {
        check_halves(kernels_at(k), LKS_FLOAT16);
        check_halves(kernels_at(k), LKS_BFLOAT16);
    }
}

static struct sheet draw_sheet(struct random *r, char *data, int64_t rows, int64_t length,
                               bool repeats)
{
    int64_t stride = random_between(r, !repeats, 2), gap = random_between(r, 0, 2);
    if (random_between(r, 0, 1))
        return (struct sheet){data, length * stride + gap, stride};
    return (struct sheet){data, stride, rows * stride + gap};
}

static void copies_move_just_their_elements(void **)
{
    static char from[32768], to[sizeof from], expected[sizeof from];
    struct random r = {1};
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (char)(i % 2 && i % 3 ? 0x7f : random_between(&r, 1, 255)); /* many are NaNs */
    for (int trial = 0; trial < 1500; trial++) {
        int64_t rows = random_between(&r, 1, 37), length = random_between(&r, 1, 37);
        int64_t size = trial % 2 ? 4 : 1 << random_between(&r, 0, 3);
        struct sheet a = draw_sheet(&r, to, rows, length, false);
        struct sheet b = draw_sheet(&r, from + trial % 3, rows, length, true);
        memset(expected, 0, sizeof expected);
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < length; j++)
                memcpy(expected + (i * a.row_stride + j * a.stride) * size,
                       b.data + (i * b.row_stride + j * b.stride) * size, (size_t)size);
        for (int k = 0; kernels_at(k); k++) {
            memset(to, 0, sizeof to);
            kernels_at(k)->copy(a, b, rows, length, (size_t)size);
            assert_true(memcmp(to, expected, sizeof to) == 0);
        }
    }
}

/* Writes its box, with the end moved by the step's parameter if that is the second task. */
static void write_ones(const struct task *task)
{
    int64_t end = task->box.hi[0] + (task->box.lo[0] == 16 ? *(int *)task->step->params : 0);
    for (int64_t i = task->box.lo[0]; i < end; i++)
        *(float *)slot_at(task->out, &i) = 1;
}

static lks_status audit_with(int overrun, lks_error *err)
{
    float data[64] = {5};
    struct buffer buffer = {.data = (char *)data};
    buffer_lay_out(&buffer, &(lks_tensor){LKS_FLOAT32, 1, {64}}, nullptr);
    struct slot out = slot_of(&buffer);
    struct node node = {"ones", "", "Ones"};
    struct step step = {&(struct kernel){.run = write_ones},
                        &overrun,
                        &node,
                        .out = &out,
                        .out_count = 1,
                        .axes = {-1, -1}};
    step_cut_like(&step, &out);
    struct split split;
    struct box box = slot_box(&out);
    split_box(&split, &step, &box, 2, true);
    assert_int_equal(split.count, 4);
    lks_status status = audit_tasks(&step, &split, portable(), nullptr, err);
    assert_true(data[0] == 5 && data[1] == 0);
    return status;
}

static void the_audit_finds_gaps_and_overlaps(void **)
{
    lks_error err;
    assert_ok(audit_with(0, &err), err);
    assert_refused(audit_with(1, &err), err, LKS_INVALID, "task 1 of 4 writes outside");
    assert_contains(err.message, "ones");
    assert_refused(audit_with(-1, &err), err, LKS_INVALID, "64 of 64 elements, and wrote 63");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(maps_agree_on_special_values),
        cmocka_unit_test(halves_convert_as_single_elements_do),
        cmocka_unit_test(copies_move_just_their_elements),
        cmocka_unit_test(the_audit_finds_gaps_and_overlaps),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
