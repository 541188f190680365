/* What the commands that run many cases share. */
#ifndef CLI_CASES_H
#define CLI_CASES_H

#include "cli/command.h"
#include "conformance/runner/campaign.h"
#include "conformance/runner/filters.h"

#define WITH_RUNNER (WITH_ENGINE | WITH(CONFIG) | WITH(JOBS) | WITH(TIMEOUT))
#define WITH_CASES                                                                                 \
    (WITH_RUNNER | WITH_REPORTS | WITH(NO_SKIPS) | WITH(FAIL_FAST) | WITH(LIST) | WITH(FILTER) |   \
     WITH(SHARD))

/* --filter and --shard. */
lks_status cases_filters(const struct options *options, struct arena *arena,
                         struct filters *filters, lks_error *err);

/* Lists the cases, or runs each with `draws` drawn configurations. Gives the exit status. */
int cases_command(const struct command *command, const struct options *options,
                  const struct case_list *cases, const char *title, int draws);

#endif
