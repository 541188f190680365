/* Each property of the examination fails for a subject with that fault, and for no other. */
#include "conformance/caller_mode.h"
#include "conformance/exam/exam.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/planted.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static struct verdict verdict;

/* Examines the chain model on a picture of 12 rows by 20 columns, unless `exam` has a model. */
static void examine_with(struct exam exam, struct plant plant, const char *config_words)
{
    struct config config;
    lks_error err;
    assert_ok(config_parse(config_words, &config, &err), err);
    struct subject subject = planted_subject(&plant);
    lks_model *model = exam.model ? nullptr : chain_model();
    lks_tensor x = noise_picture(1, 2, 12, 20);
    exam.subject = exam.subject ? exam.subject : &subject;
    exam.model = model ? model : exam.model;
    exam.inputs = exam.inputs ? exam.inputs : &x;
    exam.configs = &config;
    exam.config_count = 1;
    examine(&exam, &verdict);
    lks_tensor_free(&x);
    lks_model_free(model);
}

static void expect_fault(struct plant plant, const char *config, enum fault fault)
{
    examine_with((struct exam){0}, plant, config);
    assert_string_equal(fault_name(verdict.failure.fault), fault_name(fault));
    assert_int_equal(verdict.outcome, fault ? OUTCOME_FAILED : OUTCOME_PASSED);
}

/* The fault needs its scenario: a plain trial misses it. */
static void expect_only_in(struct plant plant, const char *scenario, enum fault fault)
{
    expect_fault(plant, "threads=1", FAULT_NONE);
    expect_fault(plant, scenario, fault);
}

static void right_subject_passes_every_scenario(void **)
{
    for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        expect_fault((struct plant){0}, config_text(&(struct config){2, .scenario = scenario}).text,
                     FAULT_NONE);
        assert_int_equal(verdict.trials[0].config.scenario, scenario);
        assert_int_equal(verdict.elements_compared, 4 * 12 * 20);
        assert_int_equal(verdict.nodes_compared, 5);
        assert_string_equal(verdict.trials[0].digest.text, verdict.digest.text);
    }
}

/* Element [0,2,5,7]. */
#define ELEMENT (2 * 12 * 20 + 5 * 20 + 7)

static void flip_one(struct planted *, const lks_tensor *t)
{
    flip_bit(t, ELEMENT);
}

static void skip_one(struct planted *p, const lks_tensor *t)
{
    memset(tensor_at(t, ELEMENT), p->poison, sizeof(float));
}

static void names_each_node_for_one_bit_and_one_unwritten_element(void **)
{
    static const char *const nodes[] = {"conv1", "act", "conv2", "sum", "pool"};
    for (int n = 0; n < COUNT_OF(nodes); n++) {
        for (int unwritten = 0; unwritten <= 1; unwritten++) {
            expect_fault((struct plant){nodes[n], unwritten ? skip_one : flip_one}, "threads=3",
                         unwritten ? FAULT_UNWRITTEN : FAULT_WRONG);
            const struct failure *f = &verdict.failure;
            assert_string_equal(f->node, nodes[n]);
            assert_int_equal(f->difference.bad, 1);
            assert_int_equal(f->difference.first, ELEMENT);
            assert_string_not_equal(f->difference.expected, f->difference.actual);
            assert_string_equal(f->where,
                                "channel 2, row 5, column 7; all in the tile of task 102, "
                                "[0:1,2:3,0:12,0:20]");
            assert_string_equal(config_text(&f->config).text, "threads=1");
            assert_string_equal(f->hidden, "");
        }
    }
}

static lks_status leave_second(struct planted *p, lks_tensor *results, lks_error *)
{
    memcpy(tensor_at(&results[0], 1), tensor_at(&p->outputs[0], 1), dtype_size(results[0].dtype));
    return LKS_OK;
}

static lks_model *identity_model(void)
{
    return model_from_text(
        "{'lockstep': 1, 'opset': 17, 'inputs': ['x'], 'outputs': ['y'], 'nodes':"
        " [{'op': 'Identity', 'inputs': ['x'], 'outputs': ['y']}]}");
}

static void finds_an_unwritten_element_whose_value_is_a_poison(void **)
{
    static const char *const inputs[] = {"'uint8', 'values': [1, 123, 3]",
                                         "'uint8', 'values': [1, 255, 3]",
                                         "'float32', 'values': [1, 'nan', 3]"};
    lks_model *model = identity_model();
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        lks_tensor x = tensor_from_text("{'shape': [3], 'type': %s}", inputs[i]);
        struct exam exam = {.model = model, .inputs = &x};
        examine_with(exam, (struct plant){.at_end = leave_second}, "threads=1");
        assert_int_equal(verdict.failure.fault, FAULT_UNWRITTEN);
        examine_with(exam, (struct plant){0}, "threads=1");
        assert_int_equal(verdict.outcome, OUTCOME_PASSED);
        lks_tensor_free(&x);
    }
    lks_model_free(model);
}

static lks_status negate_first(struct planted *, lks_tensor *results, lks_error *)
{
    *(uint32_t *)results[0].data ^= 0x80000000;
    return LKS_OK;
}

static void nans_are_equal_and_zeros_are_not(void **)
{
    lks_model *model = identity_model();
    for (int zero = 0; zero <= 1; zero++) {
        lks_tensor x = tensor_from_text("{'shape': [1], 'type': 'float32', 'values': [%s]}",
                                        zero ? "0" : "'nan'");
        examine_with((struct exam){.model = model, .inputs = &x},
                     (struct plant){.at_end = negate_first}, "threads=1");
        assert_int_equal(verdict.outcome, zero ? OUTCOME_FAILED : OUTCOME_PASSED);
        lks_tensor_free(&x);
    }
    assert_string_equal(verdict.failure.difference.actual, "-0.0 (0x80000000)");
    lks_model_free(model);
}

static void spoil_last_columns(struct planted *, const lks_tensor *t)
{
    for (int64_t i = 0; i < tensor_count(t); i++)
        if (i % 20 >= 18)
            flip_bit(t, i);
}

static void spoil_border(struct planted *, const lks_tensor *t)
{
    for (int64_t i = 0; i < tensor_count(t); i++)
        if (i % 20 % 19 == 0 || i / 20 % 12 % 11 == 0)
            flip_bit(t, i);
}

static void says_where_bad_elements_lie(void **)
{
    expect_fault((struct plant){"conv2", spoil_last_columns}, "threads=1", FAULT_WRONG);
    const struct difference *d = &verdict.failure.difference;
    assert_string_equal(verdict.failure.where, "the last 2 columns");
    assert_int_equal(d->bad, 4 * 12 * 2);
    assert_int_equal(d->heat[11][17], 0);
    assert_int_equal(d->heat[11][18], 255);
    expect_fault((struct plant){"conv2", spoil_border}, "threads=1", FAULT_WRONG);
    assert_string_equal(verdict.failure.where, "a border 1 wide");
}

static void flip_when_fused_and_split(struct planted *p, const lks_tensor *t)
{
    const struct config *c = &p->setup.config;
    if (c->threads >= 26 && c->small_tasks && !(c->passes_off & 1U << PASS_FUSE) &&
        strcmp(c->isa, "portable") != 0)
        flip_bit(t, ELEMENT);
}

static void finds_the_smallest_configuration_and_its_cures(void **)
{
    expect_fault((struct plant){"act", flip_when_fused_and_split},
                 "threads=90,off=reuse,regions=3x3,small-tasks,guard,frames", FAULT_WRONG);
    assert_string_equal(config_text(&verdict.failure.config).text, "threads=26,small-tasks");
    assert_string_equal(verdict.failure.cures, lks_engine_isa(1)
                                                   ? "threads=1; isa=portable; off=fuse"
                                                   : "threads=1; off=fuse");
}

static void flip_unless_exposed(struct planted *p, const lks_tensor *t)
{
    const struct graph *graph = &p->setup.model->graph;
    for (int i = 0; i < graph->output_count; i++)
        if (strcmp(graph->outputs[i].name, "c1") == 0)
            return;
    flip_bit(t, ELEMENT);
}

static void says_when_exposing_a_value_hides_the_fault(void **)
{
    expect_fault((struct plant){"conv1", flip_unless_exposed}, "threads=1", FAULT_WRONG);
    assert_string_equal(verdict.failure.node, "act");
    assert_string_equal(verdict.failure.hidden, "c1");
}

static void read_scratch(struct planted *p, const lks_tensor *t)
{
    *(unsigned char *)t->data ^= (unsigned char)p->poison;
}

static void flip_once(struct planted *, const lks_tensor *t)
{
    static int calls;
    if (calls++ == 0)
        flip_bit(t, 0);
}

static void tells_unstable_from_wrong(void **)
{
    expect_fault((struct plant){"act", read_scratch}, "threads=1", FAULT_UNSTABLE);
    assert_string_equal(verdict.failure.node, "act");
    expect_fault((struct plant){"act", flip_once}, "threads=2", FAULT_UNSTABLE);
    assert_contains(verdict.message, "did not recur");
    assert_int_equal(verdict.failure.difference.bad, 1);
}

static void change_input(struct planted *p, const lks_tensor *)
{
    flip_bit(&p->inputs[0], 3);
}

static void change_weight(struct planted *p, const lks_tensor *)
{
    if (p->runs == 1)
        *(unsigned char *)p->setup.model->graph.weights[1].bytes ^= 1;
}

static void write_before_output(struct planted *p, const lks_tensor *)
{
    ((float *)p->outputs[0].data)[-1] = 0;
}

static void write_late(struct planted *p)
{
    flip_bit(&p->outputs[0], 0);
}

static void guards_what_is_the_callers(void **)
{
    expect_fault((struct plant){"pool", change_input}, "threads=1", FAULT_INPUT);
    assert_contains(verdict.message, "input 'x'");
    expect_fault((struct plant){"pool", change_weight}, "threads=1", FAULT_WEIGHT);
    expect_fault((struct plant){"pool", write_before_output}, "threads=1", FAULT_OVERRUN);
    expect_fault((struct plant){.at_close = write_late}, "threads=1", FAULT_LATE);
}

/* Keeps the first width that it sees. */
static void stale_width(struct planted *p, const lks_tensor *t)
{
    static int64_t width;
    if (p->runs == 0)
        width = t->dims[3];
    if (t->dims[3] != width)
        flip_bit(t, 0);
}

static void wrong_in_a_batch(struct planted *, const lks_tensor *t)
{
    if (t->dims[0] > 1)
        flip_bit(t, tensor_count(t) - 1);
}

static void wrong_on_another_thread(struct planted *, const lks_tensor *t)
{
    if (gettid() != getpid())
        flip_bit(t, 0);
}

/* Writes to the buffer of the run before, if the caller has passed a new one. */
static void write_to_last_frame(struct planted *p, const lks_tensor *)
{
    if (p->runs > 2)
        *(unsigned char *)p->memo ^= 1;
    p->memo = p->outputs[0].data;
}

static void scenarios_catch_their_faults(void **)
{
    expect_only_in((struct plant){"act", stale_width}, "reshape", FAULT_WRONG);
    assert_contains(verdict.message, "after a change to float32[1,2,9,16]");
    assert_string_equal(verdict.failure.node, "act");
    expect_only_in((struct plant){"sum", wrong_in_a_batch}, "batch", FAULT_WRONG);
    assert_contains(verdict.failure.where, "the last sample");
    expect_only_in((struct plant){"act", write_to_last_frame}, "frames", FAULT_LATE);
    expect_only_in((struct plant){"act", wrong_on_another_thread}, "shared", FAULT_WRONG);
}

static void batch_needs_independent_samples(void **)
{
    lks_model *model = model_from_text(
        "{'lockstep': 1, 'opset': 17, 'inputs': ['x'], 'outputs': ['y'], 'nodes': [{'op': "
        "'Softmax', 'inputs': ['x'], 'outputs': ['y'], 'attributes': {'axis': 0}}]}");
    examine_with((struct exam){.model = model}, (struct plant){0}, "batch");
    assert_int_equal(verdict.outcome, OUTCOME_PASSED);
    assert_int_equal(verdict.trials[0].config.scenario, SCENARIO_PLAIN);
    lks_model_free(model);
}

/* Arithmetic that is exact in the default mode alone. */
static lks_status compute_in_callers_mode(struct planted *, lks_tensor *results, lks_error *)
{
    volatile float tiny = 0x1p-140F, one = 1, half = tiny / 2, sum = one + 0x1p-60F;
    if (half * 0x1p100F == 0 || sum != 1)
        flip_bit(&results[0], 0);
    return LKS_OK;
}

static lks_status reset_mode(struct planted *, lks_tensor *, lks_error *)
{
    fesetenv(FE_DFL_ENV);
    return LKS_OK;
}

static void callers_mode_is_ignored_and_kept(void **)
{
    uint64_t before = mode_controls();
    expect_only_in((struct plant){.at_end = compute_in_callers_mode}, "flush", FAULT_WRONG);
    expect_only_in((struct plant){.at_end = compute_in_callers_mode}, "rounding", FAULT_WRONG);
    expect_only_in((struct plant){.at_end = reset_mode}, "flush", FAULT_MODE);
    expect_only_in((struct plant){.at_end = reset_mode}, "rounding", FAULT_MODE);
    assert_int_equal(mode_controls(), before);
}

static void budget_is_enforced(void **)
{
    examine_with((struct exam){.max_memory = 1000}, (struct plant){.peak_memory = 1000},
                 "threads=1");
    assert_int_equal(verdict.outcome, OUTCOME_PASSED);
    assert_int_equal(verdict.trials[0].peak_memory, 1000);
    examine_with((struct exam){.max_memory = 1000}, (struct plant){.peak_memory = 1001},
                 "threads=1");
    assert_int_equal(verdict.failure.fault, FAULT_MEMORY);
}

static atomic_bool spinning;
static pthread_t spinner;

static void *spin(void *unused)
{
    while (spinning)
        continue;
    return unused;
}

/* On a loaded machine the spinner may miss a watch, so it gets many. */
static void spinning_worker_is_a_fault(void **)
{
    spinning = true;
    assert_int_equal(pthread_create(&spinner, nullptr, spin, nullptr), 0);
    verdict.outcome = OUTCOME_PASSED;
    for (int i = 0; i < 100 && verdict.outcome == OUTCOME_PASSED; i++)
        examine_with((struct exam){.idle_ms = 10}, (struct plant){0}, "threads=1");
    spinning = false;
    pthread_join(spinner, nullptr);
    assert_int_equal(verdict.failure.fault, FAULT_BUSY);
}

static lks_status fail_invalid(struct planted *p, lks_tensor *, lks_error *err)
{
    return FAIL(err, p->setup.config.audit ? LKS_INVALID : LKS_UNSUPPORTED, "task 3 overlaps");
}

static void errors_fail_and_refusals_skip(void **)
{
    expect_fault((struct plant){.at_end = fail_invalid}, "audit", FAULT_ERROR);
    assert_contains(verdict.message, "task 3 overlaps");
    examine_with((struct exam){0}, (struct plant){.at_end = fail_invalid}, "threads=1");
    assert_int_equal(verdict.outcome, OUTCOME_SKIPPED);
    assert_int_equal(verdict.refusal, LKS_UNSUPPORTED);
}

static void comparing_nothing_never_passes(void **)
{
    examine_with((struct exam){&ref_subject}, (struct plant){0}, "threads=1");
    assert_int_equal(verdict.outcome, OUTCOME_SKIPPED);
    assert_int_equal(verdict.nodes_fallback, 5);
    lks_tensor empty = noise_picture(0, 2, 4, 4);
    examine_with((struct exam){.inputs = &empty}, (struct plant){0}, "frames");
    assert_int_equal(verdict.outcome, OUTCOME_SKIPPED);
    assert_contains(verdict.message, "nothing was compared");
    lks_tensor_free(&empty);
}

static void drawn_configurations_cover_all_and_read_back(void **)
{
    struct random random = {1};
    bool threads[129] = {true};
    unsigned scenarios = 0, passes = 0;
    for (int i = 0; i < 5000; i++) {
        struct config drawn = config_draw(&random), read;
        lks_error err;
        assert_ok(config_parse(config_text(&drawn).text, &read, &err), err);
        assert_string_equal(config_text(&read).text, config_text(&drawn).text);
        threads[drawn.threads] = true;
        scenarios |= 1U << drawn.scenario;
        passes |= drawn.passes_off;
    }
    assert_null(memchr(threads, false, sizeof threads));
    assert_int_equal(scenarios, (1 << SCENARIO_COUNT) - 1);
    assert_int_equal(passes, (1 << PASS_COUNT) - 1);
    static const char *const bad[] = {"", "threads=0", "off=fusion", "flush,batch", "regions=3"};
    for (int i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(config_parse(bad[i], &(struct config){0}, &(lks_error){0}), LKS_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_subject_passes_every_scenario),
        cmocka_unit_test(names_each_node_for_one_bit_and_one_unwritten_element),
        cmocka_unit_test(finds_an_unwritten_element_whose_value_is_a_poison),
        cmocka_unit_test(nans_are_equal_and_zeros_are_not),
        cmocka_unit_test(says_where_bad_elements_lie),
        cmocka_unit_test(finds_the_smallest_configuration_and_its_cures),
        cmocka_unit_test(says_when_exposing_a_value_hides_the_fault),
        cmocka_unit_test(tells_unstable_from_wrong),
        cmocka_unit_test(guards_what_is_the_callers),
        cmocka_unit_test(scenarios_catch_their_faults),
        cmocka_unit_test(batch_needs_independent_samples),
        cmocka_unit_test(callers_mode_is_ignored_and_kept),
        cmocka_unit_test(budget_is_enforced),
        cmocka_unit_test(spinning_worker_is_a_fault),
        cmocka_unit_test(errors_fail_and_refusals_skip),
        cmocka_unit_test(comparing_nothing_never_passes),
        cmocka_unit_test(drawn_configurations_cover_all_and_read_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
