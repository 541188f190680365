/* A temporary working folder for tests that use files. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <limits.h>
#include <stddef.h>

struct scratch {
    char home[PATH_MAX], folder[PATH_MAX];
};

/* The first moves into a new empty folder, and the second removes it. Both give 0 on success. */
int scratch_open(struct scratch *scratch);
int scratch_close(const struct scratch *scratch);

/* The same as cmocka fixtures. */
int scratch_enter(void **state);
int scratch_leave(void **state);

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Writes a file, and makes the folders that lead to it. */
void scratch_write(const char *path, const void *bytes, size_t size);
/* The file's content, terminated. `size` may be NULL. Free the result with free. */
char *scratch_read(const char *path, size_t *size);
/* How many entries a folder has, hidden ones too. */
int scratch_count(const char *folder);

#endif
