#include "conformance/golden/observe.h"

#include "conformance/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define WHOLE 32
/* Enough where there are many marks, and none has to resist a forger. */
#define SHORT 16

lks_status observe_weights(const lks_model *model, struct arena *arena, struct marks *weights,
                           lks_error *err)
{
    for (int w = 0; w < model->graph.weight_count; w++) {
        const struct weight *weight = &model->graph.weights[w];
        TRY(marks_add(weights, arena, weight->name, "", weight_digest(weight), SHORT, err));
    }
    return LKS_OK;
}

const char *observe_path(const char *folder, const char *path, struct arena *arena, lks_error *err)
{
    return path[0] == '/' ? path : arena_format(arena, err, "%s/%s", folder, path);
}

lks_status observe_request(const struct recording *run, const char *folder, struct arena *arena,
                           struct input_request *request, lks_error *err)
{
    const char **files, **shapes;
    TRY(ARENA_NEW(arena, files, run->inputs.count, err));
    TRY(ARENA_NEW(arena, shapes, run->inputs.count, err));
    *request = (struct input_request){files, shapes, .size = run->size, .seed = run->seed};
    for (int i = 0; i < run->inputs.count; i++) {
        const struct mark *input = &run->inputs.items[i];
        const char *value =
            input->file[0] ? observe_path(folder, input->file, arena, err) : input->detail;
        const char *text = value ? arena_format(arena, err, "%s=%s", input->name, value) : nullptr;
        if (!text)
            return error_status(err);
        if (input->file[0])
            files[request->file_count++] = text;
        else if (input->detail[0])
            shapes[request->shape_count++] = text;
    }
    return LKS_OK;
}

lks_status observe_make_inputs(struct job *job, const struct recording *run, const char *folder,
                               lks_error *err)
{
    struct input_request request;
    TRY(observe_request(run, folder, &job->arena, &request, err));
    return inputs_make(job->ref, &request, job->inputs, err);
}

struct node_marks {
    struct arena *arena;
    struct marks *marks;
};

static lks_status mark_node(void *user, const struct node *node, const lks_tensor *outputs,
                            lks_error *err)
{
    const struct node_marks *nodes = user;
    return marks_add(nodes->marks, nodes->arena, node_label(node), node->op,
                     tensors_digest(outputs, node->output_count), SHORT, err);
}

/* Such as "1x3x8x8". */
static struct shape_text dims_text(const lks_tensor *t)
{
    struct shape_text dims = {""};
    for (int d = 0; t->kind == LKS_TENSOR && d < t->rank; d++)
        TEXT_ADD(dims.text, "%s%" PRId64, d ? "x" : "", t->dims[d]);
    return dims;
}

lks_status observe_run(struct job *job, const lks_stop *stop, struct arena *arena,
                       struct recording *run, lks_error *err)
{
    const struct graph *graph = &job->model->graph;
    struct observer observer = {mark_node, &(struct node_marks){arena, &run->nodes}};
    for (int i = 0; i < graph->input_count; i++)
        TRY(marks_add(&run->inputs, arena, graph->inputs[i].name, dims_text(&job->inputs[i]).text,
                      tensor_digest(&job->inputs[i]), WHOLE, err));
    TRY(ref_run(job->ref, job->inputs, job->outputs, &(lks_run_options){stop}, &observer, err));
    for (int o = 0; o < graph->output_count; o++)
        TRY(marks_add(&run->outputs, arena, graph->outputs[o].name,
                      tensor_text(&job->outputs[o]).text, tensor_digest(&job->outputs[o]), WHOLE,
                      err));
    tensors_free(job->outputs, graph->output_count);
    return LKS_OK;
}

/* Tells a case that was edited from one whose results changed. */
static struct digest source_digest(const struct specimen *specimen)
{
    struct digest parts[] = {model_digest(specimen->model),
                             tensors_digest(specimen->sets[0], specimen->model->graph.input_count)};
    struct digest source = {""};
    TEXT_ADD(source.text, "%08" PRIx32, (uint32_t)XXH3_64bits(parts, sizeof parts));
    return source;
}

lks_status observe_case(const struct specimen *specimen, const struct observer *observer,
                        struct arena *arena, struct marks *cases, lks_error *err)
{
    int count = specimen->model->graph.output_count;
    lks_tensor *outputs;
    lks_ref *ref;
    TRY(ARENA_NEW(&specimen->model->arena, outputs, count, err));
    TRY(lks_ref_create(specimen->model, 0, &ref, err));
    lks_status status = ref_run(ref, specimen->sets[0], outputs, nullptr, observer, err);
    if (status == LKS_OK)
        status = marks_add(cases, arena, specimen->model->name, source_digest(specimen).text,
                           tensors_digest(outputs, count), SHORT, err);
    tensors_free(outputs, count);
    lks_ref_free(ref);
    return status;
}
