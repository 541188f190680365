#include "conformance/runner/stored_case.h"

#include "conformance/runner/stored.h"
#include "lockstep/ref.h"
#include "model/file.h"
#include "model/formats/number.h"

#include <inttypes.h>
#include <math.h>

/* The rule of numpy.testing.assert_allclose, by which ONNX's own runner compares every type. */
static bool close_enough(const struct stored *stored, double actual, double expected)
{
    if (!isfinite(actual) || !isfinite(expected))
        return actual == expected || (isnan(actual) && isnan(expected));
    return fabs(actual - expected) <= stored->atol + stored->rtol * fabs(expected);
}

static void append_index(lks_error *why, const lks_tensor *t, int64_t flat)
{
    error_append(why, "[");
    for (int d = 0; d < t->rank; d++)
        error_append(why, "%s%" PRId64, d ? "," : "",
                     flat / tensor_span(t, d + 1, t->rank) % t->dims[d]);
    error_append(why, "]");
}

static bool same_form(const lks_tensor *a, const lks_tensor *b)
{
    return a->kind == b->kind && (a->kind == LKS_NONE || tensor_same_shape(a, b)) &&
           (a->kind != LKS_TENSOR || a->dtype == b->dtype);
}

static bool agrees(const struct stored *stored, const lks_tensor *actual,
                   const lks_tensor *expected, lks_error *why)
{
    if (!same_form(actual, expected)) {
        error_set(why, LKS_INVALID, "the reference gives %s, but %s is stored",
                  tensor_text(actual).text, tensor_text(expected).text);
        return false;
    }
    for (int64_t i = 0; actual->kind == LKS_SEQUENCE && i < actual->dims[0]; i++)
        if (!agrees(stored, (const lks_tensor *)actual->data + i,
                    (const lks_tensor *)expected->data + i, why)) {
            error_prefix(why, "item %" PRId64, i);
            return false;
        }
    int64_t count = actual->kind == LKS_TENSOR ? tensor_count(actual) : 0;
    int64_t bad = 0, first = 0;
    for (int64_t i = 0; i < count; i++)
        if (!close_enough(stored, tensor_double(actual, i), tensor_double(expected, i)) && !bad++)
            first = i;
    if (bad == 0)
        return true;
    error_set(why, LKS_INVALID,
              "%" PRId64 " of %" PRId64 " elements are beyond rtol %g and atol %g; at ", bad, count,
              stored->rtol, stored->atol);
    append_index(why, actual, first);
    error_append(why, " the reference gives %s, but %s is stored",
                 element_text(actual->dtype, tensor_at(actual, first)).text,
                 element_text(expected->dtype, tensor_at(expected, first)).text);
    return false;
}

static lks_status compare_sets(struct stored *stored, const lks_ref *ref, struct verdict *verdict,
                               lks_error *err)
{
    int count = stored->model->graph.output_count;
    lks_tensor *outputs;
    TRY(ARENA_NEW(&stored->arena, outputs, count, err));
    for (int s = 0; s < stored->sets.count; s++) {
        const char *set = path_name(stored->sets.items[s]);
        if (lks_ref_run(ref, stored->inputs[s], outputs, nullptr, err) != LKS_OK) {
            error_prefix(err, "%s", set);
            return error_status(err);
        }
        for (int o = 0; o < count; o++)
            if (!agrees(stored, &outputs[o], &stored->outputs[s][o], err))
                verdict_fail(verdict, FAULT_WRONG, nullptr, "%s, output %s: %s", set,
                             lks_model_output_name(stored->model, o), err->message);
        tensors_free(outputs, count);
    }
    return LKS_OK;
}

/* The reference comes before the data, so that a skip names the operator and not a tensor. */
static lks_status compare_with_reference(struct stored *stored, struct verdict *verdict,
                                         lks_error *err)
{
    lks_ref *ref;
    TRY(lks_ref_create(stored->model, 0, &ref, err));
    lks_status status = stored->inputs ? LKS_OK : stored_read_sets(stored, err);
    if (status == LKS_OK)
        status = compare_sets(stored, ref, verdict, err);
    lks_ref_free(ref);
    return status;
}

/* Stored outputs are usually those of the graph as it is spelled, but a shrunk case's are fast. */
static lks_status compare_stored(struct stored *stored, lks_math math, struct verdict *verdict,
                                 lks_error *err)
{
    TRY(compare_with_reference(stored, verdict, err));
    TRY(lks_model_set_math(stored->model, math, err));
    if (math == LKS_MATH_PRECISE || verdict->outcome != OUTCOME_FAILED)
        return LKS_OK;
    verdict_clear(verdict);
    return compare_with_reference(stored, verdict, err);
}

void stored_case_run(const struct sitting *sitting, const char *folder, void *note,
                     struct verdict *verdict)
{
    struct stored stored = {0};
    lks_error err;
    if (stored_open(&stored, folder, &err) != LKS_OK ||
        compare_stored(&stored, sitting->math, verdict, &err) != LKS_OK) {
        sitting_error(verdict, &err);
    } else if (verdict->outcome != OUTCOME_FAILED) {
        struct paper paper = {path_name(folder), stored.model,
                              (const lks_tensor *const *)stored.inputs, stored.sets.count,
                              .note = note};
        sitting_examine(sitting, &paper, verdict);
        sitting_vouch(sitting, verdict);
    }
    stored_close(&stored);
}
