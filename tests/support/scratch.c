#include "tests/support/scratch.h"

#include "model/file.h"
#include "tests/support/expect.h"

#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

int scratch_open(struct scratch *scratch)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch->folder, PATH_MAX, "%s/lockstep test XXXXXX", parent ? parent : "/tmp");
    return !getcwd(scratch->home, PATH_MAX) || !mkdtemp(scratch->folder) || chdir(scratch->folder);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

int scratch_close(const struct scratch *scratch)
{
    return chdir(scratch->home) || nftw(scratch->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static struct scratch for_test;

int scratch_enter(void **)
{
    return scratch_open(&for_test);
}

int scratch_leave(void **)
{
    return scratch_close(&for_test);
}

void scratch_write(const char *path, const void *bytes, size_t size)
{
    char folder[PATH_MAX];
    lks_error err;
    assert_ok(path_format(folder, &err, "%.*s.", (int)(path_name(path) - path), path), err);
    assert_ok(folder_create(folder, &err), err);
    FILE *out = fopen(path, "w");
    assert_non_null(out);
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    assert_int_equal(fclose(out), 0);
}

char *scratch_read(const char *path, size_t *size)
{
    struct mapped_file file;
    lks_error err;
    assert_ok(file_map(path, &file, &err), err);
    char *text = calloc(file.size + 1, 1);
    if (text)
        memcpy(text, file.bytes, file.size);
    if (size)
        *size = file.size;
    file_unmap(&file);
    assert_non_null(text);
    return text;
}

int scratch_count(const char *folder)
{
    int count = 0;
    DIR *entries = opendir(folder);
    while (entries && readdir(entries))
        count++;
    assert_true(entries && closedir(entries) == 0);
    return count - 2;
}
