#include "fuzz/targets/targets.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SMALL_WEIGHTS (1 << 18)

void demand(bool condition, const char *format, ...)
{
    if (condition)
        return;
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    abort();
}

bool accepted(lks_status status, const lks_error *err)
{
    demand(status == LKS_OK || (err->status == status && err->message[0]),
           "status %d came with no message of its own", status);
    return status == LKS_OK;
}

void demand_no_failure(const struct verdict *verdict)
{
    if (verdict->outcome == OUTCOME_FAILED)
        demand(false, "%s under %s, at node '%s' (%s): %s", fault_name(verdict->failure.fault),
               config_text(&verdict->failure.config).text, verdict->failure.node,
               verdict->failure.op, verdict->message);
}

static double graph_elements(const struct graph *graph)
{
    double elements = 0;
    for (int i = 0; i < graph->weight_count; i++)
        elements += (double)tensor_count(&graph->weights[i].shape);
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        for (int a = 0; a < node->attr_count; a++)
            elements += node->attrs[a].kind == ATTR_GRAPH ? graph_elements(node->attrs[a].graph)
                        : node->attrs[a].kind == ATTR_TENSOR
                            ? (double)tensor_count(&node->attrs[a].tensor->shape)
                            : 0;
    }
    return elements;
}

bool weights_are_small(const lks_model *model)
{
    return graph_elements(&model->graph) <= SMALL_WEIGHTS;
}
