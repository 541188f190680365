/* The judge on whole graphs and their cuts. */
#include "conformance/generator/script.h"
#include "conformance/judge/whole.h"
#include "tests/support/expect.h"

#include <math.h>
#include <string.h>

/* The ruling on `y` as the one output of a whole graph. */
static struct ruling judge_graph(const char *script, float y)
{
    struct specimen s;
    struct ruling ruling;
    lks_ref *ref;
    lks_error err;
    int bad;
    assert_ok(script_build("judged", script, 0, &s, &err), err);
    assert_ok(lks_ref_create(s.model, 0, &ref, &err), err);
    struct spread spread = {ref, &(struct arithmetic){}, nullptr, s.sets[0]};
    lks_tensor output = {LKS_FLOAT32, 1, {1}, &y};
    assert_ok(spread_apply(&spread, &output, NO_POISON, true, &ruling, &bad, &err), err);
    arena_free(&spread.arena);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return ruling;
}

static void a_graph_is_undecidable_where_folding_a_factor_can_overflow(void **)
{
    const char *large = "Mul(MatMul(input f32[1,2]{1.5e38,-1.4e38}, f32[2]{1,1}), f32[1]{4})";
    assert_int_equal(judge_graph(large, INFINITY).accuracy.undecidable, 1);
    const char *smaller = "Mul(MatMul(input f32[1,2]{1.5e36,-1.4e36}, f32[2]{1,1}), f32[1]{4})";
    assert_int_equal(judge_graph(smaller, INFINITY).fault, FAULT_WRONG);
}

static void a_sum_that_overflows_on_its_way_may_end_with_either_sign(void **)
{
#define SQUASHED(terms) "Tanh(Add(MatMul(input f32[1,5]{" terms "}, f32[5]{1,1,1,1,1}), f32[1]{9}))"
    assert_int_equal(judge_graph(SQUASHED("3e38,3e38,-3e38,-3e38,-3e38"), -1).fault, FAULT_NONE);
    assert_int_equal(judge_graph(SQUASHED("3,3,-3,-3,-3"), -1).fault, FAULT_WRONG);
}

static void what_a_transform_may_spoil_stays_open_after_it(void **)
{
#define LOWEST_BIN(x) "ReduceMin(Reshape(DFT(input f32[1,2,1]{" x "}), [4]))"
    assert_int_equal(judge_graph(LOWEST_BIN("1e30,1e30"), -INFINITY).fault, FAULT_NONE);
    assert_int_equal(judge_graph(LOWEST_BIN("1e9,1e9"), -INFINITY).fault, FAULT_WRONG);
}

static void a_mask_of_the_lowest_float_leaves_a_graph_decidable(void **)
{
    const char *attended =
        "MatMul(Softmax(Add(input f32[1,2]{0.5,0.25}, f32[2]{0,-3.4028234e38})), f32[2]{2,4})";
    assert_int_equal(judge_graph(attended, 2).fault, FAULT_NONE);
    assert_int_equal(judge_graph(attended, 2.001F).fault, FAULT_WRONG);
}

static void a_cast_out_of_range_may_give_any_integer(void **)
{
#define SET_BITS(x) "Cast(BitwiseOr(Cast(input f32[1]{" x "}, to=u16), u16{81}), to=f32)"
    assert_int_equal(judge_graph(SET_BITS("-3"), 65533).fault, FAULT_NONE);
    assert_int_equal(judge_graph(SET_BITS("3"), 65533).fault, FAULT_WRONG);
#define LISTED(x)                                                                                  \
    "Cast(SequenceAt(SequenceConstruct(Cast(input f32[1]{" x "}, to=u16)), 0), to=f32)"
    assert_int_equal(judge_graph(LISTED("-3"), 65533).fault, FAULT_NONE);
    assert_int_equal(judge_graph(LISTED("3"), 4).fault, FAULT_WRONG);
#define IS_SET(x) "Cast(Cast(Cast(input f32[1]{" x "}, to=i8), to=bool), to=f32)"
    assert_int_equal(judge_graph(IS_SET("256"), 0).fault, FAULT_NONE);
    assert_int_equal(judge_graph(IS_SET("64"), 0).fault, FAULT_WRONG);
}

static void open_codes_do_not_cancel_their_open_zero_point(void **)
{
#define SUMMED(x)                                                                                  \
    "q, scale, zero = DynamicQuantizeLinear(input f32[1,4]{" x ",0,0,0}); "                        \
    "return Cast(Reshape(MatMulInteger(q, i8[4,1]{1,0,0,0}, zero), [1]), to=f32)"
    assert_int_equal(judge_graph(SUMMED("nan"), 100000).fault, FAULT_NONE);
    assert_int_equal(judge_graph(SUMMED("1"), 100000).fault, FAULT_WRONG);
}

static void only_plain_arithmetic_on_shapes_is_exact(void **)
{
#define SELECTED(y) "y = " y "; Compress(y, Greater(y, 0.0))"
    assert_int_equal(judge_graph(SELECTED("Exp(f32[1]{1})"), 2.7182822F).fault, FAULT_NONE);
    assert_int_equal(judge_graph(SELECTED("Exp(f32[1]{1})"), 2.7184F).fault, FAULT_WRONG);
    assert_int_equal(judge_graph(SELECTED("Div(f32[1]{5}, 3.0)"), 5 * (1.0F / 3)).fault,
                     FAULT_NONE);
    assert_int_equal(judge_graph(SELECTED("Div(f32[1]{5}, 3.0)"), 1.667F).fault, FAULT_WRONG);
    const char *halved = "Expand(f32[1]{5}, Cast(Mul(Cast(Shape(f32[2]), to=f32), 0.5), to=i64))";
    assert_int_equal(judge_graph(halved, 5).fault, FAULT_NONE);
    assert_int_equal(judge_graph(halved, 6).fault, FAULT_WRONG);
}

static void a_refused_perturbation_is_no_proof_of_exactness(void **)
{
    const char *tied = "y, i = MaxPool(input f32[1,1,2]{1,1}, kernel_shape=[2]); "
                       "return Exp(Gather(input f32[1]{1}, Reshape(Mul(i, 9), [1])))";
    assert_int_equal(judge_graph(tied, 2.7182822F).fault, FAULT_NONE);
    assert_int_equal(judge_graph(tied, 2.7184F).fault, FAULT_WRONG);
    const char *brittle = "x = input f32[1]{1}; "
                          "return Exp(Gather(x, Cast(Mul(Sub(Mul(x, 1.1), 1.1), 1e9), to=i64)))";
    assert_int_equal(judge_graph(brittle, 2.7182822F).accuracy.undecidable, 1);
}

/* An engine that is the reference, but for the results of one operator. */
struct deviant {
    const char *script, *op;
    double (*result)(const lks_tensor *first_input, int i);
    double error; /* added to each of those */
    bool stops;   /* once it has run a cut graph */
    lks_stop stop;
};

static struct deviant deviant;

static lks_status evaluate_deviant(void *, struct frame *frame, const struct node *node,
                                   lks_error *err)
{
    TRY(frame_run(frame, node, err));
    const lks_tensor *x = &frame->values[frame->program->model->graph.inputs[0].value];
    const lks_tensor *y = &frame->values[node->outputs[0].value];
    for (int i = 0; strcmp(node->op, deviant.op) == 0 && i < tensor_count(y); i++)
        tensor_set_double(y, i, deviant.result(x, i) + deviant.error);
    return LKS_OK;
}

static lks_status run_deviant(void *ref, const lks_tensor *inputs, lks_tensor *outputs, int,
                              const lks_run_options *options, lks_error *err)
{
    TRY(ref_run(ref, inputs, outputs, options, &(struct observer){.evaluate = evaluate_deviant},
                err));
    if (options && deviant.stops)
        lks_stop_request(&deviant.stop);
    return LKS_OK;
}

/* The verdict on the nodes of its graph, once the outputs have made them all suspect. */
static lks_status judge_deviant(struct deviant engine, lks_error *err)
{
    struct accuracy accuracy = {};
    struct arithmetic plain = {};
    struct incident incident = {};
    struct subject subject = ref_subject;
    struct specimen s;
    struct cut cut;
    lks_tensor outputs[2] = {};
    lks_ref *ref;
    subject.run = run_deviant;
    deviant = engine;
    assert_ok(script_build("judged", deviant.script, 0, &s, err), *err);
    assert_ok(lks_ref_create(s.model, 0, &ref, err), *err);
    assert_ok(run_deviant(ref, s.sets[0], outputs, NO_POISON, nullptr, err), *err);
    struct court court = {ref, &plain, &accuracy, &incident};
    struct cutting cutting = {&subject, {s.model}, &court,       s.sets[0],
                              outputs,  NO_POISON, &deviant.stop};
    assert_ok(cut_run(&cutting, 0, s.model->graph.node_count, &cut, err), *err);
    lks_status status = cut_judge(&cutting, &cut, true, err);
    assert_int_equal(incident.fault, status == LKS_INVALID ? FAULT_WRONG : FAULT_NONE);
    cut_free(&cut);
    tensors_free(outputs, 2);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return status;
}

static void expect_right_until(struct deviant engine, double error)
{
    lks_error err;
    assert_ok(judge_deviant(engine, &err), err);
    engine.error = error;
    assert_int_equal(judge_deviant(engine, &err), LKS_INVALID);
    assert_contains(err.message, engine.op);
}

static double sum_of_three(const lks_tensor *x, int)
{
    return tensor_double(x, 0) + tensor_double(x, 1) + tensor_double(x, 2);
}

static double centred_seventh(const lks_tensor *x, int i)
{
    return (tensor_double(x, i) - sum_of_three(x, i) / 3) / 7;
}

/* Div ignores the rounded x - mean that it is given, and works that out again in double. */
static const struct deviant centring = {
    "opset 17; x = input f32[3]{10,10.5,11.1}; return Div(Sub(x, ReduceMean(x)), 7.0), x", "Div",
    centred_seventh};

static void a_fused_kernel_need_not_read_what_a_cut_shows(void **)
{
    expect_right_until(centring, 1e-4);
}

static void a_product_may_hand_over_more_digits_than_a_cut_shows(void **)
{
    const char *script = "x = input f16[1,3]{1,0.001,0.0003}; return Cast(Relu(MatMul(x, "
                         "f16[3,1]{1,1,1})), to=f32), x";
    expect_right_until((struct deviant){script, "Cast", sum_of_three}, 0.1);
}

static double signed_half(const lks_tensor *x, int i)
{
    return (uint16_t)((int)tensor_double(x, i) >> 1);
}

static void a_cast_out_of_range_may_hand_over_more_bits_than_a_cut_shows(void **)
{
    const char *script =
        "x = input f32[2]{-9,8}; return BitShift(Cast(x, to=u16), u16{1}, direction=RIGHT), x";
    expect_right_until((struct deviant){script, "BitShift", signed_half}, 1);
}

static void an_appeal_that_is_stopped_gives_no_verdict(void **)
{
    struct deviant engine = centring;
    lks_error err;
    engine.stops = true;
    assert_int_equal(judge_deviant(engine, &err), LKS_CANCELLED);
    assert_int_equal(err.status, LKS_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_is_undecidable_where_folding_a_factor_can_overflow),
        cmocka_unit_test(a_sum_that_overflows_on_its_way_may_end_with_either_sign),
        cmocka_unit_test(what_a_transform_may_spoil_stays_open_after_it),
        cmocka_unit_test(a_mask_of_the_lowest_float_leaves_a_graph_decidable),
        cmocka_unit_test(a_cast_out_of_range_may_give_any_integer),
        cmocka_unit_test(open_codes_do_not_cancel_their_open_zero_point),
        cmocka_unit_test(only_plain_arithmetic_on_shapes_is_exact),
        cmocka_unit_test(a_refused_perturbation_is_no_proof_of_exactness),
        cmocka_unit_test(a_fused_kernel_need_not_read_what_a_cut_shows),
        cmocka_unit_test(a_product_may_hand_over_more_digits_than_a_cut_shows),
        cmocka_unit_test(a_cast_out_of_range_may_hand_over_more_bits_than_a_cut_shows),
        cmocka_unit_test(an_appeal_that_is_stopped_gives_no_verdict),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
