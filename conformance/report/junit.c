/* The report as JUnit XML, with as many test cases as the terminal's last line counts. */
#include "conformance/report/escape.h"
#include "conformance/report/wording.h"

#include <inttypes.h>
#include <math.h>

static void write_diagnosis(FILE *out, const struct entry *entry)
{
    struct facts facts;
    failure_facts(entry->failure, &facts);
    for (int i = 0; i < facts.count; i++) {
        fprintf(out, "%s: ", facts.lines[i].label);
        write_markup(out, facts.lines[i].text);
        fputc('\n', out);
    }
    fputs("replay: ", out);
    write_markup(out, entry->replay);
}

/* For one of the entry's trials, or for all of it if `trial` is NULL. */
static void write_case(FILE *out, const struct report *report, const struct entry *entry,
                       const struct trial *trial)
{
    double ms = trial ? fmax(trial->ms, 0) : entry->reference_ms;
    for (int t = 0; !trial && t < entry->trial_count; t++)
        ms += fmax(entry->trials[t].ms, 0);
    fprintf(out, "    <testcase classname=\"lockstep.%s\" name=\"", report->command);
    write_markup(out, entry->name);
    fprintf(out, "%s", trial ? " " : "");
    write_markup(out, trial ? config_text(&trial->config).text : "");
    fprintf(out, "\" time=\"%.6f\"", ms / 1000);
    enum fault fault = trial ? trial->fault : entry->failure ? entry->failure->fault : FAULT_NONE;
    if (!fault && entry->outcome != OUTCOME_SKIPPED) {
        fputs("/>\n", out);
        return;
    }
    fprintf(out, fault ? "><failure type=\"%s\" message=\"" : "><skipped message=\"",
            fault_name(fault));
    write_markup(out, entry->message);
    fputs(fault ? "\">" : "\"/>", out);
    if (fault && entry->failure)
        write_diagnosis(out, entry);
    fputs(fault ? "</failure></testcase>\n" : "</testcase>\n", out);
}

static void write_counts(FILE *out, const struct report *report)
{
    const struct totals *t = &report->totals;
    fprintf(out,
            " tests=\"%" PRId64 "\" failures=\"%" PRId64 "\" errors=\"0\" skipped=\"%" PRId64
            "\" time=\"%.3f\">\n",
            t->passed + t->failed + t->skipped, t->failed, t->skipped, report->ms / 1000);
}

lks_status report_junit(const struct report *report, FILE *out, lks_error *err)
{
    (void)err;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lockstep\"", out);
    write_counts(out, report);
    fprintf(out, "  <testsuite name=\"lockstep %s ", report->command);
    write_markup(out, report->title);
    fputc('"', out);
    write_counts(out, report);
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        for (int t = 0; report->by_trial && t < e->trial_count; t++)
            write_case(out, report, e, &e->trials[t]);
        if (!report->by_trial || !e->trial_count || (e->failure && !entry_failed_trials(e)))
            write_case(out, report, e, NULL);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
    return LKS_OK;
}
