/* Makes the baseline of the operator table, from the generated cases that say most about it. */
#ifndef CONFORMANCE_GOLDEN_OPERATORS_H
#define CONFORMANCE_GOLDEN_OPERATORS_H

#include "conformance/golden/baseline.h"

/* The word that stands for it in place of a model. */
#define OPERATORS_NAME "operators"

/*
 * For each row, it picks a case for each input type and range, output type, attribute and mode that
 * the quick tier gives the row: a small graph in which the node's output has many distinct values.
 */
lks_status record_operators(const lks_stop *stop, struct arena *arena, struct baseline *baseline,
                            lks_error *err);

#endif
