#include "conformance/decode/generation.h"

#include "model/system.h"

#include <string.h>

static lks_status converse(struct generation *g, struct dialogue *d, const struct setup *setup,
                           lks_error *err)
{
    double start = system_now_ms();
    TRY(dialogue_open(d, setup, err));
    g->open_ms = system_now_ms() - start;
    for (int step = 0; step < g->steps; step++) {
        int64_t position = d->length;
        TRY(dialogue_feed(d, step ? 1 : g->decoder->prompt_length, err));
        g->ms[step] = d->ms;
        for (; g->keeps_logits && position < d->length; position++) {
            lks_tensor logits = dialogue_logits(d, 0, position);
            if (logits.data)
                TRY(tensor_copy(&logits, nullptr, &g->logits[position], err));
        }
        lks_tensor last = dialogue_logits(d, 0, d->length - 1);
        g->tokens[d->length] = greedy_token(&last);
    }
    g->engine_memory = g->subject->peak_memory ? g->subject->peak_memory(d->instance) : 0;
    return LKS_OK;
}

lks_status generation_run(struct generation *g, const struct setup *setup, lks_error *err)
{
    g->fed = g->decoder->prompt_length + g->steps - 1;
    TRY(ARENA_NEW(&g->arena, g->tokens, g->fed + 1, err));
    TRY(ARENA_NEW(&g->arena, g->logits, g->fed, err));
    TRY(ARENA_NEW(&g->arena, g->ms, g->steps, err));
    memcpy(g->tokens, g->decoder->prompt, (size_t)g->decoder->prompt_length * sizeof *g->tokens);
    struct dialogue d = {g->decoder, g->subject, g->tokens, 1, g->fed + 1, NO_POISON, g->stop};
    lks_status status = converse(g, &d, setup, err);
    dialogue_close(&d);
    return status;
}

void generation_free(struct generation *g)
{
    for (int64_t i = 0; g->logits && i < g->fed; i++)
        lks_tensor_free(&g->logits[i]);
    arena_free(&g->arena);
    g->logits = nullptr;
}
