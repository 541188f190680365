/* What other projects' fixed tolerances make of an engine. */
#ifndef TESTS_CATALOG_TOLERANCES_H
#define TESTS_CATALOG_TOLERANCES_H

#include "model/error.h"

enum tolerance { BY_ONNX, BY_POLYGRAPHY, BY_GGML, BY_EXECUTORCH, TOLERANCE_COUNT };

/*
 * Runs each case once on 4 threads, and compares with the reference. `rejected` gets bit
 * 1 << tolerance if that rejects some case, as each does a crash or a hang. `folder` holds stored
 * cases; if it is NULL, the generated ones that match `filter` run, or all if that is "".
 */
lks_status tolerances_try(const char *engine, const char *folder, const char *filter,
                          unsigned *rejected, lks_error *err);

#endif
