/* The verdicts of one command, and their forms: terminal, JSON, JUnit XML and HTML. */
#ifndef CONFORMANCE_REPORT_REPORT_H
#define CONFORMANCE_REPORT_REPORT_H

#include "conformance/subject.h"

#include <stdio.h>

/* A verdict, kept compactly. */
struct entry {
    int64_t order;
    const char *name, *message;
    const char *replay; /* shown for a failure */
    bool is_known;      /* this skip is expected, as by the known-failures file */
    bool is_excused;    /* and it stands for a failure */
    enum outcome outcome;
    lks_status refusal;
    int64_t elements, elements_compared;
    int windows, nodes_compared, nodes_folded, nodes_fallback;
    struct digest digest;
    double reference_ms;
    struct judgement judgement;
    struct failure *failure; /* or NULL */
    struct trial *trials;
    int trial_count;
};

struct totals {
    int64_t passed, failed, skipped;
    int64_t trials, elements_compared, nodes_compared, nodes_uncompared;
    struct accuracy nodes, overall;
    int64_t varied, same_bits, drifted;
};

/* Zero it, set the first group of fields, add verdicts in any order, then report_sort. */
struct report {
    const char *command; /* such as "check" */
    const char *title;   /* the model or the suite */
    const char *engine;
    const struct foreign *judged; /* NULL for our own engines */
    uint64_t seed;
    const char *math; /* NULL for precise */
    bool both_maths;  /* left to itself, the command runs some cases in each */
    bool by_trial;    /* entries are sizes of one model: show and count each trial */
    double ms;        /* the whole command's time */

    struct arena arena;
    struct entry *entries;
    struct tally *tallies;
    int entry_count, tally_count;
    struct totals totals;
};

/*
 * Copies a verdict in. `order` is its place in the reports. `replay` is the words of a command
 * that runs this case alone, ending with NULL: they are quoted, and --config is added.
 */
lks_status report_add(struct report *report, int64_t order, const char *name,
                      const char *const *replay, const struct verdict *verdict, lks_error *err);
/* Works the totals out again, after entries have changed. */
void report_recount(struct report *report);
/* Adds a verdict to the totals and tallies, and keeps no entry for it. Not for `by_trial`. */
lks_status report_count(struct report *report, const struct verdict *verdict, lks_error *err);
void report_sort(struct report *report);
void report_free(struct report *report);

/* The command line for report_add's `replay` under a configuration. */
lks_status replay_text(struct arena *arena, const char *const *words, const struct config *config,
                       const char **replay, lks_error *err);

int entry_failed_trials(const struct entry *entry);

/* Each writes one whole document. */
lks_status report_json(const struct report *report, FILE *out, lks_error *err);
lks_status report_junit(const struct report *report, FILE *out, lks_error *err);
lks_status report_html(const struct report *report, FILE *out, lks_error *err);
/* The table or the failures and skips, what was compared, and "N passed, N failed, N skipped". */
void report_terminal(const struct report *report, FILE *out, bool colour);
/* Names every failure, and claims nothing more: for a run that was cut short. */
void report_failures(const struct report *report, FILE *out, bool colour);

#endif
