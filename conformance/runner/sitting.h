/* What all cases of one run share, and the examination of a case's model under it. */
#ifndef CONFORMANCE_RUNNER_SITTING_H
#define CONFORMANCE_RUNNER_SITTING_H

#include "conformance/exam/exam.h"
#include "lockstep/ref.h"

#define QUICK_DRAWS 3
#define FULL_DRAWS 8

struct sitting {
    const struct subject *subject;
    int draws; /* how many configurations are drawn for a case, besides the plain ones */
    uint64_t seed;
    /* Each of these, if given, overrides what is drawn for a case. */
    const struct config *configs;
    const int *threads;
    int config_count, thread_count;
    const char *isa;
    size_t max_memory;
    lks_math math;
    bool math_given;
};

/* A case, ready to run. */
struct paper {
    const char *name;
    const lks_model *model;
    const lks_tensor *const *sets; /* of inputs */
    int set_count;
    unsigned traits; /* see sweep_trait */
    void *note;      /* for worker_note, or NULL */
};

/* The arithmetic for a case. Unless one is given, our own engines get the one that it asks for. */
lks_math sitting_math(const struct sitting *sitting, bool asks_for_fast);
/* The configurations for a case, which follow from its name and the seed. Gives their count. */
int sitting_configs(const struct sitting *sitting, const struct paper *paper,
                    struct config configs[MAX_TRIALS]);
void sitting_examine(const struct sitting *sitting, const struct paper *paper,
                     struct verdict *verdict);

/* What is unsupported or over a limit is a skip. Any other error fails the case. */
void sitting_error(struct verdict *verdict, const lks_error *err);
/* Passes a verdict on evidence from outside the examination. */
void sitting_pass(struct verdict *verdict);
/* Stored results agree with the reference, so what the engine left to it counts as compared. */
void sitting_vouch(const struct sitting *sitting, struct verdict *verdict);

#endif
