/* Finds an operator's row, binds its arguments, and calls it. */
#include "model/pytorch/aten.h"

#include "model/formats/number.h"

#include <ctype.h>
#include <string.h>

#define MAX_NAME 200

static const struct aten *const families[] = {
    aten_python,     aten_elementwise, aten_views,    aten_convolution, aten_products,
    aten_norms,      aten_movement,    aten_indexing, aten_pooling,     aten_creation,
    aten_reductions, aten_recurrent,   aten_resize,   aten_casts,       aten_composites};

static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

static void index_rows(struct trace *t)
{
    for (int f = 0; f < COUNT_OF(families); f++) {
        for (const struct aten *row = families[f]; row->names; row++) {
            for (const char *word = row->names; *word; word = next_word(word)) {
                const char *name = trace_text(t, "%.*s", (int)strcspn(word, " "), word);
                trace_try(t, names_put(&t->row_numbers, &t->arena, name, t->row_count, t->err));
            }
            *TRACE_PUSH(t, t->rows, t->row_count) = row;
        }
    }
}

/* "aten::add_.Tensor" has the base "add", the overload ".Tensor", and is in place. */
struct spelling {
    const char *base, *overload;
    int length;
    bool in_place;
};

static struct spelling spelling_of(const char *name)
{
    struct spelling s = {strncmp(name, "aten::", 6) == 0 ? name + 6 : name};
    while (s.length < MAX_NAME && s.base[s.length] && s.base[s.length] != '.')
        s.length++;
    s.overload = s.base + s.length;
    s.in_place = s.length > 2 && s.base[s.length - 1] == '_' && s.base[s.length - 2] != '_';
    s.length -= s.in_place;
    return s;
}

static const struct aten *row_named(struct trace *t, struct spelling s, const char *overload)
{
    char key[2 * MAX_NAME + 1];
    for (int length = s.length + s.in_place; length >= s.length; length--) {
        snprintf(key, sizeof key, "%.*s%.*s", length, s.base, MAX_NAME, overload);
        int number = names_get(&t->row_numbers, key);
        if (number >= 0 && (length > s.length || !s.in_place || t->rows[number]->tensor))
            return t->rows[number];
    }
    return nullptr;
}

static bool takes_numbers(const char *overload)
{
    static const char *const words[] = {"",           ".int",       ".float",        ".bool",
                                        ".int_float", ".float_int", ".Scalar_Scalar"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcmp(overload, words[i]) == 0)
            return true;
    return false;
}

const struct aten *aten_lookup(struct trace *t, const char *name, const struct ivalue *first)
{
    if (!t->row_count)
        index_rows(t);
    struct spelling s = spelling_of(name);
    const struct aten *exact = row_named(t, s, s.overload);
    bool numeric = takes_numbers(s.overload) || strcmp(s.overload, ".Scalar") == 0;
    if (exact && !(first && ivalue_is_number(first) && takes_numbers(s.overload)))
        return exact;
    const struct aten *plain =
        numeric && !(first && first->kind == IV_TENSOR) ? row_named(t, s, ".*") : nullptr;
    return plain ? plain : exact;
}

int aten_parameter_count(const struct aten *row)
{
    int count = 0;
    for (const char *word = row->parameters; *word; word = next_word(word))
        count++;
    return count;
}

static struct ivalue *default_of(struct trace *t, const char *parameter)
{
    size_t length = strcspn(parameter, " =");
    if (parameter[length] != '=')
        REFUSE(t, LKS_INVALID, "the argument '%.*s' is missing", (int)length, parameter);
    const char *value = parameter + length + 1;
    const char *text = trace_text(t, "%.*s", (int)strcspn(value, " "), value);
    struct ivalue *v = ivalue_new(t, strcmp(text, "[]") == 0 ? IV_LIST : IV_NONE);
    if (strcmp(text, "True") == 0 || strcmp(text, "False") == 0)
        return ivalue_bool(t, text[0] == 'T');
    if (islower((unsigned char)text[0]))
        return ivalue_string(t, text);
    if (!strpbrk(text, ".e") && element_parse(LKS_INT64, text, &v->i))
        v->kind = IV_INT;
    else if (element_parse(LKS_FLOAT64, text, &v->f))
        v->kind = IV_FLOAT;
    return v;
}

static int position_of(struct trace *t, const struct aten *row, const char *keyword)
{
    int position = 0;
    for (const char *word = row->parameters; *word; word = next_word(word), position++) {
        size_t length = strcspn(word, " =");
        if (strncmp(word, keyword, length) == 0 && !keyword[length])
            return position;
    }
    REFUSE(t, LKS_UNSUPPORTED, "the argument '%.100s' is not supported", keyword);
}

static void bind(struct aten_call *c, const struct invocation *call)
{
    struct trace *t = c->t;
    int count = aten_parameter_count(c->row), i;
    if (call->count > count)
        REFUSE(t, LKS_UNSUPPORTED, "it has %d arguments, and only %d are supported", call->count,
               count);
    for (i = 0; i < call->count; i++) {
        const char *keyword = call->keywords ? call->keywords[i] : nullptr;
        c->args[keyword ? position_of(t, c->row, keyword) : i] = call->args[i];
    }
    i = 0;
    for (const char *word = c->row->parameters; *word; word = next_word(word), i++)
        if (!c->args[i])
            c->args[i] = default_of(t, word);
    for (struct ivalue *none = ivalue_new(t, IV_NONE); i < MAX_ATEN_ARGS; i++)
        c->args[i] = none;
}

/* Notes whether all tensors among the values are dense. False if one of them is unknown. */
static bool survey(struct trace *t, int count, struct ivalue *const *values, bool into_lists)
{
    bool known = true;
    trace_spend(t, count / 8);
    for (int i = 0; i < count; i++) {
        const struct ivalue *v = values[i];
        known &= v->kind != IV_UNKNOWN;
        if (v->kind == IV_TENSOR)
            t->dense_operands &= ((const struct tensor *)v)->dense;
        if (into_lists && ivalue_is_sequence(v))
            known &= survey(t, v->count, v->items, false);
    }
    return known;
}

static void note_missing(struct trace *t, const struct invocation *call)
{
    struct wire **inputs = TRACE_NEW(t, struct wire *, call->count);
    int count = 0;
    for (int i = 0; i < call->count; i++)
        if (call->args[i]->kind == IV_TENSOR)
            inputs[count++] = ((struct tensor *)call->args[i])->wire;
    const char *name =
        trace_text(t, "%s%.*s", strstr(call->name, "::") ? "" : "python::", MAX_NAME, call->name);
    *TRACE_PUSH(t, t->missing, t->missing_count) = wire_node(t, name, count, inputs);
}

/* Such as unsqueeze_: `x` becomes its own view, and what it was lives on as the parent. */
static void reshape_in_place(struct aten_call *c, struct tensor *x)
{
    if (x->viewed || x->is_input)
        REFUSE(c->t, LKS_UNSUPPORTED,
               "it changes in place the sizes of an input, or of a tensor that has views");
    ivalue_check_changeable(c->t, &x->value);
    struct tensor *former = TRACE_NEW(c->t, struct tensor, 1);
    *former = *x;
    c->args[0] = &former->value;
    *x = *c->row->tensor(c);
}

static struct ivalue *call_in_place(struct aten_call *c)
{
    struct tensor *x = (struct tensor *)ivalue_expect(c->t, c->args[0], IV_TENSOR);
    if (c->row->reshapes) {
        reshape_in_place(c, x);
        return &x->value;
    }
    struct tensor *y = c->row->tensor(c);
    if (y != x)
        traced_write(c->t, x, y);
    return &x->value;
}

struct ivalue *aten_invoke(struct trace *t, const struct aten *row, const struct invocation *call)
{
    struct spelling s = spelling_of(call->name);
    const char *inner = memrchr(s.base, ':', (size_t)s.length);
    inner = inner ? inner + 1 : s.base;
    t->op = call->name;
    t->stem = trace_text(t, "%.*s", (int)(s.base + s.length - inner), inner);
    t->call++;
    t->dense_operands = true;
    struct aten_call c = {t, row};
    struct ivalue *result;
    if (!survey(t, call->count, call->args, true) || !row) {
        if (!row)
            note_missing(t, call);
        result = ivalue_new(t, IV_UNKNOWN);
    } else {
        bind(&c, call);
        result = row->value   ? row->value(&c)
                 : s.in_place ? call_in_place(&c)
                              : &row->tensor(&c)->value;
    }
    t->op = nullptr;
    return result;
}
