#include "model/pytorch/pickle.h"

#include "model/pytorch/storage.h"

#include <string.h>

enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    BINFLOAT = 'G',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    LIST = 'l',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ,
    TUPLE1 = 0x85,
    TUPLE2,
    TUPLE3,
    NEWTRUE,
    NEWFALSE,
    LONG1
};

struct unpickler {
    struct trace *t;
    const char *member, *folder;
    const uint8_t *at, *end;
    struct ivalue stack, memo; /* lists. A mark is NULL. */
};

[[noreturn]] static void damaged(struct unpickler *u)
{
    REFUSE(u->t, LKS_INVALID, "%s is damaged", u->member);
}

static const uint8_t *take(struct unpickler *u, uint64_t count)
{
    if (count > (uint64_t)(u->end - u->at))
        damaged(u);
    u->at += count;
    return u->at - count;
}

static uint64_t take_unsigned(struct unpickler *u, int size)
{
    const uint8_t *bytes = take(u, (uint64_t)size);
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static int64_t take_signed(struct unpickler *u, int size)
{
    if (size > 8)
        damaged(u);
    uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    return (int64_t)((take_unsigned(u, size) ^ sign) - sign);
}

static const char *take_text(struct unpickler *u, uint64_t length)
{
    const uint8_t *bytes = take(u, length);
    return memcpy(TRACE_NEW(u->t, char, (int64_t)length + 1), bytes, length);
}

static const char *take_line(struct unpickler *u)
{
    const uint8_t *end = memchr(u->at, '\n', (size_t)(u->end - u->at));
    if (!end)
        damaged(u);
    const char *line = take_text(u, (uint64_t)(end - u->at));
    u->at++;
    return line;
}

static struct ivalue *top(struct unpickler *u)
{
    if (u->stack.count == 0 || !u->stack.items[u->stack.count - 1])
        damaged(u);
    return u->stack.items[u->stack.count - 1];
}

static struct ivalue *pop(struct unpickler *u)
{
    struct ivalue *v = top(u);
    u->stack.count--;
    return v;
}

/* The top `count` values as a tuple or, if it is negative, those above the mark. */
static struct ivalue *pop_many(struct unpickler *u, int count)
{
    int end = u->stack.count;
    for (int i = 0; count < 0 ? u->stack.count && u->stack.items[u->stack.count - 1] : i < count;
         i++)
        pop(u);
    struct ivalue *tuple = ivalue_new(u->t, IV_TUPLE);
    for (int i = u->stack.count; i < end; i++)
        ivalue_append(u->t, tuple, u->stack.items[i]);
    if (count < 0 && u->stack.count-- == 0)
        damaged(u);
    return tuple;
}

static void add_items(struct unpickler *u, enum ivalue_kind kind, int count)
{
    const struct ivalue *items = pop_many(u, count);
    if (top(u)->kind != kind || (kind == IV_DICT && items->count % 2))
        damaged(u);
    for (int i = 0; i < items->count; i++)
        ivalue_append(u->t, top(u), items->items[i]);
}

static struct ivalue *stored(struct unpickler *u, enum ivalue_kind kind)
{
    struct ivalue *v = ivalue_new(u->t, kind);
    v->stored = true;
    return v;
}

static struct ivalue *object_of(struct unpickler *u, const char *name)
{
    struct ivalue *v = stored(u, IV_OBJECT);
    v->s = name;
    return v;
}

static struct ivalue *field(struct unpickler *u, struct ivalue *tuple, int i, enum ivalue_kind kind)
{
    return ivalue_expect(u->t, *ivalue_item(u->t, tuple, i), kind);
}

/* From ((_, class, key, device, count), offset, sizes, strides, ...). */
static struct ivalue *tensor_from(struct unpickler *u, struct ivalue *args)
{
    struct trace *t = u->t;
    struct ivalue *storage = field(u, args, 0, IV_TUPLE);
    struct placement place = {
        trace_text(t, "%s/%.200s", u->folder, field(u, storage, 2, IV_STRING)->s),
        dtype_of_storage(t, field(u, storage, 1, IV_OBJECT)->s),
        sizes_of_list(t, field(u, args, 2, IV_TUPLE)),
        sizes_of_list(t, field(u, args, 3, IV_TUPLE)), field(u, args, 1, IV_INT)->i};
    return &stored_tensor(t, &place)->value;
}

/* What a call would give, for the few functions with which PyTorch spells its own values. */
static struct ivalue *result_of_call(struct unpickler *u)
{
    struct ivalue *args = pop(u);
    const char *name = ivalue_expect(u->t, pop(u), IV_OBJECT)->s;
    /* A member of an Enum is its class called with a bare value, and that value stands for it. */
    if (args->kind == IV_STRING || args->kind == IV_INT || args->kind == IV_FLOAT)
        return args;
    ivalue_expect(u->t, args, IV_TUPLE);
    if (strcmp(name, "torch._utils._rebuild_tensor_v2") == 0)
        return tensor_from(u, args);
    if (strcmp(name, "collections.OrderedDict") == 0)
        return stored(u, IV_DICT);
    if (strcmp(name, "torch.device") == 0)
        return ivalue_string(u->t, "cpu");
    if (strncmp(name, "torch.jit._pickle.", 18) == 0)
        return *ivalue_item(u->t, args, 0);
    return object_of(u, name);
}

static void remember(struct unpickler *u, uint64_t index)
{
    if (index > (uint64_t)u->memo.count)
        damaged(u);
    if (index == (uint64_t)u->memo.count)
        ivalue_append(u->t, &u->memo, nullptr);
    u->memo.items[index] = top(u);
}

static struct ivalue *recall(struct unpickler *u, uint64_t index)
{
    if (index >= (uint64_t)u->memo.count)
        damaged(u);
    return u->memo.items[index];
}

static struct ivalue *take_float(struct unpickler *u)
{
    uint64_t bits = __builtin_bswap64(take_unsigned(u, 8));
    return ivalue_float(u->t, element_double(LKS_FLOAT64, &bits));
}

/* The value that an opcode pushes. */
static struct ivalue *value_of(struct unpickler *u, int opcode)
{
    struct trace *t = u->t;
    switch (opcode) {
    case MARK:
        return nullptr;
    case NONE:
        return ivalue_new(t, IV_NONE);
    case NEWTRUE:
    case NEWFALSE:
        return ivalue_bool(t, opcode == NEWTRUE);
    case BININT1:
    case BININT2:
        return ivalue_int(t, (int64_t)take_unsigned(u, opcode == BININT1 ? 1 : 2));
    case BININT:
    case LONG1:
        return ivalue_int(t, take_signed(u, opcode == BININT ? 4 : *take(u, 1)));
    case BINFLOAT:
        return take_float(u);
    case BINUNICODE:
        return ivalue_string(t, take_text(u, take_unsigned(u, 4)));
    case EMPTY_LIST:
    case EMPTY_DICT:
        return stored(u, opcode == EMPTY_LIST ? IV_LIST : IV_DICT);
    case EMPTY_TUPLE:
    case TUPLE:
    case LIST:
        return pop_many(u, opcode == EMPTY_TUPLE ? 0 : -1);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return pop_many(u, opcode - TUPLE1 + 1);
    case BINGET:
    case LONG_BINGET:
        return recall(u, take_unsigned(u, opcode == BINGET ? 1 : 4));
    case GLOBAL: {
        const char *module = take_line(u);
        return object_of(u, trace_text(t, "%.1000s.%.1000s", module, take_line(u)));
    }
    case REDUCE:
    case NEWOBJ:
        return result_of_call(u);
    case BINPERSID:
        return pop(u);
    default:
        REFUSE(t, LKS_INVALID, "%s has the opcode 0x%02x, which PyTorch does not write there",
               u->member, opcode);
    }
}

static void step(struct unpickler *u, int opcode)
{
    switch (opcode) {
    case PROTO:
        take(u, 1);
        break;
    case BINPUT:
    case LONG_BINPUT:
        remember(u, take_unsigned(u, opcode == BINPUT ? 1 : 4));
        break;
    case APPEND:
    case APPENDS:
        add_items(u, IV_LIST, opcode == APPEND ? 1 : -1);
        break;
    case SETITEM:
    case SETITEMS:
        add_items(u, IV_DICT, opcode == SETITEM ? 2 : -1);
        break;
    case BUILD: {
        struct ivalue *state = pop(u);
        top(u)->state = state;
        break;
    }
    default:
        ivalue_append(u->t, &u->stack, value_of(u, opcode));
    }
}

struct ivalue *pickle_read(struct trace *t, const char *member, const char *folder)
{
    struct mapped_file file = trace_member(t, member);
    struct unpickler u = {t, member, folder, file.bytes, (const uint8_t *)file.bytes + file.size};
    for (int opcode; (opcode = *take(&u, 1)) != STOP; trace_spend(t, 1))
        step(&u, opcode);
    return pop(&u);
}
