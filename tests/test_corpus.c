/* Replays fuzz/corpus through the fuzz targets, which abort at a fault. */
#include "conformance/runner/tree.h"
#include "fuzz/targets/targets.h"
#include "model/file.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

#include <stdlib.h>

static bool starts(const char *path, const char *prefix)
{
    return strncmp(path_name(path), prefix, strlen(prefix)) == 0;
}

/* A file named good-* must be accepted, and if `refusing`, one named hostile-* or bad-* not. */
static void replay(fuzz_target *target, const char *folder, bool refusing)
{
    struct arena arena = {0};
    struct paths paths = {0};
    lks_error err;
    int good = 0;
    assert_ok(tree_children(folder, &arena, &paths, &err), err);
    for (int i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        size_t size;
        /* With no terminator, so that a sanitizer sees a read past the end. */
        char *text = scratch_read(path, &size);
        uint8_t *data = memcpy(malloc(size), text, size);
        bool taken = target(data, size);
        if (starts(path, "good-") && !taken)
            fail_msg("%s is refused", path);
        if (refusing && taken && (starts(path, "hostile-") || starts(path, "bad-")))
            fail_msg("%s is accepted", path);
        good += starts(path, "good-");
        free(data);
        free(text);
    }
    assert_true(good > 0);
    arena_free(&arena);
}

static void each_reader_takes_its_files(void **)
{
    replay(onnx_target, "fuzz/corpus/onnx", true);
    replay(json_target, "fuzz/corpus/json", false);
    replay(npy_target, "fuzz/corpus/npy", true);
    replay(pb_target, "fuzz/corpus/pb", true);
    replay(picture_target, "fuzz/corpus/picture", true);
    replay(golden_target, "fuzz/corpus/golden", true);
    replay(config_target, "fuzz/corpus/config", true);
    replay(pt2_target, "fuzz/corpus/pt2", true);
    replay(ptl_target, "fuzz/corpus/ptl", true);
}

static void files_survive_a_round_trip(void **)
{
    replay(round_trip_target, "fuzz/corpus/onnx", false);
    replay(round_trip_target, "fuzz/corpus/json", false);
    replay(round_trip_target, "fuzz/corpus/npy", true);
    replay(round_trip_target, "fuzz/corpus/pb", true);
}

static void models_run_or_are_refused(void **)
{
    replay(run_target, "fuzz/corpus/onnx", true);
    replay(run_target, "fuzz/corpus/json", true);
}

static void any_bytes_make_a_graph(void **)
{
    replay(graph_target, "fuzz/corpus/graph", false);
    uint8_t bytes[256] = {0};
    assert_true(graph_target(bytes, 0));
    assert_true(graph_target(bytes, sizeof bytes));
    assert_true(graph_target(memset(bytes, 0xff, sizeof bytes), sizeof bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reader_takes_its_files),
        cmocka_unit_test(files_survive_a_round_trip),
        cmocka_unit_test(models_run_or_are_refused),
        cmocka_unit_test(any_bytes_make_a_graph),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
