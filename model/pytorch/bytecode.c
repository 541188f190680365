#include "model/pytorch/bytecode.h"

#include "model/formats/rules.h"
#include "model/pytorch/aten.h"
#include "model/pytorch/pickle.h"
#include "model/pytorch/storage.h"

#include <inttypes.h>
#include <string.h>

#define FIRST_VERSION 5
#define LAST_VERSION 8
/* How far to look along a branch for the exception that it raises. */
#define RAISE_DISTANCE 200

struct instruction {
    const struct opcode *opcode;
    int64_t x, n;
};

struct machine {
    struct trace *t;
    struct ivalue *methods, *stack, *instructions, *operators, *constants, *types;
    struct ivalue **registers;
    int64_t register_count, next;
    struct instruction now;
    int depth;
    bool returned;
};

struct opcode {
    const char *name;
    void (*run)(struct machine *m);
    const char *op; /* the operator that it abbreviates, or NULL */
    int count;      /* of that operator's arguments */
};

static const struct opcode *opcode_named(const char *name);

static struct ivalue *part(struct trace *t, struct ivalue *tuple, int64_t i, enum ivalue_kind kind)
{
    return ivalue_expect(t, *ivalue_item(t, tuple, i < 0 ? INT64_MAX : i), kind);
}

static struct instruction instruction_at(struct machine *m, int64_t at)
{
    struct ivalue *words = part(m->t, m->instructions, at, IV_TUPLE);
    const char *name = part(m->t, words, 0, IV_STRING)->s;
    struct instruction instruction = {opcode_named(name), part(m->t, words, 1, IV_INT)->i,
                                      part(m->t, words, 2, IV_INT)->i};
    if (!instruction.opcode)
        REFUSE(m->t, LKS_UNSUPPORTED, "the instruction %.40s is not supported", name);
    if (instruction.x != (int32_t)instruction.x || instruction.n != (uint16_t)instruction.n)
        REFUSE(m->t, LKS_INVALID, "an instruction's operand is out of range");
    return instruction;
}

static void push(struct machine *m, struct ivalue *v)
{
    ivalue_append(m->t, m->stack, v);
}

/* Valid until the next push. */
static struct ivalue **pop_many(struct machine *m, int64_t count)
{
    if (count < 0 || count > m->stack->count)
        REFUSE(m->t, LKS_INVALID, "the bytecode takes more from its stack than is there");
    m->stack->count -= (int)count;
    return m->stack->items + m->stack->count;
}

static struct ivalue *pop(struct machine *m)
{
    return *pop_many(m, 1);
}

static struct ivalue **register_at(struct machine *m, int64_t number)
{
    if (number < 1 || number > m->register_count)
        REFUSE(m->t, LKS_INVALID, "the bytecode has no register %" PRId64, number);
    return &m->registers[number - 1];
}

static void load(struct machine *m)
{
    struct ivalue *v = *register_at(m, m->now.x);
    push(m, v ? v : ivalue_new(m->t, IV_NONE));
}

static void load_constant(struct machine *m)
{
    push(m, *ivalue_item(m->t, m->constants, m->now.x));
}

static void store(struct machine *m)
{
    for (int64_t i = m->now.opcode->count ? 1 : m->now.n; i > 0; i--)
        *register_at(m, m->now.x + i - 1) = pop(m);
}

static void drop(struct machine *m)
{
    pop_many(m, m->now.opcode->count);
}

static void push_none(struct machine *m)
{
    push(m, ivalue_new(m->t, IV_NONE));
}

static void push_items(struct machine *m, struct ivalue *sequence, int64_t count)
{
    if (sequence->kind != IV_UNKNOWN && ivalue_expect(m->t, sequence, IV_LIST)->count != count)
        REFUSE(m->t, LKS_INVALID, "it unpacks %d values into %" PRId64, sequence->count, count);
    for (int i = 0; i < count; i++)
        push(m, sequence->kind == IV_UNKNOWN ? sequence : sequence->items[i]);
}

/* How many results the code that follows seems to expect of a missing operator. */
static int64_t expected_results(struct machine *m)
{
    struct instruction next = instruction_at(m, m->next);
    return next.opcode->run == store && !next.opcode->count ? next.n : 1;
}

/* A negative count is that of the row's parameters. */
static void invoke(struct machine *m, const char *name, int64_t count)
{
    struct trace *t = m->t;
    if (strcmp(name, "prim::TupleUnpack") == 0) {
        struct ivalue *tuple = pop(m);
        push_items(m, tuple, tuple->kind == IV_UNKNOWN ? expected_results(m) : tuple->count);
        return;
    }
    int64_t first = m->stack->count - count;
    const struct aten *row =
        aten_lookup(t, name, count > 0 && first >= 0 ? m->stack->items[first] : nullptr);
    if (count < 0)
        count = row ? aten_parameter_count(row) : 0;
    struct ivalue **args = pop_many(m, count);
    struct ivalue *result = aten_invoke(t, row, &(struct invocation){name, (int)count, args});
    if (!row || row->results > 1)
        push_items(m, result, row ? row->results : expected_results(m));
    else if (row->results != NO_RESULT)
        push(m, result);
}

static const char *operator_name(struct machine *m, struct ivalue *entry)
{
    const char *overload = part(m->t, entry, 1, IV_STRING)->s;
    return trace_text(m->t, "%.200s%s%.100s", part(m->t, entry, 0, IV_STRING)->s,
                      *overload ? "." : "", overload);
}

static void call_operator(struct machine *m)
{
    struct ivalue *entry = part(m->t, m->operators, m->now.x, IV_TUPLE);
    int64_t count = entry->count > 2 ? part(m->t, entry, 2, IV_INT)->i : -1;
    invoke(m, operator_name(m, entry), clamp64(count, -1, INT32_MAX));
}

/* Fills in strings and known integers, of which keys are made. A message keeps other braces. */
static void format(struct machine *m)
{
    int64_t count = max64(m->now.opcode->count ? m->now.n : m->now.x, 1);
    struct ivalue **args = pop_many(m, count);
    const char *done = "", *rest = ivalue_expect(m->t, args[0], IV_STRING)->s, *gap;
    for (int i = 1; i < count && (gap = strstr(rest, "{}")); i++, rest = gap + 2) {
        const struct ivalue *v = args[i];
        const char *word = v->kind == IV_STRING               ? v->s
                           : v->kind == IV_INT && !v->formula ? trace_text(m->t, "%" PRId64, v->i)
                                                              : "{}";
        done = trace_text(m->t, "%s%.*s%s", done, (int)(gap - rest), rest, word);
    }
    push(m, ivalue_string(m->t, trace_text(m->t, "%s%s", done, rest)));
}

static void call_with_count(struct machine *m)
{
    const char *name = operator_name(m, part(m->t, m->operators, m->now.x, IV_TUPLE));
    if (strcmp(name, "aten::format") == 0)
        format(m);
    else if (strcmp(name, "prim::Print") == 0)
        pop_many(m, m->now.n);
    else
        invoke(m, name, m->now.n);
}

static void abbreviation(struct machine *m)
{
    invoke(m, m->now.opcode->op, m->now.opcode->count);
}

static void jump(struct machine *m)
{
    m->next += m->now.x - 1;
}

/* The message of the exception that the code at `at` raises before it branches, or NULL. */
static const char *raised_from(struct machine *m, int64_t at)
{
    const char *message = "";
    for (int64_t end = min64(at + RAISE_DISTANCE, m->instructions->count); at < end; at++) {
        struct instruction i = instruction_at(m, at);
        const char *name = i.opcode->name;
        trace_spend(m->t, 1);
        if (i.opcode->run == call_operator)
            name = part(m->t, part(m->t, m->operators, i.x, IV_TUPLE), 0, IV_STRING)->s;
        if (strcmp(name, "RAISE_EXCEPTION") == 0 || strcmp(name, "prim::RaiseException") == 0)
            return message;
        if (strcmp(name, "JF") == 0 || strcmp(name, "JMP") == 0 || strcmp(name, "LOOP") == 0 ||
            strcmp(name, "RET") == 0)
            break;
        const struct ivalue *v =
            i.opcode->run == load_constant ? *ivalue_item(m->t, m->constants, i.x) : nullptr;
        if (v && v->kind == IV_STRING && strnlen(v->s, 200) > strnlen(message, 200) &&
            strncmp(v->s, "builtins.", 9) != 0)
            message = v->s;
    }
    return nullptr;
}

/* A condition that is not known yet is assumed to avoid an exception, or else is decided. */
static void branch(struct machine *m)
{
    struct trace *t = m->t;
    struct ivalue *condition = pop(m);
    bool open = condition->kind == IV_UNKNOWN || condition->formula;
    const char *if_true = open ? raised_from(m, m->next) : nullptr;
    const char *if_false = open ? raised_from(m, m->next - 1 + m->now.x) : nullptr;
    if ((if_true || if_false) && condition->kind != IV_UNKNOWN)
        number_assume(t, if_true ? number_apply(t, NUM_NOT, condition, nullptr) : condition,
                      trace_text(t, "the model checks: %.200s", if_true ? if_true : if_false));
    if (if_true || (!if_false && !number_decide(t, condition)))
        jump(m);
}

/* The stack holds the trips made, their limit, the condition, and the carried values. */
static void loop(struct machine *m)
{
    struct trace *t = m->t;
    int count = (int)max64(m->now.n + 1, 3);
    struct ivalue **frame = pop_many(m, count);
    if (number_settle(t, frame[0]) < number_settle(t, frame[1]) && number_decide(t, frame[2])) {
        frame[2] = frame[0];
        frame[0] = number_with(t, NUM_ADD, frame[0], 1);
        m->stack->count += count;
        return;
    }
    for (int i = 3; i < count; i++)
        push(m, frame[i]);
    jump(m);
}

static void finish(struct machine *m)
{
    m->returned = true;
}

static void construct(struct machine *m, enum ivalue_kind kind, int64_t count)
{
    struct ivalue **items = pop_many(m, count);
    push(m, ivalue_of(m->t, kind, (int)count, items));
}

static void make_list(struct machine *m)
{
    construct(m, IV_LIST, m->now.n);
}

static void make_tuple(struct machine *m)
{
    construct(m, IV_TUPLE, m->now.opcode->count ? m->now.n : m->now.x);
}

static void make_dict(struct machine *m)
{
    construct(m, IV_DICT, m->now.n - m->now.n % 2);
}

static void unpack_list(struct machine *m)
{
    push_items(m, pop(m), m->now.x);
}

static void slice_tuple(struct machine *m)
{
    struct ivalue *tuple = pop(m);
    for (int64_t i = 0; i < m->now.n; i++)
        push(m, *ivalue_item(m->t, tuple, m->now.x + i));
    construct(m, IV_TUPLE, m->now.n);
}

static void make_object(struct machine *m)
{
    struct ivalue *object = ivalue_new(m->t, IV_OBJECT);
    object->s = part(m->t, m->types, m->now.x, IV_STRING)->s;
    object->state = ivalue_new(m->t, IV_DICT);
    push(m, object);
}

static struct ivalue *attributes_of(struct machine *m, struct ivalue *object)
{
    struct ivalue *state = ivalue_expect(m->t, object, IV_OBJECT)->state;
    if (!state || state->kind != IV_DICT)
        REFUSE(m->t, LKS_UNSUPPORTED, "the class %.200s restores itself, with __setstate__",
               object->s);
    return state;
}

static void get_attribute(struct machine *m)
{
    struct ivalue *object = pop(m), *attributes = attributes_of(m, object);
    if (m->now.x < 0 || m->now.x >= attributes->count / 2)
        REFUSE(m->t, LKS_INVALID, "%.200s has no attribute %" PRId64, object->s, m->now.x);
    struct ivalue *v = attributes->items[2 * m->now.x + 1];
    const char *name = ivalue_expect(m->t, attributes->items[2 * m->now.x], IV_STRING)->s;
    if (v->stored && !v->path)
        stored_name(v, trace_text(m->t, "%.200s%s%.200s", object->path ? object->path : "",
                                  object->path ? "." : "", name));
    push(m, v);
}

static void set_attribute(struct machine *m)
{
    struct ivalue *v = pop(m), *object = pop(m), *attributes = attributes_of(m, object);
    ivalue_check_changeable(m->t, object);
    int64_t slot = max64(m->now.x, 0);
    while (attributes->count < 2 * slot + 2)
        ivalue_append(m->t, attributes, ivalue_string(m->t, ""));
    attributes->items[2 * slot + 1] = v;
}

static void call_method(struct machine *m)
{
    int64_t count = max64(m->now.n, 1);
    const struct ivalue *object = *pop_many(m, count);
    m->stack->count += (int)count;
    const char *name = part(m->t, m->constants, m->now.x, IV_STRING)->s;
    bytecode_call(m->t, m->methods, bytecode_method(m->t, m->methods, object, name), m->stack,
                  m->depth + 1);
}

static void is_instance(struct machine *m)
{
    static const char *const names[] = {"None",   "bool",  "int",    "float", "str",
                                        "Tensor", "List[", "Tuple[", "Dict["};
    const struct ivalue *v = pop(m);
    if (v->kind == IV_UNKNOWN || (v->kind == IV_LIST && v->count == 0))
        REFUSE(m->t, LKS_UNSUPPORTED, "isinstance asks about a value whose type is not known");
    const char *own = v->kind == IV_OBJECT ? v->s : names[v->kind];
    if (v->kind == IV_LIST && v->items[0]->kind < IV_OBJECT)
        own = trace_text(m->t, "List[%s", names[v->items[0]->kind]);
    bool found = false;
    for (int64_t i = 0; i < m->now.n; i++, trace_spend(m->t, 1))
        found |= strncmp(part(m->t, m->types, m->now.x + i, IV_STRING)->s, own, strlen(own)) == 0;
    push(m, ivalue_bool(m->t, found));
}

static const struct opcode opcodes[] = {
    {"LOAD", load},
    {"MOVE", load},
    {"LOADC", load_constant},
    {"STORE", store, nullptr, 1},
    {"OP", call_operator},
    {"GET_ATTR", get_attribute},
    {"LIST_CONSTRUCT", make_list},
    {"JF", branch},
    {"JMP", jump},
    {"DROPR", drop},
    {"DROP", drop, nullptr, 1},
    {"STOREN", store},
    {"OPN", call_with_count, nullptr, 1},
    {"LOOP", loop},
    {"RET", finish},
    {"WARN", drop, nullptr, 2},
    {"FORMAT", format},
    {"UN_INITIALIZED", push_none},
    {"LIST_UNPACK", unpack_list},
    {"TUPLE_CONSTRUCT", make_tuple},
    {"NAMED_TUPLE_CONSTRUCT", make_tuple, nullptr, 1},
    {"TUPLE_SLICE", slice_tuple},
    {"DICT_CONSTRUCT", make_dict},
    {"CREATE_OBJECT", make_object},
    {"SET_ATTR", set_attribute},
    {"INTERFACE_CALL", call_method},
    {"ISINSTANCE", is_instance},
    {"UNCHECKED_CAST", drop},
    {"TUPLE_INDEX", abbreviation, "prim::TupleIndex", 2},
    {"DICT_INDEX", abbreviation, "aten::__getitem__.Dict_str", 2},
    {"RAISE_EXCEPTION", abbreviation, "prim::RaiseException", 2},
    {"__IS__", abbreviation, "aten::__is__", 2},
    {"__ISNOT__", abbreviation, "aten::__isnot__", 2},
    {"__NOT__", abbreviation, "aten::__not__", 1},
    {"DEVICE", abbreviation, "prim::device", 1},
    {"DTYPE", abbreviation, "prim::dtype", 1},
    {"DIM", abbreviation, "aten::dim", 1},
    {"IS_CUDA", abbreviation, "prim::is_cuda", 1},
    {"NUM_TO_TENSOR", abbreviation, "prim::NumToTensor.Scalar", 1},
    {"TO_LIST", abbreviation, "prim::tolist", 3},
};

static const struct opcode *opcode_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(opcodes); i++)
        if (opcodes[i].name[0] == name[0] && strcmp(opcodes[i].name, name) == 0)
            return &opcodes[i];
    return nullptr;
}

struct ivalue *bytecode_entry(struct trace *t, struct ivalue *table, const char *name)
{
    for (int i = 0; i < ivalue_expect(t, table, IV_TUPLE)->count; i++, trace_spend(t, 1))
        if (strcmp(part(t, table->items[i], 0, IV_STRING)->s, name) == 0)
            return *ivalue_item(t, table->items[i], 1);
    REFUSE(t, LKS_INVALID, "the bytecode lacks its %s", name);
}

struct ivalue *bytecode_read(struct trace *t)
{
    struct ivalue *methods = pickle_read(t, "bytecode.pkl", "constants");
    const struct ivalue *first = *ivalue_item(t, methods, 0);
    int64_t version = first->kind == IV_INT ? first->i : 3;
    if (version < FIRST_VERSION || version > LAST_VERSION)
        REFUSE(t, LKS_UNSUPPORTED,
               "its bytecode has version %" PRId64 ", and %d to %d are read; save it again with "
               "PyTorch 1.9 or later",
               version, FIRST_VERSION, LAST_VERSION);
    return methods;
}

struct ivalue *bytecode_method(struct trace *t, struct ivalue *methods, const struct ivalue *object,
                               const char *name)
{
    const char *wanted =
        trace_text(t, "%.1000s.%.200s", object->kind == IV_OBJECT ? object->s : "", name);
    for (int i = 1; i < methods->count; i++, trace_spend(t, 1))
        if (strcmp(part(t, methods->items[i], 0, IV_STRING)->s, wanted) == 0)
            return methods->items[i];
    REFUSE(t, LKS_INVALID, "the bytecode has no method %.300s", wanted);
}

void bytecode_call(struct trace *t, struct ivalue *methods, struct ivalue *method,
                   struct ivalue *stack, int depth)
{
    trace_try(t, check_nesting(depth, "functions", t->err));
    struct ivalue *code = part(t, method, 1, IV_TUPLE);
    struct machine m = {t,
                        methods,
                        stack,
                        ivalue_expect(t, bytecode_entry(t, code, "instructions"), IV_TUPLE),
                        bytecode_entry(t, code, "operators"),
                        bytecode_entry(t, code, "constants"),
                        bytecode_entry(t, code, "types"),
                        .depth = depth};
    m.register_count = number_settle(t, bytecode_entry(t, code, "register_size"));
    m.registers = TRACE_NEW(t, struct ivalue *, max64(m.register_count, 0));
    while (!m.returned) {
        trace_spend(t, 1);
        m.now = instruction_at(&m, m.next++);
        m.now.opcode->run(&m);
    }
}
