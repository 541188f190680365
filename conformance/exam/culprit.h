/* Finding the first node that goes wrong, by making values inside the graph outputs. */
#ifndef CONFORMANCE_EXAM_CULPRIT_H
#define CONFORMANCE_EXAM_CULPRIT_H

#include "conformance/exam/session.h"

struct culprit {
    int value; /* the earliest that was seen to be bad */
    enum fault fault;
    struct difference difference;
    int hidden; /* a value just before it whose exposure hides the fault, or NO_VALUE */
};

/* Starts from `finding`, a bad output of the unchanged graph, and gets as close as it can. */
void culprit_find(const struct scenes *scenes, const struct config *config,
                  const struct finding *finding, struct culprit *culprit);

#endif
