/* The report as text for a terminal or a log. */
#include "conformance/report/escape.h"
#include "conformance/report/judged.h"
#include "conformance/report/wording.h"
#include "conformance/text.h"
#include "model/integers.h"

#include <limits.h>
#include <string.h>

#define FAILURES_EXPLAINED 20
#define FAILURES_NAMED 200
#define SKIPS_SHOWN 100

struct screen {
    FILE *out;
    const char *red, *green, *yellow, *reset;
    int size_width;
};

static bool is_main_row(const struct trial *trial)
{
    return config_is_plain(&trial->config) && !trial->config.isa[0];
}

/* A fault of another kind may have ended the trial before these were known. */
static void print_answers(const struct screen *s, enum fault fault)
{
    bool differs = fault == FAULT_WRONG || fault == FAULT_UNSTABLE || fault == FAULT_LATE;
    const char *complete = fault == FAULT_UNWRITTEN ? "NO" : !fault || differs ? "yes" : "-";
    const char *equal = !fault ? "yes" : differs || fault == FAULT_UNWRITTEN ? "NO" : "-";
    fprintf(s->out, "%s%-8s  %-5s%s", fault ? s->red : s->green, complete, equal, s->reset);
}

static void print_row(const struct screen *s, const struct entry *entry, const struct trial *trial)
{
    print_plain(s->out, "%-*s  %7d  ", s->size_width, entry->name, trial->config.threads);
    print_answers(s, trial->fault);
    fprintf(s->out, "  %-12.12s", trial->digest.text[0] ? trial->digest.text : "-");
    if (trial->ms >= 0)
        fprintf(s->out, "  %8.1f ms", trial->ms);
    if (trial->peak_memory >= 0)
        fprintf(s->out, "  %9s", size_text((size_t)trial->peak_memory).text);
    else if (trial->idle_cpu_ms >= 0)
        fprintf(s->out, "  %9s", "-");
    if (trial->idle_cpu_ms >= 0)
        fprintf(s->out, "  %5.2f ms", trial->idle_cpu_ms);
    if (trial->fault)
        fprintf(s->out, "  %s%s%s", s->red, fault_name(trial->fault), s->reset);
    if (!is_main_row(trial))
        fprintf(s->out, "  %s", strchr(config_text(&trial->config).text, ',') + 1);
    fputc('\n', s->out);
}

/* Passed trials beyond the sweep of threads share one row, if there are many. */
static void print_rows(const struct screen *s, const struct entry *entry)
{
    int further = 0, most_threads = 0, least_threads = INT32_MAX;
    for (const struct trial *t = entry->trials; t < entry->trials + entry->trial_count; t++) {
        if (config_is_plain(&t->config) || t->fault || entry->trial_count <= 4) {
            print_row(s, entry, t);
            continue;
        }
        further++;
        most_threads = (int)max64(most_threads, t->config.threads);
        least_threads = (int)min64(least_threads, t->config.threads);
    }
    if (!further)
        return;
    char threads[32] = "";
    TEXT_ADD(threads, least_threads < most_threads ? "%d-%d" : "%d", least_threads, most_threads);
    print_plain(s->out, "%-*s  %7s  ", s->size_width, entry->name, threads);
    print_answers(s, FAULT_NONE);
    fprintf(s->out, "  %-12.12s  in %d more configuration%s\n", entry->digest.text, further,
            plural(further));
}

static void print_table(struct screen *s, const struct report *report)
{
    const struct entry *end = report->entries + report->entry_count;
    if (!report->totals.trials)
        return;
    s->size_width = 4;
    for (const struct entry *e = report->entries; e < end; e++)
        s->size_width = (int)max64(s->size_width, (int64_t)strlen(e->name));
    fprintf(s->out, "%-*s  threads  complete  %s  %-12s  %11s  %9s  %8s\n", s->size_width, "size",
            report->judged ? "right" : "equal", "digest", "time", "memory", "idle CPU");
    for (const struct entry *e = report->entries; e < end; e++)
        print_rows(s, e);
    fputc('\n', s->out);
    for (const struct entry *e = report->entries; e < end; e++)
        if (e->trial_count)
            print_plain(s->out, "%s: %s\n", e->name, entry_coverage(e).text);
}

static void print_failure(const struct screen *s, const struct entry *entry, bool explain)
{
    fprintf(s->out, "%s%sFAILED%s ", explain ? "\n" : "", s->red, s->reset);
    print_plain(s->out, "%s: %s\n", entry->name, entry->message);
    if (!explain)
        return;
    struct facts facts;
    failure_facts(entry->failure, &facts);
    for (int i = 0; i < facts.count; i++)
        print_plain(s->out, "  %-15s %s\n", facts.lines[i].label, facts.lines[i].text);
    fprintf(s->out, "  %-15s %s\n", "replay", entry->replay);
}

static void print_failures(const struct screen *s, const struct report *report, int most)
{
    int failures = 0;
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++)
        if (e->failure && failures++ < most)
            print_failure(s, e, failures <= FAILURES_EXPLAINED);
    if (failures > most)
        fprintf(s->out, "and %d more; --json and --html have them all\n", failures - most);
    if (failures)
        fputc('\n', s->out);
}

/* Skips that have one reason share one line. */
static void print_skips(const struct screen *s, const struct report *report)
{
    const struct entry *firsts[SKIPS_SHOWN];
    int others[SKIPS_SHOWN] = {0}, count = 0, unlisted = 0;
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        if (e->outcome != OUTCOME_SKIPPED)
            continue;
        int i = 0;
        while (i < count && strcmp(firsts[i]->message, e->message) != 0)
            i++;
        if (i < count)
            others[i]++;
        else if (count < SKIPS_SHOWN)
            firsts[count++] = e;
        else
            unlisted++;
    }
    for (int i = 0; i < count; i++) {
        fprintf(s->out, "%sSKIPPED%s ", s->yellow, s->reset);
        write_plain(s->out, firsts[i]->name);
        if (others[i])
            fprintf(s->out, " and %d more", others[i]);
        print_plain(s->out, ": %s\n", firsts[i]->message);
    }
    if (unlisted)
        fprintf(s->out, "and %d more skips; --json and --html have them all\n", unlisted);
}

static struct screen screen_of(FILE *out, bool colour)
{
    return colour ? (struct screen){out, "\033[31m", "\033[32m", "\033[33m", "\033[0m"}
                  : (struct screen){out, "", "", "", ""};
}

void report_failures(const struct report *report, FILE *out, bool colour)
{
    struct screen s = screen_of(out, colour);
    print_failures(&s, report, INT_MAX);
}

void report_terminal(const struct report *report, FILE *out, bool colour)
{
    struct screen s = screen_of(out, colour);
    if (report->by_trial)
        print_table(&s, report);
    print_skips(&s, report);
    print_failures(&s, report, FAILURES_NAMED);
    if (report->judged)
        judged_print(report, out);
    if (!report->by_trial)
        fprintf(out, "%s\n", report_coverage(report).text);
    const struct totals *t = &report->totals;
    fprintf(out, "%s%s%s\n",
            t->failed   ? s.red
            : t->passed ? s.green
                        : s.yellow,
            report_totals(report).text, s.reset);
}
