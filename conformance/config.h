/* A configuration: how an engine is set up, and what it is put through. It has a text form. */
#ifndef CONFORMANCE_CONFIG_H
#define CONFORMANCE_CONFIG_H

#include "model/random.h"

/* Every scenario makes two poisoned runs of the inputs, between guard pages, besides its own. */
enum scenario {
    SCENARIO_PLAIN,
    SCENARIO_RESHAPE,  /* inputs A, B, A on one engine */
    SCENARIO_BATCH,    /* a batch, then its single samples */
    SCENARIO_SHARED,   /* several engines on one model at once */
    SCENARIO_FLUSH,    /* the caller flushes denormals to zero */
    SCENARIO_ROUNDING, /* the caller rounds upward, then downward */
    SCENARIO_FRAMES,   /* a camera's loop: changing inputs, each unmapped as its run returns */
    SCENARIO_COUNT
};

/* Plain data. Zeroed but for `threads`, it is the engine that users get. See engine_tuning. */
struct config {
    int threads;
    char isa[16]; /* "" for the fastest */
    unsigned passes_off;
    uint64_t schedule;
    int region_rows, region_columns;
    bool small_tasks, guard, audit;
    enum scenario scenario;
};

/* Whether it sets nothing but threads and instruction set. */
bool config_is_plain(const struct config *config);

enum setting_id {
    SETTING_SCENARIO,
    SETTING_AUDIT,
    SETTING_GUARD,
    SETTING_REGIONS,
    SETTING_SMALL_TASKS,
    SETTING_ISA,
    SETTING_SCHEDULE,
    SETTING_FIRST_PASS /* and one more for each further pass */
};
/* The configuration with one setting back at its default. */
struct config config_without(struct config config, int setting);

/* Such as "threads=8,isa=avx2,off=fuse+tile,schedule=5,regions=2x3,small-tasks,reshape". */
struct config_text {
    char text[192];
};
struct config_text config_text(const struct config *config);
lks_status config_parse(const char *text, struct config *config, lks_error *err);

/*
 * A configuration for a tiny case, drawn from `random`. Over many draws every thread count from 1
 * to 128, instruction set, pass and scenario occurs. Most draws create few threads or none.
 */
struct config config_draw(struct random *random);

#endif
