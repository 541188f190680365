/* The list of generated cases, and the making of any one of them. */
#ifndef CONFORMANCE_GENERATOR_CATALOG_H
#define CONFORMANCE_GENERATOR_CATALOG_H

#include "conformance/generator/script.h"
#include "conformance/generator/sweep.h"

struct generated_case {
    const char *name;
    const struct sweep *sweep;
    const struct grid *grid;
    int64_t crossing;
};

/* Zero it to start, and free it with arena_free. */
struct catalog {
    struct arena arena;
    struct generated_case *cases;
    int count;
};

/* Adds one tier of a sweep, or of every sweep in conformance/cases. No model is built. */
lks_status catalog_add(struct catalog *catalog, const struct sweep *sweep, bool full,
                       lks_error *err);
lks_status catalog_add_all(struct catalog *catalog, bool full, lks_error *err);
/* Adds the case of that name, whether or not a tier has drawn it. */
lks_status catalog_add_named(struct catalog *catalog, const char *name, lks_error *err);

uint64_t case_seed(const char *name);
/* The case's script, with its variables replaced. */
lks_status case_script(const struct generated_case *c, struct script_text *script, lks_error *err);
/* A `seed` of 0 gives the usual data, and any other gives other data of the same kinds. */
lks_status case_build(const struct generated_case *c, uint64_t seed, struct specimen *specimen,
                      lks_error *err);

#endif
