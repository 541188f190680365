#include "tests/support/models.h"

#include "model/files/load.h"
#include "model/formats/digest.h"
#include "tests/support/values.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static char *json_text(const char *format, va_list arguments)
{
    char *text;
    assert_true(vasprintf(&text, format, arguments) >= 0);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

static lks_status parse_model(lks_model **model, lks_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = json_text(format, arguments);
    va_end(arguments);
    lks_status status = model_parse_named("test", text, strlen(text), model, err);
    free(text);
    return status;
}

lks_status model_try_text(const char *text, lks_model **model, lks_error *err)
{
    return parse_model(model, err, "%s", text);
}

lks_model *model_from_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = json_text(format, arguments);
    va_end(arguments);
    lks_model *model;
    lks_error err;
    if (model_try_text(text, &model, &err) != LKS_OK)
        fail_msg("%s in %s", err.message, text);
    free(text);
    return model;
}

lks_tensor tensor_from_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = json_text(format, arguments);
    va_end(arguments);
    cJSON *json;
    lks_tensor tensor = {0};
    lks_error err;
    if (json_parse(text, strlen(text), &json, &err) != LKS_OK ||
        tensor_from_json(json, &tensor, &err) != LKS_OK)
        fail_msg("%s in %s", err.message, text);
    cJSON_Delete(json);
    free(text);
    return tensor;
}

void expect_tensor(lks_tensor *tensor, const char *text)
{
    lks_tensor expected = tensor_from_text("%s", text);
    if (strcmp(tensor_digest(tensor).text, tensor_digest(&expected).text) != 0)
        fail_msg("got %s, not %s", tensor_to_json(tensor), text);
    lks_tensor_free(&expected);
    lks_tensor_free(tensor);
}
