/* Judging the outputs of a whole engine, and finding the node at fault. */
#ifndef CONFORMANCE_JUDGE_WHOLE_H
#define CONFORMANCE_JUDGE_WHOLE_H

#include "conformance/judge/cut.h"
#include "conformance/judge/spread.h"

/*
 * Holds the outputs to `spread`, which the caller keeps for the same inputs. If they fall short, or
 * if `thorough`, it also cuts the graph and judges each node. `overall` gains the outputs'
 * accuracy. Wrong outputs give LKS_INVALID, with the court's incident filled in.
 */
lks_status judge_whole(const struct cutting *cutting, struct spread *spread, bool thorough,
                       struct accuracy *overall, lks_error *err);

#endif
