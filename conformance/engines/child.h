/* An engine's process, which is watched while we wait for it and never outlives us. */
#ifndef CONFORMANCE_ENGINES_CHILD_H
#define CONFORMANCE_ENGINES_CHILD_H

#include "conformance/engines/protocol.h"

#include <sys/types.h>

/* Zero it to start. */
struct child {
    /* Either ends a wait on the channel: with LKS_LIMIT, or soon after with LKS_CANCELLED. */
    size_t max_memory;
    const lks_run_options *options;

    pid_t pid, guardian; /* 0 if it is not running */
    int lifeline, log;
    struct channel channel;
    bool over_memory;
    double checked_ms, stopped_ms;
    char tail[600]; /* the end of what it wrote to standard error */
};

/* `words` are a program and its arguments, and end with NULL. */
lks_status child_start(struct child *child, const char *const *words, lks_error *err);
/* Kills it and all that it started. Accepts one that is not running. */
void child_stop(struct child *child);
/* Stops one whose channel has ended, and says how it did, with its last words. */
void child_explain_end(struct child *child, lks_error *err);

#endif
