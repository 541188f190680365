#include "model/pytorch/archive.h"

#include "model/integers.h"
#include "model/limits.h"

#include <string.h>
#include <unzip.h>

#define MAX_NAME 1024
#define ENCRYPTED 1

static void *open_memory(void *archive, const void *name, int mode)
{
    (void)name;
    (void)mode;
    return archive;
}

static uLong read_memory(void *unused, void *stream, void *bytes, uLong size)
{
    (void)unused;
    struct archive *a = stream;
    if (size > a->file.size - a->position)
        size = a->file.size - a->position;
    memcpy(bytes, (const char *)a->file.bytes + a->position, size);
    a->position += size;
    return size;
}

static ZPOS64_T tell_memory(void *unused, void *stream)
{
    (void)unused;
    return ((struct archive *)stream)->position;
}

static long seek_memory(void *unused, void *stream, ZPOS64_T offset, int origin)
{
    (void)unused;
    struct archive *a = stream;
    uint64_t from = origin == ZLIB_FILEFUNC_SEEK_CUR   ? a->position
                    : origin == ZLIB_FILEFUNC_SEEK_END ? a->file.size
                                                       : 0;
    if (offset > a->file.size - from)
        return -1;
    a->position = from + offset;
    return 0;
}

static int succeed(void *unused, void *stream)
{
    (void)unused;
    (void)stream;
    return 0;
}

static lks_status damaged(lks_error *err)
{
    return FAIL(err, LKS_INVALID, "this is a zip archive that is damaged or cut short");
}

static lks_status list_member(struct archive *a, lks_error *err)
{
    char path[MAX_NAME + 1] = "";
    unz64_file_pos place;
    if (unzGetCurrentFileInfo64(a->zip, NULL, path, MAX_NAME, NULL, 0, NULL, 0) != UNZ_OK ||
        unzGetFilePos64(a->zip, &place) != UNZ_OK)
        return damaged(err);
    const char *slash = strchr(path, '/'), *inner = slash ? slash + 1 : path;
    const char *name = arena_string(a->scratch, inner, strlen(inner), err);
    struct member *member = name ? ARENA_PUSH(a->scratch, a->members, a->member_count, err) : NULL;
    if (!member)
        return error_status(err);
    *member = (struct member){name, place.pos_in_zip_directory, place.num_of_file};
    return names_put(&a->numbers, a->scratch, name, a->member_count - 1, err);
}

lks_status archive_open(struct archive *a, lks_error *err)
{
    zlib_filefunc64_def memory = {open_memory, read_memory, NULL,    tell_memory,
                                  seek_memory, succeed,     succeed, a};
    unz_global_info64 whole;
    a->zip = unzOpen2_64("", &memory);
    if (!a->zip || unzGetGlobalInfo64(a->zip, &whole) != UNZ_OK)
        return damaged(err);
    for (uint64_t i = 0; i < whole.number_entry; i++) {
        if ((i ? unzGoToNextFile(a->zip) : unzGoToFirstFile(a->zip)) != UNZ_OK)
            return damaged(err);
        TRY(list_member(a, err));
    }
    return LKS_OK;
}

void archive_close(struct archive *a)
{
    if (a->zip)
        unzClose(a->zip);
    a->zip = NULL;
}

bool archive_has(const struct archive *a, const char *name)
{
    return names_get(&a->numbers, name) >= 0;
}

void *archive_expand(struct archive *a, uint64_t bytes, lks_error *err)
{
    uint64_t limit = MAX_EXPANSION + MAX_EXPANSION_PER_BYTE * (uint64_t)a->file.size;
    if (bytes > limit - a->expanded) {
        error_set(err, LKS_LIMIT, "unpacked, the file would be over its limit of %s",
                  size_text(limit).text);
        return NULL;
    }
    a->expanded += bytes;
    return arena_alloc(a->kept, bytes + 1, 1, err);
}

static lks_status unpack(struct archive *a, uint64_t size, const void **bytes, lks_error *err)
{
    char *unpacked = archive_expand(a, size, err);
    if (!unpacked)
        return error_status(err);
    for (uint64_t done = 0; done < size;) {
        int count = unzReadCurrentFile(a->zip, unpacked + done,
                                       (unsigned)min64((int64_t)(size - done), 1 << 30));
        if (count <= 0)
            return damaged(err);
        done += (uint64_t)count;
    }
    *bytes = unpacked;
    return LKS_OK;
}

static lks_status read_member(struct archive *a, struct member *member, lks_error *err)
{
    unz_file_info64 info;
    if (unzGoToFilePos64(a->zip, &(unz64_file_pos){member->directory_offset, member->number}) ||
        unzGetCurrentFileInfo64(a->zip, &info, NULL, 0, NULL, 0, NULL, 0))
        return damaged(err);
    if (info.flag & ENCRYPTED || (info.compression_method && info.compression_method != Z_DEFLATED))
        return FAIL(err, LKS_UNSUPPORTED, "the archive is encrypted, or not packed with deflate");
    if (unzOpenCurrentFile(a->zip) != UNZ_OK)
        return damaged(err);
    uint64_t offset = unzGetCurrentFileZStreamPos64(a->zip), size = info.uncompressed_size;
    const void *bytes = NULL;
    if (info.compression_method == Z_DEFLATED)
        TRY(unpack(a, size, &bytes, err));
    else if (offset <= a->file.size && size <= a->file.size - offset)
        bytes = (const char *)a->file.bytes + offset;
    if (unzCloseCurrentFile(a->zip) != UNZ_OK || !bytes)
        return damaged(err);
    member->content = (struct mapped_file){bytes, size};
    return LKS_OK;
}

lks_status archive_read(struct archive *a, const char *name, struct mapped_file *content,
                        lks_error *err)
{
    int number = names_get(&a->numbers, name);
    if (number < 0)
        return FAIL(err, LKS_INVALID, "the archive lacks '%s'", name);
    if (!a->members[number].content.bytes)
        TRY(read_member(a, &a->members[number], err));
    *content = a->members[number].content;
    return LKS_OK;
}
