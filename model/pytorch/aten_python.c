/* What a program does with numbers, lists and dicts, and what it asks about tensors. */
#include "model/pytorch/aten.h"

#include "model/pytorch/storage.h"

#include <inttypes.h>
#include <string.h>

/* Added to an arithmetic_op in a row's variant. */
enum { SWAP = 1 << 8, NEGATE = 1 << 9, OPERATION = SWAP - 1 };

static struct ivalue *negated_if(struct aten_call *c, struct ivalue *v)
{
    return c->row->variant & NEGATE ? number_apply(c->t, NUM_NOT, v, nullptr) : v;
}

static struct ivalue *arithmetic(struct aten_call *c)
{
    struct ivalue *a = arg_number(c, 0), *b = arg_optional_number(c, 1);
    enum arithmetic_op op = c->row->variant & OPERATION;
    return negated_if(c, c->row->variant & SWAP && b ? number_apply(c->t, op, b, a)
                                                     : number_apply(c->t, op, a, b));
}

static struct ivalue *negative(struct aten_call *c)
{
    return number_with(c->t, NUM_MUL, arg_number(c, 0), -1);
}

static struct ivalue *absolute(struct aten_call *c)
{
    return number_apply(c->t, NUM_MAX, arg_number(c, 0), negative(c));
}

static struct ivalue *truth(struct aten_call *c)
{
    return number_apply(c->t, NUM_NOT, number_apply(c->t, NUM_NOT, arg_number(c, 0), nullptr),
                        nullptr);
}

static struct ivalue *item(struct aten_call *c)
{
    return arg_number(c, 0);
}

static struct ivalue *whole_power(struct aten_call *c)
{
    struct ivalue *power = number_apply(c->t, NUM_POW, arg_number(c, 0), arg_number(c, 1));
    bool whole = c->args[0]->kind == IV_INT && c->args[1]->kind == IV_INT && arg_int(c, 1) >= 0;
    return whole ? number_apply(c->t, NUM_TO_INT, number_apply(c->t, NUM_ROUND, power, nullptr),
                                nullptr)
                 : power;
}

static struct ivalue *round_to_int(struct aten_call *c)
{
    return number_apply(c->t, NUM_TO_INT, arithmetic(c), nullptr);
}

static struct ivalue *range_length(struct aten_call *c)
{
    struct trace *t = c->t;
    int64_t sign = arg_int(c, 2) < 0 ? -1 : 1;
    struct ivalue *span = number_apply(t, NUM_SUB, c->args[1], c->args[0]);
    return number_with(t, NUM_MAX,
                       number_ceil_div(t, number_with(t, NUM_MUL, span, sign),
                                       number_with(t, NUM_MUL, c->args[2], sign)),
                       0);
}

static struct ivalue *range_item(struct aten_call *c)
{
    return number_apply(c->t, NUM_ADD, c->args[1],
                        number_apply(c->t, NUM_MUL, c->args[0], c->args[2]));
}

static struct ivalue *fold(struct aten_call *c)
{
    struct ivalue *list = ivalue_expect(c->t, c->args[0], IV_LIST);
    enum arithmetic_op op = c->row->variant;
    struct ivalue *y = op == NUM_ADD                   ? ivalue_int(c->t, 0)
                       : op == NUM_AND || op == NUM_OR ? ivalue_bool(c->t, op == NUM_AND)
                                                       : *ivalue_item(c->t, list, 0);
    for (int i = 0; i < list->count; i++)
        y = number_apply(c->t, op, y, list->items[i]);
    return y;
}

static struct ivalue *equal_values(struct trace *t, struct ivalue *a, struct ivalue *b)
{
    if (a->kind != IV_STRING || b->kind != IV_STRING)
        return number_apply(t, NUM_EQUAL, a, b);
    trace_spend(t, (int64_t)strlen(a->s) / 256);
    return ivalue_bool(t, strcmp(a->s, b->s) == 0);
}

static struct ivalue *equal(struct aten_call *c)
{
    struct ivalue *a = c->args[0], *b = c->args[1];
    if (!ivalue_is_sequence(a))
        return negated_if(c, equal_values(c->t, a, b));
    bool as_long = a->count == ivalue_expect(c->t, b, IV_LIST)->count;
    struct ivalue *all = ivalue_bool(c->t, as_long);
    for (int i = 0; as_long && i < a->count; i++)
        all = number_apply(c->t, NUM_AND, all, equal_values(c->t, a->items[i], b->items[i]));
    return negated_if(c, all);
}

static struct ivalue *identical(struct aten_call *c)
{
    const struct ivalue *a = c->args[0], *b = c->args[1];
    if (a->kind == IV_BOOL && b->kind == IV_BOOL)
        return equal(c);
    return negated_if(c, ivalue_bool(c->t, a == b || (a->kind == IV_NONE && b->kind == IV_NONE)));
}

static struct ivalue *contains(struct aten_call *c)
{
    if (c->args[0]->kind == IV_DICT)
        return ivalue_bool(c->t, ivalue_find(c->t, c->args[0], c->args[1]) != nullptr);
    struct ivalue *any = ivalue_bool(c->t, false), *list = ivalue_expect(c->t, c->args[0], IV_LIST);
    for (int i = 0; i < list->count; i++)
        any = number_apply(c->t, NUM_OR, any, equal_values(c->t, list->items[i], c->args[1]));
    return any;
}

static struct ivalue *length(struct aten_call *c)
{
    struct ivalue *v = c->args[0];
    if (v->kind == IV_STRING) {
        int64_t count = 0;
        for (const char *at = v->s; *at; at++, trace_spend(c->t, 1))
            count += (*at & 0xc0) != 0x80;
        return ivalue_int(c->t, count);
    }
    if (v->kind == IV_TENSOR)
        return arg_tensor(c, 0)->sizes.dims[axis_within(c->t, 0, arg_tensor(c, 0)->sizes.rank)];
    return ivalue_int(c->t,
                      v->kind == IV_DICT ? v->count / 2 : ivalue_expect(c->t, v, IV_LIST)->count);
}

static struct ivalue *get_item(struct aten_call *c)
{
    if (c->args[0]->kind != IV_DICT)
        return *ivalue_item(c->t, c->args[0], arg_int(c, 1));
    struct ivalue **found = ivalue_find(c->t, c->args[0], c->args[1]);
    if (!found && !c->row->variant)
        REFUSE(c->t, LKS_INVALID, "a dict lacks the key that is looked up");
    return found ? *found : c->args[2];
}

static struct ivalue *changeable(struct aten_call *c, enum ivalue_kind kind)
{
    ivalue_check_changeable(c->t, c->args[0]);
    return ivalue_expect(c->t, c->args[0], kind);
}

static struct ivalue *set_item(struct aten_call *c)
{
    *ivalue_item(c->t, changeable(c, IV_LIST), arg_int(c, 1)) = c->args[2];
    return c->args[0];
}

/* A module may cache under a new key what it has worked out from its weights alone. */
static struct ivalue *set_key(struct aten_call *c)
{
    struct ivalue *dict = c->args[0], **found = ivalue_find(c->t, dict, c->args[1]);
    if (found || c->args[2]->kind != IV_TENSOR || wire_of(c->t, arg_tensor(c, 2))->varies)
        ivalue_check_changeable(c->t, dict);
    c->args[2]->stored |= dict->stored;
    if (found)
        return *found = c->args[2];
    ivalue_append(c->t, dict, c->args[1]);
    ivalue_append(c->t, dict, c->args[2]);
    return dict;
}

static struct ivalue *extended(struct trace *t, struct ivalue *list, struct ivalue *more)
{
    for (int i = 0, count = ivalue_expect(t, more, IV_LIST)->count; i < count; i++)
        ivalue_append(t, list, more->items[i]);
    return list;
}

static struct ivalue *extend(struct aten_call *c)
{
    return extended(c->t, changeable(c, IV_LIST), c->args[1]);
}

/* A new list of all the arguments' items. */
static struct ivalue *concatenate(struct aten_call *c)
{
    struct ivalue *list = extended(c->t, ivalue_new(c->t, IV_LIST), c->args[0]);
    return arg_given(c, 1) ? extended(c->t, list, c->args[1]) : list;
}

static struct ivalue *repeat(struct aten_call *c)
{
    struct ivalue *list = ivalue_new(c->t, IV_LIST);
    for (int64_t i = arg_int(c, 1); i > 0 && c->args[0]->count; i--)
        extended(c->t, list, c->args[0]);
    return list;
}

/* The item is the last argument, and the place is before it or else the end. */
static struct ivalue *insert(struct aten_call *c)
{
    struct ivalue *list = changeable(c, IV_LIST), *added = c->args[c->row->variant];
    int64_t at = c->row->variant == 2 ? arg_int(c, 1) : list->count;
    at = clamp64(at < 0 ? at + list->count : at, 0, list->count);
    trace_spend(c->t, (list->count - at) / 8);
    ivalue_append(c->t, list, added);
    for (int i = list->count - 1; i > at; i--)
        list->items[i] = list->items[i - 1];
    list->items[at] = added;
    return list;
}

static struct ivalue *pop(struct aten_call *c)
{
    struct ivalue *list = changeable(c, IV_LIST), *rest = ivalue_new(c->t, IV_LIST);
    struct ivalue **taken = ivalue_item(c->t, list, arg_int(c, 1));
    for (int i = 0; i < list->count; i++)
        if (&list->items[i] != taken)
            ivalue_append(c->t, rest, list->items[i]);
    *list = *rest;
    return *taken;
}

static struct ivalue *slice(struct aten_call *c)
{
    struct ivalue *list = ivalue_expect(c->t, c->args[0], IV_LIST),
                  *part = ivalue_new(c->t, IV_LIST);
    int64_t step = clamp64(arg_int(c, 3), -INT32_MAX, INT32_MAX), ends[2];
    int64_t first = step < 0 ? -1 : 0, last = first + list->count;
    for (int i = 0; i < 2; i++) {
        int64_t end = arg_given(c, 1 + i) ? arg_int(c, 1 + i) : INT64_MAX;
        ends[i] = end == INT64_MAX && (!arg_given(c, 1 + i) || step < 0)
                      ? ((i == 1) == (step > 0) ? last : first)
                      : clamp64(end < 0 ? end + list->count : end, first, last);
    }
    for (int64_t i = ends[0]; step > 0 ? i < ends[1] : step < 0 && i > ends[1]; i += step)
        ivalue_append(c->t, part, list->items[i]);
    return part;
}

/* Keys for the variant 0, values for 1, and pairs for 2. */
static struct ivalue *dict_view(struct aten_call *c)
{
    struct ivalue *dict = ivalue_expect(c->t, c->args[0], IV_DICT),
                  *list = ivalue_new(c->t, IV_LIST);
    for (int i = 0; i + 1 < dict->count; i += 2)
        ivalue_append(c->t, list,
                      c->row->variant == 2 ? ivalue_of(c->t, IV_TUPLE, 2, dict->items + i)
                                           : dict->items[i + c->row->variant]);
    return list;
}

static struct ivalue *new_dict(struct aten_call *c)
{
    return ivalue_new(c->t, IV_DICT);
}

static struct ivalue *size(struct aten_call *c)
{
    const struct sizes *sizes = &arg_tensor(c, 0)->sizes;
    return arg_given(c, 1) ? sizes->dims[arg_axis(c, 1, sizes->rank)]
                           : ivalue_of(c->t, IV_LIST, sizes->rank, sizes->dims);
}

static struct ivalue *rank(struct aten_call *c)
{
    return ivalue_int(c->t, arg_tensor(c, 0)->sizes.rank);
}

static struct ivalue *element_count(struct aten_call *c)
{
    const struct sizes *sizes = &arg_tensor(c, 0)->sizes;
    return sizes_product(c->t, sizes, 0, sizes->rank);
}

static struct ivalue *dtype(struct aten_call *c)
{
    return ivalue_int(c->t, scalar_type_of(arg_tensor(c, 0)->dtype));
}

static struct ivalue *is_float(struct aten_call *c)
{
    return ivalue_bool(c->t, dtype_is_float(arg_tensor(c, 0)->dtype));
}

/* Where the strides are not known, a program that asks is told to make its own copy. */
static struct ivalue *is_contiguous(struct aten_call *c)
{
    return ivalue_bool(c->t, arg_tensor(c, 0)->dense && (!arg_given(c, 1) || arg_int(c, 1) == 0));
}

static struct ivalue *fixed_text(struct aten_call *c)
{
    return ivalue_string(c->t, c->row->op);
}

/* Exact for what a program makes keys of. Anything else is for a message. */
static struct ivalue *as_text(struct aten_call *c)
{
    struct ivalue *v = c->args[0];
    if (v->kind == IV_INT)
        return ivalue_string(c->t, trace_text(c->t, "%" PRId64, arg_int(c, 0)));
    return v->kind == IV_STRING ? v : ivalue_string(c->t, "{}");
}

static struct ivalue *join_texts(struct aten_call *c)
{
    return ivalue_string(c->t,
                         trace_text(c->t, "%s%s", ivalue_expect(c->t, c->args[0], IV_STRING)->s,
                                    ivalue_expect(c->t, c->args[1], IV_STRING)->s));
}

static struct ivalue *fixed_truth(struct aten_call *c)
{
    return ivalue_bool(c->t, c->row->variant);
}

static struct ivalue *strided(struct aten_call *c)
{
    return ivalue_int(c->t, 0);
}

static struct ivalue *first_argument(struct aten_call *c)
{
    return c->args[0];
}

static struct ivalue *assertion(struct aten_call *c)
{
    const char *what = ivalue_expect(c->t, c->args[1], IV_STRING)->s;
    number_assume(c->t, arg_number(c, 0), trace_text(c->t, "the model checks: %.200s", what));
    return c->args[0];
}

static struct ivalue *raise_exception(struct aten_call *c)
{
    const char *what = c->args[0]->kind == IV_STRING ? c->args[0]->s : "";
    c->t->op = nullptr;
    REFUSE(c->t, LKS_INVALID, "the model raises an exception: %.300s", what);
}

#define NUMERIC(names, parameters, op) {names, parameters, .variant = (op), .value = arithmetic}
#define DICT(name) name ".str " name ".int"

const struct aten aten_python[] = {
    NUMERIC("add.* operator::add", "a b", NUM_ADD),
    NUMERIC("sub.* operator::sub", "a b", NUM_SUB),
    NUMERIC("mul.* operator::mul", "a b", NUM_MUL),
    NUMERIC("div.* operator::truediv", "a b", NUM_DIV),
    NUMERIC("floordiv.* operator::floordiv", "a b", NUM_FLOOR_DIV),
    NUMERIC("remainder.* operator::mod", "a b", NUM_MOD),
    NUMERIC("pow.*", "a b", NUM_POW),
    NUMERIC("prim::min.* torch::sym_min", "a b", NUM_MIN),
    NUMERIC("prim::max.* torch::sym_max", "a b", NUM_MAX),
    NUMERIC("eq.* operator::eq", "a b", NUM_EQUAL),
    NUMERIC("ne.* operator::ne __xor__.bool", "a b", NUM_EQUAL | NEGATE),
    NUMERIC("lt.* operator::lt", "a b", NUM_LESS),
    NUMERIC("gt.* operator::gt", "a b", NUM_LESS | SWAP),
    NUMERIC("le.* operator::le", "a b", NUM_LESS | SWAP | NEGATE),
    NUMERIC("ge.* operator::ge", "a b", NUM_LESS | NEGATE),
    NUMERIC("__and__.bool operator::and_", "a b", NUM_AND),
    NUMERIC("__or__.bool operator::or_", "a b", NUM_OR),
    NUMERIC("__not__ torch::sym_not", "self", NUM_NOT),
    NUMERIC("floor.* math::floor", "a", NUM_FLOOR),
    NUMERIC("ceil.* math::ceil", "a", NUM_CEIL),
    NUMERIC("round.*", "a", NUM_ROUND),
    NUMERIC("sqrt.* torch::_sym_sqrt", "a", NUM_SQRT),
    NUMERIC("log.*", "a", NUM_LOG),
    NUMERIC("Int.* Int.Tensor IntImplicit math::trunc torch::sym_int", "a", NUM_TO_INT),
    NUMERIC("Float.* Float.Tensor FloatImplicit torch::sym_float", "a", NUM_TO_FLOAT),
    {"builtins::round", "a", .variant = NUM_ROUND, .value = round_to_int},
    {"pow.int_to_int operator::pow", "a b", .value = whole_power},
    {"neg.* operator::neg", "a", .value = negative},
    {"prim::abs.*", "a", .value = absolute},
    {"Bool.* Bool.Tensor", "a", .value = truth},
    {"ScalarImplicit operator::pos", "a", .value = item},
    {"item _local_scalar_dense", "self", .value = item},
    {"__range_length", "lo hi step", .value = range_length},
    {"__derive_index", "index start step", .value = range_item},

    {"sum.int sum.float", "self", .variant = NUM_ADD, .value = fold},
    {"all.bool all.int", "self", .variant = NUM_AND, .value = fold},
    {"any.bool any.int", "self", .variant = NUM_OR, .value = fold},
    {"prim::min.self_int prim::min.self_float", "self", .variant = NUM_MIN, .value = fold},
    {"prim::max.self_int prim::max.self_float", "self", .variant = NUM_MAX, .value = fold},
    {"eq.str eq.enum eq.device eq.int_list eq.float_list", "a b", .value = equal},
    {"ne.str ne.enum ne.device ne.int_list ne.float_list", "a b", .variant = NEGATE,
     .value = equal},
    {"__is__", "self obj", .value = identical},
    {"__isnot__", "self obj", .variant = NEGATE, .value = identical},
    {"__contains__.int_list __contains__.str_list", "l item", .value = contains},
    {DICT("__contains__"), "dict key", .value = contains},
    {"len.t len.any len.str len.Tensor len.Dict_str len.Dict_int", "a", .value = length},
    {"__getitem__.t prim::TupleIndex", "list idx", .value = get_item},
    {"__getitem__.Dict_str __getitem__.Dict_int", "self key", .value = get_item},
    {DICT("get"), "self key", .variant = 1, .value = get_item},
    {"get.default_str get.default_int", "self key default_value", .variant = 1, .value = get_item},
    {"_set_item.t", "l idx el", .value = set_item},
    {DICT("_set_item"), "l idx v", .value = set_key, .results = NO_RESULT},
    {"append.t", "self el", .variant = 1, .value = insert},
    {"insert.t", "self idx el", .variant = 2, .value = insert, .results = NO_RESULT},
    {"extend.t", "self other", .value = extend, .results = NO_RESULT},
    {"add_.t", "self b", .value = extend},
    {"add.t", "a b", .value = concatenate},
    {"copy.t list.t", "self", .value = concatenate},
    {"mul.left_t", "l n", .value = repeat},
    {"pop.t", "self idx=-1", .value = pop},
    {"slice.t", "l start=None end=None step=1", .value = slice},
    {"dict", "", .value = new_dict},
    {DICT("keys"), "self", .value = dict_view},
    {DICT("values"), "self", .variant = 1, .value = dict_view},
    {DICT("items"), "self", .variant = 2, .value = dict_view},

    {"size sym_size", "self", .value = size},
    {"size.int sym_size.int", "self dim", .value = size},
    {"dim", "self", .value = rank},
    {"numel sym_numel", "self", .value = element_count},
    {"prim::dtype", "a", .value = dtype},
    {"is_floating_point", "self", .value = is_float},
    {"is_contiguous", "self", .value = is_contiguous},
    {"is_contiguous.memory_format", "self memory_format", .value = is_contiguous},
    {"prim::device prim::type device", "a", .op = "cpu", .value = fixed_text},
    {"str", "elem", .value = as_text},
    {"add.str", "a b", .value = join_texts},
    {"prim::EnumValue.int prim::EnumValue.float prim::EnumValue.str", "enum",
     .value = first_argument},
    {"prim::layout", "a", .value = strided},
    {"prim::is_cpu", "a", .variant = true, .value = fixed_truth},
    {"prim::is_cuda prim::is_nested prim::is_quantized prim::is_sparse prim::is_mkldnn "
     "prim::is_meta prim::requires_grad is_complex",
     "a", .value = fixed_truth},
    {"is_grad_enabled is_autocast_enabled is_autocast_cpu_enabled", "", .value = fixed_truth},

    {"prim::unchecked_cast prim::unchecked_unwrap_optional _unwrap_optional", "x",
     .value = first_argument},
    {"_assert_tensor_metadata", "a size=None stride=None dtype=None device=None layout=None",
     .value = first_argument, .results = NO_RESULT},
    {"sym_constrain_range sym_constrain_range_for_size", "size min=None max=None",
     .value = first_argument, .results = NO_RESULT},
    {"_assert_scalar _assert_async.msg", "self assert_msg", .value = assertion,
     .results = NO_RESULT},
    {"prim::RaiseException", "msg cls=None", .value = raise_exception, .results = NO_RESULT},
    {0},
};
