#include "conformance/generator/scanner.h"

#include "model/integers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

char scan_peek(struct scanner *s)
{
    s->at += strspn(s->at, " \n");
    return *s->at;
}

bool scan_accept(struct scanner *s, const char *token)
{
    size_t length = strlen(token);
    if (scan_peek(s) != *token || strncmp(s->at, token, length) != 0 ||
        (in_word(token[length - 1]) && in_word(s->at[length])))
        return false;
    s->at += length;
    return true;
}

lks_status scan_fail(struct scanner *s, const char *wanted)
{
    return FAIL(s->err, LKS_INVALID, "expected %s at \"%.40s\"", wanted, s->at);
}

lks_status scan_expect(struct scanner *s, const char *token)
{
    return scan_accept(s, token) ? LKS_OK : scan_fail(s, token);
}

size_t scan_word_length(struct scanner *s)
{
    size_t length = 0;
    if (!isdigit((unsigned char)scan_peek(s)))
        while (in_word(s->at[length]) || (length && s->at[length] == '.'))
            length++;
    return length;
}

lks_status scan_word(struct scanner *s, const char **word)
{
    bool quoted = scan_accept(s, "'");
    size_t length = quoted ? strcspn(s->at, "'") : scan_word_length(s);
    if (!quoted && length == 0)
        return scan_fail(s, "a name");
    if (!(*word = arena_string(s->arena, s->at, length, s->err)))
        return error_status(s->err);
    s->at += length;
    return quoted ? scan_expect(s, "'") : LKS_OK;
}

lks_dtype scan_dtype(struct scanner *s)
{
    static const char *const stems[][2] = {
        {"f", "float"}, {"bf", "bfloat"}, {"i", "int"}, {"u", "uint"}, {"", ""}};
    int length = (int)scan_word_length(s);
    for (int k = 0; k < COUNT_OF(stems); k++) {
        int stem = (int)strlen(stems[k][0]);
        if (length <= stem || strncmp(s->at, stems[k][0], (size_t)stem) != 0)
            continue;
        char name[32];
        snprintf(name, sizeof name, "%s%.*s", stems[k][1], length - stem, s->at + stem);
        lks_dtype dtype = dtype_named(name);
        if (dtype != LKS_UNDEFINED) {
            s->at += length;
            return dtype;
        }
    }
    return LKS_UNDEFINED;
}

static lks_status scan_atom(struct scanner *s, struct number *n)
{
    if (scan_accept(s, "(")) {
        TRY(scan_number(s, n));
        return scan_expect(s, ")");
    }
    char *whole_end, *real_end;
    int64_t i = strtoll(s->at, &whole_end, 10);
    double f = strtod(s->at, &real_end);
    if (real_end == s->at)
        return scan_fail(s, "a number");
    bool real = real_end > whole_end && strncmp(whole_end, "..", 2) != 0;
    *n = (struct number){real, {i, i}, {f, f}};
    s->at = real ? real_end : whole_end;
    return LKS_OK;
}

static lks_status combine(struct scanner *s, char op, struct number *a, const struct number *b)
{
    a->real |= b->real;
    for (int k = op == '|'; k < 2; k++) {
        if (op == '|') {
            a->i[k] = b->i[k];
            a->f[k] = b->f[k];
        } else if (a->real) {
            double x = a->f[k], y = b->f[k];
            a->f[k] = op == '+' ? x + y : op == '-' ? x - y : op == '*' ? x * y : x / y;
        } else if (op == '/' && b->i[k] <= 0) {
            return scan_fail(s, "a positive divisor");
        } else {
            int64_t x = a->i[k], y = b->i[k];
            a->i[k] = op == '+' ? x + y : op == '-' ? x - y : op == '*' ? x * y : floor_div(x, y);
            a->f[k] = (double)a->i[k];
        }
    }
    return LKS_OK;
}

static lks_status scan_level(struct scanner *s, int level, struct number *n)
{
    static const char *const operators[] = {"+-", "*/", "|"};
    if (level == COUNT_OF(operators))
        return scan_atom(s, n);
    TRY(scan_level(s, level + 1, n));
    while (scan_peek(s) && strchr(operators[level], *s->at)) {
        char op = *s->at++;
        struct number right = {0};
        TRY(scan_level(s, level + 1, &right));
        TRY(combine(s, op, n, &right));
    }
    return LKS_OK;
}

lks_status scan_number(struct scanner *s, struct number *number)
{
    *number = (struct number){0};
    return scan_level(s, 0, number);
}

lks_status scan_numbers(struct scanner *s, const char *close, struct number **numbers, int *count)
{
    *numbers = nullptr;
    *count = 0;
    while (!scan_accept(s, close)) {
        if (scan_accept(s, ","))
            continue;
        struct number *n = ARENA_PUSH(s->arena, *numbers, *count, s->err);
        if (!n)
            return error_status(s->err);
        TRY(scan_number(s, n));
    }
    return LKS_OK;
}

bool scan_at_tensor(struct scanner *s)
{
    struct scanner ahead = *s;
    if (scan_word_length(&ahead) == 0 || scan_accept(&ahead, "nan") || scan_accept(&ahead, "inf"))
        return true;
    return scan_dtype(&ahead) != LKS_UNDEFINED && scan_peek(&ahead) && strchr("[({", *ahead.at);
}

static lks_status scan_dims(struct scanner *s, lks_dtype dtype, struct tensor_plan *plan)
{
    struct number *dims;
    int rank;
    TRY(scan_numbers(s, "]", &dims, &rank));
    if (rank > LKS_MAX_RANK)
        return scan_fail(s, "fewer dimensions");
    for (int set = 0; set < 2; set++) {
        plan->sets[set] = (lks_tensor){dtype, rank};
        for (int d = 0; d < rank; d++)
            plan->sets[set].dims[d] = dims[d].i[set];
    }
    return LKS_OK;
}

static lks_status scan_data(struct scanner *s, struct data *data)
{
    struct number low, high;
    if (scan_word_length(s) == 0) {
        TRY(scan_number(s, &low));
        TRY(scan_expect(s, ".."));
        TRY(scan_number(s, &high));
        *data = (struct data){DATA_RANGE, low.f[0], high.f[0]};
        return LKS_OK;
    }
    const char *name = "";
    TRY(scan_word(s, &name));
    int kind = data_kind_named(name);
    if (kind < 0)
        return FAIL(s->err, LKS_INVALID, "there is no kind of data named %s", name);
    *data = (struct data){(enum data_kind)kind, .placed = scan_accept(s, "@")};
    if (data->placed) {
        TRY(scan_number(s, &low));
        data->place = low.i[0];
    }
    return LKS_OK;
}

static lks_status set_values(struct scanner *s, const struct number *values, int count,
                             struct tensor_plan *plan)
{
    for (int set = 0; set < 2; set++) {
        lks_tensor *t = &plan->sets[set];
        if (tensor_count(t) != count)
            return scan_fail(s, "one value for each element");
        if (!(t->data = arena_alloc(s->arena, (size_t)count, dtype_size(t->dtype), s->err)))
            return error_status(s->err);
        for (int i = 0; i < count; i++)
            if (values[i].real || dtype_is_float(t->dtype))
                tensor_set_double(t, i, values[i].f[set]);
            else
                tensor_set_int(t, i, values[i].i[set]);
    }
    return LKS_OK;
}

/* A scalar or a vector. With no type given, it is int64 unless a value is real. */
static lks_status scan_literal(struct scanner *s, lks_dtype dtype, struct tensor_plan *plan)
{
    struct number scalar;
    struct number *values = &scalar;
    int count = 1;
    bool vector = scan_accept(s, dtype ? "{" : "[");
    if (vector)
        TRY(scan_numbers(s, dtype ? "}" : "]", &values, &count));
    else
        TRY(scan_number(s, &scalar));
    for (int i = 0; i < count; i++)
        if (!dtype && values[i].real)
            dtype = LKS_FLOAT32;
    plan->sets[0] = plan->sets[1] = (lks_tensor){dtype ? dtype : LKS_INT64, vector, {count}};
    return set_values(s, values, count, plan);
}

lks_status scan_tensor(struct scanner *s, struct tensor_plan *plan)
{
    *plan = (struct tensor_plan){0};
    lks_dtype dtype = scan_dtype(s);
    if (!dtype || !scan_accept(s, "["))
        return scan_literal(s, dtype, plan);
    TRY(scan_dims(s, dtype, plan));
    if (scan_accept(s, "~"))
        return scan_data(s, &plan->data);
    if (!scan_accept(s, "{"))
        return LKS_OK;
    struct number *values;
    int count;
    TRY(scan_numbers(s, "}", &values, &count));
    return set_values(s, values, count, plan);
}
