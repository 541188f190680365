/* Sampling and detection, against values worked out from the specification. */
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#define ROW "f32[1,1,1,4]{10,20,40,80}"
/* Without align_corners, these are the pixels -1.5, -0.5, 0.5, 1.5 and 4.5. */
#define PLACES "f32[1,1,5,2]{-1.5,0, -1,0, -0.5,0, 0,0, 1.5,0}"

static void grid_sample_pads_in_three_ways(void **)
{
    expect_outputs("GridSample(" ROW ", " PLACES ")", "f32[1,1,1,5]{0,5,15,30,0}");
    expect_outputs("GridSample(" ROW ", " PLACES ", padding_mode=border)",
                   "f32[1,1,1,5]{10,10,15,30,80}");
    expect_outputs("GridSample(" ROW ", " PLACES ", padding_mode=reflection)",
                   "f32[1,1,1,5]{15,10,15,30,60}");
}

static void grid_sample_rounds_to_even_and_takes_x_first(void **)
{
    expect_outputs("GridSample(" ROW ", " PLACES ", mode=nearest)", "f32[1,1,1,5]{0,10,10,40,0}");
    expect_outputs("GridSample(f32[1,1,2,2]{1,2,3,4}, f32[1,1,2,2]{1,-1, -1,0}, align_corners=1)",
                   "f32[1,1,1,2]{2,2}");
    /* Midway, the cubic weights are -3/32, 19/32, 19/32 and -3/32. */
    expect_outputs("GridSample(" ROW ", f32[1,1,1,2]{0,0}, mode=cubic)", "f32[1,1,1,1]{27.1875}");
}

static void an_affine_grid_maps_pixel_centres(void **)
{
    expect_outputs("AffineGrid(f32[1,2,3]{2,0,10, 0,4,20}, [1,1,1,2])",
                   "f32[1,1,2,2]{9,20, 11,20}");
    expect_outputs("AffineGrid(f32[1,2,3]{0,2,10, 4,0,20}, [1,1,2,2], align_corners=1)",
                   "f32[1,2,2,2]{8,16, 8,24, 12,16, 12,24}");
}

static void deform_conv_offsets_rows_then_columns(void **)
{
    expect_outputs("DeformConv(f32[1,1,2,2]{10,20,40,80}, f32[1,1,1,1]{2}, "
                   "f32[1,2,2,2]{0.5,0,0,0.5, 0,-0.5,-9,0}, [1.0], f32[1,1,2,2]{1,1,1,0.5})",
                   "f32[1,1,2,2]{51,31,1,41}");
}

/* Pixel (y, x) is 4 y + x, so a bin's average is the value at its centre. */
#define PLANE "f32[1,1,4,4]~ramp"

static void roi_align_shifts_by_half_a_pixel_from_opset_16(void **)
{
    expect_outputs("opset 10; RoiAlign(" PLANE ", f32[1,4]{1,0,3,2}, [0], output_width=2)",
                   "f32[1,1,1,2]{5.5,6.5}");
    expect_outputs("RoiAlign(" PLANE ", f32[1,4]{2,0,6,4}, [0], output_width=2, spatial_scale=0.5)",
                   "f32[1,1,1,2]{3,4}");
    expect_outputs("RoiAlign(" PLANE ", f32[1,4]{0,0,2,3}, [0], mode=max)", "f32[1,1,1,1]{9}");
}

static void max_roi_pool_includes_both_corners(void **)
{
    expect_outputs("MaxRoiPool(" PLANE ", f32[2,5]{0,0,1,2,2, 0,8,8,9,9}, pooled_shape=[1,2])",
                   "f32[2,1,1,2]{9,10,0,0}");
}

/* The first two overlap by exactly a half, and the second has its corners swapped. */
#define BOXES "f32[1,3,4]{0,0,1,2, 1,1,0,0, 5,5,6,6}, f32[1,1,3]{0.5,0.75,0.5}"

static void suppression_needs_more_than_the_threshold(void **)
{
    expect_outputs("NonMaxSuppression(" BOXES ", [9], [0.5])", "i64[3,3]{0,0,1, 0,0,0, 0,0,2}");
    expect_outputs("NonMaxSuppression(" BOXES ", [9], [0.49])", "i64[2,3]{0,0,1, 0,0,2}");
    expect_outputs("NonMaxSuppression(" BOXES ", [9], [0.5], [0.5])", "i64[1,3]{0,0,1}");
    expect_outputs("NonMaxSuppression(" BOXES ")", "i64[0,3]");
    expect_outputs("NonMaxSuppression(f32[1,2,4]{0,0,4,4, -1,-1,2,2}, f32[1,2,2]{1,2, 2,1}, [9], "
                   "[0.2], center_point_box=1)",
                   "i64[2,3]{0,0,1, 0,1,0}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grid_sample_pads_in_three_ways),
        cmocka_unit_test(grid_sample_rounds_to_even_and_takes_x_first),
        cmocka_unit_test(an_affine_grid_maps_pixel_centres),
        cmocka_unit_test(deform_conv_offsets_rows_then_columns),
        cmocka_unit_test(roi_align_shifts_by_half_a_pixel_from_opset_16),
        cmocka_unit_test(max_roi_pool_includes_both_corners),
        cmocka_unit_test(suppression_needs_more_than_the_threshold),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
