#include "model/formats/json_graph.h"

#include "model/formats/json_tensor.h"
#include "model/formats/rules.h"

#include <inttypes.h>

struct writer {
    FILE *out;
    const lks_model *model;
    int indent;
    bool first; /* nothing is written yet in the innermost bracket */
};

static void write_graph(struct writer *w, const struct graph *graph);

const char *json_attr_tag(enum attr_kind kind)
{
    static const char *const tags[] = {
        [ATTR_FLOAT] = "float",   [ATTR_INT] = "int",         [ATTR_STRING] = "string",
        [ATTR_TENSOR] = "tensor", [ATTR_GRAPH] = "graph",     [ATTR_FLOATS] = "floats",
        [ATTR_INTS] = "ints",     [ATTR_STRINGS] = "strings", [ATTR_TYPE] = "type",
    };
    return (unsigned)kind <= ATTR_TYPE ? tags[kind] : nullptr;
}

/* Starts the next item on the same line, with its key unless that is NULL. */
static void next_item(struct writer *w, const char *key)
{
    fputs(w->first ? "" : ", ", w->out);
    w->first = false;
    if (key) {
        json_write_string(w->out, key);
        fputs(": ", w->out);
    }
}

static void next_line(struct writer *w, const char *key)
{
    fprintf(w->out, "%s\n%*s", w->first ? "" : ",", w->indent, "");
    w->first = true;
    next_item(w, key);
}

static void open_bracket(struct writer *w, char bracket)
{
    fputc(bracket, w->out);
    w->first = true;
}

static void close_bracket(struct writer *w, char bracket)
{
    fputc(bracket, w->out);
    w->first = false;
}

static void open_lines(struct writer *w, char bracket)
{
    open_bracket(w, bracket);
    w->indent += 2;
}

static void close_lines(struct writer *w, char bracket)
{
    w->indent -= 2;
    if (!w->first)
        fprintf(w->out, "\n%*s", w->indent, "");
    close_bracket(w, bracket);
}

static void write_string(struct writer *w, const char *key, const char *text)
{
    next_item(w, key);
    json_write_string(w->out, text);
}

static void write_word(struct writer *w, const char *key, const char *word)
{
    next_item(w, key);
    fputs(word, w->out);
}

static void write_int(struct writer *w, const char *key, int64_t value)
{
    next_item(w, key);
    fprintf(w->out, "%" PRId64, value);
}

/* `name` may be NULL. */
static void write_type(struct writer *w, const char *name, const lks_type *type)
{
    open_bracket(w, '{');
    if (name)
        write_string(w, "name", name);
    if (type->dtype != LKS_UNDEFINED)
        write_string(w, "type", lks_dtype_name(type->dtype));
    if (type->rank >= 0) {
        next_item(w, "shape");
        open_bracket(w, '[');
        for (int d = 0; d < type->rank; d++) {
            if (type->dims[d] >= 0)
                write_int(w, nullptr, type->dims[d]);
            else if (type->symbols[d])
                write_string(w, nullptr, type->symbols[d]);
            else
                write_word(w, nullptr, "null");
        }
        close_bracket(w, ']');
    }
    if (type->sequence)
        write_word(w, "sequence", "true");
    if (type->optional)
        write_word(w, "optional", "true");
    close_bracket(w, '}');
}

/* Whether the value alone would read back as another kind. */
static bool needs_tag(const struct attr *attr)
{
    switch (attr->kind) {
    case ATTR_FLOAT:
        return !json_is_plain(LKS_FLOAT32, &attr->f);
    case ATTR_INT:
        return !json_is_plain(LKS_INT64, &attr->i);
    case ATTR_STRING:
        return false;
    case ATTR_FLOATS:
        return attr->count == 0 || !json_is_plain(LKS_FLOAT32, attr->floats);
    case ATTR_INTS:
        return attr->count > 0 && !json_is_plain(LKS_INT64, attr->ints);
    case ATTR_STRINGS:
        return attr->count == 0;
    default:
        return true;
    }
}

static void write_attr_value(struct writer *w, const struct attr *attr)
{
    switch (attr->kind) {
    case ATTR_UNDEFINED:
        break;
    case ATTR_FLOAT:
        json_write_element(w->out, LKS_FLOAT32, &attr->f);
        break;
    case ATTR_INT:
        json_write_element(w->out, LKS_INT64, &attr->i);
        break;
    case ATTR_STRING:
        json_write_string(w->out, attr->s);
        break;
    case ATTR_TENSOR:
        weight_write_json(w->out, attr->tensor);
        break;
    case ATTR_GRAPH:
        open_lines(w, '{');
        write_graph(w, attr->graph);
        close_lines(w, '}');
        break;
    case ATTR_FLOATS:
        json_write_list(w->out, LKS_FLOAT32, attr->floats, attr->count);
        break;
    case ATTR_INTS:
        json_write_list(w->out, LKS_INT64, attr->ints, attr->count);
        break;
    case ATTR_STRINGS:
        open_bracket(w, '[');
        for (int i = 0; i < attr->count; i++)
            write_string(w, nullptr, attr->strings[i]);
        close_bracket(w, ']');
        break;
    case ATTR_TYPE:
        write_type(w, nullptr, attr->type);
        break;
    }
}

static void write_attr(struct writer *w, const struct attr *attr)
{
    bool tagged = needs_tag(attr);
    next_item(w, attr->name);
    if (tagged) {
        open_bracket(w, '{');
        next_item(w, json_attr_tag(attr->kind));
    }
    write_attr_value(w, attr);
    if (tagged)
        close_bracket(w, '}');
}

static void write_ports(struct writer *w, const char *key, const struct port *ports, int count)
{
    next_item(w, key);
    open_bracket(w, '[');
    for (int i = 0; i < count; i++)
        write_string(w, nullptr, ports[i].name);
    close_bracket(w, ']');
}

static void write_node(struct writer *w, const struct node *node)
{
    open_bracket(w, '{');
    write_string(w, "op", node->op);
    if (node->domain[0])
        write_string(w, "domain", node->domain);
    if (node->opset != model_opset(w->model, node->domain))
        write_int(w, "opset", node->opset);
    if (node->name[0])
        write_string(w, "name", node->name);
    if (node->input_count > 0)
        write_ports(w, "inputs", node->inputs, node->input_count);
    write_ports(w, "outputs", node->outputs, node->output_count);
    if (node->attr_count > 0) {
        next_item(w, "attributes");
        open_bracket(w, '{');
        for (int i = 0; i < node->attr_count; i++)
            write_attr(w, &node->attrs[i]);
        close_bracket(w, '}');
    }
    close_bracket(w, '}');
}

static void write_terminals(struct writer *w, const char *key, const struct terminal *terminals,
                            int count)
{
    next_line(w, key);
    open_lines(w, '[');
    for (int i = 0; i < count; i++) {
        next_line(w, nullptr);
        write_type(w, terminals[i].name, &terminals[i].type);
    }
    close_lines(w, ']');
}

static void write_graph(struct writer *w, const struct graph *graph)
{
    if (graph->name && graph->name[0]) {
        next_line(w, "name");
        json_write_string(w->out, graph->name);
    }
    write_terminals(w, "inputs", graph->inputs, graph->input_count);
    write_terminals(w, "outputs", graph->outputs, graph->output_count);
    if (graph->weight_count > 0) {
        next_line(w, "weights");
        open_lines(w, '[');
        for (int i = 0; i < graph->weight_count; i++) {
            next_line(w, nullptr);
            weight_write_json(w->out, &graph->weights[i]);
        }
        close_lines(w, ']');
    }
    next_line(w, "nodes");
    open_lines(w, '[');
    for (int i = 0; i < graph->node_count; i++) {
        next_line(w, nullptr);
        write_node(w, &graph->nodes[i]);
    }
    close_lines(w, ']');
}

void json_write_model(FILE *out, const lks_model *model)
{
    struct writer w = {out, model};
    int opset = model_opset(model, "");
    open_lines(&w, '{');
    next_line(&w, "lockstep");
    fprintf(out, "%d", JSON_GRAPH_VERSION);
    if (opset > 0) {
        next_line(&w, "opset");
        fprintf(out, "%d", opset);
    }
    if (opset == 0 || model->opset_count > 1) {
        next_line(&w, "domains");
        open_bracket(&w, '{');
        for (int i = 0; i < model->opset_count; i++)
            if (model->opsets[i].domain[0] || opset == 0)
                write_int(&w, model->opsets[i].domain, model->opsets[i].version);
        close_bracket(&w, '}');
    }
    write_graph(&w, &model->graph);
    close_lines(&w, '}');
    fputc('\n', out);
}
