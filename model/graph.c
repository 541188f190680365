#include "model/graph.h"

#include "model/system.h"

#include <string.h>

lks_status model_create(const char *name, lks_model **model, lks_error *err)
{
    *model = nullptr;
    TRY(system_check_processor(err));
    lks_model *m = memory_alloc(nullptr, 1, sizeof *m, err);
    if (!m)
        return error_status(err);
    *m = (lks_model){.graph.name = ""};
    m->name = arena_string(&m->arena, name, strlen(name), err);
    if (!m->name) {
        lks_model_free(m);
        return error_status(err);
    }
    *model = m;
    return LKS_OK;
}

void lks_model_free(lks_model *model)
{
    if (!model)
        return;
    for (int i = model->cleanup_count - 1; i >= 0; i--)
        if (model->cleanups[i].run)
            model->cleanups[i].run(model->cleanups[i].resource);
    arena_free(&model->arena);
    memory_free(model);
}

lks_status model_with_outputs(const lks_model *model, const int *values, int count,
                              lks_model **view, lks_error *err)
{
    *view = nullptr;
    lks_model *m = memory_alloc(nullptr, 1, sizeof *m, err);
    if (!m)
        return error_status(err);
    *m = *model;
    m->arena = (struct arena){0};
    m->cleanup_count = m->source_count = 0;
    m->graph.output_count = count;
    if (ARENA_NEW(&m->arena, m->graph.outputs, count, err) != LKS_OK) {
        lks_model_free(m);
        return error_status(err);
    }
    for (int i = 0; i < count; i++)
        m->graph.outputs[i] =
            (struct terminal){model->values[values[i]].name, {.rank = -1}, values[i]};
    *view = m;
    return LKS_OK;
}

static bool fits_type(const lks_tensor *t, const lks_type *type)
{
    if (type->dtype != LKS_UNDEFINED && t->dtype != type->dtype)
        return false;
    if (type->rank >= 0 && t->rank != type->rank)
        return false;
    for (int d = 0; d < type->rank; d++)
        if (type->dims[d] >= 0 && t->dims[d] != type->dims[d])
            return false;
    return true;
}

static lks_status check_input(const lks_tensor *t, const lks_type *type, lks_error *err)
{
    TRY(tensor_validate(t, err));
    bool fits = t->kind == LKS_NONE       ? type->optional
                : t->kind == LKS_SEQUENCE ? type->sequence
                                          : !type->sequence && fits_type(t, type);
    if (!fits)
        return FAIL(err, LKS_INVALID, "got %s, but the model takes %s", tensor_text(t).text,
                    type_text(type).text);
    if (t->kind == LKS_TENSOR && (uintptr_t)t->data % dtype_size(t->dtype) != 0)
        return FAIL(err, LKS_INVALID, "its data is not aligned to the element size");
    /* Exporters declare the shape of one item for sequences whose items differ. */
    const lks_type item_type = {.dtype = t->dtype, .rank = -1};
    for (int64_t i = 0; t->kind == LKS_SEQUENCE && t->data && i < t->dims[0]; i++) {
        const lks_tensor *item = (const lks_tensor *)t->data + i;
        TRY(check_input(item, &item_type, err));
        if (!item->data && lks_tensor_bytes(item))
            return FAIL(err, LKS_INVALID, "an item of the sequence has no data");
    }
    return LKS_OK;
}

lks_status model_check_inputs(const lks_model *model, const lks_tensor *inputs, lks_error *err)
{
    for (int i = 0; i < model->graph.input_count; i++) {
        const struct terminal *input = &model->graph.inputs[i];
        if (check_input(&inputs[i], &input->type, err) != LKS_OK) {
            error_prefix(err, "input '%s'", input->name);
            return error_status(err);
        }
    }
    return LKS_OK;
}

lks_status model_check_data(const lks_model *model, const lks_tensor *inputs, lks_error *err)
{
    TRY(model_check_inputs(model, inputs, err));
    for (int i = 0; i < model->graph.input_count; i++)
        if (!inputs[i].data && lks_tensor_bytes(&inputs[i]))
            return FAIL(err, LKS_INVALID, "input '%s' has no data", model->graph.inputs[i].name);
    return LKS_OK;
}

int lks_model_input_count(const lks_model *model)
{
    return model->graph.input_count;
}

int lks_model_output_count(const lks_model *model)
{
    return model->graph.output_count;
}

const char *lks_model_input_name(const lks_model *model, int index)
{
    return model->graph.inputs[index].name;
}

const char *lks_model_output_name(const lks_model *model, int index)
{
    return model->graph.outputs[index].name;
}

const lks_type *lks_model_input_type(const lks_model *model, int index)
{
    return &model->graph.inputs[index].type;
}

const lks_type *lks_model_output_type(const lks_model *model, int index)
{
    return &model->graph.outputs[index].type;
}

const char *node_label(const struct node *node)
{
    const char *label = node->name ? node->name : "";
    for (int i = 0; !*label && i < node->output_count; i++)
        label = node->outputs[i].name;
    return label;
}

void node_blame(const struct node *node, lks_error *err)
{
    error_prefix(err, "node '%s' (%s)", node_label(node), node->op);
}
