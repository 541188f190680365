/* An engine under test. Everything that the examination knows of one goes through this. */
#ifndef CONFORMANCE_SUBJECT_H
#define CONFORMANCE_SUBJECT_H

#include "conformance/config.h"
#include "optimized/probe.h"

/* What an instance is opened with. */
struct setup {
    const lks_model *model;
    struct config config;
    size_t max_memory; /* 0 is no budget */
    bool background;   /* see lks_engine_options */
    bool profile;      /* see engine_tuning, as for the next two */
    void (*on_task)(void *user, const struct task_record *record);
    void *user;
};

#define NO_POISON (-1)

/* An instance is used by one thread at a time, but several may be open and running at once. */
struct subject {
    const char *name;
    void *state;  /* the subject's own */
    bool tunable; /* it honours a config's instruction set, passes and other tuning */

    /* LKS_UNSUPPORTED is a refusal, and so a skip. */
    lks_status (*open)(const struct subject *subject, const struct setup *setup, void **instance,
                       lks_error *err);
    /* As lks_engine_run, having first filled its scratch space with the byte `poison`. */
    lks_status (*run)(void *instance, const lks_tensor *inputs, lks_tensor *outputs, int poison,
                      const lks_run_options *options, lks_error *err);
    void (*close)(void *instance);
    /* What became of a node of the main graph in the last run. */
    struct node_report (*node_report)(void *instance, const struct node *node);

    /* These may be NULL. They mean what their namesakes in engine.h and probe.h do. */
    lks_status (*plan)(void *instance, const lks_tensor *inputs, lks_footprint *footprint,
                       lks_error *err);
    size_t (*peak_memory)(void *instance);
    int (*seams)(void *instance, double *fractions, int capacity);
};

/* Lockstep's own engine, and the reference behind the same interface. */
extern const struct subject optimized_subject, ref_subject;

/* The subject that `--engine NAME` means. */
lks_status subject_named(const char *name, const struct subject **subject, lks_error *err);

#endif
