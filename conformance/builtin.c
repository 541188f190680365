#include "conformance/builtin.h"

#include "conformance/examples.h"
#include "model/files/load.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const struct builtin {
    const char *name;
    const unsigned char *json; /* terminated */
} builtins[] = {
#include "builtin_models.h"
    {0},
};

const char *builtin_name(int index)
{
    int count = (int)(sizeof builtins / sizeof *builtins) - 1;
    return index >= 0 && index < count ? builtins[index].name : nullptr;
}

static const struct builtin *find(const char *name)
{
    for (const struct builtin *b = builtins; b->name; b++)
        if (strcasecmp(b->name, name) == 0)
            return b;
    return nullptr;
}

static lks_status refuse(const char *name, const char *problem, lks_error *err)
{
    error_set(err, LKS_INVALID, "%.1000s: %s; the built-in models are", name, problem);
    for (const struct builtin *b = builtins; b->name; b++)
        error_append(err, "%s %s", b == builtins ? "" : ",", b->name);
    return LKS_INVALID;
}

lks_status builtin_load(const char *name, lks_model **model, lks_error *err)
{
    *model = nullptr;
    const struct builtin *b = find(name);
    if (!b)
        return refuse(name, "no such built-in model", err);
    return model_parse_named(b->name, b->json, strlen((const char *)b->json), model, err);
}

bool builtin_chosen(const char *argument)
{
    /* A folder is often named after the model whose results it holds, so it hides nothing. */
    struct stat info;
    return find(argument) && (stat(argument, &info) != 0 || S_ISDIR(info.st_mode));
}

lks_status builtin_open(const char *argument, const struct input_request *request,
                        lks_model **model, lks_error *err)
{
    *model = nullptr;
    if (builtin_chosen(argument))
        return builtin_load(argument, model, err);
    struct stat info;
    if (!strchr(argument, '/') && stat(argument, &info) != 0 && errno == ENOENT)
        return refuse(argument, "no such file or built-in model", err);
    return examples_load_model(argument, request, model, err);
}
