#include "model/formats/opsets.h"

#include <inttypes.h>
#include <string.h>

const char *domain_canonical(const char *domain)
{
    return strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

lks_status imports_add(struct imports *imports, const char *domain, int64_t version, lks_error *err)
{
    domain = domain_canonical(domain);
    if (version < 0 || version > INT32_MAX)
        return FAIL(err, LKS_INVALID, "%" PRId64 " is not an opset version", version);
    struct imports *top = imports->model_level ? imports->model_level : imports;
    lks_model *model = top->model;
    int index = names_get(&top->by_domain, domain);
    if (index < 0) {
        index = model->opset_count;
        struct opset *opset = ARENA_PUSH(&model->arena, model->opsets, model->opset_count, err);
        if (!opset)
            return error_status(err);
        *opset = (struct opset){domain, (int)version};
        TRY(names_put(&top->by_domain, top->scratch, domain, index, err));
    }
    if (imports != top)
        return names_put(&imports->by_domain, imports->scratch, domain, (int)version, err);
    if (version > model->opsets[index].version)
        model->opsets[index].version = (int)version;
    return LKS_OK;
}

lks_status imports_resolve(struct imports *imports, struct node *node, lks_error *err)
{
    node->domain = domain_canonical(node->domain);
    int found = names_get(&imports->by_domain, node->domain);
    if (imports->model_level) {
        node->opset = found;
        return found >= 0 ? LKS_OK : imports_resolve(imports->model_level, node, err);
    }
    if (found < 0 && !node->domain[0])
        return FAIL(err, LKS_INVALID, "the model does not say which ONNX opset it uses");
    node->opset = found < 0 ? 1 : imports->model->opsets[found].version;
    return found < 0 ? imports_add(imports, node->domain, 1, err) : LKS_OK;
}
