#include "optimized/ops/stored.h"

#include "optimized/ops/table.h"
#include "ref/real.h"
#include "ref/rules/blocks.h"

#include <string.h>

/* So much of the matrix is unpacked at a time, and then meets all rows. */
#define CHUNK_TERMS 256
#define CHUNK_COLUMNS 128
/* A task's rows, which stay in the second-level cache for a chunk's terms. */
#define TASK_ROWS 252
/* A single row takes this many columns of floats at a time, so that it reads long runs. */
#define ROW_COLUMNS 4096

static_assert(CHAIN_TERMS % CHUNK_TERMS == 0, "a chain restarts between chunks");

enum { LEFT, RIGHT, SCALES, ZEROS };

/* The scratch space, in floats. */
struct room {
    int64_t parameters, panels, partial;
};

static struct room room_for(const struct stored_operand *w, int64_t rows)
{
    return (struct room){w->block ? (ceil_div(w->terms, w->block) + 1) * CHUNK_COLUMNS : 0,
                         rows > 1 ? min64(w->terms, CHUNK_TERMS) * CHUNK_COLUMNS : 0,
                         w->terms > CHAIN_TERMS ? max64(rows * CHUNK_COLUMNS, ROW_COLUMNS) : 0};
}

size_t stored_scratch(const struct stored_operand *w, int64_t rows)
{
    struct room room = room_for(w, rows);
    return (size_t)(2 * room.parameters + room.panels + room.partial) * sizeof(float);
}

static struct stored from_column(struct stored m, int64_t column)
{
    m.data += column * (m.by_column ? m.pitch : (int64_t)dtype_size(m.dtype));
    return m;
}

/* Widens a chunk's scales or zero points. Packed zero points are codes with a scale of 1. */
static const float *widened(const struct kernels *kernels, struct stored m, int64_t blocks,
                            int64_t columns, float *to)
{
    static const float none[CHUNK_COLUMNS];
    float *ones = to + blocks * CHUNK_COLUMNS;
    struct stored_part part = {m, {0, blocks}, columns, .scales = ones, .zeros = none};
    int64_t read = round_up(columns, 4 * (int64_t)kernels->lanes);
    for (int64_t c = 0; !dtype_is_float(m.dtype) && c < CHUNK_COLUMNS; c++)
        ones[c] = 1;
    /* Unused lanes are computed on too, and denormal leftovers would slow that. */
    for (int64_t block = 0; columns < read && block < blocks; block++)
        memset(to + block * CHUNK_COLUMNS, 0, (size_t)read * sizeof *to);
    kernels->unpack(to, CHUNK_COLUMNS, &part);
    return to;
}

/* Adds a chunk of terms to every row's sums. */
static void multiply_panels(const struct kernels *kernels, const struct stored_part *part,
                            const struct stored_product *p, const float *panels, bool resume)
{
    int64_t width = kernels->panel, height = kernels->tile_rows(TILE_PRODUCT, kernels->panel);
    struct stretch stretch = {.length = part->terms.end - part->terms.begin};
    struct tile t = {&stretch, 1, .a_shift = part->terms.begin, .b_stride = width,
                     .resume = resume};
    for (int64_t row = 0; row < p->rows; row += height) {
        t.rows = (int)min64(height, p->rows - row);
        for (int r = 0; r < height; r++) {
            stretch.a[r] = p->x + (row + min64(r, t.rows - 1)) * p->x_pitch;
            t.out[r] = p->y + (row + min64(r, t.rows - 1)) * p->y_pitch;
        }
        for (t.column = 0; t.column < part->columns; t.column += width) {
            t.columns = (int)min64(width, part->columns - t.column);
            t.b = panels + t.column * stretch.length;
            kernels->tile(TILE_PRODUCT, &t);
        }
    }
}

static void multiply_chain(const struct kernels *kernels, struct stored_part part,
                           const struct stored_product *p, float *panels)
{
    if (p->rows == 1) {
        kernels->multiply_row(p->y, p->x, &part);
        return;
    }
    struct range chain = part.terms;
    for (int64_t term = chain.begin; term < chain.end; term += CHUNK_TERMS) {
        part.terms = (struct range){term, min64(term + CHUNK_TERMS, chain.end)};
        kernels->unpack(panels, kernels->panel, &part);
        multiply_panels(kernels, &part, p, panels, term > chain.begin);
    }
}

static void multiply_chunk(const struct kernels *kernels, const struct stored_operand *w,
                           const struct stored_product *p, float *scratch)
{
    struct room room = room_for(w, p->rows);
    struct stored_part part = {from_column(w->matrix, p->first),
                               {0, min64(w->terms, CHAIN_TERMS)},
                               p->columns,
                               .parameter_pitch = CHUNK_COLUMNS};
    if (w->block) {
        int64_t blocks = ceil_div(w->terms, w->block);
        part.block_shift = __builtin_ctzll((unsigned long long)w->block);
        part.scales =
            widened(kernels, from_column(w->scales, p->first), blocks, p->columns, scratch);
        if (w->zeros.data)
            part.zeros = widened(kernels, from_column(w->zeros, p->first), blocks, p->columns,
                                 scratch + room.parameters);
    }
    float *panels = scratch + 2 * room.parameters;
    multiply_chain(kernels, part, p, panels);

    struct stored_product later = *p;
    later.y = panels + room.panels;
    later.y_pitch = p->columns;
    for (int64_t term = CHAIN_TERMS; term < w->terms; term += CHAIN_TERMS) {
        part.terms = (struct range){term, min64(term + CHAIN_TERMS, w->terms)};
        multiply_chain(kernels, part, &later, panels);
        for (int64_t r = 0; r < p->rows; r++)
            for (int64_t c = 0; c < p->columns; c++)
                p->y[r * p->y_pitch + c] += later.y[r * later.y_pitch + c];
    }
}

void stored_multiply(const struct kernels *kernels, const struct stored_operand *w,
                     const struct stored_product *p, void *scratch)
{
    int64_t most = p->rows == 1 && !w->block ? ROW_COLUMNS : CHUNK_COLUMNS;
    struct stored_product chunk = *p;
    for (int64_t done = 0; done < p->columns; done += most) {
        chunk.first = p->first + done;
        chunk.y = p->y + done;
        chunk.columns = min64(most, p->columns - done);
        multiply_chunk(kernels, w, &chunk, scratch);
    }
}

bool is_storable(const struct slot *matrices)
{
    return slot_is_unit(matrices, matrices->rank - 1) || slot_is_unit(matrices, matrices->rank - 2);
}

static bool lies_by_column(const struct slot *matrices)
{
    return matrices->strides[matrices->rank - 1] != 1 && slot_is_unit(matrices, matrices->rank - 2);
}

struct stored stored_at(const struct slot *matrices, const int64_t *index)
{
    bool by_column = lies_by_column(matrices);
    int64_t stride = matrices->strides[matrices->rank - 2 + by_column];
    return (struct stored){slot_at(matrices, index), slot_dtype(matrices), by_column,
                           stride * matrices->buffer->element_size};
}

/* The step's operand, with the addresses of this run. Codes keep their type and pitch. */
static struct stored_operand operand_at(const struct step *step, const int64_t *index)
{
    static const int64_t origin[LKS_MAX_RANK];
    struct stored_operand w = *(const struct stored_operand *)step->params;
    if (!w.block) {
        w.matrix = stored_at(&step->in[RIGHT], index);
        return w;
    }
    w.matrix.data = slot_at(&step->in[RIGHT], origin);
    w.scales.data = slot_at(&step->in[SCALES], origin);
    if (step->first_operand > ZEROS)
        w.zeros.data = slot_at(&step->in[ZEROS], origin);
    return w;
}

static void run(const struct task *task)
{
    const struct slot *left = &task->step->in[LEFT];
    const struct box *box = &task->box;
    int rows = box->rank - 2, columns = box->rank - 1;
    struct box at = *box;
    do {
        int64_t index[LKS_MAX_RANK];
        memcpy(index, at.lo, sizeof index);
        index[columns] = 0;
        struct stored_product p = {slot_at(left, index),
                                   slot_at(task->out, at.lo),
                                   left->strides[rows],
                                   task->out->strides[rows],
                                   box->hi[rows] - at.lo[rows],
                                   at.lo[columns],
                                   box->hi[columns] - at.lo[columns]};
        index[rows] = 0;
        struct stored_operand w = operand_at(task->step, index);
        stored_multiply(task->kernels, &w, &p, task->scratch);
    } while (box_next(box, 1U << rows | 1U << columns, at.lo));
}

static const struct kernel stored_kernel = {
    "product in place", .run = run, .unaligned_inputs = 1U << RIGHT | 1U << SCALES | 1U << ZEROS};

/* Tasks cut the columns first, so that each part of the matrix is read once. */
static struct slot add_product(struct builder *b, struct stored_operand w, const lks_tensor *shape,
                               int count, struct slot *in)
{
    int rows = shape->rank - 2, columns = shape->rank - 1;
    int64_t height = min64(shape->dims[rows], TASK_ROWS);
    struct stored_operand *p = NEW(b, struct stored_operand, 1);
    *p = w;
    struct slot out = new_slot(b, shape, nullptr);
    struct step *step = add_step(b, &stored_kernel, p, 1, &out, count, in);
    step->order[rows] = columns;
    step->order[columns] = rows;
    for (int d = 0; d < rows; d++)
        step->order[d] = d;
    step->unit_axis = columns;
    step->grain[rows] = b->kernels->tile_rows(TILE_PRODUCT, b->kernels->panel);
    step->grain[columns] = height > 1 ? CHUNK_COLUMNS / 2 : 4 * b->kernels->lanes;
    step->most[rows] = TASK_ROWS;
    step->least = height * (height > 1 || w.matrix.by_column ? CHUNK_COLUMNS : ROW_COLUMNS);
    step->cost = (double)w.terms * (0.15 / b->kernels->lanes + 0.1 / (double)height);
    step->scratch = stored_scratch(&w, height);
    return out;
}

struct slot multiply_in_place(struct builder *b, const lks_tensor *shape, struct slot left,
                              struct slot right)
{
    int rank = shape->rank;
    lks_tensor rows = *shape, columns = *shape;
    rows.dims[rank - 1] = columns.dims[rank - 2] = left.dims[rank - 1];
    struct slot in[] = {slot_broadcast(with_unit_axis(b, left, rank - 1), rank, rows.dims),
                        slot_broadcast(right, rank, columns.dims)};
    struct stored_operand w = {.matrix.by_column = lies_by_column(&right),
                               .terms = left.dims[rank - 1]};
    return add_product(b, w, shape, 2, in);
}

static struct stored by_column(lks_dtype dtype, const struct slot *s, int64_t columns)
{
    return (struct stored){nullptr, dtype, true, slot_count(s) / columns * s->buffer->element_size};
}

static bool matmul_nbits(struct builder *b)
{
    const struct call *c = b->call;
    struct blocks shape;
    must(b, blocks_of(c, &shape));
    lks_dtype codes = shape.bits == 8 ? LKS_UINT8 : shape.bits == 4 ? LKS_UINT4 : LKS_UINT2;
    const struct slot *zeros = b->in[NBITS_ZEROS];
    if (b->in[NBITS_GROUPS] || (zeros && slot_dtype(zeros) == LKS_FLOAT64))
        return false;
    int64_t rows = slot_count(b->in[0]) / shape.terms;
    struct slot left =
        reshaped(b, converted(b, *b->in[0], LKS_FLOAT32), 2, (int64_t[]){rows, shape.terms});
    struct slot in[4] = {with_unit_axis(b, left, 1), row_major(b, *b->in[NBITS_CODES]),
                         row_major(b, *b->in[NBITS_SCALES])};
    struct stored_operand w = {by_column(codes, &in[RIGHT], shape.columns),
                               by_column(slot_dtype(&in[SCALES]), &in[SCALES], shape.columns),
                               .terms = shape.terms, .block = shape.block};
    if (zeros) {
        in[ZEROS] = row_major(b, *zeros);
        w.zeros = by_column(slot_dtype(zeros) == LKS_UINT8 ? codes : slot_dtype(zeros), zeros,
                            shape.columns);
    }
    lks_tensor product = {LKS_FLOAT32, 2, {rows, shape.columns}};
    struct slot y = add_product(b, w, &product, zeros ? 4 : 3, in);
    if (b->in[NBITS_BIAS])
        y = map2(b, MAP_add, y, *b->in[NBITS_BIAS]);
    b->out[0] = reshaped(b, y, c->out->rank, c->out->dims);
    return true;
}

LOWERINGS(stored) = {
    {"MatMulNBits", matmul_nbits, .domain = "com.microsoft", .takes_halves = true},
    {0},
};
