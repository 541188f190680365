/* Mapped input files, and output files that appear whole or not at all. */
#include "model/file.h"
#include "model/system.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static lks_error err;

static void expect_content(const char *path, const char *expected)
{
    char *text = scratch_read(path, nullptr);
    assert_string_equal(text, expected);
    free(text);
}

static void only_regular_files_are_mapped(void **)
{
    struct mapped_file file;
    scratch_write("folder/empty", "", 0);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused(file_map("folder", &file, &err), err, LKS_INVALID, "folder is a folder");
    assert_refused(file_map("folder/empty", &file, &err), err, LKS_INVALID, "is empty");
    assert_refused(file_map("pipe", &file, &err), err, LKS_INVALID, "pipe is a pipe");
    assert_refused(file_map("absent", &file, &err), err, LKS_INVALID, "absent: No such file");
}

static void a_file_is_replaced_only_when_complete(void **)
{
    struct output_file file;
    scratch_write("out", "old", 3);
    assert_ok(output_open(&file, "out", REPLACE_EXISTING, &err), err);
    fputs("abandoned", file.stream);
    fflush(file.stream);
    expect_content("out", "old");
    assert_int_equal(output_close(&file, LKS_CANCELLED, &err), LKS_CANCELLED);
    expect_content("out", "old");
    assert_int_equal(scratch_count("."), 1);
    assert_ok(file_write("out", "new", 3, REPLACE_EXISTING, &err), err);
    expect_content("out", "new");
    assert_int_equal(scratch_count("."), 1);
}

static void a_full_disk_leaves_the_old_file(void **)
{
    static const char large[100000];
    struct rlimit saved;
    scratch_write("out", "old", 3);
    getrlimit(RLIMIT_FSIZE, &saved);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t size = 2000; size <= sizeof large; size *= 50) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, saved.rlim_max});
        lks_status status = file_write("out", large, size, REPLACE_EXISTING, &err);
        setrlimit(RLIMIT_FSIZE, &saved);
        assert_refused(status, err, LKS_RESOURCES, "cannot write");
        expect_content("out", "old");
        assert_int_equal(scratch_count("."), 1);
    }
}

static void a_kill_leaves_no_part_of_a_file(void **)
{
    int probe = system_open_unnamed(".");
    if (probe < 0)
        skip();
    close(probe);
    scratch_write("f", "old", 3);
    pid_t child = fork();
    if (child == 0) {
        struct output_file file;
        lks_error unused;
        if (output_open(&file, "f", REPLACE_EXISTING, &unused) == LKS_OK &&
            fputs("half", file.stream) >= 0 && fflush(file.stream) == 0)
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    expect_content("f", "old");
    assert_int_equal(scratch_count("."), 1);
}

static void a_kept_file_survives_a_second_writer(void **)
{
    struct output_file slow;
    assert_ok(output_open(&slow, "out", KEEP_EXISTING, &err), err);
    fputs("slow", slow.stream);
    assert_ok(file_write("out", "fast", 4, KEEP_EXISTING, &err), err);
    assert_refused(output_close(&slow, LKS_OK, &err), err, LKS_INVALID, "already exists");
    assert_refused(file_write("out", "late", 4, KEEP_EXISTING, &err), err, LKS_INVALID,
                   "already exists");
    expect_content("out", "fast");
    assert_int_equal(scratch_count("."), 1);
}

static void links_permissions_and_pipes_stay(void **)
{
    struct stat info;
    scratch_write("real/target", "old", 3);
    assert_int_equal(chmod("real/target", 0600) | symlink("real/target", "link"), 0);
    assert_ok(file_write("link", "new", 3, REPLACE_EXISTING, &err), err);
    expect_content("real/target", "new");
    assert_int_equal(stat("real/target", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);

    char text[8] = "";
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(file_write("pipe", "piped", 5, REPLACE_EXISTING, &err), err);
    assert_int_equal(read(reader, text, sizeof text), 5);
    assert_string_equal(text, "piped");
    close(reader);
}

static void folders_are_made_with_their_parents(void **)
{
    assert_ok(folder_create("a/b c//d/", &err), err);
    assert_ok(folder_create("a/b c", &err), err);
    assert_int_equal(scratch_count("a/b c/d"), 0);
    scratch_write("a/file", "x", 1);
    assert_refused(folder_create("a/file/b", &err), err, LKS_INVALID, "a/file is a file");
    assert_refused(file_write("a", "x", 1, REPLACE_EXISTING, &err), err, LKS_INVALID, "directory");
    assert_refused(file_write("z/x", "x", 1, REPLACE_EXISTING, &err), err, LKS_INVALID, "z/x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_regular_files_are_mapped),
        scratch_test(a_file_is_replaced_only_when_complete),
        scratch_test(a_full_disk_leaves_the_old_file),
        scratch_test(a_kill_leaves_no_part_of_a_file),
        scratch_test(a_kept_file_survives_a_second_writer),
        scratch_test(links_permissions_and_pipes_stay),
        scratch_test(folders_are_made_with_their_parents),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
