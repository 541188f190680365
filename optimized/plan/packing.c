#include "optimized/plan/packing.h"

#include <string.h>

/* A second copy of more than this would take long to make, and might not fit. */
#define MOST_PACKED_BYTES (256 << 20)
/* Threads share out a matrix's columns. With so few, each fetches much of the others' shares too.
 */
#define NARROW_COLUMNS 1024

static const lks_tensor *narrow_matrix(const lks_model *model, const struct node *node)
{
    if ((strcmp(node->op, "MatMul") != 0 && strcmp(node->op, "Gemm") != 0) ||
        node->input_count < 2 || node->inputs[1].value == NO_VALUE)
        return nullptr;
    const struct weight *weight = model->values[node->inputs[1].value].weight;
    bool narrow = weight && weight->shape.dtype == LKS_FLOAT32 && weight->shape.rank == 2 &&
                  weight->shape.dims[1] <= NARROW_COLUMNS;
    for (int i = 0; i < node->attr_count; i++)
        narrow &= strcmp(node->attrs[i].name, "transB") != 0 || !node->attrs[i].i;
    return narrow ? &weight->shape : nullptr;
}

static bool fits(const struct workshop *shop, double elements)
{
    double bytes = elements * sizeof(float);
    return pass_is_on(shop, PASS_PACK) && bytes <= MOST_PACKED_BYTES &&
           (!shop->memory.limit || 2 * bytes <= (double)shop->memory.limit);
}

void packing_choose(struct workshop *shop)
{
    const lks_model *model = shop->program.model;
    double all = 0, narrow = 0;
    for (int v = 0; v < model->value_count; v++)
        if (model->values[v].weight)
            all += (double)tensor_count(&model->values[v].weight->shape);
    for (int n = 0; n < model->graph.node_count; n++) {
        const lks_tensor *matrix = narrow_matrix(model, &model->graph.nodes[n]);
        narrow += matrix ? (double)tensor_count(matrix) : 0;
    }
    shop->packing = fits(shop, all) ? PACK_ALL : fits(shop, narrow) ? PACK_NARROW : PACK_NONE;
}

bool packing_covers(const lks_model *model, enum packing packing, const struct node *node)
{
    return packing == PACK_ALL || (packing == PACK_NARROW && narrow_matrix(model, node));
}
