#include "model/formats/onnx_functions.h"

#include "model/attrs.h"
#include "model/formats/rules.h"

#include <string.h>

#define GROWTH "the inlined functions"

struct inliner {
    struct onnx_reader *reader;
    const struct function *functions;
    struct names by_name; /* indices into `functions` */
    struct names taken;   /* every name that the main graph and its subgraphs define */
    int call_count;
    lks_error *err;
};

/* What names mean in the main graph, in one call of a function, or in a subgraph of that call. */
struct scope {
    const struct function *function; /* NULL in the main graph, whose names are kept */
    const struct node *call;
    const struct scope *caller;
    const char *label; /* of the call, for the names of its nodes */
    int number;        /* of the call */
    int calls, graphs; /* how deep it is */
    /* Formal names index `actuals`. In a subgraph, its own inputs and weights hide them. */
    struct names names;
    const char **actuals;
    const struct scope *outer;
};

static lks_status copy_nodes(struct inliner *in, const struct scope *scope,
                             const struct graph *from, struct graph *to);

static lks_status spend(const struct inliner *in, const struct scope *scope, size_t bytes)
{
    return scope->calls > 0 ? onnx_spend(in->reader, bytes, GROWTH) : LKS_OK;
}

static lks_status take_names(struct inliner *in, const struct graph *graph)
{
    struct arena *scratch = &in->reader->scratch;
    for (int i = 0; i < graph->input_count; i++)
        TRY(names_put(&in->taken, scratch, graph->inputs[i].name, 0, in->err));
    for (int i = 0; i < graph->weight_count; i++)
        TRY(names_put(&in->taken, scratch, graph->weights[i].name, 0, in->err));
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (int i = 0; i < node->output_count; i++)
            TRY(names_put(&in->taken, scratch, node->outputs[i].name, 0, in->err));
        for (int i = 0; i < node->attr_count; i++)
            if (node->attrs[i].kind == ATTR_GRAPH)
                TRY(take_names(in, node->attrs[i].graph));
    }
    return LKS_OK;
}

/* A function's own value gets the number of the call, and primes until no other has that name. */
static lks_status rename_value(struct inliner *in, const struct scope *scope, const char **name)
{
    TRY(spend(in, scope, strlen(*name) + 32));
    if (!scope->function || !**name)
        return LKS_OK;
    const struct scope *owner = scope;
    while (owner->outer && names_get(&owner->names, *name) < 0)
        owner = owner->outer;
    int formal = owner->outer ? -1 : names_get(&owner->names, *name);
    if (formal >= 0) {
        *name = owner->actuals[formal];
        return spend(in, scope, strlen(*name));
    }
    *name = arena_format(in->reader->arena, in->err, "%s@%d", *name, scope->number);
    while (*name && names_get(&in->taken, *name) >= 0) {
        TRY(spend(in, scope, strlen(*name)));
        *name = arena_format(in->reader->arena, in->err, "%s'", *name);
    }
    return *name ? LKS_OK : error_status(in->err);
}

/* Replaces an array by a copy, and renames its items, which all begin with their name. */
static lks_status rename_items(struct inliner *in, const struct scope *scope, void *array,
                               int count, size_t size)
{
    TRY(spend(in, scope, (size_t)count * size));
    char *items, *copy = arena_alloc(in->reader->arena, (size_t)count, size, in->err);
    if (!copy)
        return error_status(in->err);
    memcpy(&items, array, sizeof items);
    memcpy(array, &copy, sizeof copy);
    for (size_t at = 0; at < (size_t)count * size; at += size) {
        memcpy(copy + at, items + at, size);
        TRY(rename_value(in, scope, (const char **)(copy + at)));
    }
    return LKS_OK;
}

#define RENAME(in, scope, array, count) rename_items(in, scope, &(array), count, sizeof *(array))

static lks_status copy_subgraph(struct inliner *in, const struct scope *scope,
                                const struct graph *from, struct graph *to)
{
    struct scope inner = *scope;
    inner.names = (struct names){0};
    inner.outer = scope;
    TRY(check_nesting(++inner.graphs, "subgraphs", in->err));
    TRY(spend(in, scope, sizeof *to));
    for (int i = 0; i < from->input_count; i++)
        TRY(names_put(&inner.names, &in->reader->scratch, from->inputs[i].name, 0, in->err));
    for (int i = 0; i < from->weight_count; i++)
        TRY(names_put(&inner.names, &in->reader->scratch, from->weights[i].name, 0, in->err));
    *to = *from;
    to->nodes = nullptr;
    to->node_count = 0;
    TRY(RENAME(in, &inner, to->inputs, to->input_count));
    TRY(RENAME(in, &inner, to->outputs, to->output_count));
    TRY(RENAME(in, &inner, to->weights, to->weight_count));
    return copy_nodes(in, &inner, from, to);
}

/* Follows references up the calls, and moves `*scope` to where the value is. NULL if none is. */
static const struct attr *bound_attr(const struct attr *attr, const struct scope **scope)
{
    if (!attr || attr->kind != ATTR_REFERENCE)
        return attr;
    if (!(*scope)->function)
        return nullptr;
    const struct scope *caller = (*scope)->caller;
    const struct attr *given = bound_attr(node_attr((*scope)->call, attr->s), &caller);
    if (given) {
        *scope = caller;
        return given;
    }
    const struct attr *preset = node_attr(&(*scope)->function->signature, attr->s);
    return preset && preset->kind != ATTR_REFERENCE ? preset : nullptr;
}

static lks_status copy_attrs(struct inliner *in, const struct scope *scope, const struct node *from,
                             struct node *to)
{
    TRY(spend(in, scope, (size_t)from->attr_count * sizeof *from->attrs));
    TRY(ARENA_NEW(in->reader->arena, to->attrs, from->attr_count, in->err));
    to->attr_count = 0;
    for (int i = 0; i < from->attr_count; i++) {
        const struct scope *home = scope;
        const struct attr *value = bound_attr(&from->attrs[i], &home);
        if (!value)
            continue;
        struct attr *attr = &to->attrs[to->attr_count++];
        *attr = *value;
        attr->name = from->attrs[i].name;
        if (attr->kind != ATTR_GRAPH)
            continue;
        /* A graph keeps the names of where it was written, at the depth of where it is used. */
        struct scope site = *home;
        site.calls = scope->calls;
        site.graphs = scope->graphs;
        TRY(ARENA_NEW(in->reader->arena, attr->graph, 1, in->err));
        TRY(copy_subgraph(in, &site, value->graph, attr->graph));
    }
    return LKS_OK;
}

static lks_status append(struct inliner *in, const struct node *node, struct graph *graph)
{
    struct node *slot = ARENA_PUSH(in->reader->arena, graph->nodes, graph->node_count, in->err);
    if (!slot)
        return error_status(in->err);
    *slot = *node;
    return LKS_OK;
}

static lks_status append_identity(struct inliner *in, const char *from, const char *to,
                                  struct graph *graph)
{
    struct node node = {"", "", "Identity", .input_count = 1, .output_count = 1};
    TRY(onnx_spend(in->reader, 2 * sizeof node, GROWTH));
    TRY(imports_resolve(in->reader->imports, &node, in->err));
    TRY(ARENA_NEW(in->reader->arena, node.inputs, 2, in->err));
    node.outputs = node.inputs + 1;
    node.inputs->name = from;
    node.outputs->name = to;
    return append(in, &node, graph);
}

/* `call` has the names that its values have in the result. */
static lks_status bind(struct inliner *in, struct scope *scope, const struct node *call,
                       struct graph *graph)
{
    const struct node *formal = &scope->function->signature;
    struct arena *scratch = &in->reader->scratch;
    if (call->input_count > formal->input_count || call->output_count > formal->output_count)
        return FAIL(in->err, LKS_INVALID,
                    "a call of the function %s has too many inputs or outputs", formal->op);
    int count = formal->input_count;
    TRY(spend(in, scope, 256 + 64 * ((size_t)count + (size_t)call->output_count)));
    TRY(ARENA_NEW(scratch, scope->actuals, count + call->output_count, in->err));
    for (int i = 0; i < count; i++) {
        scope->actuals[i] = i < call->input_count ? call->inputs[i].name : "";
        TRY(spend(in, scope, strlen(formal->inputs[i].name)));
        TRY(names_put(&scope->names, scratch, formal->inputs[i].name, i, in->err));
    }
    for (int i = 0; i < call->output_count; i++) {
        const char *actual = call->outputs[i].name;
        int bound = names_get(&scope->names, formal->outputs[i].name);
        scope->actuals[count + i] = actual;
        TRY(spend(in, scope, strlen(formal->outputs[i].name)));
        if (actual[0] && bound >= 0)
            TRY(append_identity(in, scope->actuals[bound], actual, graph));
        else if (actual[0])
            TRY(names_put(&scope->names, scratch, formal->outputs[i].name, count + i, in->err));
    }
    return LKS_OK;
}

static lks_status expand(struct inliner *in, const struct scope *caller,
                         const struct function *function, const struct node *call,
                         struct graph *graph)
{
    for (const struct scope *s = caller; s->function; s = s->caller)
        if (s->function == function)
            return FAIL(in->err, LKS_INVALID, "the function %s calls itself", call->op);
    struct scope scope = {
        .function = function,
        .call = call,
        .caller = caller,
        .label = call->name[0] ? call->name : call->op,
        .number = ++in->call_count,
        .calls = caller->calls + 1,
        .graphs = caller->graphs,
    };
    TRY(check_nesting(scope.calls, "functions", in->err));
    TRY(bind(in, &scope, call, graph));
    return copy_nodes(in, &scope, &function->body, graph);
}

static lks_status function_key(struct inliner *in, const struct node *node, const char **key)
{
    *key = arena_format(&in->reader->scratch, in->err, "%zu:%s%s", strlen(node->domain),
                        node->domain, node->op);
    return *key ? LKS_OK : error_status(in->err);
}

static lks_status copy_node(struct inliner *in, const struct scope *scope, const struct node *from,
                            struct graph *graph)
{
    struct node node = *from;
    const char *key;
    /* Twice, since the array of nodes grows by doubling. */
    TRY(spend(in, scope, 2 * sizeof node + strlen(node.domain) + strlen(node.op)));
    TRY(RENAME(in, scope, node.inputs, node.input_count));
    TRY(RENAME(in, scope, node.outputs, node.output_count));
    if (scope->function && node.name[0]) {
        TRY(spend(in, scope, strlen(scope->label) + strlen(node.name)));
        if (!(node.name =
                  arena_format(in->reader->arena, in->err, "%s/%s", scope->label, node.name)))
            return error_status(in->err);
    }
    TRY(function_key(in, &node, &key));
    int index = names_get(&in->by_name, key);
    if (index >= 0)
        return expand(in, scope, &in->functions[index], &node, graph);
    TRY(copy_attrs(in, scope, from, &node));
    return append(in, &node, graph);
}

static lks_status copy_nodes(struct inliner *in, const struct scope *scope,
                             const struct graph *from, struct graph *to)
{
    for (int i = 0; i < from->node_count; i++)
        TRY(copy_node(in, scope, &from->nodes[i], to));
    return LKS_OK;
}

lks_status functions_inline(struct onnx_reader *r, const struct function *functions, int count,
                            struct graph *graph)
{
    struct inliner in = {.reader = r, .functions = functions, .err = r->err};
    for (int i = 0; i < count; i++) {
        const char *key;
        TRY(function_key(&in, &functions[i].signature, &key));
        if (names_get(&in.by_name, key) >= 0)
            return FAIL(r->err, LKS_INVALID, "the function %s is defined twice",
                        functions[i].signature.op);
        TRY(names_put(&in.by_name, &r->scratch, key, i, r->err));
    }
    TRY(take_names(&in, graph));
    struct graph written = *graph;
    graph->nodes = nullptr;
    graph->node_count = 0;
    return copy_nodes(&in, &(struct scope){0}, &written, graph);
}
