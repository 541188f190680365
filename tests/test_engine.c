/* The engine's promises to its caller: buffers, budgets, bounded memory, stopping, and threads. */
#include "conformance/builtin.h"
#include "conformance/generator/script.h"
#include "lockstep/ref.h"
#include "model/formats/digest.h"
#include "model/integers.h"
#include "optimized/probe.h"
#include "tests/support/expect.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#define NETWORK                                                                                    \
    "x = f32[1,3,96,160]; a = Relu(Conv(x, const f32[24,3,3,3], pads=[1,1,1,1])); "                \
    "b = MaxPool(a, kernel_shape=[3,3], pads=[1,1,1,1]); "                                         \
    "return Conv(Add(a, b), const f32[2,24,1,1]), Neg(x)"

static lks_error err;

struct fixture {
    lks_model *model;
    const lks_tensor *inputs;
    lks_engine *engine;
    lks_tensor outputs[2];
    struct digest expected;
};

static struct fixture open_script(const char *script, const lks_engine_options *options)
{
    struct specimen specimen;
    lks_ref *ref;
    assert_ok(script_build("test", script, 1, &specimen, &err), err);
    struct fixture f = {specimen.model, specimen.sets[0]};
    assert_ok(lks_ref_create(f.model, 0, &ref, &err), err);
    assert_ok(lks_ref_run(ref, f.inputs, f.outputs, nullptr, &err), err);
    f.expected = tensors_digest(f.outputs, 2);
    tensors_free(f.outputs, 2);
    lks_ref_free(ref);
    assert_ok(lks_engine_create(f.model, options, &f.engine, &err), err);
    return f;
}

static void close_fixture(struct fixture *f)
{
    lks_engine_free(f->engine);
    lks_model_free(f->model);
}

static lks_status run(struct fixture *f, const lks_run_options *options)
{
    return lks_engine_run(f->engine, f->inputs, f->outputs, options, &err);
}

static void expect_right_run(struct fixture *f, const lks_run_options *options)
{
    assert_ok(run(f, options), err);
    assert_string_equal(tensors_digest(f->outputs, 2).text, f->expected.text);
    tensors_free(f->outputs, 2);
}

static void outputs_go_to_the_callers_buffers(void **)
{
    struct fixture f = open_script(NETWORK, nullptr);
    lks_tensor shapes[2] = {0}, blind = tensor_like(f.inputs, LKS_FLOAT32);
    assert_ok(lks_engine_plan(f.engine, &blind, shapes, nullptr, &err), err);
    assert_string_equal(tensor_text(&shapes[0]).text, "float32[1,2,96,160]");
    assert_ok(lks_tensor_allocate(&shapes[0], &err), err);
    f.outputs[0] = tensor_borrow(&shapes[0]);
    f.outputs[0].dims[3]--;
    assert_refused(run(&f, nullptr), err, LKS_INVALID,
                   "the buffer given for it is float32[1,2,96,159]");
    assert_null(f.outputs[1].data);
    f.outputs[0].dims[3]++;
    f.outputs[0].data = (float *)f.inputs->data + 5;
    assert_refused(run(&f, nullptr), err, LKS_INVALID, "overlaps that of 'x'");
    f.outputs[0].data = shapes[0].data;
    assert_ok(run(&f, nullptr), err);
    assert_ptr_equal(f.outputs[0].data, shapes[0].data);
    assert_string_equal(tensors_digest(f.outputs, 2).text, f.expected.text);
    tensors_free(f.outputs, 2);
    tensors_free(shapes, 2);
    close_fixture(&f);
}

static void shapes_that_depend_on_data_are_left_open(void **)
{
    struct fixture f =
        open_script("x = f32[4,5]; return Neg(Cast(NonZero(Abs(x)), to=f32)), Relu(x)", nullptr);
    lks_tensor shapes[2];
    lks_footprint footprint;
    assert_ok(lks_engine_plan(f.engine, f.inputs, shapes, &footprint, &err), err);
    assert_true(footprint.partial);
    assert_int_equal(shapes[0].rank, -1);
    assert_string_equal(tensor_text(&shapes[1]).text, "float32[4,5]");
    expect_right_run(&f, nullptr);
    close_fixture(&f);
}

static void use_budget(struct fixture *f, size_t bytes)
{
    lks_engine_free(f->engine);
    lks_engine_options options = {.threads = 2, .max_memory = bytes};
    assert_ok(lks_engine_create(f->model, &options, &f->engine, &err), err);
}

static size_t budget_named_by_refusal(struct fixture *f)
{
    use_budget(f, 1);
    assert_refused(run(f, nullptr), err, LKS_LIMIT, "needs ");
    return strtoull(strstr(err.message, "needs ") + 6, nullptr, 10);
}

static void a_refusal_names_a_budget_that_is_enough(void **)
{
    struct fixture f = open_script(NETWORK, nullptr);
    size_t least = budget_named_by_refusal(&f);
    assert_in_range(least, 1000, sizeof(float) * 24 * 96 * 160 / 4);
    use_budget(&f, least - 1);
    assert_refused(run(&f, nullptr), err, LKS_LIMIT, "over the budget");
    for (size_t budget = least; budget < 4000000; budget *= 3) {
        use_budget(&f, budget);
        expect_right_run(&f, nullptr);
        assert_in_range(engine_peak_memory(f.engine), 1, budget);
    }
    close_fixture(&f);
}

static void a_named_budget_is_enough_even_if_it_invites_packing(void **)
{
    struct fixture f = open_script("x = Relu(f32[2048,128]); y = MatMul(x, const f32[128,512]); "
                                   "return Mul(y, ReduceMax(y, [0])), Add(x, ReduceMax(y))",
                                   nullptr);
    size_t named = budget_named_by_refusal(&f);
    use_budget(&f, named);
    expect_right_run(&f, nullptr);
    assert_in_range(engine_peak_memory(f.engine), 1, named);
    close_fixture(&f);
}

static void working_memory_is_bounded_at_any_resolution(void **)
{
    static const int64_t sizes[][2] = {{480, 640}, {1080, 1920}, {4320, 7680}};
    for (int variant = 0; variant < 4; variant++) {
        lks_model *model;
        lks_engine *engine;
        assert_ok(builtin_load(variant % 2 ? "espcn" : "superpoint", &model, &err), err);
        assert_ok(lks_model_set_math(model, variant / 2 ? LKS_MATH_FAST : LKS_MATH_PRECISE, &err),
                  err);
        assert_ok(lks_engine_create(model, &(lks_engine_options){2}, &engine, &err), err);
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            lks_tensor image = {
                LKS_FLOAT32,
                4,
                {1, lks_model_input_type(model, 0)->dims[1], sizes[i][0], sizes[i][1]}};
            lks_footprint footprint;
            assert_ok(lks_engine_plan(engine, &image, nullptr, &footprint, &err), err);
            assert_in_range(footprint.working, 1, 64000000);
        }
        lks_engine_free(engine);
        lks_model_free(model);
    }
}

static void memory_is_flat_as_sizes_change(void **)
{
    struct fixture f =
        open_script("x = f32[1,4,40|9,50|8]; k = Sigmoid(ConstantOfShape(Shape(x))); "
                    "return Conv(Mul(x, k), const f32[9,4,3,3]), Shape(x)",
                    &(lks_engine_options){2});
    lks_tensor part = tensor_borrow(f.inputs);
    size_t peak = 0;
    for (int i = 0; i < 600; i++) {
        part.dims[2] = 40 - i % 31;
        part.dims[3] = 50 - i % 37;
        assert_ok(lks_engine_run(f.engine, &part, f.outputs, nullptr, &err), err);
        tensors_free(f.outputs, 2);
        peak = i == 0 ? engine_peak_memory(f.engine) : peak;
    }
    assert_in_range(engine_peak_memory(f.engine), peak, 2 * peak);
    expect_right_run(&f, nullptr);
    close_fixture(&f);
}

struct follower {
    pthread_t caller;
    lks_stop stop;
    double last, stop_at;
    int calls;
    bool disorderly;
};

static void observe(void *user, double fraction)
{
    struct follower *o = user;
    o->disorderly |= !pthread_equal(pthread_self(), o->caller) || fraction <= o->last;
    o->last = fraction;
    o->calls++;
    if (fraction >= o->stop_at)
        lks_stop_request(&o->stop);
}

static void a_run_can_be_followed_and_stopped(void **)
{
    struct fixture f = open_script(NETWORK, &(lks_engine_options){3});
    struct follower o = {pthread_self(), .stop_at = 0.2};
    lks_run_options options = {&o.stop, .progress = observe, .user = &o};
    assert_refused(run(&f, &options), err, LKS_CANCELLED, "cancelled");
    assert_true(o.last < 1 && !f.outputs[0].data && !f.outputs[1].data);
    assert_refused(run(&f, &(lks_run_options){.timeout_ms = 1e-6}), err, LKS_CANCELLED, "deadline");
    o = (struct follower){pthread_self(), .stop_at = 2};
    expect_right_run(&f, &options);
    assert_true(o.last == 1 && o.calls > 2 && !o.disorderly);
    close_fixture(&f);
}

#ifdef __linux__
/* This process's threads with that scheduling policy. */
static int count_threads(int policy)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        count += task->d_name[0] != '.' &&
                 sched_getscheduler((int)strtol(task->d_name, nullptr, 10)) == policy;
    if (tasks)
        closedir(tasks);
    return count;
}

static void only_workers_go_to_the_background(void **)
{
    int policy = sched_getscheduler(0), cpu = sched_getcpu(), before = count_threads(policy);
    struct fixture f = open_script(NETWORK, &(lks_engine_options){1});
    expect_right_run(&f, nullptr);
    assert_in_range(count_threads(policy), 1, before);
    close_fixture(&f);

    cpu_set_t mask, after;
    sched_getaffinity(0, sizeof mask, &mask);
    f = open_script("x = f32[9,9]; return Neg(x), Abs(x)",
                    &(lks_engine_options){.background = true, .cpus = &cpu, .cpu_count = 1});
    struct follower o = {pthread_self(), .stop_at = 2};
    expect_right_run(&f, &(lks_run_options){.progress = observe, .user = &o});
    sched_getaffinity(0, sizeof after, &after);
    assert_int_equal(count_threads(SCHED_IDLE), 1);
    assert_true(sched_getscheduler(0) == policy && CPU_EQUAL(&mask, &after));
    assert_true(o.last == 1 && !o.disorderly);
    close_fixture(&f);
}
#endif

static void bad_options_are_named(void **)
{
    struct fixture f = open_script("x = f32[2]; return Neg(x), Abs(x)", nullptr);
    lks_engine *engine;
    assert_refused(lks_engine_create(f.model, &(lks_engine_options){-1}, &engine, &err), err,
                   LKS_INVALID, "-1 threads");
    assert_refused(lks_engine_create(f.model, &(lks_engine_options){.isa = "mmx"}, &engine, &err),
                   err, LKS_UNSUPPORTED, "portable");
    assert_refused(lks_engine_create(f.model, &(lks_engine_options){.cpu_count = 1}, &engine, &err),
                   err, LKS_INVALID, "cpus");
    assert_null(engine);
    close_fixture(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_go_to_the_callers_buffers),
        cmocka_unit_test(shapes_that_depend_on_data_are_left_open),
        cmocka_unit_test(a_refusal_names_a_budget_that_is_enough),
        cmocka_unit_test(a_named_budget_is_enough_even_if_it_invites_packing),
        cmocka_unit_test(working_memory_is_bounded_at_any_resolution),
        cmocka_unit_test(memory_is_flat_as_sizes_change),
        cmocka_unit_test(a_run_can_be_followed_and_stopped),
#ifdef __linux__
        cmocka_unit_test(only_workers_go_to_the_background),
#endif
        cmocka_unit_test(bad_options_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
