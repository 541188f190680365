/* Files that are read by mapping, and written whole or not at all. Messages name the path. */
#ifndef MODEL_FILE_H
#define MODEL_FILE_H

#include "model/error.h"

#include <limits.h>
#include <stdio.h>

struct mapped_file {
    const void *bytes; /* not terminated */
    size_t size;
};

/* Maps a regular file read-only. Refuses a folder, a pipe, a device and an empty file. */
lks_status file_map(const char *path, struct mapped_file *file, lks_error *err);
/* Accepts a zeroed one. */
void file_unmap(struct mapped_file *file);

enum if_exists { REPLACE_EXISTING, KEEP_EXISTING };

/* Write to `stream` without checking each call: output_close reports any failure. */
struct output_file {
    FILE *stream;
    enum if_exists if_exists;
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* "" for a device or pipe, which is written in place */
};

/* Starts a temporary file beside `path`. With KEEP_EXISTING, a file there gives LKS_INVALID. */
lks_status output_open(struct output_file *file, const char *path, enum if_exists if_exists,
                       lks_error *err);
/*
 * Ends a file that output_open started. `written` is the status of the writer. If it is LKS_OK the
 * file is synced and takes its name; otherwise the file is removed and `written` is returned.
 */
lks_status output_close(struct output_file *file, lks_status written, lks_error *err);
/* Both of those around one write. */
lks_status file_write(const char *path, const void *bytes, size_t size, enum if_exists if_exists,
                      lks_error *err);

/* Makes a folder and its parents, unless they exist. */
lks_status folder_create(const char *path, lks_error *err);

/* Formats a path into PATH_MAX bytes, and refuses a longer one. */
lks_status path_format(char *path, lks_error *err, const char *format, ...) PRINTF_LIKE(3, 4);
/* What follows the last slash. */
const char *path_name(const char *path);
/* Whether `path` ends in `extension`, such as ".npy", in any letter case. */
bool path_has_extension(const char *path, const char *extension);

#endif
