/* PyTorch's own files, against the outputs that PyTorch gave when tests/pytorch made them. */
#include "lockstep/ref.h"
#include "model/files/load.h"
#include "model/pytorch/archive.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

#include <math.h>
#include <stdlib.h>

#define MAX_OUTPUTS 32
/* Each output is a few dozen roundings of numbers near 1. */
#define TOLERANCE 1e-5

static char folder[PATH_MAX];

static const char *path_of(const char *name, const char *form)
{
    static char path[PATH_MAX];
    lks_error err;
    assert_ok(path_format(path, &err, "%s/%s%s", folder, name, form), err);
    return path;
}

/* `index` is -1 for the input. False if the family has no such array. */
static bool stored_array(const char *family, int run, int index, lks_tensor *array)
{
    struct arena arena = {0};
    struct archive archive = {.scratch = &arena, .kept = &arena};
    struct mapped_file content;
    lks_error err;
    char member[32];
    snprintf(member, sizeof member, index < 0 ? "%d.x.npy" : "%d.%d.npy", run, index);
    assert_ok(file_map(path_of(family, ".npz"), &archive.file, &err), err);
    assert_ok(archive_open(&archive, &err), err);
    bool found = archive_has(&archive, member);
    if (found) {
        assert_ok(archive_read(&archive, member, &content, &err), err);
        assert_ok(tensor_parse(content.bytes, content.size, nullptr, array, &err), err);
    }
    archive_close(&archive);
    file_unmap(&archive.file);
    arena_free(&arena);
    return found;
}

static bool is_close(const char *label, int index, const lks_tensor *got, const lks_tensor *wanted)
{
    if (got->dtype != wanted->dtype || !tensor_same_shape(got, wanted)) {
        print_error("%s output %d is %s, not %s\n", label, index, tensor_text(got).text,
                    tensor_text(wanted).text);
        return false;
    }
    for (int64_t i = 0; i < tensor_count(got); i++) {
        double x = tensor_double(got, i), y = tensor_double(wanted, i);
        if (!(fabs(x - y) <= (dtype_is_float(got->dtype) ? TOLERANCE * (1 + fabs(y)) : 0))) {
            print_error("%s output %d has %g at %d, not %g\n", label, index, x, (int)i, y);
            return false;
        }
    }
    return true;
}

static lks_status give_example(const void *input, struct arena *arena, struct examples *examples,
                               lks_error *err)
{
    TRY(ARENA_NEW(arena, examples->inputs, examples->count = 1, err));
    examples->inputs[0].shape = *(const lks_tensor *)input;
    return LKS_OK;
}

static bool run_agrees(const lks_model *model, const char *family, int run)
{
    lks_tensor x, got[MAX_OUTPUTS] = {0}, wanted = {0};
    lks_ref *ref = nullptr;
    lks_error err;
    int count = lks_model_output_count(model);
    assert_true(stored_array(family, run, -1, &x));
    assert_in_range(count, 1, MAX_OUTPUTS);
    assert_false(stored_array(family, run, count, &wanted));
    bool ran = lks_ref_create(model, 0, &ref, &err) == LKS_OK &&
               lks_ref_run(ref, &x, got, nullptr, &err) == LKS_OK;
    bool agrees = ran;
    if (!ran)
        print_error("%s: %s\n", model->name, err.message);
    for (int i = 0; ran && i < count; i++) {
        assert_true(stored_array(family, run, i, &wanted));
        agrees &= is_close(path_name(model->name), i, &got[i], &wanted);
        lks_tensor_free(&wanted);
    }
    tensors_free(got, count);
    lks_tensor_free(&x);
    lks_ref_free(ref);
    return agrees;
}

/* The file is read for the first run's input, and must hold for the other's too. */
static bool file_agrees(const char *family, const char *form, int runs)
{
    lks_model *model;
    lks_tensor x;
    lks_error err;
    assert_true(stored_array(family, 0, -1, &x));
    lks_status status = model_load_for(path_of(family, form),
                                       (struct example_source){give_example, &x}, &model, &err);
    bool agrees = status == LKS_OK;
    if (!agrees)
        print_error("%s\n", err.message);
    for (int run = 0; status == LKS_OK && run < runs; run++)
        agrees &= run_agrees(model, family, run);
    lks_model_free(model);
    lks_tensor_free(&x);
    return agrees;
}

static void each_form_of_each_family_agrees_with_pytorch(void **)
{
    /* torch.export fixes a size of two of them, so their programs take only the first input. */
    static const struct {
        const char *name;
        int exported_runs;
    } families[] = {{"arithmetic", 2}, {"views", 1},     {"writes", 2},     {"windows", 2},
                    {"statistics", 2}, {"sequences", 1}, {"composites", 2}, {"rarities", 2}};
    int wrong = !file_agrees("control", ".scripted.ptl", 2);
    wrong += !file_agrees("control", ".zip64.ptl", 2);
    wrong += !file_agrees("choices", ".scripted.ptl", 2);
    wrong += !file_agrees("packed", ".scripted.ptl", 2);
    wrong += !file_agrees("language", ".scripted.ptl", 2);
    wrong += !file_agrees("selections", ".scripted.ptl", 2);
    wrong += !file_agrees("selections", ".exported.pt2", 1);
    wrong += !file_agrees("reals", ".scripted.ptl", 2);
    wrong += !file_agrees("blocks", ".exported.pt2", 1);
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        wrong += !file_agrees(families[i].name, ".exported.pt2", families[i].exported_runs);
        wrong += !file_agrees(families[i].name, ".scripted.ptl", 2);
        /* These two keep some sizes of the sample as constants. */
        wrong += !file_agrees(families[i].name, ".core.pt2", 1);
        wrong += !file_agrees(families[i].name, ".traced.ptl", 1);
    }
    assert_int_equal(wrong, 0);
}

static void weights_stay_in_the_file(void **)
{
    for (int i = 0; i < 2; i++) {
        lks_model *model;
        lks_error err;
        assert_ok(
            lks_model_load(path_of("windows", i ? ".traced.ptl" : ".exported.pt2"), &model, &err),
            err);
        int found = 0;
        for (int w = 0; w < model->graph.weight_count; w++) {
            const struct weight *weight = &model->graph.weights[w];
            if (strcmp(weight->name, "conv.weight") != 0 &&
                strcmp(weight->name, "same.weight") != 0)
                continue;
            assert_in_range((uintptr_t)weight->bytes - (uintptr_t)model->sources[0].bytes, 1,
                            model->sources[0].size);
            found++;
        }
        assert_int_equal(found, 2);
        lks_model_free(model);
    }
}

static void undeclared_inputs_are_worked_out(void **)
{
    shell_expect(0, "float32[?,2,?,?]", "lockstep inspect '%s'", path_of("windows", ".traced.ptl"));
    shell_expect(0, "int64[?,?]", "lockstep inspect '%s'", path_of("sequences", ".traced.ptl"));
    shell_expect(0, "float32[?,?,?]", "lockstep inspect '%s' --shape x=2x2x4",
                 path_of("arithmetic", ".traced.ptl"));
    shell_expect(0, "bright", "lockstep inspect '%s'", path_of("control", ".scripted.ptl"));
}

static void sizes_that_the_graph_does_not_hold_for_are_refused(void **)
{
    const char *path = path_of("control", ".scripted.ptl");
    shell_expect(0, "joined", "lockstep run '%s' --size 4x8 --output out", path);
    shell_expect(2, "too tall", "lockstep run '%s' --size 200x100 --output out", path);
    shell_expect(2, "another path", "lockstep check '%s' --size 8x4,4x8", path);
    shell_expect(0, "float32[1,11,18]",
                 "lockstep run '%s' --input '%s/../../../fuzz/corpus/picture/good-palette.png'",
                 path, folder);
    path = path_of("even", ".pt2");
    shell_expect(0, "output", "lockstep run '%s' --shape x=2x2x10x5 --output out", path);
    shell_expect(2, "being 2*s", "lockstep run '%s' --shape x=2x2x9x5 --output out", path);
    shell_expect(2, "at most 50", "lockstep run '%s' --shape x=2x2x102x5 --output out", path);
}

static void what_cannot_be_represented_is_refused(void **)
{
    for (int i = 0; i < 2; i++) {
        const char *form = i ? ".ptl" : ".pt2";
        shell_expect(3, "aten::lgamma: 1 use", "lockstep inspect '%s'", path_of("missing", form));
        shell_expect(3, "aten::digamma: 1 use", "lockstep inspect '%s'", path_of("missing", form));
        shell_expect(3, "aten::lgamma", "lockstep convert '%s' m.onnx", path_of("missing", form));
        shell_expect(3, "the input 'x'", "lockstep inspect '%s'", path_of("writes_input", form));
        shell_expect(3, "'total'", "lockstep inspect '%s'", path_of("writes_buffer", form));
        shell_expect(3, "strides", "lockstep inspect '%s' --shape x=2x2x4x5",
                     path_of("writes_perhaps", form));
        shell_expect(3, "call eval()", "lockstep inspect '%s'", path_of("training", form));
    }
    shell_expect(3, "write in place", "lockstep inspect '%s'", path_of("writes_einsum", ".pt2"));
    shell_expect(3, "antialias with", "lockstep inspect '%s'", path_of("antialias", ".pt2"));
}

static void other_files_are_named_by_their_content(void **)
{
    shell_expect(2, "state dict", "lockstep inspect '%s'", path_of("state_dict", ".pt"));
    shell_expect(2, "_save_for_lite_interpreter", "lockstep inspect '%s'",
                 path_of("torchscript", ".pt"));
    shell_expect(2, ".npz", "lockstep inspect '%s'", path_of("views", ".npz"));
    shell_expect(2, "--engine executorch", "printf '1234ET12....' >m && lockstep inspect m");
    shell_expect(2, "cut short", "head -c 900 '%s' >m && lockstep inspect m",
                 path_of("even", ".pt2"));
    shell_expect(0, "Conv", "cp '%s' 'a b.onnx' && lockstep inspect 'a b.onnx'",
                 path_of("even", ".pt2"));
}

static void the_commands_take_both_formats(void **)
{
    for (int i = 0; i < 2; i++) {
        const char *path = path_of("writes", i ? ".scripted.ptl" : ".exported.pt2");
        shell_expect(0, " 0 failed", "lockstep check '%s' --shape x=2x2x4x6 --threads 1,3", path);
        shell_expect(0, " 0 failed",
                     "lockstep golden record '%s' --shape x=2x2x4x6 --output g%d && "
                     "lockstep golden verify g%d",
                     path, i, i);
        shell_expect(0, "", "lockstep convert '%s' m%d.onnx --shape x=2x2x4x6", path, i);
        lks_model *model;
        lks_error err;
        assert_ok(lks_model_load(i ? "m1.onnx" : "m0.onnx", &model, &err), err);
        assert_true(run_agrees(model, "writes", 1));
        lks_model_free(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_each_family_agrees_with_pytorch),
        cmocka_unit_test(weights_stay_in_the_file),
        cmocka_unit_test(undeclared_inputs_are_worked_out),
        cmocka_unit_test(sizes_that_the_graph_does_not_hold_for_are_refused),
        cmocka_unit_test(what_cannot_be_represented_is_refused),
        cmocka_unit_test(other_files_are_named_by_their_content),
        cmocka_unit_test(the_commands_take_both_formats),
    };
    if (!realpath("tests/pytorch/fixtures", folder))
        return 1;
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
