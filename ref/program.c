#include "ref/program.h"

#include "model/formats/json_graph.h"

#include <string.h>

static lks_status refuse_gaps(struct program *program, lks_error *err)
{
    struct gap *gaps;
    int count;
    TRY(program_gaps(program->model, &program->arena, &gaps, &count, err));
    if (count == 0)
        return LKS_OK;
    error_set(err, LKS_UNSUPPORTED, "not supported:");
    for (int i = 0; i < count; i++) {
        error_append(err, "%s %s at '%s'", i ? ";" : "", gaps[i].what, gaps[i].first);
        if (gaps[i].count > 1)
            error_append(err, " and %d more", gaps[i].count - 1);
    }
    return LKS_UNSUPPORTED;
}

static int row_input_count(const struct op *op)
{
    int count = 0;
    while (count < MAX_OP_INPUTS && op->inputs[count].name)
        count++;
    return count;
}

const struct op_input *op_input_at(const struct op *op, int i)
{
    return &op->inputs[i < MAX_OP_INPUTS && op->inputs[i].name ? i : row_input_count(op) - 1];
}

unsigned binding_flags(const struct binding *binding, const struct node *node, int i)
{
    return i < node->input_count ? op_input_at(binding->row.f32, i)->flags : 0;
}

static lks_status check_ports(const struct op *op, const struct node *node, lks_error *err)
{
    int listed = row_input_count(op), most_outputs = op->outputs ? op->outputs : 1;
    bool variadic = listed && op->inputs[listed - 1].flags & VARIADIC;
    if (node->input_count > listed && !variadic)
        return FAIL(err, LKS_INVALID, "has %d inputs, and takes at most %d", node->input_count,
                    listed);
    for (int i = 0; i < listed || i < node->input_count; i++) {
        const struct op_input *input = op_input_at(op, i);
        bool absent = i >= node->input_count || node->inputs[i].value == NO_VALUE;
        bool may_be =
            input->flags & OPTIONAL && !(input->flags & VARIADIC && i < node->input_count);
        if (absent && !may_be)
            return FAIL(err, LKS_INVALID, "input %d (%s) is missing", i, input->name);
    }
    if (node->output_count == 0)
        return FAIL(err, LKS_INVALID, "has no output");
    if (most_outputs > 0 && node->output_count > most_outputs)
        return FAIL(err, LKS_INVALID, "has %d outputs, and gives at most %d", node->output_count,
                    most_outputs);
    return LKS_OK;
}

static bool is_list(enum attr_kind kind)
{
    return kind == ATTR_FLOATS || kind == ATTR_INTS || kind == ATTR_STRINGS;
}

/* Whole numbers serve where floats are wanted, and an empty list is of any kind. */
static lks_status give_attr(struct program *program, struct attr *slot, const struct attr *given,
                            lks_error *err)
{
    enum attr_kind wanted = slot->kind;
    if (slot->given)
        return FAIL(err, LKS_INVALID, "the attribute '%s' is given twice", given->name);
    *slot = *given;
    slot->kind = wanted;
    slot->given = true;
    if (given->kind == wanted || (is_list(wanted) && is_list(given->kind) && given->count == 0))
        return LKS_OK;
    if (given->kind == ATTR_INT && wanted == ATTR_FLOAT) {
        slot->f = (float)given->i;
        return LKS_OK;
    }
    if (given->kind != ATTR_INTS || wanted != ATTR_FLOATS)
        return FAIL(err, LKS_INVALID, "the attribute '%s' has the wrong type: %s, and not %s",
                    given->name, json_attr_tag(given->kind), json_attr_tag(wanted));
    float *floats;
    TRY(ARENA_NEW(&program->arena, floats, given->count, err));
    for (int i = 0; i < given->count; i++)
        floats[i] = (float)given->ints[i];
    slot->floats = floats;
    return LKS_OK;
}

static lks_status bind_node(struct program *program, const struct node *node, lks_error *err)
{
    struct binding *binding = &program->bindings[node->id];
    binding->row = op_lookup(node->domain, node->op, node->opset);
    const struct op *op = binding->row.f32;
    TRY(check_ports(op, node, err));

    int count = 0;
    while (count < MAX_OP_ATTRS && op->attrs[count].name)
        count++;
    struct attr *attrs;
    TRY(ARENA_NEW(&program->arena, attrs, count, err));
    binding->attrs = memcpy(attrs, op->attrs, (size_t)count * sizeof *attrs);
    for (int i = 0; i < node->attr_count; i++) {
        const struct attr *given = &node->attrs[i];
        int at = 0;
        while (at < count && strcmp(attrs[at].name, given->name) != 0)
            at++;
        if (at < count)
            TRY(give_attr(program, &attrs[at], given, err));
        else if (given->name[0] != '_') /* exporters' private notes */
            return FAIL(err, LKS_INVALID, "there is no attribute '%s' in opset %d", given->name,
                        node->opset);
    }
    for (int i = 0; i < count; i++)
        if (op->attrs[i].required && !attrs[i].given)
            return FAIL(err, LKS_INVALID, "the attribute '%s' is missing", attrs[i].name);
    return LKS_OK;
}

static void trace_origins(struct program *program, const struct graph *graph)
{
    for (int i = 0; i < graph->input_count; i++)
        program->values[graph->inputs[i].value].origin = FROM_DATA;
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        struct binding *binding = &program->bindings[node->id];
        for (int i = 0; i < node_read_count(node); i++) {
            int value = node_read(node, i);
            enum origin origin = value == NO_VALUE ? FROM_WEIGHTS : program->values[value].origin;
            if (origin == FROM_DATA && binding_flags(binding, node, i) & SHAPE_ONLY)
                origin = FROM_SHAPES;
            if (origin > binding->origin)
                binding->origin = origin;
        }
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i].value != NO_VALUE)
                program->values[node->outputs[i].value].origin = binding->origin;
    }
}

static void use(struct value_facts *facts, const struct node *node)
{
    if (!facts->used)
        facts->last_use = node;
    facts->used = true;
}

static void trace_node_uses(struct program *program, const struct node *node)
{
    struct binding *binding = &program->bindings[node->id];
    binding->shaping = !binding->row.f32->shape;
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i].value == NO_VALUE)
            continue;
        struct value_facts *facts = &program->values[node->outputs[i].value];
        binding->needed |= facts->used;
        binding->shaping |= facts->shaping;
        if (!facts->used)
            facts->last_use = node;
    }
    for (int i = 0; binding->needed && i < node_read_count(node); i++) {
        if (node_read(node, i) == NO_VALUE)
            continue;
        struct value_facts *facts = &program->values[node_read(node, i)];
        unsigned flags = binding_flags(binding, node, i);
        use(facts, node);
        facts->shaping |= flags & SHAPING || (binding->shaping && !(flags & SHAPE_ONLY));
    }
}

/* An outer graph goes first, so a subgraph finds the values that it captures already in use. */
static void trace_uses(struct program *program, const struct graph *graph)
{
    for (int i = 0; i < graph->output_count; i++)
        use(&program->values[graph->outputs[i].value], nullptr);
    for (int n = graph->node_count - 1; n >= 0; n--)
        trace_node_uses(program, &graph->nodes[n]);
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        for (int i = 0; program->bindings[node->id].needed && i < node->attr_count; i++)
            if (node->attrs[i].kind == ATTR_GRAPH)
                trace_uses(program, node->attrs[i].graph);
    }
}

static lks_status build(struct program *program, lks_error *err)
{
    const lks_model *model = program->model;
    TRY(refuse_gaps(program, err));
    TRY(ARENA_NEW(&program->arena, program->bindings, model->node_count, err));
    TRY(ARENA_NEW(&program->arena, program->values, model->value_count, err));
    for (int id = 0; id < model->node_count; id++) {
        if (bind_node(program, model->nodes[id], err) != LKS_OK) {
            node_blame(model->nodes[id], err);
            return error_status(err);
        }
    }
    trace_origins(program, &model->graph);
    trace_uses(program, &model->graph);
    return LKS_OK;
}

lks_status program_create(struct program *program, const lks_model *model, lks_error *err)
{
    *program = (struct program){.model = model};
    lks_status status = build(program, err);
    if (status != LKS_OK) {
        error_prefix(err, "%s", model->name);
        program_free(program);
    }
    return status;
}

void program_free(struct program *program)
{
    arena_free(&program->arena);
}
