/* What `check` will run: which sizes of a model, and under which configurations each. */
#ifndef CONFORMANCE_CHECK_AGENDA_H
#define CONFORMANCE_CHECK_AGENDA_H

#include "conformance/job.h"
#include "conformance/subject.h"

/* What the user has asked for. Any list may be empty. */
struct wishes {
    const struct subject *subject;
    struct input_request inputs; /* but for its size */
    const struct size *sizes;
    const int *threads;
    const struct config *configs;
    int size_count, thread_count, config_count;
    const char *isa; /* or NULL */
    bool quick;      /* only sizes and threads */
    bool full;       /* every property at every size */
};

struct agenda_item {
    struct input_request request;
    bool chosen; /* by us, not by the user */
    const char *label;
    const char **shapes; /* "NAME=1x3x8x8" for each generated input; they make `request` exact */
    int shape_count;
    double work; /* about how many multiply-adds a run takes */
    struct config *configs;
    int config_count;
};

/* It lives as long as the job. */
struct agenda {
    struct agenda_item *items;
    int count;
};

/* Refuses inputs that the model does not accept, without running anything. */
lks_status agenda_make(struct job *job, const struct wishes *wishes, struct agenda *agenda,
                       lks_error *err);

#endif
