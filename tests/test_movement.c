/* Shapes, constants and data movement, against values worked out from the specification. */
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define HUGE "4611686018427387904"
#define MOST "9223372036854775807"
#define LEAST "-9223372036854775808"

static void constants_take_every_spelling(void **)
{
    expect_outputs("Constant(value=f16[1,2]{1,-0.0})", "f16[1,2]{1,-0.0}");
    expect_outputs("Constant(value=i4{-8,7,1})", "i4{-8,7,1}");
    expect_outputs("Constant(value_int=-3); Constant(value_float=0.5)", "-3, 0.5");
    expect_outputs("Constant(value_ints=[]); Constant(value_floats=[1,2])", "[], [1.0,2]");
    expect_refusal("Constant()", LKS_INVALID, "exactly one");
    expect_refusal("Constant(value_int=1, value_float=1)", LKS_INVALID, "exactly one");
    expect_outputs("ConstantOfShape([2]); ConstantOfShape([], value=i8{7})", "[0.0,0], i8(7)");
    expect_outputs("ConstantOfShape([2,0])", "f32[2,0]{}");
    expect_refusal("ConstantOfShape([2,-1])", LKS_INVALID, "negative");
    expect_refusal("ConstantOfShape([" HUGE ",4])", LKS_LIMIT, "limit");
    expect_refusal("ConstantOfShape([2], value=f32{1,2})", LKS_INVALID, "one element");
}

static void range_counts_exactly(void **)
{
    expect_outputs("Range(3, 9, 3); Range(10, 4, -2); Range(3, 10, 3)", "[3,6], [10,8,6], [3,6,9]");
    expect_outputs("Range(5, 4, 3); Range(4, 5, -3); Range(1.0, 1.0, 1.0)", "[], [], f32{}");
    expect_outputs("Range(" LEAST ", " MOST ", " MOST ")", "[" LEAST ",-1,9223372036854775806]");
    expect_outputs("Shape(Range(0.0, 1.0, 0.01))", "[100]");
    expect_outputs("Range(f16(2048), f16(2052), f16(1))", "f16{2048,2048,2050,2052}");
    expect_refusal("Range(0, 5, 0)", LKS_INVALID, "delta is 0");
    expect_refusal("Range(0.0, nan, 1.0)", LKS_INVALID, "not a number");
    expect_refusal("Range(0.0, inf, 1.0)", LKS_LIMIT, "limit");
}

static void eyes_and_triangles_follow_the_diagonal(void **)
{
    expect_outputs("EyeLike(i32[2,3], k=1, dtype=f16)", "f16[2,3]{0,1,0, 0,0,1}");
    expect_outputs("EyeLike(i32[3,2], k=-2)", "i32[3,2]{0,0, 0,0, 1,0}");
    expect_outputs("EyeLike(i32[1,2], k=" LEAST ")", "i32[1,2]{0,0}");
    expect_refusal("EyeLike(i32[2,2], dtype=99)", LKS_INVALID, "not an element type");
    expect_outputs("Trilu(i8[2,3]{1,2,3,4,5,6}, 1)", "i8[2,3]{0,2,3, 0,0,6}");
    expect_outputs("Trilu(i8[2,2,1]{1,2,3,4}, -1, upper=0)", "i8[2,2,1]{0,2, 0,4}");
    expect_outputs("Trilu(i8[1,2]{1,2}, " MOST ", upper=0)", "i8[1,2]{1,2}");
}

static void one_hot_wraps_negative_indices_from_opset_11(void **)
{
    expect_outputs("opset 10; OneHot([-1,1], 2, [5,7])", "i64[2,2]{5,5, 5,7}");
    expect_outputs("opset 11; OneHot([-1,1], 2, [5,7])", "i64[2,2]{5,7, 5,7}");
    expect_outputs("OneHot([1.9,2,-3], 2.5, [5,7], axis=0)", "i64[2,3]{5,5,5, 7,5,5}");
    expect_refusal("OneHot([0], -1, [5,7])", LKS_INVALID, "negative");
}

static void shapes_are_reported_and_changed(void **)
{
    expect_outputs("x = f32[2,3,4]; Shape(x, start=-2); Shape(x, start=2, end=1); Size(x)",
                   "[3,4], [], 24");
    expect_outputs("Shape(f32[2,3], start=" LEAST ", end=-1)", "[2]");
    expect_outputs("Reshape(i8[2,2]{1,2,3,4}, [0,1,-1])", "i8[2,1,2]{1,2,3,4}");
    expect_outputs("Reshape(f32[3,0], [0,5], allowzero=1)", "f32[0,5]{}");
    expect_outputs("Reshape(f32[0,6], [-1,2]); Reshape([7], [])", "f32[0,2]{}, 7");
    expect_refusal("Reshape(f32[3,0], [0,5])", LKS_INVALID, "cannot be reshaped");
    expect_refusal("Reshape(f32[7], [2,-1])", LKS_INVALID, "float32[7] cannot be reshaped");
    expect_refusal("Reshape(f32[0,2], [0,-1])", LKS_INVALID, "could be anything");
    expect_refusal("Reshape(f32[4], [-2,-2])", LKS_INVALID, "negative");
    expect_refusal("Reshape(f32[0], [" HUGE ",4])", LKS_LIMIT, "limit");
    expect_outputs("x = f32[2,3,4]; Shape(Flatten(x, axis=3)); Shape(Flatten(x, axis=-1))",
                   "[24,1], [6,4]");
    expect_outputs("Flatten(7, axis=0)", "i64[1,1]{7}");
}

static void axes_move_from_attribute_to_input_in_opset_13(void **)
{
    expect_outputs("opset 12; Shape(Squeeze(f32[1,2,1], axes=[-1]))", "[1,2]");
    expect_outputs("opset 13; Shape(Squeeze(f32[1,2,1], [-1]))", "[1,2]");
    expect_outputs("x = f32[1,2,1]; Shape(Squeeze(x)); Shape(Squeeze(x, _)); Shape(Squeeze(x, []))",
                   "[2], [2], [1,2,1]");
    expect_refusal("Squeeze(f32[1,2], [1])", LKS_INVALID, "not of length 1");
    expect_outputs("opset 12; Shape(Unsqueeze(f32[0,2], axes=[-1,1]))", "[0,1,2,1]");
    expect_outputs("opset 13; Shape(Unsqueeze(f32[0,2], [3,0]))", "[1,0,2,1]");
    expect_refusal("Unsqueeze(f32[2], [0,-3])", LKS_INVALID, "axis 0 twice");
    expect_refusal("Unsqueeze(f32[2], [0,1,2,3,4,5,6,7,8,9,10,11])", LKS_LIMIT, "rank");
}

static void slice_clamps_to_each_direction(void **)
{
    expect_outputs("opset 9; Slice([0,1,2,3], starts=[-3], ends=[" MOST "])", "[1,2,3]");
    expect_outputs("opset 10; Slice([0,1,2,3], [" LEAST "], [-1], _, [2])", "[0,2]");
    expect_outputs("Slice([0,1,2,3], [" MOST "], [" LEAST "], [0], [-1])", "[3,2,1,0]");
    expect_outputs("Slice([0,1,2,3], [-1], [-5], [0], [" LEAST "])", "[3]");
    expect_outputs("Slice([0,1,2,3], [1], [4], [0], [" MOST "])", "[1]");
    expect_outputs("Slice([0,1,2,3], [-9], [-9], [0], [-1])", "[0]");
    expect_outputs("Slice([0,1,2,3], [3], [1]); Slice([], [0], [-5], [0], [-1])", "[], []");
    expect_outputs("Slice(i8[2,3]~ramp, i32{2,1}, i32{0,2}, i32{-1,0}, i32{-1,1})", "i8[1,2]{5,4}");
    expect_refusal("Slice([0,1], [0], [2], [0], [0])", LKS_INVALID, "step of axis 0 is 0");
    expect_refusal("Slice([0,1], [0,0], [2,2])", LKS_INVALID, "starts has 2 values");
}

static void views_put_elements_in_order(void **)
{
    expect_outputs("Transpose(i16[2,3]~ramp)", "i16[3,2]{0,3, 1,4, 2,5}");
    expect_outputs("Transpose(i8[2,2,2]~ramp, perm=[1,2,0])", "i8[2,2,2]{0,4,1,5,2,6,3,7}");
    expect_refusal("Transpose(f32[2,3], perm=[1,1])", LKS_INVALID, "axis 1 twice");
    expect_outputs("Expand(i8[2,1]{1,2}, [2,1,2])", "i8[2,2,2]{1,1,2,2,1,1,2,2}");
    expect_outputs("Expand([1], [0]); Expand([1,2], [])", "[], [1,2]");
    expect_refusal("Expand([1], [-1])", LKS_INVALID, "negative");
    expect_outputs("Tile(i8[2,1]{1,2}, [2,2])", "i8[4,2]{1,1,2,2,1,1,2,2}");
    expect_outputs("Tile([1,2], [0]); Tile(5, [])", "[], 5");
    expect_refusal("Tile([1,2,3,4], [" HUGE "])", LKS_LIMIT, "limit");
    expect_outputs("DepthToSpace(i8[1,8,1,1]~ramp, blocksize=2)", "i8[1,2,2,2]{0,2,4,6,1,3,5,7}");
    expect_outputs("DepthToSpace(i8[1,4,1,2]~ramp, blocksize=2, mode=CRD)",
                   "i8[1,1,2,4]{0,2,1,3, 4,6,5,7}");
    expect_outputs("SpaceToDepth(i8[1,2,2,2]~ramp, blocksize=2)", "i8[1,8,1,1]{0,4,1,5,2,6,3,7}");
    expect_refusal("DepthToSpace(f32[1,4,1,1], blocksize=" HUGE ")", LKS_LIMIT, "limit");
    expect_outputs("opset 28; SpaceToDepth(i8[1,2,2,2]~ramp, blocksize=2, mode=CRD)",
                   "i8[1,8,1,1]{0,1,2,3,4,5,6,7}");
    expect_refusal("SpaceToDepth(f32[1,1,2,2], blocksize=0)", LKS_INVALID, "blocks of 0");
}

static void parts_join_and_split(void **)
{
    expect_outputs("Concat(i8[2,1]{1,2}, i8[2,0], i8[2,2]{3,4,5,6}, axis=-1)",
                   "i8[2,3]{1,3,4, 2,5,6}");
    expect_refusal("Concat(f32[2,1], f32[3,1], axis=1)", LKS_INVALID, "cannot join");
    expect_outputs("opset 12; a, b, c = Split([1,2,3], split=[1,0,2])", "[1], [], [2,3]");
    expect_outputs("opset 13; a, _, c = Split([1,2,3], [1,0,2])", "[1], [2,3]");
    expect_outputs("a, b, c = Split([1,2,3,4,5], num_outputs=3)", "[1,2], [3,4], [5]");
    expect_outputs("a, b, c, d = Split([1,2,3,4,5], num_outputs=4)", "[1,2], [3,4], [5], []");
    expect_refusal("opset 13; a, b = Split([1,2,3])", LKS_INVALID, "2 equal parts");
    expect_refusal("a, b = Split([1,2,3], [4,-1])", LKS_INVALID, "split");
    expect_refusal("a, b, c = Split([1,2], [" MOST "," MOST ",4])", LKS_INVALID, "do not add up");
}

static void pad_modes_repeat_as_far_as_needed(void **)
{
    expect_outputs("Pad([1,2,3], [5,4], mode=reflect)", "[2,1,2,3,2, 1,2,3, 2,1,2,3]");
    expect_outputs("Pad([1,2,3], [4,4], mode=wrap)", "[3,1,2,3, 1,2,3, 1,2,3,1]");
    expect_outputs("Pad([1,2,3], [2,1], mode=edge)", "[1,1, 1,2,3, 3]");
    expect_outputs("Pad([7], [2,1], mode=reflect)", "[7,7,7,7]");
    expect_outputs("Pad(i8[2,2]{1,2,3,4}, [1,0], i8(9), [-2])", "i8[3,2]{9,9, 1,2, 3,4}");
    expect_outputs("opset 10; Pad([1.0], pads=[1,0], value=2.5)", "[2.5,1]");
    expect_outputs("opset 11; Pad([1.0], [1,0], 2.5)", "[2.5,1]");
    expect_outputs("Pad([1], [1,0]); Pad([1], [1,0], _, [0]); Pad([1], [1,0], [])",
                   "[0,1], [0,1], [0,1]");
    expect_outputs("Pad([], [1,1], 4); Pad(3, [])", "[4,4], 3");
    expect_refusal("Pad([], [1,1], mode=edge)", LKS_INVALID, "no elements to pad with");
    expect_refusal("Pad([1], [" MOST "," MOST "])", LKS_LIMIT, "limit");
}

static void negative_pads_crop_first(void **)
{
    expect_outputs("Pad(i8[2,3]{1,2,3,4,5,6}, [-1,-1,1,2])", "i8[2,4]{5,6,0,0, 0,0,0,0}");
    expect_outputs("Pad([1,2,3,4], [-2,3], mode=reflect)", "[3,4,3,4,3]");
    expect_outputs("Pad([1,2,3,4], [2,-1], mode=wrap)", "[2,3,1,2,3]");
    expect_outputs("Pad([1,2], [-3,2], 9); Pad([1,2], [2,-3], 9); Pad([1,2], [-1,-1])",
                   "[9], [9], []");
    expect_refusal("Pad([1,2], [-2,-1])", LKS_INVALID, "remove more than");
    expect_outputs("CenterCropPad(i8[1,5]{1,2,3,4,5}, [4,2])", "i8[4,2]{0,0, 2,3, 0,0, 0,0}");
}

static void gathers_pick_by_index(void **)
{
    expect_outputs("Gather(i8[2,3]~ramp, i32[1,2]{-1,0}, axis=1)", "i8[2,1,2]{2,0, 5,3}");
    expect_outputs("Gather([4,5], -2); Gather([4,5], [])", "4, []");
    expect_outputs("GatherElements(i8[3,3]~ramp, i64[2,2]{2,-3,1,1})", "i8[2,2]{6,1, 3,4}");
    expect_outputs("GatherND(i8[2,2,2]~ramp, i64[2,1]{1,-2}, batch_dims=1)", "i8[2,2]{2,3, 4,5}");
    expect_outputs("GatherND(i8[2,3]~ramp, [1,2])", "i8(5)");
    expect_outputs("Compress(i8[2,3]~ramp, bool{0,1}, axis=-1)", "i8[2,1]{1,4}");
    expect_outputs("Compress(i8[2,2]~ramp, bool{1,0,0,1,0})", "i8{0,3}");
    expect_outputs("NonZero(f32[2,2]{-0.0,nan,1e-45,0})", "i64[2,2]{0,1, 1,0}");
    expect_outputs("NonZero(3); NonZero(f32[2,0])", "i64[0,1]{}, i64[2,0]{}");
    expect_outputs("ReverseSequence(i8[3,2]~ramp, [2,0])", "i8[3,2]{2,1, 0,3, 4,5}");
}

static void bad_indices_name_the_node(void **)
{
    expect_refusal("culprit = Gather([4,5], [2])", LKS_INVALID, "culprit");
    expect_refusal("Gather([4,5], [" LEAST "])", LKS_INVALID, "index " LEAST " is out of range");
    expect_refusal("GatherElements([4,5], [-3])", LKS_INVALID, "index -3 is out of range");
    expect_refusal("GatherElements(f32[2,2], i64[1,3]{0,0,0})", LKS_INVALID, "do not fit");
    expect_refusal("GatherND(f32[2,3], [0,3])", LKS_INVALID, "index 3 is out of range");
    expect_refusal("GatherND(f32[2], [0,0])", LKS_INVALID, "do not fit");
    expect_refusal("culprit = ScatterElements([4,5], [2], [1])", LKS_INVALID, "culprit");
    expect_refusal("ScatterND([4,5], [-3], 1)", LKS_INVALID, "index -3 is out of range");
    expect_refusal("ScatterND([4,5], [0], [1])", LKS_INVALID, "updates is int64[1]");
    expect_refusal("Compress([4], bool{0,1})", LKS_INVALID, "picks index 1");
    expect_refusal("ReverseSequence(f32[3,1], [4])", LKS_INVALID, "length 4");
    expect_refusal("TensorScatter(f32[1,3,1], f32[1,2,1], [2])", LKS_INVALID, "out of range");
}

static void colliding_updates_apply_in_order(void **)
{
    expect_outputs("opset 10; Scatter([0,0], [1,1,-1], [1,2,3])", "[0,3]");
    expect_outputs("ScatterElements([0.0], [0,0,0], [1e8,1,-1e8], reduction=add)", "[0.0]");
    expect_outputs("ScatterElements(f16{2048}, [0,0], f16{1,1}, reduction=add)", "f16{2050}");
    expect_outputs("ScatterElements(i8{2}, [0,0], i8{10,10}, reduction=mul)", "i8{-56}");
    expect_outputs("ScatterElements([1.0,-0.0], [0,0,1], [nan,2,0], reduction=max)", "[nan,0]");
    expect_outputs("ScatterElements(u64{-1}, [0], u64{1}, reduction=min)", "u64{1}");
    expect_outputs("ScatterElements(bool{1,0}, [0,1], bool{1,1}, reduction=add)", "bool{1,1}");
    expect_outputs("ScatterND(i8[2,2]~ramp, i64[2,1]{1,-1}, i8[2,2]{1,2,3,4}, reduction=add)",
                   "i8[2,2]{0,1, 6,9}");
    expect_outputs("ScatterND([1,2], i64[0,1]{}, [])", "[1,2]");
    expect_outputs("TensorScatter(i8[2,3]~ramp, i8[2,2]{6,7,8,9}, [2,-3], axis=1, mode=circular)",
                   "i8[2,3]{7,1,6, 8,9,5}");
}

static void top_k_ranks_nan_highest_and_ties_by_index(void **)
{
    expect_outputs("v, i = TopK([1.0,nan,inf,1,-nan,2,1], [5])", "[nan,nan,inf,2,1], [1,4,2,5,0]");
    expect_outputs("v, i = TopK([nan,0,-0.0,-inf], [3], largest=0)", "[-inf,0,-0.0], [3,1,2]");
    expect_outputs("opset 9; v, i = TopK(f32[2,2]{1,4,3,2}, k=1, axis=0)",
                   "f32[1,2]{3,4}, i64[1,2]{1,0}");
    expect_outputs("v, i = TopK([1,5,2,5,3,9,5,0,7], [2])", "[9,7], [5,8]");
    expect_outputs("v, i = TopK([9007199254740992,9007199254740993], [1])",
                   "[9007199254740993], [1]");
    expect_outputs("v, i = TopK(u64{1,-1}, [1])", "u64{-1}, [1]");
    expect_outputs("v, i = TopK([1,2], [0])", "[], []");
    expect_refusal("v, i = TopK([1,2], [3])", LKS_INVALID, "k is 3");
}

static void unique_groups_equal_slices(void **)
{
    expect_outputs("y, f, i, n = Unique([2,1,1,3,2], sorted=0)",
                   "[2,1,3], [0,1,3], [0,1,1,2,0], [2,2,1]");
    expect_outputs("y, _, _, n = Unique([nan,-0.0,0,nan,-1])", "[-1.0,-0.0,nan], [1,2,2]");
    expect_outputs("y, f = Unique(i8[2,3]{1,1,1, 5,4,5}, axis=1)", "i8[2,2]{1,1, 4,5}, [1,0]");
    expect_outputs("y, f, i, n = Unique(f32[2,0])", "f32{}, [], [], []");
}

static void a_scattered_mean_counts_the_data_once(void **)
{
    expect_outputs(
        "opset 29; ScatterElements([1.0,4.0,-0.0], [0,1,0], [2.0,1.0,9.0], reduction=mean)",
        "[4.0,2.5,-0.0]");
    expect_outputs("opset 29; ScatterElements(i8{-1,127}, [0,1], i8{-2,126}, reduction=mean)",
                   "i8{-2,126}");
    expect_outputs("opset 29; ScatterElements(f64{1e308,1e308}, [0,1,1], f64{1e308,1e308,-inf}, "
                   "reduction=mean)",
                   "f64{1e308,-inf}");
    expect_outputs(
        "opset 29; ScatterND(i32[2,2]~ramp, i32[2,1]{1,-1}, i32[2,2]{1,2,3,4}, reduction=mean)",
        "i32[2,2]{0,1,2,3}");
    expect_refusal("opset 29; ScatterElements(bool{1}, [0], bool{1}, reduction=mean)", LKS_INVALID,
                   "no mean");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_take_every_spelling),
        cmocka_unit_test(range_counts_exactly),
        cmocka_unit_test(eyes_and_triangles_follow_the_diagonal),
        cmocka_unit_test(one_hot_wraps_negative_indices_from_opset_11),
        cmocka_unit_test(shapes_are_reported_and_changed),
        cmocka_unit_test(axes_move_from_attribute_to_input_in_opset_13),
        cmocka_unit_test(slice_clamps_to_each_direction),
        cmocka_unit_test(views_put_elements_in_order),
        cmocka_unit_test(parts_join_and_split),
        cmocka_unit_test(pad_modes_repeat_as_far_as_needed),
        cmocka_unit_test(negative_pads_crop_first),
        cmocka_unit_test(gathers_pick_by_index),
        cmocka_unit_test(bad_indices_name_the_node),
        cmocka_unit_test(colliding_updates_apply_in_order),
        cmocka_unit_test(top_k_ranks_nan_highest_and_ties_by_index),
        cmocka_unit_test(unique_groups_equal_slices),
        cmocka_unit_test(a_scattered_mean_counts_the_data_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
