/* Subgraphs, sequences and optionals, against values worked out from the specification. */
#include "model/limits.h"
#include "tests/support/scripts.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT_UP "body={i, go, s -> t = Add(s, i); return go, t, t}"
#define TEXT(number) #number
#define DIGITS(number) TEXT(number)

static void if_runs_only_the_branch_taken(void **)
{
    expect_outputs("x = [4,5]; If(bool(1), then_branch={return x}, else_branch={Gather(x, 9)})",
                   "[4,5]");
    expect_outputs("x = [4,5]; If(bool{0}, then_branch={return x}, else_branch={Gather(x, 1)})",
                   "5");
    expect_refusal("If(bool{1,1}, then_branch={return 1}, else_branch={return 2})", LKS_INVALID,
                   "one value");
    expect_refusal("If(bool(1), then_branch={return 1}, else_branch={return 2, 3})", LKS_INVALID,
                   "else_branch has 0 inputs and 2 outputs");
}

static void loop_obeys_the_tests_it_is_given(void **)
{
    expect_outputs("s, all = Loop(4, _, 10, " COUNT_UP ")", "16, [10,11,13,16]");
    expect_outputs("s, all = Loop(2, bool(1), 10, " COUNT_UP ")", "11, [10,11]");
    expect_outputs("Loop(_, bool(1), body={i, go -> return Less(i, 2), i})", "[0,1,2]");
    expect_outputs("Loop(9, bool(1), body={i, go -> return Less(i, 1), i})", "[0,1]");
    expect_outputs("Loop(3, body={i, go -> return bool(0), i})", "[0,1,2]");
    expect_outputs("Loop(2, body={i: i64[1], go -> return go, i})", "i64[2,1]{0,1}");
}

static void loop_of_no_trips_gives_its_initial_values(void **)
{
    expect_outputs("s, all = Loop(-1, _, 10, " COUNT_UP "); return s, Shape(all)", "10, [0]");
    expect_outputs("s, all = Loop(5, bool(0), 10, " COUNT_UP "); return s, Shape(all)", "10, [0]");
}

static void carried_values_may_change_shape_and_stacked_ones_may_not(void **)
{
    expect_outputs("Loop(2, _, [1], body={i, go, s -> return go, Concat(s, s, axis=0)})",
                   "[1,1,1,1]");
    expect_outputs("a, b = Loop(3, _, 1, 2, body={i, go, a, b -> return go, b, a})", "2, 1");
    expect_refusal("Loop(2, body={i, go -> return go, Range(0, i, 1)})", LKS_INVALID,
                   "int64[1] cannot be stacked on int64[0]");
    expect_refusal("Loop(2, body={i, go -> return i, i})", LKS_INVALID, "must be one bool");
    expect_refusal("Loop(2, _, 1, body={i, go -> return go, i})", LKS_INVALID, "body has 2 inputs");
}

static void nested_loops_see_outer_values(void **)
{
    expect_outputs("k = 10; Loop(2, body={i, go -> "
                   "return go, Loop(3, body={j, on -> return on, Add(Mul(i, k), j)})})",
                   "i64[2,3]{0,1,2, 10,11,12}");
}

static void loop_steps_are_limited_across_the_run(void **)
{
    expect_refusal("on = input bool(1); Loop(_, on, 0, body={i, go, s -> return on, s})", LKS_LIMIT,
                   "loop steps");
    expect_refusal("Loop(_, _, 0, body={i, go, s -> return go, s})", LKS_LIMIT, "loop steps");
    expect_refusal("Loop(1, body={i, go -> return go, "
                   "Loop(" DIGITS(MAX_LOOP_STEPS) ", body={j, on -> return on, j})})",
                   LKS_LIMIT, "loop steps");
    expect_refusal("Scan(f32[1099511627776,0], num_scan_inputs=1, body={x -> return x})", LKS_LIMIT,
                   "loop steps");
}

static void a_deadline_stops_a_loop_with_an_empty_body(void **)
{
    struct script_run run =
        run_script("on = input bool(1); Loop(_, on, 0, body={i, go, s -> return on, s})",
                   &(lks_run_options){.timeout_ms = 1});
    assert_int_equal(run.status, LKS_CANCELLED);
}

/* Copying the list on every trip would take minutes. */
static void appending_in_a_loop_is_linear(void **)
{
    expect_outputs("s = Loop(100000, _, SequenceEmpty(dtype=i64), "
                   "body={i, go, s -> return go, Identity(SequenceInsert(s, i))}); "
                   "return SequenceLength(s), SequenceAt(s, 54321), SequenceAt(s, -1)",
                   "100000, 54321, 99999");
}

static void scan_follows_its_axes_and_directions(void **)
{
    expect_outputs("s, y = Scan([0,0], i64[2,3]~ramp, num_scan_inputs=1, scan_input_axes=[-1], "
                   "scan_input_directions=[1], body={s, x -> t = Add(s, x); return t, t})",
                   "[3,12], i64[3,2]{2,5, 3,9, 3,12}");
    expect_outputs("Scan(i8[3,2]~ramp, num_scan_inputs=1, scan_output_axes=[1], "
                   "scan_output_directions=[1], body={x -> return x})",
                   "i8[2,3]{4,2,0, 5,3,1}");
    expect_outputs("s, y, z = Scan([1,2,3], i64[0,2,1], num_scan_inputs=1, "
                   "body={s, x -> return s, Add(s, x), Cast(x, to=f16)})",
                   "[1,2,3], i64[0,2,3], f16[0,2,1]");
    expect_refusal("Scan(f32[2], f32[3], num_scan_inputs=2, body={x, y -> Add(x, y)})", LKS_INVALID,
                   "lengths 2 and 3");
    expect_refusal("Scan(f32[2], num_scan_inputs=2, body={x -> return x})", LKS_INVALID,
                   "num_scan_inputs is 2");
}

static void scan_has_a_batch_axis_in_opset_8(void **)
{
    expect_outputs("opset 8; s, y = Scan([0,2,3], [10,20,30], i64[3,3]~ramp, num_scan_inputs=1, "
                   "directions=[1], body={s, x -> t = Add(s, x); return t, t})",
                   "[10,27,51], i64[3,3]{0,0,0, 24,27,0, 38,45,51}");
    expect_outputs("opset 8; Scan(_, i8[1,2]{1,2}, num_scan_inputs=1, body={x -> return x})",
                   "i8[1,2]{1,2}");
    expect_refusal("opset 8; Scan([3], f32[1,2], num_scan_inputs=1, body={x -> return x})",
                   LKS_INVALID, "length 3");
}

/* Two heads share the keys. Each gives the two that the mask leaves a weight of one half. */
static void flex_attention_passes_through_its_subgraphs(void **)
{
    expect_outputs("mask = f32[2,1,3]{0,0,-inf, -inf,0,0}; ai.onnx.preview.FlexAttention("
                   "f32[1,2,1,1]{1,2}, f32[1,1,3,1]{3,3,3}, f32[1,1,3,1]{2,4,8}, "
                   "score_mod={s -> Add(s, mask)}, prob_mod={p -> Mul(p, 10.0)})",
                   "f32[1,2,1,1]{30,60}");
    expect_refusal(
        "x = f32[1,1,2,2]; ai.onnx.preview.FlexAttention(x, x, x, score_mod={s -> Shape(s)})",
        LKS_INVALID, "score_mod turns float32[1,1,2,2] into int64[4]");
}

static void sequences_are_values(void **)
{
    expect_outputs("s = SequenceInsert(SequenceConstruct(1), 2); "
                   "return SequenceInsert(s, 3), SequenceInsert(s, 4), s",
                   "SequenceConstruct(1, 2, 3), SequenceConstruct(1, 2, 4), "
                   "SequenceConstruct(1, 2)");
    expect_outputs("s = SequenceConstruct(1, 2); SequenceInsert(s, 3, -1); SequenceInsert(s, 3, 2)",
                   "SequenceConstruct(1, 3, 2), SequenceConstruct(1, 2, 3)");
    expect_outputs("s = SequenceConstruct(1, 2, 3); SequenceErase(s); SequenceErase(s, i32(-3))",
                   "SequenceConstruct(1, 2), SequenceConstruct(2, 3)");
    expect_refusal("culprit = SequenceAt(SequenceConstruct(1), 1)", LKS_INVALID, "culprit");
    expect_refusal("SequenceErase(SequenceEmpty())", LKS_INVALID, "out of range");
    expect_refusal("SequenceInsert(SequenceConstruct(1), 2, 2)", LKS_INVALID, "out of range");
    expect_refusal("SequenceInsert(SequenceConstruct(1), 2.0)", LKS_INVALID, "cannot join");
}

static void sequences_split_join_and_map(void **)
{
    expect_outputs("SplitToSequence([1,2,3], 2); SplitToSequence([1,2,3], [0,3], keepdims=0)",
                   "SequenceConstruct([1,2], [3]), SequenceConstruct([], [1,2,3])");
    expect_outputs("SplitToSequence([1,2], keepdims=0)", "SequenceConstruct(1, 2)");
    expect_refusal("SplitToSequence([1,2], 0)", LKS_INVALID, "must be positive");
    expect_outputs("s = SequenceConstruct([1,2], [3,4]); ConcatFromSequence(s, axis=0); "
                   "ConcatFromSequence(s, axis=-1, new_axis=1)",
                   "[1,2,3,4], i64[2,2]{1,3, 2,4}");
    expect_refusal("ConcatFromSequence(SequenceEmpty(), axis=0)", LKS_INVALID, "is empty");
    expect_outputs(
        "s = SequenceConstruct([1], [2,3]); SequenceMap(s, 10, body={x, k -> Mul(x, k)})",
        "SequenceConstruct([10], [20,30])");
    expect_refusal("SequenceMap(SequenceConstruct(1), SequenceEmpty(), body={x, y -> return x})",
                   LKS_INVALID, "a sequence of 1");
}

static void optionals_may_be_empty(void **)
{
    expect_outputs("OptionalHasElement(Identity(Optional(type=f32[2]))); OptionalHasElement(); "
                   "OptionalHasElement(Optional(SequenceEmpty()))",
                   "bool(0), bool(0), bool(1)");
    expect_outputs("OptionalGetElement(Optional([1,2]))", "[1,2]");
    expect_refusal("OptionalGetElement(Optional(type=f32[2]))", LKS_INVALID, "is empty");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(if_runs_only_the_branch_taken),
        cmocka_unit_test(loop_obeys_the_tests_it_is_given),
        cmocka_unit_test(loop_of_no_trips_gives_its_initial_values),
        cmocka_unit_test(carried_values_may_change_shape_and_stacked_ones_may_not),
        cmocka_unit_test(nested_loops_see_outer_values),
        cmocka_unit_test(loop_steps_are_limited_across_the_run),
        cmocka_unit_test(a_deadline_stops_a_loop_with_an_empty_body),
        cmocka_unit_test(appending_in_a_loop_is_linear),
        cmocka_unit_test(scan_follows_its_axes_and_directions),
        cmocka_unit_test(scan_has_a_batch_axis_in_opset_8),
        cmocka_unit_test(flex_attention_passes_through_its_subgraphs),
        cmocka_unit_test(sequences_are_values),
        cmocka_unit_test(sequences_split_join_and_map),
        cmocka_unit_test(optionals_may_be_empty),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
