/* The HTML report's grid of thread counts by sizes. */
#ifndef CONFORMANCE_REPORT_GRID_H
#define CONFORMANCE_REPORT_GRID_H

#include "conformance/report/report.h"

/* One model's sizes and thread counts are shown as they are, and a suite's in bands. */
void html_grid(const struct report *report, FILE *out);

#endif
