/* The failures of a hunt: grouped as they come, and shrunk and saved at its end. */
#ifndef FUZZ_FINDINGS_H
#define FUZZ_FINDINGS_H

#include "conformance/shrink/signature.h"
#include "fuzz/hunt.h"

#define NO_GRAPH UINT64_MAX

/* The graphs that failed in one way. */
struct group {
    struct signature signature;
    uint64_t number; /* of the first, or NO_GRAPH */
    int64_t count;
    struct verdict *verdict; /* on the first */
};

/* Zero all but `hunt` to start, and free it with arena_free. */
struct findings {
    const struct hunt *hunt;
    struct arena arena;
    struct group *groups;
    int count;
};

lks_status findings_add(struct findings *findings, uint64_t number, const struct verdict *verdict,
                        lks_error *err);
/* Adds them all to the report, with one entry for each that is still distinct once it is shrunk. */
lks_status findings_report(const struct findings *findings, struct report *report, lks_error *err);

#endif
