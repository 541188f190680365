/* What an input is for, as far as its name and declared type tell. */
#ifndef CONFORMANCE_ROLES_H
#define CONFORMANCE_ROLES_H

#include "model/graph.h"

/* Whether `name`, which may be NULL, contains any of `words`, as in "past|cache", in any case. */
bool name_mentions(const char *name, const char *words);

/* Whether an input is a picture, NCHW or NHWC. If so `axis` is its height's, before its width's. */
bool picture_axis(const struct terminal *input, int *axis);

#endif
