/* The formulas of the activations that recurrent cells use too. */
#ifndef REF_RULES_ACTIVATIONS_H
#define REF_RULES_ACTIVATIONS_H

#include "ref/elementary.h"
#include "ref/rules/recurrence.h"

/* max(x, +0), which passes NaN on. */
static inline real relu(real x)
{
    return x <= 0 ? 0 : x;
}

static inline real leaky_relu(real x, real alpha)
{
    return x < 0 ? alpha * x : x;
}

static inline real thresholded_relu(real x, real alpha)
{
    return x > alpha ? x : 0;
}

/* alpha (exp(x) - 1) below zero. */
static inline real elu(real x, real alpha)
{
    return x < 0 ? alpha * real_expm1(x) : x;
}

/* alpha x + beta, held between 0 and 1. */
static inline real hard_sigmoid(real x, real alpha, real beta)
{
    real y = real_fma(alpha, x, beta);
    y = y < 0 ? 0 : y;
    return y > 1 ? 1 : y;
}

static inline real softsign(real x)
{
    return x / (1 + real_abs(x));
}

/* log(1 + exp(x)), in a form that cannot overflow. */
static inline real softplus(real x)
{
    return relu(x) + real_log1p(real_exp(-real_abs(x)));
}

static inline real activate(const struct gate_activation *a, real x)
{
    switch (a->kind) {
    case ACTIVATION_RELU:
        return relu(x);
    case ACTIVATION_TANH:
        return real_tanh(x);
    case ACTIVATION_SIGMOID:
        return real_sigmoid(x);
    case ACTIVATION_AFFINE:
        return real_fma(a->alpha, x, a->beta);
    case ACTIVATION_LEAKY_RELU:
        return leaky_relu(x, a->alpha);
    case ACTIVATION_THRESHOLDED_RELU:
        return thresholded_relu(x, a->alpha);
    case ACTIVATION_SCALED_TANH:
        return a->alpha * real_tanh(a->beta * x);
    case ACTIVATION_HARD_SIGMOID:
        return hard_sigmoid(x, a->alpha, a->beta);
    case ACTIVATION_ELU:
        return elu(x, a->alpha);
    case ACTIVATION_SOFTSIGN:
        return softsign(x);
    default:
        return softplus(x);
    }
}

#endif
