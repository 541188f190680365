/*
 * A run of a whole model: one plan after another, where shapes that depend on data end each, and
 * the reference for the control flow and sequences between them.
 */
#ifndef OPTIMIZED_RUN_STAGES_H
#define OPTIMIZED_RUN_STAGES_H

#include "optimized/run/execute.h"

/* Points the frame at the inputs. */
void stages_bind(struct workshop *shop, const lks_tensor *inputs);
/* Drops all data that belongs to a run. */
void stages_unbind(struct workshop *shop);

/* Makes `*plan` the one that starts at that position for the frame's values, reusing it if it is.
 */
lks_status stages_plan(struct workshop *shop, struct plan **plan, int position, lks_error *err);
/* As lks_engine_run, within pool_lead, with the inputs bound. */
lks_status stages_run(const struct executor *executor, struct plan **plans, lks_tensor *outputs,
                      lks_error *err);

#endif
