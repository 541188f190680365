#include "conformance/engines/process.h"

#include "conformance/engines/child.h"
#include "conformance/outputs.h"
#include "conformance/text.h"
#include "model/formats/onnx.h"
#include "model/formats/rules.h"
#include "model/system.h"
#include "model/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct process {
    const char *const *words;
    struct child child;
    int starts, loads;
    bool reads_pytorch;
    bool in_step; /* the last reply was read to its end */
};

struct instance {
    const struct subject *subject;
    struct process *process;
    struct setup setup;
    int id, start; /* which start of the process has it loaded */
    struct usage usage;
};

/* `*rest` gets what follows "ok". A refusal is LKS_UNSUPPORTED. */
static lks_status read_answer(struct process *process, struct line *line, const char **rest,
                              lks_error *err)
{
    TRY(channel_read_reply(&process->child.channel, line, err));
    *rest = line->text;
    if (take_word(rest, "ok"))
        return LKS_OK;
    process->in_step = true;
    if (take_word(rest, "refused"))
        return FAIL(err, LKS_UNSUPPORTED, "the engine refuses: %s", *rest);
    if (take_word(rest, "error"))
        return FAIL(err, LKS_INVALID, "%s", *rest);
    process->in_step = false;
    return FAIL(err, LKS_INVALID, "expected ok, refused or error, not '%.80s'", line->text);
}

/* Ends each exchange. One that broke off leaves the process of no further use. */
static lks_status conclude(struct process *process, struct incident *incident, lks_status status,
                           lks_error *err)
{
    struct child *child = &process->child;
    bool broke_off = status != LKS_OK && !process->in_step && child->pid;
    process->in_step = false;
    child->options = nullptr;
    if (!broke_off)
        return status;
    enum fault fault = child->channel.ended ? FAULT_CRASH
                       : child->over_memory ? FAULT_MEMORY
                                            : FAULT_NONE;
    if (fault == FAULT_CRASH)
        child_explain_end(child, err);
    child_stop(child);
    if (fault && incident)
        incident->fault = fault;
    if (fault)
        err->status = status = fault == FAULT_MEMORY && !incident ? LKS_LIMIT : LKS_INVALID;
    return status;
}

static lks_status greet(struct process *process, struct foreign *foreign, lks_error *err)
{
    struct line line;
    const char *rest;
    uint64_t version;
    TRY(channel_write_line(&process->child.channel, err, "hello %d", PROTOCOL_VERSION));
    TRY(read_answer(process, &line, &rest, err));
    if (!take_number(&rest, INT32_MAX, &version) || version != PROTOCOL_VERSION)
        return FAIL(err, LKS_INVALID,
                    "this Lockstep speaks protocol %d, but the engine says '%.80s'",
                    PROTOCOL_VERSION, line.text);
    process->reads_pytorch = take_word(&rest, "pytorch");
    char *description = line.text + (rest - line.text);
    strsep(&description, " ");
    foreign->description[0] = 0;
    TEXT_ADD(foreign->description, "%s", description ? description : "");
    return arithmetic_declare(&foreign->arithmetic, rest, err);
}

static lks_status process_start(const struct subject *subject, lks_error *err)
{
    struct process *process = subject->state;
    if (process->child.pid)
        return LKS_OK;
    process->child.max_memory = system_available_memory() / 2;
    TRY(child_start(&process->child, process->words, err));
    process->starts++;
    lks_status status = conclude(process, nullptr, greet(process, subject->foreign, err), err);
    if (status != LKS_OK)
        child_stop(&process->child);
    return status;
}

static lks_status send_model(struct instance *instance, const struct source *sources, int count,
                             lks_error *err)
{
    struct channel *channel = &instance->process->child.channel;
    struct line line;
    const char *rest;
    instance->id = ++instance->process->loads;
    TRY(channel_write_line(channel, err, "load %d %d %d", instance->id,
                           instance->setup.config.threads, count));
    for (int i = 0; i < count; i++) {
        TRY(channel_write_line(channel, err, "%zu %s", sources[i].size, sources[i].location));
        TRY(channel_write(channel, sources[i].bytes, sources[i].size, err));
    }
    TRY(read_answer(instance->process, &line, &rest, err));
    instance->usage.load_ms = strtod(rest, nullptr);
    instance->start = instance->process->starts;
    return LKS_OK;
}

static lks_status encode(const lks_model *model, char **bytes, size_t *size, lks_error *err)
{
    TRY(check_writable(&model->graph, err));
    FILE *out = open_memstream(bytes, size);
    lks_status status = out ? onnx_write_model(out, model, err) : LKS_OK;
    if (!out || (ferror(out) | fclose(out)))
        return FAIL(err, LKS_RESOURCES, "out of memory for the model as ONNX");
    if (status == LKS_OK && *size > ONNX_MAX_BYTES)
        return FAIL(err, LKS_LIMIT, "as one ONNX file the model would be over 2 GB");
    return status;
}

/* A file that the engine can read goes as it is, so that the engine's reader is tested too. */
static lks_status load(struct instance *instance, lks_error *err)
{
    struct process *process = instance->process;
    const lks_model *model = instance->setup.model;
    struct source encoded = {SOURCE_MODEL};
    char *bytes = nullptr;
    TRY(process_start(instance->subject, err));
    if (instance->setup.max_memory)
        process->child.max_memory = instance->setup.max_memory;
    bool as_read = model->source_count && (process->reads_pytorch ||
                                           strcmp(model->sources[0].location, SOURCE_MODEL) == 0);
    lks_status status = as_read ? LKS_OK : encode(model, &bytes, &encoded.size, err);
    encoded.bytes = bytes;
    if (status == LKS_OK)
        status = conclude(process, instance->setup.incident,
                          as_read ? send_model(instance, model->sources, model->source_count, err)
                                  : send_model(instance, &encoded, 1, err),
                          err);
    free(bytes);
    return status;
}

static bool is_loaded(const struct instance *instance)
{
    return instance->process->child.pid && instance->start == instance->process->starts;
}

static lks_status process_open(const struct subject *subject, const struct setup *setup,
                               void **opened, lks_error *err)
{
    struct instance *instance = memory_alloc(nullptr, 1, sizeof *instance, err);
    if (!instance)
        return error_status(err);
    *instance = (struct instance){subject, subject->state, *setup};
    lks_status status = load(instance, err);
    if (status == LKS_OK)
        *opened = instance;
    else
        memory_free(instance);
    return status;
}

static lks_status exchange_run(struct instance *instance, const lks_tensor *inputs,
                               const lks_tensor *forms, int poison, lks_tensor *results,
                               lks_error *err)
{
    const struct graph *graph = &instance->setup.model->graph;
    struct channel *channel = &instance->process->child.channel;
    struct line line;
    const char *rest;
    TRY(channel_write_line(channel, err, "run %d %d %d %d", instance->id, poison,
                           graph->input_count, graph->output_count));
    for (int i = 0; i < graph->input_count; i++) {
        TRY(channel_write_line(channel, err, "%s", graph->inputs[i].name));
        TRY(channel_write_value(channel, &inputs[i], true, err));
    }
    for (int o = 0; o < graph->output_count; o++) {
        TRY(channel_write_line(channel, err, "%s", graph->outputs[o].name));
        TRY(channel_write_value(channel, &forms[o], false, err));
    }
    TRY(read_answer(instance->process, &line, &rest, err));
    instance->usage.run_ms = strtod(rest, nullptr);
    for (int o = 0; o < graph->output_count; o++)
        TRY(channel_read_value(channel, true, &results[o], err));
    TRY(channel_read_line(channel, &line, err));
    if (strcmp(line.text, "end") != 0)
        return FAIL(
            err, LKS_INVALID,
            "its outputs do not end where their shapes say; it may have printed among them");
    return LKS_OK;
}

static lks_status exchange_usage(struct process *process, struct usage *usage, lks_error *err)
{
    struct line line;
    const char *rest;
    char *after;
    TRY(channel_write_line(&process->child.channel, err, "usage"));
    TRY(read_answer(process, &line, &rest, err));
    usage->cpu_ms = strtod(rest, &after);
    usage->peak_memory = strtoull(after, nullptr, 10);
    return LKS_OK;
}

/* An engine that will not say keeps the figures that it last gave. */
static struct usage process_usage(void *opened)
{
    struct instance *instance = opened;
    lks_error err;
    if (is_loaded(instance))
        conclude(instance->process, nullptr,
                 exchange_usage(instance->process, &instance->usage, &err), &err);
    return instance->usage;
}

/* A peak never falls, so the next case needs a new process. */
static lks_status check_peak(struct instance *instance, lks_error *err)
{
    size_t budget = instance->setup.max_memory;
    if (!budget || process_usage(instance).peak_memory <= budget)
        return LKS_OK;
    instance->process->child.over_memory = true;
    return FAIL(err, LKS_LIMIT, "the engine took %s of memory, over the budget of %s",
                size_text(instance->usage.peak_memory).text, size_text(budget).text);
}

static lks_status process_run(void *opened, const lks_tensor *inputs, lks_tensor *outputs,
                              int poison, const lks_run_options *options, lks_error *err)
{
    struct instance *instance = opened;
    int count = instance->setup.model->graph.output_count;
    struct watch watch = watch_start(options);
    struct arena arena = {0};
    lks_tensor *results;
    TRY(watch_check(&watch, err));
    if (!is_loaded(instance))
        TRY(load(instance, err));
    TRY(ARENA_NEW(&arena, results, count, err));
    instance->process->child.options = options;
    lks_status status = exchange_run(instance, inputs, outputs, poison, results, err);
    if (status == LKS_OK)
        status = check_peak(instance, err);
    status = conclude(instance->process, instance->setup.incident, status, err);
    if (status == LKS_OK)
        outputs_replace(results, outputs, count);
    tensors_free(results, count);
    arena_free(&arena);
    return status;
}

static void process_close(void *opened)
{
    struct instance *instance = opened;
    struct process *process = instance->process;
    struct line line;
    const char *rest;
    lks_error err;
    if (is_loaded(instance)) {
        lks_status status =
            channel_write_line(&process->child.channel, &err, "free %d", instance->id);
        conclude(process, nullptr, status ? status : read_answer(process, &line, &rest, &err),
                 &err);
    }
    memory_free(instance);
}

/* The last borrower may have ended it, which any request shows. */
static lks_status process_lend(const struct subject *subject, const lks_run_options *options,
                               lks_error *err)
{
    struct process *process = subject->state;
    process->child.options = options;
    if (process->child.pid)
        conclude(process, nullptr, exchange_usage(process, &(struct usage){0}, err), err);
    process->child.options = options;
    lks_status status = process_start(subject, err);
    process->child.options = nullptr;
    return status;
}

static void process_stop(const struct subject *subject)
{
    child_stop(&((struct process *)subject->state)->child);
}

static struct node_report process_node_report(void *, const struct node *)
{
    return (struct node_report){NODE_KERNEL};
}

static size_t process_peak_memory(void *opened)
{
    return process_usage(opened).peak_memory;
}

lks_status process_subject(const char *const *words, struct arena *arena, struct subject *subject,
                           lks_error *err)
{
    struct process *process;
    TRY(ARENA_NEW(arena, process, 1, err));
    process->words = words;
    subject->state = process;
    subject->foreign->start = process_start;
    subject->foreign->lend = process_lend;
    subject->foreign->stop = process_stop;
    subject->open = process_open;
    subject->run = process_run;
    subject->close = process_close;
    subject->node_report = process_node_report;
    subject->peak_memory = process_peak_memory;
    subject->usage = process_usage;
    return LKS_OK;
}
