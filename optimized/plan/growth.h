/*
 * Where plans end while a kept cache grows. The nodes whose shapes follow its length get plans of
 * their own, so that the plans between them last. Any choice gives the same bits.
 */
#ifndef OPTIMIZED_PLAN_GROWTH_H
#define OPTIMIZED_PLAN_GROWTH_H

#include "optimized/plan/workshop.h"

/* Begins a run, whose inputs are in the frame. */
void growth_start(struct workshop *shop);
/* Notes the outputs of a node that has just been planned. */
void growth_note(struct workshop *shop, const struct node *node);

/* What a plan has taken so far. It begins zeroed. */
struct intake {
    bool changes; /* a node that sees something other than it did in the last run */
    bool lasts;   /* a node that does not, and reads a large weight */
};

/* Whether the plan should take the node, which is then noted in `taken`. */
bool growth_admits(const struct workshop *shop, struct intake *taken, const struct node *node);

#endif
