/* The sizes, directions and activations of an RNN, GRU or LSTM. */
#ifndef REF_RULES_RECURRENCE_H
#define REF_RULES_RECURRENCE_H

#include "ref/op.h"

enum recurrent_input { RNN_X, RNN_W, RNN_R, RNN_B, RNN_LENGTHS, RNN_H, RNN_C, RNN_P };

enum activation_kind {
    ACTIVATION_RELU,
    ACTIVATION_TANH,
    ACTIVATION_SIGMOID,
    ACTIVATION_AFFINE,
    ACTIVATION_LEAKY_RELU,
    ACTIVATION_THRESHOLDED_RELU,
    ACTIVATION_SCALED_TANH,
    ACTIVATION_HARD_SIGMOID,
    ACTIVATION_ELU,
    ACTIVATION_SOFTSIGN,
    ACTIVATION_SOFTPLUS
};

struct gate_activation {
    enum activation_kind kind;
    float alpha, beta;
};

struct recurrence {
    int gates; /* 1, 3 or 4 */
    int64_t steps, batch, inputs, hidden;
    int directions;
    bool reverse; /* the only direction runs backward */
    bool batch_first;
    float clip;                               /* infinity for none */
    struct gate_activation activations[2][3]; /* f, g and h of each direction */
};

/* Checks every attribute, and the shape of every input. The row's `detail` points at `gates`. */
lks_status recurrence_of(const struct call *c, struct recurrence *r);
/* Refuses an element of sequence_lens that is out of range. */
lks_status check_sequence_length(const struct recurrence *r, int64_t length, lks_error *err);
/* The shape rule of all three operators. */
lks_status recurrence_shape(struct call *c);

#endif
