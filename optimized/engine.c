/* The engine's public calls, and the suite's view into it. */
#include "optimized/probe.h"

#include "model/fpmode.h"
#include "model/system.h"
#include "optimized/plan/packing.h"
#include "optimized/run/stages.h"
#include "optimized/run/state.h"
#include "optimized/run/storage.h"
#include "ref/interpreter.h"

#include <stdatomic.h>
#include <string.h>

/* Progress is reported when it has moved this far. */
#define PROGRESS_STEP 0.005

struct lks_engine {
    struct workshop shop;
    struct arena arena;
    struct pool *pool;
    struct plan *plans;
    int poison;
};

const char *pass_name(enum pass pass)
{
    return (const char *[]){"fold", "layout", "fuse", "tile", "reuse", "pack"}[pass];
}

static lks_status choose_kernels(struct workshop *shop, const char *isa, lks_error *err)
{
    for (int i = 0; (shop->kernels = kernels_at(i)); i++)
        if (!isa || strcmp(shop->kernels->isa, isa) == 0)
            return LKS_OK;
    error_set(err, LKS_UNSUPPORTED, "there is no instruction set '%s' on this processor; it has",
              isa);
    for (int i = 0; lks_engine_isa(i); i++)
        error_append(err, "%s %s", i ? "," : "", lks_engine_isa(i));
    return LKS_UNSUPPORTED;
}

static lks_status start_pool(lks_engine *engine, const lks_engine_options *options, lks_error *err)
{
    struct workshop *shop = &engine->shop;
    if (options->threads < 0 || options->threads > LKS_MAX_THREADS)
        return FAIL(err, LKS_INVALID,
                    "%d threads were asked for; give 1 to %d, or 0 for the default",
                    options->threads, LKS_MAX_THREADS);
    if (options->cpu_count < 0 || (options->cpu_count > 0 && !options->cpus))
        return FAIL(err, LKS_INVALID, "cpu_count is %d, and cpus must list that many",
                    options->cpu_count);
    int wanted = options->threads ? options->threads : options->cpu_count;
    shop->threads = (int)min64(wanted ? wanted : system_cpu_count(), LKS_MAX_THREADS);
    struct pool_options pool = {shop->threads, shop->tuning.schedule, options->background,
                                options->cpus, options->cpu_count};
    return pool_create(&pool, &engine->pool, err);
}

static lks_status set_up(lks_engine *engine, const lks_model *model,
                         const lks_engine_options *options, lks_error *err)
{
    struct workshop *shop = &engine->shop;
    shop->memory.limit = options->max_memory;
    TRY(choose_kernels(shop, options->isa, err));
    TRY(program_create(&shop->program, model, err));
    TRY(frame_create(&shop->frame, &shop->program, &shop->memory, err));
    TRY(ARENA_NEW(&engine->arena, shop->values, model->value_count, err));
    packing_choose(shop);
    TRY(ARENA_NEW(&engine->arena, shop->reports, model->node_count, err));
    TRY(ARENA_NEW(&engine->arena, shop->delivered, model->graph.output_count, err));
    for (int i = model->graph.output_count - 1; i >= 0; i--)
        shop->values[model->graph.outputs[i].value].output = i + 1;
    /* Until a plan says otherwise. */
    for (int id = 0; id < model->node_count; id++)
        shop->reports[id].fate = shop->program.bindings[id].needed ? NODE_FALLBACK : NODE_UNUSED;
    return start_pool(engine, options, err);
}

lks_status engine_create(const lks_model *model, const lks_engine_options *options,
                         const struct engine_tuning *tuning, lks_engine **engine, lks_error *err)
{
    if (!(*engine = memory_alloc(nullptr, 1, sizeof **engine, err)))
        return error_status(err);
    **engine = (lks_engine){.poison = -1};
    if (tuning)
        (*engine)->shop.tuning = *tuning;
    lks_status status = set_up(*engine, model, options ? options : &(lks_engine_options){0}, err);
    if (status != LKS_OK) {
        lks_engine_free(*engine);
        *engine = nullptr;
    }
    return status;
}

lks_status lks_engine_create(const lks_model *model, const lks_engine_options *options,
                             lks_engine **engine, lks_error *err)
{
    return engine_create(model, options, nullptr, engine, err);
}

void lks_engine_free(lks_engine *engine)
{
    if (!engine)
        return;
    struct workshop *shop = &engine->shop;
    pool_free(engine->pool);
    state_forget(shop);
    plan_free(shop, engine->plans);
    kept_sweep(&shop->kept);
    storage_release(shop);
    frame_free(&shop->frame);
    program_free(&shop->program);
    arena_free(&engine->arena);
    memory_free(engine);
}

/* Beyond the first plan, the reference's forecast knows the shapes that do not depend on data. */
static lks_status describe_outputs(const struct workshop *shop, const lks_tensor *inputs,
                                   lks_tensor *outputs, lks_footprint *footprint, lks_error *err)
{
    const lks_model *model = shop->program.model;
    lks_tensor *foreseen = nullptr;
    size_t peak;
    lks_status status = LKS_OK;
    if (footprint->partial) {
        if (!(foreseen = memory_alloc(nullptr, (size_t)model->value_count, sizeof *foreseen, err)))
            return error_status(err);
        status = program_forecast(&shop->program, shop->memory.limit, nullptr, inputs, foreseen,
                                  &peak, err);
    }
    for (int i = 0; status == LKS_OK && i < model->graph.output_count; i++) {
        const lks_tensor *t =
            &(foreseen ? foreseen : shop->frame.values)[model->graph.outputs[i].value];
        bool known = t->kind == LKS_TENSOR && t->rank >= 0;
        footprint->outputs += known ? lks_tensor_bytes(t) : 0;
        if (outputs)
            outputs[i] = known ? tensor_like(t, t->dtype) : (lks_tensor){.rank = -1};
    }
    memory_free(foreseen);
    return status;
}

static lks_status plan_first_stage(lks_engine *engine, const lks_tensor *inputs,
                                   lks_tensor *outputs, lks_footprint *footprint, lks_error *err)
{
    struct workshop *shop = &engine->shop;
    const struct graph *graph = &shop->program.model->graph;
    int first = 0;
    while (first < graph->node_count && !shop->program.bindings[graph->nodes[first].id].needed)
        first++;
    TRY(stages_plan(shop, &engine->plans, first, err));
    const struct plan *plan = engine->plans;
    size_t folded = shop->memory.used - shop->kept.held - memory_held(&shop->memory, shop->working);
    *footprint = (lks_footprint){.weights = shop->kept.wanted + folded,
                                 .mapped = plan->mapped,
                                 .working = plan_block_bytes(shop, plan) + plan->reserve,
                                 .partial = plan->end < graph->node_count};
    for (int i = 0; i < graph->input_count; i++)
        footprint->inputs += lks_tensor_bytes(&inputs[i]);
    return describe_outputs(shop, inputs, outputs, footprint, err);
}

lks_status lks_engine_plan(lks_engine *engine, const lks_tensor *inputs, lks_tensor *outputs,
                           lks_footprint *footprint, lks_error *err)
{
    inputs = state_inputs(&engine->shop, inputs);
    TRY(model_check_inputs(engine->shop.program.model, inputs, err));
    fenv_t mode = fpmode_enter();
    stages_bind(&engine->shop, inputs);
    lks_status status =
        plan_first_stage(engine, inputs, outputs, footprint ? footprint : &(lks_footprint){0}, err);
    stages_unbind(&engine->shop);
    fpmode_leave(&mode);
    return status;
}

/* One call of lks_engine_run. */
struct errand {
    lks_engine *engine;
    lks_tensor *outputs;
    struct watch watch;
    _Atomic double progress;
    double reported;
    lks_error *err;
    lks_status status;
};

/* On the caller's thread. */
static void tell_progress(void *context)
{
    struct errand *errand = context;
    double progress = atomic_load_explicit(&errand->progress, memory_order_relaxed);
    if (progress < errand->reported + PROGRESS_STEP || progress >= 1)
        return;
    errand->reported = progress;
    watch_progress(&errand->watch, progress);
}

static void note_progress(void *context, double fraction)
{
    struct errand *errand = context;
    atomic_store_explicit(&errand->progress, fraction, memory_order_relaxed);
    if (!pool_delegates(errand->engine->pool))
        tell_progress(errand);
}

static void lead(void *context)
{
    struct errand *errand = context;
    lks_engine *engine = errand->engine;
    struct executor executor = {&engine->shop, engine->pool, engine->poison, note_progress, errand};
    errand->status = stages_run(&executor, &engine->plans, errand->outputs, errand->err);
}

static bool overlap(const lks_tensor *a, const lks_tensor *b)
{
    uintptr_t x = (uintptr_t)a->data, y = (uintptr_t)b->data;
    return x && y && b->kind == LKS_TENSOR && lks_tensor_bytes(a) && lks_tensor_bytes(b) &&
           x < y + lks_tensor_bytes(b) && y < x + lks_tensor_bytes(a);
}

static lks_status check_buffers(const lks_model *model, const lks_tensor *inputs,
                                const lks_tensor *outputs, lks_error *err)
{
    const struct graph *graph = &model->graph;
    for (int i = 0; i < graph->output_count; i++) {
        if (!outputs[i].data)
            continue;
        const char *name = graph->outputs[i].name;
        if (tensor_validate(&outputs[i], err) != LKS_OK) {
            error_prefix(err, "the buffer for the output '%s'", name);
            return error_status(err);
        }
        if ((uintptr_t)outputs[i].data % dtype_size(outputs[i].dtype) != 0)
            return FAIL(err, LKS_INVALID, "the buffer for the output '%s' is not aligned", name);
        for (int k = 0; k < graph->input_count + i; k++) {
            bool input = k < graph->input_count;
            int at = input ? k : k - graph->input_count;
            if (overlap(&outputs[i], input ? &inputs[at] : &outputs[at]))
                return FAIL(err, LKS_INVALID,
                            "the buffer for the output '%s' overlaps that of '%s'", name,
                            (input ? graph->inputs : graph->outputs)[at].name);
        }
    }
    return LKS_OK;
}

lks_status lks_engine_run(lks_engine *engine, const lks_tensor *inputs, lks_tensor *outputs,
                          const lks_run_options *options, lks_error *err)
{
    struct workshop *shop = &engine->shop;
    inputs = state_inputs(shop, inputs);
    TRY(model_check_data(shop->program.model, inputs, err));
    TRY(check_buffers(shop->program.model, inputs, outputs, err));
    fenv_t mode = fpmode_enter();
    struct errand errand = {engine, outputs, watch_start(options), .err = err};
    shop->frame.watch = &errand.watch;
    stages_bind(shop, inputs);
    pool_lead(engine->pool, lead, errand.watch.options.progress ? tell_progress : nullptr, &errand);
    stages_unbind(shop);
    shop->frame.watch = nullptr;
    fpmode_leave(&mode);
    if (errand.status == LKS_OK)
        watch_progress(&errand.watch, 1);
    return errand.status;
}

lks_status lks_engine_keep(lks_engine *engine, int output, int input, lks_error *err)
{
    TRY(state_pair(&engine->shop, &engine->arena, output, input, err));
    plan_free(&engine->shop, engine->plans);
    engine->plans = nullptr;
    return LKS_OK;
}

lks_status lks_engine_kept(const lks_engine *engine, int output, lks_tensor *copy, lks_error *err)
{
    const struct carry *carry = state_of_output(&engine->shop, output);
    *copy = (lks_tensor){0};
    if (!carry || !carry->held.value.dtype)
        return FAIL(err, LKS_INVALID, "the engine holds no value for output %d", output);
    return dense_copy(&carry->held.value, &carry->held.room, copy, err);
}

void lks_engine_forget(lks_engine *engine)
{
    state_forget(&engine->shop);
}

void engine_poison(lks_engine *engine, int byte)
{
    engine->poison = byte;
}

uint64_t engine_plan_count(const lks_engine *engine)
{
    return engine->shop.plans_made;
}

size_t engine_peak_memory(const lks_engine *engine)
{
    return engine->shop.memory.peak;
}

struct node_report engine_node_report(const lks_engine *engine, const struct node *node)
{
    return engine->shop.reports[node->id];
}

int engine_seams(const lks_engine *engine, double *fractions, int capacity)
{
    int count = 0;
    for (const struct plan *plan = engine->plans; plan; plan = plan->next)
        for (int i = 0; i < plan->chain_count; i++)
            for (int64_t k = 1; k < plan->chains[i].strips && count < capacity; k++)
                fractions[count++] = (double)k / (double)plan->chains[i].strips;
    return count;
}
