/* A sweep's axes, parsed: the names and variables of each crossing. */
#ifndef CONFORMANCE_GENERATOR_GRID_H
#define CONFORMANCE_GENERATOR_GRID_H

#include "conformance/generator/sweep.h"

struct grid {
    struct axis *axes;
    int axis_count;
    int64_t size; /* crossings, numbered with the last axis changing fastest */
};

lks_status grid_parse(const char *axes, struct arena *arena, struct grid *grid, lks_error *err);
/* Appends such as "/k=3,c=17". */
void grid_name(const struct grid *grid, int64_t crossing, struct script_text *name);
/* The reverse; -1 if no crossing has that name. */
int64_t grid_find(const struct grid *grid, const char *name);
/* Appends `text` with each $variable replaced. */
lks_status grid_substitute(const struct grid *grid, int64_t crossing, const char *text,
                           struct script_text *script, lks_error *err);

#endif
