#include "conformance/bench.h"

#include "conformance/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct bench {
    struct job *job;
    const struct bench_request *request;
    struct bench_result *result;
    void *instance;
    lks_error *err;
};

/* After the first run the outputs are the caller's, but for sequences, which cannot be. */
static lks_status run_once(const struct bench *b, const lks_stop *stop, lks_error *err)
{
    lks_tensor *outputs = b->job->outputs;
    for (int i = 0; i < b->job->model->graph.output_count; i++)
        if (outputs[i].kind != LKS_TENSOR)
            lks_tensor_free(&outputs[i]);
    return b->request->subject->run(b->instance, b->job->inputs, outputs, NO_POISON,
                                    &(lks_run_options){.stop = stop}, err);
}

static lks_status timed_run(const struct bench *b, double *ms)
{
    double start = system_now_ms();
    TRY(run_once(b, b->request->stop, b->err));
    const struct subject *subject = b->request->subject;
    *ms = subject->usage ? subject->usage(b->instance).run_ms : system_now_ms() - start;
    return LKS_OK;
}

static void announce(const struct bench *b, const char *stage, int done, int total)
{
    if (b->request->progress)
        b->request->progress(stage, done, total);
}

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double sort_for_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static lks_status time_runs(const struct bench *b)
{
    struct bench_result *r = b->result;
    announce(b, "first run", 0, 1);
    TRY(timed_run(b, &r->first_ms));
    r->runs = b->request->runs ? b->request->runs : (int)fmax(3, fmin(200, 1000 / r->first_ms));
    double *sorted;
    TRY(ARENA_NEW(&b->job->arena, r->run_ms, r->runs, b->err));
    TRY(ARENA_NEW(&b->job->arena, sorted, r->runs, b->err));
    for (int i = 0; i < r->runs; i++) {
        announce(b, "run", i, r->runs);
        TRY(timed_run(b, &r->run_ms[i]));
    }
    r->idle_cpu_ms = subject_idle_cpu_ms(b->request->subject, b->instance, BENCH_IDLE_MS);
    memcpy(sorted, r->run_ms, (size_t)r->runs * sizeof *sorted);
    r->median_ms = sort_for_median(sorted, r->runs);
    r->min_ms = sorted[0];
    r->max_ms = sorted[r->runs - 1];
    if (b->request->subject->peak_memory)
        r->engine_memory = b->request->subject->peak_memory(b->instance);
    r->process_memory = b->request->subject->usage ? r->engine_memory : system_peak_memory();
    return LKS_OK;
}

/* A thread that runs the model again and again until it is stopped. */
struct runner {
    const struct bench *bench;
    pthread_t thread;
    lks_stop stop;
    int runs;
    double ended_ms;
    lks_error err;
};

static void *run_until_stopped(void *argument)
{
    struct runner *runner = argument;
    while (run_once(runner->bench, &runner->stop, &runner->err) == LKS_OK)
        runner->runs++;
    runner->ended_ms = system_now_ms();
    return nullptr;
}

static lks_status runner_start(struct runner *runner, const struct bench *b)
{
    *runner = (struct runner){.bench = b};
    int code = pthread_create(&runner->thread, nullptr, run_until_stopped, runner);
    return code ? FAIL(b->err, LKS_RESOURCES, "cannot start a thread: %s", strerror(code)) : LKS_OK;
}

static lks_status runner_stop(struct runner *runner, double *cancel_ms)
{
    double requested = system_now_ms();
    lks_stop_request(&runner->stop);
    pthread_join(runner->thread, nullptr);
    *cancel_ms = runner->ended_ms - requested;
    if (runner->err.status == LKS_CANCELLED)
        return LKS_OK;
    *runner->bench->err = runner->err;
    return runner->err.status;
}

static lks_status time_cancel(const struct bench *b)
{
    struct runner runner;
    announce(b, "cancelling", 0, 1);
    TRY(runner_start(&runner, b));
    sleep_ms(fmax(1, fmin(b->result->median_ms / 2, 500)));
    return runner_stop(&runner, &b->result->cancel_ms);
}

static double thread_cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A frame is late if its work ends after the next should start. That one then starts at once. */
static lks_status run_frames(const struct bench *b)
{
    struct bench_result *r = b->result;
    const double period = 1000.0 / FRAME_RATE;
    struct watch watch = watch_start(&(lks_run_options){.stop = b->request->stop});
    struct runner runner;
    TRY(runner_start(&runner, b));
    double start = system_now_ms(), cancel_ms;
    for (int frame = 0; frame < b->request->frames && !watch_fired(&watch); frame++) {
        announce(b, "frame", frame, b->request->frames);
        double done = thread_cpu_ms() + FRAME_WORK_MS;
        while (thread_cpu_ms() < done)
            continue;
        double took = system_now_ms() - start;
        r->late_frames += took > period;
        r->worst_frame_ms = fmax(r->worst_frame_ms, took);
        sleep_ms(period - took);
        start += fmax(period, took);
    }
    TRY(runner_stop(&runner, &cancel_ms));
    r->runs_beside_frames = runner.runs;
    return watch_check(&watch, b->err);
}

static lks_status measure(const struct bench *b, double start)
{
    const struct subject *subject = b->request->subject;
    if (subject->plan)
        TRY(subject->plan(b->instance, b->job->inputs, &b->result->footprint, b->err));
    b->result->load_ms = subject->usage ? subject->usage(b->instance).load_ms
                                        : b->job->read_ms + system_now_ms() - start;
    TRY(time_runs(b));
    TRY(time_cancel(b));
    return b->request->frames ? run_frames(b) : LKS_OK;
}

static int slowest_first(const void *a, const void *b)
{
    const struct node_time *x = a, *y = b;
    int order = by_value(&y->report.ms, &x->report.ms);
    return order ? order : x->node->id - y->node->id;
}

static lks_status profile(const struct bench *b)
{
    struct bench_result *r = b->result;
    const struct graph *graph = &b->job->model->graph;
    announce(b, "profiling", 0, 1);
    /* A first run also pays for fresh pages, which matters only if runs are short. */
    for (int i = r->median_ms > 1000; i < 2; i++)
        TRY(run_once(b, b->request->stop, b->err));
    TRY(ARENA_NEW(&b->job->arena, r->profile, graph->node_count, b->err));
    for (int n = 0; n < graph->node_count; n++) {
        struct node_report report = b->request->subject->node_report(b->instance, &graph->nodes[n]);
        if (report.fate != NODE_KERNEL && report.fate != NODE_FALLBACK)
            continue;
        /* The name must outlive the instance. */
        const char *kernel = report.fate == NODE_FALLBACK ? "reference" : report.kernel;
        if (!(report.kernel = arena_format(&b->job->arena, b->err, "%s", kernel ? kernel : "")))
            return error_status(b->err);
        r->profile[r->profile_count++] = (struct node_time){&graph->nodes[n], report};
        r->profile_ms += report.ms;
        r->fallback_count += report.fate == NODE_FALLBACK;
        r->fallback_ms += report.fate == NODE_FALLBACK ? report.ms : 0;
    }
    qsort(r->profile, (size_t)r->profile_count, sizeof *r->profile, slowest_first);
    return LKS_OK;
}

lks_status bench_measure(struct job *job, const struct bench_request *request,
                         struct bench_result *result, lks_error *err)
{
    *result = (struct bench_result){0};
    struct bench b = {job, request, result, .err = err};
    const struct subject *subject = request->subject;
    struct setup setup = request->setup;
    setup.model = job->model;
    double start = system_now_ms();
    TRY(subject->open(subject, &setup, &b.instance, err));
    lks_status status = measure(&b, start);
    subject->close(b.instance);
    TRY(status);
    if (subject->usage)
        return LKS_OK; /* another process shows no nodes */
    setup.profile = true;
    TRY(subject->open(subject, &setup, &b.instance, err));
    status = profile(&b);
    subject->close(b.instance);
    return status;
}
