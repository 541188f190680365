#include "tests/support/scratch.h"

#include "model/file.h"
#include "tests/support/expect.h"

#include <dirent.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

static char home[PATH_MAX], scratch[PATH_MAX];

int scratch_enter(void **)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/lockstep test XXXXXX", parent ? parent : "/tmp");
    return getcwd(home, sizeof home) && mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

int scratch_leave(void **)
{
    return chdir(home) == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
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
