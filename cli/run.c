/* lockstep run: one run, with its outputs written to files. */
#include "cli/command.h"

#include "cli/overwrite.h"
#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/job.h"
#include "conformance/outputs.h"
#include "conformance/report/escape.h"
#include "conformance/report/json_writer.h"
#include "model/file.h"
#include "model/system.h"

struct result {
    const struct options *options;
    struct job job;
    const char **paths; /* NULL without --output */
    struct digest *digests;
    double ms;
};

static void show_progress(void *, double fraction)
{
    progress_show("running, %.0f%%", 100 * fraction);
}

static lks_status compute(struct result *r, struct setup *setup, lks_error *err)
{
    const struct subject *subject = r->options->subject;
    void *instance;
    setup->model = r->job.model;
    TRY(subject->open(subject, setup, &instance, err));
    lks_run_options controls = {.stop = command_stop(), .progress = show_progress};
    double start = system_now_ms();
    lks_status status =
        subject->run(instance, r->job.inputs, r->job.outputs, NO_POISON, &controls, err);
    r->ms = system_now_ms() - start;
    subject->close(instance);
    return status;
}

static lks_status write_json(const void *data, FILE *out, lks_error *)
{
    const struct result *r = data;
    struct json_writer w = json_start(out, "run");
    json_put_text(&w, "model", r->options->arguments.items[0]);
    json_put_text(&w, "engine", r->options->subject->name);
    json_put_text(&w, "math", r->job.model->fast ? "fast" : "precise");
    json_open(&w, "outputs", '[');
    for (int i = 0; i < r->job.model->graph.output_count; i++) {
        json_open_inline(&w, nullptr, '{');
        json_put_text(&w, "name", r->job.model->graph.outputs[i].name);
        json_put_shape(&w, &r->job.outputs[i]);
        json_put_text(&w, "digest", r->digests[i].text);
        json_put_text(&w, "file", r->paths ? r->paths[i] : nullptr);
        json_close(&w, '}');
    }
    json_close(&w, ']');
    json_open(&w, "measurements", '{');
    json_put_measure(&w, "ms", r->ms);
    json_put_int(&w, "peak_resident_bytes", (int64_t)system_peak_memory());
    json_close(&w, '}');
    json_close(&w, '}');
    return LKS_OK;
}

static lks_status prepare_folder(const struct options *options, struct job *job, lks_error *err)
{
    const char **names;
    char path[PATH_MAX];
    TRY(outputs_name_files(job->model, &job->arena, &names, err));
    for (int i = 0; i < job->model->graph.output_count; i++) {
        const lks_type *type = &job->model->graph.outputs[i].type;
        TRY(path_format(path, err, "%s/%s.%s", options->output, names[i],
                        type->sequence ? "pb" : "npy"));
        TRY(overwrite_check(options, path, err));
    }
    return folder_create(options->output, err);
}

static lks_status run_model(struct result *r, lks_error *err)
{
    const struct options *options = r->options;
    struct job *job = &r->job;
    struct input_request request = options_inputs(options, 0);
    struct setup setup;
    TRY(options_setup(options, &setup, err));
    TRY(job_prepare(job, options->arguments.items[0], options->math, &request, err));
    if (options->output)
        TRY(prepare_folder(options, job, err));
    TRY(compute(r, &setup, err));
    if (options->output)
        TRY(outputs_save(job->model, job->outputs, options->output, &job->arena, &r->paths, err));
    const struct graph *graph = &job->model->graph;
    TRY(ARENA_NEW(&job->arena, r->digests, graph->output_count, err));
    for (int i = 0; i < graph->output_count; i++) {
        r->digests[i] = tensor_digest(&job->outputs[i]);
        print_plain(command_out(options), "%s  %s  %s%s%s\n", graph->outputs[i].name,
                    tensor_text(&job->outputs[i]).text, r->digests[i].text, r->paths ? "  " : "",
                    r->paths ? r->paths[i] : "");
    }
    return command_write(options->json, write_json, r, err);
}

static int run(const struct options *options)
{
    struct result result = {options};
    lks_error err;
    int status = run_model(&result, &err) == LKS_OK ? STATUS_PASSED : command_error(&err);
    job_close(&result.job);
    return status;
}

const struct command run_command = {
    "run",
    "MODEL",
    "Run a model once, and write its outputs",
    "Prints each output's shape and digest. With --output DIR, writes DIR/NAME.npy\n"
    "for each. Inputs that are not given are generated from the seed.\n\n"
    "  lockstep run superpoint --input image=photo.png --output results",
    .min_arguments = 1,
    .max_arguments = 1,
    .options =
        WITH_INPUTS | WITH_ENGINE | WITH(OUTPUT) | WITH(CONFIG) | WITH(BACKGROUND) | WITH(JSON),
    .run = run};
