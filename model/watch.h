/* A run's stop request, deadline and progress. */
#ifndef MODEL_WATCH_H
#define MODEL_WATCH_H

#include "model/error.h"

struct watch {
    lks_run_options options;
    double deadline_ms;
};

/* Starts the clock. `options` may be NULL. */
struct watch watch_start(const lks_run_options *options);
/* Whether the run should stop. Safe from any thread; a NULL watch never fires. */
bool watch_fired(const struct watch *watch);
/* LKS_CANCELLED, with the reason, if it has fired. */
lks_status watch_check(const struct watch *watch, lks_error *err);
void watch_progress(const struct watch *watch, double fraction);

#endif
