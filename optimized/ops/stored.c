#include "optimized/ops/stored.h"

#include "optimized/ops/table.h"
#include "ref/real.h"
#include "ref/rules/blocks.h"

#include <string.h>

/* So much of the matrix is unpacked at a time, and then meets all rows. */
#define CHUNK_TERMS 256
#define CHUNK_COLUMNS 128
/* For so few rows, reading takes much of the time, and longer runs of a term's columns are faster.
 */
#define FEW_ROWS 128
#define WIDE_TERMS 96
#define WIDE_COLUMNS 384
/* A task's rows, which stay in the second-level cache for a chunk's terms. */
#define TASK_ROWS 252
/* A single row takes this many columns of floats at a time, so that it reads long runs. */
#define ROW_COLUMNS 4096
/* That one tile fetches. */
#define MOST_RUNS 8

enum { LEFT, RIGHT, SCALES, ZEROS };

/* The scratch space, in floats. */
struct room {
    int64_t parameters, panels, partial;
};

static bool widens_parameters(const struct stored_operand *w)
{
    return w->block && w->matrix.by_column;
}

static int64_t chunk_columns(const struct stored_operand *w, int64_t rows)
{
    if (rows == 1 && !widens_parameters(w))
        return ROW_COLUMNS;
    return w->matrix.by_column || rows > FEW_ROWS ? CHUNK_COLUMNS : WIDE_COLUMNS;
}

static struct room room_for(const struct stored_operand *w, int64_t rows)
{
    int64_t panels = max64(min64(w->terms, CHUNK_TERMS) * CHUNK_COLUMNS,
                           min64(w->terms, WIDE_TERMS) * WIDE_COLUMNS);
    return (struct room){widens_parameters(w) ? (ceil_div(w->terms, w->block) + 1) * CHUNK_COLUMNS
                                              : 0,
                         rows > 1 ? panels : 0,
                         w->terms > CHAIN_TERMS ? max64(rows * WIDE_COLUMNS, ROW_COLUMNS) : 0};
}

size_t stored_scratch(const struct stored_operand *w, int64_t rows)
{
    struct room room = room_for(w, rows);
    return (size_t)(2 * room.parameters + room.panels + room.partial) * sizeof(float);
}

static struct stored from_column(struct stored m, int64_t column)
{
    m.data += m.by_column ? column * m.pitch : column * dtype_traits(m.dtype)->bits / 8;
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

/* Runs of a matrix that the tiles bring into cache, a few bytes with each term. */
struct preview {
    uintptr_t run;
    int64_t pitch, runs, bytes;
};

static struct preview preview_of(const struct stored_part *part, struct range terms)
{
    struct stored m = part->matrix;
    int64_t bits = dtype_traits(m.dtype)->bits, count = terms.end - terms.begin;
    int64_t first = m.by_column ? terms.begin * bits / 8 : terms.begin * m.pitch;
    return (struct preview){(uintptr_t)m.data + (uintptr_t)first, m.pitch,
                            m.by_column && count ? part->columns : count,
                            (m.by_column ? count : part->columns) * bits / 8};
}

/* Adds a chunk of terms to every row's sums. Tiles that `next` leaves free fetch the coming rows.
 */
static void multiply_panels(const struct kernels *kernels, const struct stored_part *part,
                            const struct stored_product *p, const float *panels,
                            struct preview next)
{
    int64_t width = kernels->panel, height = kernels->tile_rows(TILE_PRODUCT, kernels->panel);
    int64_t terms = part->terms.end - part->terms.begin;
    /* A tile fetches one run with each stretch, so where tiles are few they have several. */
    int64_t tiles = ceil_div(p->rows, height) * ceil_div(part->columns, width);
    int64_t length =
        round_up(ceil_div(terms, clamp64(ceil_div(next.runs, tiles), 1, MOST_RUNS)), 8);
    struct stretch stretches[MOST_RUNS];
    struct tile t = {stretches, (int)ceil_div(terms, length), .a_shift = part->terms.begin,
                     .b_stride = width, .resume = part->terms.begin % CHAIN_TERMS > 0};
    int64_t step = ceil_div(next.bytes, length);
    for (int64_t row = 0; row < p->rows; row += height) {
        t.rows = (int)min64(height, p->rows - row);
        for (int i = 0; i < t.stretch_count; i++) {
            stretches[i].length = min64(length, terms - i * length);
            for (int r = 0; r < height; r++)
                stretches[i].a[r] = p->x + (row + min64(r, t.rows - 1)) * p->x_pitch + i * length;
        }
        for (int r = 0; r < t.rows; r++)
            t.out[r] = p->y + (row + r) * p->y_pitch;
        int64_t coming = row + height;
        for (t.column = 0; t.column < part->columns; t.column += width) {
            t.ahead_pitch = next.runs > 0 ? next.pitch : 0;
            if (next.runs > 0) {
                t.ahead = next.run;
                t.ahead_step = step;
                next.run += (uintptr_t)(next.pitch * t.stretch_count);
                next.runs -= t.stretch_count;
            } else {
                t.ahead = (uintptr_t)(p->x + min64(coming++, p->rows - 1) * p->x_pitch + t.a_shift);
                t.ahead_step = sizeof(float);
            }
            t.columns = (int)min64(width, part->columns - t.column);
            t.b = panels + t.column * terms;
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
    int64_t depth = part.columns > CHUNK_COLUMNS ? WIDE_TERMS : CHUNK_TERMS;
    for (int64_t term = chain.begin; term < chain.end; term += depth) {
        part.terms = (struct range){term, min64(term + depth, chain.end)};
        struct range next = {part.terms.end, min64(part.terms.end + depth, chain.end)};
        kernels->unpack(panels, kernels->panel, &part);
        multiply_panels(kernels, &part, p, panels, preview_of(&part, next));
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
    part.block_shift = w->block ? __builtin_ctzll((unsigned long long)w->block) : 0;
    if (widens_parameters(w)) {
        int64_t blocks = ceil_div(w->terms, w->block);
        part.scales =
            widened(kernels, from_column(w->scales, p->first), blocks, p->columns, scratch);
        if (w->zeros.data)
            part.zeros = widened(kernels, from_column(w->zeros, p->first), blocks, p->columns,
                                 scratch + room.parameters);
    } else if (w->block) {
        part.parameter_pitch = w->scales.pitch / (int64_t)sizeof(float);
        part.scales = (const float *)w->scales.data + p->first;
        part.zeros = w->zeros.data ? (const float *)w->zeros.data + p->first : nullptr;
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
    int64_t most = chunk_columns(w, p->rows);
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
/* It reads scales and zeros as floats, with no copy. */
static const struct kernel coded_kernel = {"product in place", .run = run};

/* Tasks cut the columns first, so that each part of the matrix is read once. */
static struct slot add_product(struct builder *b, struct stored_operand w, const lks_tensor *shape,
                               int count, struct slot *in)
{
    int rows = shape->rank - 2, columns = shape->rank - 1;
    int64_t height = min64(shape->dims[rows], TASK_ROWS);
    struct stored_operand *p = NEW(b, struct stored_operand, 1);
    *p = w;
    struct slot out = new_slot(b, shape, nullptr);
    struct step *step = add_step(b, w.block && !w.matrix.by_column ? &coded_kernel : &stored_kernel,
                                 p, 1, &out, count, in);
    step->order[rows] = columns;
    step->order[columns] = rows;
    for (int d = 0; d < rows; d++)
        step->order[d] = d;
    step->unit_axis = columns;
    step->grain[rows] = b->kernels->tile_rows(TILE_PRODUCT, b->kernels->panel);
    step->grain[columns] = height > 1 ? b->kernels->panel : 4 * b->kernels->lanes;
    step->most[rows] = TASK_ROWS;
    step->least = height * (w.matrix.by_column ? CHUNK_COLUMNS : chunk_columns(&w, height));
    step->cost = (double)w.terms * (0.15 / b->kernels->lanes + 0.1 / (double)height);
    step->scratch = stored_scratch(&w, height);
    return out;
}

static struct slot rows_for(struct builder *b, lks_tensor shape, struct slot left)
{
    shape.dims[shape.rank - 1] = left.dims[shape.rank - 1];
    return slot_broadcast(with_unit_axis(b, left, shape.rank - 1), shape.rank, shape.dims);
}

struct slot multiply_codes(struct builder *b, const lks_tensor *shape, struct slot left,
                           const struct coding *right)
{
    struct slot in[] = {rows_for(b, *shape, left), right->in[0], right->in[1], right->in[2]};
    struct stored_operand w = {{.dtype = right->dtype, .pitch = in[RIGHT].dims[1]},
                               .scales.pitch = in[SCALES].dims[1] * (int64_t)sizeof(float),
                               .terms = in[RIGHT].dims[0],
                               .block = right->block};
    return add_product(b, w, shape, right->has_zeros ? 4 : 3, in);
}

struct slot multiply_in_place(struct builder *b, const lks_tensor *shape, struct slot left,
                              struct slot right)
{
    int rank = shape->rank;
    lks_tensor columns = *shape;
    columns.dims[rank - 2] = left.dims[rank - 1];
    struct slot in[] = {rows_for(b, *shape, left), slot_broadcast(right, rank, columns.dims)};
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
