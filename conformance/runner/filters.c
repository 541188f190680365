#include "conformance/runner/filters.h"

#include <fnmatch.h>
#include <string.h>

/* A name always matches itself, whatever characters it has. */
static bool matches(const char *glob, const char *name, bool is_path)
{
    while (strcmp(glob, name) != 0 && fnmatch(glob, name, FNM_LEADING_DIR) != 0) {
        if (!is_path || !(name = strchr(name, '/')))
            return false;
        name++;
    }
    return true;
}

bool filters_admit(struct filters *filters, const char *name, bool is_path)
{
    bool wanted = filters->glob_count == 0;
    for (int g = 0; g < filters->glob_count; g++)
        if (matches(filters->globs[g], name, is_path))
            wanted = filters->used[g] = true;
    for (int g = 0; wanted && g < filters->exclusion_count; g++)
        wanted = !matches(filters->exclusions[g], name, is_path);
    return wanted && filters->matched++ % filters->shard_count == filters->shard_index;
}

lks_status filters_check(const struct filters *filters, lks_error *err)
{
    for (int g = 0; g < filters->glob_count; g++)
        if (!filters->used[g])
            return FAIL(err, LKS_UNSUPPORTED, "no case matches '%s'; --list shows the names",
                        filters->globs[g]);
    if (filters->matched > 0 && filters->matched <= filters->shard_index)
        return FAIL(err, LKS_UNSUPPORTED, "--shard %d/%d has no case; use no more shards than %d",
                    filters->shard_index + 1, filters->shard_count, filters->matched);
    return LKS_OK;
}
