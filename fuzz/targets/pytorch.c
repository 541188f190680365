/*
 * PyTorch's archives. An input that is no zip archive lists members, each after a line such as
 * "#member data.pkl", and is packed here, so that a mutation may change a member's length.
 */
#include "fuzz/targets/targets.h"
#include "model/formats/foreign.h"
#include "model/pytorch/readers.h"

#include <stdlib.h>
#include <string.h>

#define MEMBER_MARK "\n#member "
#define MAX_MEMBERS 256

static void put(FILE *out, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        fputc(i < 8 ? (int)(value >> 8 * i & 0xff) : 0, out);
}

struct packed_member {
    const char *name;
    size_t name_length, size;
    long offset;
};

/* What a local header and a directory entry have in common. Nothing is compressed or summed. */
static void put_description(FILE *out, const struct packed_member *m)
{
    put(out, 20, 14);
    put(out, m->size, 4);
    put(out, m->size, 4);
    put(out, m->name_length + 2, 4);
}

static void put_name(FILE *out, const struct packed_member *m)
{
    fputs("a/", out);
    fwrite(m->name, 1, m->name_length, out);
}

static void put_directory(FILE *out, const struct packed_member *members, int count)
{
    long start = ftell(out);
    for (int i = 0; i < count; i++) {
        fputs("PK\1\2\24\3", out);
        put_description(out, &members[i]);
        put(out, 0, 10);
        put(out, (uint64_t)members[i].offset, 4);
        put_name(out, &members[i]);
    }
    long size = ftell(out) - start;
    put(out, 0x06054b50, 8);
    put(out, (uint64_t)count * 0x10001, 4);
    put(out, (uint64_t)size, 4);
    put(out, (uint64_t)start, 6);
}

static void pack(FILE *out, const char *at, const char *end)
{
    struct packed_member members[MAX_MEMBERS];
    int count = 0;
    at = memmem(at, (size_t)(end - at), MEMBER_MARK, strlen(MEMBER_MARK));
    while (at && count < MAX_MEMBERS) {
        const char *name = at + strlen(MEMBER_MARK),
                   *data = memchr(name, '\n', (size_t)(end - name));
        if (!data)
            break;
        data++;
        at = memmem(data, (size_t)(end - data), MEMBER_MARK, strlen(MEMBER_MARK));
        struct packed_member *m = &members[count++];
        *m = (struct packed_member){name, (size_t)(data - 1 - name),
                                    (size_t)((at ? at : end) - data), ftell(out)};
        fputs(ZIP_MAGIC, out);
        put_description(out, m);
        put_name(out, m);
        fwrite(data, 1, m->size, out);
    }
    put_directory(out, members, count);
}

static bool read_archive(const void *bytes, size_t size)
{
    lks_model *model;
    lks_error err = {0};
    return accepted(model_create("archive", &model, &err), &err) &&
           finish_model(model,
                        pytorch_read_model((struct mapped_file){bytes, size},
                                           (struct example_source){0}, model, &err),
                        &err);
}

bool pt2_target(const uint8_t *data, size_t size)
{
    if (size == 0 || has_magic(data, size, 0, ZIP_MAGIC))
        return size > 0 && read_archive(data, size);
    char *packed = nullptr;
    size_t packed_size;
    FILE *out = open_memstream(&packed, &packed_size);
    pack(out, (const char *)data, (const char *)data + size);
    fclose(out);
    bool taken = has_magic(packed, packed_size, 0, ZIP_MAGIC) && read_archive(packed, packed_size);
    free(packed);
    return taken;
}

/* The content says which reader it is for, so the two targets differ in their corpus. */
bool ptl_target(const uint8_t *data, size_t size)
{
    return pt2_target(data, size);
}
