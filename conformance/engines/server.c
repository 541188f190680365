#include "conformance/engines/server.h"

#include "conformance/engines/protocol.h"
#include "model/file.h"
#include "model/system.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LOADED 16
#define MAX_VALUES 4000000

struct loaded {
    uint64_t id;
    lks_model *model; /* NULL if the slot is free */
    void *instance;
};

/* A request's own failure is answered. Only one of the stream ends the service. */
struct service {
    const struct server *server;
    struct channel channel;
    struct loaded models[MAX_LOADED];
    lks_error *err;
};

static lks_status garbled(const struct service *s, const char *form)
{
    return FAIL(s->err, LKS_INVALID, "expected a request of the form '%s'", form);
}

static lks_status answer_failure(struct service *s, const lks_error *why)
{
    bool refusal = why->status == LKS_UNSUPPORTED || why->status == LKS_LIMIT;
    return channel_write_line(&s->channel, s->err, REPLY_MARK "%s %s",
                              refusal ? "refused" : "error", why->message);
}

static struct loaded *find_loaded(struct service *s, uint64_t id)
{
    for (int i = 0; i < MAX_LOADED; i++)
        if (s->models[i].model && s->models[i].id == id)
            return &s->models[i];
    return nullptr;
}

static void unload(const struct service *s, struct loaded *loaded)
{
    if (loaded->instance)
        s->server->subject->close(loaded->instance);
    lks_model_free(loaded->model);
    *loaded = (struct loaded){0};
}

static lks_status store_file(const char *folder, const char *name, const void *bytes, size_t size,
                             lks_error *why)
{
    char path[PATH_MAX];
    TRY(path_format(path, why, "/%s/", name));
    if (strstr(path, "/../"))
        return FAIL(why, LKS_UNSUPPORTED, "%s lies outside the model's folder", name);
    TRY(path_format(path, why, "%s/%.*s", folder, (int)(path_name(name) - name), name));
    TRY(folder_create(path, why));
    TRY(path_format(path, why, "%s/%s", folder, name));
    FILE *file = fopen(path, "wb");
    size_t written = file ? fwrite(bytes, 1, size, file) : 0;
    if (!file || fclose(file) != 0 || written != size)
        return FAIL(why, LKS_RESOURCES, "cannot write %s: %s", path, strerror(errno));
    return LKS_OK;
}

/* `first` gets the path of the first file, which is the model. */
static lks_status receive_files(struct service *s, uint64_t count, const char *folder, char *first,
                                lks_error *why)
{
    for (uint64_t i = 0, size; i < count; i++) {
        struct line line;
        const char *name = line.text;
        TRY(channel_read_line(&s->channel, &line, s->err));
        if (!take_number(&name, INT64_MAX, &size) || !*name)
            return garbled(s, "SIZE NAME");
        void *bytes = memory_alloc(nullptr, size, 1, s->err);
        lks_status status =
            bytes ? channel_read(&s->channel, bytes, size, s->err) : error_status(s->err);
        if (status == LKS_OK && why->status == LKS_OK &&
            store_file(folder, name, bytes, size, why) == LKS_OK && i == 0)
            path_format(first, why, "%s/%s", folder, name);
        memory_free(bytes);
        TRY(status);
    }
    return LKS_OK;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static lks_status open_model(struct service *s, uint64_t id, int threads, const char *path,
                             lks_error *why)
{
    struct loaded *slot = s->models;
    while (slot->model)
        if (++slot == s->models + MAX_LOADED)
            return FAIL(why, LKS_LIMIT, "%d models are loaded already", MAX_LOADED);
    slot->id = id;
    TRY(s->server->load(path, &slot->model, why));
    struct setup setup = s->server->setup;
    setup.model = slot->model;
    setup.config.threads = threads;
    lks_status status = lks_model_set_math(slot->model, s->server->math, why);
    if (status == LKS_OK)
        status = s->server->subject->open(s->server->subject, &setup, &slot->instance, why);
    if (status != LKS_OK)
        unload(s, slot);
    return status;
}

/* The files are mapped, so they can go as soon as the model is read. */
static lks_status answer_load(struct service *s, const char *text)
{
    uint64_t id, threads, count;
    if (!take_number(&text, UINT64_MAX, &id) || !take_number(&text, LKS_MAX_THREADS, &threads) ||
        !take_number(&text, MAX_VALUES, &count) || !threads || !count)
        return garbled(s, "load ID THREADS FILES");
    char folder[PATH_MAX], path[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    TRY(path_format(folder, s->err, "%s/lockstep-XXXXXX", temporary ? temporary : "/tmp"));
    if (!mkdtemp(folder))
        return FAIL(s->err, LKS_RESOURCES, "cannot make %s: %s; set TMPDIR", folder,
                    strerror(errno));
    lks_error why = {LKS_OK};
    lks_status status = receive_files(s, count, folder, path, &why);
    double start = system_now_ms();
    bool opened = status == LKS_OK && why.status == LKS_OK &&
                  open_model(s, id, (int)threads, path, &why) == LKS_OK;
    double ms = system_now_ms() - start;
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    TRY(status);
    return opened ? channel_write_line(&s->channel, s->err, REPLY_MARK "ok %.6f", ms)
                  : answer_failure(s, &why);
}

/* The values of a run: its inputs, then the forms of its outputs. */
struct request {
    struct arena arena;
    uint64_t id, input_count, output_count;
    int poison;
    lks_tensor *values;
};

static lks_status read_request(struct service *s, const char *text, struct request *r)
{
    uint64_t poison = 0;
    bool valid = take_number(&text, UINT64_MAX, &r->id);
    bool plain = valid && take_word(&text, "-1");
    if (!valid || !(plain || take_number(&text, UINT8_MAX, &poison)) ||
        !take_number(&text, MAX_VALUES, &r->input_count) ||
        !take_number(&text, MAX_VALUES, &r->output_count))
        return garbled(s, "run ID POISON INPUTS OUTPUTS");
    r->poison = plain ? NO_POISON : (int)poison;
    TRY(ARENA_NEW(&r->arena, r->values, r->input_count + r->output_count, s->err));
    for (uint64_t i = 0; i < r->input_count + r->output_count; i++) {
        struct line name;
        TRY(channel_read_line(&s->channel, &name, s->err));
        TRY(channel_read_value(&s->channel, i < r->input_count, &r->values[i], s->err));
    }
    return LKS_OK;
}

static lks_status run_request(struct service *s, const struct request *r, double *ms,
                              lks_error *why)
{
    const struct loaded *loaded = find_loaded(s, r->id);
    lks_tensor *outputs = r->values + r->input_count;
    if (!loaded)
        return FAIL(why, LKS_INVALID, "no such model is loaded");
    const struct graph *graph = &loaded->model->graph;
    if (r->input_count != (uint64_t)graph->input_count ||
        r->output_count != (uint64_t)graph->output_count)
        return FAIL(why, LKS_INVALID, "the model has %d inputs and %d outputs", graph->input_count,
                    graph->output_count);
    for (int o = 0; o < graph->output_count; o++) {
        if (outputs[o].kind != LKS_TENSOR || r->poison == NO_POISON) {
            outputs[o] = (lks_tensor){0};
            continue;
        }
        TRY(tensor_allocate(&outputs[o], nullptr, why));
        memset(outputs[o].data, r->poison, lks_tensor_bytes(&outputs[o]));
    }
    double start = system_now_ms();
    TRY(s->server->subject->run(loaded->instance, r->values, outputs, r->poison, nullptr, why));
    *ms = system_now_ms() - start;
    return LKS_OK;
}

static lks_status answer_run(struct service *s, const char *text, struct request *r)
{
    lks_error why;
    double ms;
    TRY(read_request(s, text, r));
    if (run_request(s, r, &ms, &why) != LKS_OK)
        return answer_failure(s, &why);
    TRY(channel_write_line(&s->channel, s->err, REPLY_MARK "ok %.6f", ms));
    for (uint64_t o = 0; o < r->output_count; o++)
        TRY(channel_write_value(&s->channel, &r->values[r->input_count + o], true, s->err));
    return channel_write_line(&s->channel, s->err, "end");
}

static lks_status answer(struct service *s, const char *text)
{
    uint64_t id;
    if (take_word(&text, "hello"))
        return channel_write_line(&s->channel, s->err, REPLY_MARK "ok %d %s %s", PROTOCOL_VERSION,
                                  s->server->arithmetic, s->server->description);
    if (take_word(&text, "load"))
        return answer_load(s, text);
    if (take_word(&text, "usage"))
        return channel_write_line(&s->channel, s->err, REPLY_MARK "ok %.6f %zu", system_cpu_ms(),
                                  system_peak_memory());
    if (take_word(&text, "free") && take_number(&text, UINT64_MAX, &id)) {
        if (find_loaded(s, id))
            unload(s, find_loaded(s, id));
        return channel_write_line(&s->channel, s->err, REPLY_MARK "ok");
    }
    if (!take_word(&text, "run"))
        return FAIL(s->err, LKS_INVALID, "expected hello, load, run, usage or free, not '%.80s'",
                    text);
    struct request request = {0};
    lks_status status = answer_run(s, text, &request);
    tensors_free(request.values, (int)(request.input_count + request.output_count));
    arena_free(&request.arena);
    return status;
}

lks_status server_run(const struct server *server, lks_error *err)
{
    struct service s = {server, {STDIN_FILENO, dup(STDOUT_FILENO)}, .err = err};
    dup2(STDERR_FILENO, STDOUT_FILENO);
    lks_status status = LKS_OK;
    for (struct line line; status == LKS_OK && channel_read_line(&s.channel, &line, err) == LKS_OK;)
        status = answer(&s, line.text);
    for (int i = 0; i < MAX_LOADED; i++)
        unload(&s, &s.models[i]);
    close(s.channel.out);
    return status;
}
