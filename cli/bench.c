/* lockstep bench: an engine's speed, memory and manners on one model. */
#include "cli/command.h"

#include "cli/bench_steps.h"
#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/bench.h"
#include "conformance/report/escape.h"
#include "conformance/report/json_writer.h"
#include "conformance/text.h"

#define NODES_SHOWN 12

struct result {
    struct job job;
    struct bench_request request;
    struct bench_result bench;
    struct bench_result ours; /* beside a foreign engine */
};

static void show_progress(const char *stage, int done, int total)
{
    if (total > 1)
        progress_show("%s %d of %d", stage, done + 1, total);
    else
        progress_show("%s", stage);
}

static const char *isa_of(const struct result *r)
{
    const char *isa = r->request.setup.config.isa;
    return !r->request.subject->tunable ? nullptr : isa[0] ? isa : lks_engine_isa(0);
}

static void print_profile(FILE *out, const struct bench_result *b)
{
    if (b->profile_ms <= 0)
        return;
    fprintf(out, "fallbacks  %d of %d nodes, %.2f%% of the time\n\n", b->fallback_count,
            b->profile_count, 100 * b->fallback_ms / b->profile_ms);
    fprintf(out, "%10s %6s  %-20s %-16s %s\n", "ms", "share", "operator", "kernel", "node");
    for (int i = 0; i < b->profile_count && i < NODES_SHOWN && b->profile[i].report.ms > 0; i++) {
        const struct node_time *t = &b->profile[i];
        print_plain(out, "%10.3f %5.1f%%  %-20s %-16s %s\n", t->report.ms,
                    100 * t->report.ms / b->profile_ms, t->node->op, t->report.kernel,
                    node_label(t->node));
    }
}

/* A node that our engine fuses into an earlier one has no time of its own. */
static double our_ms(const struct result *r, const struct node *node)
{
    for (int i = 0; i < r->ours.profile_count; i++)
        if (r->ours.profile[i].node == node)
            return r->ours.profile[i].report.ms;
    return 0;
}

static void print_beside_ours(FILE *out, const struct result *r)
{
    const struct bench_result *b = &r->bench;
    double theirs = 0, ours = 0;
    int count = 0;
    fprintf(out, "Lockstep   %.3f ms median, and %.3f ms to load\n", r->ours.median_ms,
            r->ours.load_ms);
    for (const struct node_time *t = b->profile; t < b->profile + b->profile_count; t++) {
        if (t->report.fate != NODE_KERNEL)
            continue;
        if (count == 0)
            fprintf(out, "\n%10s %11s  %-20s %s\n", "plug-in ms", "Lockstep ms", "operator",
                    "node");
        if (count++ < NODES_SHOWN)
            print_plain(out, "%10.3f %11.3f  %-20s %s\n", t->report.ms, our_ms(r, t->node),
                        t->node->op, node_label(t->node));
        theirs += t->report.ms;
        ours += our_ms(r, t->node);
    }
    if (count)
        fprintf(out, "%10.3f %11.3f  in all %d that it takes; the reference runs the other %d\n",
                theirs, ours, count, b->fallback_count);
}

static void print_result(FILE *out, const struct result *r)
{
    const struct bench_result *b = &r->bench;
    int threads = r->request.setup.config.threads;
    print_plain(out, "%s at %s on %s", r->job.model->name,
                inputs_label(r->job.model, r->job.inputs).text, r->request.subject->name);
    if (isa_of(r))
        fprintf(out, ", %d thread%s, %s", threads, plural(threads), isa_of(r));
    fprintf(out, "\nload       %.3f ms, then %.3f ms for the first run\n", b->load_ms, b->first_ms);
    fprintf(out, "run        %.3f ms median of %d, from %.3f to %.3f\n", b->median_ms, b->runs,
            b->min_ms, b->max_ms);
    fprintf(out, "memory     %s resident", size_text(b->process_memory).text);
    if (b->engine_memory && !r->request.subject->foreign)
        fprintf(out, "; the engine holds %s, of which %s is working memory",
                size_text(b->engine_memory).text, size_text(b->footprint.working).text);
    fprintf(out, "\nidle CPU   %.3f ms in the %d ms after a run\n", b->idle_cpu_ms, BENCH_IDLE_MS);
    fprintf(out, "cancel     %.3f ms\n", b->cancel_ms);
    if (r->request.frames)
        fprintf(out, "frames     %d of %d late, the slowest %.1f ms, beside %d run%s\n",
                b->late_frames, r->request.frames, b->worst_frame_ms, b->runs_beside_frames,
                plural(b->runs_beside_frames));
    if (r->request.subject->foreign)
        print_beside_ours(out, r);
    else
        print_profile(out, b);
}

static void put_profile(struct json_writer *w, const struct result *r)
{
    const struct bench_result *b = &r->bench;
    json_put_int(w, "fallback_nodes", b->fallback_count);
    json_put_measure(w, "fallback_share", b->profile_ms > 0 ? b->fallback_ms / b->profile_ms : -1);
    json_open(w, "profile", '[');
    for (int i = 0; i < b->profile_count; i++) {
        json_open_inline(w, nullptr, '{');
        json_put_text(w, "node", node_label(b->profile[i].node));
        json_put_text(w, "op", b->profile[i].node->op);
        json_put_text(w, "kernel", b->profile[i].report.kernel);
        json_put_measure(w, "ms", b->profile[i].report.ms);
        if (r->ours.runs)
            json_put_measure(w, "lockstep_ms", our_ms(r, b->profile[i].node));
        json_close(w, '}');
    }
    json_close(w, ']');
}

static lks_status write_json(const void *data, FILE *out, lks_error *)
{
    const struct result *r = data;
    const struct bench_result *b = &r->bench;
    struct json_writer w = json_start(out, "bench");
    json_put_text(&w, "model", r->job.model->name);
    json_put_text(&w, "size", inputs_label(r->job.model, r->job.inputs).text);
    json_put_text(&w, "engine", r->request.subject->name);
    json_put_text(&w, "math", r->job.model->fast ? "fast" : "precise");
    json_put_int(&w, "threads", r->request.setup.config.threads);
    json_put_text(&w, "isa", isa_of(r));
    json_put_bool(&w, "background", r->request.setup.background);
    json_put_measure(&w, "load_ms", b->load_ms);
    json_put_measure(&w, "first_ms", b->first_ms);
    json_put_measure(&w, "median_ms", b->median_ms);
    json_put_measure(&w, "min_ms", b->min_ms);
    json_put_measure(&w, "max_ms", b->max_ms);
    json_open_inline(&w, "runs_ms", '[');
    for (int i = 0; i < b->runs; i++)
        json_put_measure(&w, nullptr, b->run_ms[i]);
    json_close(&w, ']');
    json_put_int(&w, "peak_resident_bytes", (int64_t)b->process_memory);
    json_put_int(&w, "engine_peak_bytes", (int64_t)b->engine_memory);
    json_put_int(&w, "working_bytes", (int64_t)b->footprint.working);
    json_put_measure(&w, "idle_cpu_ms", b->idle_cpu_ms);
    json_put_measure(&w, "cancel_ms", b->cancel_ms);
    if (r->request.frames) {
        json_put_int(&w, "frames", r->request.frames);
        json_put_int(&w, "late_frames", b->late_frames);
        json_put_measure(&w, "worst_frame_ms", b->worst_frame_ms);
        json_put_int(&w, "runs_beside_frames", b->runs_beside_frames);
    }
    if (r->ours.runs)
        json_put_measure(&w, "lockstep_median_ms", r->ours.median_ms);
    put_profile(&w, r);
    json_close(&w, '}');
    return LKS_OK;
}

static lks_status bench(const struct options *options, struct result *r, lks_error *err)
{
    struct input_request inputs = options_inputs(options, 0);
    TRY(options_setup(options, &r->request.setup, err));
    TRY(job_prepare(&r->job, options->arguments.items[0], options->math, &inputs, err));
    if (options->steps)
        return bench_steps(options, &r->job, &r->request.setup, err);
    TRY(bench_measure(&r->job, &r->request, &r->bench, err));
    struct bench_request ours = r->request;
    ours.subject = &optimized_subject;
    ours.frames = 0;
    if (options->subject->foreign)
        TRY(bench_measure(&r->job, &ours, &r->ours, err));
    print_result(command_out(options), r);
    return command_write(options->json, write_json, r, err);
}

static int run(const struct options *options)
{
    struct result result = {.request = {.subject = options->subject,
                                        .runs = options->runs,
                                        .frames = options->frames,
                                        .stop = command_stop(),
                                        .progress = show_progress}};
    lks_error err;
    int status = bench(options, &result, &err) == LKS_OK ? STATUS_PASSED : command_error(&err);
    job_close(&result.job);
    return status;
}

const struct command bench_command = {
    "bench",
    "MODEL",
    "Measure load time, run times, memory and each node's share",
    "Timed runs write into buffers that the caller owns, with no profiling. With\n"
    "--frames, a loop at 60 Hz with 10 ms of work a frame runs beside the engine.\n\n"
    "  lockstep bench superpoint --size 640x480 --threads 2 --runs 20\n"
    "  lockstep bench superpoint --size 640x480 --frames 600 --background",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = WITH_INPUTS | WITH_ENGINE | WITH(CONFIG) | WITH(STEPS) | WITH(RUNS) | WITH(FRAMES) |
               WITH(BACKGROUND) | WITH(JSON),
    .run = run};
