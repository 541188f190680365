#include "conformance/exam/session.h"

#include "conformance/difference.h"
#include "conformance/exam/hearing.h"
#include "conformance/text.h"
#include "model/fpmode.h"
#include "model/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_SEAMS 64

/* As floats, a huge number that wins any maximum, and a NaN that spoils any sum. */
static const int poisons[2] = {0x7b, 0xff};

bool session_fault(struct session *s, enum fault fault, const char *format, ...)
{
    struct finding *finding = s->finding;
    finding->fault = fault;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->err.message, sizeof finding->err.message, format, arguments);
    va_end(arguments);
    return false;
}

/* The reference has accepted the model and inputs, so the subject may not call them invalid. */
bool session_accepts(struct session *s, lks_status status, const lks_error *err)
{
    if (status == LKS_OK)
        return true;
    bool stopped = watch_fired(&(struct watch){.options.stop = s->scenes->exam->stop});
    if (status == LKS_INVALID && s->finding->incident.fault)
        return session_fault(s, s->finding->incident.fault, "%s", err->message);
    if (status == LKS_INVALID || (status == LKS_CANCELLED && !stopped))
        return session_fault(s, FAULT_ERROR, "the engine failed: %s", err->message);
    s->finding->fault = FAULT_NONE;
    s->finding->err = *err;
    return false;
}

static bool left_mode_alone(struct session *s, uint64_t before, uint64_t after)
{
    return before == after ||
           session_fault(s, FAULT_MODE,
                         "the caller's floating-point mode changed from %#" PRIx64 " to %#" PRIx64,
                         before, after);
}

bool session_open(struct session *s)
{
    const struct subject *subject = s->scenes->exam->subject;
    lks_error err;
    s->setup.incident = &s->finding->incident;
    s->setup.on_node = hearing_see_node;
    s->setup.witness = s;
    fenv_t saved = fpmode_enter();
    uint64_t before = mode_enter(s->mode);
    lks_status status = subject->open(subject, &s->setup, &s->instance, &err);
    uint64_t after = mode_controls();
    fpmode_leave(&saved);
    return session_accepts(s, status, &err) && left_mode_alone(s, before, after);
}

void session_close(struct session *s)
{
    if (s->instance)
        s->scenes->exam->subject->close(s->instance);
    s->instance = nullptr;
}

static bool adopt(struct session *s, struct scene *scene, const struct stage *stage)
{
    const struct subject *subject = s->scenes->exam->subject;
    double seams[MAX_SEAMS];
    int count = subject->seams ? subject->seams(s->instance, seams, MAX_SEAMS) : 0;
    return scene_adopt(s->scenes, scene, stage->outputs, seams, count, &s->finding->err) == LKS_OK;
}

static bool left_memory_alone(struct session *s, const struct scene *scene,
                              const struct stage *stage)
{
    const struct graph *graph = &s->setup.model->graph;
    int i = stage_changed_input(stage, scene->inputs);
    if (i >= 0)
        return session_fault(s, FAULT_INPUT, "the run changed input '%s'", graph->inputs[i].name);
    if ((i = stage_overrun(stage)) < 0)
        return true;
    bool is_input = i < graph->input_count;
    return session_fault(
        s, FAULT_OVERRUN, "the run wrote outside the buffer of %s '%s'",
        is_input ? "input" : "output",
        (is_input ? graph->inputs[i] : graph->outputs[i - graph->input_count]).name);
}

/* Checks all but the outputs' values. */
static bool run(struct session *s, struct scene *scene, struct stage *stage, int pass, bool drop)
{
    const struct scenes *scenes = s->scenes;
    lks_error *own = &s->finding->err, err;
    if (!stage->slots && stage_create(stage, scene->inputs, scenes->input_count, scene->expected,
                                      scenes->output_count, own) != LKS_OK) {
        stage_free(stage);
        return false;
    }
    if (stage_set(stage, scene->inputs, pass ? GUARD_START : GUARD_END, poisons[pass], own) !=
        LKS_OK)
        return false;
    lks_run_options options = {.stop = scenes->exam->stop};
    double start = system_now_ms();
    fenv_t saved = fpmode_enter();
    uint64_t before = mode_enter(s->mode);
    lks_status status = scenes->exam->subject->run(s->instance, stage->inputs, stage->outputs,
                                                   poisons[pass], &options, &err);
    uint64_t after = mode_controls();
    fpmode_leave(&saved);
    s->ms = system_now_ms() - start;
    if (drop)
        stage_drop_inputs(stage);
    return session_accepts(s, status, &err) && left_mode_alone(s, before, after) &&
           left_memory_alone(s, scene, stage) &&
           (!scene->awaits_windows || adopt(s, scene, stage)) &&
           (!scenes->exam->subject->foreign || hearing_settle(s, scene, stage));
}

static int first_bad_output(const struct scene *scene, const struct stage *stage)
{
    for (int i = 0; i < stage->output_count; i++)
        if (!tensors_agree(&scene->expected[i], &stage->outputs[i]))
            return i;
    return -1;
}

/* What one run got wrong. */
struct mismatch {
    int output;       /* -1 if nothing */
    int64_t poisoned; /* the first of its bad elements to hold the poison, or -1 */
    struct shape_text shape;
    struct digest digest;
};

static struct mismatch find_mismatch(const struct scene *scene, const struct stage *stage,
                                     struct difference *difference)
{
    struct mismatch m = {.output = first_bad_output(scene, stage)};
    if (m.output < 0)
        return m;
    const lks_tensor *expected = &scene->expected[m.output], *actual = &stage->outputs[m.output];
    m.poisoned = first_poisoned(expected, actual, stage->poison);
    m.shape = tensor_text(actual);
    m.digest = tensor_digest(actual);
    difference_find(expected, actual, difference);
    return m;
}

static bool report_mismatch(struct session *s, const struct scene *scene, const struct mismatch *m,
                            enum fault fault)
{
    static const char *const endings[] = {
        [FAULT_UNWRITTEN] = UNWRITTEN_ENDING,
        [FAULT_WRONG] = "",
        [FAULT_UNSTABLE] = ", and two runs of the same input disagree",
        [FAULT_LATE] = ", though it was right when the run returned"};
    const char *name = s->setup.model->graph.outputs[m->output].name;
    const struct difference *d = &s->finding->difference;
    s->finding->output = m->output;
    if (d->bad == 0)
        return session_fault(s, fault,
                             "output '%s' is %s, and differs in form from the %s expected", name,
                             m->shape.text, tensor_text(&scene->expected[m->output]).text);
    return session_fault(s, fault, "output '%s' is wrong in %" PRId64 " of %" PRId64 " element%s%s",
                         name, d->bad, tensor_count(&d->shape), plural(tensor_count(&d->shape)),
                         endings[fault]);
}

/* An element is unwritten if it holds each run's poison. The first poison may be its right value.
 */
bool session_run_twice(struct session *s, struct scene *scene, struct stage *stage)
{
    struct difference *difference = &s->finding->difference;
    if (!run(s, scene, stage, 0, false))
        return false;
    double first_ms = s->ms;
    struct mismatch m = find_mismatch(scene, stage, difference);
    if (!run(s, scene, stage, 1, false))
        return m.output >= 0 && report_mismatch(s, scene, &m, FAULT_WRONG);
    s->ms = first_ms < s->ms ? first_ms : s->ms;
    if (m.output >= 0) {
        const lks_tensor *again = &stage->outputs[m.output];
        if (m.poisoned >= 0 && holds_poison(again, m.poisoned, poisons[1]))
            return report_mismatch(s, scene, &m, FAULT_UNWRITTEN);
        bool same = strcmp(m.digest.text, tensor_digest(again).text) == 0;
        return report_mismatch(s, scene, &m, same ? FAULT_WRONG : FAULT_UNSTABLE);
    }
    m = find_mismatch(scene, stage, difference);
    if (m.output < 0)
        return true;
    bool unwritten =
        m.poisoned >= 0 && holds_poison(&scene->expected[m.output], m.poisoned, poisons[0]);
    return report_mismatch(s, scene, &m, unwritten ? FAULT_UNWRITTEN : FAULT_UNSTABLE);
}

bool session_run_frame(struct session *s, struct scene *scene, struct stage *stage, int number)
{
    if (!run(s, scene, stage, number / 2 % 2, true))
        return false;
    struct mismatch m = find_mismatch(scene, stage, &s->finding->difference);
    return m.output < 0 ||
           report_mismatch(s, scene, &m, m.poisoned >= 0 ? FAULT_UNWRITTEN : FAULT_WRONG);
}

bool session_recheck(struct session *s, const struct scene *scene, const struct stage *stage)
{
    struct mismatch m = find_mismatch(scene, stage, &s->finding->difference);
    return (m.output < 0 || report_mismatch(s, scene, &m, FAULT_LATE)) &&
           left_memory_alone(s, scene, stage);
}
