/* Tiny files that ask for too much are refused, and huge graphs are not. */
#include "conformance/job.h"
#include "conformance/subject.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

#include <stdio.h>

#define BUDGET ((size_t)64 << 20)
#define MANY 100000

static lks_error err;

static lks_status run_on(const struct subject *subject, const struct job *job, size_t budget)
{
    void *instance;
    TRY(subject->open(subject, &(struct setup){job->model, {1}, budget}, &instance, &err));
    lks_status status = subject->run(instance, job->inputs, job->outputs, NO_POISON, nullptr, &err);
    subject->close(instance);
    return status;
}

static lks_status run_file(const struct subject *subject, const char *path)
{
    struct job job = {0};
    lks_status status = job_prepare(&job, path, LKS_MATH_PRECISE, &(struct input_request){0}, &err);
    if (status == LKS_OK)
        status = run_on(subject, &job, BUDGET);
    job_close(&job);
    return status;
}

static void hostile_models_are_refused_by_both_engines(void **)
{
    static const struct {
        const char *name;
        lks_status status;
        const char *words;
    } files[] = {
        {"json/hostile-constant.json", LKS_LIMIT, "needs"},
        {"json/hostile-growth.json", LKS_LIMIT, "over the budget"},
        {"json/hostile-input.json", LKS_LIMIT, "needs 3.6 TB"},
        {"json/hostile-loop.json", LKS_LIMIT, "loop steps"},
        {"json/hostile-nesting.json", LKS_INVALID, "line 1"},
        {"json/hostile-rank.json", LKS_LIMIT, "rank 13"},
        {"json/hostile-seed.json", LKS_LIMIT, "needs"},
        {"onnx/hostile-functions.onnx", LKS_LIMIT, "inlined functions"},
        {"onnx/hostile-nesting.onnx", LKS_LIMIT, "nest deeper"},
        {"onnx/hostile-sparse.onnx", LKS_LIMIT, "sparse tensor"},
        {"onnx/hostile-weight.onnx", LKS_INVALID, "but has 4"},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        char path[64];
        snprintf(path, sizeof path, "fuzz/corpus/%s", files[i].name);
        assert_refused(run_file(&ref_subject, path), err, files[i].status, files[i].words);
        assert_refused(run_file(&optimized_subject, path), err, files[i].status, files[i].words);
    }
}

/* Choosing inputs looks at shapes before any budget applies. */
static void a_forecast_gives_up_on_costly_constants(void **)
{
    struct job job = {0};
    lks_tensor values[16];
    size_t peak;
    assert_ok(
        job_open(&job, "fuzz/corpus/json/hostile-growth.json", nullptr, LKS_MATH_PRECISE, &err),
        err);
    assert_ok(job_bind(&job, &err), err);
    assert_ok(ref_forecast(job.ref, nullptr, values, &peak, &err), err);
    assert_int_equal(values[job.model->graph.outputs[0].value].rank, -1);
    job_close(&job);
}

/* Each body would fail at its first step, so the refusal must come before that. */
static void a_loop_that_cannot_end_takes_no_step(void **)
{
    static const char *const conditions[] = {"go", "Identity(Identity(go))", "bool(1)",
                                             "Constant(value=bool(1))"};
    for (int i = 0; i < COUNT_OF(conditions); i++) {
        char script[128];
        snprintf(script, sizeof script, "Loop(_, bool(1), body={i, go -> return %s, Div(1, i)})",
                 conditions[i]);
        expect_refusal(script, LKS_LIMIT, "loop steps");
    }
    expect_outputs("Loop(_, bool(1), body={i, go -> return bool(0), i})", "[0]");
    expect_outputs("Loop(_, bool(0), 7, body={i, go, s -> return go, Neg(s)})", "7");
}

/* A chain of negations, or so many branches that one node sums. Both are listed backward. */
static void write_huge_graph(bool wide)
{
    FILE *out = fopen("huge.json", "w");
    assert_non_null(out);
    fprintf(out, "{\"lockstep\": 1, \"opset\": 18, \"outputs\": [\"y\"], \"inputs\": [{\"name\": "
                 "\"v0\", \"type\": \"float32\", \"shape\": [1, 1, 2, 2]}], \"nodes\": [");
    for (int n = MANY - 1; n > 0; n--)
        fprintf(out, "{\"op\": \"Neg\", \"inputs\": [\"v%d\"], \"outputs\": [\"v%d\"]},\n",
                wide ? 0 : n - 1, n);
    fprintf(out, "{\"op\": \"Sum\", \"outputs\": [\"y\"], \"inputs\": [");
    for (int n = 1; wide && n < MANY - 1; n++)
        fprintf(out, "\"v%d\", ", n);
    fprintf(out, "\"v%d\"]}]}", MANY - 1);
    assert_int_equal(fclose(out), 0);
}

static void expect_huge_graph(bool wide, float factor)
{
    struct job job = {0};
    write_huge_graph(wide);
    assert_ok(job_open(&job, "huge.json", nullptr, LKS_MATH_PRECISE, &err), err);
    assert_ok(lks_model_save(job.model, "huge.onnx", &err), err);
    job_close(&job);
    job = (struct job){0};
    assert_ok(job_prepare(&job, "huge.onnx", LKS_MATH_PRECISE, &(struct input_request){0}, &err),
              err);
    assert_int_equal(job.model->node_count, MANY);
    for (int i = 0; i < 4; i++)
        tensor_set_double(&job.inputs[0], i, i + 1);
    assert_ok(run_on(&optimized_subject, &job, 0), err);
    for (int i = 0; i < 4; i++)
        assert_true(tensor_double(&job.outputs[0], i) == factor * (float)(i + 1));
    job_close(&job);
}

static void a_graph_of_100000_nodes_runs(void **)
{
    expect_huge_graph(false, -1);
    expect_huge_graph(true, 1 - MANY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hostile_models_are_refused_by_both_engines),
        cmocka_unit_test(a_forecast_gives_up_on_costly_constants),
        cmocka_unit_test(a_loop_that_cannot_end_takes_no_step),
        scratch_test(a_graph_of_100000_nodes_runs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
