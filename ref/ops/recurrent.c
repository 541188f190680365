/*
 * RNN, GRU and LSTM.
 *
 * A gate's input is (x W' + Wb) + (h R' + Rb), where each product is a chain of its own, and a
 * missing bias adds nothing. It is clipped before its activation.
 */
#include "ref/ops/contraction.h"
#include "ref/rules/activations.h"
#include "ref/rules/copy.h"
#include "ref/rules/recurrence.h"

#include <string.h>

/* One direction, part of the way through one sample. */
struct cell {
    const struct call *call;
    const struct recurrence *r;
    const struct gate_activation *f; /* then g and h */
    struct matrix recurrent;         /* R', [hidden, gates * hidden] */
    const real *recurrent_bias, *peepholes;
    real *h, *c;
    real *from_h, *reset; /* room for h R' + Rb, and for the GRU's r * h */
};

static real gate(const struct cell *cell, int activation, real x)
{
    real clip = cell->r->clip;
    return activate(&cell->f[activation], x > clip ? clip : x < -clip ? -clip : x);
}

static void add_bias(real *row, const real *bias, int64_t first, int64_t count)
{
    for (int64_t j = first; bias && j < first + count; j++)
        row[j] += bias[j];
}

/* from_h = h R' + Rb, for `gates` gates from `first` on. */
static lks_status recur(const struct cell *cell, real *h, int first, int gates)
{
    int64_t n = cell->r->hidden;
    struct matrix columns = matrix_rows(matrix_transposed(cell->recurrent), first * n, gates * n);
    TRY(multiply(cell->call, matrix_dense(h, 1, n), matrix_transposed(columns),
                 matrix_dense(cell->from_h + first * n, 1, gates * n)));
    add_bias(cell->from_h, cell->recurrent_bias, first * n, gates * n);
    return LKS_OK;
}

/* h = f(input) */
static lks_status rnn_step(const struct cell *cell, const real *from_x)
{
    TRY(recur(cell, cell->h, 0, 1));
    for (int64_t j = 0; j < cell->r->hidden; j++)
        cell->h[j] = gate(cell, 0, from_x[j] + cell->from_h[j]);
    return LKS_OK;
}

/*
 * z = f(input 0), r = f(input 1), and h = (1 - z) * g(input 2) + z * h. In input 2, r multiplies h
 * before the product with R or, with linear_before_reset, multiplies h R' + Rb.
 */
static lks_status gru_step(const struct cell *cell, const real *from_x)
{
    int64_t n = cell->r->hidden;
    real *from_h = cell->from_h;
    bool linear_first = attr_of(cell->call, "linear_before_reset")->i != 0;
    TRY(recur(cell, cell->h, 0, linear_first ? 3 : 2));
    for (int64_t j = 0; j < n; j++) {
        real r = gate(cell, 0, from_x[n + j] + from_h[n + j]);
        if (linear_first)
            from_h[2 * n + j] *= r;
        else
            cell->reset[j] = r * cell->h[j];
    }
    if (!linear_first)
        TRY(recur(cell, cell->reset, 2, 1));
    for (int64_t j = 0; j < n; j++) {
        real z = gate(cell, 0, from_x[j] + from_h[j]);
        cell->h[j] =
            (1 - z) * gate(cell, 1, from_x[2 * n + j] + from_h[2 * n + j]) + z * cell->h[j];
    }
    return LKS_OK;
}

/* f(input + P * c) for element `j` of the gates i, o and f, which lie in that order. */
static real peeping_gate(const struct cell *cell, const real *from_x, int64_t j, real c)
{
    real x = from_x[j] + cell->from_h[j];
    return gate(cell, 0, cell->peepholes ? x + cell->peepholes[j] * c : x);
}

/* c = forget * c + in * g(input 3), and h = out * h(c). With input_forget, forget is 1 - in. */
static lks_status lstm_step(const struct cell *cell, const real *from_x)
{
    int64_t n = cell->r->hidden;
    bool coupled = attr_of(cell->call, "input_forget")->i != 0;
    TRY(recur(cell, cell->h, 0, 4));
    for (int64_t j = 0; j < n; j++) {
        real in = peeping_gate(cell, from_x, j, cell->c[j]);
        real forget = coupled ? 1 - in : peeping_gate(cell, from_x, 2 * n + j, cell->c[j]);
        real candidate = gate(cell, 1, from_x[3 * n + j] + cell->from_h[3 * n + j]);
        cell->c[j] = forget * cell->c[j] + in * candidate;
        cell->h[j] =
            peeping_gate(cell, from_x, n + j, cell->c[j]) * activate(&cell->f[2], cell->c[j]);
    }
    return LKS_OK;
}

/* Runs one sample. Steps past its length stay zero in Y, and so does the state of an empty one. */
static lks_status run_sample(const struct cell *cell, int direction, int64_t sample,
                             struct matrix from_x)
{
    const struct call *c = cell->call;
    const struct recurrence *r = cell->r;
    int64_t n = r->hidden;
    int64_t length = c->in[RNN_LENGTHS] ? tensor_int(c->in[RNN_LENGTHS], sample) : r->steps;
    int64_t state =
        r->batch_first ? sample * r->directions + direction : direction * r->batch + sample;
    real *states[] = {cell->h, cell->c};
    TRY(check_sequence_length(r, length, c->err));
    for (int i = 0; i < 2; i++)
        for (int64_t j = 0; j < n; j++)
            states[i][j] = c->in[RNN_H + i] ? optional_reals(c, RNN_H + i)[state * n + j] : 0;

    for (int64_t step = 0; step < length; step++) {
        int64_t t = r->reverse || direction == 1 ? length - 1 - step : step;
        int64_t token = r->batch_first ? sample * r->steps + t : t * r->batch + sample;
        int64_t place = r->batch_first ? token * r->directions + direction
                                       : t * r->directions * r->batch + state;
        TRY((r->gates == 1   ? rnn_step
             : r->gates == 3 ? gru_step
                             : lstm_step)(cell, matrix_row(from_x, token)));
        memcpy(tensor_at(&c->out[0], place * n), cell->h, (size_t)n * sizeof(real));
    }
    for (int i = 0; length > 0 && i < 2 && i + 1 < c->out_count; i++)
        memcpy(tensor_at(&c->out[i + 1], state * n), states[i], (size_t)n * sizeof(real));
    return LKS_OK;
}

static lks_status run_direction(struct cell *cell, int direction, struct matrix from_x)
{
    const struct call *c = cell->call;
    const struct recurrence *r = cell->r;
    int64_t n = r->hidden, width = r->gates * n;
    const real *bias = c->in[RNN_B] ? optional_reals(c, RNN_B) + width * 2 * direction : nullptr;
    cell->f = r->activations[direction];
    cell->recurrent_bias = bias ? bias + width : nullptr;
    cell->peepholes = c->in[RNN_P] ? optional_reals(c, RNN_P) + n * 3 * direction : nullptr;
    copy_view(&(lks_tensor){REAL_DTYPE, 2, {n, width}, cell->recurrent.data}, c->in[RNN_R],
              &(struct view){2, direction * width * n, {n, width}, {1, n}});

    void *weights = tensor_at(c->in[RNN_W], direction * width * r->inputs);
    TRY(multiply(c, matrix_dense(c->in[RNN_X]->data, from_x.rows, r->inputs),
                 matrix_transposed(matrix_dense(weights, width, r->inputs)), from_x));
    for (int64_t token = 0; token < from_x.rows; token++)
        add_bias(matrix_row(from_x, token), bias, 0, width);
    for (int64_t sample = 0; sample < r->batch; sample++)
        TRY(run_sample(cell, direction, sample, from_x));
    return LKS_OK;
}

static lks_status recurrent(struct call *c)
{
    struct recurrence r;
    struct cell cell = {c, &r};
    real *from_x, *transposed;
    TRY(recurrence_of(c, &r));
    int64_t n = r.hidden, width = r.gates * n;
    TRY(SCRATCH(c, from_x, r.steps * r.batch * width));
    TRY(SCRATCH(c, transposed, n * width));
    TRY(SCRATCH(c, cell.h, n));
    TRY(SCRATCH(c, cell.c, n));
    TRY(SCRATCH(c, cell.reset, n));
    TRY(SCRATCH(c, cell.from_h, width));
    cell.recurrent = matrix_dense(transposed, n, width);
    for (int i = 0; i < c->out_count; i++)
        memset(c->out[i].data, 0, lks_tensor_bytes(&c->out[i]));
    for (int direction = 0; direction < r.directions; direction++)
        TRY(run_direction(&cell, direction, matrix_dense(from_x, r.steps * r.batch, width)));
    return LKS_OK;
}

static const int rnn_gates = 1, gru_gates = 3, lstm_gates = 4;

/* clang-format off */
#define RECURRENT_INPUTS                                                                           \
    {"X", FLOATS}, {"W", FLOATS, SAME_TYPE}, {"R", FLOATS, SAME_TYPE},                             \
    {"B", FLOATS, SAME_TYPE | OPTIONAL}, {"sequence_lens", TYPE(LKS_INT32), OPTIONAL},             \
    {"initial_h", FLOATS, SAME_TYPE | OPTIONAL}
#define RECURRENT_ATTRS                                                                            \
    {ATTR("activation_alpha", ATTR_FLOATS)}, {ATTR("activation_beta", ATTR_FLOATS)},               \
    {ATTR("activations", ATTR_STRINGS)}, {ATTR("clip", ATTR_FLOAT)},                               \
    {STRING_ATTR("direction", "forward")}, {ATTR("hidden_size", ATTR_INT)},                        \
    {INT_ATTR("layout", 0)}, {INT_ATTR("output_sequence", 0)}
/* clang-format on */

OP_TABLE(recurrent) = {
    {"RNN", .since = 1, .inputs = {RECURRENT_INPUTS}, .outputs = 2, .attrs = {RECURRENT_ATTRS},
     .shape = recurrence_shape, .run = recurrent, .detail = &rnn_gates},
    {"GRU", .since = 1, .inputs = {RECURRENT_INPUTS}, .outputs = 2,
     .attrs = {RECURRENT_ATTRS, {INT_ATTR("linear_before_reset", 0)}}, .shape = recurrence_shape,
     .run = recurrent, .detail = &gru_gates},
    {"LSTM", .since = 1,
     .inputs = {RECURRENT_INPUTS,
                {"initial_c", FLOATS, SAME_TYPE | OPTIONAL},
                {"P", FLOATS, SAME_TYPE | OPTIONAL}},
     .outputs = 3, .attrs = {RECURRENT_ATTRS, {INT_ATTR("input_forget", 0)}},
     .shape = recurrence_shape, .run = recurrent, .detail = &lstm_gates},
    {0},
};
