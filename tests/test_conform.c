/* lockstep conform, end to end: selection, stored cases, reports and interruption. */
#include "conformance/generator/script.h"
#include "conformance/runner/suite.h"
#include "model/file.h"
#include "model/files/save.h"
#include "tests/support/expect.h"
#include "tests/support/planted.h"
#include "tests/support/shell.h"

#define SLICE "conform --shard 5/97"
/* All of a JSON report that two runs must share. */
#define STABLE_PART "--json - | sed '/\"measurements\"/,$d'"

static lks_error err;

static void save_values(const char *set, const char *role, const char *values)
{
    char script[256], path[PATH_MAX];
    struct specimen s;
    snprintf(script, sizeof script, "return input %s", values);
    assert_ok(script_build("values", script, 0, &s, &err), err);
    assert_ok(path_format(path, &err, "%s/%s_0.pb", set, role), err);
    assert_ok(tensor_save_pb(s.sets[0], role, nullptr, path, &err), err);
    lks_model_free(s.model);
}

static void save_set(const char *folder, int number, const char *input, const char *output)
{
    char set[PATH_MAX];
    assert_ok(path_format(set, &err, "%s/test_data_set_%d", folder, number), err);
    assert_ok(folder_create(set, &err), err);
    save_values(set, "input", input);
    save_values(set, "output", output);
}

/* A case of one operator, whose first data set suits Neg. */
static void save_case(const char *folder, const char *op)
{
    char text[256];
    snprintf(text, sizeof text,
             "{'lockstep': 1, 'opset': 17, 'inputs': ['x'], 'outputs': ['y'],"
             " 'nodes': [{'op': '%s', 'inputs': ['x'], 'outputs': ['y']}]}",
             op);
    shell_write_json("case.json", text);
    save_set(folder, 0, "[1.0,nan,inf]", "[-1.0009,nan,-inf]");
    shell_expect(0, "", "lockstep convert case.json '%s/model.onnx'", folder);
}

static void a_slice_of_the_suite_passes_whatever_the_jobs(void **)
{
    shell_expect(0, " passed, 0 failed", "lockstep " SLICE " --jobs 1 --json one.json");
    shell_expect(0, "",
                 "lockstep " SLICE " --jobs 3 " STABLE_PART " >three && grep -q trials three && "
                 "sed '/\"measurements\"/,$d' one.json | cmp - three");
}

static void shards_split_a_run_and_keep_its_results(void **)
{
    shell_expect(0, "",
                 "digests() { lockstep conform --filter gemm/data --json - \"$@\" | grep digest | "
                 "tr -d ,; }; digests | sort >whole && test -s whole && "
                 "for i in 1 2 3; do digests --shard $i/3; done | sort | cmp - whole");
    shell_expect(3, "use no more shards than 1",
                 "lockstep conform --shard 2/2 --filter matmul/tile/m=14,n=30,w=const");
    shell_expect(1, "",
                 "lockstep conform --filter gemm/data --seed 1 --json - | grep digest | "
                 "tr -d , | sort | cmp -s - whole");
}

static void filters_select_and_show_cases(void **)
{
    assert_string_equal(shell("lockstep conform --list --filter 'gemm/batch/*=?'")->out,
                        "gemm/batch/samples=2\ngemm/batch/samples=7\n");
    assert_string_equal(
        shell("lockstep conform --list --filter 'gemm/batch/*=?' --exclude '*=2' --exclude conv")
            ->out,
        "gemm/batch/samples=7\n");
    shell_expect(3, "", "lockstep conform --filter gemm/batch --exclude gemm");
    shell_expect(0, "Gemm(f32[7|1,33]", "lockstep conform --show --filter gemm/batch/samples=7");
    shell_expect(3, "no case matches 'gemm/bat'", "lockstep conform --filter gemm/bat");
}

static void stored_outputs_are_held_to_their_tolerances(void **)
{
    save_case("all/deep er/neg", "Neg");
    save_set("all/deep er/neg", 1, "f64{2}", "f64{-2}");
    shell_expect(0, "1 passed, 0 failed, 0 skipped", "ln -s .. all/loop && lockstep conform all/");

    save_set("all/deep er/neg", 10, "f32[2,2]{1,2,3,4}", "f32[2,2]{-1,-2,-3.004,-4}");
    shell_expect(1, "test_data_set_10, output y: 1 of 4 elements", "lockstep conform all");
    shell_expect(1, "[1,0] the reference gives -3.0, but -3.004", "lockstep conform all");
    shell_expect(1, "conform 'all/deep er/neg'", "lockstep conform all");
    shell_write_json("all/deep er/neg/data.json", "{'rtol': 0.002}");
    shell_expect(0, "1 passed", "lockstep conform all");

    save_set("all/deep er/neg", 10, "[1.0]", "f32[1,1]{-1}");
    shell_expect(1, "float32[1], but float32[1,1] is stored", "lockstep conform all");
    save_set("all/deep er/neg", 10, "[1.0]", "[nan]");
    shell_expect(1, "but nan is stored", "lockstep conform all");
}

static void an_unknown_operator_is_a_skip_and_a_broken_case_a_failure(void **)
{
    save_case("mixed/good", "Neg");
    save_case("mixed/odd", "Negate");
    shell_expect(0, "Negate", "lockstep conform mixed");
    shell_expect(0, "1 passed, 0 failed, 1 skipped", "lockstep conform mixed");
    shell_expect(1, "1 passed, 1 failed, 0 skipped", "lockstep conform mixed --no-skips");
    shell_expect(3, "0 passed, 0 failed, 1 skipped", "lockstep conform mixed --filter 'o*'");
    shell_expect(1, "output_0.pb", "rm mixed/good/*/output_0.pb; lockstep conform mixed");
    shell_expect(1, "model.onnx", "truncate -s 9 mixed/good/model.onnx; lockstep conform mixed");
    shell_expect(2, "holds no case", "mkdir empty; lockstep conform empty");
    shell_expect(2, "absent: No such file", "lockstep conform absent");
}

static void break_last_channel(struct planted *p, const lks_tensor *t)
{
    if (t->dims[1] % 8 == 1 && p->setup.config.threads > 1)
        flip_bit(t, tensor_count(t) - 1);
}

static void a_fault_in_one_tail_fails_only_its_cases(void **)
{
    static const struct sweep sweep = {"tails", "m=7..17",
                                       "Conv(f32[1,2,3,4], const f32[$m,2,1,1])"};
    struct subject faulty = planted_subject(&(struct plant){"Conv", break_last_channel});
    struct campaign campaign = {
        {&faulty, .threads = (const int[]){1, 2}, .thread_count = 2}, 2, 1e9};
    struct suite suite = {0};
    struct report report = {0};
    assert_ok(catalog_add(&suite.catalog, &sweep, false, &err), err);
    struct case_list cases = suite_list(&suite);
    assert_ok(campaign_run(&campaign, &cases, &report, &err), err);
    report_sort(&report);
    assert_int_equal(report.totals.passed, 9);
    assert_int_equal(report.totals.failed, 2);
    assert_contains(report.entries[2].replay, "--filter tails/m=9 --config threads=2");
    assert_string_equal(report.entries[10].failure->op, "Conv");
    report_free(&report);

    campaign.fail_fast = true;
    report = (struct report){0};
    assert_ok(campaign_run(&campaign, &cases, &report, &err), err);
    assert_int_equal(report.totals.failed, 1);
    report_free(&report);
    arena_free(&suite.catalog.arena);
}

/* The pipe to cat closes only once every worker has gone. */
static void an_interrupt_or_a_kill_leaves_no_worker(void **)
{
    static const char *const script =
        "set -m; mkfifo pipe; cat pipe & \"$LOCKSTEP\" conform --full --jobs 2 --json cut.json "
        ">pipe & pid=$!; until grep -qsw PPid:.$pid /proc/*/status; do sleep 0.01; done; "
        "kill -%s $pid; wait $pid; status=$?; wait; rm pipe; test ! -e cut.json && exit $status";
    shell_expect(128 + 2, " cases, of which 0 failed", script, "INT");
    shell_expect(128 + 9, "", script, "KILL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_of_the_suite_passes_whatever_the_jobs),
        cmocka_unit_test(shards_split_a_run_and_keep_its_results),
        cmocka_unit_test(filters_select_and_show_cases),
        cmocka_unit_test(stored_outputs_are_held_to_their_tolerances),
        cmocka_unit_test(an_unknown_operator_is_a_skip_and_a_broken_case_a_failure),
        cmocka_unit_test(a_fault_in_one_tail_fails_only_its_cases),
        cmocka_unit_test(an_interrupt_or_a_kill_leaves_no_worker),
    };
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
