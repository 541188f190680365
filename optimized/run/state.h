/* State: outputs that the engine keeps as the next run's inputs. */
#ifndef OPTIMIZED_RUN_STATE_H
#define OPTIMIZED_RUN_STATE_H

#include "optimized/plan/workshop.h"

lks_status state_pair(struct workshop *shop, struct arena *arena, int output, int input,
                      lks_error *err);
void state_forget(struct workshop *shop);
/* The pair of an output, or NULL. */
struct carry *state_of_output(const struct workshop *shop, int output);

/* The inputs of a run: those given, but for the ones whose values are held. */
const lks_tensor *state_inputs(struct workshop *shop, const lks_tensor *given);
/* Tells the frame's bound inputs which of them have room to grow. */
void state_bind(struct workshop *shop);
/* Gives a kept output its memory: its input's, if the plan extends that in place. */
lks_status state_provide(struct workshop *shop, const struct buffer *export, lks_error *err);
/* Leaves a value dense in the frame, for what cannot read it among spare room. */
lks_status state_compact(struct workshop *shop, int value, lks_error *err);
/* Takes hold of a finished run's kept outputs: first with a way back, then for good or not at all.
 */
lks_status state_prepare(struct workshop *shop, lks_error *err);
void state_commit(struct workshop *shop, bool succeeded);

/* A dense copy of `t`, which lies at the start of each axis of `room`. */
lks_status dense_copy(const lks_tensor *t, const lks_tensor *room, lks_tensor *copy,
                      lks_error *err);

#endif
