/* Reads ModelProto: its graphs, nodes, attributes and functions. */
#include "model/formats/onnx.h"

#include "model/formats/onnx_functions.h"
#include "model/formats/rules.h"
#include "model/limits.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static lks_status read_graph(struct onnx_reader *r, const struct message *m, struct graph *graph);

static lks_status read_list(struct onnx_reader *r, const struct message *m, struct attr *attr)
{
    struct span floats;
    TRY(message_join(m, ATTRIBUTE_FLOATS, &r->scratch, &floats, r->err));
    size_t count = attr->kind == ATTR_FLOATS ? floats.size / sizeof(float)
                   : attr->kind == ATTR_INTS ? message_varint_count(m, ATTRIBUTE_INTS)
                                             : (size_t)m->counts[ATTRIBUTE_STRINGS];
    if (count > INT_MAX)
        return FAIL(r->err, LKS_LIMIT, "a list has more than %d items", INT_MAX);
    attr->count = (int)count;
    void *items = arena_alloc(r->arena, count, sizeof(int64_t), r->err);
    if (!items)
        return error_status(r->err);
    if (attr->kind == ATTR_FLOATS) {
        attr->floats = count ? memcpy(items, floats.bytes, floats.size) : items;
        return LKS_OK;
    }
    if (attr->kind == ATTR_INTS) {
        attr->ints = items;
        return message_varints(m, ATTRIBUTE_INTS, items, sizeof(int64_t), r->err);
    }
    const char **next = items;
    attr->strings = items;
    for (struct span rest = m->all, item; message_next(&rest, ATTRIBUTE_STRINGS, &item);)
        TRY(onnx_text(r, item, next++));
    return LKS_OK;
}

static lks_status read_constant(struct onnx_reader *r, const struct message *m, bool sparse,
                                struct attr *attr)
{
    struct message child;
    struct weight *tensor;
    TRY(ARENA_NEW(r->arena, tensor, 1, r->err));
    attr->kind = ATTR_TENSOR;
    attr->tensor = tensor;
    if (sparse) {
        /* The same operator with the same values, in a form that can be written again. */
        if (strcmp(attr->name, "sparse_value") == 0)
            attr->name = "value";
        TRY(onnx_child(r, m, ATTRIBUTE_SPARSE, &sparse_schema, &child));
        return onnx_read_sparse(r, &child, tensor);
    }
    TRY(onnx_child(r, m, ATTRIBUTE_TENSOR, &tensor_schema, &child));
    return onnx_read_tensor(r, &child, tensor);
}

static lks_status read_subgraph(struct onnx_reader *r, const struct message *m, struct attr *attr)
{
    struct message child;
    TRY(check_nesting(++r->depth, "subgraphs", r->err));
    TRY(onnx_child(r, m, ATTRIBUTE_GRAPH, &graph_schema, &child));
    TRY(ARENA_NEW(r->arena, attr->graph, 1, r->err));
    TRY(read_graph(r, &child, attr->graph));
    r->depth--;
    return LKS_OK;
}

static lks_status read_type_field(struct onnx_reader *r, const struct message *m, int number,
                                  bool must_know, lks_type *type)
{
    struct message child;
    bool foreign;
    TRY(onnx_child(r, m, number, &type_schema, &child));
    TRY(onnx_read_type(r, &child, type, &foreign));
    if (foreign && must_know)
        return FAIL(r->err, LKS_UNSUPPORTED,
                    "maps, sparse or opaque values and nested sequences are not supported");
    return LKS_OK;
}

/* Early exporters give no kind, which the field that is present then tells. */
static int64_t attr_kind_of(const struct message *m)
{
    int64_t kind = message_int(m, ATTRIBUTE_KIND);
    for (int guess = ATTR_FLOAT; kind == 0 && guess <= ATTR_TYPE; guess++)
        if (m->counts[attribute_field(guess)])
            return guess;
    return kind == 0 ? ATTR_INTS : kind;
}

static lks_status read_attr_value(struct onnx_reader *r, const struct message *m, struct attr *attr)
{
    if (m->last[ATTRIBUTE_REFERENCE].size > 0) {
        if (!r->imports->model_level)
            return FAIL(r->err, LKS_INVALID,
                        "it refers to a caller's attribute outside a function");
        attr->kind = ATTR_REFERENCE;
        return onnx_text(r, m->last[ATTRIBUTE_REFERENCE], &attr->s);
    }
    int64_t kind = attr_kind_of(m);
    if (!attribute_field(kind))
        return FAIL(r->err, LKS_UNSUPPORTED, "ONNX's attribute type %" PRId64 " is not supported",
                    kind);
    attr->kind = (enum attr_kind)kind;
    lks_type *type;
    switch (kind) {
    case ATTR_FLOAT:
        if (m->counts[ATTRIBUTE_FLOAT])
            memcpy(&attr->f, m->last[ATTRIBUTE_FLOAT].bytes, sizeof attr->f);
        return LKS_OK;
    case ATTR_INT:
        attr->i = message_int(m, ATTRIBUTE_INT);
        return LKS_OK;
    case ATTR_STRING:
        return onnx_text(r, m->last[ATTRIBUTE_STRING], &attr->s);
    case ATTR_TENSOR:
    case KIND_SPARSE_TENSOR:
        return read_constant(r, m, kind == KIND_SPARSE_TENSOR, attr);
    case ATTR_GRAPH:
        return read_subgraph(r, m, attr);
    case ATTR_TYPE:
        TRY(ARENA_NEW(r->arena, type, 1, r->err));
        attr->type = type;
        return read_type_field(r, m, ATTRIBUTE_TYPE, true, type);
    default:
        return read_list(r, m, attr);
    }
}

static lks_status read_attrs(struct onnx_reader *r, const struct message *m, int number,
                             struct node *node)
{
    node->attr_count = m->counts[number];
    TRY(check_attr_count(node->attr_count, r->err));
    TRY(ARENA_NEW(r->arena, node->attrs, node->attr_count, r->err));
    struct attr *attr = node->attrs;
    for (struct span rest = m->all, item; message_next(&rest, number, &item); attr++) {
        struct message child;
        TRY(message_open(item, &attribute_schema, &child, r->err));
        TRY(onnx_text(r, child.last[ATTRIBUTE_NAME], &attr->name));
        if (read_attr_value(r, &child, attr) != LKS_OK) {
            if (attr->kind != ATTR_GRAPH)
                error_prefix(r->err, "attribute '%s'", attr->name);
            return error_status(r->err);
        }
    }
    return check_node(node, r->err);
}

static lks_status read_ports(struct onnx_reader *r, const struct message *m, int number,
                             struct port **ports, int *count)
{
    *count = m->counts[number];
    TRY(ARENA_NEW(r->arena, *ports, *count, r->err));
    struct port *port = *ports;
    for (struct span rest = m->all, item; message_next(&rest, number, &item); port++)
        TRY(onnx_text(r, item, &port->name));
    return LKS_OK;
}

/* One overload of a function is named "name:overload". */
static lks_status read_op(struct onnx_reader *r, struct span name, struct span overload,
                          const char **op)
{
    const char *suffix;
    TRY(onnx_text(r, name, op));
    TRY(onnx_text(r, overload, &suffix));
    if (suffix[0] && !(*op = arena_format(r->arena, r->err, "%s:%s", *op, suffix)))
        return error_status(r->err);
    return LKS_OK;
}

static lks_status read_node(struct onnx_reader *r, struct span bytes, struct node *node)
{
    struct message m;
    TRY(message_open(bytes, &node_schema, &m, r->err));
    TRY(onnx_text(r, m.last[NODE_NAME], &node->name));
    TRY(onnx_text(r, m.last[NODE_DOMAIN], &node->domain));
    TRY(read_op(r, m.last[NODE_OP], m.last[NODE_OVERLOAD], &node->op));
    TRY(imports_resolve(r->imports, node, r->err));
    TRY(read_ports(r, &m, NODE_INPUT, &node->inputs, &node->input_count));
    TRY(read_ports(r, &m, NODE_OUTPUT, &node->outputs, &node->output_count));
    lks_status status = read_attrs(r, &m, NODE_ATTRIBUTE, node);
    if (status != LKS_OK)
        node_blame(node, r->err);
    return status;
}

static lks_status read_nodes(struct onnx_reader *r, const struct message *m, int number,
                             struct graph *graph)
{
    graph->node_count = m->counts[number];
    if (graph->node_count > MAX_NODES)
        return FAIL(r->err, LKS_LIMIT, "the model has more than %d nodes", MAX_NODES);
    TRY(ARENA_NEW(r->arena, graph->nodes, graph->node_count, r->err));
    struct node *node = graph->nodes;
    for (struct span rest = m->all, item; message_next(&rest, number, &item);)
        TRY(read_node(r, item, node++));
    return LKS_OK;
}

static lks_status read_terminals(struct onnx_reader *r, const struct message *m, int number,
                                 struct terminal **terminals, int *count)
{
    bool is_input = number == GRAPH_INPUT;
    *count = m->counts[number];
    TRY(ARENA_NEW(r->arena, *terminals, *count, r->err));
    struct terminal *terminal = *terminals;
    for (struct span rest = m->all, item; message_next(&rest, number, &item); terminal++) {
        struct message child;
        TRY(message_open(item, &terminal_schema, &child, r->err));
        TRY(onnx_text(r, child.last[TERMINAL_NAME], &terminal->name));
        /* Any other value of a foreign type comes from an operator that is refused by name. */
        bool must_know = is_input && r->depth == 0;
        if (read_type_field(r, &child, TERMINAL_TYPE, must_know, &terminal->type) != LKS_OK) {
            error_prefix(r->err, "%s '%s'", is_input ? "input" : "output", terminal->name);
            return error_status(r->err);
        }
    }
    return LKS_OK;
}

static lks_status read_weights(struct onnx_reader *r, const struct message *m, struct graph *graph)
{
    struct message child;
    size_t count = (size_t)m->counts[GRAPH_WEIGHT] + (size_t)m->counts[GRAPH_SPARSE_WEIGHT];
    TRY(ARENA_NEW(r->arena, graph->weights, count, r->err));
    for (struct span rest = m->all, item; message_next(&rest, GRAPH_WEIGHT, &item);) {
        TRY(message_open(item, &tensor_schema, &child, r->err));
        TRY(onnx_read_tensor(r, &child, &graph->weights[graph->weight_count++]));
    }
    for (struct span rest = m->all, item; message_next(&rest, GRAPH_SPARSE_WEIGHT, &item);) {
        TRY(message_open(item, &sparse_schema, &child, r->err));
        TRY(onnx_read_sparse(r, &child, &graph->weights[graph->weight_count++]));
    }
    return LKS_OK;
}

static lks_status read_graph(struct onnx_reader *r, const struct message *m, struct graph *graph)
{
    TRY(onnx_text(r, m->last[GRAPH_NAME], &graph->name));
    TRY(read_terminals(r, m, GRAPH_INPUT, &graph->inputs, &graph->input_count));
    TRY(read_terminals(r, m, GRAPH_OUTPUT, &graph->outputs, &graph->output_count));
    TRY(read_weights(r, m, graph));
    return read_nodes(r, m, GRAPH_NODE, graph);
}

static lks_status read_imports(struct onnx_reader *r, const struct message *m, int number)
{
    for (struct span rest = m->all, item; message_next(&rest, number, &item);) {
        struct message opset;
        const char *domain;
        TRY(message_open(item, &opset_schema, &opset, r->err));
        TRY(onnx_text(r, opset.last[OPSET_DOMAIN], &domain));
        TRY(imports_add(r->imports, domain, message_int(&opset, OPSET_VERSION), r->err));
    }
    return LKS_OK;
}

static lks_status read_function(struct onnx_reader *r, struct span bytes, struct function *function)
{
    struct message m;
    struct node *signature = &function->signature;
    TRY(message_open(bytes, &function_schema, &m, r->err));
    TRY(read_op(r, m.last[FUNCTION_NAME], m.last[FUNCTION_OVERLOAD], &signature->op));
    TRY(onnx_text(r, m.last[FUNCTION_DOMAIN], &signature->domain));
    signature->domain = domain_canonical(signature->domain);
    TRY(read_imports(r, &m, FUNCTION_OPSET));
    TRY(read_ports(r, &m, FUNCTION_INPUT, &signature->inputs, &signature->input_count));
    TRY(read_ports(r, &m, FUNCTION_OUTPUT, &signature->outputs, &signature->output_count));
    TRY(read_attrs(r, &m, FUNCTION_DEFAULT, signature));
    return read_nodes(r, &m, FUNCTION_NODE, &function->body);
}

static lks_status apply_functions(struct onnx_reader *r, const struct message *m, lks_model *model)
{
    struct imports *model_level = r->imports;
    struct function *functions;
    int count = 0;
    TRY(ARENA_NEW(&r->scratch, functions, m->counts[MODEL_FUNCTION], r->err));
    for (struct span rest = m->all, item; message_next(&rest, MODEL_FUNCTION, &item); count++) {
        struct imports imports = {model, &r->scratch, .model_level = model_level};
        r->imports = &imports;
        lks_status status = read_function(r, item, &functions[count]);
        r->imports = model_level;
        if (status != LKS_OK && functions[count].signature.op)
            error_prefix(r->err, "function %s", functions[count].signature.op);
        TRY(status);
    }
    return functions_inline(r, functions, count, &model->graph);
}

static lks_status read_model(struct onnx_reader *r, struct span bytes, lks_model *model)
{
    struct message m, graph;
    TRY(message_open(bytes, &model_schema, &m, r->err));
    if (!m.counts[MODEL_GRAPH])
        return FAIL(r->err, LKS_INVALID, "not an ONNX model, or a truncated one: it has no graph");
    TRY(read_imports(r, &m, MODEL_OPSET));
    if (!m.counts[MODEL_OPSET]) {
        int64_t version = message_int(&m, MODEL_IR_VERSION);
        if (version != 1 && version != 2)
            return FAIL(r->err, LKS_INVALID, "the ONNX model names no opset; it may be truncated");
        TRY(imports_add(r->imports, "", 1, r->err));
    }
    TRY(onnx_child(r, &m, MODEL_GRAPH, &graph_schema, &graph));
    TRY(read_graph(r, &graph, &model->graph));
    return m.counts[MODEL_FUNCTION] ? apply_functions(r, &m, model) : LKS_OK;
}

lks_status onnx_read_model(struct span bytes, const char *path, lks_model *model, lks_error *err)
{
    struct onnx_reader r;
    onnx_reader_start(&r, model, path, bytes.size, err);
    struct imports imports = {model, &r.scratch};
    r.imports = &imports;
    lks_status status = read_model(&r, bytes, model);
    arena_free(&r.scratch);
    return status;
}
