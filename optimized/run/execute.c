#include "optimized/run/execute.h"

#include "model/system.h"
#include "optimized/run/audit.h"
#include "optimized/run/storage.h"

#include <stdatomic.h>
#include <string.h>

struct execution {
    const struct executor *executor;
    struct workshop *shop;
    const struct plan *plan;
    char *scratch;
    double done; /* of the plan's cost */
    lks_error *err;

    /* The present dispatch. */
    const struct step *step;
    struct split split;
    atomic_bool cut_short;
};

static void run_task(void *context, int32_t task, int worker)
{
    struct execution *e = context;
    if (watch_fired(e->shop->frame.watch))
        atomic_store_explicit(&e->cut_short, true, memory_order_relaxed);
    else
        step_run(e->step, split_task(&e->split, task), e->shop->kernels,
                 e->scratch + (size_t)worker * e->plan->scratch);
}

/* Tasks are shown if their boxes are in the coordinates of a node's first output. */
static void show_and_run_tasks(struct execution *e)
{
    const struct engine_tuning *tuning = &e->shop->tuning;
    const struct node *node = e->step->last_node;
    lks_tensor shape = slot_shape(e->step->out);
    int value = node->outputs[0].value;
    bool shown = value != NO_VALUE && tensor_same_shape(&shape, &e->shop->frame.values[value]);
    for (int32_t task = 0; task < e->split.count; task++) {
        struct box box = split_task(&e->split, task);
        struct task_record record = {node, task, box.rank};
        memcpy(record.lo, box.lo, sizeof box.lo);
        memcpy(record.hi, box.hi, sizeof box.hi);
        if (shown)
            tuning->on_task(tuning->user, &record);
        run_task(e, task, task % e->shop->threads);
    }
}

static lks_status run_tasks(struct execution *e, const struct step *step, const struct box *box)
{
    const struct engine_tuning *tuning = &e->shop->tuning;
    e->step = step;
    split_box(&e->split, step, box, e->shop->threads, tuning->small_tasks);
    if (tuning->audit)
        TRY(audit_tasks(step, &e->split, e->shop->kernels, e->scratch, e->err));
    if (tuning->on_task)
        show_and_run_tasks(e);
    else
        pool_run(e->executor->pool, e->split.count, run_task, e);
    return atomic_load(&e->cut_short) ? watch_check(e->shop->frame.watch, e->err) : LKS_OK;
}

static void report_progress(struct execution *e, const struct step *step, const struct box *box)
{
    const struct plan *plan = e->plan;
    e->done += step->cost * (double)box_count(box);
    double share = e->done < plan->cost ? e->done / plan->cost : 1;
    e->executor->progress(e->executor->context, (plan->first + share * (plan->end - plan->first)) /
                                                    e->shop->program.model->graph.node_count);
}

static lks_status run_dispatch(struct execution *e, const struct chain *chain,
                               const struct dispatch *dispatch)
{
    struct workshop *shop = e->shop;
    const struct step *step = dispatch->step;
    const struct kernel *kernel = step->kernel;
    struct box box = dispatch_box(chain, dispatch);
    double start = shop->tuning.profile ? system_now_ms() : 0;
    if (kernel && kernel->serial) {
        TRY(watch_check(shop->frame.watch, e->err));
        TRY(kernel->serial(step, &shop->frame, e->err));
    }
    if ((!kernel || kernel->run) && box_count(&box) > 0)
        TRY(run_tasks(e, step, &box));
    if (shop->tuning.profile)
        shop->reports[step->node->id].ms += system_now_ms() - start;
    if (step_origin(step) == FROM_DATA)
        report_progress(e, step, &box);
    return LKS_OK;
}

static lks_status run_chains(struct execution *e, int first, int end)
{
    for (int i = first; i < end; i++) {
        const struct chain *chain = &e->plan->chains[i];
        for (int64_t strip = 0; strip < chain->strips; strip++) {
            if (chain->strips > 1)
                chain_enter_strip(chain, strip);
            for (int d = 0; d < chain->dispatch_count; d++)
                TRY(run_dispatch(e, chain, &chain->dispatches[d]));
        }
    }
    return LKS_OK;
}

static lks_status run_plan(struct execution *e, struct plan *plan)
{
    if (!plan->set_up) {
        TRY(run_chains(e, 0, plan->setup_count));
        for (int i = 0; i < plan->buffer_count; i++)
            if (plan->buffers[i]->kept)
                plan->buffers[i]->kept->ready = true;
        plan->set_up = true;
    }
    return run_chains(e, plan->setup_count, plan->chain_count);
}

lks_status execute_plan(const struct executor *executor, struct plan *plan, lks_error *err)
{
    struct storage_lease lease;
    lks_status status = storage_lease(executor->shop, plan, executor->poison, &lease, err);
    struct execution e = {executor, executor->shop, plan, lease.scratch, .err = err};
    if (status == LKS_OK)
        status = run_plan(&e, plan);
    storage_return(plan, &lease);
    return status;
}
