#include "conformance/decode/dialogue.h"

#include "model/system.h"

lks_status dialogue_open(struct dialogue *d, const struct setup *setup, lks_error *err)
{
    const struct graph *graph = &d->decoder->model->graph;
    struct setup own = *setup;
    own.model = d->decoder->model;
    TRY(ARENA_NEW(&d->arena, d->inputs, graph->input_count, err));
    TRY(ARENA_NEW(&d->arena, d->outputs, graph->output_count, err));
    TRY(d->subject->open(d->subject, &own, &d->instance, err));
    for (int i = 0; d->subject->keep && i < graph->input_count; i++)
        if (d->decoder->ports[i].role == PORT_PAST)
            TRY(d->subject->keep(d->instance, d->decoder->ports[i].present, i, err));
    return LKS_OK;
}

void dialogue_close(struct dialogue *d)
{
    tensors_free(d->inputs, d->decoder->model->graph.input_count);
    tensors_free(d->outputs, d->decoder->model->graph.output_count);
    if (d->instance)
        d->subject->close(d->instance);
    arena_free(&d->arena);
}

/* Padding takes no position of its own. */
static void fill_sample(const struct dialogue *d, enum port_role role, const lks_tensor *t,
                        int64_t sample, int64_t end)
{
    const int64_t *tokens = d->tokens + sample * d->capacity;
    int64_t first = role == PORT_MASK ? 0 : d->length, position = 0;
    for (int64_t i = 0; i < end; position += tokens[i++] != PADDING) {
        int64_t value = role == PORT_IDS         ? max64(tokens[i], 0)
                        : role == PORT_MASK      ? tokens[i] != PADDING
                        : role == PORT_POSITIONS ? (t->rank == 1 ? i : position)
                                                 : 0;
        if (i >= first)
            tensor_set_double(t, sample * (end - first) + i - first, (double)value);
    }
}

static lks_status make_input(struct dialogue *d, int index, int64_t count, lks_error *err)
{
    const struct decoder_port *port = &d->decoder->ports[index];
    lks_tensor *t = &d->inputs[index];
    lks_tensor_free(t);
    if (port->role == PORT_PAST && d->length > 0) {
        *t = d->outputs[port->present];
        d->outputs[port->present] = (lks_tensor){0};
        return LKS_OK;
    }
    *t = port->shape;
    if (port->role == PORT_PAST) {
        t->dims[port->batch_axis] = d->batch;
    } else if (port->role != PORT_HAS_PAST) {
        t->dims[0] = d->batch;
        t->dims[t->rank - 1] = port->role == PORT_MASK ? d->length + count : count;
    }
    TRY(tensor_allocate(t, nullptr, err));
    if (port->role == PORT_HAS_PAST)
        for (int64_t i = 0; i < tensor_count(t); i++)
            tensor_set_int(t, i, d->length > 0);
    else if (port->role != PORT_PAST)
        for (int64_t sample = 0; sample < tensor_span(t, 0, t->rank - 1); sample++)
            fill_sample(d, port->role, t, sample, d->length + count);
    return LKS_OK;
}

lks_status dialogue_feed(struct dialogue *d, int64_t count, lks_error *err)
{
    const struct graph *graph = &d->decoder->model->graph;
    for (int i = 0; i < graph->input_count; i++)
        TRY(make_input(d, i, count, err));
    tensors_free(d->outputs, graph->output_count);
    double start = system_now_ms();
    TRY(d->subject->run(d->instance, d->inputs, d->outputs, d->poison,
                        &(lks_run_options){.stop = d->stop}, err));
    d->ms = d->subject->usage ? d->subject->usage(d->instance).run_ms : system_now_ms() - start;
    d->length += count;
    const lks_tensor *y = &d->outputs[d->decoder->logits];
    if (y->kind != LKS_TENSOR || y->rank < 2 || y->rank > 3 || y->dims[0] != d->batch ||
        tensor_count(y) == 0 || (y->rank == 3 && y->dims[1] != count && y->dims[1] != 1))
        return FAIL(err, LKS_UNSUPPORTED,
                    "the output '%s' is %s, which is not logits for each token",
                    graph->outputs[d->decoder->logits].name, tensor_text(y).text);
    return LKS_OK;
}

lks_tensor dialogue_logits(const struct dialogue *d, int64_t sample, int64_t position)
{
    const lks_tensor *y = &d->outputs[d->decoder->logits];
    int64_t rows = y->rank == 3 ? y->dims[1] : 1, row = position - (d->length - rows);
    lks_tensor logits = tensor_of(y->dtype, 1, &y->dims[y->rank - 1]);
    if (row >= 0)
        logits.data = tensor_at(y, (sample * rows + row) * logits.dims[0]);
    return logits;
}

int64_t greedy_token(const lks_tensor *logits)
{
    int64_t best = 0;
    double highest = tensor_double(logits, 0);
    for (int64_t i = 1; i < logits->dims[0]; i++) {
        double value = tensor_double(logits, i);
        if (value > highest)
            highest = value, best = i;
    }
    return best;
}
