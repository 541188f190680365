/* The catalogue's whole engines: the reference behind the protocol, with the argument's fault. */
#include "conformance/engines/server.h"
#include "conformance/outputs.h"
#include "model/formats/external.h"
#include "model/formats/onnx.h"
#include "ref/interpreter.h"
#include "tests/catalog/entries.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define LEAK_BYTES ((size_t)24 << 20)

static enum entry_id chosen;
static int replies;

static bool is_output(const lks_model *model, int value)
{
    for (int o = 0; o < model->graph.output_count; o++)
        if (model->graph.outputs[o].value == value)
            return true;
    return false;
}

/* The node's first input, if that is a float32 value which the engine thinks nobody else sees. */
static lks_tensor *private_input(const struct frame *frame, const struct node *node)
{
    const lks_model *model = frame->program->model;
    int value = node->input_count ? node->inputs[0].value : NO_VALUE;
    bool is_private = value != NO_VALUE && model->values[value].producer &&
                      !is_output(model, value) && frame->values[value].dtype == LKS_FLOAT32;
    return is_private ? &frame->values[value] : nullptr;
}

static lks_status evaluate(void *, struct frame *frame, const struct node *node, lks_error *err)
{
    const lks_tensor *x = private_input(frame, node);
    if (chosen == pad_folded_into_max_pool && x && strcmp(node->op, "MaxPool") == 0 &&
        strcmp(frame->program->model->values[node->inputs[0].value].producer->op, "Pad") == 0)
        for (int64_t i = 0; i < tensor_count(x); i++)
            if (tensor_double(x, i) == 0)
                tensor_set_double(x, i, -INFINITY);
    TRY(frame_run(frame, node, err));
    const lks_tensor *y = &frame->values[node->outputs[0].value];
    bool in_place = (chosen == relu_in_place && strcmp(node->op, "Relu") == 0) ||
                    (chosen == buffer_reused_early && strcmp(node->op, "Tanh") == 0);
    if (in_place && x)
        memcpy(x->data, y->data, lks_tensor_bytes(x));
    return LKS_OK;
}

static lks_status run(void *instance, const lks_tensor *inputs, lks_tensor *outputs, int,
                      const lks_run_options *options, lks_error *err)
{
    const lks_ref *ref = instance;
    const struct graph *graph = &ref->program.model->graph;
    static struct arena leaked;
    if (chosen == aborts_on_empty_tensor && graph->input_count && tensor_count(inputs) == 0) {
        fputs("empty tensor\n", stderr);
        abort();
    }
    if (chosen == chatty)
        dprintf(replies, "@lock running with %d inputs\nno end of line", graph->input_count);
    void *leak =
        chosen == memory_grows_each_run ? arena_alloc(&leaked, LEAK_BYTES, 1, err) : nullptr;
    if (leak)
        memset(leak, 1, LEAK_BYTES);
    tensors_free(outputs, graph->output_count);
    return ref_run(ref, inputs, outputs, options, &(struct observer){.evaluate = evaluate}, err);
}

/* A node that comes before the one that it reads finds the first input in that one's buffer. */
static void misread_order(const struct graph *graph)
{
    for (int n = 0; n < graph->node_count; n++)
        for (int later = n + 1; later < graph->node_count; later++)
            if (strcmp(graph->nodes[n].inputs[0].name, graph->nodes[later].outputs[0].name) == 0)
                graph->nodes[n].inputs[0].name = graph->inputs[0].name;
}

static lks_status load(const char *path, lks_model **made, lks_error *err)
{
    const struct mapped_file *file;
    TRY(model_create(path, made, err));
    lks_model *model = *made;
    TRY(model_map_file(model, path, &file, err));
    TRY(onnx_read_model((struct span){file->bytes, file->size}, path, model, err));
    if (chosen == nodes_run_in_file_order)
        misread_order(&model->graph);
    for (int w = 0; chosen == external_offset_ignored && w < model->graph.weight_count; w++)
        if (model->source_count)
            model->graph.weights[w].bytes = model->sources[0].bytes;
    return model_link(model, err);
}

int main(int argc, char **argv)
{
    struct subject subject = ref_subject;
    lks_error err;
    subject.run = run;
    replies = dup(STDOUT_FILENO);
    chosen = argc == 2 ? entry_named(argv[1]) : ENTRY_COUNT;
    struct server server = {&subject, .arithmetic = "plain", .description = "catalogue",
                            .load = load};
    return chosen == ENTRY_COUNT || server_run(&server, &err) != LKS_OK;
}
