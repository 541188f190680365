#include "conformance/judge/spread.h"

#include "conformance/difference.h"
#include "conformance/judge/family.h"
#include "conformance/judge/yardstick.h"

#include <float.h>
#include <math.h>

#define FIRST_RUNS 4
#define MOST_RUNS 64
/* In yardsticks. More than any right engine is off by, so that what can flip does. */
#define FIRST_AMPLITUDE 4
#define LATER_AMPLITUDE 8

#define TRUTH_RUN (-1)
#define REFERENCE_RUN (-2)

/* How far an integer moves that may be anything. */
enum reach { REACH_NONE, REACH_NEAR, REACH_ANY };

/* In the first two runs all errors lean one way, and then the other. Later ones are random. */
struct perturbing {
    const struct arithmetic *arithmetic;
    int run;
    enum reach reach;
    uint64_t nodes; /* evaluated so far */
};

static double amplitude_of(int run)
{
    return run < FIRST_RUNS ? FIRST_AMPLITUDE : LATER_AMPLITUDE;
}

/* What a run makes of the elements that may be anything. Runs take these kinds in turn. */
enum kind {
    FAR_OFF,
    LOWEST,        /* integers become their type's lowest, and infinities change sign */
    NANS,          /* numbers become NaN, or their type's highest, and NaNs become numbers */
    NANS_AND_KEPT, /* the same, but NaNs are handed on */
    ZEROS,
    TRACED, /* far off, and nothing else moves, so all that then does may be anything too */
};

static const enum kind kinds[] = {FAR_OFF, FAR_OFF, LOWEST, NANS,
                                  ZEROS,   TRACED,  LOWEST, NANS_AND_KEPT};

static enum kind kind_of(int run)
{
    return run < 0 ? FAR_OFF : kinds[run % COUNT_OF(kinds)];
}

static bool makes_nans(enum kind kind)
{
    return kind == NANS || kind == NANS_AND_KEPT;
}

/* What an element becomes that may be anything. */
static double wild(const struct standard *s, double x, double sign, enum kind kind,
                   enum reach reach)
{
    if (!dtype_is_float(s->reference.dtype) && reach == REACH_NONE)
        return x;
    if (kind == ZEROS)
        return 0;
    if (!isfinite(x) && kind != NANS_AND_KEPT)
        return kind == LOWEST ? -x : sign;
    if (dtype_is_float(s->reference.dtype) && makes_nans(kind))
        return NAN;
    if (dtype_in(s->reference.dtype, INTEGERS) && reach == REACH_ANY &&
        (kind == LOWEST || makes_nans(kind)))
        return kind == LOWEST ? -DBL_MAX : DBL_MAX;
    return x + sign * (fabs(x) + 1);
}

/*
 * All go up in the first traced run, and down in the second. Later ones are random, since values
 * that move together can cancel, as codes and their zero point do.
 */
static double traced_sign(int run, uint64_t seed, int64_t i)
{
    int turn = run / COUNT_OF(kinds);
    return (turn < 2 ? turn == 1 : random_at(seed, (uint64_t)i) & 1) ? -1 : 1;
}

static double perturbed(const struct standard *s, int64_t i, int run, uint64_t seed,
                        enum reach reach)
{
    enum kind kind = kind_of(run);
    double x = number_at(&s->reference, i);
    double slack = s->form != FORM_FIXED ? INFINITY : s->slack ? s->slack[i] : 0;
    if (kind == TRACED)
        return isinf(slack) ? wild(s, x, traced_sign(run, seed, i), kind, reach) : x;
    bool flipped = run < 2 ? signbit(x) != 0 : random_at(seed, (uint64_t)i) & 1;
    /* Signs and zeros come at random, so neither gets a branch. */
    double sign = 1 - 2 * (flipped != run % 2);
    if (isinf(slack) || (s->smears && makes_nans(kind)))
        return wild(s, x, sign, kind, reach);
    double step = slack + (s->yard ? amplitude_of(run) * s->yard[i] : 0);
    return sign * step - (0 - x); /* x + sign * step, but a zero takes the sign too */
}

static void perturb(const struct standard *s, const lks_tensor *t, int run, uint64_t seed,
                    enum reach reach)
{
    bool is_float = dtype_is_float(t->dtype);
    if (t->kind != LKS_TENSOR || (!is_float && !s->slack && s->form == FORM_FIXED))
        return;
    for (int64_t i = tensor_count(t); i-- > 0;) {
        double x = perturbed(s, i, run, seed, reach);
        if (t->dtype == LKS_FLOAT32)
            ((float *)t->data)[i] = (float)x;
        else if (is_float || x != number_at(t, i))
            tensor_set_double(t, i, x);
    }
}

/* Plain arithmetic on shapes is left exact where it needs no rounding, as any engine's will be. */
static lks_status keep_shapes_exact(const struct operands *o, const struct standard *s)
{
    bool plain =
        family_of(o) <= FAMILY_ROUNDS || family_of(o) == FAMILY_SUMS || operands_are(o, "Range");
    if (!o->binding.shaping || o->binding.origin == FROM_DATA || !plain || !s->yard)
        return LKS_OK;
    lks_tensor *truth;
    TRY(yardstick_truth(o, &truth));
    bool known = truth && tensor_same_shape(truth, &s->reference);
    for (int64_t i = tensor_count(&s->reference); i-- > 0;)
        if (!known || number_at(truth, i) == number_at(&s->reference, i))
            s->yard[i] = 0;
    return LKS_OK;
}

static lks_status store_perturbed(struct perturbing *p, struct frame *frame,
                                  const struct operands *o)
{
    struct standard *standards;
    TRY(yardstick_make(o, p->arithmetic, TO_PERTURB, &standards));
    TRY(keep_shapes_exact(o, standards));
    /* An extreme shape or count of steps would never end. */
    enum reach reach = p->reach == REACH_ANY && o->binding.shaping ? REACH_NEAR : p->reach;
    for (int port = 0; port < o->node->output_count; port++) {
        int value = o->node->outputs[port].value;
        if (value == NO_VALUE)
            continue;
        lks_tensor_free(&frame->values[value]);
        TRY(tensor_copy(&standards[port].reference, frame->memory, &frame->values[value], o->err));
        perturb(&standards[port], &frame->values[value], p->run,
                random_at((uint64_t)p->run, p->nodes++), reach);
    }
    return LKS_OK;
}

static lks_status store_truth(struct frame *frame, const struct operands *o)
{
    lks_tensor *truth;
    TRY(yardstick_truth(o, &truth));
    TRY(frame_run(frame, o->node, o->err));
    for (int port = 0; truth && port < o->node->output_count; port++) {
        int value = o->node->outputs[port].value;
        const lks_tensor *t = value == NO_VALUE ? nullptr : &frame->values[value];
        if (!t || t->kind != LKS_TENSOR || !dtype_in(t->dtype, FLOATS) ||
            !tensor_same_shape(t, &truth[port]))
            continue;
        for (int64_t i = tensor_count(t); i-- > 0;)
            if (isfinite(number_at(t, i)) && isfinite(number_at(&truth[port], i)))
                tensor_set_double(t, i, number_at(&truth[port], i));
    }
    return LKS_OK;
}

static lks_status evaluate(void *user, struct frame *frame, const struct node *node, lks_error *err)
{
    struct perturbing *p = user;
    if (p->run == REFERENCE_RUN || node_has_subgraph(node))
        return frame_run(frame, node, err);
    struct arena arena = {0};
    struct operands o = {node, frame->program->bindings[node->id], nullptr, &arena, err};
    lks_status status = ARENA_NEW(&arena, o.in, node->input_count, err);
    for (int i = 0; status == LKS_OK && i < node->input_count; i++)
        if (node->inputs[i].value != NO_VALUE)
            status = frame_get(frame, node->inputs[i].value, &o.in[i], err);
    if (status == LKS_OK)
        status = p->run == TRUTH_RUN ? store_truth(frame, &o) : store_perturbed(p, frame, &o);
    tensors_free(o.in, node->input_count);
    arena_free(&arena);
    return status;
}

static void lend_inputs(struct frame *frame, const struct node *node, const lks_tensor **inputs)
{
    for (int i = 0; i < node_read_count(node); i++, ++*inputs)
        if (node_read(node, i) != NO_VALUE)
            frame->values[node_read(node, i)] = tensor_borrow(*inputs);
}

static lks_status run_node(const struct spread *s, const struct observer *observer,
                           lks_tensor *outputs, lks_error *err)
{
    const struct node *node = s->node;
    struct memory memory = {0};
    struct frame frame;
    TRY(frame_create(&frame, &s->ref->program, &memory, err));
    struct watch watch = watch_start(&(lks_run_options){s->stop});
    frame.watch = &watch;
    frame.observer = observer;
    const lks_tensor *inputs = s->inputs;
    lend_inputs(&frame, node, &inputs);
    for (int n = 0; n < s->lead_count; n++)
        lend_inputs(&frame, s->lead[n], &inputs);
    lks_status status = LKS_OK;
    for (int n = 0; status == LKS_OK && n <= s->lead_count; n++) {
        const struct node *next = n < s->lead_count ? s->lead[n] : node;
        for (int port = 0; port < next->output_count; port++)
            if (next->outputs[port].value != NO_VALUE)
                frame.values[next->outputs[port].value] = (lks_tensor){};
        status = watch_check(&watch, err);
        if (status == LKS_OK)
            status = evaluate(observer->user, &frame, next, err);
    }
    for (int port = 0; status == LKS_OK && port < node->output_count; port++)
        if (node->outputs[port].value != NO_VALUE)
            status =
                tensor_copy(&frame.values[node->outputs[port].value], nullptr, &outputs[port], err);
    frame_free(&frame);
    return status;
}

static lks_status absorb(struct spread *spread, struct standard *s, const lks_tensor *t, int run,
                         lks_error *err)
{
    if (!tensors_same_form(&s->reference, t)) {
        s->form = FORM_UNDECIDABLE;
        return LKS_OK;
    }
    for (int64_t i = 0; t->kind == LKS_SEQUENCE && i < t->dims[0]; i++)
        TRY(absorb(spread, &s->items[i], (const lks_tensor *)t->data + i, run, err));
    if (t->kind != LKS_TENSOR || !t->data)
        return LKS_OK;
    bool measured = dtype_in(t->dtype, FLOATS), traced = kind_of(run) == TRACED;
    double ulp = 2 * format_declared(spread->arithmetic, t->dtype).unit;
    /* Terms whose rounding moves a result this far can overflow once a factor is folded in. */
    double most = amplitude_of(run) * ulp / 2 * fmax(format_of(t->dtype).max, FLT_MAX);
    if (measured)
        TRY(standard_loosen(s, &spread->arena, err));
    for (int64_t i = tensor_count(t); i-- > 0;) {
        double x = number_at(t, i), moved = distance_between(x, standard_truth(s, i));
        if (moved == 0 || (traced && distance_between(x, number_at(&s->reference, i)) == 0))
            continue;
        if (traced)
            TRY(standard_allow(s, i, INFINITY, false, &spread->arena, err));
        else if (!measured || moved > most)
            TRY(standard_allow(s, i, dtype_size(t->dtype) == 1 ? 2 * moved : INFINITY, false,
                               &spread->arena, err));
        else if (run == TRUTH_RUN)
            s->truth[i] = x;
        else
            s->yard[i] = fmax(s->yard[i], fmax(moved / amplitude_of(run), ulp * fabs(x)));
    }
    return LKS_OK;
}

static lks_status keep_reference(struct spread *s, const lks_tensor *outputs, lks_error *err)
{
    TRY(ARENA_NEW(&s->arena, s->standards, s->count, err));
    for (int i = 0; i < s->count; i++) {
        lks_tensor kept;
        TRY(tensor_keep(&outputs[i], &s->arena, &kept, err));
        TRY(standard_create(&s->standards[i], &kept, &s->arena, err));
        s->standards[i].in_bulk = s->lead_count > 0;
    }
    return LKS_OK;
}

static lks_status try_run(struct spread *s, int run, enum reach reach, lks_error *err)
{
    struct observer observer = {.user = &(struct perturbing){s->arithmetic, run, reach},
                                .evaluate = evaluate};
    lks_tensor *outputs;
    TRY(ARENA_NEW(&s->arena, outputs, s->count, err));
    lks_status status =
        s->node ? run_node(s, &observer, outputs, err)
                : ref_run(s->ref, s->inputs, outputs, &(lks_run_options){s->stop}, &observer, err);
    if (status == LKS_OK && run == REFERENCE_RUN)
        status = keep_reference(s, outputs, err);
    for (int i = 0; status == LKS_OK && run != REFERENCE_RUN && i < s->count; i++)
        status = absorb(s, &s->standards[i], &outputs[i], run, err);
    tensors_free(outputs, s->count);
    return status;
}

/* A later node may refuse what was perturbed, such as an index. Then open integers stay put. */
static lks_status add_run(struct spread *s, int run, lks_error *err)
{
    lks_status status = try_run(s, run, REACH_ANY, err);
    if (status != LKS_INVALID || run == REFERENCE_RUN)
        return status;
    if (run == TRUTH_RUN)
        return LKS_OK;
    status = try_run(s, run, REACH_NONE, err);
    s->refused += status == LKS_INVALID;
    return status == LKS_INVALID ? LKS_OK : status;
}

lks_status spread_apply(struct spread *s, const lks_tensor *outputs, int poison, bool persist,
                        struct ruling *ruling, int *bad, lks_error *err)
{
    s->count = s->node ? s->node->output_count : s->ref->program.model->graph.output_count;
    if (!s->standards) {
        TRY(s->reference ? keep_reference(s, s->reference, err) : add_run(s, REFERENCE_RUN, err));
        TRY(add_run(s, TRUTH_RUN, err));
    }
    for (int runs = FIRST_RUNS;; runs = 2 * s->runs) {
        for (; s->runs < runs; s->runs++)
            TRY(add_run(s, s->runs, err));
        for (int i = 0; s->refused == s->runs && i < s->count; i++)
            s->standards[i].form = FORM_UNDECIDABLE; /* nothing shows how far it may move */
        *ruling = (struct ruling){0};
        for (int i = 0; i < s->count && !ruling->fault; i++)
            TRY(standard_apply(&s->standards[ *bad = i], &outputs[i], poison, ruling, err));
        /* Errors may cancel in each of a few runs, and make a yardstick look small. */
        bool doubtful = s->runs == FIRST_RUNS && ruling->accuracy.worst > RMS_LIMIT;
        if (ruling->fault ? ruling->fault != FAULT_WRONG || !persist || s->runs >= MOST_RUNS
                          : !doubtful)
            return LKS_OK;
    }
}
