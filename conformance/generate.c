#include "conformance/generate.h"

#include "conformance/roles.h"
#include "model/attrs.h"
#include "model/system.h"

#include <string.h>

#define SEQUENCE_ITEMS 3

/* Whether the node's output holds only values of its first input. */
static bool carries_values(const struct node *node)
{
    static const char *const ops[] = {"Identity",  "Cast",   "Reshape", "Flatten", "Squeeze",
                                      "Unsqueeze", "Expand", "Slice",   "Tile",    "Transpose",
                                      "Concat",    "Gather", "Split",   "Pad"};
    for (int i = 0; i < COUNT_OF(ops); i++)
        if (strcmp(node->op, ops[i]) == 0)
            return true;
    return false;
}

/* The length of the axis that the node's second input indexes, or 0 if it indexes nothing known. */
static int64_t indexed_length(const lks_ref *ref, const struct node *node, const lks_tensor *shapes)
{
    bool is_loss = strstr(node->op, "Loss") != nullptr;
    if (node->input_count < 2 || node->inputs[0].value == NO_VALUE ||
        !(is_loss || strstr(node->op, "Gather") || strstr(node->op, "Scatter")))
        return 0;
    const struct weight *weight = ref->program.model->values[node->inputs[0].value].weight;
    const lks_tensor *table = weight ? &weight->shape : &shapes[node->inputs[0].value];
    const struct attr *given = node_attr(node, "axis");
    int64_t axis = given ? given->i : is_loss, shortest = 0;
    for (int d = 0; d < table->rank; d++) {
        bool indexed = strstr(node->op, "ND") || d == axis || d - table->rank == axis;
        if (indexed && (!shortest || table->dims[d] < shortest))
            shortest = table->dims[d];
    }
    return shortest;
}

/* For each value, the length of the shortest table that its elements go on to index, or 0. */
static lks_status find_tables(const lks_ref *ref, const lks_tensor *inputs, struct arena *arena,
                              int64_t **tables, lks_error *err)
{
    const lks_model *model = ref->program.model;
    lks_tensor *shapes;
    TRY(ARENA_NEW(arena, shapes, model->value_count, err));
    TRY(ARENA_NEW(arena, *tables, model->value_count, err));
    size_t peak;
    /* The run itself will report shapes that do not fit. */
    if (ref_forecast(ref, inputs, shapes, &peak, err) == LKS_RESOURCES)
        return LKS_RESOURCES;
    for (int n = model->node_count - 1; n >= 0; n--) {
        const struct node *node = model->nodes[n];
        int64_t limits[2] = {0, indexed_length(ref, node, shapes)};
        if (node->output_count && node->outputs[0].value != NO_VALUE && carries_values(node))
            limits[0] = (*tables)[node->outputs[0].value];
        for (int i = 0; i < 2 && i < node->input_count; i++) {
            int value = node->inputs[i].value;
            if (value != NO_VALUE && limits[i] > 0 &&
                (!(*tables)[value] || limits[i] < (*tables)[value]))
                (*tables)[value] = limits[i];
        }
    }
    return LKS_OK;
}

/* How many tokens precede the new ones: the length of a self-attention cache among the inputs. */
static int64_t past_length(const struct graph *graph, const lks_tensor *inputs)
{
    for (int i = 0; i < graph->input_count; i++)
        if (inputs[i].rank >= 3 && name_mentions(graph->inputs[i].name, "past") &&
            !name_mentions(graph->inputs[i].name, "encoder") &&
            graph->inputs[i].type.dims[inputs[i].rank - 2] < 0)
            return inputs[i].dims[inputs[i].rank - 2];
    return 0;
}

static struct seeded float_range(const struct terminal *input, const lks_tensor *t, bool shaping)
{
    int axis;
    bool is_picture = picture_axis(input, &axis);
    if (shaping || (!is_picture && name_mentions(input->name, "mask")))
        return (struct seeded){.low = 1, .high = 1};
    if (name_mentions(input->name, "scale|var") || !dtype_traits(t->dtype)->is_signed)
        return (struct seeded){.low = 0.25, .high = 1};
    return (struct seeded){.low = is_picture ? 0 : -1, .high = 1};
}

static struct seeded integer_range(const struct terminal *input, const lks_tensor *t, bool shaping,
                                   int64_t table)
{
    if (table)
        return (struct seeded){.high = (double)min64(table - 1, dtype_max(t->dtype))};
    if (name_mentions(input->name, "use_cache|token_type|segment"))
        return (struct seeded){0};
    if (shaping || name_mentions(input->name, "mask|len"))
        return (struct seeded){.low = 1, .high = 1};
    if (dtype_size(t->dtype) == 1)
        return (struct seeded){.low = (double)dtype_min(t->dtype),
                               .high = (double)dtype_max(t->dtype)};
    /* Small enough for any vocabulary, and never a zero divisor. */
    return (struct seeded){.low = 1, .high = 9};
}

struct generator {
    const lks_ref *ref;
    uint64_t seed;
    const int64_t *tables;
    int64_t past;
};

static lks_status fill(const struct generator *g, const struct terminal *input, uint64_t seed,
                       lks_tensor *t, lks_error *err)
{
    TRY(tensor_validate(t, err));
    if (lks_tensor_bytes(t) > (1 << 24) && lks_tensor_bytes(t) > system_available_memory())
        return FAIL(err, LKS_LIMIT, "%s needs %s, more than is available", tensor_text(t).text,
                    size_text(lks_tensor_bytes(t)).text);
    TRY(tensor_allocate(t, nullptr, err));
    bool is_float = dtype_is_float(t->dtype);
    bool shaping = g->ref->program.values[input->value].shaping;
    int64_t table = g->tables ? g->tables[input->value] : 0;
    if (!is_float && t->rank > 0 && name_mentions(input->name, "position")) {
        for (int64_t i = 0; i < tensor_count(t); i++)
            tensor_set_int(t, i, g->past + i % t->dims[t->rank - 1]);
        return LKS_OK;
    }
    struct seeded range = is_float && !table ? float_range(input, t, shaping)
                          : is_float         ? (struct seeded){.high = (double)(table - 1)}
                                             : integer_range(input, t, shaping, table);
    range.seed = seed;
    seeded_fill(&range, t);
    return LKS_OK;
}

static lks_status generate(const struct generator *g, int index, lks_tensor *t, lks_error *err)
{
    const struct terminal *input = &g->ref->program.model->graph.inputs[index];
    uint64_t seed = random_at(g->seed, (uint64_t)index);
    if (!input->type.sequence)
        return fill(g, input, seed, t, err);
    lks_tensor item = *t;
    *t = (lks_tensor){item.dtype, 1, {SEQUENCE_ITEMS}, .kind = LKS_SEQUENCE};
    TRY(tensor_allocate(t, nullptr, err));
    lks_tensor *items = t->data;
    for (int i = 0; i < SEQUENCE_ITEMS; i++) {
        items[i] = item;
        TRY(fill(g, input, random_at(seed, (uint64_t)i), &items[i], err));
    }
    return LKS_OK;
}

static lks_status generate_some(const struct generator *g, bool shaping_only, lks_tensor *inputs,
                                lks_error *err)
{
    const struct graph *graph = &g->ref->program.model->graph;
    for (int i = 0; i < graph->input_count; i++) {
        const struct terminal *input = &graph->inputs[i];
        bool shaping = g->ref->program.values[input->value].shaping || input->type.sequence;
        if (inputs[i].data || inputs[i].kind != LKS_TENSOR || (shaping_only && !shaping))
            continue;
        if (generate(g, i, &inputs[i], err) != LKS_OK) {
            error_prefix(err, "input '%s'", input->name);
            return error_status(err);
        }
    }
    return LKS_OK;
}

lks_status generate_values(const lks_ref *ref, uint64_t seed, bool shaping_only, lks_tensor *inputs,
                           lks_error *err)
{
    struct generator g = {ref, seed, .past = past_length(&ref->program.model->graph, inputs)};
    struct arena arena = {0};
    int64_t *tables = nullptr;
    lks_status status = find_tables(ref, inputs, &arena, &tables, err);
    g.tables = tables;
    if (status == LKS_OK)
        status = generate_some(&g, shaping_only, inputs, err);
    arena_free(&arena);
    return status;
}
