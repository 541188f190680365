#include "conformance/golden/operators.h"

#include "conformance/generator/catalog.h"
#include "conformance/golden/observe.h"
#include "conformance/text.h"

#include <math.h>
#include <string.h>

/* More distinct values than this add nothing, so the first case that has them wins. */
#define ENOUGH_VALUES 64
/* Larger graphs are about the engine, and say nothing new about a row. */
#define MOST_NODES 8
#define FAR 16

struct pick {
    int score, mark;
};

/* What sets a node's input apart. */
struct flavour {
    lks_dtype dtype;
    const char *range;
};

struct picker {
    struct arena arena;
    struct names features; /* into `picks` */
    struct pick *picks;
    int pick_count;
    struct marks marks; /* of every case so far */
    const struct specimen *specimen;
    struct flavour *flavours; /* of the current case's values */
};

static int distinct_values(const lks_tensor *t)
{
    double seen[ENOUGH_VALUES];
    int count = 0;
    if (t->kind != LKS_TENSOR || !t->data)
        return t->kind == LKS_SEQUENCE ? (int)t->dims[0] : 0;
    for (int64_t i = 0; i < tensor_count(t) && count < ENOUGH_VALUES; i++) {
        int k = 0;
        seen[count] = tensor_double(t, i);
        while (k < count && seen[k] != seen[count])
            k++;
        count += k == count && !isnan(seen[count]);
    }
    return count;
}

/* Elementary functions take other paths far from zero, and on values that are not finite. */
static struct flavour flavour_of(const lks_tensor *t)
{
    struct flavour flavour = {t->dtype, ""};
    if (t->kind != LKS_TENSOR || !t->data || (t->dtype != LKS_FLOAT32 && t->dtype != LKS_FLOAT64))
        return flavour;
    bool far = false;
    for (int64_t i = 0; i < tensor_count(t); i++) {
        if (!isfinite(tensor_double(t, i)))
            return (struct flavour){t->dtype, "special"};
        far |= fabs(tensor_double(t, i)) > FAR;
    }
    return far ? (struct flavour){t->dtype, "far"} : flavour;
}

static lks_status offer(struct picker *p, const struct node *node, const char *aspect,
                        const char *value, int score, lks_error *err)
{
    char feature[256] = "";
    TEXT_ADD(feature, "%s %d %s %s", node->op,
             op_lookup(node->domain, node->op, node->opset).f32->since, aspect, value);
    int index = names_get(&p->features, feature);
    if (index < 0) {
        const char *kept = arena_string(&p->arena, feature, strlen(feature), err);
        index = p->pick_count;
        if (!kept || !ARENA_PUSH(&p->arena, p->picks, p->pick_count, err))
            return error_status(err);
        TRY(names_put(&p->features, &p->arena, kept, index, err));
    }
    if (score + 1 > p->picks[index].score)
        p->picks[index] = (struct pick){score + 1, p->marks.count};
    return LKS_OK;
}

static struct flavour first_input(const struct picker *p, const struct node *node)
{
    int value = node->input_count ? node->inputs[0].value : NO_VALUE;
    if (value == NO_VALUE)
        return (struct flavour){LKS_UNDEFINED, ""};
    const struct weight *weight = p->specimen->model->values[value].weight;
    return weight ? flavour_of(&weight->shape) : p->flavours[value];
}

static lks_status offer_node(void *user, const struct node *node, const lks_tensor *outputs,
                             lks_error *err)
{
    struct picker *p = user;
    struct flavour input = first_input(p, node);
    int score = distinct_values(&outputs[0]) * MOST_NODES / p->specimen->model->graph.node_count;
    for (int o = 0; o < node->output_count; o++)
        if (node->outputs[o].value != NO_VALUE)
            p->flavours[node->outputs[o].value] = flavour_of(&outputs[o]);
    TRY(offer(p, node, lks_dtype_name(input.dtype), input.range, score, err));
    TRY(offer(p, node, "to", lks_dtype_name(outputs[0].dtype), score, err));
    for (int a = 0; a < node->attr_count; a++) {
        const struct attr *attr = &node->attrs[a];
        const char *mode = attr->kind == ATTR_STRING                ? attr->s
                           : attr->kind == ATTR_INT && attr->i == 0 ? "0"
                                                                    : "";
        TRY(offer(p, node, attr->name, mode, score, err));
    }
    return LKS_OK;
}

static lks_status offer_case(struct picker *p, struct arena *arena, lks_error *err)
{
    lks_model *model = p->specimen->model;
    if (model->graph.node_count > MOST_NODES)
        return LKS_OK;
    TRY(ARENA_NEW(&model->arena, p->flavours, model->value_count, err));
    for (int i = 0; i < model->graph.input_count; i++)
        p->flavours[model->graph.inputs[i].value] = flavour_of(&p->specimen->sets[0][i]);
    return observe_case(p->specimen, &(struct observer){offer_node, p}, arena, &p->marks, err);
}

static lks_status offer_all(struct picker *p, const struct catalog *catalog, const lks_stop *stop,
                            struct arena *arena, lks_error *err)
{
    struct watch watch = watch_start(&(lks_run_options){stop});
    for (int i = 0; i < catalog->count; i++) {
        const struct generated_case *c = &catalog->cases[i];
        struct specimen specimen;
        TRY(watch_check(&watch, err));
        if (c->sweep->traits & (SWEEP_REFUSED | SWEEP_MODEL))
            continue;
        p->specimen = &specimen;
        lks_status status = case_build(c, 0, &specimen, err);
        if (status == LKS_OK)
            status = offer_case(p, arena, err);
        p->specimen = nullptr;
        lks_model_free(specimen.model);
        if (status != LKS_OK) {
            error_prefix(err, "%s", c->name);
            return status;
        }
    }
    return LKS_OK;
}

static lks_status keep_picked(struct picker *p, struct marks *kept, lks_error *err)
{
    bool *picked;
    TRY(ARENA_NEW(&p->arena, picked, p->marks.count, err));
    for (int i = 0; i < p->pick_count; i++)
        picked[p->picks[i].mark] = true;
    kept->items = p->marks.items;
    for (int m = 0; m < p->marks.count; m++)
        if (picked[m])
            kept->items[kept->count++] = p->marks.items[m];
    return LKS_OK;
}

lks_status record_operators(const lks_stop *stop, struct arena *arena, struct baseline *baseline,
                            lks_error *err)
{
    struct catalog catalog = {0};
    struct picker picker = {0};
    *baseline = (struct baseline){0};
    lks_status status = catalog_add_all(&catalog, false, err);
    if (status == LKS_OK)
        status = offer_all(&picker, &catalog, stop, arena, err);
    if (status == LKS_OK)
        status = keep_picked(&picker, &baseline->cases, err);
    arena_free(&picker.arena);
    arena_free(&catalog.arena);
    return status;
}
