/* Planted faults are found by fuzzing, shrunk to a few nodes, and saved so that they replay. */
#include "conformance/generator/script.h"
#include "conformance/runner/stored.h"
#include "conformance/runner/stored_case.h"
#include "conformance/shrink/shrink.h"
#include "conformance/shrink/source.h"
#include "fuzz/hunt.h"
#include "model/file.h"
#include "tests/support/expect.h"
#include "tests/support/planted.h"
#include "tests/support/scratch.h"
#include "tests/support/shell.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static lks_error err;
static const char *const replay[] = {"lockstep", "conform"};

static struct campaign campaign_on(const struct subject *subject)
{
    return (struct campaign){{subject, .draws = 8}, 2, 600e3, .replay = replay, .replay_count = 2};
}

/* The last element of a row, when rows are longer than one vector and there are threads. */
static void spoil_tail(struct planted *p, const lks_tensor *t)
{
    if (t->rank && t->dims[t->rank - 1] > 8 && tensor_count(t) && p->setup.config.threads >= 3)
        tensor_set_double(t, tensor_count(t) - 1, tensor_double(t, tensor_count(t) - 1) + 1);
}

static void crash_in_tail(struct planted *p, const lks_tensor *t)
{
    if (t->rank && t->dims[t->rank - 1] > 8 && p->setup.config.threads >= 3)
        raise(SIGKILL);
}

static const char network[] =
    "x = f32[2,6,11|7,21]; a = Relu(Conv(x, const f32[10,6,3,3], const f32[10], pads=[1,1,1,1]));"
    "b = Conv(Tanh(a), const f32[10,1,3,3], const f32[10], group=10, pads=[1,1,1,1]);"
    "return Add(Sigmoid(b), a), MaxPool(a, kernel_shape=[2,2]), Reshape(a, Shape(b))";

static void shrink_network(const struct plant *plant, void (*check)(const struct shrinker *s))
{
    struct subject subject = planted_subject(plant);
    struct campaign campaign = campaign_on(&subject);
    struct specimen specimen;
    assert_ok(script_build("network", network, 1, &specimen, &err), err);
    struct shrinker s = {&campaign, specimen, (size_t)1 << 30, .err = &err};
    assert_ok(config_parse("threads=7,regions=2x3,guard,reshape", &s.config, &err), err);
    assert_ok(shrinker_examine(&s), err);
    assert_int_equal(s.verdict.outcome, OUTCOME_FAILED);
    assert_ok(shrinker_run(&s, 600), err);
    assert_string_equal(config_text(&s.config).text, "threads=3");
    assert_int_equal(s.max_memory, 0);
    assert_int_equal(s.best.set_count, 1);
    check(&s);
    shrinker_free(&s);
    lks_model_free(specimen.model);
}

static void expect_least_conv(const struct shrinker *s)
{
    const struct graph *graph = &s->best.model->graph;
    assert_int_equal(graph->node_count, 1);
    assert_string_equal(graph->nodes[0].op, "Conv");
    assert_int_equal(graph->nodes[0].input_count, 2);
    assert_int_equal(graph->input_count, 1);
    assert_int_equal(graph->weight_count, 1);
    assert_string_equal(tensor_text(&graph->weights[0].shape).text, "float32[1,1,1,1]");
    const lks_tensor *x = &s->best.sets[0][0];
    assert_in_range(tensor_count(x), 7, 9);
    for (int i = 0; i < tensor_count(x); i++)
        assert_true(tensor_double(x, i) == 0);
}

static void a_wrong_value_shrinks_to_one_small_node(void **)
{
    shrink_network(&(struct plant){"b", spoil_tail}, expect_least_conv);
}

static void a_crash_shrinks_too(void **)
{
    shrink_network(&(struct plant){"b", crash_in_tail}, expect_least_conv);
}

/* As a bad fusion: only when the depthwise convolution's input is made by another node. */
static void spoil_pair(struct planted *p, const lks_tensor *t)
{
    const lks_model *model = p->setup.model;
    for (int n = 0; n < model->node_count; n++) {
        const struct node *before = model->values[model->nodes[n]->inputs[0].value].producer;
        if (strcmp(node_label(model->nodes[n]), "b") == 0 && before &&
            strcmp(before->op, "Tanh") == 0)
            spoil_tail(p, t);
    }
}

static void expect_pair(const struct shrinker *s)
{
    const struct graph *graph = &s->best.model->graph;
    assert_int_equal(graph->node_count, 2);
    assert_string_equal(graph->nodes[0].op, "Tanh");
    assert_string_equal(graph->nodes[1].op, "Conv");
}

static void a_fault_of_two_nodes_keeps_both(void **)
{
    shrink_network(&(struct plant){"b", spoil_pair}, expect_pair);
}

static struct hunt hunt_with(const struct plant *plant, int shard, int shards, bool list_only,
                             struct report *report)
{
    struct subject subject = planted_subject(plant);
    struct campaign campaign = campaign_on(&subject);
    struct vocabulary vocabulary;
    assert_ok(vocabulary_create(&vocabulary, "Conv,Relu,Add,Mul,Sigmoid,MaxPool", 0, &err), err);
    struct hunt hunt = {&campaign, &vocabulary, 0,         101,    0, shard,
                        shards,    "my finds",  list_only, replay, 2};
    assert_ok(hunt_run(&hunt, report, &err), err);
    assert_int_equal(report->totals.passed + report->totals.failed + report->totals.skipped,
                     hunt.graphs);
    arena_free(&vocabulary.arena);
    return hunt;
}

static void fuzzing_groups_saves_and_replays_a_fault(void **)
{
    const struct plant plant = {"Sigmoid", spoil_tail};
    const char *folder = "my finds/wrong-Sigmoid-1";
    struct report report = {0};
    assert_int_equal(hunt_with(&plant, 0, 1, false, &report).graphs, 101);
    assert_true(report.totals.failed > 1);
    assert_int_equal(scratch_count("my finds"), 1);
    const struct entry *entry = &report.entries[report.entry_count - 1];
    assert_contains(entry->name, "as 1 node in my finds/wrong-Sigmoid-1");
    assert_contains(entry->replay,
                    "lockstep conform 'my finds/wrong-Sigmoid-1' --config threads=3");
    char *note = scratch_read("my finds/wrong-Sigmoid-1/failure.txt", nullptr);
    assert_contains(note, entry->replay);
    free(note);
    assert_int_equal(access("my finds/wrong-Sigmoid-1/model.json", R_OK), 0);

    struct subject subject = planted_subject(&plant);
    struct sitting sitting = {&subject, .configs = &entry->failure->config, .config_count = 1};
    struct verdict verdict;
    verdict_clear(&verdict);
    stored_case_run(&sitting, folder, nullptr, &verdict);
    assert_int_equal(verdict.failure.fault, FAULT_WRONG);
    subject = planted_subject(&(struct plant){0});
    verdict_clear(&verdict);
    stored_case_run(&sitting, folder, nullptr, &verdict);
    assert_int_equal(verdict.outcome, OUTCOME_PASSED);
    report_free(&report);
}

static void fuzzing_can_list_every_failure_and_save_none(void **)
{
    struct report report = {0};
    hunt_with(&(struct plant){"Sigmoid", spoil_tail}, 0, 1, true, &report);
    int listed = 0;
    for (int i = 0; i < report.entry_count; i++) {
        const struct entry *entry = &report.entries[i];
        if (!entry->failure)
            continue;
        char words[64];
        snprintf(words, sizeof words, "--first %s --cases 1", entry->name + strlen("graph "));
        assert_contains(entry->replay, words);
        listed++;
    }
    assert_true(listed > 1);
    assert_int_equal(listed, report.totals.failed);
    assert_int_equal(scratch_count("."), 0);
    report_free(&report);
}

static void shards_divide_the_graphs(void **)
{
    struct report whole = {0}, parts = {0};
    int64_t nodes = hunt_with(&(struct plant){0}, 0, 1, false, &whole).nodes;
    for (int shard = 0; shard < 3; shard++) {
        nodes -= hunt_with(&(struct plant){0}, shard, 3, false, &parts).nodes;
        whole.totals.elements_compared -= parts.totals.elements_compared;
        report_free(&parts);
        parts = (struct report){0};
    }
    assert_int_equal(nodes, 0);
    assert_int_equal(whole.totals.elements_compared, 0);
    assert_int_equal(whole.totals.failed, 0);
    assert_int_equal(scratch_count("."), 0);
    report_free(&whole);
}

static void a_model_is_shrunk_into_a_new_folder(void **)
{
    const struct plant plant = {"features.relu", spoil_tail};
    struct subject subject = planted_subject(&plant);
    struct campaign campaign = campaign_on(&subject);
    struct shrink_request request = {&campaign, "espcn", {.size = {13, 5}}, 600, "bug"};
    struct report report = {0};
    campaign.sitting.configs = &(struct config){.threads = 4};
    campaign.sitting.config_count = 1;
    assert_ok(shrink_named(&request, &report, &err), err);
    assert_refused(shrink_named(&request, &report, &err), err, LKS_INVALID, "exists already");
    request = (struct shrink_request){&campaign, "bug", .seconds = 600, .folder = "again/"};
    assert_ok(shrink_named(&request, &report, &err), err);
    assert_contains(report.entries[1].name, "1 node of 1");
    lks_model *model;
    assert_ok(lks_model_load("again/model.onnx", &model, &err), err);
    assert_string_equal(model->nodes[0]->op, "Relu");
    assert_string_equal(type_text(&model->graph.inputs[0].type).text, "float32[1,1,1,9]");
    lks_model_free(model);
    report_free(&report);
}

static void the_commands_run(void **)
{
    shell_expect(0, "200 graphs of", "lockstep fuzz --cases 200 --seed 3 --jobs 2");
    shell_expect(0, "2 of 2 generated, 2 compared", "lockstep fuzz --cases 20 --ops Conv,Relu");
    shell_expect(0, "2 of 2 generated", "lockstep fuzz --cases 20 --ops Conv --ops Relu");
    shell_expect(3, " 0 failed", "lockstep fuzz --cases 5 --ops Constant --max-memory 64");
    shell_expect(2, "no operator 'Cnov'", "lockstep fuzz --ops Cnov");
    shell_expect(3, "no graph can be made", "lockstep fuzz --cases 2 --ops Mish --opset 13");
    shell_expect(0, "3 passed",
                 "lockstep corpus --output c --format test --cases 3 && lockstep conform c");
    shell_expect(2, "name a new folder", "lockstep corpus --output c --format test --cases 1");
    shell_expect(0, "7.npy", "lockstep corpus --output s --format npy --first 7 --cases 1 && ls s");
    shell_expect(2, "--format zip: expected", "lockstep corpus --output s --format zip");
    shell_expect(2, "usage: lockstep corpus --output DIR", "lockstep corpus");
    shell_expect(0, "nothing to shrink", "lockstep shrink espcn --size 9x5");
    shell_expect(2, "missing.onnx", "lockstep shrink missing.onnx");
    shell_expect(0, "none",
                 "ls -d findings* shrunk* c/*partial* 2>/dev/null | grep . || echo none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_value_shrinks_to_one_small_node),
        cmocka_unit_test(a_crash_shrinks_too),
        cmocka_unit_test(a_fault_of_two_nodes_keeps_both),
        scratch_test(fuzzing_groups_saves_and_replays_a_fault),
        scratch_test(fuzzing_can_list_every_failure_and_save_none),
        scratch_test(shards_divide_the_graphs),
        scratch_test(a_model_is_shrunk_into_a_new_folder),
        cmocka_unit_test_setup_teardown(the_commands_run, shell_enter, shell_leave),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
