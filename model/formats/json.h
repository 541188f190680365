/* Strict and exact reading of JSON on top of cJSON, and the writing of single values. */
#ifndef MODEL_FORMATS_JSON_H
#define MODEL_FORMATS_JSON_H

#include "model/dtype.h"
#include "model/error.h"

#include <cJSON.h>
#include <stdio.h>

/*
 * Parses a whole text, with or without a byte order mark; an error gives the line and column.
 * Each number keeps its spelling in `valuestring`. Free the result with cJSON_Delete.
 */
lks_status json_parse(const void *text, size_t size, cJSON **root, lks_error *err);

/* Passes on `status`, and puts the object's line before a message that has none. */
lks_status json_blame(const cJSON *object, lks_status status, lks_error *err);
bool json_is_blamed(const lks_error *err);

/* NULL if absent. Letter case counts. */
static inline const cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* Refuses anything but an object whose keys are among `keys`, as in "name, type", each once. */
lks_status json_check_keys(const cJSON *object, const char *keys, lks_error *err);

/* An absent key is an error, unless `fallback` is not NULL. */
lks_status json_get_string(const cJSON *object, const char *key, const char *fallback,
                           const char **text, lks_error *err);
/* An absent key gives NULL, which cJSON treats as an empty array. */
lks_status json_get_array(const cJSON *object, const char *key, const cJSON **array,
                          lks_error *err);

/* Reads one element exactly, from a number, a boolean, or a string such as "nan". */
lks_status json_element(const cJSON *item, lks_dtype dtype, void *element, lks_error *err);

/* False for NaN, infinities and integers from 2^53, which are written as strings. */
bool json_is_plain(lks_dtype dtype, const void *element);
void json_write_element(FILE *out, lks_dtype dtype, const void *element);
void json_write_list(FILE *out, lks_dtype dtype, const void *elements, int64_t count);
void json_write_string(FILE *out, const char *text);

#endif
