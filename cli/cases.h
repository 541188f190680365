/* What the commands that run many cases share. */
#ifndef CLI_CASES_H
#define CLI_CASES_H

#include "cli/command.h"
#include "conformance/runner/campaign.h"
#include "conformance/runner/filters.h"

#define WITH_RUNNER (WITH_ENGINE | WITH(CONFIG) | WITH(JOBS) | WITH(TIMEOUT))
#define WITH_CASES                                                                                 \
    (WITH_RUNNER | WITH_REPORTS | WITH(NO_SKIPS) | WITH(FAIL_FAST) | WITH(LIST) | WITH(FILTER) |   \
     WITH(EXCLUDE) | WITH(SHARD))

/* A known-failures file names cases, which fuzzing and shrinking do not keep. */
#define WITH_FINDINGS (WITH_REPORTS & ~(WITH(KNOWN) | WITH(RECORD_KNOWN)))

/* How the options say to run cases. Its replay words are those of `command`. */
lks_status cases_campaign(const char *command, const struct options *options, int draws,
                          struct arena *arena, struct campaign *campaign, lks_error *err);

/* The same for a shrinker, whose cases `conform` replays with a budget of their own. */
lks_status cases_shrinking(const struct options *options, struct arena *arena,
                           struct campaign *campaign, lks_error *err);

/* --filter and --shard. */
lks_status cases_filters(const struct options *options, struct arena *arena,
                         struct filters *filters, lks_error *err);

/* Lists the cases, or runs each with `draws` drawn configurations. Gives the exit status. */
int cases_command(const struct command *command, const struct options *options,
                  const struct case_list *cases, const char *title, int draws);
/* Runs them into a report that has its `command`, and prints nothing. */
lks_status cases_run(const struct options *options, const struct case_list *cases, int draws,
                     struct report *report, lks_error *err);

#endif
