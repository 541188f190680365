/* Putting a subject through one configuration. */
#ifndef CONFORMANCE_EXAM_TRIAL_H
#define CONFORMANCE_EXAM_TRIAL_H

#include "conformance/exam/session.h"

/* What a trial shows of the subject on the way. Any field may be NULL. */
struct trial_watch {
    enum node_fate *fates; /* by node id; a node that the subject has once run stays NODE_KERNEL */
    void (*on_task)(void *user, const struct task_record *record);
    void *user;
};

/* Runs `trial->config` and fills in the rest. False, with `finding`, on a fault or a refusal. */
bool trial_run(struct scenes *scenes, const struct trial_watch *watch, struct trial *trial,
               struct finding *finding);

#endif
