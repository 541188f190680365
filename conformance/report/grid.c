#include "conformance/report/grid.h"

#include "conformance/report/escape.h"
#include "conformance/report/wording.h"
#include "lockstep/engine.h"
#include "model/integers.h"

#include <inttypes.h>

/* The greatest value in each band. */
static const int64_t size_bands[] = {0, 1, 16, 64, 256, 1024, 4096, 65536, INT64_MAX};
static const int thread_bands[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, LKS_MAX_THREADS};

struct cell {
    int64_t passed, failed, uncompared;
    double ms; /* of a plain trial, or -1 */
};

static void add_to_cell(struct cell *cell, const struct entry *entry, int least, int most)
{
    for (const struct trial *t = entry->trials; t < entry->trials + entry->trial_count; t++) {
        if (t->config.threads < least || t->config.threads > most)
            continue;
        ++*(t->fault                            ? &cell->failed
            : entry->outcome == OUTCOME_SKIPPED ? &cell->uncompared
                                                : &cell->passed);
        if (config_is_plain(&t->config) && cell->ms < 0)
            cell->ms = t->ms;
    }
    const struct failure *f = entry->failure;
    if (f && !entry_failed_trials(entry) && f->config.threads >= least && f->config.threads <= most)
        cell->failed++;
}

static bool in_column(const struct report *report, int entry, int column)
{
    int64_t elements = report->entries[entry].elements;
    if (report->by_trial)
        return entry == column;
    return elements <= size_bands[column] && (column == 0 || elements > size_bands[column - 1]);
}

/* A column of -1 is all of them. */
static struct cell cell_at(const struct report *report, int column, int least, int most)
{
    struct cell cell = {.ms = -1};
    for (int e = 0; e < report->entry_count; e++)
        if (column < 0 || in_column(report, e, column))
            add_to_cell(&cell, &report->entries[e], least, most);
    return cell;
}

static void write_cell(FILE *out, struct cell cell, bool timed)
{
    if (cell.failed)
        fprintf(out, "<td class=failed>%s failed", count_text(cell.failed).text);
    else if (cell.passed)
        fprintf(out, "<td class=passed>%s passed", count_text(cell.passed).text);
    else if (cell.uncompared)
        fprintf(out, "<td class=skipped>%s skipped", count_text(cell.uncompared).text);
    else
        fputs("<td>", out);
    if (cell.failed && cell.passed)
        fprintf(out, "<small>%s passed</small>", count_text(cell.passed).text);
    else if (timed && cell.ms >= 0)
        fprintf(out, "<small>%.1f ms</small>", cell.ms);
}

static void write_band(FILE *out, int64_t least, int64_t most)
{
    fprintf(out, "<th>%s", count_text(least).text);
    if (most > least)
        fprintf(out, most == INT64_MAX ? "+" : "&ndash;%s", count_text(most).text);
}

static void write_row(const struct report *report, FILE *out, int columns, int least, int most)
{
    struct cell all = cell_at(report, -1, least, most);
    if (all.passed + all.failed + all.uncompared == 0)
        return;
    fputs("\n<tr>", out);
    write_band(out, least, most);
    for (int column = 0; column < columns; column++)
        write_cell(out, cell_at(report, column, least, most), report->by_trial);
}

void html_grid(const struct report *report, FILE *out)
{
    int columns = report->by_trial ? report->entry_count : COUNT_OF(size_bands);
    fprintf(out,
            "<h2>Threads by size</h2>\n<p>Each cell counts configurations.%s\n"
            "<div class=wide><table class=grid><tr><th>threads",
            report->by_trial ? "" : " A case's size is its number of output elements.");
    for (int column = 0; column < columns; column++) {
        if (report->by_trial) {
            fputs("<th>", out);
            write_markup(out, report->entries[column].name);
        } else {
            write_band(out, column ? size_bands[column - 1] + 1 : 0, size_bands[column]);
        }
    }
    for (int threads = 1; report->by_trial && threads <= LKS_MAX_THREADS; threads++)
        write_row(report, out, columns, threads, threads);
    for (int band = 0; !report->by_trial && band < COUNT_OF(thread_bands); band++)
        write_row(report, out, columns, band ? thread_bands[band - 1] + 1 : 1, thread_bands[band]);
    fputs("\n</table></div>\n", out);
}
