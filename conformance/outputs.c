#include "conformance/outputs.h"

#include "conformance/difference.h"
#include "model/file.h"
#include "model/files/save.h"
#include "model/names.h"

#include <ctype.h>
#include <string.h>

/* Leaves room within 255 bytes for a number, an extension and a temporary file's suffix. */
#define MAX_STEM 180

lks_status outputs_deliver(lks_tensor *results, lks_tensor *outputs, int count, lks_error *err)
{
    for (int i = 0; i < count; i++) {
        if (outputs[i].data &&
            (outputs[i].dtype != results[i].dtype || outputs[i].kind != results[i].kind ||
             !tensor_same_shape(&outputs[i], &results[i]))) {
            error_set(err, LKS_INVALID, "output %d is %s, but its buffer is %s", i,
                      tensor_text(&results[i]).text, tensor_text(&outputs[i]).text);
            tensors_free(results, count);
            return LKS_INVALID;
        }
    }
    for (int i = 0; i < count; i++) {
        if (outputs[i].data) {
            memcpy(outputs[i].data, results[i].data, lks_tensor_bytes(&results[i]));
            lks_tensor_free(&results[i]);
        } else {
            outputs[i] = results[i];
            results[i] = (lks_tensor){0};
        }
    }
    return LKS_OK;
}

void outputs_replace(lks_tensor *results, lks_tensor *outputs, int count)
{
    lks_error ignored;
    for (int i = 0; i < count; i++)
        if (outputs[i].kind != LKS_TENSOR || outputs[i].dtype != results[i].dtype ||
            !tensors_same_form(&outputs[i], &results[i]))
            lks_tensor_free(&outputs[i]);
    outputs_deliver(results, outputs, count, &ignored);
}

/* Keeps to characters that mean nothing to a shell or a file system, and hides no file. */
static void safe_stem(const char *name, char *stem)
{
    size_t length = strnlen(name, MAX_STEM);
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        bool safe = isalnum(c) || c >= 0x80 || (i > 0 && (c == '.' || c == '-'));
        stem[i] = safe ? (char)c : '_';
    }
    if (length == 0)
        stem[length++] = '_';
    stem[length] = 0;
}

static void fold_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

/* `taken` maps each name in use, in lower case, to the last number that was added to it. */
static lks_status claim_name(struct names *taken, struct arena *arena, const char *stem,
                             const char **name, lks_error *err)
{
    char *base = arena_string(arena, stem, strlen(stem), err);
    if (!base)
        return error_status(err);
    fold_case(base);
    const char *key = base;
    int number = names_get(taken, base);
    while (names_get(taken, key) >= 0) {
        if (!(key = arena_format(arena, err, "%s-%d", base, ++number)))
            return error_status(err);
        TRY(names_put(taken, arena, base, number, err));
    }
    TRY(names_put(taken, arena, key, 1, err));
    *name = arena_format(arena, err, "%s%s", stem, key + strlen(base));
    return *name ? LKS_OK : error_status(err);
}

lks_status outputs_name_files(const lks_model *model, struct arena *arena, const char ***names,
                              lks_error *err)
{
    const struct graph *graph = &model->graph;
    struct names taken = {0};
    TRY(ARENA_NEW(arena, *names, graph->output_count, err));
    /* Names that are safe as they stand choose first. */
    for (int altered = 0; altered <= 1; altered++) {
        for (int i = 0; i < graph->output_count; i++) {
            char stem[MAX_STEM + 1];
            safe_stem(graph->outputs[i].name, stem);
            if ((strcmp(stem, graph->outputs[i].name) != 0) == altered)
                TRY(claim_name(&taken, arena, stem, &(*names)[i], err));
        }
    }
    return LKS_OK;
}

lks_status outputs_save(const lks_model *model, const lks_tensor *outputs, const char *folder,
                        struct arena *arena, const char ***paths, lks_error *err)
{
    TRY(outputs_name_files(model, arena, paths, err));
    const char *slash = folder[0] && folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < model->graph.output_count; i++) {
        const struct terminal *output = &model->graph.outputs[i];
        bool plain = outputs[i].kind == LKS_TENSOR;
        const char *path =
            arena_format(arena, err, "%s%s%s.%s", folder, slash, (*paths)[i], plain ? "npy" : "pb");
        if (!path)
            return error_status(err);
        lks_type type = output->type;
        type.sequence |= outputs[i].kind == LKS_SEQUENCE;
        type.optional |= outputs[i].kind == LKS_NONE;
        TRY(plain ? lks_tensor_save(&outputs[i], path, err)
                  : tensor_save_pb(&outputs[i], output->name, &type, path, err));
        (*paths)[i] = path;
    }
    return LKS_OK;
}
