#include "ref/rules/recurrence.h"

#include "ref/rules/operands.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

/* Each activation takes the next alpha if it has a parameter, and the next beta if it has two. */
static const struct {
    const char *name;
    int parameters;
    float alpha, beta;
} known[] = {
    [ACTIVATION_RELU] = {"Relu"},
    [ACTIVATION_TANH] = {"Tanh"},
    [ACTIVATION_SIGMOID] = {"Sigmoid"},
    [ACTIVATION_AFFINE] = {"Affine", 2, 1, 0},
    [ACTIVATION_LEAKY_RELU] = {"LeakyRelu", 1, 0.01f},
    [ACTIVATION_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, 1},
    [ACTIVATION_SCALED_TANH] = {"ScaledTanh", 2, 1, 1},
    [ACTIVATION_HARD_SIGMOID] = {"HardSigmoid", 2, 0.2f, 0.5f},
    [ACTIVATION_ELU] = {"Elu", 1, 1},
    [ACTIVATION_SOFTSIGN] = {"Softsign"},
    [ACTIVATION_SOFTPLUS] = {"Softplus"},
};

static lks_status activation_named(const struct call *c, const char *name,
                                   struct gate_activation *a)
{
    for (int kind = 0; kind < COUNT_OF(known); kind++)
        if (strcasecmp(known[kind].name, name) == 0) {
            *a = (struct gate_activation){(enum activation_kind)kind, known[kind].alpha,
                                          known[kind].beta};
            return LKS_OK;
        }
    return FAIL(c->err, LKS_INVALID, "'%s' is not an activation of recurrent cells", name);
}

static lks_status read_activations(const struct call *c, struct recurrence *r)
{
    const struct attr *names = attr_of(c, "activations");
    const struct attr *alphas = attr_of(c, "activation_alpha"),
                      *betas = attr_of(c, "activation_beta");
    int each = r->gates == 1 ? 1 : r->gates - 1, alpha = 0, beta = 0;
    REQUIRE(c,
            names->count == 0 || names->count == each * r->directions || names->count == each * 2,
            "activations has %d names, but needs %d", names->count, each * r->directions);
    for (int i = 0; i < each * r->directions; i++) {
        struct gate_activation *a = &r->activations[i / each][i % each];
        const char *usual = r->gates > 1 && i % each == 0 ? "Sigmoid" : "Tanh";
        TRY(activation_named(c, names->count > 0 ? names->strings[i] : usual, a));
        if (known[a->kind].parameters >= 1 && alpha < alphas->count)
            a->alpha = alphas->floats[alpha++];
        if (known[a->kind].parameters == 2 && beta < betas->count)
            a->beta = betas->floats[beta++];
    }
    return LKS_OK;
}

static lks_tensor state_shape(const struct recurrence *r, lks_dtype dtype)
{
    if (r->batch_first)
        return (lks_tensor){dtype, 3, {r->batch, r->directions, r->hidden}};
    return (lks_tensor){dtype, 3, {r->directions, r->batch, r->hidden}};
}

static lks_status check_shapes(const struct call *c, const struct recurrence *r)
{
    int64_t width = r->gates * r->hidden;
    lks_tensor state = state_shape(r, c->in[RNN_X]->dtype);
    TRY(require_shape(c, RNN_W, 3, (int64_t[]){r->directions, width, r->inputs}));
    TRY(require_shape(c, RNN_R, 3, (int64_t[]){r->directions, width, r->hidden}));
    TRY(require_shape(c, RNN_B, 2, (int64_t[]){r->directions, 2 * width}));
    TRY(require_shape(c, RNN_LENGTHS, 1, &r->batch));
    TRY(require_shape(c, RNN_H, 3, state.dims));
    TRY(require_shape(c, RNN_C, 3, state.dims));
    return require_shape(c, RNN_P, 2, (int64_t[]){r->directions, 3 * r->hidden});
}

lks_status recurrence_of(const struct call *c, struct recurrence *r)
{
    static const char *const directions[] = {"forward", "reverse", "bidirectional", nullptr};
    const lks_tensor *x = c->in[RNN_X], *recurrent = c->in[RNN_R];
    const struct attr *hidden = attr_of(c, "hidden_size"), *clip = attr_of(c, "clip");
    bool batch_first = attr_of(c, "layout")->i != 0;
    int direction;
    TRY(attr_choice(c, "direction", directions, &direction));
    REQUIRE(c, x->rank == 3 && recurrent->rank == 3, "X and R must have 3 axes, but are %s and %s",
            tensor_text(x).text, tensor_text(recurrent).text);
    REQUIRE(c, !hidden->given || hidden->i == recurrent->dims[2],
            "hidden_size is %" PRId64 ", but R is %s", hidden->i, tensor_text(recurrent).text);
    REQUIRE(c, !clip->given || clip->f > 0, "clip is %g, but must be positive", clip->f);
    *r = (struct recurrence){.gates = *(const int *)c->op->detail,
                             .steps = x->dims[batch_first],
                             .batch = x->dims[!batch_first],
                             .inputs = x->dims[2],
                             .hidden = recurrent->dims[2],
                             .directions = direction == 2 ? 2 : 1,
                             .reverse = direction == 1,
                             .batch_first = batch_first,
                             .clip = clip->given ? clip->f : INFINITY};
    TRY(read_activations(c, r));
    return check_shapes(c, r);
}

lks_status check_sequence_length(const struct recurrence *r, int64_t length, lks_error *err)
{
    if (length >= 0 && length <= r->steps)
        return LKS_OK;
    return FAIL(err, LKS_INVALID, "sequence_lens holds %" PRId64 ", but X has %" PRId64 " steps",
                length, r->steps);
}

lks_status recurrence_shape(struct call *c)
{
    lks_dtype dtype = c->in[RNN_X]->dtype;
    struct recurrence r;
    TRY(recurrence_of(c, &r));
    for (int i = 0; i < c->out_count; i++)
        if (i > 0)
            c->out[i] = state_shape(&r, dtype);
        else if (r.batch_first)
            c->out[i] = (lks_tensor){dtype, 4, {r.batch, r.steps, r.directions, r.hidden}};
        else
            c->out[i] = (lks_tensor){dtype, 4, {r.steps, r.directions, r.batch, r.hidden}};
    return LKS_OK;
}
