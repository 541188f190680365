/* The examination: one model, on given inputs, under a list of configurations. */
#ifndef CONFORMANCE_EXAM_EXAM_H
#define CONFORMANCE_EXAM_EXAM_H

#include "conformance/subject.h"
#include "conformance/verdict.h"

/* Fields after `config_count` may be left zero. */
struct exam {
    const struct subject *subject;
    const lks_model *model;
    const lks_tensor *inputs;
    const struct config *configs; /* at most MAX_TRIALS */
    int config_count;

    /*
     * Further sets of inputs, which the reshape and frames scenarios run in order after `inputs`.
     * Without any, one is derived: smaller where the model's dimensions are dynamic.
     */
    const lks_tensor *const *others;
    int other_count;

    size_t max_memory; /* the subject's budget */
    /* If the reference needs more than this and the model is local, it runs on windows. */
    size_t window_above;
    double idle_ms; /* how long to watch for processor use after each trial */
    const lks_stop *stop;

    /* Called before each use of a configuration, so that a crash can be laid at its door. */
    void (*on_config)(void *user, const struct config *config);
    void *user;
    char *remark; /* see struct setup */
    /* Gets the reference's outputs for `inputs`, or zeroed tensors. The caller frees them. */
    lks_tensor *expected;
};

/*
 * Always gives a verdict. It is a skip if the reference or the subject refuses the model, the run
 * is stopped, or no node or no element was compared; `refusal` says which. A batch scenario that
 * cannot apply runs as a plain one, and tuning that does not fit in memory is left out.
 */
void examine(const struct exam *exam, struct verdict *verdict);

#endif
