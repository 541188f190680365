/* What is open where a node meets NaN, infinities, denormals or huge numbers. */
#ifndef CONFORMANCE_JUDGE_SPECIALS_H
#define CONFORMANCE_JUDGE_SPECIALS_H

#include "conformance/judge/granting.h"

lks_status specials_grant(const struct granting *g);

#endif
