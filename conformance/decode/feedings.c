#include "conformance/decode/feedings.h"

#include "conformance/difference.h"
#include "conformance/text.h"

#include <inttypes.h>
#include <math.h>

#define PADDING_LENGTH 5
#define POISON 0xff

const char *feeding_name(enum feeding feeding)
{
    return (const char *[]){"decoded", "prefilled",    "chunked",
                            "batched", "right-padded", "left-padded"}[feeding];
}

/* One feeding under one configuration. The text is the last sample, from `start` on. */
struct attempt {
    const struct generation *expected;
    enum feeding feeding;
    struct dialogue dialogue;
    int64_t start;

    int64_t elements, differing, flipped; /* the last two count tokens */
    int64_t first;                        /* the first token that differs */
    struct difference difference;
    double drift, ms;
    bool gross; /* some token's logits are further off than they lie from their own mean */
};

/* Other samples hold the text turned round, and are never padded. */
static lks_status lay_out(struct attempt *a, lks_error *err)
{
    struct dialogue *d = &a->dialogue;
    int64_t length = a->expected->fed, *tokens;
    d->batch = a->feeding == FEEDING_BATCHED ? 3 : a->feeding > FEEDING_BATCHED ? 2 : 1;
    d->capacity = length + (a->feeding > FEEDING_BATCHED ? PADDING_LENGTH : 0);
    a->start = a->feeding == FEEDING_LEFT_PADDED ? PADDING_LENGTH : 0;
    TRY(ARENA_NEW(&d->arena, tokens, d->batch * d->capacity, err));
    for (int64_t i = 0; i < d->batch * d->capacity; i++) {
        int64_t at = i % d->capacity - a->start;
        if (i / d->capacity < d->batch - 1)
            tokens[i] = a->expected->tokens[length - 1 - i % length];
        else
            tokens[i] = at >= 0 && at < length ? a->expected->tokens[at] : PADDING;
    }
    d->tokens = tokens;
    return LKS_OK;
}

static int64_t next_count(const struct attempt *a, int run)
{
    static const int64_t chunks[] = {3, 1, 7, 2, 13};
    int64_t left = a->dialogue.capacity - a->dialogue.length;
    if (a->feeding == FEEDING_CHUNKED)
        return min64(chunks[run % COUNT_OF(chunks)], left);
    if (a->feeding == FEEDING_DECODED || a->feeding == FEEDING_BATCHED)
        return run ? 1 : a->expected->decoder->prompt_length;
    return left;
}

static double deviation_of(const lks_tensor *logits)
{
    double count = 0, mean = 0, squares = 0;
    for (int64_t i = 0; i < tensor_count(logits); i++) {
        double x = tensor_double(logits, i), step = x - mean;
        if (isfinite(x)) {
            mean += step / ++count;
            squares += step * (x - mean);
        }
    }
    return sqrt(squares / fmax(count, 1));
}

static void compare(struct attempt *a, int64_t position)
{
    int64_t token = position - a->start;
    if (token < 0 || token >= a->expected->fed)
        return;
    const lks_tensor *expected = &a->expected->logits[token];
    lks_tensor actual = dialogue_logits(&a->dialogue, a->dialogue.batch - 1, position);
    if (!expected->data || !actual.data)
        return;
    a->elements += tensor_count(expected);
    if (tensors_agree(expected, &actual))
        return;
    if (a->differing++ == 0) {
        a->first = token;
        difference_find(expected, &actual, &a->difference);
    }
    a->flipped += greedy_token(expected) != greedy_token(&actual);
    double drift = 0;
    for (int64_t i = 0; i < min64(tensor_count(expected), tensor_count(&actual)); i++) {
        double x = tensor_double(expected, i), y = tensor_double(&actual, i);
        drift = fmax(drift, !isnan(x) != !isnan(y) ? INFINITY : fabs(x - y));
    }
    a->drift = fmax(a->drift, drift);
    a->gross |= drift > deviation_of(expected);
}

static void count_nodes(const struct dialogue *d, struct verdict *verdict)
{
    const struct graph *graph = &d->decoder->model->graph;
    verdict->nodes_compared = verdict->nodes_folded = verdict->nodes_fallback = 0;
    for (int n = 0; n < graph->node_count; n++) {
        enum node_fate fate = d->subject->node_report(d->instance, &graph->nodes[n]).fate;
        verdict->nodes_compared += fate == NODE_KERNEL;
        verdict->nodes_folded += fate == NODE_FOLDED;
        verdict->nodes_fallback += fate == NODE_FALLBACK;
    }
}

static lks_status attempt(struct attempt *a, const struct setup *setup, struct verdict *verdict,
                          lks_error *err)
{
    struct dialogue *d = &a->dialogue;
    TRY(lay_out(a, err));
    TRY(dialogue_open(d, setup, err));
    for (int run = 0; d->length < d->capacity; run++) {
        int64_t position = d->length;
        TRY(dialogue_feed(d, next_count(a, run), err));
        a->ms += d->ms;
        for (; position < d->length; position++)
            compare(a, position);
    }
    count_nodes(d, verdict);
    return LKS_OK;
}

static bool promises_bits(const struct subject *subject, enum feeding feeding)
{
    const struct foreign *foreign = subject->foreign;
    if (feeding == FEEDING_LEFT_PADDED)
        return false;
    return !foreign || foreign->arithmetic.exact || (feeding != FEEDING_DECODED && foreign->stable);
}

/* False if no more configurations need be tried. */
static bool judge(const struct attempt *a, const struct config *config, struct verdict *verdict)
{
    const struct generation *expected = a->expected;
    lks_error err;
    if (a->elements == 0 || verdict->nodes_compared == 0) {
        error_set(&err, LKS_UNSUPPORTED, "nothing was compared");
        verdict_skip(verdict, &err);
        return false;
    }
    error_set(&err, LKS_OK,
              "the logits of %" PRId64 " token%s, from number %" PRId64
              " on, differ from those that %s "
              "decoded, by up to %.3g; the highest moves for %" PRId64,
              a->differing, plural(a->differing), a->first,
              expected->subject == &ref_subject ? "the reference" : "the same engine", a->drift,
              a->flipped);
    bool at_fault = promises_bits(a->dialogue.subject, a->feeding) ||
                    (a->gross && a->feeding != FEEDING_LEFT_PADDED);
    if (a->differing && !at_fault) {
        error_prefix(&err, "measured, not judged");
        verdict_skip(verdict, &err);
        return false;
    }
    verdict->elements = verdict->elements_compared = a->elements;
    verdict->trials[verdict->trial_count++] =
        (struct trial){*config,
                       a->differing ? FAULT_WRONG : FAULT_NONE,
                       a->differing ? (struct digest){""} : verdict->digest,
                       a->ms,
                       -1,
                       -1,
                       -1};
    if (!a->differing) {
        verdict->outcome = OUTCOME_PASSED;
        return true;
    }
    verdict_fail(verdict, FAULT_WRONG, config, "%s", err.message);
    verdict->failure.difference = a->difference;
    TEXT_ADD(verdict->failure.value, "%s",
             lks_model_output_name(expected->decoder->model, expected->decoder->logits));
    return false;
}

/* A model may lack a mask, or have a fixed batch. */
static bool is_applicable(const struct decoder *decoder, enum feeding feeding, lks_error *err)
{
    const struct graph *graph = &decoder->model->graph;
    bool batches = true;
    for (int i = 0; i < graph->input_count; i++)
        if (decoder->ports[i].role == PORT_IDS && graph->inputs[i].type.rank > 0)
            batches = graph->inputs[i].type.dims[0] < 0;
    error_set(err, LKS_OK, batches ? "the model takes no mask" : "the model's batch size is fixed");
    return feeding < FEEDING_BATCHED ||
           (batches && (feeding == FEEDING_BATCHED || decoder->has_mask));
}

void examine_feeding(const struct decoding_exam *exam, enum feeding feeding,
                     struct verdict *verdict)
{
    const struct generation *expected = exam->expected;
    lks_error err;
    if (!is_applicable(expected->decoder, feeding, &err)) {
        verdict_skip(verdict, &err);
        return;
    }
    int64_t first = expected->logits[0].data ? 0 : expected->decoder->prompt_length - 1;
    verdict->digest = tensors_digest(expected->logits + first, (int)(expected->fed - first));
    for (int i = 0; i < exam->config_count; i++) {
        struct setup setup = {.config = exam->configs[i], .max_memory = exam->max_memory};
        struct attempt a = {
            expected,
            feeding,
            {expected->decoder, exam->subject, .poison = POISON, .stop = expected->stop}};
        if (exam->on_config)
            exam->on_config(exam->user, &setup.config);
        lks_status status = attempt(&a, &setup, verdict, &err);
        dialogue_close(&a.dialogue);
        if (status == LKS_INVALID && feeding != FEEDING_LEFT_PADDED)
            verdict_fail(verdict, FAULT_ERROR, &setup.config, "%s", err.message);
        else if (status != LKS_OK)
            verdict_skip(verdict, &err);
        if (status != LKS_OK || !judge(&a, &setup.config, verdict))
            return;
    }
}
