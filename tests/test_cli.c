/* The command, end to end: results, messages, streams and exit statuses. */
#include "model/file.h"
#include "model/formats/json.h"
#include "model/formats/picture.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/shell.h"

static lks_error err;

/* Fails with nothing on standard output, and `words` on standard error. */
static void expect_refusal(const char *command, int status, const char *words)
{
    const struct shell_result *r = shell("lockstep %s", command);
    assert_contains(r->err, words);
    assert_int_equal(r->status, status);
    assert_string_equal(r->out, "");
}

static const char *succeed(const char *command)
{
    const struct shell_result *r = shell("lockstep %s", command);
    if (r->status != 0)
        fail_msg("%s: status %d: %s%s", command, r->status, r->out, r->err);
    return r->out;
}

static cJSON *json_of(const char *command)
{
    const char *text = succeed(command);
    cJSON *json;
    assert_ok(json_parse(text, strlen(text), &json, &err), err);
    return json;
}

static double number(const cJSON *json, const char *key)
{
    assert_true(cJSON_IsNumber(cJSON_GetObjectItem(json, key)));
    return cJSON_GetObjectItem(json, key)->valuedouble;
}

static void help_and_version(void **)
{
    assert_contains(succeed("--help"), "inspect");
    assert_contains(succeed("--version"), "lockstep " LKS_VERSION "\n");
    assert_contains(succeed("check --help"), "--threads");
    assert_contains(succeed("help bench"), "--frames");
    assert_null(strstr(succeed("convert -h"), "--threads"));
}

static void bad_usage_names_its_cause(void **)
{
    static const char *const cases[][2] = {
        {"", "Usage"},
        {"chek espcn", "no command 'chek'"},
        {"check", "usage: lockstep check MODEL"},
        {"check espcn extra", "unexpected argument 'extra'"},
        {"check espcn --runs 3", "no option --runs"},
        {"check espcn --size", "needs a value"},
        {"check espcn --size 640", "WIDTHxHEIGHT"},
        {"check espcn --size 0x4", "WIDTHxHEIGHT"},
        {"check espcn --threads 2,", "--threads 2,: expected"},
        {"check espcn --threads 1025", "1 to 1024"},
        {"check espcn --seed -1", "whole number"},
        {"check espcn --max-memory 12X", "256M"},
        {"check espcn --config threads=2,nonsense", "not a configuration"},
        {"conform --config threads=2 --threads 3", "leave out --threads"},
        {"check espcn --json - --junit -", "cannot both go to '-'"},
        {"conform . --show", "for generated cases"},
        {"golden verify . absent.onnx", "absent.onnx"},
        {"check espcn --engine other", "--engine other: there is no such engine"},
        {"run espcn --threads 1,2", "one thread count"},
        {"run espcn --shape nope=1x3x8x8", "names no input"},
        {"run espcn --input missing.npy", "missing.npy"},
        {"run nosuchmodel", "superpoint"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(cases[i][0], 2, cases[i][1]);
    expect_refusal("golden verify . --math fast", 2, "may change between releases");
    expect_refusal("golden record espcn --output g --math fast", 2, "may change between releases");
    expect_refusal("check espcn --math fast --engine \"exec:$LOCKSTEP serve\"", 2, "--exact");
    expect_refusal("run espcn --math quick", 2, "precise or fast");
    expect_refusal("run espcn --isa mmx", 3, "portable");
}

static void options_complete_a_configuration(void **)
{
    static const char *const commands[] = {"check espcn --size 9x5",
                                           "conform --filter not/length/n=1"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        const char *options = "--config guard --threads 2,5 --isa portable --json -";
        shell_expect(0, "threads=2,isa=portable,guard", "lockstep %s %s", commands[i], options);
        shell_expect(0, "threads=5,isa=portable,guard", "lockstep %s %s", commands[i], options);
    }
}

static void truncated_model(void **)
{
    succeed("convert espcn whole.onnx && head -c 1000 whole.onnx > cut.onnx");
    expect_refusal("check cut.onnx", 2, "cut.onnx");
    expect_refusal("inspect cut.onnx", 2, "truncated");
}

static void wrong_input_shape(void **)
{
    expect_refusal("check superpoint --shape image=1x3x16x16", 2, "float32[1,3,16,16]");
    expect_refusal("run superpoint --shape 16x16", 2, "float32[batch,1,height,width]");
    expect_refusal("check superpoint --size 4x4", 2, "at 4x4");
}

static void unknown_operators_are_all_listed(void **)
{
    shell_write_json("odd.json", "{'lockstep': 1, 'opset': 17, 'inputs': ['x'], 'outputs': ['z'],"
                                 " 'nodes': [{'op': 'Foo', 'inputs': ['x'], 'outputs': ['y']},"
                                 "  {'op': 'Bar\\u001b', 'inputs': ['y'], 'outputs': ['z']}]}");
    expect_refusal("check odd.json", 3, "Foo");
    expect_refusal("run odd.json", 3, "Bar\\x1b");
    const struct shell_result *r = shell("lockstep inspect odd.json");
    assert_int_equal(r->status, 3);
    assert_contains(r->out, "Unsupported\n  Foo");
    assert_contains(r->out, "first 'z'");
}

static void run_writes_each_output(void **)
{
    shell_write_json("two.json",
                     "{'lockstep': 1, 'opset': 17, 'outputs': ['../neg', 'sum'],"
                     " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': ['n']}],"
                     " 'nodes': [{'op': 'Neg', 'inputs': ['x'], 'outputs': ['../neg']},"
                     "           {'op': 'Add', 'inputs': ['x', 'x'], 'outputs': ['sum']}]}");
    lks_tensor x = tensor_from_text("{'type': 'float64', 'shape': [2], 'values': [1.5, -2]}"), y;
    assert_ok(lks_tensor_save(&x, "my x=1.npy", &err), err);
    lks_tensor_free(&x);
    succeed("run two.json --input 'x=my x=1.npy' --output a/b");
    succeed("run two.json --input='my x=1.npy' --output=c --engine ref && diff -r a/b c");
    assert_string_equal(shell("LC_ALL=C ls -A a/b")->out, "_._neg.npy\nsum.npy\n");
    assert_ok(lks_tensor_load("a/b/sum.npy", nullptr, &y, &err), err);
    assert_memory_equal(y.data, ((float[]){3, -4}), 2 * sizeof(float));
    lks_tensor_free(&y);
}

static void a_failed_write_leaves_nothing(void **)
{
    const struct shell_result *r =
        shell("ulimit -f 4; lockstep run espcn --size 32x32 --output full; echo $?; ls -A full");
    assert_string_equal(r->out, "3\n");
    assert_contains(r->err, "full/");
    assert_int_equal(shell("lockstep inspect espcn > /dev/full")->status, 3);
}

static void a_picture_keeps_or_takes_a_size(void **)
{
    uint8_t pixels[6 * 10] = {255};
    void *png;
    size_t size;
    assert_ok(
        picture_encode_png(&(lks_tensor){LKS_UINT8, 3, {6, 10, 1}, pixels}, &png, &size, &err),
        err);
    assert_ok(file_write("p.png", png, size, REPLACE_EXISTING, &err), err);
    memory_free(png);
    assert_contains(succeed("run espcn --input p.png"), "[1,3,12,20]");
    assert_contains(succeed("run espcn --input p.png --size 16x9"), "[1,3,18,32]");
}

static void convert_keeps_the_bits(void **)
{
    succeed("convert espcn e.onnx && lockstep convert e.onnx e.json");
    succeed("run espcn --size 9x7 > first && lockstep run e.json --size 9x7 | cmp - first");
    expect_refusal("convert e.onnx e.npy", 2, "this is a model");
    expect_refusal("run e.onnx --json ./e.onnx", 2, "would replace e.onnx");
    expect_refusal("run espcn --input image=first --json first", 2, "would replace first");
    shell_expect(0, "\"model\": \"caf\\\\xe9 \\\"\303\251\\u0009\"",
                 "f=$(printf 'caf\\351 \"\\303\\251\\t'); cp e.onnx \"$f\"; "
                 "lockstep run \"$f\" --size 9x7 --json -");
    expect_refusal("run espcn --json e.onnx", 2, "by its name is none");
    expect_refusal("convert espcn o.json --json ./o.json", 2, "would replace o.json");
    succeed("run espcn --size 4x4 --output o");
    expect_refusal("run espcn --input o/enlarged.npy --output o/", 2,
                   "would replace o/enlarged.npy");
    expect_refusal("convert espcn e.txt", 2, ".onnx");
}

static void inspect_predicts_memory(void **)
{
    cJSON *json = json_of("inspect superpoint --size 3840x2160 --threads 2 --json -");
    const cJSON *memory = cJSON_GetObjectItem(json, "memory");
    assert_int_equal(number(cJSON_GetObjectItem(json, "operators"), "Conv"), 12);
    assert_int_equal(number(memory, "input_bytes"), 3840 * 2160 * 4);
    assert_int_equal(number(memory, "output_bytes"), 3840 * 2160 * 4 * 5);
    assert_true(number(memory, "reference_peak_bytes") > 3840.0 * 2160 * 4 * 128);
    cJSON_Delete(json);
}

static void bench_reports_its_figures(void **)
{
    cJSON *json = json_of("bench espcn --size 16x16 --runs 3 --frames 2 --json -");
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(json, "runs_ms")), 3);
    assert_true(number(json, "min_ms") <= number(json, "median_ms"));
    assert_true(number(json, "median_ms") <= number(json, "max_ms"));
    assert_true(number(json, "load_ms") > 0);
    assert_in_range(number(json, "late_frames"), 0, 2);
    assert_true(cJSON_GetArraySize(cJSON_GetObjectItem(json, "profile")) > 0);
    cJSON_Delete(json);
}

static void check_passes_and_repeats_itself(void **)
{
    const char *out = succeed("check espcn --size 17x9,8x8 --threads 1,3 --quick");
    assert_contains(out, "17x9        3  yes       yes");
    assert_contains(out, "compared 1,836 elements");
    assert_contains(out, "\n4 passed, 0 failed, 0 skipped\n");
    assert_null(strchr(out, '\033'));
    succeed(
        "check espcn --size 17x9 --json 1.json && lockstep check espcn --size 17x9 --json 2.json"
        " && diff <(sed /measurements/q 1.json) <(sed /measurements/q 2.json)");
}

static void check_never_passes_on_nothing(void **)
{
    const struct shell_result *r = shell("lockstep check espcn --size 8x8 --engine ref --quick");
    assert_int_equal(r->status, 3);
    assert_contains(r->out, "nothing was compared");
    r = shell("lockstep check espcn --size 64x64 --max-memory 1K --quick");
    assert_int_equal(r->status, 3);
    assert_contains(r->out, "bytes");
}

static void check_refuses_a_global_model_that_cannot_fit(void **)
{
    shell_write_json("wide.json",
                     "{'lockstep': 1, 'opset': 17, 'outputs': ['y'],"
                     " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': [1, 1, 'h', 'w']}],"
                     " 'weights': [{'name': 's', 'type': 'int64', 'shape': [4],"
                     "              'values': [1, 1000000000, 1, 1]}],"
                     " 'nodes': [{'op': 'Expand', 'inputs': ['x', 's'], 'outputs': ['e']},"
                     "           {'op': 'GlobalMaxPool', 'inputs': ['e'], 'outputs': ['y']}]}");
    const struct shell_result *r = shell("lockstep check wide.json --size 200x200 --quick");
    assert_int_equal(r->status, 3);
    assert_contains(r->out, "needs 160004000000000 bytes");
    assert_contains(r->out, "(GlobalMaxPool) is not spatially local");
}

/* The folder appears once the handler is in place. */
static void an_interrupt_stops_cleanly(void **)
{
    const struct shell_result *r =
        shell("\"$LOCKSTEP\" run superpoint --size 1280x720 --engine ref --output stopped & "
              "while [ ! -d stopped ] && kill -0 $!; do sleep 0.01; done; "
              "kill -TERM $!; wait $!; echo $?; ls -A stopped");
    assert_string_equal(r->out, "143\n");
    assert_contains(r->err, "lockstep: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version),
        cmocka_unit_test(bad_usage_names_its_cause),
        cmocka_unit_test(options_complete_a_configuration),
        cmocka_unit_test(truncated_model),
        cmocka_unit_test(wrong_input_shape),
        cmocka_unit_test(unknown_operators_are_all_listed),
        cmocka_unit_test(run_writes_each_output),
        cmocka_unit_test(a_failed_write_leaves_nothing),
        cmocka_unit_test(a_picture_keeps_or_takes_a_size),
        cmocka_unit_test(convert_keeps_the_bits),
        cmocka_unit_test(inspect_predicts_memory),
        cmocka_unit_test(bench_reports_its_figures),
        cmocka_unit_test(check_passes_and_repeats_itself),
        cmocka_unit_test(check_never_passes_on_nothing),
        cmocka_unit_test(check_refuses_a_global_model_that_cannot_fit),
        cmocka_unit_test(an_interrupt_stops_cleanly),
    };
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
