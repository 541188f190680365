/* The other end of the protocol: any subject, as an engine for another Lockstep. */
#ifndef CONFORMANCE_ENGINES_SERVER_H
#define CONFORMANCE_ENGINES_SERVER_H

#include "conformance/subject.h"
#include "lockstep/ref.h"

struct server {
    const struct subject *subject;
    struct setup setup; /* for each model; a request gives the model and the threads */
    lks_math math;
    const char *arithmetic, *description;
    /* Reads a model that was sent, as lks_model_load does. */
    lks_status (*load)(const char *path, lks_model **model, lks_error *err);
};

/* Answers requests on standard input until it ends. Other printing goes to standard error. */
lks_status server_run(const struct server *server, lks_error *err);

#endif
