/* Keeps a command from writing over what it reads, or one report over another. */
#ifndef CLI_OVERWRITE_H
#define CLI_OVERWRITE_H

#include "cli/options.h"

/* Refuses `path` if an argument or an option names that file. */
lks_status overwrite_check(const struct options *options, const char *path, lks_error *err);
/* The same for each report, which may not take the place of a model or a baseline either. */
lks_status overwrite_check_reports(const struct options *options, lks_error *err);

#endif
