#include "model/pytorch/program.h"

#include "model/formats/rules.h"
#include "model/pytorch/aten.h"
#include "model/pytorch/storage.h"

#include <math.h>
#include <string.h>

#define POSITIONAL 1

void bindings_put(struct bindings *b, const char *name, struct ivalue *v)
{
    trace_try(b->t, names_put(&b->numbers, &b->t->arena, name, b->values.count, b->t->err));
    ivalue_append(b->t, &b->values, v);
}

struct ivalue *bindings_get(struct bindings *b, const char *name)
{
    int number = names_get(&b->numbers, name);
    return number < 0 ? nullptr : b->values.items[number];
}

const cJSON *program_field(struct trace *t, const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_IsObject(object) ? object->child : nullptr;
    for (; item && strcmp(item->string, key) != 0; item = item->next)
        trace_spend(t, 1);
    if (!item)
        REFUSE(t, LKS_INVALID, "the program lacks \"%.200s\"", key);
    return item;
}

const char *program_text(struct trace *t, const cJSON *item)
{
    if (!cJSON_IsString(item))
        REFUSE(t, LKS_INVALID, "the program has something else where a string belongs");
    return item->valuestring;
}

int64_t program_int(struct trace *t, const cJSON *item)
{
    int64_t value = 0;
    trace_try(t, json_element(item, LKS_INT64, &value, t->err));
    return value;
}

const cJSON *program_variant(struct trace *t, const cJSON *object)
{
    if (!cJSON_IsObject(object) || !object->child)
        REFUSE(t, LKS_INVALID, "the program has something else where an argument belongs");
    return object->child;
}

static bool is_called(const cJSON *item, const char *name)
{
    return strcmp(item->string, name) == 0;
}

static bool is_name(const cJSON *item)
{
    return is_called(item, "name") || is_called(item, "as_name");
}

static struct ivalue *float_of(struct trace *t, const cJSON *item)
{
    double value = 0;
    const char *text = cJSON_IsString(item) ? item->valuestring : "";
    if (strcmp(text, "Infinity") == 0 || strcmp(text, "-Infinity") == 0)
        value = text[0] == '-' ? -INFINITY : INFINITY;
    else if (strcmp(text, "NaN") == 0)
        value = NAN;
    else
        trace_try(t, json_element(item, LKS_FLOAT64, &value, t->err));
    return ivalue_float(t, value);
}

/* `kind` is the key under which the item, or the list that holds it, stands. */
static struct ivalue *value_of(struct bindings *b, const char *kind, const cJSON *item)
{
    struct trace *t = b->t;
    if (cJSON_IsArray(item)) {
        struct ivalue *list = ivalue_new(t, IV_LIST);
        for (const cJSON *element = item->child; element; element = element->next)
            ivalue_append(t, list, value_of(b, kind, element));
        return list;
    }
    if (strcmp(kind, "as_device") == 0)
        return ivalue_string(t, "cpu");
    if (strcmp(kind, "as_graph") == 0 || strcmp(kind, "as_custom_obj") == 0 ||
        strcmp(kind, "as_complex") == 0 || strcmp(kind, "as_string_to_argument") == 0) {
        struct ivalue *object = ivalue_new(t, IV_OBJECT);
        object->s = kind + 3;
        return object;
    }
    if (cJSON_IsObject(item))
        return program_argument(b, item);
    if (strcmp(kind, "as_none") == 0)
        return ivalue_new(t, IV_NONE);
    if (strncmp(kind, "as_float", 8) == 0)
        return float_of(t, item);
    if (cJSON_IsBool(item))
        return ivalue_bool(t, cJSON_IsTrue(item));
    if (cJSON_IsString(item))
        return ivalue_string(t, item->valuestring);
    int64_t number = program_int(t, item);
    if (strcmp(kind, "as_scalar_type") == 0)
        number = scalar_type_of(dtype_of_exported(t, number));
    else if (strcmp(kind, "as_memory_format") == 0) /* contiguous, preserve and the others */
        number = number == 1 ? 0 : number == 4 ? 1 : number;
    return ivalue_int(t, number);
}

struct ivalue *program_argument(struct bindings *b, const cJSON *argument)
{
    const cJSON *item = program_variant(b->t, argument);
    if (!is_name(item))
        return value_of(b, item->string, item);
    struct ivalue *v = bindings_get(b, program_text(b->t, item));
    if (!v)
        REFUSE(b->t, LKS_INVALID, "nothing defines '%.200s'", item->valuestring);
    return v;
}

void program_define(struct bindings *b, const cJSON *argument, struct ivalue *v)
{
    const cJSON *item = cJSON_IsArray(argument) ? argument : program_variant(b->t, argument);
    if (cJSON_IsArray(item)) {
        int i = 0;
        for (const cJSON *element = item->child; element; element = element->next)
            program_define(b, element, v->kind == IV_UNKNOWN ? v : *ivalue_item(b->t, v, i++));
    } else if (cJSON_IsObject(item)) {
        program_define(b, item, v);
    } else if (is_name(item)) {
        bindings_put(b, program_text(b->t, item), v);
    }
}

/* "torch.ops.aten.add.Tensor" is "aten::add.Tensor", and "_operator.add" is "operator::add". */
static const char *operator_name(struct trace *t, const char *target)
{
    target += strncmp(target, "torch.ops.", 10) == 0 ? 10 : target[0] == '_';
    size_t length = strnlen(target, 300), space = strcspn(target, ".");
    if (length > 8 && strcmp(target + length - 8, ".default") == 0)
        length -= 8;
    if (space >= length)
        return target;
    return trace_text(t, "%.*s::%.*s", (int)space, target, (int)(length - space - 1),
                      target + space + 1);
}

/* Follows the graph in a node's input on the given values, and gives its outputs as a list. */
static struct ivalue *call_graph(struct bindings *outer, const cJSON *input, struct ivalue *args)
{
    struct trace *t = outer->t;
    const cJSON *holder = program_field(t, program_field(t, input, "arg"), "as_graph");
    const cJSON *graph = program_field(t, holder, "graph");
    struct bindings inner = {t, .depth = outer->depth + 1};
    trace_try(t, check_nesting(inner.depth, "subgraphs", t->err));
    program_define(&inner, program_field(t, graph, "inputs"), args);
    program_follow(&inner, graph);
    return value_of(&inner, "", program_field(t, graph, "outputs"));
}

/* The result of a block under no_grad or a disabled autocast, or of a branch on sizes; or NULL. */
static struct ivalue *call_inline(struct bindings *b, const char *name, const cJSON *inputs,
                                  struct ivalue *args)
{
    struct trace *t = b->t;
    if (strcmp(name, "higher_order::cond") == 0 && ivalue_is_number(*ivalue_item(t, args, 0))) {
        const cJSON *taken = cJSON_GetArrayItem(inputs, number_decide(t, args->items[0]) ? 1 : 2);
        return call_graph(b, taken, *ivalue_item(t, args, 3));
    }
    int at = 1;
    if (strcmp(name, "higher_order::wrap_with_autocast") == 0 &&
        number_is(*ivalue_item(t, args, 2), 0))
        at = 4;
    else if (strcmp(name, "higher_order::wrap_with_set_grad_enabled") != 0)
        return nullptr;
    struct ivalue **rest = ivalue_item(t, args, at) + 1;
    return call_graph(b, cJSON_GetArrayItem(inputs, at),
                      ivalue_of(t, IV_LIST, args->count - at - 1, rest));
}

static void follow_node(struct bindings *b, const cJSON *node)
{
    struct trace *t = b->t;
    const char *name = operator_name(t, program_text(t, program_field(t, node, "target")));
    const cJSON *inputs = program_field(t, node, "inputs");
    const cJSON *outputs = program_field(t, node, "outputs");
    struct ivalue *args = ivalue_new(t, IV_LIST);
    const char **keywords = TRACE_NEW(t, const char *, cJSON_GetArraySize(inputs));
    t->op = name;
    for (const cJSON *input = inputs->child; input; input = input->next) {
        const cJSON *kind = json_get(input, "kind");
        const char *keyword = program_text(t, program_field(t, input, "name"));
        bool positional = !*keyword || (cJSON_IsNumber(kind) && program_int(t, kind) == POSITIONAL);
        keywords[args->count] = positional ? nullptr : keyword;
        ivalue_append(t, args, program_argument(b, program_field(t, input, "arg")));
    }
    struct ivalue *result = call_inline(b, name, inputs, args);
    bool is_list = result != nullptr;
    if (!result) {
        const struct aten *row = aten_lookup(t, name, args->count ? args->items[0] : nullptr);
        result =
            aten_invoke(t, row, &(struct invocation){name, args->count, args->items, keywords});
    }
    const cJSON *only = outputs->child && !outputs->child->next ? outputs->child : nullptr;
    bool whole = only && (!is_list || cJSON_IsArray(program_variant(t, only)));
    t->op = name;
    if (outputs->child)
        program_define(b, whole ? only : outputs, result);
    t->op = nullptr;
}

void program_follow(struct bindings *b, const cJSON *graph)
{
    for (const cJSON *node = program_field(b->t, graph, "nodes")->child; node; node = node->next)
        follow_node(b, node);
}
