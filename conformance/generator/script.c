#include "conformance/generator/script.h"

#include "conformance/generator/scanner.h"
#include "ref/table.h"

#include <string.h>

/* A name in the script, and the value that it stands for now. */
struct variable {
    const char *name, *value;
};

struct parser {
    struct scanner s;
    struct builder b;
    struct variable *variables;
    int variable_count;
    int visible;     /* the variables from here on belonged to a subgraph that has ended */
    bool continuing; /* a name that is no variable may be one of the builder's values */
};

static lks_status parse_operand(struct parser *p, const char *hint, const char **value);
static lks_status parse_statements(struct parser *p);

static lks_status bind(struct parser *p, const char *name, const char *value)
{
    if (p->visible == p->variable_count &&
        !ARENA_PUSH(p->s.arena, p->variables, p->variable_count, p->s.err))
        return error_status(p->s.err);
    p->variables[p->visible++] = (struct variable){name, value};
    return LKS_OK;
}

static lks_status look_up(struct parser *p, const char *name, const char **value)
{
    for (int v = p->visible - 1; v >= 0; v--)
        if (strcmp(p->variables[v].name, name) == 0) {
            *value = p->variables[v].value;
            return LKS_OK;
        }
    *value = name;
    if (p->continuing && names_get(&p->b.readers, name) >= 0)
        return LKS_OK;
    return FAIL(p->s.err, LKS_INVALID, "%s is not defined", name);
}

/* Whether a word comes next, and then `after`. */
static bool word_then(struct parser *p, char after)
{
    struct scanner ahead = p->s;
    size_t length = scan_word_length(&ahead);
    ahead.at += length;
    return length > 0 && scan_peek(&ahead) == after;
}

/* Whether names and commas come next, and then one of the characters in `after`. */
static bool names_then(struct parser *p, const char *after)
{
    struct scanner ahead = p->s;
    do {
        size_t length = scan_word_length(&ahead);
        if (length == 0)
            return false;
        ahead.at += length;
    } while (scan_accept(&ahead, ","));
    return scan_peek(&ahead) && strchr(after, *ahead.at);
}

static lks_status parse_type(struct parser *p, lks_type *type)
{
    struct tensor_plan plan;
    *type = (lks_type){.rank = -1, .sequence = scan_accept(&p->s, "sequence")};
    if (!word_then(p, '[')) {
        type->dtype = scan_dtype(&p->s);
        return type->dtype ? LKS_OK : scan_fail(&p->s, "a type");
    }
    TRY(scan_tensor(&p->s, &plan));
    type->dtype = plan.sets[0].dtype;
    type->rank = plan.sets[0].rank;
    memcpy(type->dims, plan.sets[0].dims, sizeof type->dims);
    return LKS_OK;
}

static lks_status parse_parameters(struct parser *p)
{
    do {
        const char *name, *value;
        lks_type type = {.rank = -1};
        TRY(scan_word(&p->s, &name));
        if (scan_accept(&p->s, ":"))
            TRY(parse_type(p, &type));
        TRY(builder_name(&p->b, name, &value));
        TRY(builder_parameter(&p->b, value, &type));
        TRY(bind(p, name, value));
    } while (scan_accept(&p->s, ","));
    return scan_expect(&p->s, "->");
}

static lks_status parse_subgraph(struct parser *p, struct attr *attr)
{
    struct graph *outer = p->b.graph;
    int visible = p->visible;
    TRY(scan_expect(&p->s, "{"));
    TRY(ARENA_NEW(p->s.arena, attr->graph, 1, p->s.err));
    attr->graph->name = attr->name;
    p->b.graph = attr->graph;
    if (names_then(p, ":-"))
        TRY(parse_parameters(p));
    TRY(parse_statements(p));
    p->b.graph = outer;
    p->visible = visible;
    return scan_expect(&p->s, "}");
}

static lks_status parse_number_list(struct parser *p, struct attr *attr)
{
    struct number *numbers;
    int64_t *ints;
    float *floats;
    TRY(scan_expect(&p->s, "["));
    TRY(scan_numbers(&p->s, "]", &numbers, &attr->count));
    TRY(ARENA_NEW(p->s.arena, ints, attr->count, p->s.err));
    TRY(ARENA_NEW(p->s.arena, floats, attr->count, p->s.err));
    for (int i = 0; i < attr->count; i++) {
        ints[i] = numbers[i].i[0];
        floats[i] = (float)numbers[i].f[0];
    }
    attr->ints = ints;
    attr->floats = floats;
    return LKS_OK;
}

static lks_status parse_word_list(struct parser *p, struct attr *attr)
{
    const char **words = nullptr;
    TRY(scan_expect(&p->s, "["));
    while (!scan_accept(&p->s, "]")) {
        const char **word = ARENA_PUSH(p->s.arena, words, attr->count, p->s.err);
        if (!word)
            return error_status(p->s.err);
        TRY(scan_word(&p->s, word));
        scan_accept(&p->s, ",");
    }
    attr->strings = words;
    return LKS_OK;
}

static lks_status parse_attr_value(struct parser *p, struct attr *attr)
{
    struct number number;
    struct tensor_plan plan;
    struct weight *weight;
    lks_type *type;
    switch (attr->kind) {
    case ATTR_INT:
    case ATTR_FLOAT:
        if ((attr->i = scan_dtype(&p->s)))
            return LKS_OK;
        TRY(scan_number(&p->s, &number));
        attr->i = number.i[0];
        attr->f = (float)number.f[0];
        return LKS_OK;
    case ATTR_INTS:
    case ATTR_FLOATS:
        return parse_number_list(p, attr);
    case ATTR_STRING:
        return scan_word(&p->s, &attr->s);
    case ATTR_STRINGS:
        return parse_word_list(p, attr);
    case ATTR_TENSOR:
        TRY(scan_tensor(&p->s, &plan));
        TRY(ARENA_NEW(p->s.arena, weight, 1, p->s.err));
        attr->tensor = weight;
        return builder_constant(&p->b, &plan, weight);
    case ATTR_TYPE:
        TRY(ARENA_NEW(p->s.arena, type, 1, p->s.err));
        attr->type = type;
        return parse_type(p, type);
    default:
        return parse_subgraph(p, attr);
    }
}

static lks_status parse_attr(struct parser *p, const struct op *op, struct node *node)
{
    struct attr parsed = {0};
    TRY(scan_word(&p->s, &parsed.name));
    TRY(scan_expect(&p->s, "="));
    if (scan_accept(&p->s, "_"))
        return LKS_OK;
    for (int a = 0; a < MAX_OP_ATTRS && op->attrs[a].name; a++)
        if (strcmp(op->attrs[a].name, parsed.name) == 0)
            parsed.kind = op->attrs[a].kind;
    if (!parsed.kind)
        return FAIL(p->s.err, LKS_INVALID, "%s has no attribute %s at opset %d", op->name,
                    parsed.name, p->b.opset);
    TRY(parse_attr_value(p, &parsed));
    struct attr *attr = ARENA_PUSH(p->s.arena, node->attrs, node->attr_count, p->s.err);
    if (!attr)
        return error_status(p->s.err);
    *attr = parsed;
    return LKS_OK;
}

static lks_status add_port(struct parser *p, struct port **ports, int *count, const char *name)
{
    struct port *port = ARENA_PUSH(p->s.arena, *ports, *count, p->s.err);
    if (!port)
        return error_status(p->s.err);
    port->name = name;
    return LKS_OK;
}

/* `node` has its outputs already. */
static lks_status parse_call(struct parser *p, struct node *node)
{
    TRY(scan_word(&p->s, &node->op));
    const char *dot = strrchr(node->op, '.');
    if (dot) {
        node->domain = arena_string(p->s.arena, node->op, (size_t)(dot - node->op), p->s.err);
        node->op = dot + 1;
        if (!node->domain)
            return error_status(p->s.err);
    }
    const struct op *op = op_lookup(dot ? node->domain : "", node->op, dot ? 1 : p->b.opset).f32;
    if (!op)
        return FAIL(p->s.err, LKS_UNSUPPORTED, "%s is not supported at opset %d", node->op,
                    p->b.opset);
    TRY(scan_expect(&p->s, "("));
    while (!scan_accept(&p->s, ")")) {
        const char *value = "";
        if (scan_accept(&p->s, ","))
            continue;
        if (word_then(p, '=')) {
            TRY(parse_attr(p, op, node));
            continue;
        }
        TRY(parse_operand(p, nullptr, &value));
        TRY(add_port(p, &node->inputs, &node->input_count, value));
    }
    return builder_node(&p->b, node);
}

static lks_status parse_tensor(struct parser *p, const char *hint, const char **value)
{
    struct tensor_plan plan;
    bool constant = scan_accept(&p->s, "const");
    bool input = !constant && scan_accept(&p->s, "input");
    TRY(scan_tensor(&p->s, &plan));
    constant |= plan.sets[0].data && !input;
    TRY(builder_name(&p->b, hint ? hint : constant ? "w" : "x", value));
    return constant ? builder_weight(&p->b, *value, &plan) : builder_input(&p->b, *value, &plan);
}

/* `hint`, if not NULL, names a value that this makes. */
static lks_status parse_operand(struct parser *p, const char *hint, const char **value)
{
    struct scanner ahead = p->s;
    const char *word;
    if (scan_accept(&p->s, "_")) {
        *value = "";
        return LKS_OK;
    }
    if (scan_accept(&ahead, "const") || scan_accept(&ahead, "input") || scan_at_tensor(&ahead))
        return parse_tensor(p, hint, value);
    TRY(scan_word(&ahead, &word));
    if (scan_peek(&ahead) != '(') {
        p->s = ahead;
        return look_up(p, word, value);
    }
    struct node node = {0};
    TRY(builder_name(&p->b, hint ? hint : word, value));
    TRY(add_port(p, &node.outputs, &node.output_count, *value));
    return parse_call(p, &node);
}

static lks_status parse_assignment(struct parser *p)
{
    struct port *names = nullptr;
    int count = 0;
    const char *name, *value = "";
    do {
        TRY(scan_word(&p->s, &name));
        TRY(add_port(p, &names, &count, name));
    } while (scan_accept(&p->s, ","));
    TRY(scan_expect(&p->s, "="));
    if (count == 1) {
        TRY(parse_operand(p, name, &value));
        return bind(p, name, value);
    }

    struct node node = {0};
    for (int i = 0; i < count; i++) {
        value = "";
        if (strcmp(names[i].name, "_") != 0)
            TRY(builder_name(&p->b, names[i].name, &value));
        TRY(add_port(p, &node.outputs, &node.output_count, value));
    }
    TRY(parse_call(p, &node));
    for (int i = 0; i < count; i++)
        TRY(bind(p, names[i].name, node.outputs[i].name));
    return LKS_OK;
}

static lks_status parse_return(struct parser *p)
{
    do {
        const char *value = "";
        TRY(parse_operand(p, nullptr, &value));
        if (*value)
            TRY(builder_output(&p->b, value));
    } while (scan_accept(&p->s, ","));
    return LKS_OK;
}

static lks_status parse_statement(struct parser *p)
{
    struct number opset;
    const char *value;
    if (scan_accept(&p->s, "opset")) {
        TRY(scan_number(&p->s, &opset));
        p->b.opset = (int)opset.i[0];
        return LKS_OK;
    }
    if (scan_accept(&p->s, "shuffle")) {
        builder_shuffle(&p->b);
        return LKS_OK;
    }
    if (scan_accept(&p->s, "return"))
        return parse_return(p);
    return names_then(p, "=") ? parse_assignment(p) : parse_operand(p, nullptr, &value);
}

static lks_status parse_statements(struct parser *p)
{
    do {
        if (scan_peek(&p->s) && !strchr(";}", *p->s.at))
            TRY(parse_statement(p));
    } while (scan_accept(&p->s, ";"));
    return p->b.graph->output_count ? LKS_OK : builder_output_unread(&p->b);
}

static lks_status parse_script(struct parser *p)
{
    TRY(parse_statements(p));
    return scan_peek(&p->s) ? scan_fail(&p->s, "a semicolon") : LKS_OK;
}

lks_status script_continue(struct builder *b, const char *text)
{
    struct parser p = {{text, b->arena, b->err}, *b, .continuing = true};
    lks_status status = parse_script(&p);
    *b = p.b;
    return status;
}

lks_status script_build(const char *name, const char *text, uint64_t seed,
                        struct specimen *specimen, lks_error *err)
{
    struct parser p = {0};
    *specimen = (struct specimen){0};
    TRY(builder_start(&p.b, name, seed, err));
    p.s = (struct scanner){text, p.b.arena, err};
    lks_status status = parse_script(&p);
    if (status == LKS_OK)
        status = builder_finish(&p.b);
    if (status == LKS_OK)
        *specimen = p.b.specimen;
    else
        lks_model_free(p.b.specimen.model);
    return status;
}
