/* An engine under test. Everything that the examination knows of one goes through this. */
#ifndef CONFORMANCE_SUBJECT_H
#define CONFORMANCE_SUBJECT_H

#include "conformance/arithmetic.h"
#include "conformance/verdict.h"
#include "optimized/probe.h"

/* What is known of a fault besides its words. Any field may be zero. */
struct incident {
    enum fault fault;
    const struct node *node;
    const char *value; /* the tensor that `difference` is about */
    struct difference difference;
    const struct node *hider; /* the fault hides when its result is made an output */
};

#define REMARK_SIZE 320

/* What an instance is opened with. */
struct setup {
    const lks_model *model;
    struct config config;
    size_t max_memory; /* 0 is no budget */
    bool background;   /* see lks_engine_options */
    bool profile;      /* see engine_tuning, as for the next two */
    void (*on_task)(void *user, const struct task_record *record);
    void *user;

    /* The rest is for foreign subjects, and may be NULL. */
    struct incident *incident; /* filled in before a call fails with LKS_INVALID */
    char *remark;              /* gets what the subject is doing, in case it never comes back */
    /* Sees each node that a plug-in has run. A failure ends the run. It needs `incident`. */
    lks_status (*on_node)(void *witness, const struct node *node, const lks_tensor *inputs,
                          const lks_tensor *outputs, int poison, lks_error *err);
    void *witness;
};

struct subject;

/* What goes with an engine that is not ours, whose results the judge rules on. */
struct foreign {
    struct arithmetic arithmetic; /* complete once it has started */
    bool stable;                  /* bits that vary are a fault */
    bool by_node;                 /* a plug-in, in this process; otherwise a whole engine */
    char description[160];        /* what it calls itself */
    const char *options[4];       /* those that said all this, for replay commands; then NULL */
    /* Loads it, unless that is done. Opening an instance does so too. */
    lks_status (*start)(const struct subject *subject, lks_error *err);
    /*
     * Of a whole engine, or else NULL. After `lend` it runs, and one worker that is forked next may
     * use it in place of starting its own. `stop` ends it.
     */
    lks_status (*lend)(const struct subject *subject, const lks_run_options *options,
                       lks_error *err);
    void (*stop)(const struct subject *subject);
};

/* An engine's own account, which leaves out the time that data takes to reach it. */
struct usage {
    double load_ms, run_ms; /* of the instance, and of its last run */
    double cpu_ms;          /* of the process so far, as is the next */
    size_t peak_memory;
};

#define NO_POISON (-1)

/* An instance is used by one thread at a time, but several may be open and running at once. */
struct subject {
    const char *name;
    void *state;  /* the subject's own */
    bool tunable; /* it honours a config's instruction set, passes and other tuning */
    struct foreign
        *foreign; /* NULL for our own. Its runs may replace an output of the wrong form. */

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
    lks_status (*keep)(void *instance, int output, int input, lks_error *err);
    size_t (*peak_memory)(void *instance);
    int (*seams)(void *instance, double *fractions, int capacity);
    struct usage (*usage)(void *instance); /* of a subject in another process */
};

/* Lockstep's own engine, and the reference behind the same interface. */
extern const struct subject optimized_subject, ref_subject;

/* What is left of a configuration without the settings that mean nothing to the subject. */
struct config subject_config(const struct subject *subject, struct config config);
/* The processor time that the subject's process uses while this thread sleeps for `ms`. */
double subject_idle_cpu_ms(const struct subject *subject, void *instance, double ms);

#endif
