/* Casts and quantizers, against values worked out from the specification. */
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void casts_round_once(void **)
{
    /* Each lies just past a tie of its target, and exactly on it once rounded to a type between. */
    expect_outputs("Cast(f64{1.00048828125001}, to=f16)", "f16{1.0009765625}");
    expect_outputs("Cast([1152921573326323713,-1152921573326323713], to=f32)",
                   "[1152921642045800448.0,-1152921642045800448.0]");
    expect_outputs("Cast(i32{16842753}, to=bf16)", "bf16{16908288}");
    expect_outputs("Cast([1152921573326323712], to=f32)", "[1152921504606846976.0]");
    expect_outputs("Cast(Cast([-1], to=u64), to=f32)", "[18446744073709551616.0]");
    expect_outputs("Cast([65519.0,65520.0,2.9802322e-8,3e-8], to=f16)",
                   "f16{65504,inf,0,5.9604645e-8}");
}

static void floats_truncate_and_saturate_into_integers(void **)
{
    expect_outputs("Cast([1.9,-1.9,300.0,-inf,nan], to=i8)", "i8{1,-1,127,-128,0}");
    expect_outputs("Cast([-1.0,5e9], to=u32)", "u32{0,4294967295}");
    expect_outputs("Cast([1e19], to=i64)", "[9223372036854775807]");
    expect_outputs("Cast([-0.0,1e-45,nan], to=bool)", "bool{0,1,1}");
}

static void integers_and_tiny_targets_wrap(void **)
{
    expect_outputs("Cast([200,-129,9007199254740993], to=i8)", "i8{-56,127,1}");
    expect_outputs("Cast([256], to=bool)", "bool{1}");
    expect_outputs("Cast([-9.0,8.5,nan], to=i4)", "i4{7,-8,0}");
    expect_outputs("Cast([-1.0,5.0], to=u2)", "u2{3,1}");
}

static void float8_saturates_unless_told_not_to(void **)
{
    expect_outputs("Cast([465.0,-inf,nan], to=float8e4m3fn)", "float8e4m3fn{448,-448,nan}");
    expect_outputs("Cast([464.0,465.0,inf], to=float8e4m3fn, saturate=0)",
                   "float8e4m3fn{448,nan,nan}");
    expect_outputs("Cast([61439.0,-61440.0], to=float8e5m2, saturate=0)", "float8e5m2{57344,-inf}");
    expect_outputs("Cast([inf,1e9,-0.0], to=float8e4m3fnuz)", "float8e4m3fnuz{240,240,0}");
    expect_outputs("opset 23; Cast([inf,1e9], to=float8e4m3fnuz)", "float8e4m3fnuz{nan,240}");
}

static void powers_of_two_round_by_mode(void **)
{
    expect_outputs("Cast([1.0,1.1,1.5,1.9], to=float8e8m0)", "float8e8m0{1,2,2,2}");
    expect_outputs("Cast([1.0,1.1,1.5,1.9], to=float8e8m0, round_mode=down)",
                   "float8e8m0{1,1,1,1}");
    expect_outputs("Cast([1.0,1.4,1.5,3.0], to=float8e8m0, round_mode=nearest)",
                   "float8e8m0{1,1,2,4}");
    expect_outputs("BitCast(Cast([0.0,inf,nan], to=float8e8m0), to=u8)", "u8{0,254,255}");
    expect_outputs("BitCast(Cast([0.0,3e38], to=float8e8m0, saturate=0), to=u8)", "u8{255,255}");
}

static void bit_cast_sees_one_nan(void **)
{
    expect_outputs("BitCast(Div([0.0,1.0], 0.0), to=i32)", "i32{2143289344,2139095040}");
    expect_outputs("BitCast(BitCast(i16{-1,-32768}, to=f16), to=u16)", "u16{32256,32768}");
    expect_outputs("BitCast(i4{-1,7}, to=u4); BitCast(u2{2}, to=i2)", "u4{15,7}, i2{-2}");
    expect_outputs("BitCast(i4{-1}, to=float4e2m1)", "float4e2m1{-6}");
    expect_refusal("BitCast([1.0], to=i64)", LKS_INVALID, "float32 has 32 bits, but int64 has 64");
}

static void unknown_types_are_refused(void **)
{
    expect_refusal("Cast([1.0], to=8)", LKS_UNSUPPORTED, "string");
    expect_refusal("Cast([1.0], to=4294967297)", LKS_INVALID, "not an element type");
}

static void quantizers_round_to_even_before_the_zero_point(void **)
{
    expect_outputs("QuantizeLinear([0.5,1.5,2.5,-0.5,-1.5], 1.0, i8(1))", "i8{1,3,3,1,-1}");
    expect_outputs("QuantizeLinear([inf,-inf,3e38,-3e9,nan], 0.5, u8(7))", "u8{255,0,255,0,7}");
    expect_outputs("QuantizeLinear([9.0,-9.0], 1.0, output_dtype=i4)", "i4{7,-8}");
    expect_outputs("QuantizeLinear([1000.0,1.0], 2.0, float8e4m3fn(1))", "float8e4m3fn{448,1.5}");
}

static void the_division_has_the_precision_of_the_scale(void **)
{
    /* 10000 / 3 is 3333.3, where float16 holds only even numbers. */
    expect_outputs("QuantizeLinear(f16{10000}, f16(3), i16(0))", "i16{3334}");
    expect_outputs("QuantizeLinear(f16{10000}, f16(3), i16(0), precision=f32)", "i16{3333}");
}

static void parameters_go_by_axis_or_block(void **)
{
    expect_outputs("DequantizeLinear(u8[2,2]{1,2,3,4}, [1.0,10.0], u8{0,5})",
                   "f32[2,2]{1,-30,3,-10}");
    expect_outputs("DequantizeLinear(u8[2,2]{1,2,3,4}, [1.0,10.0], axis=-2)",
                   "f32[2,2]{1,2,30,40}");
    expect_outputs("DequantizeLinear(i4[2,3]{1,1,1,1,1,1}, f32[2,2]{1,2,3,4}, block_size=2)",
                   "f32[2,3]{1,1,2,3,3,4}");
    expect_outputs(
        "QuantizeLinear(f32[3,2]{12,12,12,12,12,12}, f32[2,2]{1,2,3,4}, axis=0, block_size=2)",
        "u8[3,2]{12,6,12,6,4,3}");
    expect_refusal("DequantizeLinear(u8[2,3], f32[2])", LKS_INVALID, "needs float32[3]");
    expect_refusal("DequantizeLinear(u8[2,5], f32[2,2], block_size=2)", LKS_INVALID,
                   "needs float32[2,3]");
    expect_refusal("DequantizeLinear(u8[2,3], f32[3], u8[2])", LKS_INVALID,
                   "must have the shape of the scale");
    expect_refusal("QuantizeLinear(f32[2], 1.0, u8(0), output_dtype=i8)", LKS_INVALID,
                   "but the zero point is uint8");
}

static void dynamic_ranges_hold_zero(void **)
{
    expect_outputs("y, s, z = DynamicQuantizeLinear([-10.0,0.0,500.0,3.0])",
                   "u8{0,5,255,7}, 2.0, u8(5)");
    expect_outputs("y, s, z = DynamicQuantizeLinear([-255.0,-55.0])", "u8{0,200}, 1.0, u8(255)");
    expect_outputs("y, s, z = DynamicQuantizeLinear([0.0,0.0])", "u8{0,0}, 1.0, u8(0)");
    expect_outputs("y, s, z = DynamicQuantizeLinear(f32[0]{})", "u8[0]{}, 1.0, u8(0)");
}

static void the_float6_types_are_refused_by_name(void **)
{
    expect_refusal("opset 28; Cast([1.0], to=27)", LKS_UNSUPPORTED, "type float6e2m3");
    expect_refusal("opset 28; QuantizeLinear([1.0], 1.0, output_dtype=28)", LKS_UNSUPPORTED,
                   "type float6e3m2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(casts_round_once),
        cmocka_unit_test(floats_truncate_and_saturate_into_integers),
        cmocka_unit_test(integers_and_tiny_targets_wrap),
        cmocka_unit_test(float8_saturates_unless_told_not_to),
        cmocka_unit_test(powers_of_two_round_by_mode),
        cmocka_unit_test(bit_cast_sees_one_nan),
        cmocka_unit_test(unknown_types_are_refused),
        cmocka_unit_test(quantizers_round_to_even_before_the_zero_point),
        cmocka_unit_test(the_division_has_the_precision_of_the_scale),
        cmocka_unit_test(parameters_go_by_axis_or_block),
        cmocka_unit_test(dynamic_ranges_hold_zero),
        cmocka_unit_test(the_float6_types_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
