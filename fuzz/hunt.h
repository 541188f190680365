/* Examines generated graphs in worker processes, then groups, shrinks and saves the failures. */
#ifndef FUZZ_HUNT_H
#define FUZZ_HUNT_H

#include "conformance/runner/campaign.h"
#include "fuzz/graphs/vocabulary.h"

struct hunt {
    /* Its replay words are those of `lockstep conform`, with no budget. */
    const struct campaign *campaign;
    const struct vocabulary *vocabulary;
    uint64_t first; /* the graphs are numbered from here */
    int64_t cases;  /* over all shards; 0 is no limit */
    int seconds;    /* 0 is no limit */
    int shard_index, shard_count;
    const char *folder; /* for findings; made only if there is one */
    bool list_only;     /* every failure gets an entry, and none is shrunk or saved */
    /* The words of a command that makes the same graphs, before --first and --cases. */
    const char *const *replay;
    int replay_count;
    void (*progress)(int64_t graphs, int findings); /* may be NULL */

    /* Results. The time leaves shrinking out. */
    int64_t graphs;
    int64_t graphs_run, nodes; /* those that got through an engine, and their nodes */
    double ms;
};

/*
 * Counts every graph in the report, and adds an entry for each distinct failure and reason to skip.
 * If it is stopped, it saves what it has found without shrinking it, and gives LKS_CANCELLED.
 */
lks_status hunt_run(struct hunt *hunt, struct report *report, lks_error *err);

#endif
