/* The ONNX mutator changes what it says it does, and mostly leaves a file that a loader reads on.
 */
#include "fuzz/mutator/tree.h"
#include "lockstep/mutator.h"
#include "model/graph.h"
#include "tests/support/expect.h"
#include "tests/support/protobuf.h"

#define ROUNDS 3000

static struct assembly sample(void)
{
    return assemble(
        "1:8 7{11{1'x' 2{1{1:1 2{1{1:2} 1{1:3}}}}} 5{8'w' 1:2 1:1 2:1 9<0000803f00000040>}"
        " 1{1'x' 1'w' 2't' 4'Add'} 1{1't' 2'y' 4'Softmax' 5{1'axis' 3:1 20:2}}"
        " 12{1'y'}} 8{2:17}");
}

static void a_tree_writes_back_what_it_read(void **)
{
    struct assembly file = sample(), copy;
    struct tree tree = {0};
    assert_ok(tree_read(&tree, (struct span){file.bytes, file.size}), tree.err);
    assert_int_equal(tree_write(&tree, copy.bytes, sizeof copy.bytes), file.size);
    assert_memory_equal(copy.bytes, file.bytes, file.size);
    assert_int_equal(tree_write(&tree, copy.bytes, file.size - 1), 0);
    arena_free(&tree.arena);
}

static void a_seed_decides_the_change_within_the_room(void **)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        struct assembly a = sample(), b = a;
        size_t room = a.size + seed % 8;
        memset(a.bytes + room, 0xAB, 8);
        size_t size = lks_mutate_onnx(a.bytes, a.size, room, seed);
        assert_in_range(size, 0, room);
        assert_int_equal(a.bytes[room], 0xAB);
        if (size)
            assert_int_equal(lks_mutate_onnx(b.bytes, b.size, room, seed), size);
        assert_memory_equal(a.bytes, b.bytes, size ? size : a.size);
    }
    assert_int_equal(lks_mutate_onnx((uint8_t[16]){0xff}, 1, 16, 0), 0);
}

enum change { DIMENSION, WRAPPED_SIZE, ATTRIBUTE, DTYPE, EDGE, LENGTH, EXTERNAL, CHANGE_COUNT };

static void note_loaded(const struct graph *g, int *seen)
{
    if (g->input_count != 1 || g->node_count != 2 || g->nodes[1].attr_count != 1)
        return;
    seen[DIMENSION] += g->inputs[0].type.rank == 2 && g->inputs[0].type.dims[1] > 3;
    seen[DTYPE] += g->inputs[0].type.dtype == LKS_INT8;
    seen[ATTRIBUTE] += g->nodes[1].attrs[0].i < 0;
    seen[EDGE] += g->nodes[1].input_count == 1 && strcmp(g->nodes[1].inputs[0].name, "x") == 0;
}

static void every_kind_of_field_is_changed(void **)
{
    int seen[CHANGE_COUNT] = {0}, loaded = 0;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        struct assembly file = sample();
        size_t size = lks_mutate_onnx(file.bytes, file.size, sizeof file.bytes, seed);
        lks_model *model;
        lks_error err;
        if (lks_model_parse(file.bytes, size, &model, &err) == LKS_OK) {
            loaded++;
            note_loaded(&model->graph, seen);
            lks_model_free(model);
            continue;
        }
        seen[WRAPPED_SIZE] += strstr(err.message, "4294967298") ||
                              strstr(err.message, "1073741826") ||
                              strstr(err.message, "2147483650");
        seen[LENGTH] += strstr(err.message, "truncated") != nullptr;
        seen[EXTERNAL] += strstr(err.message, "external") != nullptr;
    }
    for (int change = 0; change < CHANGE_COUNT; change++)
        if (seen[change] == 0)
            fail_msg("change %d never occurs", change);
    assert_in_range(loaded, ROUNDS / 3, ROUNDS - ROUNDS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_writes_back_what_it_read),
        cmocka_unit_test(a_seed_decides_the_change_within_the_room),
        cmocka_unit_test(every_kind_of_field_is_changed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
