#include "conformance/examples.h"

#include "conformance/text.h"
#include "model/file.h"
#include "model/files/load.h"
#include "model/formats/picture.h"

#include <string.h>
#include <unistd.h>

/* A picture suits inputs of several ranks and types, so it gives only a size, if there is none. */
static bool shape_of_file(const char *path, lks_tensor *shape, struct examples *examples)
{
    struct mapped_file file;
    lks_tensor whole;
    lks_error ignored;
    if (file_map(path, &file, &ignored) != LKS_OK)
        return false;
    bool picture = is_picture(file.bytes, file.size);
    lks_status status = tensor_parse(file.bytes, file.size, nullptr, &whole, &ignored);
    file_unmap(&file);
    if (status != LKS_OK)
        return false;
    *shape = tensor_like(&whole, whole.dtype);
    lks_tensor_free(&whole);
    if (picture && !examples->height) {
        examples->height = shape->dims[0];
        examples->width = shape->dims[1];
    }
    return !picture;
}

/* An option that is faulty is passed over here, and refused when the inputs are made. */
static lks_status collect(const void *user, struct arena *arena, struct examples *examples,
                          lks_error *err)
{
    const struct input_request *request = user;
    examples->height = request->size.height;
    examples->width = request->size.width;
    for (int i = 0; i < request->file_count + request->shape_count; i++) {
        bool is_file = i < request->file_count;
        const char *text = is_file ? request->files[i] : request->shapes[i - request->file_count];
        const char *equals = is_file && access(text, F_OK) == 0 ? nullptr : strchr(text, '=');
        const char *value = equals ? equals + 1 : text;
        struct example example = {0};
        if (!is_file && value[0])
            example.shape.rank = text_dims(value, example.shape.dims, LKS_MAX_RANK);
        if (is_file ? !shape_of_file(value, &example.shape, examples) : example.shape.rank < 0)
            continue;
        struct example *added = ARENA_PUSH(arena, examples->inputs, examples->count, err);
        if (!added ||
            (equals && !(example.name = arena_string(arena, text, (size_t)(equals - text), err))))
            return error_status(err);
        *added = example;
    }
    return LKS_OK;
}

lks_status examples_load_model(const char *path, const struct input_request *request,
                               lks_model **model, lks_error *err)
{
    return model_load_for(path, (struct example_source){request ? collect : nullptr, request},
                          model, err);
}
