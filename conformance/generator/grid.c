#include "conformance/generator/grid.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TOGETHER 12
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct setting {
    const char *label; /* its part of a case's name */
    const char *texts[MAX_TOGETHER];
};

struct axis {
    const char *variables[MAX_TOGETHER];
    struct setting *settings;
    int variable_count, setting_count;
    int64_t stride;
};

void script_append(struct script_text *script, const char *format, ...)
{
    if (script->length >= MAX_SCRIPT)
        return;
    va_list args;
    va_start(args, format);
    script->length +=
        (size_t)vsnprintf(script->text + script->length, MAX_SCRIPT - script->length, format, args);
    va_end(args);
}

/* Ends the text at its first `separator` outside brackets and quotes. `*rest` is NULL after the
 * last. */
static char *cut(char **rest, char separator)
{
    char *start = *rest;
    char quote = 0;
    int depth = 0;
    *rest = nullptr;
    for (char *c = start; *c; c++) {
        if (quote || *c == '`' || *c == '\'') {
            quote = (char)(!quote ? *c : *c == quote ? 0 : quote);
        } else if (*c == separator && depth == 0) {
            *c = 0;
            *rest = c + 1;
            break;
        } else {
            depth += !!strchr("([{", *c) - !!strchr(")]}", *c);
        }
    }
    return start;
}

/* Appends the text in characters that mean nothing to a shell or a glob. */
static void append_plainly(struct script_text *label, const char *text)
{
    size_t start = label->length;
    for (const char *c = text; *c; c++) {
        if (isalnum((unsigned char)*c) || strchr("_.+-@", *c))
            script_append(label, "%c", *c);
        else if (*c == ',' || *c == '|')
            script_append(label, *c == ',' ? "x" : "to");
    }
    if (label->length == start)
        script_append(label, "none");
}

/* Drops back quotes, and turns 2x3 into 2,3. */
static const char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && text[0] == '`') {
        text[length - 1] = 0;
        return text + 1;
    }
    if (*text != 'x' && strspn(text, "0123456789x-|.") == length)
        for (char *c = text; (c = strchr(c, 'x'));)
            *c = ',';
    return text;
}

static lks_status add_setting(struct axis *axis, char *value, struct arena *arena, lks_error *err)
{
    struct setting *setting = ARENA_PUSH(arena, axis->settings, axis->setting_count, err);
    if (!setting)
        return error_status(err);
    struct script_text label;
    label.length = 0;
    size_t word = strspn(value, WORD_CHARACTERS ".+-");
    bool labelled = value[word] == ':';
    if (labelled) {
        script_append(&label, "%s=%.*s", axis->variables[0], (int)word, value);
        value += word + 1;
    }
    for (int v = 0; v < axis->variable_count; v++) {
        if (!value)
            return FAIL(err, LKS_INVALID, "a setting has no value for %s", axis->variables[v]);
        char *text = v + 1 < axis->variable_count ? cut(&value, '/') : value;
        if (!labelled) {
            script_append(&label, "%s%s=", v ? "," : "", axis->variables[v]);
            append_plainly(&label, text);
        }
        setting->texts[v] = unquote(text);
    }
    setting->label = arena_string(arena, label.text, strlen(label.text), err);
    return setting->label ? LKS_OK : error_status(err);
}

static bool is_range(const char *value, long *low, long *high)
{
    char *end;
    *low = strtol(value, &end, 10);
    if (end == value || strncmp(end, "..", 2) != 0)
        return false;
    *high = strtol(end + 2, &end, 10);
    return *end == 0;
}

static lks_status parse_axis(struct axis *axis, char *text, struct arena *arena, lks_error *err)
{
    char *variables = cut(&text, '=');
    if (!text)
        return FAIL(err, LKS_INVALID, "the axis \"%s\" has no values", variables);
    while (variables && axis->variable_count < MAX_TOGETHER)
        axis->variables[axis->variable_count++] = cut(&variables, '/');
    while (text) {
        char *value = cut(&text, ',');
        long low, high;
        if (!is_range(value, &low, &high)) {
            TRY(add_setting(axis, value, arena, err));
            continue;
        }
        for (long n = low; n <= high; n++) {
            if (!(value = arena_format(arena, err, "%ld", n)))
                return error_status(err);
            TRY(add_setting(axis, value, arena, err));
        }
    }
    return LKS_OK;
}

lks_status grid_parse(const char *axes, struct arena *arena, struct grid *grid, lks_error *err)
{
    *grid = (struct grid){.size = 1};
    char *rest = arena_string(arena, axes, strlen(axes), err);
    if (!rest)
        return error_status(err);
    while (rest) {
        char *text = cut(&rest, ' ');
        if (!*text)
            continue;
        struct axis *axis = ARENA_PUSH(arena, grid->axes, grid->axis_count, err);
        if (!axis)
            return error_status(err);
        TRY(parse_axis(axis, text, arena, err));
    }
    for (int a = grid->axis_count - 1; a >= 0; a--) {
        grid->axes[a].stride = grid->size;
        if (ckd_mul(&grid->size, grid->size, grid->axes[a].setting_count))
            return FAIL(err, LKS_LIMIT, "the axes have too many crossings");
    }
    return LKS_OK;
}

static const struct setting *setting_at(const struct axis *axis, int64_t crossing)
{
    return &axis->settings[crossing / axis->stride % axis->setting_count];
}

void grid_name(const struct grid *grid, int64_t crossing, struct script_text *name)
{
    for (int a = 0; a < grid->axis_count; a++)
        script_append(name, "%c%s", a ? ',' : '/', setting_at(&grid->axes[a], crossing)->label);
}

int64_t grid_find(const struct grid *grid, const char *name)
{
    int64_t crossing = 0;
    for (int a = 0; a < grid->axis_count; a++) {
        const struct axis *axis = &grid->axes[a];
        size_t longest = 0;
        int found = -1;
        if (*name++ != (a ? ',' : '/'))
            return -1;
        for (int s = 0; s < axis->setting_count; s++) {
            size_t length = strlen(axis->settings[s].label);
            if (length > longest && strncmp(name, axis->settings[s].label, length) == 0 &&
                strchr(",", name[length])) {
                longest = length;
                found = s;
            }
        }
        if (found < 0)
            return -1;
        crossing += found * axis->stride;
        name += longest;
    }
    return *name ? -1 : crossing;
}

static const char *value_of(const struct grid *grid, int64_t crossing, const char *name,
                            size_t length)
{
    for (int a = 0; a < grid->axis_count; a++) {
        const struct axis *axis = &grid->axes[a];
        for (int v = 0; v < axis->variable_count; v++)
            if (strncmp(axis->variables[v], name, length) == 0 && !axis->variables[v][length])
                return setting_at(axis, crossing)->texts[v];
    }
    return nullptr;
}

lks_status grid_substitute(const struct grid *grid, int64_t crossing, const char *text,
                           struct script_text *script, lks_error *err)
{
    for (;;) {
        size_t plain = strcspn(text, "$");
        script_append(script, "%.*s", (int)plain, text);
        if (script->length >= MAX_SCRIPT)
            return FAIL(err, LKS_LIMIT, "the script is longer than %d characters", MAX_SCRIPT);
        if (!text[plain])
            return LKS_OK;
        text += plain + 1;
        size_t length = strspn(text, WORD_CHARACTERS);
        const char *value = value_of(grid, crossing, text, length);
        if (!value)
            return FAIL(err, LKS_INVALID, "no axis sets $%.*s", (int)length, text);
        TRY(grid_substitute(grid, crossing, value, script, err));
        text += length;
    }
}
