/* A box is walked in blocks that fit the first-level cache, and each instruction runs on a block.
 */
#include "optimized/steps/expression.h"

#define BLOCK 512
#define SMALL_BLOCK 64
#define COPY_BLOCK 4096
#define TRANSPOSE_SIDE 16

/* A slot as the walk sees it. */
struct stream {
    const struct slot *slot;
    int reg;
    char *start;
    int64_t strides[LKS_MAX_RANK + 2];
    /* What `space` holds, so that a repeated operand is gathered once. */
    float *space;
    const char *held;
    int64_t held_rows, held_length;
};

/* Axis 0 runs along a block's rows and axis 1 across them. The output is the first stream. */
struct walk {
    const struct kernels *kernels;
    struct stream streams[FIRST_INSTRUCTION + 1];
    int stream_count, rank;
    int64_t dims[LKS_MAX_RANK + 2];
    int64_t index[LKS_MAX_RANK + 2], rows, length; /* the present block */
    void *spare;                                   /* room for a block of any type */
};

static int64_t register_size(int64_t elements)
{
    return min64(round_up(elements, 16), BLOCK);
}

size_t expression_scratch(const struct expression *e, int operand_count, int64_t elements)
{
    return (size_t)((3 + operand_count + e->count) * register_size(elements)) * sizeof(float);
}

static void add_stream(struct walk *w, const struct slot *slot, int reg, const struct box *box)
{
    struct stream *s = &w->streams[w->stream_count++];
    s->slot = slot;
    s->reg = reg;
    s->start = slot_at(slot, box->lo);
    s->held = nullptr;
}

/* Lists the axes from the innermost of `lead` outward, merging those that every stream can. */
static void find_axes(struct walk *w, const struct slot *lead, const struct box *box)
{
    int order[LKS_MAX_RANK];
    slot_order(lead, order);
    w->rank = 0;
    for (int i = box->rank - 1; i >= 0; i--) {
        int d = order[i], last = w->rank - 1;
        int64_t length = box->hi[d] - box->lo[d];
        bool merges = last >= 0;
        for (int k = 0; merges && k < w->stream_count; k++)
            merges = w->streams[k].slot->strides[d] == w->streams[k].strides[last] * w->dims[last];
        if (merges) {
            w->dims[last] *= length;
        } else if (length > 1) {
            for (int k = 0; k < w->stream_count; k++)
                w->streams[k].strides[w->rank] = w->streams[k].slot->strides[d];
            w->dims[w->rank++] = length;
        }
    }
    for (; w->rank < 2; w->dims[w->rank++] = 1)
        for (int k = 0; k < w->stream_count; k++)
            w->streams[k].strides[w->rank] = 1;
}

static void swap(int64_t *values, int i, int j)
{
    int64_t first = values[i];
    values[i] = values[j];
    values[j] = first;
}

static void make_second(struct walk *w, int axis)
{
    swap(w->dims, 1, axis);
    for (int k = 0; k < w->stream_count; k++)
        swap(w->streams[k].strides, 1, axis);
}

/* Each block costs some calls, so where the first two axes hold little, a longer one is the second.
 */
static void avoid_small_blocks(struct walk *w)
{
    for (int d = 2; d < w->rank && w->dims[0] * w->dims[1] < SMALL_BLOCK; d++)
        if (w->dims[d] > w->dims[1])
            make_second(w, d);
}

/* If some stream lies across the rows, makes its contiguous axis the second, and says so. */
static bool find_transposition(struct walk *w)
{
    for (int k = 0; k < w->stream_count; k++) {
        const int64_t *strides = w->streams[k].strides;
        for (int d = 1; d < w->rank && strides[0] > 1; d++) {
            if (strides[d] != 1 || w->dims[d] == 1)
                continue;
            make_second(w, d);
            return true;
        }
    }
    return false;
}

static struct sheet sheet_of(const struct walk *w, const struct stream *s)
{
    int64_t at = index_offset(w->index, s->strides, w->rank);
    return (struct sheet){s->start + at * s->slot->buffer->element_size, s->strides[1],
                          s->strides[0]};
}

static bool is_dense(const struct walk *w, const struct stream *s)
{
    return s->strides[0] == 1 && (w->rows == 1 || s->strides[1] == w->length) &&
           !s->slot->buffer->unaligned;
}

static void copy_block(const struct walk *w, struct sheet to, struct sheet from,
                       const struct stream *s)
{
    w->kernels->copy(to, from, w->rows, w->length, (size_t)s->slot->buffer->element_size);
}

static const float *load(const struct walk *w, struct stream *s)
{
    struct sheet from = sheet_of(w, s);
    lks_dtype dtype = slot_dtype(s->slot);
    bool dense = is_dense(w, s);
    if (dense && dtype == LKS_FLOAT32)
        return (const float *)from.data;
    if (s->held == from.data && s->held_rows >= w->rows && s->held_length == w->length)
        return s->space;
    s->held = from.data;
    s->held_rows = w->rows;
    s->held_length = w->length;
    char *gathered = dense ? from.data : dtype == LKS_FLOAT32 ? (char *)s->space : w->spare;
    if (!dense)
        copy_block(w, (struct sheet){gathered, w->length, 1}, from, s);
    if (dtype != LKS_FLOAT32)
        w->kernels->widen(s->space, gathered, dtype, w->rows * w->length);
    return s->space;
}

static void store(const struct walk *w, const float *values)
{
    const struct stream *s = w->streams;
    struct sheet to = sheet_of(w, s), from = {(char *)values, w->length, 1};
    lks_dtype dtype = slot_dtype(s->slot);
    if (dtype != LKS_FLOAT32) {
        from.data = is_dense(w, s) ? to.data : w->spare;
        w->kernels->narrow(from.data, dtype, values, w->rows * w->length);
    }
    if (from.data != to.data)
        copy_block(w, to, from, s);
}

static void evaluate(struct walk *w, const struct expression *e, float *spaces, int64_t size)
{
    const float *registers[REGISTERS];
    for (int k = 1; k < w->stream_count; k++)
        registers[w->streams[k].reg] = load(w, &w->streams[k]);
    bool in_place = slot_dtype(w->streams->slot) == LKS_FLOAT32 && is_dense(w, w->streams);
    for (int i = 0; i < e->count; i++) {
        const uint8_t *args = e->code[i].args;
        float *y = in_place && FIRST_INSTRUCTION + i == e->result
                       ? (float *)sheet_of(w, w->streams).data
                       : spaces + i * size;
        w->kernels->map[e->code[i].op](y, registers[args[0]], registers[args[1]],
                                       registers[args[2]], w->rows * w->length);
        registers[FIRST_INSTRUCTION + i] = y;
    }
    store(w, registers[e->result]);
}

static void add_sources(struct walk *w, const struct expression *e, const struct slot *result,
                        const struct slot *operands, const struct box *box)
{
    uint64_t used = UINT64_C(1) << e->result;
    for (int i = 0; i < e->count; i++)
        for (int a = 0; a < 3; a++)
            used |= UINT64_C(1) << e->code[i].args[a];
    for (int reg = 0; reg < FIRST_INSTRUCTION; reg++)
        if (used >> reg & 1)
            add_stream(w, reg == KERNEL_RESULT ? result : &operands[reg - FIRST_OPERAND], reg, box);
}

static int64_t whole_sides(int64_t length)
{
    return length < TRANSPOSE_SIDE ? length : length / TRANSPOSE_SIDE * TRANSPOSE_SIDE;
}

static bool next_block(struct walk *w, int64_t rows, int64_t length)
{
    for (int d = 0; d < w->rank; d++) {
        w->index[d] += d == 0 ? length : d == 1 ? rows : 1;
        if (w->index[d] < w->dims[d])
            return true;
        w->index[d] = 0;
    }
    return false;
}

void expression_run(const struct expression *e, const struct slot *out, const struct slot *result,
                    const struct slot *operands, const struct box *box,
                    const struct kernels *kernels, void *scratch)
{
    struct walk w;
    w.kernels = kernels;
    w.stream_count = 0;
    add_stream(&w, out, -1, box);
    add_sources(&w, e, result, operands, box);
    find_axes(&w, result ? result : out, box);

    bool copies =
        e->count == 0 && w.stream_count == 2 && slot_dtype(w.streams[1].slot) == slot_dtype(out);
    int64_t block = copies ? COPY_BLOCK : BLOCK, size = register_size(box_count(box));
    avoid_small_blocks(&w);
    int64_t length = min64(w.dims[0], block), rows = block / length;
    if (find_transposition(&w)) {
        length = min64(w.dims[0], whole_sides(block / min64(w.dims[1], TRANSPOSE_SIDE)));
        rows = whole_sides(block / length);
    }
    float *spaces = scratch;
    if (!copies) {
        w.spare = spaces;
        spaces += 2 * size;
        for (int k = 1; k < w.stream_count; k++, spaces += size)
            w.streams[k].space = spaces;
    }
    for (int d = 0; d < w.rank; d++)
        w.index[d] = 0;
    do {
        w.length = min64(length, w.dims[0] - w.index[0]);
        w.rows = min64(rows, w.dims[1] - w.index[1]);
        if (copies)
            copy_block(&w, sheet_of(&w, &w.streams[0]), sheet_of(&w, &w.streams[1]), w.streams);
        else
            evaluate(&w, e, spaces, size);
    } while (next_block(&w, rows, length));
}
