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

/* `config` is "" for a whole entry. */
static void write_case(FILE *out, const struct report *report, const struct entry *entry,
                       const char *config, enum fault fault, double ms)
{
    fprintf(out, "    <testcase classname=\"lockstep.%s\" name=\"", report->command);
    write_markup(out, entry->name);
    fputs(config[0] ? " " : "", out);
    write_markup(out, config);
    fprintf(out, "\" time=\"%.6f\"", fmax(ms, 0) / 1000);
    if (fault && entry->failure) {
        fprintf(out, "><failure type=\"%s\" message=\"", fault_name(fault));
        write_markup(out, entry->message);
        fputs("\">", out);
        write_diagnosis(out, entry);
        fputs("</failure></testcase>\n", out);
    } else if (entry->outcome == OUTCOME_SKIPPED) {
        fputs("><skipped message=\"", out);
        write_markup(out, entry->message);
        fputs("\"/></testcase>\n", out);
    } else {
        fputs("/>\n", out);
    }
}

static void write_entry(FILE *out, const struct report *report, const struct entry *entry)
{
    double ms = entry->reference_ms;
    for (int t = 0; t < entry->trial_count; t++) {
        const struct trial *trial = &entry->trials[t];
        ms += fmax(trial->ms, 0);
        if (report->by_trial)
            write_case(out, report, entry, config_text(&trial->config).text, trial->fault,
                       trial->ms);
    }
    if (!report->by_trial || !entry->trial_count || (entry->failure && !entry_failed_trials(entry)))
        write_case(out, report, entry, "", entry->failure ? entry->failure->fault : FAULT_NONE, ms);
}

static void write_counts(FILE *out, const struct report *report)
{
    const struct totals *t = &report->totals;
    fprintf(out,
            " tests=\"%" PRId64 "\" failures=\"%" PRId64 "\" errors=\"0\" skipped=\"%" PRId64
            "\" time=\"%.3f\">\n",
            t->passed + t->failed + t->skipped, t->failed, t->skipped, report->ms / 1000);
}

lks_status report_junit(const struct report *report, FILE *out, lks_error *)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lockstep\"", out);
    write_counts(out, report);
    fprintf(out, "  <testsuite name=\"lockstep %s ", report->command);
    write_markup(out, report->title);
    fputc('"', out);
    write_counts(out, report);
    for (int i = 0; i < report->entry_count; i++)
        write_entry(out, report, &report->entries[i]);
    fputs("  </testsuite>\n</testsuites>\n", out);
    return LKS_OK;
}
