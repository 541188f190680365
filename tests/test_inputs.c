/* Generated inputs suit the model, and outputs get safe file names. */
#include "conformance/inputs.h"
#include "conformance/outputs.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"

#define MAX_INPUTS 8

static lks_tensor inputs[MAX_INPUTS];
static lks_error err;

/* `rest` is the graph's outputs, weights and nodes. The inputs stay until the next call. */
static lks_status make(const char *declared, const char *rest, struct input_request request)
{
    tensors_free(inputs, MAX_INPUTS);
    lks_model *model =
        model_from_text("{'lockstep': 1, 'opset': 17, 'inputs': [%s], %s}", declared, rest);
    lks_ref *ref;
    assert_ok(lks_ref_create(model, 0, &ref, &err), err);
    lks_status status = inputs_make(ref, &request, inputs, &err);
    lks_tensor output = {0};
    if (status == LKS_OK)
        assert_ok(lks_ref_run(ref, inputs, &output, nullptr, &err), err);
    lks_tensor_free(&output);
    lks_ref_free(ref);
    lks_model_free(model);
    return status;
}

#define PASS_X "'outputs': ['y'], 'nodes': [{'op': 'Identity', 'inputs': ['x'], 'outputs': ['y']}]"
#define X(shape) "{'name': 'x', 'type': 'float32', 'shape': [" shape "]}"
#define assert_shape(index, expected)                                                              \
    assert_string_equal(tensor_text(&inputs[index]).text, expected)

static void size_follows_the_layout(void **)
{
    struct input_request request = {.size = {40, 30}};
    assert_ok(make(X("'n', 3, 'h', 'w'"), PASS_X, request), err);
    assert_shape(0, "float32[1,3,30,40]");
    assert_ok(make(X("1, null, null, 3"), PASS_X, request), err);
    assert_shape(0, "float32[1,30,40,3]");
    assert_ok(make(X("null, null, null, null"), PASS_X, request), err);
    assert_shape(0, "float32[1,3,30,40]");
    assert_ok(make(X("1, 3, 30, 40"), PASS_X, request), err);
    assert_int_equal(make(X("1, 3, 224, 224"), PASS_X, request), LKS_INVALID);
    assert_contains(err.message, "fixed size float32[1,3,224,224]");
    assert_int_equal(make(X("1, 'n'"), PASS_X, request), LKS_INVALID);
    assert_contains(err.message, "--shape");
}

static void given_shapes_bind_names_and_formulas(void **)
{
    const char *declared =
        X("'b', 's'") ", {'name': 'x=z', 'type': 'int32', 'shape': ['b', '2*s + 1']}";
    struct input_request request = {.shapes = (const char *[]){"x=2x5", "x=z=2x9"},
                                    .shape_count = 1};
    assert_ok(make(declared, PASS_X, request), err);
    assert_shape(1, "int32[2,11]");
    request.shape_count = 2;
    assert_ok(make(declared, PASS_X, request), err);
    assert_shape(1, "int32[2,9]");
    request.shapes = (const char *[]){"q=1", "x=1"};
    assert_int_equal(make(declared, PASS_X, request), LKS_INVALID);
    assert_contains(err.message, "'x', 'x=z'");
}

static void a_mask_follows_its_ids_under_other_names(void **)
{
    struct input_request request = {.shapes = (const char *[]){"x=2x5"}, .shape_count = 1};
    assert_ok(make(X("'s1', 's2'") ", {'name': 'mask', 'type': 'bool', 'shape': ['s3', 's4']}",
                   PASS_X, request),
              err);
    assert_shape(1, "bool[2,5]");
}

static void a_decoder_gets_ids_mask_positions_and_cache(void **)
{
    const char *declared =
        "{'name': 'tokens', 'type': 'int64', 'shape': ['batch', 'sequence']},"
        "{'name': 'attention_mask', 'type': 'int64', 'shape': ['batch', 'past_sequence + 1']},"
        "{'name': 'position_ids', 'type': 'int64', 'shape': ['batch', 'sequence']},"
        "{'name': 'past.key', 'type': 'float32', 'shape': ['batch', 3, 'past_sequence', 4]}";
    const char *rest =
        "'outputs': ['y'],"
        "'weights': [{'name': 'table', 'type': 'float32', 'shape': [5, 2], 'values': [1]}],"
        "'nodes': [{'op': 'Cast', 'inputs': ['tokens'], 'outputs': ['c'], 'attributes': {'to': 6}},"
        "          {'op': 'Gather', 'inputs': ['table', 'c'], 'outputs': ['y']}]";
    assert_ok(make(declared, rest, (struct input_request){.length = 64}), err);
    assert_shape(1, "int64[1,64]");
    assert_shape(3, "float32[1,3,0,4]");
    unsigned seen = 0;
    for (int i = 0; i < 64; i++) {
        seen |= 1U << tensor_int(&inputs[0], i);
        assert_int_equal(tensor_int(&inputs[1], i), 1);
        assert_int_equal(tensor_int(&inputs[2], i), i);
    }
    assert_int_equal(seen, 0x1f);
    struct input_request step = {.shapes = (const char *[]){"tokens=2x3", "past.key=2x3x10x4"},
                                 .shape_count = 2};
    assert_ok(make(declared, rest, step), err);
    assert_shape(1, "int64[2,13]");
    assert_int_equal(tensor_int(&inputs[2], 4), 11);
}

static void open_dimensions_settle_on_what_the_model_accepts(void **)
{
    assert_ok(
        make(X("1, 'channels', 'height', 'width'"),
             "'outputs': ['y'],"
             "'weights': [{'name': 'w', 'type': 'float32', 'shape': [2, 7, 1, 1], 'values': [1]}],"
             "'nodes': [{'op': 'Conv', 'inputs': ['x', 'w'], 'outputs': ['c']},"
             "          {'op': 'SpaceToDepth', 'inputs': ['c'], 'outputs': ['y'],"
             "           'attributes': {'blocksize': 16}}]",
             (struct input_request){.near = {61, 47}}),
        err);
    assert_shape(0, "float32[1,7,48,64]");
}

static void the_seed_decides_the_values(void **)
{
    double first[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(make(X("4"), PASS_X, (struct input_request){.seed = i % 2}), err);
        first[i] = tensor_double(&inputs[0], 0);
    }
    assert_true(first[0] == first[2] && first[0] != first[1]);
    tensors_free(inputs, MAX_INPUTS);
}

static void file_names_are_safe_and_distinct(void **)
{
    static const char *const names[][2] = {{"a/b", "a_b-3"},   {"a_b", "a_b"},     {"A_B", "A_B-2"},
                                           {"../up", "_._up"}, {"-rf *", "_rf__"}, {"", "_"},
                                           {"p.0", "p.0"},     {"größe", "größe"}};
    struct terminal outputs[COUNT_OF(names)] = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        outputs[i].name = names[i][0];
    lks_model model = {.graph = {.outputs = outputs, .output_count = COUNT_OF(names)}};
    struct arena arena = {0};
    const char **files;
    assert_ok(outputs_name_files(&model, &arena, &files, &err), err);
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(files[i], names[i][1]);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_follows_the_layout),
        cmocka_unit_test(given_shapes_bind_names_and_formulas),
        cmocka_unit_test(a_mask_follows_its_ids_under_other_names),
        cmocka_unit_test(a_decoder_gets_ids_mask_positions_and_cache),
        cmocka_unit_test(open_dimensions_settle_on_what_the_model_accepts),
        cmocka_unit_test(the_seed_decides_the_values),
        cmocka_unit_test(file_names_are_safe_and_distinct),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
