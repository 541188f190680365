#include "conformance/golden/verify.h"

#include "conformance/builtin.h"
#include "conformance/examples.h"
#include "conformance/generator/catalog.h"
#include "conformance/golden/observe.h"
#include "conformance/runner/tree.h"
#include "conformance/text.h"

#include <math.h>
#include <string.h>

#define NO_RECORDED_BITS                                                                           \
    "--stable has no bits of an engine to compare with; record the baseline with --engine"

struct golden {
    const char *name, *folder;
    const char *selector; /* the argument under which it has that name */
    const struct baseline *baseline;
    const struct recording *run; /* or else */
    const struct mark *generated;
};

/* The first of `now` that differs from its counterpart, or has none. NULL if there is no such. */
static const struct mark *first_change(const struct marks *then, const struct marks *now)
{
    for (int i = 0; i < now->count; i++)
        if (i >= then->count || strcmp(then->items[i].digest, now->items[i].digest) != 0)
            return &now->items[i];
    return nullptr;
}

static bool same_marks(const struct marks *then, const struct marks *now)
{
    return then->count == now->count && !first_change(then, now);
}

static const struct node *first_reader(const lks_model *model, const char *name)
{
    for (int n = 0; n < model->graph.node_count; n++) {
        const struct node *node = &model->graph.nodes[n];
        for (int i = 0; i < node_read_count(node); i++)
            if (node_read(node, i) != NO_VALUE &&
                strcmp(model->values[node_read(node, i)].name, name) == 0)
                return node;
    }
    return nullptr;
}

/* Weights are matched by name, since their order means nothing. */
static lks_status explain_model(const struct baseline *b, struct job *job, lks_error *why,
                                lks_error *err)
{
    struct marks now = {0};
    struct names recorded = {0};
    const struct mark *first = nullptr;
    int changed = 0;
    if (strcmp(model_digest(job->model).text, b->model_digest) == 0)
        return LKS_OK;
    error_append(why, "the model changed");
    TRY(observe_weights(job->model, &job->arena, &now, err));
    for (int w = 0; w < b->weights.count; w++)
        TRY(names_put(&recorded, &job->arena, b->weights.items[w].name, w, err));
    for (int w = 0; w < now.count; w++) {
        int then = names_get(&recorded, now.items[w].name);
        if ((then < 0 || strcmp(b->weights.items[then].digest, now.items[w].digest) != 0) &&
            !changed++)
            first = &now.items[w];
    }
    if (!first)
        return LKS_OK;
    const struct node *reader = first_reader(job->model, first->name);
    error_append(why, " in weight '%s'", first->name);
    if (reader)
        error_append(why, ", read by node '%s'", node_label(reader));
    if (changed > 1)
        error_append(why, ", and in %d more", changed - 1);
    return LKS_OK;
}

static const char *joint(const lks_error *why)
{
    return why->message[0] ? "; " : "";
}

static void explain_run(const struct recording *then, const struct recording *now, lks_error *why)
{
    const struct mark *input = first_change(&then->inputs, &now->inputs);
    const struct mark *node = first_change(&then->nodes, &now->nodes);
    const struct mark *output = first_change(&then->outputs, &now->outputs);
    bool same_results = same_marks(&then->nodes, &now->nodes);
    bool same_outputs = same_marks(&then->outputs, &now->outputs);
    if (input)
        error_append(why, "%sinput '%s' changed", joint(why), input->name);
    if (!why->message[0] && same_results && same_outputs)
        return;
    if (!why->message[0])
        error_append(why, "the model and inputs are as recorded, but the results are not");
    if (node)
        error_append(why, "; the first node that differs is '%s' (%s)", node->name, node->detail);
    else if (!same_results)
        error_append(why, "; %d nodes ran, not %d", now->nodes.count, then->nodes.count);
    if (output)
        error_append(why, "; output '%s' differs", output->name);
    else
        error_append(why, same_outputs ? "; the outputs are the same" : "; an output is missing");
}

static lks_status open_model(const struct goldens *goldens, const struct golden *g, struct job *job,
                             lks_error *err)
{
    struct input_request first;
    TRY(observe_request(g->baseline->runs, g->folder, &job->arena, &first, err));
    if (goldens->model)
        return builtin_open(goldens->model, &first, &job->model, err);
    if (g->baseline->builtin)
        return builtin_load(g->baseline->model, &job->model, err);
    const char *path = observe_path(g->folder, g->baseline->model, &job->arena, err);
    if (path && examples_load_model(path, &first, &job->model, err) == LKS_OK)
        return LKS_OK;
    error_append(err, "; if the model has moved, name it after the baseline");
    return error_status(err);
}

static lks_status compare_run(const struct goldens *goldens, const struct golden *g,
                              struct job *job, lks_error *why, struct verdict *verdict,
                              lks_error *err)
{
    struct recording now = {0};
    TRY(open_model(goldens, g, job, err));
    TRY(explain_model(g->baseline, job, why, err));
    TRY(job_bind(job, err));
    TRY(observe_make_inputs(job, g->run, g->folder, err));
    TRY(observe_run(job, nullptr, &job->arena, &now, err));
    explain_run(g->run, &now, why);
    if (!why->message[0])
        return LKS_OK;
    verdict_fail(verdict, FAULT_WRONG, nullptr, "%s", why->message);
    const struct mark *node = first_change(&g->run->nodes, &now.nodes);
    if (node) {
        TEXT_ADD(verdict->failure.node, "%s", node->name);
        TEXT_ADD(verdict->failure.op, "%s", node->detail);
    }
    return LKS_OK;
}

static void examine_engine(const struct sitting *sitting, const struct golden *g,
                           const lks_model *model, const lks_tensor *inputs, void *note,
                           struct verdict *verdict)
{
    sitting_examine(sitting, &(struct paper){g->name, model, &inputs, 1, .note = note}, verdict);
    sitting_vouch(sitting, verdict);
}

/* What was recorded once could be run, so nothing here is a skip. */
static void verify_run(const struct goldens *goldens, const struct golden *g,
                       const struct sitting *sitting, void *note, struct verdict *verdict)
{
    struct job job = {0};
    lks_error why = {0}, err;
    if (compare_run(goldens, g, &job, &why, verdict, &err) != LKS_OK)
        verdict_fail(verdict, FAULT_ERROR, nullptr, "%s%s%s", why.message, joint(&why),
                     err.message);
    if (verdict->outcome != OUTCOME_FAILED)
        examine_engine(sitting, g, job.model, job.inputs, note, verdict);
    job_close(&job);
}

static void verify_case(const struct golden *g, const struct sitting *sitting, void *note,
                        struct verdict *verdict)
{
    struct catalog catalog = {0};
    struct specimen specimen = {0};
    struct marks now = {0};
    lks_error err;
    if (catalog_add_named(&catalog, g->generated->name, &err) != LKS_OK ||
        case_build(catalog.cases, 0, &specimen, &err) != LKS_OK ||
        observe_case(&specimen, nullptr, &catalog.arena, &now, &err) != LKS_OK)
        verdict_fail(verdict, FAULT_ERROR, nullptr, "%s", err.message);
    else if (strcmp(now.items[0].detail, g->generated->detail) != 0)
        verdict_fail(verdict, FAULT_WRONG, nullptr, "the case's model or inputs changed");
    else if (strcmp(now.items[0].digest, g->generated->digest) != 0)
        verdict_fail(verdict, FAULT_WRONG, nullptr,
                     "the case is as recorded, but the reference's results are not");
    else
        examine_engine(sitting, g, specimen.model, specimen.sets[0], note, verdict);
    lks_model_free(specimen.model);
    arena_free(&catalog.arena);
}

static const char *own_name(const struct golden *g)
{
    return g->run ? g->run->name : g->generated->name;
}

static const struct mark *result_in(const struct baseline *baseline, const struct golden *g)
{
    for (int i = 0; i < baseline->results.count; i++)
        if (strcmp(baseline->results.items[i].name, own_name(g)) == 0)
            return &baseline->results.items[i];
    return nullptr;
}

static double worst_of(const struct judgement *judgement)
{
    return fmax(judgement->nodes.worst, judgement->overall.worst);
}

/* The judge has found the results right, so other bits than were recorded are only drift. */
static void compare_result(const struct golden *g, const struct foreign *foreign,
                           struct verdict *verdict)
{
    const struct mark *then = result_in(g->baseline, g);
    if (!then) {
        if (foreign->stable)
            verdict_skip(verdict, &(lks_error){LKS_UNSUPPORTED, NO_RECORDED_BITS});
        return;
    }
    bool same = strcmp(then->digest, verdict->trials[0].digest.text) == 0;
    verdict->judgement.golden = same ? BITS_SAME : BITS_DRIFTED;
    if (same)
        return;
    char drift[sizeof verdict->message] = "";
    TEXT_ADD(drift, "accurate to %.2f yardsticks, but not the bits of %s, which were to %s",
             worst_of(&verdict->judgement), g->baseline->engine, then->detail);
    if (foreign->stable)
        verdict_fail(verdict, FAULT_VARIES, nullptr, "%s", drift);
    else
        TEXT_ADD(verdict->message, "%s", drift);
}

static void verify(const void *list, int index, const struct sitting *sitting, void *note,
                   struct verdict *verdict)
{
    const struct goldens *goldens = list;
    const struct golden *g = &goldens->items[index];
    if (g->run)
        verify_run(goldens, g, sitting, note, verdict);
    else
        verify_case(g, sitting, note, verdict);
    if (sitting->subject->foreign && verdict->outcome == OUTCOME_PASSED && !goldens->noting)
        compare_result(g, sitting->subject->foreign, verdict);
}

static const char *describe(const void *list, int index, const char **words)
{
    const struct goldens *goldens = list;
    const struct golden *g = &goldens->items[index];
    *words++ = g->selector;
    if (goldens->model)
        *words++ = goldens->model;
    *words++ = "--filter";
    *words = g->name;
    return g->name;
}

struct case_list goldens_list(const struct goldens *goldens)
{
    return (struct case_list){goldens, goldens->count, verify, describe};
}

lks_status goldens_note_results(struct goldens *goldens, const struct report *report,
                                const char *engine, struct baseline *baseline, lks_error *err)
{
    baseline->engine = engine;
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        if (e->outcome != OUTCOME_PASSED || !e->trial_count)
            continue;
        char accuracy[32] = "";
        struct digest digest = e->trials[0].digest;
        TEXT_ADD(accuracy, "%.2f", worst_of(&e->judgement));
        TRY(marks_add(&baseline->results, &goldens->arena, own_name(&goldens->items[e->order]),
                      accuracy, digest, strlen(digest.text), err));
    }
    return LKS_OK;
}

bool goldens_would_lose(const struct goldens *goldens, const struct report *report,
                        const struct baseline *old)
{
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++)
        if (e->outcome != OUTCOME_PASSED && !e->is_known && e->order < goldens->count &&
            result_in(old, &goldens->items[e->order]))
            return true;
    return false;
}

lks_status goldens_add(struct goldens *goldens, const struct baseline *baseline, const char *path,
                       struct filters *filters, lks_error *err)
{
    struct arena *arena = &goldens->arena;
    const char *file = path_name(path);
    /* Baselines in two folders may share a file name. */
    const char *inner = goldens->root ? path + strlen(goldens->root) : file;
    inner += strspn(inner, "/");
    size_t stem = strlen(inner);
    if (path_has_extension(file, BASELINE_EXTENSION))
        stem -= strlen(BASELINE_EXTENSION);
    struct golden g = {.selector = inner == file ? path : goldens->root, .baseline = baseline};
    g.folder = file == path ? "." : arena_string(arena, path, (size_t)(file - path - 1), err);
    for (int i = 0; i < baseline->run_count + baseline->cases.count; i++) {
        g.run = baseline->run_count ? &baseline->runs[i] : nullptr;
        g.generated = g.run ? nullptr : &baseline->cases.items[i];
        g.name = arena_format(arena, err, "%.*s/%s", (int)stem, inner, own_name(&g));
        if (!g.name || !g.folder)
            return error_status(err);
        if (!filters_admit(filters, g.name, false))
            continue;
        struct golden *added = ARENA_PUSH(arena, goldens->items, goldens->count, err);
        if (!added)
            return error_status(err);
        *added = g;
    }
    return LKS_OK;
}

lks_status goldens_find(struct goldens *goldens, const char *path, struct filters *filters,
                        lks_error *err)
{
    struct paths paths = {0};
    bool found = false;
    TRY(tree_list(path, &goldens->arena, &paths, err));
    bool is_folder = tree_is_folder(path);
    goldens->root = is_folder ? paths.items[0] : nullptr;
    for (int i = 0; i < paths.count; i++) {
        struct baseline *baseline;
        if (is_folder && !path_has_extension(paths.items[i], BASELINE_EXTENSION))
            continue;
        TRY(ARENA_NEW(&goldens->arena, baseline, 1, err));
        TRY(baseline_load(paths.items[i], &goldens->arena, baseline, err));
        TRY(goldens_add(goldens, baseline, paths.items[i], filters, err));
        found = true;
    }
    if (!found)
        return FAIL(err, LKS_INVALID,
                    "%s holds no *" BASELINE_EXTENSION "; 'golden record' makes one", path);
    return LKS_OK;
}
