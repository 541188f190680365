#include "model/watch.h"

#include "model/system.h"

void lks_stop_request(lks_stop *stop)
{
    __atomic_store_n(&stop->requested, 1, __ATOMIC_RELAXED);
}

struct watch watch_start(const lks_run_options *options)
{
    struct watch watch = {0};
    if (options)
        watch.options = *options;
    if (watch.options.timeout_ms > 0)
        watch.deadline_ms = system_now_ms() + watch.options.timeout_ms;
    return watch;
}

static bool stop_requested(const struct watch *watch)
{
    const lks_stop *stop = watch->options.stop;
    return stop && __atomic_load_n(&stop->requested, __ATOMIC_RELAXED);
}

bool watch_fired(const struct watch *watch)
{
    return watch && (stop_requested(watch) ||
                     (watch->deadline_ms > 0 && system_now_ms() >= watch->deadline_ms));
}

lks_status watch_check(const struct watch *watch, lks_error *err)
{
    if (!watch_fired(watch))
        return LKS_OK;
    if (stop_requested(watch))
        return FAIL(err, LKS_CANCELLED, "the run was cancelled");
    return FAIL(err, LKS_CANCELLED, "the run passed its deadline of %g ms",
                watch->options.timeout_ms);
}

void watch_progress(const struct watch *watch, double fraction)
{
    if (watch && watch->options.progress)
        watch->options.progress(watch->options.user, fraction);
}
