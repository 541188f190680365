#include "tests/support/scripts.h"

#include "conformance/generator/script.h"
#include "conformance/generator/sweep.h"
#include "lockstep/ref.h"
#include "model/formats/digest.h"
#include "model/integers.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

struct script_run run_script(const char *script, const lks_run_options *options)
{
    struct script_run run = {0};
    struct specimen specimen;
    if (script_build("script", script, 1, &specimen, &run.err) != LKS_OK)
        fail_msg("%s\n%s", script, run.err.message);
    run.count = lks_model_output_count(specimen.model);
    assert_in_range(run.count, 1, MAX_SCRIPT_OUTPUTS);
    lks_ref *ref = nullptr;
    run.status = lks_ref_create(specimen.model, 0, &ref, &run.err);
    if (run.status == LKS_OK)
        run.status = lks_ref_run(ref, specimen.sets[0], run.outputs, options, &run.err);
    lks_ref_free(ref);
    lks_model_free(specimen.model);
    return run;
}

static void print_tensor(const char *label, const lks_tensor *t)
{
    print_error("%s %s", label, tensor_text(t).text);
    for (int64_t i = 0; t->kind == LKS_TENSOR && i < min64(tensor_count(t), 64); i++)
        print_error(" %.9g", tensor_double(t, i));
    print_error("\n");
}

static struct script_run run_to_the_end(const char *script)
{
    struct script_run run = run_script(script, nullptr);
    if (run.status != LKS_OK)
        fail_msg("%s\n%s", script, run.err.message);
    return run;
}

static bool same_bits(const lks_tensor *got, const lks_tensor *wanted)
{
    return strcmp(tensor_digest(got).text, tensor_digest(wanted).text) == 0;
}

static bool nearly_same(const lks_tensor *got, const lks_tensor *wanted)
{
    bool near = got->dtype == wanted->dtype && tensor_same_shape(got, wanted);
    for (int64_t i = 0; near && i < tensor_count(got); i++)
        near = fabs(tensor_double(got, i) - tensor_double(wanted, i)) <=
               1e-6 * fmax(1, fabs(tensor_double(wanted, i)));
    return near;
}

static void expect_alike(const char *script, const char *expected,
                         bool (*alike)(const lks_tensor *, const lks_tensor *))
{
    char text[MAX_SCRIPT];
    snprintf(text, sizeof text, "return %s", expected);
    struct script_run got = run_to_the_end(script), wanted = run_to_the_end(text);
    if (got.count != wanted.count)
        fail_msg("%s\nhas %d outputs, not %d", script, got.count, wanted.count);
    for (int i = 0; i < got.count; i++) {
        if (alike(&got.outputs[i], &wanted.outputs[i]))
            continue;
        print_tensor("got     ", &got.outputs[i]);
        print_tensor("expected", &wanted.outputs[i]);
        fail_msg("%s\noutput %d is wrong", script, i);
    }
    tensors_free(got.outputs, got.count);
    tensors_free(wanted.outputs, wanted.count);
}

void expect_outputs(const char *script, const char *expected)
{
    expect_alike(script, expected, same_bits);
}

void expect_near(const char *script, const char *expected)
{
    expect_alike(script, expected, nearly_same);
}

void expect_refusal(const char *script, lks_status status, const char *words)
{
    struct script_run run = run_script(script, nullptr);
    if (run.status != status || !strstr(run.err.message, words))
        fail_msg("%s\ngave status %d and \"%s\", not %d and \"%s\"", script, run.status,
                 run.err.message, status, words);
}
