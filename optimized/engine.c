/* An engine with no kernels yet: every node falls back to the reference. */
#include "optimized/probe.h"

#include "ref/interpreter.h"

#include <string.h>

struct lks_engine {
    lks_ref *ref;
    int threads;
};

const char *pass_name(enum pass pass)
{
    return (const char *[]){"fold", "layout", "fuse", "tile", "reuse"}[pass];
}

const char *lks_engine_isa(int index)
{
    return index == 0 ? "portable" : NULL;
}

lks_status engine_create(const lks_model *model, const lks_engine_options *options,
                         const struct engine_tuning *tuning, lks_engine **engine, lks_error *err)
{
    (void)tuning;
    if (!(*engine = memory_alloc(NULL, 1, sizeof **engine, err)))
        return error_status(err);
    (*engine)->threads = options && options->threads ? options->threads : 1;
    lks_status status =
        lks_ref_create(model, options ? options->max_memory : 0, &(*engine)->ref, err);
    if (status != LKS_OK) {
        memory_free(*engine);
        *engine = NULL;
    }
    return status;
}

lks_status lks_engine_create(const lks_model *model, const lks_engine_options *options,
                             lks_engine **engine, lks_error *err)
{
    return engine_create(model, options, NULL, engine, err);
}

void lks_engine_free(lks_engine *engine)
{
    if (engine)
        lks_ref_free(engine->ref);
    memory_free(engine);
}

lks_status lks_engine_plan(lks_engine *engine, const lks_tensor *inputs, lks_tensor *outputs,
                           lks_footprint *footprint, lks_error *err)
{
    const lks_model *model = engine->ref->program.model;
    lks_tensor *values = memory_alloc(NULL, (size_t)model->value_count, sizeof *values, err);
    size_t peak = 0;
    lks_status status =
        values ? ref_forecast(engine->ref, inputs, values, &peak, err) : err->status;
    for (int i = 0; status == LKS_OK && outputs && i < model->graph.output_count; i++) {
        outputs[i] = values[model->graph.outputs[i].value];
        if (outputs[i].kind != LKS_TENSOR)
            outputs[i] = (lks_tensor){.rank = -1};
    }
    if (footprint)
        *footprint = (lks_footprint){.working = peak};
    memory_free(values);
    return status;
}

lks_status lks_engine_run(lks_engine *engine, const lks_tensor *inputs, lks_tensor *outputs,
                          const lks_run_options *options, lks_error *err)
{
    int count = engine->ref->program.model->graph.output_count;
    lks_tensor *made = memory_alloc(NULL, (size_t)count, sizeof *made, err);
    lks_status status = made ? lks_ref_run(engine->ref, inputs, made, options, err) : err->status;
    for (int i = 0; status == LKS_OK && i < count; i++) {
        if (outputs[i].data) {
            memcpy(outputs[i].data, made[i].data, lks_tensor_bytes(&made[i]));
            lks_tensor_free(&made[i]);
        } else {
            outputs[i] = made[i];
        }
    }
    memory_free(made);
    return status;
}

void engine_poison(lks_engine *engine, int byte)
{
    (void)engine, (void)byte;
}
int engine_threads(const lks_engine *engine)
{
    return engine->threads;
}
const char *engine_isa(const lks_engine *engine)
{
    (void)engine;
    return "portable";
}
size_t engine_peak_memory(const lks_engine *engine)
{
    (void)engine;
    return 0;
}

struct node_report engine_node_report(const lks_engine *engine, const struct node *node)
{
    bool needed = engine->ref->program.bindings[node->id].needed;
    return (struct node_report){needed ? NODE_FALLBACK : NODE_UNUSED};
}

int engine_seams(const lks_engine *engine, double *fractions, int capacity)
{
    (void)engine, (void)fractions, (void)capacity;
    return 0;
}
