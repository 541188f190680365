/* The built-in models: opening them by name, and that every layer does work worth comparing. */
#include "conformance/builtin.h"
#include "ref/interpreter.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/expect.h"

enum { MAX_PORTS = 6, HEIGHT = 43, WIDTH = 70, LENGTH = 24 };

static void succeed(lks_status status, const lks_error *err)
{
    if (status != LKS_OK)
        fail_msg("%s", err->message);
}

static lks_tensor seeded_tensor(lks_tensor t, struct seeded seeded)
{
    lks_error err;
    succeed(lks_tensor_allocate(&t, &err), &err);
    seeded_fill(&seeded, &t);
    return t;
}

/* One picture, or two rows of tokens that are padded differently in each round. */
static void make_inputs(const lks_model *model, int round, lks_tensor *inputs)
{
    const lks_type *type = lks_model_input_type(model, 0);
    uint64_t seed = 1 + (uint64_t)round;
    if (type->dtype == LKS_FLOAT32) {
        lks_tensor shape = tensor_of(LKS_FLOAT32, 4, (int64_t[]){1, type->dims[1], HEIGHT, WIDTH});
        inputs[0] = seeded_tensor(shape, (struct seeded){seed, 0, 1});
        return;
    }
    lks_tensor shape = tensor_of(LKS_INT64, 2, (int64_t[]){2, LENGTH});
    inputs[0] = seeded_tensor(shape, (struct seeded){seed, 0, 999});
    inputs[1] = seeded_tensor(shape, (struct seeded){seed, 1, 1});
    for (int i = LENGTH / 4; i < LENGTH; i++)
        tensor_set_int(&inputs[1], round * LENGTH + i, 0);
    for (int i = 2; i < lks_model_input_count(model); i++) {
        const int64_t *cache = lks_model_input_type(model, i)->dims;
        inputs[i] = tensor_of(LKS_FLOAT32, 4, (int64_t[]){2, cache[1], 0, cache[3]});
    }
}

struct survey {
    const lks_ref *ref;
    lks_tensor *earlier; /* by node: its output for the first inputs */
    int layers;
};

static void require_varied(const char *label, const lks_tensor *earlier, const lks_tensor *now)
{
    const float *a = earlier->data, *b = now->data;
    int64_t count = tensor_count(now), changed = 0;
    bool constant = true;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(a[i]) || !isfinite(b[i]))
            fail_msg("%s: element %lld is not finite", label, (long long)i);
        constant = constant && b[i] == b[0];
        changed += fabsf(a[i] - b[i]) > 1e-3f * fabsf(b[i]);
    }
    if (constant || changed < count / 4)
        fail_msg("%s: %lld of %lld elements follow the input%s", label, (long long)changed,
                 (long long)count, constant ? ", and all are equal" : "");
}

static lks_status survey_node(void *user, const struct node *node, const lks_tensor *outputs,
                              lks_error *err)
{
    struct survey *survey = user;
    if (outputs->dtype != LKS_FLOAT32 ||
        survey->ref->program.bindings[node->id].origin != FROM_DATA)
        return LKS_OK;
    lks_tensor *earlier = &survey->earlier[node->id];
    if (!earlier->data)
        return tensor_copy(outputs, nullptr, earlier, err);
    require_varied(node_label(node), earlier, outputs);
    survey->layers++;
    return LKS_OK;
}

struct expectation {
    const char *name;
    int layers; /* nodes that compute floats from the input's values */
    const char *outputs[MAX_PORTS];
};

static const struct expectation expectations[] = {
    {"espcn", 4, {"float32[1,3,86,140]"}},
    {"llama-tiny", 25, {"float32[2,24,1000]", "float32[2,2,24,16]"}},
    {"mobilenetv2", 100, {"float32[1,1000]"}},
    {"resnet18", 49, {"float32[1,1000]"}},
    {"superpoint", 35, {"float32[1,40,64]", "float32[1,256,5,8]"}},
    {"transformer", 81, {"float32[2,24,128]", "float32[2,128]"}},
    {"yolov5n", 236, {"float32[1,225,85]"}},
};
enum { MODEL_COUNT = sizeof expectations / sizeof *expectations };

static void every_layer_is_finite_and_varies(void **state)
{
    const struct expectation *expected = *state;
    lks_error err;
    lks_model *model;
    lks_ref *ref;
    succeed(builtin_load(expected->name, &model, &err), &err);
    succeed(lks_ref_create(model, 0, &ref, &err), &err);
    struct survey survey = {ref, test_calloc((size_t)model->node_count, sizeof(lks_tensor))};
    struct observer observer = {survey_node, &survey};

    for (int round = 0; round < 2; round++) {
        lks_tensor inputs[MAX_PORTS] = {0}, outputs[MAX_PORTS] = {0};
        make_inputs(model, round, inputs);
        succeed(ref_run(ref, inputs, outputs, nullptr, &observer, &err), &err);
        for (int i = 0; i < MAX_PORTS && expected->outputs[i]; i++)
            assert_string_equal(tensor_text(&outputs[i]).text, expected->outputs[i]);
        tensors_free(inputs, MAX_PORTS);
        tensors_free(outputs, MAX_PORTS);
    }
    assert_int_equal(survey.layers, expected->layers);

    tensors_free(survey.earlier, model->node_count);
    test_free(survey.earlier);
    lks_ref_free(ref);
    lks_model_free(model);
}

static void names_are_listed_in_order(void **)
{
    for (int i = 0; i < MODEL_COUNT; i++)
        assert_string_equal(builtin_name(i), expectations[i].name);
    assert_null(builtin_name(MODEL_COUNT));
    assert_null(builtin_name(-1));
}

static void require_opens(const char *argument, const char *name, const char *first_input)
{
    lks_error err;
    lks_model *model;
    succeed(builtin_open(argument, nullptr, &model, &err), &err);
    assert_string_equal(model->name, name);
    assert_string_equal(lks_model_input_name(model, 0), first_input);
    lks_model_free(model);
}

static void a_file_hides_a_name_but_a_folder_does_not(void **)
{
    char folder[] = "/tmp/lockstep-builtin-XXXXXX";
    char *home = getcwd(nullptr, 0);
    assert_non_null(home);
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(mkdir("superpoint", 0700), 0);
    FILE *file = fopen("espcn", "w");
    assert_non_null(file);
    fputs("{\"lockstep\": 1, \"opset\": 17, \"inputs\": [\"mine\"], \"outputs\": [\"y\"], "
          "\"nodes\": [{\"op\": \"Relu\", \"inputs\": [\"mine\"], \"outputs\": [\"y\"]}]}",
          file);
    assert_int_equal(fclose(file), 0);

    require_opens("superpoint", "superpoint", "image");
    require_opens("YOLOv5n", "yolov5n", "images");
    require_opens("espcn", "espcn", "mine");

    assert_int_equal(unlink("espcn"), 0);
    assert_int_equal(rmdir("superpoint"), 0);
    assert_int_equal(chdir(home), 0);
    assert_int_equal(rmdir(folder), 0);
    free(home);
}

static void an_unknown_name_lists_the_known_ones(void **)
{
    lks_error err;
    lks_model *model;
    assert_int_equal(builtin_open("superpiont", nullptr, &model, &err), LKS_INVALID);
    assert_null(model);
    assert_string_equal(
        err.message, "superpiont: no such file or built-in model; the built-in models are "
                     "espcn, llama-tiny, mobilenetv2, resnet18, superpoint, transformer, yolov5n");
}

int main(void)
{
    struct CMUnitTest tests[3 + MODEL_COUNT] = {
        cmocka_unit_test(names_are_listed_in_order),
        cmocka_unit_test(a_file_hides_a_name_but_a_folder_does_not),
        cmocka_unit_test(an_unknown_name_lists_the_known_ones),
    };
    for (int i = 0; i < MODEL_COUNT; i++)
        tests[3 + i] = (struct CMUnitTest){.name = expectations[i].name,
                                           .test_func = every_layer_is_finite_and_varies,
                                           .initial_state = (void *)&expectations[i]};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
