/* Looking inside a whole engine, by making the values inside the graph outputs too. */
#ifndef CONFORMANCE_JUDGE_CUT_H
#define CONFORMANCE_JUDGE_CUT_H

#include "conformance/judge/node.h"

struct cutting {
    const struct subject *subject;
    struct setup setup; /* of the graph as it is */
    const struct court *court;
    const lks_tensor *inputs, *outputs; /* of a run of that graph */
    int poison;
    const lks_stop *stop;
};

/* One run in which all that nodes `from` to `to` - 1 read or write can be seen. */
struct cut {
    struct arena arena;
    int from, to;
    const lks_tensor *outputs; /* the model's own come first */
    lks_tensor *owned;         /* the same, unless the graph needed no cutting */
    int count;
    int *places; /* by value: 1 + its place among the outputs, or 0 */
};

/* Free the cut even after a failure. */
lks_status cut_run(const struct cutting *cutting, int from, int to, struct cut *cut,
                   lks_error *err);
void cut_free(struct cut *cut);

/* Where a cut that starts at `from` should end, to keep to a modest amount of memory. */
lks_status cut_end(const struct cutting *cutting, int from, int *to, lks_error *err);

/*
 * Judges its nodes in order, as judge_node does. An engine may keep more digits of a narrow value
 * than it shows, so a node that reads one is judged only if `suspect`.
 */
lks_status cut_judge(const struct cutting *cutting, const struct cut *cut, bool suspect,
                     lks_error *err);

#endif
