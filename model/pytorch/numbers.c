#include "model/pytorch/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <sleef.h>
#include <stdckdint.h>

static const char *const onnx_names[] = {
    [NUM_ADD] = "Add",     [NUM_SUB] = "Sub",   [NUM_MUL] = "Mul",       [NUM_DIV] = "Div",
    [NUM_MOD] = "Mod",     [NUM_POW] = "Pow",   [NUM_MIN] = "Min",       [NUM_MAX] = "Max",
    [NUM_EQUAL] = "Equal", [NUM_LESS] = "Less", [NUM_AND] = "And",       [NUM_OR] = "Or",
    [NUM_NOT] = "Not",     [NUM_CEIL] = "Ceil", [NUM_FLOOR] = "Floor",   [NUM_ROUND] = "Round",
    [NUM_SQRT] = "Sqrt",   [NUM_LOG] = "Log",   [NUM_FLOOR_DIV] = "Div", [NUM_TO_FLOAT] = nullptr};

static struct ivalue *checked(struct trace *t, struct ivalue *v)
{
    return ivalue_is_number(v) ? v : ivalue_expect(t, v, IV_INT);
}

static double as_double(const struct ivalue *v)
{
    return v->kind == IV_FLOAT ? v->f : (double)v->i;
}

static bool is_true(const struct ivalue *v)
{
    return as_double(v) != 0;
}

static bool is_nonnegative(const struct ivalue *v)
{
    return v->formula ? v->formula->nonnegative : as_double(v) >= 0;
}

static lks_dtype dtype_of_kind(enum ivalue_kind kind)
{
    return kind == IV_BOOL ? LKS_BOOL : kind == IV_INT ? LKS_INT64 : LKS_FLOAT64;
}

lks_dtype number_dtype(const struct ivalue *v)
{
    return dtype_of_kind(v->kind);
}

struct ivalue *number_measured(struct trace *t, enum ivalue_kind kind, struct wire *wire,
                               const int64_t *example)
{
    struct ivalue *v = ivalue_new(t, kind);
    v->formula = TRACE_NEW(t, struct formula, 1);
    *v->formula = (struct formula){wire, .has_example = example != nullptr};
    v->i = example ? *example : 0;
    return v;
}

struct ivalue *number_of_axis(struct trace *t, struct wire *tensor, int axis,
                              const int64_t *example)
{
    struct wire *w = wire_int(t, NODE(t, "Shape", tensor), "start", axis);
    struct ivalue *v = number_measured(t, IV_INT, wire_int(t, w, "end", axis + 1), example);
    v->formula->nonnegative = true;
    return v;
}

struct wire *number_wire(struct trace *t, struct ivalue *v, lks_dtype dtype, int rank)
{
    struct wire *w;
    if (checked(t, v)->formula) {
        w = dtype == number_dtype(v) ? v->formula->wire : wire_cast(t, v->formula->wire, dtype);
        return rank ? w : NODE(t, "Squeeze", w);
    }
    void *element;
    w = wire_constant(t, (lks_tensor){dtype, rank, {rank}}, &element);
    if (v->kind == IV_FLOAT || dtype_is_float(dtype))
        element_set_double(dtype, element, as_double(v));
    else
        element_set_int(dtype, element, v->i);
    return w;
}

struct wire *numbers_wire(struct trace *t, int count, struct ivalue *const *values)
{
    struct wire **parts = TRACE_NEW(t, struct wire *, count);
    int64_t *run = TRACE_NEW(t, int64_t, count);
    int part_count = 0, length = 0;
    for (int i = 0; i < count; i++) {
        if (!checked(t, values[i])->formula) {
            run[length++] = number_settle(t, values[i]);
            continue;
        }
        if (length)
            parts[part_count++] = wire_list(t, length, run);
        parts[part_count++] = number_wire(t, values[i], LKS_INT64, 1);
        length = 0;
    }
    if (part_count == 0)
        return wire_list(t, length, run);
    if (length)
        parts[part_count++] = wire_list(t, length, run);
    return part_count == 1 ? parts[0]
                           : wire_int(t, wire_node(t, "Concat", part_count, parts), "axis", 0);
}

/* The type in which an operation works. */
static enum ivalue_kind working_kind(enum arithmetic_op op, const struct ivalue *a,
                                     const struct ivalue *b)
{
    if (op == NUM_AND || op == NUM_OR || op == NUM_NOT)
        return IV_BOOL;
    bool real = op == NUM_DIV || op == NUM_POW || op == NUM_SQRT || op == NUM_LOG ||
                op == NUM_TO_FLOAT || a->kind == IV_FLOAT || b->kind == IV_FLOAT;
    return real ? IV_FLOAT : IV_INT;
}

static enum ivalue_kind result_kind(enum arithmetic_op op, enum ivalue_kind working)
{
    if (op == NUM_FLOOR || op == NUM_CEIL || op == NUM_TO_INT)
        return IV_INT;
    return op == NUM_EQUAL || op == NUM_LESS ? IV_BOOL : working;
}

/* False on overflow and division by zero. */
static bool compute_int(enum arithmetic_op op, int64_t a, int64_t b, int64_t *y)
{
    switch (op) {
    case NUM_ADD:
        return !ckd_add(y, a, b);
    case NUM_SUB:
        return !ckd_sub(y, a, b);
    case NUM_MUL:
        return !ckd_mul(y, a, b);
    case NUM_FLOOR_DIV:
    case NUM_MOD:
        if (b == 0 || (a == INT64_MIN && b == -1))
            return false;
        bool inexact = a % b != 0 && (a < 0) != (b < 0);
        *y = op == NUM_MOD ? a % b + (inexact ? b : 0) : a / b - inexact;
        return true;
    case NUM_MIN:
    case NUM_MAX:
        *y = op == NUM_MIN ? min64(a, b) : max64(a, b);
        return true;
    default:
        *y = op == NUM_EQUAL ? a == b : op == NUM_LESS ? a < b : a;
        return true;
    }
}

static double compute_float(enum arithmetic_op op, double a, double b)
{
    switch (op) {
    case NUM_ADD:
        return a + b;
    case NUM_SUB:
        return a - b;
    case NUM_MUL:
        return a * b;
    case NUM_DIV:
        return a / b;
    case NUM_FLOOR_DIV:
        return floor(a / b);
    case NUM_POW:
        return Sleef_cinz_powd1_u10purec(a, b);
    case NUM_MIN:
        return b < a ? b : a;
    case NUM_MAX:
        return b > a ? b : a;
    case NUM_EQUAL:
        return a == b;
    case NUM_LESS:
        return a < b;
    case NUM_FLOOR:
        return floor(a);
    case NUM_CEIL:
        return ceil(a);
    case NUM_ROUND:
        return nearbyint(a);
    case NUM_SQRT:
        return sqrt(a);
    case NUM_LOG:
        return Sleef_cinz_logd1_u10purec(a);
    default:
        return a;
    }
}

static bool compute(enum arithmetic_op op, const struct ivalue *a, const struct ivalue *b,
                    struct ivalue *y)
{
    enum ivalue_kind working = working_kind(op, a, b);
    if (working == IV_INT)
        return compute_int(op, a->i, b->i, &y->i);
    if (working == IV_BOOL) {
        y->i = op == NUM_NOT   ? !is_true(a)
               : op == NUM_AND ? is_true(a) && is_true(b)
                               : is_true(a) || is_true(b);
        return true;
    }
    double value = compute_float(op, as_double(a), as_double(b));
    if (y->kind == IV_FLOAT)
        y->f = value;
    else if (fabs(value) < 0x1p63)
        y->i = (int64_t)value;
    else
        return false;
    return true;
}

static bool is_formula_with_constant(const struct ivalue *v, enum arithmetic_op op)
{
    return v->formula && v->formula->op == op && v->kind == IV_INT && !v->formula->b->formula;
}

/* A simpler form of an integer or logical formula, or NULL. */
static struct ivalue *simplified(struct trace *t, enum arithmetic_op op, struct ivalue *a,
                                 struct ivalue *b)
{
    if (op == NUM_AND || op == NUM_OR)
        return b->formula || a->kind != IV_BOOL ? nullptr
               : is_true(b) == (op == NUM_AND)  ? a
                                                : ivalue_bool(t, is_true(b));
    if (op == NUM_NOT)
        return a->formula && a->formula->op == NUM_NOT && a->formula->a->kind == IV_BOOL
                   ? a->formula->a
                   : nullptr;
    if (a->kind != IV_INT || b->kind != IV_INT)
        return nullptr;
    bool same = number_same(a, b);
    if ((op == NUM_EQUAL || op == NUM_LESS) && same)
        return ivalue_bool(t, op == NUM_EQUAL);
    if ((op == NUM_EQUAL || op == NUM_LESS) && is_nonnegative(a) && !b->formula &&
        b->i < (op == NUM_LESS))
        return ivalue_bool(t, false);
    if ((op == NUM_SUB && same) || (op == NUM_MUL && number_is(b, 0)) ||
        (op == NUM_MOD && number_is(b, 1)) ||
        (op == NUM_MIN && number_is(b, 0) && is_nonnegative(a)))
        return ivalue_int(t, 0);
    if (op == NUM_SUB && !b->formula && b->i != INT64_MIN)
        return number_with(t, NUM_ADD, a, -b->i);
    if (op == NUM_ADD && !b->formula && is_formula_with_constant(a, NUM_ADD))
        return number_apply(t, op, a->formula->a, number_apply(t, op, a->formula->b, b));
    if (op == NUM_FLOOR_DIV && !b->formula && b->i > 0 && is_formula_with_constant(a, NUM_MUL) &&
        a->formula->b->i % b->i == 0)
        return number_with(t, NUM_MUL, a->formula->a, a->formula->b->i / b->i);
    bool unchanged = (op == NUM_ADD && number_is(b, 0)) ||
                     ((op == NUM_MUL || op == NUM_FLOOR_DIV) && number_is(b, 1)) ||
                     ((op == NUM_MIN || op == NUM_MAX) && same) ||
                     (op == NUM_MAX && number_is(b, 0) && is_nonnegative(a)) || op == NUM_FLOOR ||
                     op == NUM_CEIL || op == NUM_ROUND || op == NUM_TO_INT;
    return unchanged ? a : nullptr;
}

static struct wire *emit(struct trace *t, enum arithmetic_op op, struct ivalue *a, struct ivalue *b)
{
    enum ivalue_kind working = working_kind(op, a, b);
    lks_dtype dtype = dtype_of_kind(working), result = dtype_of_kind(result_kind(op, working));
    struct wire *x = number_wire(t, a, dtype, 1);
    if (op >= NUM_NOT) {
        x = onnx_names[op] && working != IV_INT ? NODE(t, onnx_names[op], x) : x;
        return result == dtype ? x : wire_cast(t, x, result);
    }
    struct wire *y = number_wire(t, b, dtype, 1);
    if (op == NUM_FLOOR_DIV && working == IV_FLOAT)
        return NODE(t, "Floor", NODE(t, "Div", x, y));
    if (op == NUM_FLOOR_DIV && !(is_nonnegative(a) && is_nonnegative(b)))
        x = NODE(t, "Sub", x, NODE(t, "Mod", x, y));
    return NODE(t, onnx_names[op], x, y);
}

static bool gives_nonnegative(enum arithmetic_op op, const struct ivalue *a, const struct ivalue *b)
{
    if (op == NUM_MOD || op == NUM_MAX)
        return is_nonnegative(b) || (op == NUM_MAX && is_nonnegative(a));
    return op != NUM_SUB && op != NUM_LOG && is_nonnegative(a) && is_nonnegative(b);
}

static uint64_t identity(const struct ivalue *v)
{
    return v->formula ? (uintptr_t)v->formula : (uint64_t)v->i;
}

static struct ivalue *formula_for(struct trace *t, enum arithmetic_op op, struct ivalue *a,
                                  struct ivalue *b, struct ivalue *y)
{
    const char *key = trace_text(t, "%d %d%d%" PRIx64 " %d%d%" PRIx64, op, a->kind, !a->formula,
                                 identity(a), b->kind, !b->formula, identity(b));
    int number = names_get(&t->formula_numbers, key);
    if (number >= 0)
        return t->formulas[number];
    y->formula = TRACE_NEW(t, struct formula, 1);
    *y->formula = (struct formula){emit(t, op, a, b), op, a, b};
    y->formula->has_example =
        number_has_example(a) && number_has_example(b) && compute(op, a, b, y);
    y->formula->nonnegative = gives_nonnegative(op, a, b);
    trace_try(t, names_put(&t->formula_numbers, &t->arena, key, t->formula_count, t->err));
    return *TRACE_PUSH(t, t->formulas, t->formula_count) = y;
}

static bool commutes(enum arithmetic_op op)
{
    return op == NUM_ADD || op == NUM_MUL || op == NUM_MIN || op == NUM_MAX || op == NUM_EQUAL ||
           op == NUM_AND || op == NUM_OR;
}

struct ivalue *number_apply(struct trace *t, enum arithmetic_op op, struct ivalue *a,
                            struct ivalue *b)
{
    b = checked(t, b ? b : a);
    enum ivalue_kind working = working_kind(op, checked(t, a), b);
    if (op == NUM_MOD && working == IV_FLOAT)
        return number_apply(t, NUM_SUB, a,
                            number_apply(t, NUM_MUL, b, number_apply(t, NUM_FLOOR_DIV, a, b)));
    struct ivalue *y = ivalue_new(t, result_kind(op, working));
    if (!a->formula && !b->formula) {
        if (!compute(op, a, b, y))
            REFUSE(t, LKS_INVALID, "arithmetic on sizes overflows or divides by zero");
        return y;
    }
    if (commutes(op) && !a->formula)
        return number_apply(t, op, b, a);
    struct ivalue *simpler = simplified(t, op, a, b);
    return simpler ? simpler : formula_for(t, op, a, b, y);
}

struct ivalue *number_with(struct trace *t, enum arithmetic_op op, struct ivalue *a, int64_t b)
{
    return number_apply(t, op, a, ivalue_int(t, b));
}

struct ivalue *number_choose(struct trace *t, struct ivalue *condition, struct ivalue *yes,
                             struct ivalue *no)
{
    if (!condition->formula)
        return is_true(condition) ? yes : no;
    struct ivalue *chosen = number_apply(t, NUM_TO_INT, condition, nullptr);
    struct ivalue *step = number_apply(t, NUM_SUB, yes, no);
    return number_apply(t, NUM_ADD, no, number_apply(t, NUM_MUL, chosen, step));
}

struct ivalue *number_ceil_div(struct trace *t, struct ivalue *a, struct ivalue *b)
{
    struct ivalue *raised = number_apply(t, NUM_ADD, a, number_with(t, NUM_SUB, b, 1));
    return number_apply(t, NUM_FLOOR_DIV, raised, b);
}

/* If `size` is an input's own dimension and `value` is known, fixes it and starts again. */
static void learn(struct trace *t, const struct ivalue *size, const struct ivalue *value)
{
    if (size->formula && size->formula->declared && !value->formula && value->kind == IV_INT &&
        value->i >= 0) {
        *size->formula->declared = value->i;
        trace_restart(t);
    }
}

/* The node looks up the only item of a list if the condition holds, and a second one if not. */
static void guard(struct trace *t, struct ivalue *condition, const char *what)
{
    if (!condition->formula || condition->formula->guarded)
        return;
    condition->formula->guarded = true;
    struct wire *index = number_wire(t, number_apply(t, NUM_NOT, condition, nullptr), LKS_INT64, 1);
    struct wire *zero = NODE(t, "Gather", wire_list(t, 1, (int64_t[]){0}), index);
    zero->producer->label = what;
    t->guards = t->guards ? NODE(t, "Add", t->guards, zero) : zero;
}

void number_assume(struct trace *t, struct ivalue *condition, const char *what)
{
    const struct formula *formula = checked(t, condition)->formula;
    if (!formula && !is_true(condition))
        REFUSE(t, LKS_INVALID, "%s", what);
    if (formula && formula->op == NUM_EQUAL)
        learn(t, formula->a, formula->b);
    t->doubts += number_has_example(condition) && !is_true(condition);
    guard(t, condition, what);
}

static struct ivalue *example_of(struct trace *t, struct ivalue *v)
{
    if (!checked(t, v)->formula)
        return v;
    if (!v->formula->has_example)
        REFUSE(t, LKS_UNSUPPORTED,
               "a branch, a loop or an operator's setting depends on a tensor's values");
    struct ivalue *example = ivalue_new(t, v->kind);
    example->i = v->i;
    struct ivalue *holds = v->kind != IV_BOOL ? number_apply(t, NUM_EQUAL, v, example)
                           : v->i             ? v
                                              : number_apply(t, NUM_NOT, v, nullptr);
    guard(t, holds, t->size_advice);
    return example;
}

bool number_decide(struct trace *t, struct ivalue *condition)
{
    return is_true(example_of(t, condition));
}

int64_t number_settle(struct trace *t, struct ivalue *v)
{
    return example_of(t, v->kind == IV_BOOL ? v : ivalue_expect(t, v, IV_INT))->i;
}

double number_settle_float(struct trace *t, struct ivalue *v)
{
    return as_double(example_of(t, v));
}

void number_expect(struct trace *t, struct ivalue *a, struct ivalue *b)
{
    if (!a->formula && !b->formula && a->i != b->i)
        REFUSE(t, LKS_INVALID, "the sizes %" PRId64 " and %" PRId64 " should be equal", a->i, b->i);
    learn(t, a, b);
    learn(t, b, a);
    t->doubts += number_has_example(a) && number_has_example(b) && a->i != b->i;
}
