/* Plug-ins and engines in other processes, end to end, with goldens and known failures. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#define BUILT "\"${LOCKSTEP%%/*}\""
#define EXAMPLE "--engine " BUILT "/examples/matmul.so "
#define KERNEL "--engine " BUILT "/catalog/kernels.so:"
#define SERVED "--engine \"exec:'$LOCKSTEP' serve\" "
#define PRODUCT "--filter matmul/batch/samples=7,rows=none,n=19 "
/* A shell script that greets, and answers a load with what follows. */
#define SCRIPTED "--engine 'exec:read a; echo @lockstep ok 1 plain sh; read a; "

static int enter(void **state)
{
    if (shell_enter(state))
        return -1;
    shell_write_json("net.json",
                     "{'lockstep': 1, 'opset': 18,"
                     " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': ['n', 70]}],"
                     " 'weights': [{'name': 'w', 'type': 'float32', 'shape': [70, 70],"
                     "              'seed': 1, 'range': [-1, 1]}],"
                     " 'nodes': [{'op': 'MatMul', 'inputs': ['x', 'w'], 'outputs': ['a']},"
                     "           {'op': 'Floor', 'inputs': ['a'], 'outputs': ['b']},"
                     "           {'op': 'MatMul', 'inputs': ['b', 'w'], 'outputs': ['y']}],"
                     " 'outputs': [{'name': 'y'}]}");
    return 0;
}

static void a_plugin_runs_the_nodes_that_it_takes(void **)
{
    shell_expect(0, "Ran        2 of 2 MatMul nodes",
                 "lockstep check net.json --shape x=5x70 " EXAMPLE);
    shell_expect(1, "first bad node  'a' (MatMul)",
                 "lockstep check net.json --quick --exact " EXAMPLE);
    shell_expect(3, "takes none of the nodes", "lockstep conform --filter not/length " EXAMPLE);
    shell_expect(0, "in all 2 that it takes", "lockstep bench net.json --runs 1 " EXAMPLE);
}

static void a_decoder_that_agrees_only_with_itself_fails(void **)
{
    const char *decode = "lockstep check llama-tiny --steps 2 --threads 1";
    shell_expect(0, "next-token", "%s " KERNEL "pairwise", decode);
    shell_expect(1, "FAILED next-token", "%s " KERNEL "undeclared_tf32", decode);
    shell_expect(1, "FAILED chunked", "%s " KERNEL "rows_cached_from_first_run", decode);
    shell_expect(1, "FAILED decoded", "%s --exact " KERNEL "pairwise", decode);
}

static void settings_that_an_engine_cannot_take_are_refused(void **)
{
    shell_expect(2, "--isa is for Lockstep's own",
                 "lockstep check net.json --isa portable " SERVED);
    shell_expect(2, "takes only threads=2 of",
                 "lockstep check net.json --config threads=2,guard " SERVED);
    shell_expect(2, "in its own command", "lockstep run net.json --math fast " SERVED);
}

static void an_engine_that_cannot_start_is_explained_once(void **)
{
    shell_expect(2, "./absent.so: cannot open", "lockstep conform --engine absent.so");
    shell_expect(2, "no such engine", "lockstep conform --engine tensorrt");
    shell_expect(2, "refuses the option 'nothing'", "lockstep conform " KERNEL "nothing");
    shell_expect(2, "status 127", "lockstep conform --engine exec:./absent");
    shell_expect(2, "not found", "LOCKSTEP_PYTHON=./absent lockstep conform --engine openvino");
    shell_expect(2, "speaks protocol 1",
                 "lockstep conform --engine 'exec:read a; echo @lockstep ok 2'");
    shell_expect(2, "no result after 1 s", "lockstep conform --timeout 1 --engine 'exec:sleep 99'");
    shell_expect(2, "no arithmetic 'quick'", "lockstep conform --arithmetic quick " EXAMPLE);
}

static void a_served_lockstep_gives_the_same_bits_for_every_kind_of_value(void **)
{
    shell_expect(0, " 0 failed, 0 skipped", "lockstep check net.json --shape x=5x70 " SERVED);
    shell_expect(0, " 0 failed",
                 "lockstep conform --filter sequence --filter optional --filter cast "
                 "--shard 1/7 " SERVED);
    shell_expect(2, "expected a request of the form", "echo load 1 | lockstep serve");
    shell_expect(0, "refused ../x lies outside",
                 "printf 'load 1 1 1\\n1 ../x\\nA' | lockstep serve");
}

static void a_whole_engine_is_judged_through_a_floor(void **)
{
    const char *served =
        "--engine \"exec:'$LOCKSTEP' serve --engine '${LOCKSTEP%/*}/catalog/kernels.so'";
    shell_expect(0, "Accuracy   the model's outputs",
                 "lockstep check net.json --shape x=900x70 --threads 1 --quick %s:reversed\"",
                 served);
    shell_expect(1, "first bad node  'a' (MatMul)",
                 "lockstep check net.json --shape x=9x70 --threads 1 --quick %s:undeclared_tf32\"",
                 served);
}

static void trouble_in_a_process_costs_one_case(void **)
{
    shell_expect(3, "the engine refuses: not today",
                 "lockstep conform " PRODUCT SCRIPTED "echo @lockstep refused not today; sleep 9'");
    shell_expect(1, "expected ok, refused or error",
                 "lockstep conform " PRODUCT SCRIPTED "echo @lockstep what; sleep 9'");
    shell_expect(1, "signal 11",
                 "lockstep conform " PRODUCT SCRIPTED "echo oops >&2; kill -s SEGV $$'");
    shell_expect(
        1, "0 passed, 2 failed",
        "lockstep conform --filter 'matmul/batch/samples=7,rows=none*' --timeout 1 " SCRIPTED
        "sleep 2; touch survived'");
    shell_expect(0, "gone", "sleep 1.5; test -e survived || echo gone");
}

static void an_interrupt_keeps_the_failures_so_far(void **)
{
    shell_expect(128 + 15, "FAILED matmul/tile/",
                 "\"$LOCKSTEP\" conform --filter matmul/tile --jobs 1 " SCRIPTED
                 "echo >>loads; test $(wc -l <loads) -lt 20 || kill $(cat pid)' & "
                 "echo $! >pid; wait $!");
}

static void shrinking_shares_one_process_between_attempts(void **)
{
    shell_expect(
        1, "1 node",
        "lockstep shrink net.json --shape x=9x70 --config threads=1 --output small --engine "
        "\"exec:echo >>starts; '$LOCKSTEP' serve --engine "
        "'${LOCKSTEP%%/*}/catalog/kernels.so':undeclared_tf32\"");
    /* To greet it, to see the failure, and to shrink it. */
    shell_expect(0, "starts: 3.", "echo starts: $(wc -l <starts).");
}

static void varying_bits_are_their_own_verdict(void **)
{
    const char *check = "lockstep check net.json --shape x=5x70 --threads 1,3 --quick";
    shell_expect(0, "vary with the thread count, from 1 to 3", "%s " KERNEL "split_sum_by_threads",
                 check);
    shell_expect(1, "\"fault\": \"varies\"", "%s --stable --json - " KERNEL "split_sum_by_threads",
                 check);
}

static void a_golden_tells_same_bits_from_drift_and_from_wrong(void **)
{
    shell_expect(0, "1 with the same bits",
                 "lockstep golden record net.json --shape x=5x70 --output g " KERNEL "blocked");
    shell_expect(0, "1 that drifted", "lockstep golden verify g " KERNEL "pairwise");
    shell_expect(1, "but not the bits of catalogue",
                 "lockstep golden verify g --stable " KERNEL "pairwise");
    shell_expect(1, "yardsticks where 16", "lockstep golden verify g " KERNEL "undeclared_tf32");
}

static void an_engines_recorded_bits_are_never_lost_or_assumed(void **)
{
    const char *record = "lockstep golden record net.json --shape x=5x70 --force --output";
    shell_expect(0, "recorded", "%s kept --stable " KERNEL "blocked && cp kept/* first", record);
    shell_expect(1, "stays as it was", "%s kept " KERNEL "undeclared_tf32", record);
    shell_expect(1, "stays as it was", "%s kept " SCRIPTED "echo @lockstep refused no; cat'",
                 record);
    shell_expect(0, "", "cmp first kept/*");
    shell_expect(3, "record the baseline with --engine",
                 "%s plain && lockstep golden verify plain --stable " KERNEL "blocked", record);
}

static void crashes_of_one_kernel_are_one_finding(void **)
{
    shell_expect(0, "1 finding",
                 "lockstep fuzz --ops MatMul,Add --cases 40 --output crashed " KERNEL
                 "tail_read_past_end >log; "
                 "echo $(ls crashed | wc -l) finding");
    shell_expect(0, "",
                 "n=$(tail -n 1 log | cut -d ' ' -f 3); grep \" and $((n - 1)) like it\" log");
}

static void a_known_failures_file_expects_just_what_it_lists(void **)
{
    const char *cases = "lockstep conform --filter 'matmul/depth/k=9,*' --filter not/length/n=1";
    shell_expect(1, "6 passed, 2 failed, 1 skipped",
                 "%s --record-known k " KERNEL "column_tail_dropped", cases);
    shell_expect(0, "6 passed, 0 failed, 3 skipped", "%s --known k " KERNEL "column_tail_dropped",
                 cases);
    shell_expect(1, "it passes, but line 2 of k expects it to fail", "%s --known k " EXAMPLE,
                 cases);
    shell_expect(0, "0 passed, 0 failed, 1 skipped",
                 "lockstep conform --filter 'matmul/depth/k=9,*n=35,w=const' --known k " KERNEL
                 "column_tail_dropped");
    shell_expect(2, "would replace k", "%s --known k --record-known ./k", cases);
    shell_expect(1, " --known=k\n", "%s --known k " EXAMPLE, cases);
    shell("printf '\\357\\273\\277lockstep-known 1\\r\\n# why\\r\\n FAIL  matmul/*n=35,* \\r\\n' > "
          "k");
    shell_expect(1, "a skip that k does not expect", "%s --known k " KERNEL "column_tail_dropped",
                 cases);
    shell_expect(0, "0 failed",
                 "echo flaky 'not/*' >> k; %s --known k " KERNEL "column_tail_dropped", cases);
    shell_expect(2, "k, line 5: expected fail", "echo oops >> k; %s --known k", cases);
    shell_expect(2, "holds a NUL", "printf 'lockstep-known 1\\n\\0\\nfail *' > k; %s --known k",
                 cases);
    shell_expect(2, "starts with the line", "echo lockstep-known 2 > k; %s --known k", cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_runs_the_nodes_that_it_takes),
        cmocka_unit_test(a_decoder_that_agrees_only_with_itself_fails),
        cmocka_unit_test(settings_that_an_engine_cannot_take_are_refused),
        cmocka_unit_test(an_engine_that_cannot_start_is_explained_once),
        cmocka_unit_test(a_served_lockstep_gives_the_same_bits_for_every_kind_of_value),
        cmocka_unit_test(a_whole_engine_is_judged_through_a_floor),
        cmocka_unit_test(trouble_in_a_process_costs_one_case),
        cmocka_unit_test(an_interrupt_keeps_the_failures_so_far),
        cmocka_unit_test(shrinking_shares_one_process_between_attempts),
        cmocka_unit_test(varying_bits_are_their_own_verdict),
        cmocka_unit_test(a_golden_tells_same_bits_from_drift_and_from_wrong),
        cmocka_unit_test(an_engines_recorded_bits_are_never_lost_or_assumed),
        cmocka_unit_test(crashes_of_one_kernel_are_one_finding),
        cmocka_unit_test(a_known_failures_file_expects_just_what_it_lists),
    };
    return cmocka_run_group_tests(tests, enter, shell_leave);
}
