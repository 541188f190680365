/* A recorded baseline, and its JSON file. */
#ifndef CONFORMANCE_GOLDEN_BASELINE_H
#define CONFORMANCE_GOLDEN_BASELINE_H

#include "conformance/inputs.h"
#include "model/file.h"
#include "model/formats/digest.h"

#define BASELINE_EXTENSION ".golden.json"

/* The digest of one named thing. A text that does not apply is "". */
struct mark {
    const char *name, *digest;
    /* An input's shape, an output's type, a node's operator, the digest of a case's source, or the
     * accuracy of a result. */
    const char *detail;
    const char *file; /* that an input is read from */
};

struct marks {
    struct mark *items;
    int count;
};

/* One set of inputs, and what the model made of it. */
struct recording {
    const char *name;
    uint64_t seed;
    struct size size; /* that picture files were resized to, or zero */
    struct marks inputs, outputs, nodes;
};

/* Of a model, or else of generated cases. A relative path starts at the baseline's folder. */
struct baseline {
    const char *model; /* a path, or a built-in model's name */
    bool builtin;
    const char *model_digest;
    struct marks weights;
    struct recording *runs;
    int run_count;
    struct marks cases;
    /* If it was recorded with a foreign engine: its name, and its outputs for each run or case. */
    const char *engine;
    struct marks results;
};

/* Copies the texts, cutting the digest to `digits`. */
lks_status marks_add(struct marks *marks, struct arena *arena, const char *name, const char *detail,
                     struct digest digest, size_t digits, lks_error *err);

lks_status baseline_parse(const void *text, size_t size, struct arena *arena,
                          struct baseline *baseline, lks_error *err);
lks_status baseline_load(const char *path, struct arena *arena, struct baseline *baseline,
                         lks_error *err);
void baseline_write(const struct baseline *baseline, FILE *out);

#endif
