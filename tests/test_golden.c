/* Recording and verifying baselines, and the project's own baselines. */
#include "conformance/builtin.h"
#include "conformance/generator/catalog.h"
#include "conformance/golden/baseline.h"
#include "ref/table.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#include <stdlib.h>

#define RECORD "lockstep golden record 'my net.json' --output "

static lks_error err;
static char golden[PATH_MAX];

static void write_model(const char *second_weight, const char *activation)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'lockstep': 1, 'opset': 17, 'outputs': ['y'],"
        " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': [1, 1, 'h', 'w']}],"
        " 'weights': [{'name': 'a', 'type': 'float32', 'shape': [2, 1, 1, 1], 'values': [2, -1]},"
        "  {'name': 'b', 'type': 'float32', 'shape': [1, 2, 1, 1], 'values': [0.5, %s]}],"
        " 'nodes': [{'op': 'Conv', 'name': 'first', 'inputs': ['x', 'a'], 'outputs': ['c']},"
        "  {'op': '%s', 'name': 'middle', 'inputs': ['c'], 'outputs': ['r']},"
        "  {'op': 'Conv', 'name': 'last', 'inputs': ['r', 'b'], 'outputs': ['y']}]}",
        second_weight, activation);
    shell_write_json("my net.json", text);
}

static void one_changed_weight_fails_and_names_the_node(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "recorded 2 runs", RECORD "weights --size 9x7,16x5");
    shell_expect(0, "2 passed, 0 failed", "lockstep golden verify weights --threads 1,8");
    shell_expect(0, "2 passed, 0 failed", "lockstep golden verify weights --engine ref");
    write_model("3.0000003", "Tanh");
    shell_expect(1,
                 "my net/9x7: the model changed in weight 'b', read by node 'last'; the first node "
                 "that differs is 'last' (Conv); output 'y' differs",
                 "lockstep golden verify weights");
    write_model("3", "Relu");
    shell_expect(1, "the model changed; the first node that differs is 'middle' (Relu)",
                 "lockstep golden verify weights");
}

static void a_changed_input_or_result_is_told_apart(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "", "lockstep run 'my net.json' --size 5x4 --output in");
    shell_expect(0, "recorded 1 run", RECORD "inputs --input x=in/y.npy");
    shell_expect(1, "as recorded, but the results are not; the first node that differs is 'middle'",
                 "cp -r inputs edited; sed -i '/\"middle\"/s/digest\": \"/&0/' edited/*; "
                 "lockstep golden verify edited");
    shell_expect(1, ": input 'x' changed; the first node that differs is 'first'",
                 "lockstep run 'my net.json' --size 5x4 --seed 1 --output in; "
                 "lockstep golden verify inputs");
}

static void a_baseline_is_never_silently_replaced(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "recorded", RECORD "kept --seed 18446744073709551615 && cp kept/* first");
    shell_expect(2, "--force replaces it", RECORD "kept");
    shell_expect(2, "", RECORD "kept --force --input x=absent.npy");
    shell_expect(0, "1 passed", "cmp first kept/* && lockstep golden verify kept");
    shell_expect(0, "",
                 RECORD "kept --force && ! cmp first kept/* && test $(ls -A kept | wc -l) = 1");
}

static void a_baseline_moves_with_its_model(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "1 passed",
                 "mkdir -p old/models && lockstep convert 'my net.json' old/models/net.onnx && "
                 "lockstep golden record old/models/net.onnx --output old/a/b && mv old new && "
                 "cd new/a && lockstep golden verify .");
    shell_expect(1, "if the model has moved", "rm -r new/models; lockstep golden verify new");
    shell_expect(0, "1 passed", "lockstep golden verify new/a/b/net.golden.json 'my net.json'");
}

static void a_picture_is_verified_at_the_size_that_was_recorded(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "2 passed, 0 failed",
                 "cp '%s/../fuzz/corpus/picture/good-palette.png' p.png && " RECORD
                 "sized --input p.png --size 19x7,5x11 >log && lockstep golden verify sized",
                 golden);
    shell_expect(2, "a width and a height",
                 "sed -i 's/\"size\": \"19x7/&x1/' sized/*; lockstep golden verify sized");
}

static void baselines_in_two_folders_have_two_names(void **)
{
    write_model("3", "Tanh");
    shell_expect(0, "", RECORD "./-both/a --size 9x7 && " RECORD "./-both/b --size 9x7");
    write_model("4", "Tanh");
    shell_expect(1, "golden verify ./-both --filter 'b/my net/9x7'",
                 "lockstep golden verify -- -both/");
    shell_expect(1, "0 passed, 1 failed", "lockstep golden verify ./-both --filter 'b/my net/9x7'");
}

static void a_bad_baseline_is_refused(void **)
{
    shell_expect(2, "holds no *.golden.json", "mkdir bad; lockstep golden verify bad");
    shell_write_json("bad/x.golden.json", "{'lockstep_golden': 2}");
    shell_expect(3, "has format 2", "lockstep golden verify bad");
    shell_write_json("bad/x.golden.json", "{'lockstep_golden': 1, 'math': 'precise', 'cases': []}");
    shell_expect(2, "records nothing", "lockstep golden verify bad");
    shell_write_json("bad/x.golden.json", "{'lockstep_golden': 1, 'math'");
    shell_expect(2, "bad/x.golden.json", "lockstep golden verify bad");
}

static void mark_rows(const char *name, bool *covered)
{
    struct catalog catalog = {0};
    struct specimen s;
    assert_ok(catalog_add_named(&catalog, name, &err), err);
    assert_ok(case_build(catalog.cases, 0, &s, &err), err);
    for (int n = 0; n < s.model->node_count; n++) {
        const struct node *node = s.model->nodes[n];
        const struct op *op = op_lookup(node->domain, node->op, node->opset).f32;
        for (int row = 0; row < op_row_count(); row++)
            covered[row] |= op_row_at(row).f32 == op;
    }
    lks_model_free(s.model);
    arena_free(&catalog.arena);
}

static void every_row_has_a_case_with_a_golden(void **)
{
    struct arena arena = {0};
    struct baseline baseline;
    char path[PATH_MAX];
    bool *covered;
    int missing = 0;
    assert_ok(path_format(path, &err, "%s/operators" BASELINE_EXTENSION, golden), err);
    assert_ok(baseline_load(path, &arena, &baseline, &err), err);
    assert_ok(ARENA_NEW(&arena, covered, op_row_count(), &err), err);
    for (int i = 0; i < baseline.cases.count; i++)
        mark_rows(baseline.cases.items[i].name, covered);
    for (int row = 0; row < op_row_count(); row++)
        if (!covered[row] && ++missing)
            print_error("%s since opset %d\n", op_row_at(row).f32->name, op_row_at(row).f32->since);
    arena_free(&arena);
    if (missing)
        fail_msg("these rows need a case and a golden; docs/goldens.md says how to add them");
}

/* The runs of larger sizes are left to `make golden`. */
static void the_projects_baselines_verify(void **)
{
    shell_expect(0, " passed, 0 failed, 0 skipped",
                 "lockstep golden verify '%s' --filter operators --filter '*/43x35' --filter "
                 "transformer --config threads=3,regions=5x7,small-tasks",
                 golden);
    for (int i = 0; builtin_name(i); i++)
        shell_expect(0, builtin_name(i), "lockstep golden verify '%s' --list --filter %s", golden,
                     builtin_name(i));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_changed_weight_fails_and_names_the_node),
        cmocka_unit_test(a_changed_input_or_result_is_told_apart),
        cmocka_unit_test(a_baseline_is_never_silently_replaced),
        cmocka_unit_test(a_baseline_moves_with_its_model),
        cmocka_unit_test(a_picture_is_verified_at_the_size_that_was_recorded),
        cmocka_unit_test(baselines_in_two_folders_have_two_names),
        cmocka_unit_test(a_bad_baseline_is_refused),
        cmocka_unit_test(every_row_has_a_case_with_a_golden),
        cmocka_unit_test(the_projects_baselines_verify),
    };
    if (!realpath("golden", golden))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
