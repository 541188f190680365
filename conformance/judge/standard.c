#include "conformance/judge/standard.h"

#include "conformance/difference.h"
#include "conformance/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Fewer elements say too little of an RMS or a bias. */
#define BULK_ELEMENTS 128

lks_status standard_create(struct standard *standard, const lks_tensor *reference,
                           struct arena *arena, lks_error *err)
{
    *standard = (struct standard){tensor_borrow(reference)};
    if (reference->kind != LKS_SEQUENCE)
        return LKS_OK;
    TRY(ARENA_NEW(arena, standard->items, reference->dims[0], err));
    for (int64_t i = 0; i < reference->dims[0]; i++)
        TRY(standard_create(&standard->items[i], (const lks_tensor *)reference->data + i, arena,
                            err));
    return LKS_OK;
}

lks_status standard_loosen(struct standard *standard, struct arena *arena, lks_error *err)
{
    int64_t count = tensor_count(&standard->reference);
    if (standard->yard)
        return LKS_OK;
    TRY(ARENA_NEW(arena, standard->truth, count, err));
    for (int64_t i = 0; i < count; i++)
        standard->truth[i] = number_at(&standard->reference, i);
    return ARENA_NEW(arena, standard->yard, count, err);
}

lks_status standard_allow(struct standard *standard, int64_t i, double slack, bool open,
                          struct arena *arena, lks_error *err)
{
    if (!standard->slack) {
        TRY(ARENA_NEW(arena, standard->open, tensor_count(&standard->reference), err));
        TRY(ARENA_NEW(arena, standard->slack, tensor_count(&standard->reference), err));
    }
    if (slack > standard->slack[i]) {
        standard->slack[i] = slack;
        standard->open[i] = open;
    }
    return LKS_OK;
}

double distance_between(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

enum grade { MEASURED, EQUAL, UNDECIDABLE, OPEN, BAD };

static bool has_reference_bits(const struct standard *s, const lks_tensor *actual, int64_t i)
{
    return memcmp(tensor_at(actual, i), tensor_at(&s->reference, i), dtype_size(actual->dtype)) ==
               0 ||
           (isnan(number_at(actual, i)) && isnan(number_at(&s->reference, i)));
}

/* `ratio` gets the error in yardsticks, negative towards zero. */
static enum grade grade(const struct standard *s, const lks_tensor *actual, int64_t i,
                        double *ratio)
{
    double value = number_at(actual, i), truth = standard_truth(s, i);
    double yard = s->yard ? s->yard[i] : 0, error = distance_between(value, truth);
    *ratio = yard > 0 ? copysign(error / yard, truth < 0 ? truth - value : value - truth) : 0;
    bool has_slack = s->slack && s->slack[i] > 0;
    if (yard > 0 && isfinite(error) && error <= (has_slack ? 1 : ELEMENT_LIMIT) * yard)
        return MEASURED;
    if (has_reference_bits(s, actual, i))
        return EQUAL;
    if (s->bitwise)
        return BAD;
    if (!dtype_is_float(actual->dtype))
        error = fmax(error, 1); /* doubles cannot tell all 64-bit integers apart */
    if (error == 0 || (s->smears && !isfinite(value)))
        return OPEN;
    if (has_slack && error <= ELEMENT_LIMIT * yard + s->slack[i])
        return s->open[i] ? OPEN : UNDECIDABLE;
    return BAD;
}

struct scores {
    struct accuracy accuracy;
    double sum, worst_bad;
    int64_t bad, inexact, poisoned, nans_kept, nans_dropped;
};

static struct scores score(const struct standard *s, const lks_tensor *actual, int poison)
{
    struct scores scores = {0};
    int64_t count = tensor_count(actual);
    for (int64_t i = 0; i < count; i++) {
        double ratio;
        enum grade g = grade(s, actual, i, &ratio);
        if (g == MEASURED) {
            scores.accuracy.measured++;
            scores.accuracy.squares += ratio * ratio;
            scores.accuracy.worst = fmax(scores.accuracy.worst, fabs(ratio));
            scores.sum += ratio;
            continue;
        }
        scores.accuracy.undecidable += g == UNDECIDABLE;
        scores.accuracy.open += g == OPEN;
        if (s->uniform_nan && isnan(number_at(&s->reference, i)))
            ++*(isnan(number_at(actual, i)) ? &scores.nans_kept : &scores.nans_dropped);
        if (g == BAD) {
            scores.bad++;
            bool finite = isfinite(number_at(actual, i)) && isfinite(standard_truth(s, i));
            scores.inexact += finite && ratio == 0;
            scores.poisoned += holds_poison(actual, i, poison);
            scores.worst_bad = finite ? fmax(scores.worst_bad, fabs(ratio)) : INFINITY;
        }
    }
    return scores;
}

/* Describes the elements that are bad, or beyond `limit`, or dropped NaNs if those count. */
static lks_status locate(const struct standard *s, const lks_tensor *actual, double limit,
                         bool nans, struct difference *difference, lks_error *err)
{
    lks_tensor corrected;
    TRY(tensor_copy(actual, nullptr, &corrected, err));
    int64_t count = tensor_count(actual);
    for (int64_t i = 0; i < count; i++) {
        double ratio;
        enum grade g = grade(s, actual, i, &ratio);
        if (g == BAD || (g == MEASURED && fabs(ratio) > limit) ||
            (nans && isnan(number_at(&s->reference, i))))
            memcpy(tensor_at(&corrected, i), tensor_at(&s->reference, i),
                   dtype_size(actual->dtype));
    }
    difference_find(&corrected, actual, difference);
    lks_tensor_free(&corrected);
    return LKS_OK;
}

static void explain_bad(const struct standard *s, const struct scores *scores,
                        struct ruling *ruling)
{
    int64_t count = tensor_count(&s->reference);
    /* One byte may match the poison by chance. */
    bool unwritten = scores->poisoned > (dtype_size(s->reference.dtype) > 1 ? 0 : scores->bad - 1);
    ruling->fault = unwritten ? FAULT_UNWRITTEN : FAULT_WRONG;
    TEXT_ADD(ruling->reason, "is wrong in %" PRId64 " of %" PRId64 " element%s", scores->bad, count,
             plural(count));
    if (unwritten)
        TEXT_ADD(ruling->reason, UNWRITTEN_ENDING);
    else if (s->bitwise)
        TEXT_ADD(ruling->reason, ", where the reference's bits are demanded");
    else if (scores->inexact == scores->bad)
        TEXT_ADD(ruling->reason, ", where no order of arithmetic leaves any doubt");
    else if (isfinite(scores->worst_bad))
        TEXT_ADD(ruling->reason, ", by up to %.3g yardsticks where %d are allowed",
                 scores->worst_bad, ELEMENT_LIMIT);
    else
        TEXT_ADD(ruling->reason, ", with an infinity or NaN that is missing or does not belong");
}

static lks_status apply_to_elements(const struct standard *s, const lks_tensor *actual, int poison,
                                    struct ruling *ruling, lks_error *err)
{
    struct scores scores = score(s, actual, poison);
    accuracy_add(&ruling->accuracy, &scores.accuracy);
    bool in_bulk = s->in_bulk && scores.accuracy.measured >= BULK_ELEMENTS;
    double rms = accuracy_rms(&scores.accuracy);
    double bias = in_bulk ? scores.sum / (double)scores.accuracy.measured : 0;
    if (scores.bad) {
        explain_bad(s, &scores, ruling);
        return locate(s, actual, ELEMENT_LIMIT, false, &ruling->difference, err);
    }
    bool mixed = scores.nans_kept && scores.nans_dropped;
    if (mixed)
        TEXT_ADD(ruling->reason, "keeps a NaN in %" PRId64 " position%s and drops it in %" PRId64,
                 scores.nans_kept, plural(scores.nans_kept), scores.nans_dropped);
    else if (fabs(bias) > BIAS_LIMIT)
        TEXT_ADD(ruling->reason, "is biased %s zero by %.3g yardsticks where %d are allowed",
                 bias < 0 ? "towards" : "away from", fabs(bias), BIAS_LIMIT);
    else if (in_bulk && rms > RMS_LIMIT)
        TEXT_ADD(ruling->reason, "has an RMS error of %.3g yardsticks where %d are allowed", rms,
                 RMS_LIMIT);
    else
        return LKS_OK;
    ruling->fault = FAULT_WRONG;
    return locate(s, actual, mixed ? ELEMENT_LIMIT : BIAS_LIMIT, mixed, &ruling->difference, err);
}

lks_status standard_apply(const struct standard *standard, const lks_tensor *actual, int poison,
                          struct ruling *ruling, lks_error *err)
{
    const lks_tensor *reference = &standard->reference;
    if (ruling->fault)
        return LKS_OK;
    if (standard->form != FORM_FIXED ||
        (standard->length_may_flip && !tensors_same_form(reference, actual))) {
        if (!tensors_agree(reference, actual))
            *(standard->form == FORM_OPEN ? &ruling->accuracy.open
                                          : &ruling->accuracy.undecidable) +=
                tensor_count(reference);
        return LKS_OK;
    }
    if (standard->open_form && tensors_same_form(standard->open_form, actual)) {
        ruling->accuracy.open += tensor_count(actual);
        return LKS_OK;
    }
    if (!tensors_same_form(reference, actual)) {
        ruling->fault = FAULT_WRONG;
        TEXT_ADD(ruling->reason, "is %s, and differs in form from the %s expected",
                 tensor_text(actual).text, tensor_text(reference).text);
        return LKS_OK;
    }
    for (int64_t i = 0; reference->kind == LKS_SEQUENCE && i < reference->dims[0]; i++) {
        struct standard item = standard->items[i];
        item.bitwise = standard->bitwise;
        TRY(standard_apply(&item, (const lks_tensor *)actual->data + i, poison, ruling, err));
    }
    return reference->kind == LKS_TENSOR ? apply_to_elements(standard, actual, poison, ruling, err)
                                         : LKS_OK;
}
