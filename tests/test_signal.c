/* Fourier transforms, windows and mel filters, against their definitions. */
#include "model/tensor.h"
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#include <math.h>
#include <stdio.h>

#define SIGNAL "f32[1,4,1]{1,2,3,4}"

static void every_length_gives_the_defining_sum(void **)
{
    for (int length = 1; length <= 70; length++) {
        char script[64];
        snprintf(script, sizeof script, "x = f64[1,%d,2]; return DFT(x), x", length);
        struct script_run run = run_script(script, nullptr);
        assert_ok(run.status, run.err);
        const double (*y)[2] = run.outputs[0].data, (*x)[2] = run.outputs[1].data;
        for (int k = 0; k < length; k++) {
            double re = 0, im = 0;
            for (int n = 0; n < length; n++) {
                double angle = -2 * M_PI * (k * n % length) / length;
                re += x[n][0] * cos(angle) - x[n][1] * sin(angle);
                im += x[n][0] * sin(angle) + x[n][1] * cos(angle);
            }
            assert_true(hypot(y[k][0] - re, y[k][1] - im) < 1e-12);
        }
        tensors_free(run.outputs, run.count);
    }
}

static void a_transform_can_be_cut_padded_halved_and_inverted(void **)
{
    expect_near("DFT(" SIGNAL ", onesided=1)", "f32[1,3,2]{10,0, -2,2, -2,0}");
    expect_near("DFT(" SIGNAL ", 2)", "f32[1,2,2]{3,0, -1,0}");
    expect_near("DFT(f32[1,2,1]{0,1}, 4)", "f32[1,4,2]{1,0, 0,-1, -1,0, 0,1}");
    expect_near("DFT(" SIGNAL ", inverse=1)", "f32[1,4,2]{2.5,0, -0.5,-0.5, -0.5,0, -0.5,0.5}");
    expect_near("DFT(f32[1,3,2]{10,0, -2,2, -2,0}, inverse=1, onesided=1)", SIGNAL);
}

static void the_default_axis_changes_at_opset_20(void **)
{
    expect_near("opset 17; DFT(f32[1,2,1,1]{1,2})", "f32[1,2,1,2]{3,0, -1,0}");
    expect_near("opset 20; DFT(f32[1,2,1,1]{1,2})", "f32[1,2,1,2]{1,0, 2,0}");
}

static void stft_windows_each_whole_frame(void **)
{
    expect_near("STFT(f32[1,5,1]{1,2,3,4,5}, 2, [10.0,1.0])",
                "f32[1,2,2,2]{12,0, 8,0, 34,0, 26,0}");
}

static void windows_are_periodic_unless_told_otherwise(void **)
{
    expect_near("HannWindow(4); HannWindow(3, periodic=0)", "[0.0,0.5,1.0,0.5], [0.0,1.0,0.0]");
    expect_near("opset 29; HammingWindow(4)", "[0.08,0.54,1.0,0.54]");
    expect_near("opset 29; HammingWindow(3, periodic=0, alpha=2, beta=0.5)", "[1.5,2.5,1.5]");
    expect_near("HammingWindow(4)", "[0.0869565,0.5434783,1.0,0.5434783]");
    expect_near("BlackmanWindow(4)", "[0.0,0.34,1.0,0.34]");
}

/* The corners are at 0, 620.6 and 1791.3 Hz, which fall in bins 0, 1 and 3. */
static void a_mel_band_is_a_triangle_between_bins(void **)
{
    expect_outputs("MelWeightMatrix(1, 16, 8000, 0.0, 4000.0)", "f32[9,1]{0,1,0.5,0,0,0,0,0,0}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_gives_the_defining_sum),
        cmocka_unit_test(a_transform_can_be_cut_padded_halved_and_inverted),
        cmocka_unit_test(the_default_axis_changes_at_opset_20),
        cmocka_unit_test(stft_windows_each_whole_frame),
        cmocka_unit_test(windows_are_periodic_unless_told_otherwise),
        cmocka_unit_test(a_mel_band_is_a_triangle_between_bins),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
