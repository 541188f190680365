/* The zip archive in which PyTorch saves, read where it lies in memory. */
#ifndef MODEL_PYTORCH_ARCHIVE_H
#define MODEL_PYTORCH_ARCHIVE_H

#include "model/file.h"
#include "model/names.h"

/* Set the first three fields, and zero the rest. */
struct archive {
    struct mapped_file file;
    struct arena *scratch; /* holds the list of members */
    struct arena *kept;    /* holds what has to be unpacked */

    struct zip *zip;
    struct zip_source *source;
    size_t expanded;
    struct names numbers;
    struct member {
        const char *name;           /* without the folder that holds all of them */
        struct mapped_file content; /* once read */
    } *members;
    int member_count;
};

lks_status archive_open(struct archive *archive, lks_error *err);
/* Accepts one that failed to open. What was read stays valid. */
void archive_close(struct archive *archive);

bool archive_has(const struct archive *archive, const char *name);
/* Points into the file, unless the member is compressed. */
lks_status archive_read(struct archive *archive, const char *name, struct mapped_file *content,
                        lks_error *err);
/* Kept memory for what the file holds in a denser form, within the limit on expansion. */
void *archive_expand(struct archive *archive, uint64_t bytes, lks_error *err);

#endif
