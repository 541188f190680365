/* How the engine scales on SuperPoint: with resolution, with spare threads, and over many runs. */
#include "conformance/job.h"
#include "lockstep/engine.h"
#include "model/system.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int ROUNDS = 3;
constexpr int THREAD_PAIRS = 15;
constexpr int SOAK_RUNS = 10000;
/* So many pictures of 640x480 have the pixels of one of 3840x2160. */
constexpr int SMALL_PER_LARGE = 27;

static lks_error err;

static void must(lks_status status)
{
    if (status != LKS_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

struct runner {
    struct job job;
    lks_engine *engine;
};

/* The time of so many runs, into the buffers that the first one made. */
static double time_runs(struct runner *r, int runs)
{
    double start = system_now_ms();
    for (int i = 0; i < runs; i++)
        must(lks_engine_run(r->engine, r->job.inputs, r->job.outputs, nullptr, &err));
    return system_now_ms() - start;
}

static void open_runner(struct runner *r, struct size size, int threads)
{
    must(job_prepare(&r->job, "superpoint", LKS_MATH_PRECISE, &(struct input_request){.size = size},
                     &err));
    must(lks_engine_create(r->job.model, &(lks_engine_options){threads}, &r->engine, &err));
    time_runs(r, 1);
}

static void close_runner(struct runner *r)
{
    lks_engine_free(r->engine);
    job_close(&r->job);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each run of `subject` lies between runs of `base`, and is set against their mean. */
static void compare(const char *what, struct runner *subject, struct runner *base, int base_runs,
                    int rounds)
{
    double ratios[THREAD_PAIRS], before = time_runs(base, base_runs);
    for (int i = 0; i < rounds; i++) {
        double time = time_runs(subject, 1), after = time_runs(base, base_runs);
        ratios[i] = 2 * time / (before + after);
        before = after;
    }
    qsort(ratios, (size_t)rounds, sizeof *ratios, ascending);
    printf("%s: %.3f, from %.3f to %.3f\n", what, ratios[rounds / 2], ratios[0],
           ratios[rounds - 1]);
}

static void soak(void)
{
    struct runner r;
    struct random sizes = {1};
    open_runner(&r, (struct size){40, 40}, 2);
    lks_tensor image = tensor_borrow(r.job.inputs);
    for (int run = 1; run <= SOAK_RUNS; run++) {
        tensors_free(r.job.outputs, r.job.model->graph.output_count);
        image.dims[2] = random_between(&sizes, 8, 40);
        image.dims[3] = random_between(&sizes, 8, 40);
        must(lks_engine_run(r.engine, &image, r.job.outputs, nullptr, &err));
        if (run == 100 || run == 1000 || run == SOAK_RUNS)
            printf("resident after %d runs of changing sizes: %zu KB\n", run,
                   system_resident_memory() >> 10);
    }
    close_runner(&r);
}

int main(void)
{
    struct runner small, crowded, large;
    soak();
    open_runner(&small, (struct size){640, 480}, 2);
    open_runner(&crowded, (struct size){640, 480}, 8);
    compare("time on 8 threads over time on 2", &crowded, &small, 1, THREAD_PAIRS);
    close_runner(&crowded);
    open_runner(&large, (struct size){3840, 2160}, 2);
    compare("time per pixel at 3840x2160 over that at 640x480", &large, &small, SMALL_PER_LARGE,
            ROUNDS);
    close_runner(&large);
    close_runner(&small);
    return 0;
}
