/* The command line's options, which mean the same in every command. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "conformance/engines/named.h"
#include "conformance/inputs.h"
#include "conformance/runner/known.h"

/* In the order that help lists them. Each has a row in options.c and a field below. */
enum option_id {
    OPTION_INPUT,
    OPTION_SHAPE,
    OPTION_SIZE,
    OPTION_SEED,
    OPTION_OUTPUT,
    OPTION_ENGINE,
    OPTION_ARITHMETIC,
    OPTION_EXACT,
    OPTION_STABLE,
    OPTION_THREADS,
    OPTION_ISA,
    OPTION_MATH,
    OPTION_CONFIG,
    OPTION_MAX_MEMORY,
    OPTION_REF_MEMORY,
    OPTION_QUICK,
    OPTION_FULL,
    OPTION_STEPS,
    OPTION_RUNS,
    OPTION_FRAMES,
    OPTION_BACKGROUND,
    OPTION_CASES,
    OPTION_SECONDS,
    OPTION_FIRST,
    OPTION_OPS,
    OPTION_OPSET,
    OPTION_FORMAT,
    OPTION_LIST,
    OPTION_SHOW,
    OPTION_FILTER,
    OPTION_EXCLUDE,
    OPTION_JOBS,
    OPTION_SHARD,
    OPTION_TIMEOUT,
    OPTION_NO_SKIPS,
    OPTION_KNOWN,
    OPTION_RECORD_KNOWN,
    OPTION_FAIL_FAST,
    OPTION_NO_SHRINK,
    OPTION_FORCE,
    OPTION_JSON,
    OPTION_JUNIT,
    OPTION_HTML,
    OPTION_COUNT
};

/* Sets of options. */
#define WITH(name) (UINT64_C(1) << OPTION_##name)
#define WITH_INPUTS (WITH(INPUT) | WITH(SHAPE) | WITH(SIZE) | WITH(SEED))
#define WITH_ENGINE (WITH(ENGINE) | WITH(THREADS) | WITH(ISA) | WITH(MATH) | WITH(MAX_MEMORY))
#define WITH_JUDGE                                                                                 \
    (WITH(ARITHMETIC) | WITH(EXACT) | WITH(STABLE) | WITH(KNOWN) | WITH(RECORD_KNOWN))
#define WITH_REPORTS (WITH(JSON) | WITH(JUNIT) | WITH(HTML) | WITH_JUDGE)

struct words {
    const char **items;
    int count;
};

/* An option that was not given is zero, NULL or empty, but for `subject` and `shard_count`. */
struct options {
    struct arena arena;
    const char *program; /* as it was invoked, for replay commands */
    bool help;
    struct words arguments, inputs, shapes, filters, exclusions;
    struct size *sizes;
    int *threads;
    struct config *configs;
    int size_count, thread_count, config_count;
    uint64_t seed;
    lks_math math;
    bool math_given, config_has_threads;
    struct engine_wish engine;
    const struct subject *subject;
    struct known known;
    const char *record_known;
    const char *isa, *output, *json, *junit, *html;
    size_t max_memory, ref_memory;
    int steps, runs, frames, jobs, timeout_s;
    int cases, seconds, opset;
    uint64_t first;
    const char *ops, *format;
    int shard_index, shard_count; /* --shard 1/4 is index 0 of 4 */
    bool quick, full, background, list, show, no_skips, fail_fast, no_shrink, force;
};

struct option_row {
    const char *name;
    const char *value; /* what help calls it; NULL for a flag */
    const char *help;
    lks_status (*read)(struct options *options, void *field, const char *text, lks_error *err);
    size_t field;
    const char *choices; /* the words that a shell offers for the value, or NULL for files */
};

/* The next of the options in `accepted`, or NULL. The first comes after NULL. */
const struct option_row *option_after(uint64_t accepted, const struct option_row *row);

/* Reads the words after the command's name, allowing the options in `accepted`. */
lks_status options_parse(struct options *options, uint64_t accepted, int count, char **words,
                         lks_error *err);

/* --input, --shape and --seed, with the size at `size_index` if there is one. */
struct input_request options_inputs(const struct options *options, int size_index);

/* All of a setup but the model, for a command that makes one engine at one size. */
lks_status options_setup(const struct options *options, struct setup *setup, lks_error *err);

#endif
