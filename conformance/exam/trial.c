#include "conformance/exam/trial.h"

#include "conformance/exam/hearing.h"

#include <pthread.h>
#include <string.h>

#define RIVALS 2 /* engines beside the first in the shared scenario */
#define FRAMES 6
#define IDLE_CONFIRM_MS 100
/* Others' pools spin on purpose, OpenMP's for 200 ms. */
#define FOREIGN_IDLE_CONFIRMS 10

static bool run_scene(struct session *s, struct scene *scene)
{
    return session_run_twice(s, scene, &scene->stage);
}

/* Says which inputs a fault was found on. Gives false. */
static bool blame_scene(struct session *s, const struct scene *scene, const char *when)
{
    if (s->finding->fault == FAULT_NONE || s->scenes->input_count == 0)
        return false;
    error_prefix(&s->finding->err, "%s %s", when, tensor_text(&scene->inputs[0]).text);
    return false;
}

static bool run_list(struct session *s, struct scene_list *list, const char *when)
{
    for (int i = 0; i < list->count; i++)
        if (!run_scene(s, &list->items[i]))
            return blame_scene(s, &list->items[i], when);
    return run_scene(s, &s->scenes->main) || blame_scene(s, &s->scenes->main, "back on");
}

static bool run_frames(struct session *s)
{
    struct scenes *scenes = s->scenes;
    struct stage stages[2] = {0};
    struct scene *previous = nullptr;
    bool passed = true;
    for (int frame = 0; passed && frame < FRAMES * scenes->others.count; frame++) {
        struct scene *scene =
            frame % 2 ? &scenes->main : &scenes->others.items[frame / 2 % scenes->others.count];
        struct stage *now = &stages[frame % 2], *before = &stages[1 - frame % 2];
        passed = (session_run_frame(s, scene, now, frame) || blame_scene(s, scene, "on frame")) &&
                 (!previous || session_recheck(s, previous, before));
        stage_free(before);
        previous = scene;
    }
    stage_free(&stages[0]);
    stage_free(&stages[1]);
    return passed;
}

struct rival {
    pthread_t thread;
    struct session session;
    struct finding finding;
    bool passed;
};

static void *run_rival(void *argument)
{
    struct rival *rival = argument;
    struct stage stage = {0};
    struct session *s = &rival->session;
    /* The judge changes what a scene expects, so then the scenes cannot be shared. */
    struct scenes own;
    const struct exam *exam = s->scenes->exam;
    if (exam->subject->foreign)
        s->scenes = &own;
    rival->passed = (s->scenes != &own || scenes_open(&own, exam, &rival->finding.err) == LKS_OK) &&
                    session_open(s) && session_run_twice(s, &s->scenes->main, &stage);
    session_close(s);
    if (s->scenes == &own)
        scenes_close(&own);
    stage_free(&stage);
    return nullptr;
}

static bool run_shared(struct session *s)
{
    struct rival rivals[RIVALS];
    int started = 0, code = 0;
    for (; started < RIVALS; started++) {
        struct rival *rival = &rivals[started];
        *rival =
            (struct rival){.session = {s->scenes, s->setup, &rival->finding}, .finding.output = -1};
        rival->session.setup.on_task = nullptr;
        rival->session.setup.remark = nullptr;
        if ((code = pthread_create(&rival->thread, nullptr, run_rival, rival)) != 0)
            break;
    }
    if (code)
        error_set(&s->finding->err, LKS_RESOURCES, "cannot start a thread: %s", strerror(code));
    bool passed = !code && run_scene(s, &s->scenes->main);
    for (int i = 0; i < started; i++) {
        pthread_join(rivals[i].thread, nullptr);
        if (!rivals[i].passed && s->finding->fault == FAULT_NONE) {
            *s->finding = rivals[i].finding;
            passed = false;
        }
    }
    return passed;
}

static bool run_scenario(struct session *s, struct config *config)
{
    struct scenes *scenes = s->scenes;
    lks_error *err = &s->finding->err;
    switch (config->scenario) {
    case SCENARIO_RESHAPE:
        return scenes_make_others(scenes, err) == LKS_OK &&
               run_list(s, &scenes->others, "after a change to");
    case SCENARIO_BATCH:
        if (scenes_make_batch(scenes, err) != LKS_OK)
            return false;
        if (scenes->batch.count == 0)
            config->scenario = SCENARIO_PLAIN;
        return !scenes->batch.count ||
               (run_list(s, &scenes->batch, "on a batch of") &&
                (!scenes->exam->subject->foreign || hearing_compare_batch(s)));
    case SCENARIO_SHARED:
        return run_shared(s);
    case SCENARIO_ROUNDING:
        s->mode = MODE_DOWNWARD;
        return run_scene(s, &scenes->main);
    case SCENARIO_FRAMES:
        return scenes_make_others(scenes, err) == LKS_OK && run_frames(s);
    default:
        return true;
    }
}

static void note_fates(const struct session *s, enum node_fate *fates)
{
    const struct graph *graph = &s->setup.model->graph;
    for (int n = 0; fates && n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        enum node_fate fate = s->scenes->exam->subject->node_report(s->instance, node).fate;
        if (fate == NODE_KERNEL || fates[node->id] == NODE_UNUSED)
            fates[node->id] = fate;
    }
}

/* A brief spin is forgiven. Only one that goes on through a second, longer watch is a fault. */
static bool is_quiet(struct session *s, struct trial *trial)
{
    const struct subject *subject = s->scenes->exam->subject;
    double watch_ms = s->scenes->exam->idle_ms;
    if (watch_ms <= 0)
        return true;
    trial->idle_cpu_ms = subject_idle_cpu_ms(subject, s->instance, watch_ms);
    bool quiet = trial->idle_cpu_ms < watch_ms / 20;
    for (int i = subject->foreign ? FOREIGN_IDLE_CONFIRMS : 1; !quiet && i; i--)
        quiet = subject_idle_cpu_ms(subject, s->instance, IDLE_CONFIRM_MS) < IDLE_CONFIRM_MS / 20.0;
    return quiet ||
           session_fault(s, FAULT_BUSY, "the engine keeps using the processor after a run returns");
}

static bool is_within_budget(struct session *s, struct trial *trial)
{
    const struct exam *exam = s->scenes->exam;
    if (!exam->subject->peak_memory)
        return true;
    size_t peak = exam->subject->peak_memory(s->instance);
    trial->peak_memory = (int64_t)peak;
    return !exam->max_memory || peak <= exam->max_memory ||
           session_fault(s, FAULT_MEMORY, "the engine held %zu bytes, over the budget of %zu", peak,
                         exam->max_memory);
}

static bool run_open(struct session *s, const struct trial_watch *watch, struct trial *trial)
{
    struct scene *first = &s->scenes->main;
    bool passed = run_scene(s, first);
    if (passed || s->finding->output >= 0) {
        trial->digest = tensors_digest(first->stage.outputs, s->scenes->output_count);
        trial->ms = s->ms;
    }
    if (passed || s->finding->output >= 0 || s->finding->incident.fault)
        note_fates(s, watch->fates);
    if (passed && s->scenes->exam->subject->usage) {
        struct usage usage = s->scenes->exam->subject->usage(s->instance);
        trial->ms = usage.run_ms;
        trial->load_ms = usage.load_ms;
    }
    return passed && run_scenario(s, &trial->config) && is_quiet(s, trial) &&
           is_within_budget(s, trial);
}

bool trial_run(struct scenes *scenes, const struct trial_watch *watch, struct trial *trial,
               struct finding *finding)
{
    const struct exam *exam = scenes->exam;
    const struct config config = trial->config;
    *trial = (struct trial){config, .ms = -1, .idle_cpu_ms = -1, .load_ms = -1, .peak_memory = -1};
    *finding = (struct finding){.output = -1};
    if (exam->on_config)
        exam->on_config(exam->user, &config);
    struct session s = {scenes,
                        {exam->model, config, exam->max_memory, .on_task = watch->on_task,
                         .user = watch->user, .remark = exam->remark},
                        finding,
                        config.scenario == SCENARIO_FLUSH      ? MODE_FLUSH
                        : config.scenario == SCENARIO_ROUNDING ? MODE_UPWARD
                                                               : MODE_DEFAULT};
    bool passed = session_open(&s) && run_open(&s, watch, trial);
    session_close(&s);
    passed = passed && session_recheck(&s, &scenes->main, &scenes->main.stage);
    if (scenes_weights_changed(scenes))
        passed = session_fault(&s, FAULT_WEIGHT, "the engine changed the model's weights");
    trial->fault = finding->fault;
    return passed;
}
