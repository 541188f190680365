/* Which weights get packed copies, and which are read where they lie in the file. */
#ifndef OPTIMIZED_PLAN_PACKING_H
#define OPTIMIZED_PLAN_PACKING_H

#include "optimized/plan/workshop.h"

/* Sets shop->packing. */
void packing_choose(struct workshop *shop);
bool packing_covers(const lks_model *model, enum packing packing, const struct node *node);

#endif
