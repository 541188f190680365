/* Scripts, sweeps and kinds of data give what their descriptions say. */
#include "conformance/generator/catalog.h"
#include "model/formats/digest.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

#include <float.h>
#include <math.h>

static lks_error err;

static struct specimen build(const char *text)
{
    struct specimen specimen;
    assert_ok(script_build("test", text, 1, &specimen, &err), err);
    return specimen;
}

static void literals_and_arithmetic_have_their_values(void **)
{
    expect_outputs("return Identity([2*(3+1)-1, -7/2]), Neg(1/4.0)", "[7,-4], -0.25");
    expect_outputs("y = u8{1,2}; y = Add(y, y); y = Add(y, u8(1))", "u8{3,5}");
    expect_outputs("Identity(i4[3]{-8,0,7})", "input i4{-8,0,7}");
    expect_outputs("Loop(3, _, 1, body={i, go, s -> return go, Add(s, i)})", "4");
}

static void a_bar_gives_a_second_set_and_a_dynamic_dimension(void **)
{
    struct specimen s = build("Reshape(f32[2,4+0|2], input [8|12])");
    assert_int_equal(s.set_count, 2);
    assert_string_equal(type_text(lks_model_input_type(s.model, 0)).text, "float32[2,?]");
    assert_string_equal(tensor_text(&s.sets[0][0]).text, "float32[2,4]");
    assert_string_equal(tensor_text(&s.sets[1][0]).text, "float32[2,6]");
    assert_int_equal(tensor_int(&s.sets[1][1], 0), 12);
    lks_model_free(s.model);
}

static void unread_results_are_the_outputs(void **)
{
    struct specimen s = build("a = Neg(f32[3]); b = Abs(a); c = Add(a, const f32[3]); shuffle");
    assert_int_equal(s.model->graph.input_count, 1);
    assert_int_equal(s.model->graph.weight_count, 1);
    assert_int_equal(s.model->graph.output_count, 2);
    assert_int_equal(*lks_model_output_name(s.model, 0) + *lks_model_output_name(s.model, 1),
                     'b' + 'c');
    lks_model_free(s.model);
}

static void a_wrong_script_is_refused_with_its_cause(void **)
{
    static const char *const scripts[][2] = {
        {"Neg(y)", "y is not defined"},           {"Nag(1)", "Nag is not supported"},
        {"Neg(1, a=2)", "no attribute a"},        {"Neg(f32[2]~odd)", "named odd"},
        {"Neg(f32[2]{1})", "one value for each"}, {"Neg(1", "expected"},
        {"Neg(1) Neg(2)", "a semicolon"},         {"Neg(1/0)", "divisor"}};
    for (int i = 0; i < COUNT_OF(scripts); i++) {
        struct specimen s;
        assert_int_not_equal(script_build("test", scripts[i][0], 1, &s, &err), LKS_OK);
        assert_contains(err.message, scripts[i][1]);
        assert_null(s.model);
    }
}

static void special_values_visit_every_lane_and_stay_sparse(void **)
{
    struct specimen s = build("return f32[272]~nan, f32[272]~nan@300, f32[272]~denormal");
    const float *spread = s.sets[0][0].data, *placed = s.sets[0][1].data;
    const float *tiny = s.sets[0][2].data;
    unsigned lanes = 0;
    int count = 0, denormals = 0;
    for (int i = 0; i < 272; i++) {
        count += !!isnan(spread[i]);
        lanes |= isnan(spread[i]) ? 1U << i % 16 : 0;
        denormals += tiny[i] != 0 && fabsf(tiny[i]) < FLT_MIN;
        assert_int_equal(!!isnan(placed[i]), i == 300 - 272);
    }
    assert_int_equal(lanes, 0xffff);
    assert_int_equal(count, 16);
    assert_in_range(denormals, 136, 271);
    lks_model_free(s.model);
}

static void axes_give_names_and_scripts(void **)
{
    const struct sweep sweep = {"a/b", "n=1..2 s/t=2x3/f16,big:9|4/u8 f=id:,neg:`Neg($n); `",
                                "$f Abs($t[$s])"};
    struct catalog catalog = {0};
    struct script_text script;
    assert_ok(catalog_add(&catalog, &sweep, false, &err), err);
    assert_int_equal(catalog.count, 8);
    assert_string_equal(catalog.cases[0].name, "a/b/n=1,s=2x3,t=f16,f=id");
    assert_ok(case_script(&catalog.cases[0], &script, &err), err);
    assert_string_equal(script.text, " Abs(f16[2,3])");
    assert_string_equal(catalog.cases[7].name, "a/b/n=2,s=big,f=neg");
    assert_ok(case_script(&catalog.cases[7], &script, &err), err);
    assert_string_equal(script.text, "Neg(2);  Abs(u8[9|4])");
    arena_free(&catalog.arena);
}

static struct digest inputs_digest(const char *axes, int index, uint64_t seed)
{
    const struct sweep sweep = {"a/b", axes, "Neg(f32[9])"};
    struct catalog catalog = {0};
    struct specimen s;
    assert_ok(catalog_add(&catalog, &sweep, false, &err), err);
    assert_ok(case_build(&catalog.cases[index], seed, &s, &err), err);
    struct digest digest = tensor_digest(s.sets[0]);
    lks_model_free(s.model);
    arena_free(&catalog.arena);
    return digest;
}

static void data_follows_the_name_and_the_seed_alone(void **)
{
    assert_string_equal(inputs_digest("n=1..3", 2, 0).text, inputs_digest("n=3,4", 0, 0).text);
    assert_string_not_equal(inputs_digest("n=3,4", 0, 0).text, inputs_digest("n=3,4", 1, 0).text);
    assert_string_not_equal(inputs_digest("n=3,4", 0, 0).text, inputs_digest("n=3,4", 0, 1).text);
}

static void names_are_distinct_and_the_full_tier_holds_the_quick_one(void **)
{
    struct catalog quick = {0}, full = {0};
    struct names names = {0};
    assert_ok(catalog_add_all(&quick, false, &err), err);
    assert_ok(catalog_add_all(&full, true, &err), err);
    assert_in_range(quick.count, 20000, full.count - 1);
    for (int i = 0; i < full.count; i++) {
        if (names_get(&names, full.cases[i].name) >= 0)
            fail_msg("two cases are named %s", full.cases[i].name);
        assert_ok(names_put(&names, &full.arena, full.cases[i].name, i, &err), err);
    }
    for (int i = 0, count = quick.count; i < count; i++) {
        assert_true(names_get(&names, quick.cases[i].name) >= 0);
        if (i % 97 != 0)
            continue;
        assert_ok(catalog_add_named(&quick, quick.cases[i].name, &err), err);
        assert_ptr_equal(quick.cases[quick.count - 1].sweep, quick.cases[i].sweep);
        assert_int_equal(quick.cases[quick.count - 1].crossing, quick.cases[i].crossing);
    }
    arena_free(&quick.arena);
    arena_free(&full.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_and_arithmetic_have_their_values),
        cmocka_unit_test(a_bar_gives_a_second_set_and_a_dynamic_dimension),
        cmocka_unit_test(unread_results_are_the_outputs),
        cmocka_unit_test(a_wrong_script_is_refused_with_its_cause),
        cmocka_unit_test(special_values_visit_every_lane_and_stay_sparse),
        cmocka_unit_test(axes_give_names_and_scripts),
        cmocka_unit_test(data_follows_the_name_and_the_seed_alone),
        cmocka_unit_test(names_are_distinct_and_the_full_tier_holds_the_quick_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
