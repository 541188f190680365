#include "tests/support/values.h"

#include "tests/support/expect.h"

static lks_status read_dense(const cJSON *json, lks_tensor *tensor, lks_error *err)
{
    struct arena arena = {0};
    struct weight weight;
    lks_status status = weight_from_json(json, &arena, &weight, err);
    if (status == LKS_OK)
        status = weight_copy(&weight, nullptr, tensor, err);
    arena_free(&arena);
    return status;
}

static lks_status read_sequence(const cJSON *json, lks_tensor *tensor, lks_error *err)
{
    const cJSON *list;
    TRY(json_check_keys(json, "type, items", err));
    TRY(json_get_array(json, "items", &list, err));
    *tensor = (lks_tensor){.kind = LKS_SEQUENCE, .rank = 1, .dims = {cJSON_GetArraySize(list)}};
    TRY(dtype_from_json(json, &tensor->dtype, err));
    TRY(tensor_allocate(tensor, nullptr, err));
    lks_tensor *item = tensor->data;
    for (const cJSON *entry = list->child; entry; entry = entry->next, item++) {
        TRY(read_dense(entry, item, err));
        if (item->dtype != tensor->dtype)
            return FAIL(err, LKS_INVALID, "a sequence of %s holds %s",
                        lks_dtype_name(tensor->dtype), tensor_text(item).text);
    }
    return LKS_OK;
}

static lks_status read_none(const cJSON *json, lks_tensor *tensor, lks_error *err)
{
    TRY(json_check_keys(json, "type, none", err));
    tensor->kind = LKS_NONE;
    return json_get(json, "type") ? dtype_from_json(json, &tensor->dtype, err) : LKS_OK;
}

lks_status tensor_from_json(const cJSON *json, lks_tensor *tensor, lks_error *err)
{
    *tensor = (lks_tensor){0};
    lks_status status = json_get(json, "items")                ? read_sequence(json, tensor, err)
                        : cJSON_IsTrue(json_get(json, "none")) ? read_none(json, tensor, err)
                                                               : read_dense(json, tensor, err);
    if (status != LKS_OK)
        lks_tensor_free(tensor);
    return json_blame(json, status, err);
}

static lks_status write_tensor(FILE *out, const lks_tensor *t, lks_error *err)
{
    const char *type = lks_dtype_name(t->dtype);
    if (t->kind == LKS_NONE) {
        if (t->dtype == LKS_UNDEFINED)
            fputs("{\"none\": true}", out);
        else
            fprintf(out, "{\"type\": \"%s\", \"none\": true}", type);
        return LKS_OK;
    }
    if (t->kind == LKS_SEQUENCE) {
        fprintf(out, "{\"type\": \"%s\", \"items\": [", type);
        for (int64_t i = 0; i < t->dims[0]; i++) {
            fputs(i ? ", " : "", out);
            TRY(write_tensor(out, (const lks_tensor *)t->data + i, err));
        }
        fputs("]}", out);
        return LKS_OK;
    }
    struct arena arena = {0};
    struct weight weight = {0};
    lks_status status = weight_from_tensor(t, &arena, &weight, err);
    if (status == LKS_OK)
        weight_write_json(out, &weight);
    arena_free(&arena);
    return status;
}

char *tensor_to_json(const lks_tensor *tensor)
{
    char *text;
    size_t size;
    lks_error err;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    assert_ok(write_tensor(out, tensor, &err), err);
    assert_int_equal(fclose(out), 0);
    return text;
}
