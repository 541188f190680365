/* One generated graph, with the configuration and budget that it runs under. */
#ifndef FUZZ_QUARRY_H
#define FUZZ_QUARRY_H

#include "conformance/runner/sitting.h"
#include "fuzz/graphs/random_graph.h"

struct quarry {
    struct specimen specimen;
    struct config config;
    size_t max_memory;
    bool own_budget; /* it was drawn, and grows if the engine refuses it */
};

/* What the sitting fixes is not drawn. Free `specimen.model`, which is NULL after a failure. */
lks_status quarry_make(const struct vocabulary *vocabulary, const struct sitting *sitting,
                       struct choices *choices, struct quarry *quarry, lks_error *err);

/* If the verdict is a refusal of a drawn budget, raises that and gives true. */
bool quarry_relent(struct quarry *quarry, const struct verdict *verdict);

/* `note` is for worker_note, and may be NULL. */
void quarry_examine(struct quarry *quarry, const struct sitting *sitting, void *note,
                    struct verdict *verdict);

#endif
