/* Explaining a failed trial: its smallest configuration, its cures, its first bad node and task. */
#ifndef CONFORMANCE_EXAM_DIAGNOSE_H
#define CONFORMANCE_EXAM_DIAGNOSE_H

#include "conformance/exam/session.h"

/* Fails the verdict with `finding`, found under `config`, and runs more trials to explain it. */
void diagnose(struct scenes *scenes, const struct config *config, const struct finding *finding,
              struct verdict *verdict);

#endif
