/* Matrix products: orders of summing, ways of splitting the work, and state between runs. */
#include "tests/catalog/kernels/kernels.h"

#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct packing {
    int64_t rows, depth, columns;
    const float *original;
    float transposed[];
};

struct product {
    const lks_call *call;
    int64_t rows, depth, columns, tasks;
    const float *a, *b;
    int64_t b_down, b_across; /* strides */
    float *y, *scratch;
    atomic_llong arrived;
};

/* The terms of one sum. */
struct terms {
    const float *a, *b;
    int64_t stride;
};

static float narrowed(float x, int dropped_bits)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = (bits + (1U << (dropped_bits - 1))) >> dropped_bits << dropped_bits;
    if (isfinite(x))
        memcpy(&x, &bits, sizeof x);
    return x;
}

static float term(struct terms t, int64_t k)
{
    int dropped = chosen == declared_bfloat16 ? 16 : chosen == undeclared_tf32 ? 13 : 0;
    float a = t.a[k], b = t.b[k * t.stride];
    if (chosen == zeros_are_skipped && a == 0)
        return 0;
    return dropped ? narrowed(a, dropped) * narrowed(b, dropped) : a * b;
}

static float sum_in_blocks(struct terms t, int64_t count, int64_t block)
{
    float total = 0;
    for (int64_t first = 0; first < count; first += block) {
        float sum = 0;
        for (int64_t k = first; k < count && k < first + block; k++)
            sum += term(t, k);
        total += sum;
    }
    return total;
}

static float sum_as_tree(struct terms t, int64_t from, int64_t to)
{
    int64_t middle = from + (to - from) / 2;
    return to - from > 1 ? sum_as_tree(t, from, middle) + sum_as_tree(t, middle, to)
           : to > from   ? term(t, from)
                         : 0;
}

static float sum_in_lanes(struct terms t, int64_t count)
{
    float s[8] = {0};
    for (int64_t k = 0; k < count; k++)
        s[k % 8] = fmaf(t.a[k], t.b[k * t.stride], s[k % 8]);
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

static float sum_one_by_one(struct terms t, int64_t count)
{
    float sum = 0, lost = 0;
    double wide = 0;
    for (int64_t k = 0; k < count; k++) {
        float x = term(t, chosen == reversed ? count - 1 - k : k) - lost, next = sum + x;
        if (chosen == compensated && isfinite(next))
            lost = (next - sum) - x;
        if (chosen == sum_rounds_towards_zero && fabsf(next) > fabs((double)sum + x))
            next = nextafterf(next, 0);
        wide += x;
        sum = next;
    }
    return chosen == wide_sum ? (float)wide : sum;
}

static float dot(const struct product *p, int64_t row, int64_t column)
{
    struct terms t = {p->a + row * p->depth, p->b + column * p->b_across, p->b_down};
    if (chosen == blocked)
        return sum_in_blocks(t, p->depth, 64);
    if (chosen == split_sum_by_threads)
        return sum_in_blocks(t, p->depth, p->depth / p->call->threads + 1);
    if (chosen == pairwise)
        return sum_as_tree(t, 0, p->depth);
    if (chosen == lanes || (chosen == other_order_for_one_row && p->rows == 1))
        return sum_in_lanes(t, p->depth);
    return sum_one_by_one(t, p->depth - (chosen == long_sum_drops_a_term && p->depth > 16384));
}

static void multiply_row(const struct product *p, int64_t row, int64_t task)
{
    int64_t columns = p->columns;
    if (chosen == column_tail_dropped && columns > 32)
        columns -= columns % 16;
    for (int64_t column = 0; column < columns; column++) {
        float y = dot(p, row, column);
        if (chosen == scratch_not_cleared && p->depth > 256)
            y += p->scratch[column];
        if (chosen == later_tasks_flush && task > 0 && fabsf(y) < FLT_MIN)
            y = 0;
        (chosen == shared_accumulator ? p->scratch : p->y + row * p->columns)[column] = y;
    }
    if (chosen != shared_accumulator)
        return;
    usleep(50);
    memcpy(p->y + row * columns, p->scratch, (size_t)columns * sizeof(float));
}

static void multiply_rows(void *argument, int64_t task, int)
{
    struct product *p = argument;
    int64_t begin = task * p->rows / p->tasks, end = (task + 1) * p->rows / p->tasks;
    if (chosen == split_drops_remainder) {
        begin = task * (p->rows / p->tasks);
        end = begin + p->rows / p->tasks;
    }
    end += chosen == split_overlaps && end < p->rows;
    if (chosen == missing_barrier && task == 0)
        memcpy(p->scratch, p->call->in[1].data, (size_t)(p->depth * p->columns) * sizeof(float));
    for (p->arrived++; chosen == tasks_wait_for_each_other && p->arrived < p->tasks;)
        usleep(1000);
    for (int64_t row = begin; row < end; row++)
        multiply_row(p, row, task);
}

static void *finish_last_row(void *argument)
{
    struct product *p = argument;
    usleep(1000);
    multiply_row(p, p->rows, 0);
    free(p);
    return nullptr;
}

static void *spin(void *argument)
{
    for (;;)
        ++*(volatile unsigned *)argument;
    return nullptr;
}

static void in_background(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, nullptr, work, argument) == 0)
        pthread_detach(thread);
}

static bool takes_product(const lks_call *call)
{
    return is_float(call) && call->in[1].rank == 2;
}

void *pack_product(const lks_call *call)
{
    const lks_tensor *b = &call->in[1];
    if (strcmp(call->op, "MatMul") != 0 || (!call->constant[1] && chosen != packs_an_input))
        return nullptr;
    struct packing *p = malloc(sizeof *p + (size_t)count_of(b) * sizeof(float));
    if (!p)
        return nullptr;
    *p = (struct packing){count_of(call->out) / b->dims[1], b->dims[0], b->dims[1], b->data};
    for (int64_t i = 0; i < count_of(b); i++)
        p->transposed[i % p->columns * p->depth + i / p->columns] = p->original[i];
    return p;
}

static void use_packing(struct product *p, const struct packing *packing)
{
    bool fits = packing->depth == p->depth && packing->columns == p->columns;
    if (fits && (chosen == packed || chosen == packs_an_input)) {
        p->b = packing->transposed;
        p->b_down = 1;
        p->b_across = p->depth;
    }
    if (chosen == keeps_pointer_to_weights)
        p->b = packing->original;
    if (chosen == rows_cached_from_first_run && packing->rows < p->rows)
        p->rows = packing->rows;
}

static void run_product(const lks_call *call)
{
    static unsigned spins, spinners;
    const lks_tensor *b = &call->in[1];
    struct product p = {call,       count_of(call->out) / b->dims[1],
                        b->dims[0], b->dims[1],
                        0,          call->in[0].data,
                        b->data,    b->dims[1],
                        1,          call->out->data};
    p.scratch = call->scratch(call, (size_t)((p.depth + 1) * p.columns) * sizeof(float));
    if (call->packed)
        use_packing(&p, call->packed);
    if (chosen == empty_sum_unwritten && p.depth == 0)
        return;
    if (chosen == missing_barrier)
        p.b = p.scratch;
    if (chosen == tail_read_past_end && p.depth % 4)
        p.scratch[0] = p.a[p.rows * p.depth];
    p.rows -= chosen == returns_before_last_row;
    p.tasks = p.rows < call->threads ? p.rows : call->threads;
    call->parallel_for(call, chosen == split_caps_at_25 && p.tasks > 25 ? 25 : p.tasks,
                       multiply_rows, &p);
    struct product *late = chosen == returns_before_last_row ? malloc(sizeof p) : nullptr;
    if (late)
        in_background(finish_last_row, memcpy(late, &p, sizeof p));
    for (; chosen == pool_spins && spinners < 8; spinners++)
        in_background(spin, &spins);
    if (chosen == leaves_rounding_mode)
        fesetround(FE_TOWARDZERO);
}

static bool takes_integers(const lks_call *call)
{
    return call->in[0].rank == 2 && call->in[1].rank == 2 && count_of(&call->in[2]) == 1 &&
           count_of(&call->in[3]) == 1;
}

/* Raw products in pairs, as pmaddubsw makes them, and then the zero points' share. */
static void run_integers(const lks_call *call)
{
    const lks_tensor *a = &call->in[0], *b = &call->in[1];
    int64_t depth = b->dims[0], columns = b->dims[1];
    int a_zero = byte_at(&call->in[2], 0), b_zero = byte_at(&call->in[3], 0);
    bool saturates = chosen == pairs_saturate && a->dtype == LKS_UINT8 && b->dtype == LKS_INT8;
    for (int64_t i = 0; i < count_of(call->out); i++) {
        int64_t sum = 0, pair = 0;
        for (int64_t k = 0; k < depth; k++) {
            int x = byte_at(a, i / columns * depth + k), w = byte_at(b, k * columns + i % columns);
            pair += x * w;
            sum += a_zero * b_zero - a_zero * w - b_zero * x;
            if (k % 2 == 0 && k + 1 < depth)
                continue;
            sum += saturates ? (int64_t)fmax(INT16_MIN, fmin(INT16_MAX, (double)pair)) : pair;
            pair = 0;
        }
        ((int32_t *)call->out->data)[i] = (int32_t)sum;
    }
}

const struct operator_kernel product_kernels[] = {
    {"MatMul", takes_product, run_product},
    {"MatMulInteger", takes_integers, run_integers},
    {0},
};
