#include "model/formats/json.h"

#include "model/formats/foreign.h"
#include "model/formats/number.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* A second pass over text that cJSON has accepted, for what cJSON forgets. */
struct scanner {
    const char *at, *end;
    int line;
    bool saw_zero;
};

static void step(struct scanner *s)
{
    s->saw_zero |= *s->at == '\0';
    s->line += *s->at == '\n' && s->line < INT32_MAX;
    s->at++;
}

static void skip_string(struct scanner *s)
{
    for (step(s); s->at < s->end && *s->at != '"'; step(s)) {
        if (*s->at != '\\' || s->end - s->at < 2)
            continue;
        s->saw_zero |= s->end - s->at >= 6 && memcmp(s->at, "\\u0000", 6) == 0;
        step(s);
    }
}

static bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* Moves to the next of `starts` outside strings, or to the end. */
static void scan_to(struct scanner *s, const char *starts)
{
    while (s->at < s->end && !is_among(*s->at, starts)) {
        if (*s->at == '"')
            skip_string(s);
        if (s->at < s->end)
            step(s);
    }
}

/* Gives numbers their spelling and objects their line. False if memory runs out. */
static bool annotate(struct scanner *s, cJSON *item)
{
    if (cJSON_IsNumber(item)) {
        scan_to(s, "-0123456789");
        const char *start = s->at;
        while (s->at < s->end && is_among(*s->at, "+-.0123456789eE"))
            s->at++;
        size_t length = (size_t)(s->at - start);
        if (!(item->valuestring = cJSON_malloc(length + 1)))
            return false;
        memcpy(item->valuestring, start, length);
        item->valuestring[length] = '\0';
    } else if (cJSON_IsObject(item)) {
        scan_to(s, "{");
        item->valueint = s->line;
        s->at += s->at < s->end;
    }
    for (cJSON *child = item->child; child; child = child->next)
        if (!annotate(s, child))
            return false;
    return true;
}

/* cJSON stops at the character that is wrong, or just after it. */
static const char *likely_mistake(const char *text, const char *at, const char *end)
{
    size_t left = (size_t)(end - at);
    const char *last = at < end && is_among(*at, "]}") ? at : at - (at > text);
    bool closes = last < end && is_among(*last, "]}");
    while (last > text && is_among(*--last, " \t\r\n"))
        continue;
    if (closes && *last == ',')
        return "; a comma may not follow the last item";
    if (has_magic(at, left, 0, "NaN") || has_magic(at, left, 0, "Infinity") ||
        has_magic(at, left, 0, "-Infinity"))
        return "; write \"nan\", \"inf\" and \"-inf\" in quotes";
    if (has_magic(at, left, 0, "/") || (at > text && at[-1] == '/'))
        return "; JSON has no comments";
    return left <= 1 ? "; the text may be cut short" : "";
}

static lks_status syntax_error(const char *text, const char *at, const char *end, lks_error *err)
{
    size_t line = 1, column = 1;
    for (const char *c = text; c < at; c++) {
        line += *c == '\n';
        column = *c == '\n' ? 1 : column + 1;
    }
    return FAIL(err, LKS_INVALID, "line %zu, column %zu: not valid JSON%s", line, column,
                likely_mistake(text, at, end));
}

lks_status json_parse(const void *text, size_t size, cJSON **root, lks_error *err)
{
    struct scanner s = {text, (const char *)text + size, 1};
    const char *rest = text;
    errno = 0;
    *root = cJSON_ParseWithLengthOpts(text, size, &rest, false);
    if (!*root && errno == ENOMEM)
        return FAIL(err, LKS_RESOURCES, "out of memory while parsing JSON");
    while (*root && rest < s.end && is_among(*rest, " \t\r\n"))
        rest++;
    lks_status status = LKS_OK;
    if (!*root || rest != s.end)
        status = syntax_error(text, rest, s.end, err);
    else if (!annotate(&s, *root))
        status = FAIL(err, LKS_RESOURCES, "out of memory while parsing JSON");
    scan_to(&s, "");
    if (status == LKS_OK && s.saw_zero)
        status = FAIL(err, LKS_INVALID, "the JSON text holds a NUL character");
    if (status != LKS_OK) {
        cJSON_Delete(*root);
        *root = nullptr;
    }
    return status;
}

bool json_is_blamed(const lks_error *err)
{
    return strncmp(err->message, "line ", 5) == 0;
}

lks_status json_blame(const cJSON *object, lks_status status, lks_error *err)
{
    if (status != LKS_OK && cJSON_IsObject(object) && object->valueint > 0 && !json_is_blamed(err))
        error_prefix(err, "line %d", object->valueint);
    return status;
}

static bool is_listed(const char *key, const char *keys)
{
    for (const char *at = keys; *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (strncmp(at, key, length) == 0 && key[length] == '\0')
            return true;
        at += length;
    }
    return false;
}

lks_status json_check_keys(const cJSON *object, const char *keys, lks_error *err)
{
    if (!cJSON_IsObject(object))
        return FAIL(err, LKS_INVALID, "expected an object with keys among: %s", keys);
    for (const cJSON *item = object->child; item; item = item->next) {
        if (!is_listed(item->string, keys))
            return FAIL(err, LKS_INVALID, "unknown key \"%s\"; the keys here are: %s", item->string,
                        keys);
        if (json_get(object, item->string) != item)
            return FAIL(err, LKS_INVALID, "the key \"%s\" appears twice", item->string);
    }
    return LKS_OK;
}

lks_status json_get_string(const cJSON *object, const char *key, const char *fallback,
                           const char **text, lks_error *err)
{
    const cJSON *item = json_get(object, key);
    *text = item ? cJSON_GetStringValue(item) : fallback;
    if (!*text)
        return FAIL(err, LKS_INVALID, "\"%s\" %s", key, item ? "must be a string" : "is missing");
    return LKS_OK;
}

lks_status json_get_array(const cJSON *object, const char *key, const cJSON **array, lks_error *err)
{
    *array = json_get(object, key);
    if (*array && !cJSON_IsArray(*array))
        return FAIL(err, LKS_INVALID, "\"%s\" must be a list", key);
    return LKS_OK;
}

lks_status json_element(const cJSON *item, lks_dtype dtype, void *element, lks_error *err)
{
    const char *type = dtype_traits(dtype)->name;
    struct number_text printed;
    const char *text = item ? item->valuestring : nullptr;
    if (item && cJSON_IsBool(item)) {
        text = cJSON_IsTrue(item) ? "1" : "0";
    } else if (!text && item && cJSON_IsNumber(item)) {
        printed = double_text(item->valuedouble);
        text = printed.text;
    }
    if (!text)
        return FAIL(err, LKS_INVALID, "expected one %s value", type);
    if (!element_parse(dtype, text, element))
        return FAIL(err, LKS_INVALID, "%.40s is not a value of type %s", text, type);
    return LKS_OK;
}

bool json_is_plain(lks_dtype dtype, const void *element)
{
    double value = element_double(dtype, element);
    return dtype_is_float(dtype) ? isfinite(value) : fabs(value) < 0x1p53;
}

void json_write_element(FILE *out, lks_dtype dtype, const void *element)
{
    fprintf(out, json_is_plain(dtype, element) ? "%s" : "\"%s\"",
            element_text(dtype, element).text);
}

void json_write_list(FILE *out, lks_dtype dtype, const void *elements, int64_t count)
{
    fputc('[', out);
    for (int64_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        json_write_element(out, dtype, (const char *)elements + (size_t)i * dtype_size(dtype));
    }
    fputc(']', out);
}

void json_write_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fprintf(out, "\\%c", *c);
        else if (*c < ' ' || *c == 0x7f)
            fprintf(out, "\\u%04x", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}
