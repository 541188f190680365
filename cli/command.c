#include "cli/command.h"

#include "conformance/report/escape.h"
#include "model/file.h"
#include "model/system.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lks_stop stop;
static volatile sig_atomic_t caught;
static bool progress_wanted;
static double progress_shown_ms; /* 0 while the line is clear */

static void on_signal(int number)
{
    caught = number;
    lks_stop_request(&stop);
}

const lks_stop *command_stop(void)
{
    return &stop;
}

static bool is_terminal(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

/* A second signal ends the process at once. One that the parent has us ignore stays ignored. */
void command_begin(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART}, old;
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, nullptr);
    /* A file over the size limit is then a failed write, and its temporary is removed. */
    signal(SIGXFSZ, SIG_IGN);
    progress_wanted = is_terminal(stderr);
}

int command_end(int status)
{
    progress_clear();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "lockstep: cannot write to standard output: %s\n", strerror(errno));
        status = status == STATUS_PASSED ? STATUS_UNSUPPORTED : status;
    }
    if (caught)
        raise(caught);
    return status;
}

int command_error(const lks_error *err)
{
    progress_clear();
    fflush(stdout);
    print_plain(stderr, "lockstep: %s\n", err->message);
    return err->status == LKS_INVALID ? STATUS_INVALID : STATUS_UNSUPPORTED;
}

void progress_show(const char *format, ...)
{
    if (!progress_wanted || system_now_ms() - progress_shown_ms < 50)
        return;
    char line[79];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs("\r", stderr);
    print_plain(stderr, "%.*s", (int)strcspn(line, "\n"), line);
    fputs("\033[K", stderr);
    progress_shown_ms = system_now_ms();
}

void progress_clear(void)
{
    if (progress_wanted)
        fputs("\r\033[K", stderr);
    progress_shown_ms = 0;
}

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

bool command_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return is_terminal(out) && !(no_colour && no_colour[0]);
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
    report_terminal(report, out, command_colour(out));
    return status;
}
