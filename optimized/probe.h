/* How the conformance suite steers the engine and looks inside it. Nothing here changes a bit. */
#ifndef OPTIMIZED_PROBE_H
#define OPTIMIZED_PROBE_H

#include "lockstep/engine.h"
#include "optimized/plan/tuning.h"

/* "fold", "layout", "fuse", "tile", "reuse" or "pack". */
const char *pass_name(enum pass pass);

lks_status engine_create(const lks_model *model, const lks_engine_options *options,
                         const struct engine_tuning *tuning, lks_engine **engine, lks_error *err);

/* From now on each run first fills all working memory with `byte`; -1 stops that. */
void engine_poison(lks_engine *engine, int byte);

/* The most bytes that the engine has held at once, without inputs and outputs. */
size_t engine_peak_memory(const lks_engine *engine);
/* How many plans it has made so far. */
uint64_t engine_plan_count(const lks_engine *engine);

/* What became of a node of the main graph in the last plan or run. */
struct node_report engine_node_report(const lks_engine *engine, const struct node *node);

/*
 * Where the last plan cuts maps into column strips, as fractions of the width. Stores at most
 * `capacity` and returns how many it stored. Rows have a seam every few pixels.
 */
int engine_seams(const lks_engine *engine, double *fractions, int capacity);

#endif
