#include "optimized/run/stages.h"

#include "model/system.h"
#include "optimized/plan/growth.h"
#include "optimized/run/state.h"
#include "optimized/run/storage.h"

#include <string.h>

void stages_bind(struct workshop *shop, const lks_tensor *inputs)
{
    const struct graph *graph = &shop->program.model->graph;
    for (int i = 0; i < graph->input_count; i++)
        shop->frame.values[graph->inputs[i].value] = tensor_borrow(&inputs[i]);
    state_bind(shop);
    growth_start(shop);
}

void stages_unbind(struct workshop *shop)
{
    for (int v = 0; v < shop->program.model->value_count; v++)
        if (shop->frame.values[v].data && !shop->values[v].folded)
            value_drop(shop, v);
}

lks_status stages_plan(struct workshop *shop, struct plan **plan, int position, lks_error *err)
{
    if (*plan && (*plan)->first == position && (*plan)->end > position && plan_matches(*plan, shop))
        return LKS_OK;
    /* Later plans stay if the new one ends where the old did. Under a budget they would crowd it.
     */
    struct plan *later = *plan && !shop->memory.limit ? (*plan)->next : nullptr;
    int end = later ? (*plan)->end : 0;
    if (later)
        (*plan)->next = nullptr;
    plan_free(shop, *plan);
    if (shop->memory.limit)
        storage_release(shop);
    lks_status status = plan_create(shop, position, plan, err);
    if (status == LKS_OK && (*plan)->end == end)
        (*plan)->next = later;
    else
        plan_free(shop, later);
    TRY(status);
    if (shop->memory.limit)
        kept_sweep(&shop->kept);
    return LKS_OK;
}

static lks_status check_output(const lks_model *model, int index, const lks_tensor *given,
                               const lks_tensor *made, lks_error *err)
{
    if (given->kind == LKS_TENSOR && made->kind == LKS_TENSOR && given->dtype == made->dtype &&
        tensor_same_shape(given, made))
        return LKS_OK;
    return FAIL(err, LKS_INVALID, "the output '%s' is %s, but the buffer given for it is %s",
                lks_model_output_name(model, index), tensor_text(made).text,
                tensor_text(given).text);
}

static lks_status provide_exports(struct workshop *shop, const struct plan *plan,
                                  const lks_tensor *outputs, lks_error *err)
{
    for (int i = 0; i < plan->export_count; i++) {
        int value = plan->exports[i]->value, output = shop->values[value].output - 1;
        lks_tensor *t = &shop->frame.values[value];
        if (plan->exports[i]->has_room || state_of_output(shop, output)) {
            TRY(state_provide(shop, plan->exports[i], err));
        } else if (output >= 0 && outputs[output].data) {
            TRY(check_output(shop->program.model, output, &outputs[output], t, err));
            t->data = outputs[output].data;
        } else {
            TRY(tensor_allocate(t, output >= 0 ? nullptr : &shop->memory, err));
        }
    }
    return LKS_OK;
}

static void retire(struct workshop *shop, int value, int position)
{
    if (value != NO_VALUE && !shop->values[value].folded && !value_outlives(shop, value, position))
        value_drop(shop, value);
}

static lks_status run_alone(struct workshop *shop, const struct node *node, int position,
                            lks_error *err)
{
    TRY(watch_check(shop->frame.watch, err));
    if (shop->memory.limit)
        storage_release(shop);
    for (int i = 0; i < node_read_count(node); i++)
        TRY(state_compact(shop, node_read(node, i), err));
    double start = shop->tuning.profile ? system_now_ms() : 0;
    TRY(frame_run(&shop->frame, node, err));
    shop->reports[node->id] = (struct node_report){
        NODE_FALLBACK, .ms = shop->tuning.profile ? system_now_ms() - start : 0};
    for (int i = 0; i < node_read_count(node); i++)
        retire(shop, node_read(node, i), position + 1);
    return LKS_OK;
}

static lks_status run_nodes(const struct executor *executor, struct plan **plan,
                            const lks_tensor *outputs, lks_error *err)
{
    struct workshop *shop = executor->shop;
    const struct graph *graph = &shop->program.model->graph;
    for (int position = 0; position < graph->node_count;) {
        const struct node *node = &graph->nodes[position];
        if (!shop->program.bindings[node->id].needed) {
            position++;
        } else if (node_is_unplannable(&shop->frame, node)) {
            TRY(run_alone(shop, node, position++, err));
        } else {
            TRY(stages_plan(shop, plan, position, err));
            TRY(provide_exports(shop, *plan, outputs, err));
            TRY(execute_plan(executor, *plan, err));
            position = (*plan)->end;
            for (int i = 0; i < (*plan)->import_count; i++)
                retire(shop, (*plan)->imports[i].value, position);
            plan = &(*plan)->next;
        }
    }
    return LKS_OK;
}

/* A tensor that the run made for this output alone is handed over, and any other is copied. */
static lks_status deliver(struct workshop *shop, int index, lks_tensor *output, lks_error *err)
{
    const lks_model *model = shop->program.model;
    int value = model->graph.outputs[index].value;
    TRY(state_compact(shop, value, err));
    const lks_tensor *held = &shop->frame.values[value];
    if (!output->data && held->kind == LKS_TENSOR && held->owner &&
        !memory_is_shared(held->owner) && !shop->values[value].folded) {
        *output = tensor_share(held);
        tensor_detach(output);
        return LKS_OK;
    }
    lks_tensor made;
    TRY(frame_get(&shop->frame, value, &made, err));
    lks_status status = LKS_OK;
    if (!output->data)
        status = tensor_copy(&made, nullptr, output, err);
    else if ((status = check_output(model, index, output, &made, err)) == LKS_OK &&
             made.data != output->data && lks_tensor_bytes(&made) > 0)
        memcpy(output->data, made.data, lks_tensor_bytes(&made));
    lks_tensor_free(&made);
    return status;
}

static lks_status deliver_all(struct workshop *shop, lks_tensor *outputs, lks_error *err)
{
    int count = shop->program.model->graph.output_count;
    lks_status status = LKS_OK;
    for (int i = 0; i < count; i++)
        shop->delivered[i] = false;
    for (int i = 0; i < count && status == LKS_OK; i++) {
        if (state_of_output(shop, i))
            continue;
        shop->delivered[i] = !outputs[i].data;
        status = deliver(shop, i, &outputs[i], err);
    }
    for (int i = 0; i < count && status != LKS_OK; i++)
        if (shop->delivered[i] && outputs[i].data)
            lks_tensor_free(&outputs[i]);
    return status;
}

/* After new plans, memory that only the old ones needed is given back. */
static void tidy(struct workshop *shop, const struct plan *plans)
{
    size_t wanted = 0;
    for (; plans; plans = plans->next)
        if (plan_block_bytes(shop, plans) > wanted)
            wanted = plan_block_bytes(shop, plans);
    if (memory_held(&shop->memory, shop->working) / 8 > wanted)
        storage_release(shop);
    kept_sweep(&shop->kept);
}

lks_status stages_run(const struct executor *executor, struct plan **plans, lks_tensor *outputs,
                      lks_error *err)
{
    struct workshop *shop = executor->shop;
    shop->frame.loop_steps = 0;
    for (int id = 0; shop->tuning.profile && id < shop->program.model->node_count; id++)
        shop->reports[id].ms = 0;
    TRY(watch_check(shop->frame.watch, err));
    TRY(run_nodes(executor, plans, outputs, err));
    if (shop->plans_tidied != shop->plans_made)
        tidy(shop, *plans);
    shop->plans_tidied = shop->plans_made;
    lks_status status = state_prepare(shop, err);
    if (status == LKS_OK)
        status = deliver_all(shop, outputs, err);
    state_commit(shop, status == LKS_OK);
    return status;
}
