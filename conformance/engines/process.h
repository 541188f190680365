/* A whole engine in another process, which Lockstep drives over the protocol. */
#ifndef CONFORMANCE_ENGINES_PROCESS_H
#define CONFORMANCE_ENGINES_PROCESS_H

#include "conformance/subject.h"

/*
 * Fills in a subject that has its `foreign`. `words` start the process, on first use and again
 * after a crash. All its instances belong to one thread at a time.
 */
lks_status process_subject(const char *const *words, struct arena *arena, struct subject *subject,
                           lks_error *err);

#endif
