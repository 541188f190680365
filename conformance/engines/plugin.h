/* A kernel plug-in as an engine: the reference, with some nodes handed to a shared library. */
#ifndef CONFORMANCE_ENGINES_PLUGIN_H
#define CONFORMANCE_ENGINES_PLUGIN_H

#include "conformance/subject.h"

/* Fills in a subject that has its `foreign`. The library is loaded on first use. */
lks_status plugin_subject(const char *path, const char *option, struct arena *arena,
                          struct subject *subject, lks_error *err);

#endif
