/* The nodes whose whole result rests on a reading of the specification (docs/readings.md). */
#ifndef CONFORMANCE_JUDGE_READINGS_H
#define CONFORMANCE_JUDGE_READINGS_H

#include "conformance/judge/operands.h"

/* Whether another engine may rightly give something else than the reference does. */
bool readings_differ(const struct operands *o);

#endif
