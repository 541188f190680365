#include "cli/overwrite.h"

#include "conformance/golden/baseline.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *without_dots(const char *path)
{
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return path;
}

/* Either may be NULL, or not exist yet. */
static bool same_file(const char *a, const char *b)
{
    struct stat x, y;
    if (!a || !b)
        return false;
    if (stat(a, &x) != 0 || stat(b, &y) != 0)
        return strcmp(without_dots(a), without_dots(b)) == 0;
    return x.st_dev == y.st_dev && x.st_ino == y.st_ino && strcmp(a, "/dev/null") != 0;
}

static const char *named_file(const struct options *options, const char *path)
{
    for (int i = 0; i < options->arguments.count; i++)
        if (same_file(path, options->arguments.items[i]))
            return options->arguments.items[i];
    for (int i = 0; i < options->inputs.count; i++) {
        /* A name, like a path, may hold a '='. */
        for (const char *file = options->inputs.items[i]; file; file = strchr(file, '=')) {
            file += *file == '=';
            if (same_file(path, file))
                return file;
        }
    }
    return same_file(path, options->known.path) ? options->known.path : nullptr;
}

lks_status overwrite_check(const struct options *options, const char *path, lks_error *err)
{
    const char *file = named_file(options, path);
    return file ? FAIL(err, LKS_INVALID,
                       "the results would replace %s, which the command also uses", file)
                : LKS_OK;
}

/* A command reads such files by way of others: a baseline's model, and a model's weights. */
static bool holds_data(const char *path)
{
    static const char *const extensions[] = {".onnx", ".data", ".onnx_data", ".pt2",
                                             ".ptl",  ".pb",   ".npy",       BASELINE_EXTENSION};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(path, extensions[i]))
            return access(path, F_OK) == 0;
    return false;
}

lks_status overwrite_check_reports(const struct options *options, lks_error *err)
{
    const char *paths[] = {options->json, options->junit, options->html, options->record_known};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i])
            continue;
        TRY(overwrite_check(options, paths[i], err));
        if (holds_data(paths[i]))
            return FAIL(err, LKS_INVALID, "a report would replace %s, which by its name is none",
                        paths[i]);
        for (int j = 0; j < i; j++)
            if (same_file(paths[i], paths[j]))
                return FAIL(err, LKS_INVALID, "two reports cannot both go to '%s'", paths[i]);
    }
    return LKS_OK;
}
