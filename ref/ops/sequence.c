/* Sequences of tensors. They share their items, which never change. */
#include "ref/frame.h"
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

static lks_tensor *items_of(const lks_tensor *sequence)
{
    return sequence->data;
}

/* Makes output 0 a sequence of `length` zeroed items, followed by `spare` more out of sight. */
static lks_status new_sequence(struct call *c, lks_dtype dtype, int64_t length, int64_t spare)
{
    c->out[0] = (lks_tensor){dtype, 1, {length + spare}, .kind = LKS_SEQUENCE};
    TRY(tensor_allocate(&c->out[0], c->frame->memory, c->err));
    c->out[0].dims[0] = length;
    return LKS_OK;
}

/* output[to + i] = input[from + i] for i < count. */
static void share_items(struct call *c, int64_t to, int64_t from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        items_of(&c->out[0])[to + i] = tensor_share(&items_of(c->in[0])[from + i]);
}

static lks_status sequence_empty(struct call *c)
{
    lks_dtype dtype;
    TRY(attr_dtype(c, "dtype", ANY_TYPE, LKS_FLOAT32, &dtype));
    return new_sequence(c, dtype, 0, 0);
}

static lks_status sequence_construct(struct call *c)
{
    TRY(new_sequence(c, c->in[0]->dtype, c->in_count, 0));
    for (int i = 0; i < c->in_count; i++)
        items_of(&c->out[0])[i] = tensor_share(c->in[i]);
    return LKS_OK;
}

static lks_status sequence_length(struct call *c)
{
    c->out[0] = (lks_tensor){LKS_INT64};
    TRY(tensor_allocate(&c->out[0], c->frame->memory, c->err));
    tensor_set_int(&c->out[0], 0, c->in[0]->dims[0]);
    return LKS_OK;
}

/* The item that input `i` names or, if that is absent, the last. */
static lks_status position_of(const struct call *c, int i, int64_t *position)
{
    TRY(require_scalar(c, i));
    return resolve_index(c, c->in[i] ? tensor_int(c->in[i], 0) : -1, c->in[0]->dims[0], position);
}

/* y = x[position]. */
static lks_status sequence_at(struct call *c)
{
    int64_t position;
    TRY(position_of(c, 1, &position));
    c->out[0] = tensor_share(&items_of(c->in[0])[position]);
    return LKS_OK;
}

/* y = x without x[position]. */
static lks_status sequence_erase(struct call *c)
{
    int64_t length = c->in[0]->dims[0], position;
    TRY(position_of(c, 1, &position));
    TRY(new_sequence(c, c->in[0]->dtype, length - 1, 0));
    share_items(c, 0, 0, position);
    share_items(c, position, position + 1, length - 1 - position);
    return LKS_OK;
}

/* Whether this run made the sequence with a spare item that no other sequence has taken yet. */
static bool can_grow(const struct call *c, const lks_tensor *sequence)
{
    return memory_held(c->frame->memory, sequence->owner) > lks_tensor_bytes(sequence) &&
           items_of(sequence)[sequence->dims[0]].dtype == LKS_UNDEFINED;
}

/*
 * y = x with the tensor put before x[position], or at the end. There, y shares x's list if it has
 * room, so that a loop that appends takes linear time.
 */
static lks_status sequence_insert(struct call *c)
{
    const lks_tensor *x = c->in[0], *item = c->in[1];
    int64_t length = x->dims[0], position = length;
    REQUIRE(c, length == 0 || item->dtype == x->dtype, "%s cannot join a %s",
            tensor_text(item).text, tensor_text(x).text);
    TRY(require_scalar(c, 2));
    if (c->in[2] && tensor_int(c->in[2], 0) != length)
        TRY(position_of(c, 2, &position));
    if (position == length && can_grow(c, x)) {
        c->out[0] = tensor_share(x);
        c->out[0].dims[0]++;
    } else {
        TRY(new_sequence(c, item->dtype, length + 1, position == length ? length : 0));
        share_items(c, 0, 0, position);
        share_items(c, position + 1, position, length - position);
    }
    items_of(&c->out[0])[position] = tensor_share(item);
    return LKS_OK;
}

/* The item as Concat would see it: with new_axis, it has one more axis, of length 1. */
static lks_status part_of(const struct call *c, int64_t i, int *axis, lks_tensor *part)
{
    const lks_tensor *item = &items_of(c->in[0])[i];
    bool new_axis = attr_of(c, "new_axis")->i != 0;
    TRY(resolve_axis(c, attr_of(c, "axis")->i, item->rank + new_axis, axis));
    *part = tensor_borrow(item);
    return new_axis ? insert_axis(c, item, *axis, 1, part) : LKS_OK;
}

/* y = the items, one after another along the axis. */
static lks_status concat_from_sequence(struct call *c)
{
    lks_tensor *y = &c->out[0], part;
    int64_t count = c->in[0]->dims[0];
    int axis;
    REQUIRE(c, count > 0, "the sequence is empty, so the result has no shape");
    for (int64_t i = 0; i < count; i++) {
        TRY(part_of(c, i, &axis, &part));
        if (i == 0)
            *y = tensor_like(&part, part.dtype);
        else
            TRY(concat_extend(c, y, &part, axis));
    }
    TRY(tensor_allocate(y, c->frame->memory, c->err));
    for (int64_t i = 0, start = 0; i < count; i++) {
        TRY(part_of(c, i, &axis, &part));
        copy_along(axis, y, start, &part, 0, part.dims[axis]);
        start += part.dims[axis];
    }
    return LKS_OK;
}

/* Parts have the listed lengths, or else one length, which the last may fall short of. */
static lks_status split_to_sequence(struct call *c)
{
    const lks_tensor *x = c->in[0];
    struct int_list lengths;
    int axis;
    TRY(call_axis(c, &axis));
    TRY(int_list_of(c, "split", &lengths));
    bool listed = lengths.given && c->in[1]->rank == 1;
    int64_t total = x->dims[axis], equal = lengths.given && !listed ? int_list_at(&lengths, 0) : 1;
    REQUIRE(c, equal > 0, "split must be positive, but is %lld", (long long)equal);
    if (listed)
        TRY(split_check(c, &lengths, total));

    TRY(new_sequence(c, x->dtype, listed ? lengths.count : ceil_div(total, equal), 0));
    for (int64_t i = 0, start = 0; i < c->out[0].dims[0]; i++) {
        int64_t length = listed ? int_list_at(&lengths, i) : min64(equal, total - start);
        lks_tensor *part = &items_of(&c->out[0])[i];
        TRY(cut_along(c, x, axis, start, length, part));
        if (!lengths.given && !attr_of(c, "keepdims")->i)
            remove_axis(part, axis);
        start += length;
    }
    return LKS_OK;
}

#define ITEMS {"input_sequence", ANY_TYPE, SEQUENCE}

OP_TABLE(sequence) = {
    {"SequenceEmpty", .since = 11, .attrs = {{ATTR("dtype", ATTR_INT)}}, .run = sequence_empty,
     .opaque = true},
    {"SequenceConstruct", .since = 11, .inputs = {{"inputs", ANY_TYPE, VARIADIC | SAME_TYPE}},
     .run = sequence_construct, .opaque = true},
    {"SequenceLength", .since = 11, .inputs = {ITEMS}, .run = sequence_length, .opaque = true},
    {"SequenceAt", .since = 11, .inputs = {ITEMS, {"position", INDICES}}, .run = sequence_at,
     .opaque = true},
    {"SequenceErase", .since = 11, .inputs = {ITEMS, {"position", INDICES, OPTIONAL}},
     .run = sequence_erase, .opaque = true},
    {"SequenceInsert", .since = 11,
     .inputs = {ITEMS, {"tensor", ANY_TYPE}, {"position", INDICES, OPTIONAL}},
     .run = sequence_insert, .opaque = true},
    {"ConcatFromSequence", .since = 11, .inputs = {ITEMS},
     .attrs = {{ATTR("axis", ATTR_INT), .required = true}, {INT_ATTR("new_axis", 0)}},
     .run = concat_from_sequence, .opaque = true},
    {"SplitToSequence", .since = 11, .inputs = {{"input", ANY_TYPE}, {"split", INDICES, OPTIONAL}},
     .attrs = {{INT_ATTR("axis", 0)}, {INT_ATTR("keepdims", 1)}}, .run = split_to_sequence,
     .opaque = true},
    {0},
};
