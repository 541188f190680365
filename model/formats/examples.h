/* What a user has said about a model's inputs, for a format that does not declare them. */
#ifndef MODEL_FORMATS_EXAMPLES_H
#define MODEL_FORMATS_EXAMPLES_H

#include "model/memory.h"

struct example {
    const char *name; /* NULL for the only input */
    lks_tensor shape; /* its type may be undefined */
};

/* Zeroed, it says nothing. */
struct examples {
    struct example *inputs;
    int count;
    int64_t height, width; /* of the pictures among the other inputs, or 0 */
};

/* Asked only by a reader that needs it. `collect` may be NULL, and is given zeroed examples. */
struct example_source {
    lks_status (*collect)(const void *user, struct arena *arena, struct examples *examples,
                          lks_error *err);
    const void *user;
};

#endif
