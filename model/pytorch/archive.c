#include "model/pytorch/archive.h"

#include "model/limits.h"

#include <string.h>
#include <zip.h>

static lks_status damaged(lks_error *err)
{
    return FAIL(err, LKS_INVALID, "this is a zip archive that is damaged or cut short");
}

static lks_status refusal(const zip_error_t *error, lks_error *err)
{
    int code = zip_error_code_zip(error);
    if (code == ZIP_ER_MEMORY)
        return FAIL(err, LKS_RESOURCES, "out of memory while reading the archive");
    if (code == ZIP_ER_COMPNOTSUPP || code == ZIP_ER_ENCRNOTSUPP || code == ZIP_ER_NOPASSWD)
        return FAIL(err, LKS_UNSUPPORTED, "the archive is encrypted, or packed in an unknown way");
    return damaged(err);
}

static lks_status list_member(struct archive *a, lks_error *err)
{
    const char *path = zip_get_name(a->zip, (zip_uint64_t)a->member_count, ZIP_FL_ENC_RAW);
    if (!path)
        return damaged(err);
    struct member *member = ARENA_PUSH(a->scratch, a->members, a->member_count, err);
    if (!member)
        return error_status(err);
    const char *slash = strchr(path, '/');
    member->name = slash ? slash + 1 : path;
    return names_put(&a->numbers, a->scratch, member->name, a->member_count - 1, err);
}

lks_status archive_open(struct archive *a, lks_error *err)
{
    zip_error_t error;
    zip_error_init(&error);
    a->source = zip_source_buffer_create(a->file.bytes, a->file.size, 0, &error);
    a->zip = a->source ? zip_open_from_source(a->source, ZIP_RDONLY, &error) : nullptr;
    if (!a->zip) {
        zip_source_free(a->source);
        return refusal(&error, err);
    }
    while (a->member_count < zip_get_num_entries(a->zip, 0))
        TRY(list_member(a, err));
    return LKS_OK;
}

void archive_close(struct archive *a)
{
    if (a->zip)
        zip_discard(a->zip);
    a->zip = nullptr;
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
        return nullptr;
    }
    a->expanded += bytes;
    return arena_alloc(a->kept, bytes + 1, 1, err);
}

static lks_status unpack(struct archive *a, zip_file_t *stream, struct mapped_file *content,
                         lks_error *err)
{
    char *bytes = archive_expand(a, content->size, err);
    if (!bytes)
        return error_status(err);
    content->bytes = bytes;
    /* Asking for a byte more makes libzip reach the end, and check the sum. */
    return zip_fread(stream, bytes, content->size + 1) == (zip_int64_t)content->size
               ? LKS_OK
               : refusal(zip_file_get_error(stream), err);
}

/* libzip does not say where a member lies, but reading its first byte takes the source there. */
static lks_status locate(struct archive *a, zip_file_t *stream, struct mapped_file *content,
                         lks_error *err)
{
    char first = 0;
    content->bytes = "";
    if (content->size == 0)
        return LKS_OK;
    if (zip_fread(stream, &first, 1) != 1)
        return damaged(err);
    uint64_t offset = (uint64_t)zip_source_tell(a->source) - 1;
    if (offset >= a->file.size || content->size > a->file.size - offset ||
        ((const char *)a->file.bytes)[offset] != first)
        return damaged(err);
    content->bytes = (const char *)a->file.bytes + offset;
    return LKS_OK;
}

static lks_status read_member(struct archive *a, zip_uint64_t number, lks_error *err)
{
    zip_stat_t info;
    zip_file_t *stream = zip_stat_index(a->zip, number, 0, &info) == 0
                             ? zip_fopen_index(a->zip, number, 0)
                             : nullptr;
    if (!stream)
        return refusal(zip_get_error(a->zip), err);
    struct mapped_file content = {.size = info.size};
    lks_status status =
        (info.comp_method == ZIP_CM_STORE ? locate : unpack)(a, stream, &content, err);
    zip_fclose(stream);
    if (status == LKS_OK)
        a->members[number].content = content;
    return status;
}

lks_status archive_read(struct archive *a, const char *name, struct mapped_file *content,
                        lks_error *err)
{
    int number = names_get(&a->numbers, name);
    if (number < 0)
        return FAIL(err, LKS_INVALID, "the archive lacks '%s'", name);
    if (!a->members[number].content.bytes)
        TRY(read_member(a, (zip_uint64_t)number, err));
    *content = a->members[number].content;
    return LKS_OK;
}
