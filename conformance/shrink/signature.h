/* What tells one failure from another. */
#ifndef CONFORMANCE_SHRINK_SIGNATURE_H
#define CONFORMANCE_SHRINK_SIGNATURE_H

#include "conformance/verdict.h"

/* The fault and its operator, such as "wrong Conv", or its message without names and numbers. */
struct signature {
    char text[256];
};
struct signature signature_of(const struct verdict *verdict);
/* Adds a message's first clause, without its names and numbers. */
void signature_add_gist(struct signature *signature, const char *message);

/* Whether `verdict` has failed as `failed` did. An operator that is not known matches any. */
bool same_failure(const struct verdict *failed, const struct verdict *verdict);

#endif
