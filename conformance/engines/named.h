/* The engine that `--engine NAME` means. */
#ifndef CONFORMANCE_ENGINES_NAMED_H
#define CONFORMANCE_ENGINES_NAMED_H

#include "conformance/subject.h"

/* What the user says of the engine. Any of it may be zero. */
struct engine_wish {
    const char *name;
    const char *arithmetic; /* see arithmetic_declare */
    bool exact, stable;
    double timeout_ms; /* for it to start */
    const lks_stop *stop;
};

/*
 * An engine that is not ours is started once, in a worker, so that one which cannot start is an
 * error here and not in every case. Call it with no other thread running.
 */
lks_status engine_named(const struct engine_wish *wish, struct arena *arena,
                        const struct subject **subject, lks_error *err);

#endif
