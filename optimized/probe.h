/* How the conformance suite steers the engine and looks inside it. Nothing here changes a bit. */
#ifndef OPTIMIZED_PROBE_H
#define OPTIMIZED_PROBE_H

#include "lockstep/engine.h"
#include "model/graph.h"

/* The planner's passes, each of which can be switched off. */
enum pass { PASS_FOLD, PASS_LAYOUT, PASS_FUSE, PASS_TILE, PASS_REUSE, PASS_PACK, PASS_COUNT };

/* "fold", "layout", "fuse", "tile", "reuse" or "pack". */
const char *pass_name(enum pass pass);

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

lks_status engine_create(const lks_model *model, const lks_engine_options *options,
                         const struct engine_tuning *tuning, lks_engine **engine, lks_error *err);

/* From now on each run first fills all working memory with `byte`; -1 stops that. */
void engine_poison(lks_engine *engine, int byte);

/* The most bytes that the engine has held at once, without inputs and outputs. */
size_t engine_peak_memory(const lks_engine *engine);
/* How many plans it has made so far. */
uint64_t engine_plan_count(const lks_engine *engine);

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

/* What became of a node of the main graph in the last plan or run. */
struct node_report engine_node_report(const lks_engine *engine, const struct node *node);

/*
 * Where the last plan cuts maps into column strips, as fractions of the width. Stores at most
 * `capacity` and returns how many it stored. Rows have a seam every few pixels.
 */
int engine_seams(const lks_engine *engine, double *fractions, int capacity);

#endif
