/* The check job: what it chooses to run, what survives a crash, and the reports that it writes. */
#include "conformance/check/check.h"
#include "conformance/report/escape.h"
#include "model/formats/json.h"
#include "tests/support/expect.h"
#include "tests/support/planted.h"
#include "tests/support/shell.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define AWKWARD "it's <a> \"model\" & $HOME.json"

static lks_error err;
static struct report report;

static void check_planted(struct plant plant, struct check check)
{
    lks_model *model = chain_model();
    assert_ok(lks_model_save(model, AWKWARD, &err), err);
    lks_model_free(model);
    struct subject subject = planted_subject(&plant);
    subject.name = "optimized";
    check.program = "lockstep";
    check.model = AWKWARD;
    check.wishes.subject = &subject;
    assert_ok(check_run(&check, &report, &err), err);
    report_sort(&report);
}

static const struct size two_sizes[] = {{20, 12}, {9, 9}};
static const struct check quick = {.wishes = {.sizes = two_sizes, .size_count = 2, .quick = true}};

/* The caller frees it. */
static char *document(lks_status (*write)(const struct report *, FILE *, lks_error *))
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_ok(write(&report, out, &err), err);
    fclose(out);
    return text;
}

static lks_status terminal(const struct report *r, FILE *out, lks_error *)
{
    report_terminal(r, out, false);
    return LKS_OK;
}

static void flip_when_wide_and_threaded(struct planted *p, const lks_tensor *t)
{
    if (p->setup.config.threads >= 3 && t->dims[3] >= 20)
        flip_bit(t, 47);
}

static void a_failure_is_explained_in_every_form(void **)
{
    check_planted((struct plant){"conv2", flip_when_wide_and_threaded}, quick);
    char *text = document(terminal);
    assert_contains(text, "20x12        3  yes       NO ");
    assert_contains(text, "first bad node  'conv2' (Conv)");
    assert_contains(text, "element         [0,0,2,7] of 'c2' is ");
    assert_contains(text, "\n6 passed, 2 failed, 0 skipped\n");
    free(text);

    cJSON *json;
    text = document(report_json);
    assert_ok(json_parse(text, strlen(text), &json, &err), err);
    assert_string_equal(cJSON_GetObjectItem(json, "title")->valuestring, AWKWARD);
    const cJSON *failure =
        cJSON_GetObjectItem(cJSON_GetObjectItem(json, "cases")->child, "failure");
    assert_string_equal(cJSON_GetObjectItem(failure, "node")->valuestring, "conv2");
    assert_string_equal(cJSON_GetObjectItem(failure, "config")->valuestring, "threads=3");
    cJSON_Delete(json);
    free(text);

    text = document(report_junit);
    assert_contains(text, "tests=\"8\" failures=\"2\"");
    assert_contains(text, "<failure type=\"wrong\"");
    assert_null(strstr(text, "<a>"));
    free(text);

    text = document(report_html);
    assert_contains(text, "it&#39;s &#60;a&#62; &#34;model&#34; &#38; $HOME.json");
    assert_contains(text, "data:image/png;base64,");
    assert_null(strstr(text, "<a>"));
    free(text);
    report_free(&report);
}

/* The real engine lacks the fault, but must be given the same inputs in the same configuration. */
static void the_replay_command_runs_the_same_case(void **)
{
    check_planted(
        (struct plant){"act", flip_when_wide_and_threaded},
        (struct check){
            .wishes = {.inputs.seed = 5, .threads = (int[]){4}, .thread_count = 1, .quick = true}});
    const struct entry *entry = &report.entries[0];
    const struct shell_result *r = shell("%s --json -", entry->replay);
    assert_contains(r->out, entry->digest.text);
    assert_contains(r->out, "\"config\": \"threads=3\"");
    assert_contains(r->err, "1 passed, 0 failed, 0 skipped");
    report_free(&report);
}

static void shell_words_survive_the_shell(void **)
{
    static const char *const words[] = {"plain",         "", "a b", "it's", "`x` $(y) \\",
                                        "line\nb\xff\\'"};
    for (int i = 0; i < COUNT_OF(words); i++) {
        char quoted[128] = "";
        FILE *out = fmemopen(quoted, sizeof quoted, "w");
        write_shell_word(out, words[i]);
        fclose(out);
        assert_string_equal(shell("printf %%s %s", quoted)->out, words[i]);
    }
}

static void read_past_the_input(struct planted *p, const lks_tensor *t)
{
    signal(SIGSEGV, SIG_DFL);
    if (p->setup.config.threads == 2 && t->dims[3] == 20)
        (void)*(volatile float *)tensor_at(&p->inputs[0], tensor_count(&p->inputs[0]));
}

static void hang(struct planted *p, const lks_tensor *t)
{
    while (p->setup.config.threads == 2 && t->dims[3] == 20)
        pause();
}

static void a_crash_or_hang_fails_one_size(void **)
{
    check_planted((struct plant){"act", read_past_the_input}, quick);
    assert_int_equal(report.entries[0].failure->fault, FAULT_CRASH);
    assert_contains(report.entries[0].replay, "--size=20x12");
    assert_contains(report.entries[0].replay, "--config threads=2");
    assert_int_equal(report.entries[1].outcome, OUTCOME_PASSED);
    report_free(&report);
    struct check impatient = quick;
    impatient.timeout_ms = 300;
    impatient.wishes.size_count = 1;
    check_planted((struct plant){"act", hang}, impatient);
    assert_int_equal(report.entries[0].failure->fault, FAULT_HANG);
    report_free(&report);
}

static struct job job;

static struct agenda agenda_for(const char *model, struct wishes wishes)
{
    struct agenda agenda;
    wishes.subject = &optimized_subject;
    assert_ok(job_open(&job, model, nullptr, LKS_MATH_PRECISE, &err), err);
    assert_ok(job_bind(&job, &err), err);
    assert_ok(agenda_make(&job, &wishes, &agenda, &err), err);
    return agenda;
}

static void the_smallest_size_gets_every_property(void **)
{
    struct agenda agenda = agenda_for("superpoint", (struct wishes){0});
    assert_int_equal(agenda.count, 3);
    assert_string_equal(agenda.items[0].label, "61x47");
    assert_string_equal(agenda.items[2].label, "640x480");
    assert_int_equal(agenda.items[2].config_count, 4);
    unsigned scenarios = 0, passes = 0;
    int isas = 1, tunings[4] = {0};
    for (int i = 0; i < agenda.items[0].config_count; i++) {
        const struct config *c = &agenda.items[0].configs[i];
        scenarios |= 1U << c->scenario;
        passes |= c->passes_off;
        isas += c->isa[0] != 0;
        tunings[0] |= c->schedule != 0;
        tunings[1] |= c->audit;
        tunings[2] |= c->guard;
        tunings[3] |= c->region_rows != 0;
    }
    assert_int_equal(scenarios, (1 << SCENARIO_COUNT) - 1);
    assert_int_equal(passes, (1 << PASS_COUNT) - 1);
    assert_true(lks_engine_isa(isas - 1) && !lks_engine_isa(isas));
    assert_memory_equal(tunings, ((int[]){1, 1, 1, 1}), sizeof tunings);
    job_close(&job);
}

static void a_costly_size_gets_a_small_companion(void **)
{
    struct wishes wishes = {.sizes = &(struct size){1280, 720},
                            .size_count = 1,
                            .threads = (int[]){1, 5},
                            .thread_count = 2};
    struct agenda agenda = agenda_for("superpoint", wishes);
    assert_int_equal(agenda.count, 2);
    assert_int_equal(agenda.items[0].config_count, 2);
    assert_string_equal(agenda.items[1].shapes[0], "image=1x1x47x61");
    for (int i = 0; i < agenda.items[1].config_count; i++)
        assert_int_equal(agenda.items[1].configs[i].threads, i % 2 ? 5 : 1);
    job_close(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_explained_in_every_form),
        cmocka_unit_test(the_replay_command_runs_the_same_case),
        cmocka_unit_test(shell_words_survive_the_shell),
        cmocka_unit_test(a_crash_or_hang_fails_one_size),
        cmocka_unit_test(the_smallest_size_gets_every_property),
        cmocka_unit_test(a_costly_size_gets_a_small_companion),
    };
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
