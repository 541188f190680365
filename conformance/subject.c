#include "conformance/subject.h"

#include "conformance/clock.h"
#include "conformance/outputs.h"
#include "ref/interpreter.h"

static lks_status optimized_open(const struct subject *, const struct setup *setup, void **instance,
                                 lks_error *err)
{
    const struct config *config = &setup->config;
    lks_engine_options options = {.threads = config->threads,
                                  .isa = config->isa[0] ? config->isa : nullptr,
                                  .max_memory = setup->max_memory,
                                  .background = setup->background};
    struct engine_tuning tuning = {.passes_off = config->passes_off,
                                   .schedule = config->schedule,
                                   .region_rows = config->region_rows,
                                   .region_columns = config->region_columns,
                                   .small_tasks = config->small_tasks,
                                   .guard = config->guard,
                                   .audit = config->audit,
                                   .profile = setup->profile,
                                   .on_task = setup->on_task,
                                   .user = setup->user};
    lks_engine *engine = nullptr;
    TRY(engine_create(setup->model, &options, &tuning, &engine, err));
    *instance = engine;
    return LKS_OK;
}

static lks_status optimized_run(void *instance, const lks_tensor *inputs, lks_tensor *outputs,
                                int poison, const lks_run_options *options, lks_error *err)
{
    engine_poison(instance, poison);
    return lks_engine_run(instance, inputs, outputs, options, err);
}

static void optimized_close(void *instance)
{
    lks_engine_free(instance);
}

static struct node_report optimized_node_report(void *instance, const struct node *node)
{
    return engine_node_report(instance, node);
}

static lks_status optimized_plan(void *instance, const lks_tensor *inputs, lks_footprint *footprint,
                                 lks_error *err)
{
    return lks_engine_plan(instance, inputs, nullptr, footprint, err);
}

static lks_status optimized_keep(void *instance, int output, int input, lks_error *err)
{
    return lks_engine_keep(instance, output, input, err);
}

static size_t optimized_peak_memory(void *instance)
{
    return engine_peak_memory(instance);
}

static int optimized_seams(void *instance, double *fractions, int capacity)
{
    return engine_seams(instance, fractions, capacity);
}

const struct subject optimized_subject = {.name = "optimized",
                                          .tunable = true,
                                          .open = optimized_open,
                                          .run = optimized_run,
                                          .close = optimized_close,
                                          .node_report = optimized_node_report,
                                          .plan = optimized_plan,
                                          .keep = optimized_keep,
                                          .peak_memory = optimized_peak_memory,
                                          .seams = optimized_seams};

static lks_status reference_open(const struct subject *, const struct setup *setup, void **instance,
                                 lks_error *err)
{
    lks_ref *ref = nullptr;
    TRY(lks_ref_create(setup->model, setup->max_memory, &ref, err));
    *instance = ref;
    return LKS_OK;
}

static lks_status reference_run(void *instance, const lks_tensor *inputs, lks_tensor *outputs, int,
                                const lks_run_options *options, lks_error *err)
{
    const lks_ref *ref = instance;
    int count = lks_model_output_count(ref->program.model);
    struct arena arena = {0};
    lks_tensor *results;
    lks_status status = ARENA_NEW(&arena, results, count, err);
    if (status == LKS_OK)
        status = lks_ref_run(ref, inputs, results, options, err);
    if (status == LKS_OK)
        status = outputs_deliver(results, outputs, count, err);
    arena_free(&arena);
    return status;
}

static void reference_close(void *instance)
{
    lks_ref_free(instance);
}

static struct node_report reference_node_report(void *instance, const struct node *node)
{
    const lks_ref *ref = instance;
    return (struct node_report){ref->program.bindings[node->id].needed ? NODE_FALLBACK
                                                                       : NODE_UNUSED};
}

const struct subject ref_subject = {.name = "ref",
                                    .open = reference_open,
                                    .run = reference_run,
                                    .close = reference_close,
                                    .node_report = reference_node_report};

struct config subject_config(const struct subject *subject, struct config config)
{
    if (subject->tunable)
        return config;
    struct config kept = {config.threads, .scenario = config.scenario};
    bool is_plugin = subject->foreign && subject->foreign->by_node;
    if (is_plugin) {
        kept.schedule = config.schedule;
        kept.audit = config.audit;
    }
    /* The caller's floating-point mode reaches neither kind, nor do its threads a process. */
    if (subject->foreign &&
        (config.scenario == SCENARIO_FLUSH || config.scenario == SCENARIO_ROUNDING ||
         (config.scenario == SCENARIO_SHARED && !is_plugin)))
        kept.scenario = SCENARIO_PLAIN;
    return kept;
}

double subject_idle_cpu_ms(const struct subject *subject, void *instance, double ms)
{
    if (!subject->usage)
        return idle_cpu_ms(ms);
    double before = subject->usage(instance).cpu_ms;
    sleep_ms(ms);
    return subject->usage(instance).cpu_ms - before;
}
