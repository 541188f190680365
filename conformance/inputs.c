#include "conformance/inputs.h"

#include "conformance/dimensions.h"
#include "conformance/generate.h"
#include "conformance/roles.h"
#include "conformance/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Splits "NAME=VALUE" at the longest name that the model has, since either part may hold a '='. */
lks_status inputs_find(const struct graph *graph, const char *option, const char *text, int *index,
                       const char **value, lks_error *err)
{
    *value = nullptr;
    for (int i = 0; i < graph->input_count; i++) {
        size_t length = strlen(graph->inputs[i].name);
        if (strncmp(text, graph->inputs[i].name, length) == 0 && text[length] == '=' &&
            (!*value || text + length >= *value)) {
            *index = i;
            *value = text + length + 1;
        }
    }
    if (*value)
        return LKS_OK;
    if (graph->input_count == 1 && (!strchr(text, '=') || access(text, F_OK) == 0)) {
        *index = 0;
        *value = text;
        return LKS_OK;
    }
    error_set(err, LKS_INVALID, "%s %s names no input; the model has", option, text);
    for (int i = 0; i < graph->input_count; i++)
        error_append(err, "%s '%s'", i ? "," : "", graph->inputs[i].name);
    error_append(err, "%s", graph->input_count ? "" : " none");
    return LKS_INVALID;
}

/* A picture file is resized to the fixed sides of the type that it is read as. */
static lks_type type_at_size(const struct terminal *input, struct size size)
{
    lks_type type = input->type;
    int axis;
    if (size.width && picture_axis(input, &axis)) {
        type.dims[axis] = type.dims[axis] < 0 ? size.height : type.dims[axis];
        type.dims[axis + 1] = type.dims[axis + 1] < 0 ? size.width : type.dims[axis + 1];
    }
    return type;
}

static lks_status bind_files(const struct graph *graph, const struct input_request *request,
                             lks_tensor *inputs, lks_error *err)
{
    for (int f = 0; f < request->file_count; f++) {
        int i;
        const char *path;
        TRY(inputs_find(graph, "--input", request->files[f], &i, &path, err));
        if (inputs[i].rank >= 0)
            return FAIL(err, LKS_INVALID, "input '%s' is given twice", graph->inputs[i].name);
        lks_type type = type_at_size(&graph->inputs[i], request->size);
        if (lks_tensor_load(path, &type, &inputs[i], err) != LKS_OK) {
            error_prefix(err, "input '%s'", graph->inputs[i].name);
            return error_status(err);
        }
    }
    return LKS_OK;
}

static lks_status bind_shapes(const struct graph *graph, const struct input_request *request,
                              lks_tensor *inputs, lks_error *err)
{
    for (int s = 0; s < request->shape_count; s++) {
        int i;
        const char *text;
        TRY(inputs_find(graph, "--shape", request->shapes[s], &i, &text, err));
        if (inputs[i].rank >= 0)
            return FAIL(err, LKS_INVALID, "input '%s' is given twice", graph->inputs[i].name);
        inputs[i].rank = text[0] ? text_dims(text, inputs[i].dims, LKS_MAX_RANK) : 0;
        if (inputs[i].rank < 0)
            return FAIL(err, LKS_INVALID, "--shape %s: expected a shape such as 1x3x224x224",
                        request->shapes[s]);
        TRY(tensor_validate(&inputs[i], err));
    }
    return LKS_OK;
}

static lks_status bind(const lks_ref *ref, const struct input_request *request, bool shaping_only,
                       lks_tensor *inputs, lks_error *err)
{
    const lks_model *model = ref->program.model;
    TRY(bind_files(&model->graph, request, inputs, err));
    TRY(bind_shapes(&model->graph, request, inputs, err));
    TRY(dimensions_choose(ref, request, inputs, err));
    TRY(generate_values(ref, request->seed, shaping_only, inputs, err));
    return model_check_inputs(model, inputs, err);
}

static lks_status make(const lks_ref *ref, const struct input_request *request, bool shaping_only,
                       lks_tensor *inputs, lks_error *err)
{
    const struct graph *graph = &ref->program.model->graph;
    for (int i = 0; i < graph->input_count; i++) {
        lks_dtype dtype = graph->inputs[i].type.dtype;
        inputs[i] = (lks_tensor){dtype == LKS_UNDEFINED ? LKS_FLOAT32 : dtype, .rank = -1};
    }
    lks_status status = bind(ref, request, shaping_only, inputs, err);
    if (status != LKS_OK)
        tensors_free(inputs, graph->input_count);
    return status;
}

lks_status inputs_make(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                       lks_error *err)
{
    return make(ref, request, false, inputs, err);
}

lks_status inputs_shape(const lks_ref *ref, const struct input_request *request, lks_tensor *inputs,
                        lks_error *err)
{
    return make(ref, request, true, inputs, err);
}

/* How well an input tells one size of a model from another. */
static int label_merit(const struct terminal *input, const lks_tensor *t)
{
    int axis;
    bool dynamic = input->type.rank < 0;
    for (int d = input->type.rank > 1; d < input->type.rank; d++)
        dynamic |= input->type.dims[d] < 0;
    return t->rank < 1 ? 0 : 1 + picture_axis(input, &axis) + 2 * dynamic;
}

struct shape_text inputs_label(const lks_model *model, const lks_tensor *inputs)
{
    const struct terminal *declared = model->graph.inputs;
    if (model->graph.input_count == 0)
        return (struct shape_text){"none"};
    int best = 0, axis;
    for (int i = 1; i < model->graph.input_count; i++)
        if (label_merit(&declared[i], &inputs[i]) > label_merit(&declared[best], &inputs[best]))
            best = i;
    const lks_tensor *t = &inputs[best];
    if (t->kind == LKS_SEQUENCE && t->dims[0] > 0)
        t = t->data;
    struct shape_text label = {""};
    if (t->rank == declared[best].type.rank && picture_axis(&declared[best], &axis)) {
        TEXT_ADD(label.text, "%" PRId64 "x%" PRId64, t->dims[axis + 1], t->dims[axis]);
        return label;
    }
    TEXT_ADD(label.text, "[");
    for (int d = 0; d < t->rank; d++)
        TEXT_ADD(label.text, "%s%" PRId64, d ? "," : "", t->dims[d]);
    TEXT_ADD(label.text, "]");
    return label;
}
