#include "model/formats/json_graph.h"

#include "model/formats/json_tensor.h"
#include "model/formats/opsets.h"
#include "model/formats/rules.h"

#include <inttypes.h>
#include <string.h>

#define GRAPH_KEYS "name, inputs, outputs, weights, nodes, comment"
#define TYPE_KEYS "type, shape, sequence, optional"

struct reader {
    struct arena *arena;
    struct imports imports;
    int depth;
    lks_error *err;
};

static lks_status read_graph(struct reader *r, const cJSON *json, struct graph *graph);

static lks_status keep(struct reader *r, const char *text, const char **copy)
{
    *copy = arena_string(r->arena, text, strlen(text), r->err);
    return *copy ? LKS_OK : error_status(r->err);
}

static lks_status read_string(struct reader *r, const cJSON *item, const char **copy)
{
    if (!cJSON_IsString(item))
        return FAIL(r->err, LKS_INVALID, "expected a string");
    return keep(r, item->valuestring, copy);
}

static lks_status read_key(struct reader *r, const cJSON *json, const char *key,
                           const char *fallback, const char **copy)
{
    const char *text;
    TRY(json_get_string(json, key, fallback, &text, r->err));
    return keep(r, text, copy);
}

static lks_status read_flag(struct reader *r, const cJSON *json, const char *key, bool *flag)
{
    const cJSON *item = json_get(json, key);
    if (item && !cJSON_IsBool(item))
        return FAIL(r->err, LKS_INVALID, "\"%s\" must be true or false", key);
    *flag = cJSON_IsTrue(item);
    return LKS_OK;
}

static lks_status read_type(struct reader *r, const cJSON *json, lks_type *type)
{
    const cJSON *dims;
    if (json_get(json, "type"))
        TRY(dtype_from_json(json, &type->dtype, r->err));
    TRY(read_flag(r, json, "sequence", &type->sequence));
    TRY(read_flag(r, json, "optional", &type->optional));
    TRY(json_get_array(json, "shape", &dims, r->err));
    type->rank = dims ? cJSON_GetArraySize(dims) : -1;
    TRY(check_stored_rank(type->rank, r->err));
    int d = 0;
    for (const cJSON *dim = dims ? dims->child : nullptr; dim; dim = dim->next, d++) {
        int64_t size = -1;
        const char *symbol = "";
        if (cJSON_IsString(dim))
            TRY(read_string(r, dim, &symbol));
        else if (!cJSON_IsNull(dim))
            TRY(json_element(dim, LKS_INT64, &size, r->err));
        TRY(type_set_dim(type, d, size, symbol, r->err));
    }
    return LKS_OK;
}

static lks_status read_terminal(struct reader *r, const cJSON *json, struct terminal *terminal)
{
    terminal->type.rank = -1;
    if (cJSON_IsString(json))
        return read_string(r, json, &terminal->name);
    TRY(json_check_keys(json, "name, " TYPE_KEYS ", comment", r->err));
    TRY(read_key(r, json, "name", nullptr, &terminal->name));
    return read_type(r, json, &terminal->type);
}

/* The first item of an optional list, and how many there are. */
static lks_status open_list(struct reader *r, const cJSON *json, const char *key,
                            const cJSON **first, int *count)
{
    const cJSON *list;
    TRY(json_get_array(json, key, &list, r->err));
    *first = list ? list->child : nullptr;
    *count = cJSON_GetArraySize(list);
    return LKS_OK;
}

static lks_status read_terminals(struct reader *r, const cJSON *json, const char *key,
                                 struct terminal **terminals, int *count)
{
    const cJSON *item;
    TRY(open_list(r, json, key, &item, count));
    TRY(ARENA_NEW(r->arena, *terminals, *count, r->err));
    for (int i = 0; item; item = item->next, i++)
        TRY(json_blame(item, read_terminal(r, item, &(*terminals)[i]), r->err));
    return LKS_OK;
}

static lks_status read_ports(struct reader *r, const cJSON *json, const char *key,
                             struct port **ports, int *count)
{
    const cJSON *item;
    TRY(open_list(r, json, key, &item, count));
    TRY(ARENA_NEW(r->arena, *ports, *count, r->err));
    for (int i = 0; item; item = item->next, i++) {
        if (!cJSON_IsString(item))
            return FAIL(r->err, LKS_INVALID, "\"%s\" must list names, with \"\" for none", key);
        TRY(read_string(r, item, &(*ports)[i].name));
    }
    return LKS_OK;
}

static bool looks_like_float(const cJSON *item)
{
    return cJSON_IsNumber(item) && strpbrk(item->valuestring, ".eE");
}

/* The kind of a value that is written without a tag, or 0. */
static enum attr_kind plain_kind(const cJSON *value)
{
    if (cJSON_IsString(value))
        return ATTR_STRING;
    if (cJSON_IsNumber(value) || cJSON_IsBool(value))
        return looks_like_float(value) ? ATTR_FLOAT : ATTR_INT;
    if (!cJSON_IsArray(value))
        return 0;
    for (const cJSON *item = value->child; item; item = item->next)
        if (looks_like_float(item))
            return ATTR_FLOATS;
    return cJSON_IsString(value->child) ? ATTR_STRINGS : ATTR_INTS;
}

static lks_status read_list(struct reader *r, const cJSON *list, struct attr *attr)
{
    if (!cJSON_IsArray(list))
        return FAIL(r->err, LKS_INVALID, "expected a list");
    attr->count = cJSON_GetArraySize(list);
    void *items = arena_alloc(r->arena, (size_t)attr->count, sizeof(int64_t), r->err);
    if (!items)
        return error_status(r->err);
    int i = 0;
    for (const cJSON *item = list->child; item; item = item->next, i++) {
        if (attr->kind == ATTR_STRINGS)
            TRY(read_string(r, item, (const char **)items + i));
        else if (attr->kind == ATTR_FLOATS)
            TRY(json_element(item, LKS_FLOAT32, (float *)items + i, r->err));
        else
            TRY(json_element(item, LKS_INT64, (int64_t *)items + i, r->err));
    }
    attr->strings = attr->kind == ATTR_STRINGS ? items : nullptr;
    attr->floats = attr->kind == ATTR_FLOATS ? items : nullptr;
    attr->ints = attr->kind == ATTR_INTS ? items : nullptr;
    return LKS_OK;
}

static lks_status read_subgraph(struct reader *r, const cJSON *json, struct attr *attr)
{
    TRY(json_check_keys(json, GRAPH_KEYS, r->err));
    TRY(check_nesting(++r->depth, "subgraphs", r->err));
    TRY(ARENA_NEW(r->arena, attr->graph, 1, r->err));
    TRY(read_graph(r, json, attr->graph));
    r->depth--;
    return LKS_OK;
}

static lks_status read_attr_value(struct reader *r, const cJSON *value, struct attr *attr)
{
    struct weight *tensor;
    lks_type *type;
    switch (attr->kind) {
    case ATTR_FLOAT:
        return json_element(value, LKS_FLOAT32, &attr->f, r->err);
    case ATTR_INT:
        return json_element(value, LKS_INT64, &attr->i, r->err);
    case ATTR_STRING:
        return read_string(r, value, &attr->s);
    case ATTR_TENSOR:
        TRY(ARENA_NEW(r->arena, tensor, 1, r->err));
        attr->tensor = tensor;
        return weight_from_json(value, r->arena, tensor, r->err);
    case ATTR_GRAPH:
        return read_subgraph(r, value, attr);
    case ATTR_TYPE:
        TRY(json_check_keys(value, TYPE_KEYS, r->err));
        TRY(ARENA_NEW(r->arena, type, 1, r->err));
        attr->type = type;
        return read_type(r, value, type);
    default:
        return read_list(r, value, attr);
    }
}

static lks_status read_attr(struct reader *r, const cJSON *value, struct attr *attr)
{
    TRY(keep(r, value->string, &attr->name));
    attr->kind = plain_kind(value);
    if (attr->kind)
        return read_attr_value(r, value, attr);
    if (cJSON_GetArraySize(value) == 1) {
        for (attr->kind = ATTR_FLOAT; attr->kind <= ATTR_TYPE; attr->kind++) {
            const char *tag = json_attr_tag(attr->kind);
            if (tag && json_get(value, tag))
                return read_attr_value(r, value->child, attr);
        }
    }
    return FAIL(r->err, LKS_INVALID,
                "expected a number, a string, a list, or an object with one key among: tensor, "
                "graph, type, float, floats, int, ints, string, strings");
}

static lks_status read_attrs(struct reader *r, const cJSON *attrs, struct node *node)
{
    if (attrs && !cJSON_IsObject(attrs))
        return FAIL(r->err, LKS_INVALID, "\"attributes\" must be an object");
    node->attr_count = cJSON_GetArraySize(attrs);
    TRY(check_attr_count(node->attr_count, r->err));
    TRY(ARENA_NEW(r->arena, node->attrs, node->attr_count, r->err));
    int i = 0;
    for (const cJSON *value = attrs ? attrs->child : nullptr; value; value = value->next) {
        lks_status status = read_attr(r, value, &node->attrs[i++]);
        if (status != LKS_OK && !json_is_blamed(r->err))
            error_prefix(r->err, "attribute \"%s\" of %s", value->string, node->op);
        TRY(status);
    }
    return check_node(node, r->err);
}

static lks_status read_node(struct reader *r, const cJSON *json, struct node *node)
{
    TRY(json_check_keys(json, "op, name, inputs, outputs, attributes, domain, opset, comment",
                        r->err));
    TRY(read_key(r, json, "op", nullptr, &node->op));
    TRY(read_key(r, json, "name", "", &node->name));
    TRY(read_key(r, json, "domain", "", &node->domain));
    TRY(imports_resolve(&r->imports, node, r->err));
    if (json_get(json, "opset"))
        TRY(json_element(json_get(json, "opset"), LKS_INT32, &node->opset, r->err));
    TRY(read_ports(r, json, "inputs", &node->inputs, &node->input_count));
    TRY(read_ports(r, json, "outputs", &node->outputs, &node->output_count));
    return read_attrs(r, json_get(json, "attributes"), node);
}

static lks_status read_graph(struct reader *r, const cJSON *json, struct graph *graph)
{
    TRY(read_key(r, json, "name", "", &graph->name));
    TRY(read_terminals(r, json, "inputs", &graph->inputs, &graph->input_count));
    TRY(read_terminals(r, json, "outputs", &graph->outputs, &graph->output_count));

    const cJSON *item;
    TRY(open_list(r, json, "weights", &item, &graph->weight_count));
    TRY(ARENA_NEW(r->arena, graph->weights, graph->weight_count, r->err));
    for (struct weight *weight = graph->weights; item; item = item->next, weight++) {
        TRY(weight_from_json(item, r->arena, weight, r->err));
        if (!weight->name[0])
            return json_blame(item, FAIL(r->err, LKS_INVALID, "a weight needs a \"name\""), r->err);
    }
    TRY(open_list(r, json, "nodes", &item, &graph->node_count));
    TRY(ARENA_NEW(r->arena, graph->nodes, graph->node_count, r->err));
    for (struct node *node = graph->nodes; item; item = item->next, node++)
        TRY(json_blame(item, read_node(r, item, node), r->err));
    return LKS_OK;
}

static lks_status read_import(struct reader *r, const char *name, const cJSON *item)
{
    const char *domain;
    int64_t version;
    TRY(keep(r, name, &domain));
    if (json_element(item, LKS_INT64, &version, r->err) != LKS_OK)
        return FAIL(r->err, LKS_INVALID, "\"%s\" must be a version number", item->string);
    return imports_add(&r->imports, domain, version, r->err);
}

static lks_status read_model(struct reader *r, const cJSON *json, lks_model *model)
{
    int64_t version;
    if (json_element(json_get(json, "lockstep"), LKS_INT64, &version, r->err) != LKS_OK)
        return FAIL(r->err, LKS_INVALID, "this JSON is not a graph, which has \"lockstep\": %d",
                    JSON_GRAPH_VERSION);
    if (version != JSON_GRAPH_VERSION)
        return FAIL(r->err, LKS_UNSUPPORTED,
                    "version %" PRId64 " of the JSON form; this release reads version %d", version,
                    JSON_GRAPH_VERSION);
    TRY(json_check_keys(json, "lockstep, opset, domains, " GRAPH_KEYS, r->err));
    const cJSON *opset = json_get(json, "opset"), *domains = json_get(json, "domains");
    if (!opset && !domains)
        return FAIL(r->err, LKS_INVALID, "\"opset\" is missing; give ONNX's version, such as 21");
    if (opset)
        TRY(read_import(r, "", opset));
    if (domains && !cJSON_IsObject(domains))
        return FAIL(r->err, LKS_INVALID, "\"domains\" must be an object of versions");
    for (const cJSON *item = domains ? domains->child : nullptr; item; item = item->next)
        TRY(read_import(r, item->string, item));
    return read_graph(r, json, &model->graph);
}

lks_status json_read_model(const void *text, size_t size, lks_model *model, lks_error *err)
{
    cJSON *json;
    TRY(json_parse(text, size, &json, err));
    struct arena scratch = {0};
    struct reader reader = {.arena = &model->arena, .imports = {model, &scratch}, .err = err};
    lks_status status = read_model(&reader, json, model);
    arena_free(&scratch);
    cJSON_Delete(json);
    return status;
}
