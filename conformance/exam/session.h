/* One open instance of a subject, whose every run is checked. */
#ifndef CONFORMANCE_EXAM_SESSION_H
#define CONFORMANCE_EXAM_SESSION_H

#include "conformance/caller_mode.h"
#include "conformance/exam/scene.h"

/* Why a session ended early: a fault of the subject's, or else a refusal. */
struct finding {
    enum fault fault;
    lks_error err; /* the fault in words, or the refusal */
    int output;    /* the first that is bad, or -1 */
    struct difference difference;
    struct incident incident; /* from a foreign subject, or from the judge */
};

/* Set the first group of fields. Each call gives false, and fills `finding`, if it should end. */
struct session {
    struct scenes *scenes;
    struct setup setup;
    struct finding *finding;
    enum caller_mode mode;

    void *instance;
    double ms; /* of the last run */
};

bool session_open(struct session *session);
/* Accepts one that did not open. */
void session_close(struct session *session);

/* Two runs with different poisons and guard sides, on `stage`, which is created if it is zeroed. */
bool session_run_twice(struct session *session, struct scene *scene, struct stage *stage);
/* One run on a zeroed `stage`, whose inputs are overwritten and unmapped as soon as it returns. */
bool session_run_frame(struct session *session, struct scene *scene, struct stage *stage,
                       int number);
/* Checks that the outputs of a run that passed are still right. */
bool session_recheck(struct session *session, const struct scene *scene, const struct stage *stage);

/* Takes the status of a call to the subject: LKS_INVALID is a fault, and most others refusals. */
bool session_accepts(struct session *session, lks_status status, const lks_error *err);
/* Records a fault, and gives false. */
bool session_fault(struct session *session, enum fault fault, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
