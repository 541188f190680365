/*
 * A bisection over the nodes that the bad output depends on. A probe exposes only the values that
 * cross one cut of the graph, which leaves most fusions and most of the memory plan as they were.
 */
#include "conformance/exam/culprit.h"

#include "conformance/exam/trial.h"

#define MAX_PROBES 40

struct search {
    struct arena arena;
    const struct scenes *scenes;
    const struct config *config;
    struct culprit *culprit;
    const struct node **chain; /* the suspects, in order; the last made the culprit's value */
    int count;
    int *place;    /* by value: 1 + its producer's place in the chain, or 0 */
    int *last_use; /* by value: the last place in the chain that reads it */
    bool *hides;   /* by place: a cut after it hides the fault */
    int *exposed;
};

static lks_status list_suspects(struct search *s, lks_error *err)
{
    const struct program *program = &s->scenes->ref->program;
    const lks_model *model = program->model;
    const struct graph *graph = &model->graph;
    bool *wanted;
    TRY(ARENA_NEW(&s->arena, wanted, model->node_count, err));
    TRY(ARENA_NEW(&s->arena, s->chain, graph->node_count, err));
    TRY(ARENA_NEW(&s->arena, s->hides, graph->node_count, err));
    TRY(ARENA_NEW(&s->arena, s->place, model->value_count, err));
    TRY(ARENA_NEW(&s->arena, s->last_use, model->value_count, err));
    TRY(ARENA_NEW(&s->arena, s->exposed, model->value_count + graph->output_count, err));
    wanted[model->values[s->culprit->value].producer->id] = true;
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const struct node *node = &graph->nodes[n];
        for (int i = 0; wanted[node->id] && i < node_read_count(node); i++)
            if (node_read(node, i) != NO_VALUE && model->values[node_read(node, i)].producer)
                wanted[model->values[node_read(node, i)].producer->id] = true;
    }
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        if (!wanted[node->id])
            continue;
        for (int i = 0; i < node_read_count(node); i++)
            if (node_read(node, i) != NO_VALUE)
                s->last_use[node_read(node, i)] = s->count;
        s->chain[s->count++] = node;
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i].value != NO_VALUE)
                s->place[node->outputs[i].value] = s->count;
    }
    return LKS_OK;
}

/* What crosses the cut after place `cut`, in order, then the culprit, then the model's outputs. */
static int list_exposed(const struct search *s, int cut, int *crossing)
{
    const struct graph *graph = &s->scenes->exam->model->graph;
    int count = 0;
    for (int p = 0; p <= cut; p++) {
        for (int i = 0; i < s->chain[p]->output_count; i++) {
            int value = s->chain[p]->outputs[i].value;
            if (value != NO_VALUE && s->last_use[value] > cut)
                s->exposed[count++] = value;
        }
    }
    *crossing = count;
    s->exposed[count++] = s->culprit->value;
    for (int o = 0; o < graph->output_count; o++) {
        int value = graph->outputs[o].value, at = 0;
        while (at < count && s->exposed[at] != value)
            at++;
        if (at == count)
            s->exposed[count++] = value;
    }
    return count;
}

/* False if the probe could not be made. Otherwise `finding` has the first bad output, or -1. */
static bool probe(const struct search *s, int count, struct finding *finding)
{
    struct exam exam = *s->scenes->exam;
    lks_model *view;
    if (model_with_outputs(exam.model, s->exposed, count, &view, &finding->err) != LKS_OK)
        return false;
    exam.model = view;
    exam.max_memory = exam.window_above = 0;
    exam.idle_ms = 0;
    struct scenes scenes;
    struct trial trial = {*s->config};
    bool made =
        scenes_open(&scenes, &exam, &finding->err) == LKS_OK &&
        (trial_run(&scenes, &(struct trial_watch){0}, &trial, finding) || finding->output >= 0);
    scenes_close(&scenes);
    lks_model_free(view);
    return made;
}

/* The place strictly between `good` and `bad`, nearest their middle, that is still untried. */
static int next_cut(const struct search *s, int good, int bad)
{
    int middle = good + (bad - good) / 2;
    for (int step = 0; step < bad - good; step++) {
        if (middle - step > good && !s->hides[middle - step])
            return middle - step;
        if (middle + step > good && middle + step < bad && !s->hides[middle + step])
            return middle + step;
    }
    return -1;
}

static void bisect(struct search *s)
{
    struct culprit *culprit = s->culprit;
    int good = -1, bad = s->count - 1;
    for (int probes = 0, cut; probes < MAX_PROBES && (cut = next_cut(s, good, bad)) >= 0;
         probes++) {
        struct finding finding;
        int crossing;
        if (!probe(s, list_exposed(s, cut, &crossing), &finding))
            break;
        if (finding.output < 0 || finding.output > crossing) {
            s->hides[cut] = true;
        } else if (finding.output == crossing) {
            good = cut;
        } else {
            *culprit = (struct culprit){s->exposed[finding.output], finding.fault,
                                        finding.difference, NO_VALUE};
            bad = s->place[culprit->value] - 1;
        }
    }
    /* The earliest cut that hides it is the one that parts the nodes at fault. */
    for (int cut = bad - 1; cut > good; cut--)
        if (s->hides[cut] &&
            s->scenes->ref->program.bindings[s->chain[cut]->id].origin == FROM_DATA)
            culprit->hidden = s->chain[cut]->outputs[0].value;
}

void culprit_find(const struct scenes *scenes, const struct config *config,
                  const struct finding *finding, struct culprit *culprit)
{
    const lks_model *model = scenes->exam->model;
    *culprit = (struct culprit){model->graph.outputs[finding->output].value, finding->fault,
                                finding->difference, NO_VALUE};
    struct search s = {.scenes = scenes, .config = config, .culprit = culprit};
    lks_error ignored;
    if (model->values[culprit->value].producer && list_suspects(&s, &ignored) == LKS_OK)
        bisect(&s);
    arena_free(&s.arena);
}
