#include "fuzz/corpus.h"

#include "conformance/shrink/save.h"
#include "fuzz/quarry.h"
#include "model/file.h"
#include "model/watch.h"

#include <inttypes.h>
#include <strings.h>

static lks_status save_model(const struct specimen *specimen, const char *path, lks_error *err)
{
    return lks_model_save(specimen->model, path, err);
}

static lks_status save_input(const struct specimen *specimen, const char *path, lks_error *err)
{
    int count = specimen->model->graph.input_count;
    return count ? lks_tensor_save(&specimen->sets[0][count - 1], path, err) : LKS_OK;
}

static lks_status save_test(const struct specimen *specimen, const char *path, lks_error *err)
{
    return specimen_save(specimen, nullptr, path, err);
}

static const struct file_form {
    const char *name, *extension;
    lks_status (*save)(const struct specimen *specimen, const char *path, lks_error *err);
} formats[] = {{"onnx", ".onnx", save_model},
               {"json", ".json", save_model},
               {"npy", ".npy", save_input},
               {"pb", ".pb", save_input},
               {"test", "", save_test}};

static lks_status write_one(const struct corpus *corpus, const struct file_form *format,
                            uint64_t number, lks_error *err)
{
    char path[PATH_MAX];
    struct choices choices = graph_choices(corpus->seed, number);
    struct quarry quarry;
    TRY(path_format(path, err, "%s/%" PRIu64 "%s", corpus->folder, number, format->extension));
    TRY(quarry_make(corpus->vocabulary, &(struct sitting){&ref_subject, .math_given = true},
                    &choices, &quarry, err));
    lks_status status = format->save(&quarry.specimen, path, err);
    lks_model_free(quarry.specimen.model);
    return status;
}

lks_status corpus_write(const struct corpus *corpus, lks_error *err)
{
    struct watch watch = watch_start(&(lks_run_options){corpus->stop});
    int f = 0;
    while (f < COUNT_OF(formats) && strcasecmp(formats[f].name, corpus->format) != 0)
        f++;
    if (f == COUNT_OF(formats))
        return FAIL(err, LKS_INVALID, "--format %s: expected onnx, json, npy, pb or test",
                    corpus->format);
    TRY(folder_create(corpus->folder, err));
    for (int i = 0; i < corpus->count; i++) {
        TRY(watch_check(&watch, err));
        TRY(write_one(corpus, &formats[f], corpus->first + (uint64_t)i, err));
    }
    return LKS_OK;
}
