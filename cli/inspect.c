/* lockstep inspect: what a model holds, what it lacks, and the memory that a run needs. */
#include "cli/command.h"

#include "cli/results.h"
#include "conformance/report/escape.h"
#include "conformance/report/json_writer.h"
#include "conformance/survey.h"
#include "conformance/text.h"

#include <inttypes.h>

struct result {
    struct job job;
    struct survey survey;
    struct setup setup;
    struct prediction prediction;
    bool predicted;
    const struct subject *other; /* an engine that is not ours, which was asked to load it */
    lks_error refusal;           /* its answer */
};

/* `planned` is their shapes in the predicted run, or NULL. */
static void print_terminals(FILE *out, const char *title, const struct terminal *terminals,
                            int count, const lks_tensor *planned)
{
    fprintf(out, "%s\n", title);
    for (int i = 0; i < count; i++) {
        print_plain(out, "  %-24s %s", terminals[i].name, type_text(&terminals[i].type).text);
        if (planned && planned[i].rank >= 0)
            fprintf(out, " = %s", tensor_text(&planned[i]).text);
        fputc('\n', out);
    }
}

static void print_prediction(FILE *out, const struct result *r)
{
    const lks_footprint *f = &r->prediction.footprint;
    const struct {
        const char *name;
        size_t bytes;
    } parts[] = {{"inputs", f->inputs},
                 {"outputs", f->outputs},
                 {"packed weights", f->weights},
                 {"working", f->working},
                 {"allocated in all", r->prediction.peak - f->mapped},
                 {"weights used in place", f->mapped},
                 {"peak", r->prediction.peak},
                 {"the reference allocates", r->prediction.reference_peak}};
    fprintf(out, "Memory at %s on %d thread%s\n", inputs_label(r->job.model, r->job.inputs).text,
            r->setup.config.threads, plural(r->setup.config.threads));
    for (int i = 0; i < COUNT_OF(parts); i++)
        fprintf(out, "  %-24s %s\n", parts[i].name, size_text(parts[i].bytes).text);
    if (f->partial)
        fputs("  Some shapes depend on data; only the work before them is counted.\n", out);
}

static void print_result(FILE *out, const struct result *r)
{
    const lks_model *model = r->job.model;
    const struct survey *s = &r->survey;
    print_plain(out, "%s: %d node%s", model->name, model->node_count, plural(model->node_count));
    for (int i = 0; i < model->opset_count; i++)
        print_plain(out, ", %s %d", model->opsets[i].domain[0] ? model->opsets[i].domain : "opset",
                    model->opsets[i].version);
    fputc('\n', out);
    print_terminals(out, "Inputs", model->graph.inputs, model->graph.input_count,
                    r->predicted ? r->job.inputs : nullptr);
    print_terminals(out, "Outputs", model->graph.outputs, model->graph.output_count,
                    r->predicted ? r->job.outputs : nullptr);
    fprintf(out, "Weights\n  %d tensor%s, %" PRId64 " elements: %s stored, %s from seeds\n",
            s->weight_count, plural(s->weight_count), s->parameters,
            size_text(s->stored_bytes).text, size_text(s->seeded_bytes).text);
    fputs("Operators\n", out);
    for (int i = 0; i < s->op_count; i++)
        print_plain(out, "  %-24s %d\n", s->ops[i].name, s->ops[i].count);
    if (s->gap_count)
        fputs("Unsupported\n", out);
    for (int i = 0; i < s->gap_count; i++)
        print_plain(out, "  %s: %d use%s, first '%s'\n", s->gaps[i].what, s->gaps[i].count,
                    plural(s->gaps[i].count), s->gaps[i].first);
    if (r->other)
        print_plain(out, "Engine\n  %s: %s\n", r->other->name,
                    r->refusal.status ? r->refusal.message : "loads it");
    if (r->predicted)
        print_prediction(out, r);
}

static void put_terminals(struct json_writer *w, const char *key, const struct terminal *terminals,
                          int count, const lks_tensor *planned)
{
    json_open(w, key, '[');
    for (int i = 0; i < count; i++) {
        json_open_inline(w, nullptr, '{');
        json_put_text(w, "name", terminals[i].name);
        json_put_text(w, "declared", type_text(&terminals[i].type).text);
        if (planned)
            json_put_shape(w, &planned[i]);
        json_close(w, '}');
    }
    json_close(w, ']');
}

static void put_prediction(struct json_writer *w, const struct prediction *p)
{
    json_open(w, "memory", '{');
    json_put_int(w, "input_bytes", (int64_t)p->footprint.inputs);
    json_put_int(w, "output_bytes", (int64_t)p->footprint.outputs);
    json_put_int(w, "weight_bytes", (int64_t)p->footprint.weights);
    json_put_int(w, "mapped_bytes", (int64_t)p->footprint.mapped);
    json_put_int(w, "working_bytes", (int64_t)p->footprint.working);
    json_put_int(w, "allocated_bytes", (int64_t)(p->peak - p->footprint.mapped));
    json_put_int(w, "peak_bytes", (int64_t)p->peak);
    json_put_int(w, "reference_peak_bytes", (int64_t)p->reference_peak);
    json_put_bool(w, "partial", p->footprint.partial);
    json_close(w, '}');
}

static lks_status write_json(const void *data, FILE *out, lks_error *)
{
    const struct result *r = data;
    const struct graph *graph = &r->job.model->graph;
    const struct survey *s = &r->survey;
    struct json_writer w = json_start(out, "inspect");
    json_put_text(&w, "model", r->job.model->name);
    json_put_int(&w, "nodes", r->job.model->node_count);
    put_terminals(&w, "inputs", graph->inputs, graph->input_count,
                  r->predicted ? r->job.inputs : nullptr);
    put_terminals(&w, "outputs", graph->outputs, graph->output_count,
                  r->predicted ? r->job.outputs : nullptr);
    json_open_inline(&w, "weights", '{');
    json_put_int(&w, "tensors", s->weight_count);
    json_put_int(&w, "elements", s->parameters);
    json_put_int(&w, "stored_bytes", (int64_t)s->stored_bytes);
    json_put_int(&w, "seeded_bytes", (int64_t)s->seeded_bytes);
    json_close(&w, '}');
    json_open(&w, "operators", '{');
    for (int i = 0; i < s->op_count; i++)
        json_put_int(&w, s->ops[i].name, s->ops[i].count);
    json_close(&w, '}');
    json_open(&w, "unsupported", '[');
    for (int i = 0; i < s->gap_count; i++) {
        json_open_inline(&w, nullptr, '{');
        json_put_text(&w, "what", s->gaps[i].what);
        json_put_int(&w, "count", s->gaps[i].count);
        json_put_text(&w, "first", s->gaps[i].first);
        json_close(&w, '}');
    }
    json_close(&w, ']');
    if (r->other) {
        json_put_text(&w, "engine", r->other->name);
        json_put_text(&w, "engine_refusal", r->refusal.status ? r->refusal.message : nullptr);
    }
    if (r->predicted)
        put_prediction(&w, &r->prediction);
    json_close(&w, '}');
    return LKS_OK;
}

/* Another engine tells what it lacks only by trying, and its answer decides the exit status. */
static lks_status ask_engine(const struct subject *subject, struct result *r, lks_error *err)
{
    void *instance;
    r->other = subject;
    r->setup.model = r->job.model;
    if (subject->open(subject, &r->setup, &instance, err) != LKS_OK) {
        r->refusal = *err;
        return error_status(err);
    }
    subject->close(instance);
    return LKS_OK;
}

/* What is known is printed even if the model then proves unsupported or cannot be planned. */
static lks_status inspect(const struct options *options, struct result *r, lks_error *err)
{
    TRY(options_setup(options, &r->setup, err));
    struct input_request request = options_inputs(options, 0);
    TRY(job_open(&r->job, options->arguments.items[0], &request, options->math, err));
    TRY(survey_model(&r->job, &r->survey, err));
    lks_status status =
        options->subject->foreign ? ask_engine(options->subject, r, err) : job_bind(&r->job, err);
    if (status == LKS_OK && !r->other &&
        (options->size_count || options->shapes.count || options->inputs.count ||
         options->max_memory)) {
        status = survey_predict(&r->job, &request, &r->setup, &r->prediction, err);
        r->predicted = status == LKS_OK;
    }
    print_result(command_out(options), r);
    TRY(command_write(options->json, write_json, r, err));
    return status;
}

static int run(const struct options *options)
{
    struct result result = {0};
    lks_error err;
    int status = inspect(options, &result, &err) == LKS_OK ? STATUS_PASSED : command_error(&err);
    job_close(&result.job);
    return status;
}

const struct command inspect_command = {
    "inspect",
    "MODEL",
    "Show a model's inputs, outputs and operators, and all that is unsupported",
    "Reads no weights. With --size, --shape, --input or --max-memory it also plans a\n"
    "run, and predicts its peak memory.\n\n"
    "  lockstep inspect superpoint --size 3840x2160",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = WITH_INPUTS | WITH_ENGINE | WITH(JSON),
    .run = run};
