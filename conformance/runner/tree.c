#include "conformance/runner/tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"

/* The folders that a search is inside. */
struct trail {
    struct stat folder;
    const struct trail *outer;
};

lks_status paths_add(struct paths *paths, struct arena *arena, const char *path, lks_error *err)
{
    const char **item = path ? ARENA_PUSH(arena, paths->items, paths->count, err) : nullptr;
    if (!item)
        return error_status(err);
    *item = path;
    return LKS_OK;
}

bool tree_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int by_name(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    for (;; a++, b++) {
        size_t a_digits = strspn(a, DIGITS), b_digits = strspn(b, DIGITS);
        if (a_digits && b_digits && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    }
}

lks_status tree_children(const char *folder, struct arena *arena, struct paths *paths,
                         lks_error *err)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return FAIL(err, LKS_INVALID, "%s: %s", folder, strerror(errno));
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    int first = paths->count;
    lks_status status = LKS_OK;
    for (const struct dirent *entry; status == LKS_OK && (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            status =
                paths_add(paths, arena,
                          arena_format(arena, err, "%s%s%s", folder, slash, entry->d_name), err);
    closedir(dir);
    if (paths->count > first)
        qsort(paths->items + first, (size_t)(paths->count - first), sizeof *paths->items, by_name);
    return status;
}

static lks_status descend(const char *path, const struct trail *outer, struct arena *arena,
                          struct paths *paths, lks_error *err)
{
    struct trail trail = {.outer = outer};
    struct paths children = {0};
    if (stat(path, &trail.folder) != 0 && !outer)
        return FAIL(err, LKS_INVALID, "%s: %s", path, strerror(errno));
    for (const struct trail *t = outer; t; t = t->outer)
        if (t->folder.st_dev == trail.folder.st_dev && t->folder.st_ino == trail.folder.st_ino)
            return LKS_OK;
    TRY(paths_add(paths, arena, path, err));
    if (S_ISDIR(trail.folder.st_mode))
        TRY(tree_children(path, arena, &children, err));
    for (int i = 0; i < children.count; i++)
        TRY(descend(children.items[i], &trail, arena, paths, err));
    return LKS_OK;
}

lks_status tree_list(const char *path, struct arena *arena, struct paths *paths, lks_error *err)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    const char *trimmed = arena_string(arena, path, length, err);
    return trimmed ? descend(trimmed, nullptr, arena, paths, err) : error_status(err);
}
