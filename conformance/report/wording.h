/* The sentences that every form of report shares. */
#ifndef CONFORMANCE_REPORT_WORDING_H
#define CONFORMANCE_REPORT_WORDING_H

#include "conformance/report/report.h"

#define MAX_FACTS 8

/* A failure's diagnosis as labelled lines. The replay command is not among them. */
struct facts {
    int count;
    struct {
        const char *label;
        char text[768];
    } lines[MAX_FACTS];
};
void failure_facts(const struct failure *failure, struct facts *facts);

/* Use `.text` within one expression. */
struct sentence {
    char text[320];
};
/* Such as "1,536". */
struct sentence count_text(int64_t count);
/* What was compared for one entry, and for all. */
struct sentence entry_coverage(const struct entry *entry);
struct sentence report_coverage(const struct report *report);
/* "N passed, N failed, N skipped". */
struct sentence report_totals(const struct report *report);

#endif
