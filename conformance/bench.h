/* Measuring an engine on one model: its speed, its memory, and its manners towards the caller. */
#ifndef CONFORMANCE_BENCH_H
#define CONFORMANCE_BENCH_H

#include "conformance/job.h"
#include "conformance/subject.h"

#define FRAME_RATE 60
#define FRAME_WORK_MS 10
#define BENCH_IDLE_MS 100

struct bench_request {
    const struct subject *subject;
    struct setup setup; /* but for the model */
    int runs;           /* 0 fills about a second */
    int frames;         /* of the application loop; 0 is no loop */
    const lks_stop *stop;
    void (*progress)(const char *stage, int done, int total); /* may be NULL */
};

struct node_time {
    const struct node *node;
    struct node_report report;
};

/* Its arrays live as long as the job. */
struct bench_result {
    double load_ms;  /* reading the model, making the engine and planning */
    double first_ms; /* the first run, which the other figures leave out */
    double *run_ms;  /* in the order run */
    int runs;
    double median_ms, min_ms, max_ms;
    lks_footprint footprint;
    size_t engine_memory, process_memory; /* peaks; the first is 0 if the engine cannot tell */
    double idle_cpu_ms;                   /* in the BENCH_IDLE_MS after a run */
    double cancel_ms;                     /* from a request to the run's return */
    struct node_time *profile;            /* slowest first, from runs of their own */
    int profile_count, fallback_count;
    double profile_ms, fallback_ms;
    int late_frames, runs_beside_frames;
    double worst_frame_ms;
};

lks_status bench_measure(struct job *job, const struct bench_request *request,
                         struct bench_result *result, lks_error *err);

/* Sorts at least one value, and gives the median. */
double sort_for_median(double *values, int count);

#endif
