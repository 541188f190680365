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

static void a_mask_of_the_lowest_float_leaves_a_graph_decidable(void **)
{
    const char *attended =
        "MatMul(Softmax(Add(input f32[1,2]{0.5,0.25}, f32[2]{0,-3.4028234e38})), f32[2]{2,4})";
    assert_int_equal(judge_graph(attended, 2).fault, FAULT_NONE);
    assert_int_equal(judge_graph(attended, 2.001F).fault, FAULT_WRONG);
}

static double fused_error;
static lks_stop stop;
static bool stops_after_cut;

/* Div ignores the rounded x - mean that it is given, and works that out again in double. */
static lks_status evaluate_fused(void *, struct frame *frame, const struct node *node,
                                 lks_error *err)
{
    TRY(frame_run(frame, node, err));
    const lks_tensor *x = &frame->values[frame->program->model->graph.inputs[0].value];
    const lks_tensor *y = &frame->values[node->outputs[0].value];
    for (int i = 0; strcmp(node->op, "Div") == 0 && i < 3; i++) {
        double mean = (tensor_double(x, 0) + tensor_double(x, 1) + tensor_double(x, 2)) / 3;
        tensor_set_double(y, i, (tensor_double(x, i) - mean) / 7 + fused_error);
    }
    return LKS_OK;
}

static lks_status run_fused(void *ref, const lks_tensor *inputs, lks_tensor *outputs, int,
                            const lks_run_options *options, lks_error *err)
{
    TRY(ref_run(ref, inputs, outputs, options, &(struct observer){.evaluate = evaluate_fused},
                err));
    if (options && stops_after_cut)
        lks_stop_request(&stop);
    return LKS_OK;
}

static lks_status judge_fused(double error, bool stopped, lks_error *err)
{
    const char *script =
        "opset 17; x = input f32[3]{10,10.5,11.1}; return Div(Sub(x, ReduceMean(x)), 7.0), x";
    struct accuracy accuracy = {};
    struct arithmetic plain = {};
    struct incident incident = {};
    struct subject subject = ref_subject;
    struct specimen s;
    lks_tensor outputs[2] = {};
    lks_ref *ref;
    subject.run = run_fused;
    fused_error = error;
    stop = (lks_stop){};
    stops_after_cut = stopped;
    assert_ok(script_build("judged", script, 0, &s, err), *err);
    assert_ok(lks_ref_create(s.model, 0, &ref, err), *err);
    assert_ok(run_fused(ref, s.sets[0], outputs, NO_POISON, nullptr, err), *err);
    struct court court = {ref, &plain, &accuracy, &incident};
    struct cutting cutting = {&subject, {s.model}, &court, s.sets[0], outputs, NO_POISON, &stop};
    struct spread spread = {ref, &plain, nullptr, s.sets[0]};
    lks_status status = judge_whole(&cutting, &spread, true, &accuracy, err);
    assert_int_equal(incident.fault, status == LKS_INVALID ? FAULT_WRONG : FAULT_NONE);
    assert_int_equal(accuracy.open + accuracy.undecidable, 0);
    arena_free(&spread.arena);
    tensors_free(outputs, 2);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return status;
}

static void a_fused_kernel_need_not_read_what_a_cut_shows(void **)
{
    lks_error err;
    assert_ok(judge_fused(0, false, &err), err);
    assert_int_equal(judge_fused(1e-4, false, &err), LKS_INVALID);
    assert_contains(err.message, "Div's output");
}

static void an_appeal_that_is_stopped_gives_no_verdict(void **)
{
    lks_error err;
    assert_int_equal(judge_fused(0, true, &err), LKS_CANCELLED);
    assert_int_equal(err.status, LKS_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_is_undecidable_where_folding_a_factor_can_overflow),
        cmocka_unit_test(a_sum_that_overflows_on_its_way_may_end_with_either_sign),
        cmocka_unit_test(a_mask_of_the_lowest_float_leaves_a_graph_decidable),
        cmocka_unit_test(a_fused_kernel_need_not_read_what_a_cut_shows),
        cmocka_unit_test(an_appeal_that_is_stopped_gives_no_verdict),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
