/* The settings by which the suite steers planning and running, and what it is told in return. */
#ifndef OPTIMIZED_PLAN_TUNING_H
#define OPTIMIZED_PLAN_TUNING_H

#include "model/graph.h"

/* The planner's passes, each of which can be switched off. */
enum pass { PASS_FOLD, PASS_LAYOUT, PASS_FUSE, PASS_TILE, PASS_REUSE, PASS_PACK, PASS_COUNT };

/* The elements lo <= index < hi of a node's first output, which one task wrote. */
struct task_record {
    const struct node *node;
    int64_t task;
    int rank;
    int64_t lo[LKS_MAX_RANK], hi[LKS_MAX_RANK];
};

/* A zeroed struct is the engine that users get. */
struct engine_tuning {
    unsigned passes_off; /* bit 1 << pass */
    /*
     * Nonzero creates no thread: work is split as for `threads`, and the caller runs the tasks in
     * an order, and on workers' scratch spaces, drawn from this seed.
     */
    uint64_t schedule;
    /* Nonzero forces depth-first regions this small, in pixels of each chain's largest map. */
    int region_rows, region_columns;
    bool small_tasks; /* split even tiny steps among all threads, so that seams occur */
    bool guard;       /* each working buffer is its own mapping, against inaccessible pages */
    /*
     * Runs tasks one at a time and fails the run, with LKS_INVALID and a message that names node
     * and tasks, if an element is written twice or never. Its cost is tasks times elements.
     */
    bool audit;
    bool profile; /* fills in node_report.ms */
    /* Called before each task. Setting it runs all tasks on the caller's thread. */
    void (*on_task)(void *user, const struct task_record *record);
    void *user;
};

enum node_fate {
    NODE_UNUSED,  /* no output depends on it */
    NODE_FOLDED,  /* computed by the reference while planning, from constants and shapes */
    NODE_KERNEL,  /* run by the engine's own code: a kernel, part of a fused one, or a view */
    NODE_FALLBACK /* run by the reference, so comparing the two says nothing about it */
};

struct node_report {
    enum node_fate fate;
    const char *kernel; /* for NODE_KERNEL */
    double ms;          /* in the last run; a fused kernel's time goes to its first node */
};

#endif
