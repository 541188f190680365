#include "conformance/golden/baseline.h"

#include "conformance/report/json_writer.h"
#include "conformance/text.h"
#include "model/formats/json.h"

#include <inttypes.h>
#include <string.h>

#define VERSION_KEY "lockstep_golden"
#define VERSION 1
#define COMMON_KEYS VERSION_KEY ", math, engine, results, "

/* How one list of marks is spelled. */
struct form {
    const char *key, *detail, *allowed;
};

static const struct form weights_form = {"weights", "", "name, digest"},
                         inputs_form = {"inputs", "shape", "name, shape, file, digest"},
                         outputs_form = {"outputs", "type", "name, type, digest"},
                         nodes_form = {"nodes", "op", "name, op, digest"},
                         cases_form = {"cases", "source", "name, source, digest"},
                         results_form = {"results", "yardsticks", "name, yardsticks, digest"};

static lks_status keep(struct arena *arena, const char *text, size_t length, const char **kept,
                       lks_error *err)
{
    return (*kept = arena_string(arena, text, length, err)) ? LKS_OK : error_status(err);
}

lks_status marks_add(struct marks *marks, struct arena *arena, const char *name, const char *detail,
                     struct digest digest, size_t digits, lks_error *err)
{
    struct mark *mark = ARENA_PUSH(arena, marks->items, marks->count, err);
    if (!mark)
        return error_status(err);
    mark->file = "";
    TRY(keep(arena, name, strlen(name), &mark->name, err));
    TRY(keep(arena, detail, strlen(detail), &mark->detail, err));
    return keep(arena, digest.text, digits, &mark->digest, err);
}

static lks_status read_text(const cJSON *object, const char *key, const char *fallback,
                            struct arena *arena, const char **kept, lks_error *err)
{
    const char *text = "";
    TRY(json_get_string(object, key, fallback, &text, err));
    return keep(arena, text, strlen(text), kept, err);
}

static lks_status read_marks(const cJSON *object, const struct form *form, struct arena *arena,
                             struct marks *marks, lks_error *err)
{
    const cJSON *array, *item;
    TRY(json_get_array(object, form->key, &array, err));
    cJSON_ArrayForEach(item, array)
    {
        struct mark *mark = ARENA_PUSH(arena, marks->items, marks->count, err);
        if (!mark)
            return error_status(err);
        TRY(json_check_keys(item, form->allowed, err));
        TRY(read_text(item, "name", nullptr, arena, &mark->name, err));
        TRY(read_text(item, "digest", nullptr, arena, &mark->digest, err));
        TRY(read_text(item, form->detail, "", arena, &mark->detail, err));
        TRY(read_text(item, "file", "", arena, &mark->file, err));
    }
    return LKS_OK;
}

static lks_status read_size(const cJSON *object, struct size *size, lks_error *err)
{
    const char *text = "";
    int64_t sides[2] = {};
    TRY(json_get_string(object, "size", "", &text, err));
    if (text[0] && (text_dims(text, sides, 2) != 2 || !sides[0] || !sides[1]))
        return FAIL(err, LKS_INVALID, "\"size\" must be a width and a height, such as 640x480");
    *size = (struct size){sides[0], sides[1]};
    return LKS_OK;
}

static lks_status read_run(const cJSON *object, struct arena *arena, struct recording *run,
                           lks_error *err)
{
    const cJSON *seed = cJSON_GetObjectItemCaseSensitive(object, "seed");
    TRY(json_check_keys(object, "name, seed, size, inputs, outputs, nodes", err));
    TRY(read_text(object, "name", nullptr, arena, &run->name, err));
    if (seed)
        TRY(json_element(seed, LKS_UINT64, &run->seed, err));
    TRY(read_size(object, &run->size, err));
    TRY(read_marks(object, &inputs_form, arena, &run->inputs, err));
    TRY(read_marks(object, &outputs_form, arena, &run->outputs, err));
    return read_marks(object, &nodes_form, arena, &run->nodes, err);
}

static lks_status check_version(const cJSON *root, lks_error *err)
{
    const cJSON *version = cJSON_GetObjectItemCaseSensitive(root, VERSION_KEY);
    const char *math = "";
    if (!cJSON_IsNumber(version))
        return FAIL(err, LKS_INVALID, "this is not a baseline: it has no \"" VERSION_KEY "\"");
    if (version->valuedouble != VERSION)
        return FAIL(err, LKS_UNSUPPORTED, "this baseline has format %g, and this Lockstep reads %d",
                    version->valuedouble, VERSION);
    TRY(json_get_string(root, "math", nullptr, &math, err));
    if (strcmp(math, "precise") != 0)
        return FAIL(err, LKS_UNSUPPORTED, "only baselines of precise arithmetic can be verified");
    return LKS_OK;
}

static lks_status read_baseline(const cJSON *root, struct arena *arena, struct baseline *b,
                                lks_error *err)
{
    const cJSON *runs, *run;
    TRY(check_version(root, err));
    TRY(read_text(root, "engine", "", arena, &b->engine, err));
    TRY(read_marks(root, &results_form, arena, &b->results, err));
    if (cJSON_GetObjectItemCaseSensitive(root, "cases")) {
        TRY(json_check_keys(root, COMMON_KEYS "cases", err));
        return read_marks(root, &cases_form, arena, &b->cases, err);
    }
    b->builtin = cJSON_GetObjectItemCaseSensitive(root, "builtin") != nullptr;
    TRY(json_check_keys(root,
                        b->builtin ? COMMON_KEYS "builtin, model_digest, weights, runs"
                                   : COMMON_KEYS "model, model_digest, weights, runs",
                        err));
    TRY(read_text(root, b->builtin ? "builtin" : "model", nullptr, arena, &b->model, err));
    TRY(read_text(root, "model_digest", nullptr, arena, &b->model_digest, err));
    TRY(read_marks(root, &weights_form, arena, &b->weights, err));
    TRY(json_get_array(root, "runs", &runs, err));
    cJSON_ArrayForEach(run, runs)
    {
        struct recording *added = ARENA_PUSH(arena, b->runs, b->run_count, err);
        TRY(added ? read_run(run, arena, added, err) : error_status(err));
    }
    return LKS_OK;
}

lks_status baseline_parse(const void *text, size_t size, struct arena *arena,
                          struct baseline *baseline, lks_error *err)
{
    cJSON *root;
    *baseline = (struct baseline){0};
    TRY(json_parse(text, size, &root, err));
    lks_status status = read_baseline(root, arena, baseline, err);
    cJSON_Delete(root);
    if (status == LKS_OK && baseline->run_count + baseline->cases.count == 0)
        return FAIL(err, LKS_INVALID, "this baseline records nothing");
    return status;
}

lks_status baseline_load(const char *path, struct arena *arena, struct baseline *baseline,
                         lks_error *err)
{
    struct mapped_file file;
    TRY(file_map(path, &file, err));
    lks_status status = baseline_parse(file.bytes, file.size, arena, baseline, err);
    file_unmap(&file);
    if (status != LKS_OK)
        error_prefix(err, "%s", path);
    return status;
}

static void write_marks(struct json_writer *w, const struct form *form, const struct marks *marks)
{
    json_open(w, form->key, '[');
    for (int i = 0; i < marks->count; i++) {
        const struct mark *mark = &marks->items[i];
        json_open_inline(w, nullptr, '{');
        json_put_text(w, "name", mark->name);
        if (mark->detail[0])
            json_put_text(w, form->detail, mark->detail);
        if (mark->file[0])
            json_put_text(w, "file", mark->file);
        json_put_text(w, "digest", mark->digest);
        json_close(w, '}');
    }
    json_close(w, ']');
}

static void write_run(struct json_writer *w, const struct recording *run)
{
    char seed[24] = "", size[48] = "";
    TEXT_ADD(seed, "%" PRIu64, run->seed);
    TEXT_ADD(size, "%" PRId64 "x%" PRId64, run->size.width, run->size.height);
    json_open(w, nullptr, '{');
    json_put_text(w, "name", run->name);
    json_put_text(w, "seed", seed);
    if (run->size.width)
        json_put_text(w, "size", size);
    write_marks(w, &inputs_form, &run->inputs);
    write_marks(w, &outputs_form, &run->outputs);
    write_marks(w, &nodes_form, &run->nodes);
    json_close(w, '}');
}

void baseline_write(const struct baseline *baseline, FILE *out)
{
    struct json_writer w = {out, .depth = 1, .fresh = true};
    fputc('{', out);
    json_put_int(&w, VERSION_KEY, VERSION);
    json_put_text(&w, "math", "precise");
    if (baseline->model) {
        json_put_text(&w, baseline->builtin ? "builtin" : "model", baseline->model);
        json_put_text(&w, "model_digest", baseline->model_digest);
        write_marks(&w, &weights_form, &baseline->weights);
        json_open(&w, "runs", '[');
        for (int r = 0; r < baseline->run_count; r++)
            write_run(&w, &baseline->runs[r]);
        json_close(&w, ']');
    } else {
        write_marks(&w, &cases_form, &baseline->cases);
    }
    if (baseline->results.count) {
        json_put_text(&w, "engine", baseline->engine);
        write_marks(&w, &results_form, &baseline->results);
    }
    json_close(&w, '}');
}
