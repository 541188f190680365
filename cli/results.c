#include "cli/results.h"

#include "cli/terminal.h"
#include "model/file.h"

#include <string.h>

static bool is_standard_output(const char *path)
{
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

FILE *command_out(const struct options *options)
{
    progress_clear();
    bool taken = is_standard_output(options->json) || is_standard_output(options->junit) ||
                 is_standard_output(options->html);
    return taken ? stderr : stdout;
}

lks_status command_write(const char *path,
                         lks_status (*write)(const void *data, FILE *out, lks_error *err),
                         const void *data, lks_error *err)
{
    if (!path)
        return LKS_OK;
    if (is_standard_output(path))
        return write(data, stdout, err);
    struct output_file file;
    TRY(output_open(&file, path, REPLACE_EXISTING, err));
    return output_close(&file, write(data, file.stream, err), err);
}

static lks_status write_json(const void *report, FILE *out, lks_error *err)
{
    return report_json(report, out, err);
}

static lks_status write_junit(const void *report, FILE *out, lks_error *err)
{
    return report_junit(report, out, err);
}

static lks_status write_html(const void *report, FILE *out, lks_error *err)
{
    return report_html(report, out, err);
}

/* A suite may skip some cases, but each size of one model was asked for. */
static int report_status(const struct report *report)
{
    if (report->totals.failed)
        return STATUS_FAILED;
    bool lacking = !report->totals.passed;
    for (int i = 0; i < report->entry_count; i++)
        lacking &= !report->entries[i].is_excused;
    for (int i = 0; report->by_trial && i < report->entry_count; i++) {
        const struct entry *entry = &report->entries[i];
        if (entry->refusal == LKS_INVALID)
            return STATUS_INVALID;
        lacking |= entry->outcome == OUTCOME_SKIPPED && !entry->is_known;
    }
    return lacking ? STATUS_UNSUPPORTED : STATUS_PASSED;
}

int command_report(const struct options *options, struct report *report)
{
    FILE *out = command_out(options);
    lks_error err;
    report_sort(report);
    report->math = options->math == LKS_MATH_FAST ? "fast"
                   : options->math_given || !report->both_maths || options->subject->foreign
                       ? "precise"
                       : "precise and fast";
    report->judged = options->subject->foreign;
    if (command_write(options->record_known, known_write, report, &err) != LKS_OK ||
        (options->known.path && known_apply(&options->known, report, &err) != LKS_OK))
        return command_error(&err);
    int status = report_status(report);
    const struct {
        const char *path;
        lks_status (*write)(const void *report, FILE *out, lks_error *err);
    } files[] = {
        {options->json, write_json}, {options->junit, write_junit}, {options->html, write_html}};
    /* The files come first, so that a reader who closes the pipe does not lose them. */
    for (int i = 0; i < COUNT_OF(files); i++) {
        if (command_write(files[i].path, files[i].write, report, &err) == LKS_OK)
            continue;
        int trouble = command_error(&err);
        status = status == STATUS_FAILED ? status : trouble;
    }
    report_terminal(report, out, terminal_colour(out));
    return status;
}
