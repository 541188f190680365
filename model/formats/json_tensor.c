#include "model/formats/json_tensor.h"

#include "model/formats/base64.h"
#include "model/formats/number.h"
#include "model/formats/rules.h"
#include "model/limits.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Longer tensors are written in base64, and are not spelled out in memory from one value. */
#define LITERAL_ELEMENTS 1024

lks_status dtype_from_json(const cJSON *object, lks_dtype *dtype, lks_error *err)
{
    const char *name;
    TRY(json_get_string(object, "type", nullptr, &name, err));
    *dtype = dtype_named(name);
    for (int number = DTYPE_COUNT; dtype_lacked(number); number++)
        if (strcmp(name, dtype_lacked(number)) == 0)
            return FAIL(err, LKS_UNSUPPORTED, "type %s is not supported", name);
    if (*dtype == LKS_UNDEFINED)
        return FAIL(err, LKS_INVALID, "unknown type \"%s\"; types are named like float32 and int64",
                    name);
    return LKS_OK;
}

static lks_status read_shape(const cJSON *json, lks_tensor *shape, lks_error *err)
{
    *shape = (lks_tensor){0};
    TRY(dtype_from_json(json, &shape->dtype, err));
    const cJSON *dims;
    TRY(json_get_array(json, "shape", &dims, err));
    if (!dims)
        return FAIL(err, LKS_INVALID, "\"shape\" is missing; a scalar has the shape []");
    for (const cJSON *dim = dims->child; dim; dim = dim->next) {
        TRY(check_stored_rank(shape->rank + 1, err));
        TRY(json_element(dim, LKS_INT64, &shape->dims[shape->rank++], err));
    }
    return tensor_validate(shape, err);
}

static bool can_bound(lks_dtype dtype, double bound)
{
    uint64_t element;
    return isfinite(bound) && element_set_within_range(dtype, &element, bound) &&
           (dtype_is_float(dtype) || fabs(bound) <= 0x1p53);
}

static lks_status mark_seeded(struct weight *weight, lks_error *err)
{
    weight->is_seeded = true;
    if (tensor_count(&weight->shape) > MAX_SEEDED_ELEMENTS)
        return FAIL(err, LKS_LIMIT, "%s is over the limit of %" PRId64 " generated elements",
                    tensor_text(&weight->shape).text, MAX_SEEDED_ELEMENTS);
    return LKS_OK;
}

static lks_status read_seeded(const cJSON *json, struct weight *weight, lks_error *err)
{
    struct seeded *seeded = &weight->seeded;
    lks_dtype dtype = weight->shape.dtype;
    const cJSON *range;
    TRY(json_element(json_get(json, "seed"), LKS_UINT64, &seeded->seed, err));
    TRY(json_get_array(json, "range", &range, err));
    if (!range || cJSON_GetArraySize(range) != 2)
        return FAIL(err, LKS_INVALID, "\"seed\" needs a \"range\" of two numbers, such as [-1, 1]");
    TRY(json_element(range->child, LKS_FLOAT64, &seeded->low, err));
    TRY(json_element(range->child->next, LKS_FLOAT64, &seeded->high, err));
    if (!can_bound(dtype, seeded->low) || !can_bound(dtype, seeded->high) ||
        seeded->low > seeded->high || isinf(seeded->high - seeded->low))
        return FAIL(err, LKS_INVALID, "[%s, %s] is not an ascending, finite range of %s values",
                    double_text(seeded->low).text, double_text(seeded->high).text,
                    lks_dtype_name(dtype));
    return mark_seeded(weight, err);
}

/* One value for a long tensor is a range of no width. */
static lks_status read_long_fill(const cJSON *item, struct weight *weight, lks_error *err)
{
    lks_dtype dtype = weight->shape.dtype;
    uint64_t element;
    TRY(json_element(item, dtype, &element, err));
    double value = element_double(dtype, &element);
    if (!json_is_plain(dtype, &element) || (value == 0 && signbit(value)))
        return FAIL(err, LKS_LIMIT, "%s can fill at most %d elements; use ConstantOfShape",
                    element_text(dtype, &element).text, LITERAL_ELEMENTS);
    weight->seeded = (struct seeded){0, value, value};
    return mark_seeded(weight, err);
}

static lks_status read_values(const cJSON *json, struct arena *arena, struct weight *weight,
                              lks_error *err)
{
    const cJSON *values;
    TRY(json_get_array(json, "values", &values, err));
    lks_tensor t = weight->shape;
    int64_t count = tensor_count(&t), given = cJSON_GetArraySize(values);
    if (given != count && given != 1)
        return FAIL(err, LKS_INVALID, "%s needs a flat list of %" PRId64 " values, not %" PRId64,
                    tensor_text(&t).text, count, given);
    if (given == 1 && count > LITERAL_ELEMENTS)
        return read_long_fill(values->child, weight, err);
    if (!(t.data = arena_alloc(arena, (size_t)count, dtype_size(t.dtype), err)))
        return error_status(err);
    const cJSON *item = values->child;
    for (int64_t i = 0; i < count; i++, item = given == 1 ? item : item->next)
        TRY(json_element(item, t.dtype, tensor_at(&t, i), err));
    return weight_from_tensor(&t, arena, weight, err);
}

static lks_status read_base64(const cJSON *json, struct arena *arena, struct weight *weight,
                              lks_error *err)
{
    const char *text;
    TRY(json_get_string(json, "base64", nullptr, &text, err));
    size_t size = weight_size(&weight->shape);
    if (strlen(text) != base64_length(size))
        return FAIL(err, LKS_INVALID, "%s needs %zu characters of base64, not %zu",
                    tensor_text(&weight->shape).text, base64_length(size), strlen(text));
    uint8_t *bytes;
    TRY(ARENA_NEW(arena, bytes, size, err));
    weight->bytes = bytes;
    return base64_decode(text, bytes, size) ? LKS_OK
                                            : FAIL(err, LKS_INVALID, "the base64 text is damaged");
}

static lks_status read_weight(const cJSON *json, struct arena *arena, struct weight *weight,
                              lks_error *err)
{
    *weight = (struct weight){0};
    const char *name;
    TRY(json_check_keys(json, "name, type, shape, values, seed, range, base64, comment", err));
    TRY(json_get_string(json, "name", "", &name, err));
    if (!(weight->name = arena_string(arena, name, strlen(name), err)))
        return error_status(err);
    TRY(read_shape(json, &weight->shape, err));
    bool values = json_get(json, "values"), base64 = json_get(json, "base64");
    bool seed = json_get(json, "seed"), range = json_get(json, "range");
    if (values + base64 + seed != 1 || (range && !seed))
        return FAIL(
            err, LKS_INVALID,
            "a tensor needs just one of \"values\", \"seed\" with \"range\", and \"base64\"");
    if (seed)
        return read_seeded(json, weight, err);
    return values ? read_values(json, arena, weight, err) : read_base64(json, arena, weight, err);
}

lks_status weight_from_json(const cJSON *json, struct arena *arena, struct weight *weight,
                            lks_error *err)
{
    return json_blame(json, read_weight(json, arena, weight, err), err);
}

static void write_seeded(FILE *out, const struct weight *weight)
{
    const struct seeded *seeded = &weight->seeded;
    fputs("\"seed\": ", out);
    json_write_element(out, LKS_UINT64, &seeded->seed);
    if (dtype_is_float(weight->shape.dtype))
        fprintf(out, ", \"range\": [%s, %s]", double_text(seeded->low).text,
                double_text(seeded->high).text);
    else
        fprintf(out, ", \"range\": [%" PRId64 ", %" PRId64 "]", (int64_t)seeded->low,
                (int64_t)seeded->high);
}

void weight_write_json(FILE *out, const struct weight *weight)
{
    const lks_tensor *shape = &weight->shape;
    fputc('{', out);
    if (weight->name && weight->name[0]) {
        fputs("\"name\": ", out);
        json_write_string(out, weight->name);
        fputs(", ", out);
    }
    fprintf(out, "\"type\": \"%s\", \"shape\": ", lks_dtype_name(shape->dtype));
    json_write_list(out, LKS_INT64, shape->dims, shape->rank);
    fputs(", ", out);
    if (weight->is_seeded) {
        write_seeded(out, weight);
    } else if (tensor_count(shape) > LITERAL_ELEMENTS) {
        fputs("\"base64\": \"", out);
        base64_write(out, weight->bytes, weight_size(shape));
        fputc('"', out);
    } else {
        uint64_t elements[LITERAL_ELEMENTS];
        weight_read(weight, 0, tensor_count(shape), elements);
        fputs("\"values\": ", out);
        json_write_list(out, shape->dtype, elements, tensor_count(shape));
    }
    fputc('}', out);
}
