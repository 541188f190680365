#include "model/formats/rules.h"

#include "model/limits.h"

#include <inttypes.h>
#include <string.h>

lks_status check_stored_rank(int64_t rank, lks_error *err)
{
    if (rank > LKS_MAX_RANK)
        return FAIL(err, LKS_LIMIT, "a shape is over the limit of %d dimensions", LKS_MAX_RANK);
    return LKS_OK;
}

lks_status check_nesting(int depth, const char *what, lks_error *err)
{
    if (depth > MAX_NESTING)
        return FAIL(err, LKS_LIMIT, "%s nest deeper than the limit of %d", what, MAX_NESTING);
    return LKS_OK;
}

lks_status check_attr_count(int count, lks_error *err)
{
    if (count > MAX_ATTRIBUTES)
        return FAIL(err, LKS_LIMIT, "%d attributes are over the limit of %d", count,
                    MAX_ATTRIBUTES);
    return LKS_OK;
}

lks_status check_node(const struct node *node, lks_error *err)
{
    if (!node->op[0])
        return FAIL(err, LKS_INVALID, "a node has no operator");
    for (int i = 0; i < node->attr_count; i++)
        for (int j = 0; j < i; j++)
            if (strcmp(node->attrs[i].name, node->attrs[j].name) == 0)
                return FAIL(err, LKS_INVALID, "the attribute '%s' is given twice",
                            node->attrs[i].name);
    return LKS_OK;
}

lks_status type_set_dim(lks_type *type, int d, int64_t size, const char *symbol, lks_error *err)
{
    if (size > MAX_ELEMENTS)
        return FAIL(err, LKS_LIMIT, "a dimension of %" PRId64 " is over the limit of %" PRId64,
                    size, MAX_ELEMENTS);
    /* Exporters write these for a dimension that they know nothing about. */
    bool nameless = !symbol[0] || strcmp(symbol, "?") == 0 || strcmp(symbol, "None") == 0 ||
                    strcmp(symbol, "-1") == 0;
    type->dims[d] = size < 0 ? -1 : size;
    type->symbols[d] = size < 0 && !nameless ? symbol : nullptr;
    return LKS_OK;
}

bool node_is_unlowered(const struct node *node)
{
    return strstr(node->op, "::") != nullptr;
}

static lks_status check_constant(const struct weight *weight, const char *owner, lks_error *err)
{
    if (!dtype_in(weight->shape.dtype, ANY_TYPE))
        return FAIL(err, LKS_UNSUPPORTED, "'%s' is a %s constant, which cannot be written", owner,
                    lks_dtype_name(weight->shape.dtype));
    return LKS_OK;
}

lks_status check_writable(const struct graph *graph, lks_error *err)
{
    for (int i = 0; i < graph->weight_count; i++)
        TRY(check_constant(&graph->weights[i], graph->weights[i].name, err));
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        if (node_is_unlowered(node))
            return FAIL(err, LKS_UNSUPPORTED, "%s is not supported, so it cannot be written",
                        node->op);
        for (int a = 0; a < node->attr_count; a++) {
            if (node->attrs[a].kind == ATTR_TENSOR)
                TRY(check_constant(node->attrs[a].tensor, node_label(node), err));
            if (node->attrs[a].kind == ATTR_GRAPH)
                TRY(check_writable(node->attrs[a].graph, err));
        }
    }
    return LKS_OK;
}

int model_opset(const lks_model *model, const char *domain)
{
    for (int i = 0; i < model->opset_count; i++)
        if (strcmp(model->opsets[i].domain, domain) == 0)
            return model->opsets[i].version;
    return 0;
}
