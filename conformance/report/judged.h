/* The parts of a report that only an engine which is not ours has. */
#ifndef CONFORMANCE_REPORT_JUDGED_H
#define CONFORMANCE_REPORT_JUDGED_H

#include "conformance/report/json_writer.h"
#include "conformance/report/report.h"

/* What the engine ran itself, how accurately, and whether its bits held still. */
void judged_print(const struct report *report, FILE *out);

void judged_put_entry(struct json_writer *w, const struct entry *entry);
void judged_put_totals(struct json_writer *w, const struct report *report);

#endif
