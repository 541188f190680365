#include "tests/catalog/tolerances.h"

#include "conformance/difference.h"
#include "conformance/engines/named.h"
#include "conformance/judge/family.h"
#include "conformance/runner/stored.h"
#include "conformance/runner/suite.h"
#include "conformance/runner/workers.h"
#include "lockstep/ref.h"
#include "model/system.h"

#include <math.h>

#define ALL ((1U << TOLERANCE_COUNT) - 1)

struct trying {
    const struct subject *subject;
    struct suite suite;
    unsigned rejected;
};

/* Under every rule, a NaN or an infinity may match its like. */
static unsigned compare(const lks_tensor *expected, const lks_tensor *actual, double max_nmse)
{
    if (!tensors_same_form(expected, actual))
        return ALL;
    unsigned rejected = 0;
    double errors = 0, squares = 0;
    for (int64_t i = 0; expected->kind == LKS_TENSOR && i < tensor_count(expected); i++) {
        double size = fabs(number_at(expected, i));
        double error = distance_between(number_at(expected, i), number_at(actual, i));
        if (isinf(error))
            return ALL;
        if (!isfinite(size))
            continue;
        rejected |= (unsigned)(error > 1e-7 + 1e-3 * size) << BY_ONNX;
        rejected |= (unsigned)(error > 1e-5 && error > 1e-5 * size) << BY_POLYGRAPHY;
        rejected |= (unsigned)(error > 1e-3 + 1e-3 * size) << BY_EXECUTORCH;
        errors += error * error;
        squares += size * size;
    }
    return rejected | (unsigned)(errors > max_nmse * squares) << BY_GGML;
}

static double ggml_limit(const lks_model *model)
{
    for (int n = 0; n < model->node_count; n++)
        if (op_is_among(model->nodes[n]->op, " MatMul Conv "))
            return 5e-4;
    return 1e-7;
}

static unsigned try_model(const struct subject *subject, const lks_model *model,
                          const lks_tensor *inputs)
{
    int count = model->graph.output_count;
    struct arena arena = {0};
    lks_tensor *results;
    lks_ref *ref = nullptr;
    void *instance = nullptr;
    lks_error err;
    unsigned rejected = 0;
    if (ARENA_NEW(&arena, results, 2 * count, &err) == LKS_OK &&
        lks_ref_create(model, 0, &ref, &err) == LKS_OK &&
        lks_ref_run(ref, inputs, results, nullptr, &err) == LKS_OK) {
        struct incident incident = {0};
        struct setup setup = {model, {4}, .incident = &incident};
        bool ran =
            subject->open(subject, &setup, &instance, &err) == LKS_OK &&
            subject->run(instance, inputs, results + count, NO_POISON, nullptr, &err) == LKS_OK;
        rejected = incident.fault == FAULT_CRASH ? ALL : 0;
        for (int o = 0; ran && o < count; o++)
            rejected |= compare(&results[o], &results[count + o], ggml_limit(model));
    }
    if (instance)
        subject->close(instance);
    tensors_free(results, 2 * count);
    lks_ref_free(ref);
    arena_free(&arena);
    return rejected;
}

/* The verdict only carries the bits. */
static void work(void *user, int job, void *, struct verdict *verdict)
{
    const struct trying *t = user;
    struct specimen specimen = {0};
    struct stored stored = {0};
    lks_error err;
    if (t->suite.folders.count) {
        if (stored_open(&stored, t->suite.folders.items[job], &err) == LKS_OK &&
            stored_read_sets(&stored, &err) == LKS_OK)
            verdict->elements = try_model(t->subject, stored.model, stored.inputs[0]);
        stored_close(&stored);
    } else if (case_build(&t->suite.catalog.cases[job], 0, &specimen, &err) == LKS_OK) {
        verdict->elements = try_model(t->subject, specimen.model, specimen.sets[0]);
        lks_model_free(specimen.model);
    }
}

static lks_status done(void *user, int, struct verdict *verdict, lks_error *err)
{
    struct trying *t = user;
    t->rejected |= verdict->outcome == OUTCOME_FAILED ? ALL : (unsigned)verdict->elements;
    return t->rejected == ALL ? FAIL(err, LKS_CANCELLED, "all is known") : LKS_OK;
}

static lks_status try_suite(struct trying *t, const char *engine, const char *folder,
                            const char *filter, lks_error *err)
{
    struct filters filters = {&filter, filter[0] != 0, 0, 1, &(bool){false}};
    TRY(engine_named(&(struct engine_wish){engine}, &t->suite.catalog.arena, &t->subject, err));
    TRY(folder ? suite_add_folder(&t->suite, folder, &filters, err)
               : suite_add_generated(&t->suite, false, &filters, err));
    struct jobs jobs = {.count = suite_list(&t->suite).count,
                        .workers = system_cpu_count(),
                        .timeout_ms = 20e3,
                        .max_memory = system_available_memory() / 2,
                        .work = work,
                        .done = done,
                        .user = t};
    lks_status status = workers_run(&jobs, err);
    return t->rejected == ALL ? LKS_OK : status;
}

lks_status tolerances_try(const char *engine, const char *folder, const char *filter,
                          unsigned *rejected, lks_error *err)
{
    struct trying t = {0};
    lks_status status = try_suite(&t, engine, folder, filter, err);
    *rejected = t.rejected;
    arena_free(&t.suite.catalog.arena);
    return status;
}
