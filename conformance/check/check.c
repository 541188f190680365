#include "conformance/check/check.h"

#include "conformance/decode/feedings.h"
#include "conformance/exam/exam.h"
#include "conformance/runner/workers.h"
#include "model/system.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_REF_MEMORY ((size_t)2 << 30)
#define IDLE_WATCH_MS 10

struct checking {
    const struct check *check;
    struct job job;
    struct agenda agenda;
    struct report *report;
    struct decoder decoder; /* with --steps */
    /* In the child. */
    const struct agenda_item *item;
    void *note;
    struct generation expected;
};

static void on_config(void *user, const struct config *config)
{
    const struct checking *c = user;
    worker_note(c->note, config);
    if (c->check->progress)
        c->check->progress(c->item->label, config);
}

static size_t window_threshold(const struct check *check)
{
    size_t half = system_available_memory() / 2;
    if (check->ref_memory)
        return check->ref_memory;
    return check->wishes.full || half < DEFAULT_REF_MEMORY ? half : DEFAULT_REF_MEMORY;
}

static void examine_item(struct checking *c, const lks_tensor *inputs, struct verdict *verdict)
{
    const struct check *check = c->check;
    struct exam exam = {.subject = check->wishes.subject,
                        .model = c->job.model,
                        .inputs = inputs,
                        .configs = c->item->configs,
                        .config_count = c->item->config_count,
                        .max_memory = check->max_memory,
                        .window_above = window_threshold(check),
                        .idle_ms = IDLE_WATCH_MS,
                        .on_config = on_config,
                        .remark = worker_remark(c->note),
                        .user = c};
    examine(&exam, verdict);
}

static void work(void *user, int index, void *note, struct verdict *verdict)
{
    struct checking *c = user;
    c->item = &c->agenda.items[index];
    c->note = note;
    on_config(c, nullptr);
    lks_error err;
    if (inputs_make(c->job.ref, &c->item->request, c->job.inputs, &err) != LKS_OK) {
        verdict_skip(verdict, &err);
        return;
    }
    examine_item(c, c->job.inputs, verdict);
    tensors_free(c->job.inputs, c->job.model->graph.input_count);
}

/* Another engine's bits say nothing, so the judge sees its first runs, on the reference's cache. */
static const char *const judged_steps[] = {"prompt", "next-token"};

static int count_judged_steps(const struct checking *c)
{
    return c->check->wishes.subject->foreign ? COUNT_OF(judged_steps) : 0;
}

static void examine_step(struct checking *c, int step, struct verdict *verdict)
{
    const struct generation *g = &c->expected;
    struct dialogue d = {&c->decoder, &ref_subject, g->tokens, 1, g->fed + 1, NO_POISON, g->stop};
    lks_error err;
    lks_status status = dialogue_open(&d, &(struct setup){}, &err);
    for (int run = 0; status == LKS_OK && run <= step; run++)
        status = dialogue_feed(&d, run ? 1 : c->decoder.prompt_length, &err);
    if (status == LKS_OK)
        examine_item(c, d.inputs, verdict);
    else
        verdict_skip(verdict, &err);
    dialogue_close(&d);
}

/* Our engine is held to the reference's decoding. Another is held to its own, beyond the first way.
 */
static void work_decoding(void *user, int index, void *note, struct verdict *verdict)
{
    struct checking *c = user;
    const struct check *check = c->check;
    const struct subject *subject = check->wishes.subject;
    struct generation *expected = &c->expected;
    int feeding = index - count_judged_steps(c);
    const struct subject *source =
        subject->foreign && feeding > FEEDING_DECODED ? subject : &ref_subject;
    c->item = &c->agenda.items[index];
    c->note = note;
    if (expected->subject != source) {
        lks_error err;
        on_config(c, nullptr);
        generation_free(expected);
        *expected = (struct generation){&c->decoder, source, check->steps, true, check->stop};
        if (generation_run(expected, &(struct setup){.config = c->item->configs[0]}, &err) !=
            LKS_OK) {
            expected->subject = nullptr;
            verdict_skip(verdict, &err);
            return;
        }
    }
    if (feeding < 0) {
        examine_step(c, index, verdict);
        return;
    }
    struct decoding_exam exam = {
        expected,  subject, c->item->configs, c->item->config_count, check->max_memory,
        on_config, c};
    examine_feeding(&exam, (enum feeding)feeding, verdict);
}

/* Each way of feeding becomes an item, with the first size's inputs and its plain scenarios. */
static lks_status list_feedings(struct checking *c, lks_error *err)
{
    struct agenda_item item = c->agenda.items[0];
    TRY(inputs_make(c->job.ref, &item.request, c->job.inputs, err));
    TRY(decoder_of(&c->job, &c->decoder, err));
    tensors_free(c->job.inputs, c->job.model->graph.input_count);
    item.config_count = 0;
    for (int i = 0; i < c->agenda.items[0].config_count; i++)
        if (item.configs[i].scenario == SCENARIO_PLAIN &&
            (config_is_plain(&item.configs[i]) || c->check->wishes.full ||
             c->check->wishes.config_count))
            item.configs[item.config_count++] = item.configs[i];
    if (item.config_count == 0)
        return FAIL(err, LKS_INVALID, "--steps needs a configuration that names no scenario");
    item.chosen = false;
    item.work *= 3.0 * (double)(c->decoder.prompt_length + c->check->steps) /
                 (double)c->decoder.prompt_length;
    int judged = count_judged_steps(c);
    c->agenda.count = judged + FEEDING_COUNT;
    TRY(ARENA_NEW(&c->job.arena, c->agenda.items, c->agenda.count, err));
    for (int i = 0; i < c->agenda.count; i++) {
        item.label = i < judged ? judged_steps[i] : feeding_name((enum feeding)(i - judged));
        c->agenda.items[i] = item;
    }
    return LKS_OK;
}

/* A list of words that remembers its first failure. */
struct line {
    struct arena *arena;
    const char **words;
    int count;
    lks_status status;
    lks_error *err;
};

/* A NULL word is one that could not be made. */
static void add_word(struct line *line, const char *word)
{
    const char **slot =
        word ? ARENA_PUSH(line->arena, line->words, line->count, line->err) : nullptr;
    if (slot)
        *slot = word;
    else
        line->status = error_status(line->err);
}

#define ADD_OPTION(line, ...) add_word(line, arena_format((line)->arena, (line)->err, __VA_ARGS__))

static lks_status replay_words(struct checking *c, const struct agenda_item *item,
                               const char ***words, lks_error *err)
{
    const struct check *check = c->check;
    const struct input_request *request = &item->request;
    struct line line = {&c->job.arena, .err = err};
    add_word(&line, check->program);
    add_word(&line, "check");
    add_word(&line, check->model);
    for (int i = 0; i < request->file_count; i++)
        ADD_OPTION(&line, "--input=%s", request->files[i]);
    for (int i = 0; i < request->shape_count; i++)
        ADD_OPTION(&line, "--shape=%s", request->shapes[i]);
    for (int i = 0; i < item->shape_count; i++)
        ADD_OPTION(&line, "--shape=%s", item->shapes[i]);
    if (request->size.width)
        ADD_OPTION(&line, "--size=%" PRId64 "x%" PRId64, request->size.width, request->size.height);
    if (request->seed)
        ADD_OPTION(&line, "--seed=%" PRIu64, request->seed);
    if (check->wishes.subject != &optimized_subject)
        ADD_OPTION(&line, "--engine=%s", check->wishes.subject->name);
    const struct foreign *foreign = check->wishes.subject->foreign;
    for (int i = 0; foreign && foreign->options[i]; i++)
        add_word(&line, foreign->options[i]);
    if (check->math == LKS_MATH_FAST)
        add_word(&line, "--math=fast");
    if (check->steps)
        ADD_OPTION(&line, "--steps=%d", check->steps);
    if (check->max_memory)
        ADD_OPTION(&line, "--max-memory=%zu", check->max_memory);
    if (check->ref_memory)
        ADD_OPTION(&line, "--ref-memory=%zu", check->ref_memory);
    if (check->timeout_ms >= 1000)
        ADD_OPTION(&line, "--timeout=%.0f", check->timeout_ms / 1000);
    if (!ARENA_PUSH(line.arena, line.words, line.count, err))
        return error_status(err);
    *words = line.words;
    return line.status;
}

/* The forecast cannot see every reason why a size of our own choosing may not suit. */
static bool was_our_mistake(const struct checking *c, int index, const struct verdict *verdict)
{
    return index > 0 && c->agenda.items[index].chosen && verdict->outcome == OUTCOME_SKIPPED &&
           !verdict->trial_count &&
           (verdict->refusal == LKS_INVALID || verdict->refusal == LKS_LIMIT) &&
           !c->check->max_memory;
}

static lks_status done(void *user, int index, struct verdict *verdict, lks_error *err)
{
    struct checking *c = user;
    bool at_exit = index == c->agenda.count;
    if (!at_exit && was_our_mistake(c, index, verdict))
        return LKS_OK;
    const struct agenda_item *item = &c->agenda.items[index - at_exit];
    const char **words;
    TRY(replay_words(c, item, &words, err));
    TRY(report_add(c->report, index, at_exit ? "(at exit)" : item->label, words, verdict, err));
    if (c->check->steps && verdict->outcome == OUTCOME_SKIPPED && verdict->refusal == LKS_OK)
        c->report->entries[c->report->entry_count - 1].is_known = true;
    return LKS_OK;
}

static lks_status run_agenda(struct checking *c, lks_error *err)
{
    const struct check *check = c->check;
    struct input_request first = check->wishes.inputs;
    first.size = check->wishes.size_count ? check->wishes.sizes[0] : (struct size){0};
    TRY(job_open(&c->job, check->model, &first, check->math, err));
    TRY(job_bind(&c->job, err));
    TRY(agenda_make(&c->job, &check->wishes, &c->agenda, err));
    if (check->steps)
        TRY(list_feedings(c, err));
    /* Long enough for a sanitizer or an emulator, at 20 million multiply-adds a second. */
    double patience_ms = 0;
    for (int i = 0; i < c->agenda.count; i++)
        patience_ms = fmax(patience_ms, 120e3 + c->agenda.items[i].work / 20e3);
    struct jobs jobs = {.count = c->agenda.count,
                        .workers = 1,
                        .timeout_ms = check->timeout_ms > 0 ? check->timeout_ms : patience_ms,
                        .max_memory = system_available_memory(),
                        .stop = check->stop,
                        .work = check->steps ? work_decoding : work,
                        .done = done,
                        .user = c};
    return workers_run(&jobs, err);
}

lks_status check_run(const struct check *check, struct report *report, lks_error *err)
{
    *report = (struct report){.command = "check",
                              .title = check->model,
                              .engine = check->wishes.subject->name,
                              .seed = check->wishes.inputs.seed,
                              .by_trial = true};
    struct checking c = {check, .report = report};
    double start = system_now_ms();
    lks_status status = run_agenda(&c, err);
    report->ms = system_now_ms() - start;
    job_close(&c.job);
    return status;
}
