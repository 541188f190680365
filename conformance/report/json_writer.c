#include "conformance/report/json_writer.h"

#include "conformance/report/escape.h"
#include "model/formats/json.h"

#include <inttypes.h>
#include <math.h>

#define REPORT_VERSION 1

static void begin_value(struct json_writer *w, const char *key)
{
    if (!w->fresh)
        fputs(w->inline_from ? ", " : ",", w->out);
    if (!w->inline_from)
        fprintf(w->out, "\n%*s", 2 * w->depth, "");
    w->fresh = false;
    if (key) {
        json_write_string(w->out, key);
        fputs(": ", w->out);
    }
}

struct json_writer json_start(FILE *out, const char *command)
{
    struct json_writer w = {out, .depth = 1, .fresh = true, .is_report = true};
    fputc('{', out);
    json_put_int(&w, "report_version", REPORT_VERSION);
    json_put_text(&w, "lockstep", LKS_VERSION);
    json_put_text(&w, "command", command);
    return w;
}

void json_open(struct json_writer *w, const char *key, char bracket)
{
    begin_value(w, key);
    fputc(bracket, w->out);
    w->depth++;
    w->fresh = true;
}

void json_open_inline(struct json_writer *w, const char *key, char bracket)
{
    json_open(w, key, bracket);
    if (!w->inline_from)
        w->inline_from = w->depth;
}

void json_close(struct json_writer *w, char bracket)
{
    if (!w->inline_from && !w->fresh)
        fprintf(w->out, "\n%*s", 2 * (w->depth - 1), "");
    if (w->inline_from == w->depth)
        w->inline_from = 0;
    w->fresh = false;
    fputc(bracket, w->out);
    if (--w->depth == 0)
        fputc('\n', w->out);
}

/* A byte that is no part of a character becomes the text \xNN, as in the other reports. */
static void write_as_utf8(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        int length = printable_length(text);
        unsigned char first = (unsigned char)*text;
        if (length)
            fprintf(out, "%s%.*s", first == '"' || first == '\\' ? "\\" : "", length, text);
        else
            fprintf(out, first < 0x80 ? "\\u%04x" : "\\\\x%02x", first);
        text += length ? length : 1;
    }
    fputc('"', out);
}

void json_put_text(struct json_writer *w, const char *key, const char *text)
{
    begin_value(w, key);
    if (text && w->is_report)
        write_as_utf8(w->out, text);
    else if (text)
        json_write_string(w->out, text);
    else
        fputs("null", w->out);
}

void json_put_int(struct json_writer *w, const char *key, int64_t value)
{
    begin_value(w, key);
    fprintf(w->out, "%" PRId64, value);
}

void json_put_bool(struct json_writer *w, const char *key, bool value)
{
    begin_value(w, key);
    fputs(value ? "true" : "false", w->out);
}

void json_put_measure(struct json_writer *w, const char *key, double value)
{
    begin_value(w, key);
    if (isfinite(value) && value >= 0)
        fprintf(w->out, "%.6g", value);
    else
        fputs("null", w->out);
}

void json_put_ints(struct json_writer *w, const char *key, const int64_t *values, int count)
{
    json_open_inline(w, key, '[');
    for (int i = 0; i < count; i++)
        json_put_int(w, nullptr, values[i]);
    json_close(w, ']');
}

void json_put_shape(struct json_writer *w, const lks_tensor *t)
{
    json_put_text(w, "type", lks_dtype_name(t->dtype));
    if (t->rank < 0)
        json_put_text(w, "shape", nullptr);
    else
        json_put_ints(w, "shape", t->dims, t->rank);
}
