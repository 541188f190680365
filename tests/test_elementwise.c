/* Elementwise operators, against values worked out from the specification. */
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void extremes_pass_nan_on_and_order_the_zeros(void **)
{
    expect_outputs("Max([nan,1.0,-0.0,0.0,-0.0], [1.0,nan,0.0,-0.0,-0.0])",
                   "[nan,nan,0.0,0.0,-0.0]");
    expect_outputs("Min([nan,1.0,-0.0,0.0,0.0], [1.0,nan,0.0,-0.0,0.0])",
                   "[nan,nan,-0.0,-0.0,0.0]");
    expect_outputs("Relu([nan,-0.0,-inf,inf,1e-45,-1e-45])", "[nan,0.0,0.0,inf,1e-45,0.0]");
    expect_outputs("Clip([nan,-0.0,-inf,inf,3.0], 0.0, 6.0)", "[nan,0.0,0.0,6.0,3.0]");
    expect_outputs("Clip([0.0,1.0], _, -0.0)", "[-0.0,-0.0]");
    expect_outputs("Clip([1.0], nan)", "[nan]");
}

static void clip_has_only_the_bounds_that_it_is_given(void **)
{
    expect_outputs("Clip([-inf,inf])", "[-inf,inf]");
    expect_outputs("Clip([-9.0,9.0], f32[0], 1.0)", "[-9.0,1.0]");
    expect_outputs("Clip([-9,1,9], 3, 2)", "[2,2,2]");
    expect_outputs("Clip(Cast([-1,0], to=u64), u64(5))", "Cast([-1,5], to=u64)");
    expect_outputs("opset 6; Clip([-inf,2.0], max=1.0)", "[-3.4028235e38,1.0]");
    expect_refusal("Clip([1.0], [0.0,1.0])", LKS_INVALID, "min must be one value");
}

static void rounding_keeps_signs_and_ties_to_even(void **)
{
    expect_outputs("Round([0.5,1.5,2.5,-0.5,-2.5,8388607.5])", "[0.0,2.0,2.0,-0.0,-2.0,8388608.0]");
    expect_outputs("Ceil([-0.5,1e-45]); Floor([-1e-45,-0.0])", "[-0.0,1.0], [-1.0,-0.0]");
    expect_outputs("Sign([-0.0,nan,-1e-45,inf])", "[0.0,nan,-1.0,1.0]");
    expect_outputs("Neg([0.0]); Abs([-0.0]); Sqrt([-0.0,-1.0])", "[-0.0], [0.0], [-0.0,nan]");
}

static void activations_survive_large_inputs(void **)
{
    expect_outputs("Sigmoid([-inf,-1e30,0.0,1e30,nan])", "[0.0,0.0,0.5,1.0,nan]");
    expect_outputs("Softplus([-inf,-200.0,200.0,3e38,inf,nan])", "[0.0,0.0,200.0,3e38,inf,nan]");
    expect_outputs("Mish([-200.0,50.0,3e38,inf,nan])", "[-0.0,50.0,3e38,inf,nan]");
    expect_outputs("Gelu([-3e38,-11.0,11.0,3e38,inf,nan])", "[0.0,0.0,11.0,3e38,inf,nan]");
    expect_outputs("Gelu([-3e38,11.0,3e38,inf,nan], approximate=tanh)", "[-0.0,11.0,3e38,inf,nan]");
    expect_outputs("Elu([-inf,-1e-30,2.0,nan], alpha=2.0)", "[-2.0,-2e-30,2.0,nan]");
    expect_outputs("HardSwish([-4.0,-3.0,0.0,3.0,nan])", "[-0.0,-0.0,0.0,3.0,nan]");
    expect_refusal("Gelu([1.0], approximate=fast)", LKS_INVALID, "'none', 'tanh'");
}

static void integers_wrap(void **)
{
    expect_outputs("Add(i8{127,-128}, i8{1,-1})", "i8{-128,127}");
    expect_outputs("Sub(u16{0}, u16{1})", "u16{65535}");
    expect_outputs("Mul([4294967297], [4294967297])", "[8589934593]");
    expect_outputs("Abs(i32{-2147483648}); Neg(i8{-128})", "i32{-2147483648}, i8{-128}");
    expect_outputs("low = Sub([-9223372036854775807], 1); Sub(Div(low, -1), low); Mod(low, -1)",
                   "[0], [0]");
    expect_outputs("Pow([3,-2,0], [39,63,0])", "[4052555153018976267,-9223372036854775807-1,1]");
    expect_outputs("Pow(i32{2}, [32])", "i32{0}");
}

static void large_integers_compare_exactly(void **)
{
    expect_outputs("Equal([9007199254740993], [9007199254740992])", "bool{0}");
    expect_outputs("Less(u64{1}, Cast([-1], to=u64))", "bool{1}");
    expect_outputs("Max(u64{1}, Cast([-1], to=u64))", "Cast([-1], to=u64)");
    expect_outputs("Div(Cast([-1], to=u64), u64{2})", "u64{9223372036854775807}");
}

static void nan_is_unordered_and_the_zeros_are_equal(void **)
{
    expect_outputs("a = [nan,-0.0,1.0]; b = [nan,0.0,nan]; Equal(a, b); LessOrEqual(a, b); "
                   "GreaterOrEqual(a, b); Less(a, b)",
                   "bool{0,1,0}, bool{0,1,0}, bool{0,1,0}, bool{0,0,0}");
}

static void division_truncates_and_remainders_have_their_signs(void **)
{
    expect_outputs("Div([7,-7,7,-7], [2,2,-2,-2])", "[3,-3,-3,3]");
    expect_outputs("Mod([7,-7,7,-7,6], [3,3,-3,-3,-3])", "[1,2,-2,-1,0]");
    expect_outputs("Mod([7,-7,7,-7], [3,3,-3,-3], fmod=1)", "[1,-1,1,-1]");
    expect_outputs("Mod([-7.5,-6.0,1.0,inf,1.0], [2.0,2.0,inf,1.0,0.0], fmod=1)",
                   "[-1.5,-0.0,1.0,nan,nan]");
    expect_outputs("Mod([-7.5,7.5,-6.0], [2.0,-2.0,2.0])", "[0.5,-0.5,0.0]");
    expect_outputs("Div([1.0,-1.0,0.0], 0.0)", "[inf,-inf,nan]");
}

static void integer_division_by_zero_names_the_node(void **)
{
    expect_refusal("ratio = Div([1,2], [1,0])", LKS_INVALID,
                   "(Div): integer division by zero, at element 1");
    expect_refusal("Mod(u8{1}, u8{0})", LKS_INVALID, "(Mod): integer division by zero");
    expect_refusal("Pow([0], [-1])", LKS_INVALID, "(Pow): integer division by zero");
}

static void powers_mix_types(void **)
{
    expect_outputs("Pow([1,-1,-1,2], [-5,-5,-4,-1])", "[1,-1,1,0]");
    expect_outputs("Pow([-1.0,-1.0,-0.0], [16777217,16777216,-1])", "[-1.0,1.0,-inf]");
    expect_outputs("Pow(i32{3,10,2,-8}, [2.0,0.5,40.0,0.5])", "i32{9,3,2147483647,0}");
    expect_outputs("Pow([nan,1.0,-8.0,-2.0], [0.0,nan,0.5,3.0])", "[1.0,1.0,nan,-8.0]");
}

static void shifts_past_the_width_give_zero(void **)
{
    expect_outputs("BitShift(u8{255}, u8{1,7,8,200}, direction=LEFT)", "u8{254,128,0,0}");
    expect_outputs("BitShift(u64{5}, u64{1,64,65}, direction=RIGHT)", "u64{2,0,0}");
    expect_refusal("BitShift(u8{1}, u8{1}, direction=UP)", LKS_INVALID, "'LEFT', 'RIGHT'");
}

static void narrow_floats_round_once_per_node(void **)
{
    /* 2048 + 1 ties back to 2048 in float16, so two nodes lose what one keeps. */
    expect_outputs("Sum(f16{2048}, f16{1}, f16{1})", "f16{2050}");
    expect_outputs("Add(Add(f16{2048}, f16{1}), f16{1})", "f16{2048}");
    expect_outputs("Mean(f16{60000}, f16{60000})", "f16{60000}");
}

static void both_operands_broadcast(void **)
{
    expect_outputs("Sub(i64[2,1]{10,20}, [1,2,3])", "i64[2,3]{9,8,7,19,18,17}");
    expect_outputs("Add(f32[2,1,2]{1,2,3,4}, f32[2,1]{10,20})",
                   "f32[2,2,2]{11,12,21,22,13,14,23,24}");
    expect_outputs("Sum(1.0, f32[2,1]{10,20}, [100.0,200.0])", "f32[2,2]{111,211,121,221}");
    expect_outputs("Where(bool[2,1]{1,0}, [1,2], 9)", "i64[2,2]{1,2,9,9}");
    expect_outputs("Add(f32[0,1], f32[3])", "f32[0,3]");
    expect_refusal("Add(f32[2,3], f32[2])", LKS_INVALID, "do not broadcast");
    expect_refusal("Where(bool[2], f32[2], i64[2])", LKS_INVALID, "must have one type");
}

static void opset_6_broadcasts_from_an_axis(void **)
{
    expect_outputs("opset 6; Add(f32[2,2]{1,2,3,4}, [10.0,20.0], broadcast=1, axis=0)",
                   "f32[2,2]{11,12,23,24}");
    expect_outputs("opset 6; Add(f32[2,2]{1,2,3,4}, [10.0,20.0], broadcast=1)",
                   "f32[2,2]{11,22,13,24}");
    expect_refusal("opset 6; Add(f32[2,2], f32[2])", LKS_INVALID, "needs broadcast=1");
    expect_refusal("opset 6; Add(f32[2,2], f32[2], broadcast=1, axis=2)", LKS_INVALID,
                   "does not fit");
    expect_outputs("opset 6; PRelu(f32[1,2,2]{-1,-1,-1,-1}, [2.0,3.0])", "f32[1,2,2]{-2,-2,-3,-3}");
    expect_outputs("opset 7; PRelu(f32[1,2,2]{-1,-1,-1,-1}, [2.0,3.0])", "f32[1,2,2]{-2,-3,-2,-3}");
}

static void dropout_drops_nothing_or_is_refused(void **)
{
    expect_outputs("y, mask = Dropout([1.0,-2.0], 0.9)", "[1.0,-2.0], bool{1,1}");
    expect_outputs("opset 7; y, mask = Dropout([1.0,-2.0])", "[1.0,-2.0], [1.0,1.0]");
    expect_refusal("Dropout([1.0], 0.5, bool(1))", LKS_UNSUPPORTED, "training mode");
}

static void signed_shifts_extend_the_sign(void **)
{
    expect_outputs("opset 28; BitShift(i8{-7}, i8{1,7,8,-1}, direction=RIGHT)", "i8{-4,-1,-1,-1}");
    expect_outputs("opset 28; BitShift(i64{7}, i64{1,64,-1}, direction=RIGHT)", "i64{3,0,0}");
    expect_outputs("opset 28; BitShift(i8{-3}, i8{1,6,7,8,-1}, direction=LEFT)",
                   "i8{-6,64,-128,0,0}");
}

static void expm1_and_log1p_keep_what_one_would_swallow(void **)
{
    expect_outputs("opset 29; Expm1([1e-10,1e-45,-0.0,-inf,100,nan])",
                   "[1e-10,1e-45,-0.0,-1,inf,nan]");
    expect_outputs("opset 29; Log1p([1e-10,1e-45,-0.0,-1,-2,-inf,inf])",
                   "[1e-10,1e-45,-0.0,-inf,nan,nan,inf]");
    expect_outputs("opset 29; Expm1(f64{5e-324,-0.0}); Log1p(f64{5e-324,-0.0})",
                   "f64{5e-324,-0.0}, f64{5e-324,-0.0}");
    expect_near("opset 29; Expm1([1.0]); Log1p([1.0,-0.5,3e38]); Log1p(f64{1e308})",
                "[1.7182818], [0.6931472,-0.6931472,88.596846], f64{709.1962086}");
}

static void gated_units_multiply_an_activation_by_a_value_of_its_shape(void **)
{
    expect_near("opset 28; SwiGLU([1.0], [3.0], alpha=2)", "[2.6423912]");
    expect_near("opset 29; GeGLU([1.0], [3.0]); GeGLU([1.0], [3.0], approximate=tanh)",
                "[2.5240342], [2.523576]");
    expect_refusal("opset 28; SwiGLU(f32[2], f32[1])", LKS_INVALID, "differ in shape");
    expect_refusal("opset 29; GeGLU(f32[2], f32[2], approximate=fast)", LKS_INVALID,
                   "'none', 'tanh'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extremes_pass_nan_on_and_order_the_zeros),
        cmocka_unit_test(clip_has_only_the_bounds_that_it_is_given),
        cmocka_unit_test(rounding_keeps_signs_and_ties_to_even),
        cmocka_unit_test(activations_survive_large_inputs),
        cmocka_unit_test(integers_wrap),
        cmocka_unit_test(large_integers_compare_exactly),
        cmocka_unit_test(nan_is_unordered_and_the_zeros_are_equal),
        cmocka_unit_test(division_truncates_and_remainders_have_their_signs),
        cmocka_unit_test(integer_division_by_zero_names_the_node),
        cmocka_unit_test(powers_mix_types),
        cmocka_unit_test(shifts_past_the_width_give_zero),
        cmocka_unit_test(narrow_floats_round_once_per_node),
        cmocka_unit_test(both_operands_broadcast),
        cmocka_unit_test(opset_6_broadcasts_from_an_axis),
        cmocka_unit_test(dropout_drops_nothing_or_is_refused),
        cmocka_unit_test(signed_shifts_extend_the_sign),
        cmocka_unit_test(expm1_and_log1p_keep_what_one_would_swallow),
        cmocka_unit_test(gated_units_multiply_an_activation_by_a_value_of_its_shape),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
