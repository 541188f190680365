/* Verifies baselines: the reference against what was recorded, then the engine against it. */
#ifndef CONFORMANCE_GOLDEN_VERIFY_H
#define CONFORMANCE_GOLDEN_VERIFY_H

#include "conformance/golden/baseline.h"
#include "conformance/runner/campaign.h"
#include "conformance/runner/filters.h"

/* Zero it to start, and free it with arena_free. */
struct goldens {
    struct arena arena;
    const char *model;    /* a MODEL argument to use in place of the recorded ones, or NULL */
    const char *root;     /* the folder that was searched, or NULL */
    bool noting;          /* a foreign engine's results are being taken, and not compared */
    struct golden *items; /* each run or case of each baseline */
    int count;
};

/* Adds the baseline at `path`, or all those under it. */
lks_status goldens_find(struct goldens *goldens, const char *path, struct filters *filters,
                        lks_error *err);
/* Adds one that is, or will be, kept at `path`. */
lks_status goldens_add(struct goldens *goldens, const struct baseline *baseline, const char *path,
                       struct filters *filters, lks_error *err);
struct case_list goldens_list(const struct goldens *goldens);
/* Adds to their baseline what a foreign engine gave in the cases that passed. */
lks_status goldens_note_results(struct goldens *goldens, const struct report *report,
                                const char *engine, struct baseline *baseline, lks_error *err);
/* Whether `old` has an engine's result for a case that now gives none, and is not known to. */
bool goldens_would_lose(const struct goldens *goldens, const struct report *report,
                        const struct baseline *old);

#endif
