#include "tests/support/planted.h"

#include "conformance/outputs.h"
#include "ref/interpreter.h"
#include "tests/support/models.h"

#include <stdlib.h>
#include <string.h>

#define MAX_OUTPUTS 64

static lks_status planted_open(const struct subject *subject, const struct setup *setup,
                               void **instance, lks_error *err)
{
    lks_ref *ref;
    TRY(lks_ref_create(setup->model, 0, &ref, err));
    struct planted *p = malloc(sizeof *p);
    if (!p)
        abort();
    *p = (struct planted){subject->state, *setup, ref};
    *instance = p;
    return LKS_OK;
}

static void announce_tasks(const struct planted *p, const struct node *node, const lks_tensor *t)
{
    for (int64_t channel = 0; p->setup.on_task && channel < t->dims[1]; channel++) {
        struct task_record record = {node, 100 + channel, t->rank};
        memcpy(record.hi, t->dims, sizeof record.hi);
        record.lo[1] = channel;
        record.hi[1] = channel + 1;
        p->setup.on_task(p->setup.user, &record);
    }
}

static lks_status on_node(void *user, const struct node *node, const lks_tensor *outputs,
                          lks_error *)
{
    struct planted *p = user;
    if (p->plant->node && strcmp(node_label(node), p->plant->node) == 0) {
        announce_tasks(p, node, &outputs[0]);
        p->plant->in_node(p, &outputs[0]);
    }
    return LKS_OK;
}

static lks_status planted_run(void *instance, const lks_tensor *inputs, lks_tensor *outputs,
                              int poison, const lks_run_options *options, lks_error *err)
{
    struct planted *p = instance;
    int count = p->setup.model->graph.output_count;
    lks_tensor results[MAX_OUTPUTS];
    p->poison = poison;
    p->inputs = inputs;
    p->outputs = outputs;
    TRY(ref_run(p->ref, inputs, results, options, &(struct observer){on_node, p}, err));
    lks_status status = p->plant->at_end ? p->plant->at_end(p, results, err) : LKS_OK;
    p->runs++;
    if (status == LKS_OK)
        return outputs_deliver(results, outputs, count, err);
    tensors_free(results, count);
    return status;
}

static void planted_close(void *instance)
{
    struct planted *p = instance;
    if (p->plant->at_close)
        p->plant->at_close(p);
    lks_ref_free(p->ref);
    free(p);
}

static struct node_report planted_node_report(void *, const struct node *)
{
    return (struct node_report){NODE_KERNEL, "planted"};
}

static size_t planted_peak_memory(void *instance)
{
    return ((struct planted *)instance)->plant->peak_memory;
}

static int planted_seams(void *instance, double *fractions, int)
{
    fractions[0] = ((struct planted *)instance)->plant->seam;
    return fractions[0] > 0;
}

struct subject planted_subject(const struct plant *plant)
{
    return (struct subject){.name = "planted",
                            .state = (void *)plant,
                            .tunable = true,
                            .open = planted_open,
                            .run = planted_run,
                            .close = planted_close,
                            .node_report = planted_node_report,
                            .peak_memory = planted_peak_memory,
                            .seams = planted_seams};
}

void flip_bit(const lks_tensor *t, int64_t i)
{
    *(unsigned char *)tensor_at(t, i) ^= 1;
}

/* Each node passes a change in the last bit on, so that a fault anywhere reaches the output. */
lks_model *chain_model(void)
{
    return model_from_text(
        "{'lockstep': 1, 'opset': 17,"
        " 'inputs': [{'name': 'x', 'type': 'float32', 'shape': ['n', 2, 'h', 'w']}],"
        " 'outputs': ['y'],"
        " 'weights': [{'name': 'w1', 'type': 'float32', 'shape': [4, 2, 3, 3], 'seed': 1,"
        "              'range': [-1, 1]},"
        "             {'name': 'w2', 'type': 'float32', 'shape': [4, 1, 1, 1],"
        "              'values': [1, 1, 1, 1]}],"
        " 'nodes': [{'op': 'Conv', 'name': 'conv1', 'inputs': ['x', 'w1'], 'outputs': ['c1'],"
        "            'attributes': {'pads': [1, 1, 1, 1]}},"
        "           {'op': 'Abs', 'name': 'act', 'inputs': ['c1'], 'outputs': ['a']},"
        "           {'op': 'Conv', 'name': 'conv2', 'inputs': ['a', 'w2'], 'outputs': ['c2'],"
        "            'attributes': {'group': 4}},"
        "           {'op': 'Add', 'name': 'sum', 'inputs': ['c2', 'c2'], 'outputs': ['s']},"
        "           {'op': 'MaxPool', 'name': 'pool', 'inputs': ['s'], 'outputs': ['y'],"
        "            'attributes': {'kernel_shape': [1, 1]}}]}");
}

lks_tensor noise_picture(int64_t samples, int64_t channels, int64_t height, int64_t width)
{
    lks_tensor t = {LKS_FLOAT32, 4, {samples, channels, height, width}};
    lks_error err;
    if (lks_tensor_allocate(&t, &err) != LKS_OK)
        abort();
    seeded_fill(&(struct seeded){7, -1, 1}, &t);
    return t;
}
