#include "conformance/judge/operands.h"

bool node_has_subgraph(const struct node *node)
{
    for (int a = 0; a < node->attr_count; a++)
        if (node->attrs[a].kind == ATTR_GRAPH)
            return true;
    return false;
}

static int count_attrs(const struct op *op)
{
    int count = 0;
    while (count < MAX_OP_ATTRS && op->attrs[count].name)
        count++;
    return count;
}

const struct attr *operands_attr(const struct operands *o, const char *name)
{
    return attr_find(&(struct call){.op = o->binding.row.f32, .attrs = o->binding.attrs}, name);
}

int64_t operands_item(const struct operands *o, const char *name, int i, int64_t absent)
{
    const struct attr *attr = operands_attr(o, name);
    return attr && i < attr->count ? attr->ints[i] : absent;
}

bool operands_say(const struct operands *o, const char *name, const char *text)
{
    const struct attr *attr = operands_attr(o, name);
    return attr && attr->s && strcmp(attr->s, text) == 0;
}

static bool is_computed_on(const struct operands *o, int i, uint32_t set)
{
    return i < o->node->input_count && o->in[i].kind == LKS_TENSOR &&
           dtype_in(o->in[i].dtype, set) &&
           !(op_input_at(o->binding.row.f32, i)->flags & SHAPE_ONLY) &&
           (!(op_input_at(o->binding.row.f32, i)->flags & SHAPING) ||
            (i == 0 && !operands_are(o, "Range")));
}

bool operands_is_float(const struct operands *o, int i)
{
    return is_computed_on(o, i, FLOATS | TINY_FLOATS);
}

lks_status operands_copy(const struct operands *o, struct operands *copy)
{
    struct operands made = *o;
    struct attr *attrs;
    int attr_count = count_attrs(o->binding.row.f32);
    TRY(ARENA_NEW(o->arena, made.in, o->node->input_count, o->err));
    TRY(ARENA_NEW(o->arena, attrs, MAX_OP_ATTRS, o->err));
    for (int i = 0; i < o->node->input_count; i++)
        made.in[i] = o->in[i];
    for (int a = 0; a < attr_count; a++)
        attrs[a] = o->binding.attrs[a];
    made.binding.attrs = attrs;
    *copy = made;
    return LKS_OK;
}

lks_status operands_change(struct operands *o, int i, lks_dtype dtype, const struct change *change)
{
    const lks_tensor from = o->in[i];
    lks_tensor to = tensor_like(&from, dtype);
    int64_t count = tensor_count(&from);
    if (!(to.data = arena_alloc(o->arena, (size_t)count, dtype_size(dtype), o->err)))
        return error_status(o->err);
    for (int64_t e = 0; e < count; e++) {
        double x = change ? change->apply(change, number_at(&from, e), e) : number_at(&from, e);
        if (dtype == LKS_FLOAT32)
            ((float *)to.data)[e] = (float)x;
        else if (dtype == LKS_FLOAT64)
            ((double *)to.data)[e] = x;
        else
            tensor_set_double(&to, e, x);
    }
    o->in[i] = to;
    return LKS_OK;
}

lks_status operands_changed(const struct operands *o, const struct change *change,
                            struct operands *copy)
{
    TRY(operands_copy(o, copy));
    for (int i = 0; i < copy->node->input_count; i++)
        if (operands_is_float(copy, i))
            TRY(operands_change(copy, i, copy->in[i].dtype, change));
    return LKS_OK;
}

lks_status operands_widened(const struct operands *o, uint32_t set, lks_dtype dtype,
                            struct operands *copy)
{
    TRY(operands_copy(o, copy));
    for (int i = 0; i < copy->node->input_count; i++)
        if (is_computed_on(copy, i, set & ~TYPE(dtype)) &&
            dtype_in(dtype, op_input_at(copy->binding.row.f32, i)->types))
            TRY(operands_change(copy, i, dtype, nullptr));
    return LKS_OK;
}

lks_status tensor_keep(const lks_tensor *t, struct arena *arena, lks_tensor *kept, lks_error *err)
{
    *kept = tensor_borrow(t);
    if (t->kind == LKS_NONE || !t->data)
        return LKS_OK;
    if (!(kept->data = arena_alloc(arena, lks_tensor_bytes(t), 1, err)))
        return error_status(err);
    if (t->kind == LKS_TENSOR)
        memcpy(kept->data, t->data, lks_tensor_bytes(t));
    for (int64_t i = 0; t->kind == LKS_SEQUENCE && i < t->dims[0]; i++)
        TRY(tensor_keep((const lks_tensor *)t->data + i, arena, (lks_tensor *)kept->data + i, err));
    return LKS_OK;
}

/* The node is the whole of a model in which each port has a value of its own. */
lks_status operands_evaluate(const struct operands *o, lks_tensor **outputs)
{
    struct node node = *o->node;
    struct binding binding = o->binding;
    lks_model model = {.value_count = node.input_count + node.output_count};
    struct program program = {.model = &model, .bindings = &binding};
    struct memory memory = {0};
    struct frame frame = {&program, &memory};
    TRY(ARENA_NEW(o->arena, model.values, model.value_count, o->err));
    TRY(ARENA_NEW(o->arena, frame.values, model.value_count, o->err));
    TRY(ARENA_NEW(o->arena, node.inputs, model.value_count, o->err));
    TRY(ARENA_NEW(o->arena, *outputs, node.output_count, o->err));
    node.id = 0;
    node.outputs = node.inputs + node.input_count;
    for (int v = 0; v < model.value_count; v++) {
        bool is_input = v < node.input_count;
        node.inputs[v] = is_input ? o->node->inputs[v] : o->node->outputs[v - node.input_count];
        if (node.inputs[v].value != NO_VALUE)
            node.inputs[v].value = v;
        if (is_input)
            frame.values[v] = tensor_borrow(&o->in[v]);
    }
    lks_status status = frame_run(&frame, &node, o->err);
    for (int i = 0; status == LKS_OK && i < node.output_count; i++)
        status = tensor_keep(&frame.values[node.input_count + i], o->arena, &(*outputs)[i], o->err);
    tensors_free(frame.values, model.value_count);
    return status;
}

lks_status operands_try(const struct operands *o, lks_tensor **outputs)
{
    lks_status status = operands_evaluate(o, outputs);
    if (status != LKS_INVALID && status != LKS_UNSUPPORTED)
        return status;
    *outputs = nullptr;
    return LKS_OK;
}
