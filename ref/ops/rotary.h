/* Rotary position embedding, for the operators that apply it. */
#ifndef REF_OPS_ROTARY_H
#define REF_OPS_ROTARY_H

#include "ref/ops/contraction.h"
#include "ref/rules/rotation.h"

/* In place, each pair (a, b) becomes (cos * a - sin * b, sin * a + cos * b), with no fused step. */
static inline lks_status rotate(const struct call *c, const struct rotation *r,
                                const struct heads *x)
{
    const void *positions = r->positions < 0 ? nullptr : c->in[r->positions]->data;
    int64_t step = r->interleaved ? 2 : 1, gap = r->interleaved ? 1 : r->pairs;
    TRY(check_rotation(r, positions, c->err));
    for (int64_t n = 0; n < x->batch * x->length; n++) {
        int64_t sample = n / x->length, token = n % x->length;
        int64_t row = rotation_row(r, positions, sample, token) * r->pairs;
        for (int64_t i = 0; i < r->pairs; i++) {
            real cosine = (real)tensor_double(c->in[r->cosines], row + i);
            real sine = (real)tensor_double(c->in[r->sines], row + i);
            for (int64_t head = 0; head < x->heads; head++) {
                real *pair = matrix_row(head_matrix(x, sample, head), token) + i * step;
                real a = pair[0], b = pair[gap];
                pair[0] = cosine * a - sine * b;
                pair[gap] = sine * a + cosine * b;
            }
        }
    }
    return LKS_OK;
}

#endif
