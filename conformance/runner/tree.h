/* Lists what is in a folder, in an order that is the same on every file system. */
#ifndef CONFORMANCE_RUNNER_TREE_H
#define CONFORMANCE_RUNNER_TREE_H

#include "model/memory.h"

struct paths {
    const char **items;
    int count;
};

/* A NULL `path` is taken as a failed allocation. */
lks_status paths_add(struct paths *paths, struct arena *arena, const char *path, lks_error *err);

bool tree_is_folder(const char *path);
/* Appends the paths in a folder, in order of name with numbers by value, without hidden ones. */
lks_status tree_children(const char *folder, struct arena *arena, struct paths *paths,
                         lks_error *err);
/* Appends `path` and all that is under it. Links are followed, unless they lead in a circle. */
lks_status tree_list(const char *path, struct arena *arena, struct paths *paths, lks_error *err);

#endif
