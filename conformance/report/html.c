/* The report as one HTML page that needs no other file. Only the search box needs scripts. */
#include "conformance/report/escape.h"
#include "conformance/report/grid.h"
#include "conformance/report/wording.h"
#include "conformance/text.h"
#include "model/formats/base64.h"
#include "model/formats/picture.h"

#include <string.h>

#define FAILURES_OPEN 5

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--dim:#777;--passed:#1a7f3726;--failed:#e5484d40;"
    "--skipped:#d4a72c38}\n"
    "body{font:15px/1.5 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{font-size:1.5rem;margin:0;overflow-wrap:anywhere}h2{font-size:1.15rem;margin:2rem 0 0}\n"
    "p{margin:.3rem 0 .6rem}small{display:block;color:var(--dim)}\n"
    ".passed{background:var(--passed)}.failed{background:var(--failed)}"
    ".skipped{background:var(--skipped)}\n"
    ".totals{font-size:1.25rem;font-weight:600;padding:.6rem 1rem;border-radius:6px;"
    "margin:1rem 0}\n"
    "table{border-collapse:collapse}.wide{overflow-x:auto}.tall{max-height:50rem;overflow-y:auto}\n"
    "td,th{padding:.2rem .7rem;text-align:left;vertical-align:top}\n"
    ".grid td,.grid th{border:1px solid var(--line);text-align:right;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}\n"
    ".list{width:100%}.list tr{border-bottom:1px solid var(--line)}"
    ".list td:first-child,details td,summary{overflow-wrap:anywhere}\n"
    "code{font:13px ui-monospace,monospace}details code{user-select:all}\n"
    "details{border:1px solid var(--line);border-radius:6px;margin:.5rem 0;"
    "content-visibility:auto;contain-intrinsic-size:auto 2.3rem}\n"
    "summary{padding:.35rem .7rem;cursor:pointer}details th{white-space:nowrap;color:var(--dim);"
    "font-weight:400}\n"
    "details>div{display:flex;gap:1rem;padding:.6rem;align-items:flex-start}"
    "details table{flex:1}figure{margin:0;width:194px}\n"
    "img{display:block;width:192px;image-rendering:pixelated;border:1px solid var(--line)}\n"
    ".ops{display:grid;grid-template-columns:repeat(auto-fill,minmax(16rem,1fr));gap:4px}\n"
    ".ops div{display:flex;justify-content:space-between;gap:.5rem;padding:.15rem .6rem;"
    "border-radius:4px;font-size:13px}\n"
    "input{font:inherit;padding:.3rem .5rem;width:min(30rem,90%)}\n";

/* Draws at most 200 of the cases at a time, however many there are. */
static const char script[] =
    "const byId = id => document.getElementById(id);\n"
    "const cases = byId('data').value.split('\\n').filter(line => line);\n"
    "function show() {\n"
    "  const words = byId('search').value.toLowerCase().split(' ');\n"
    "  const found = cases.filter(line => words.every(w => line.toLowerCase().includes(w)));\n"
    "  byId('count').textContent = `Showing ${Math.min(found.length, 200)} of ${found.length}.`;\n"
    "  byId('cases').replaceChildren();\n"
    "  for (const line of found.slice(0, 200)) {\n"
    "    const row = byId('cases').insertRow(), fields = line.split('\\t');\n"
    "    for (const field of fields) row.insertCell().textContent = field;\n"
    "    row.cells[1].className = fields[1];\n"
    "  }\n"
    "}\n"
    "byId('search').oninput = show;\n"
    "show();\n";

/* One bad element in a cell must be as plain to see as many. */
static void heat_colour(int heat, uint8_t *rgb)
{
    static const uint8_t right[] = {236, 239, 243}, few[] = {255, 150, 60}, all[] = {170, 0, 30};
    for (int c = 0; c < 3; c++)
        rgb[c] = heat ? (uint8_t)(few[c] + (all[c] - few[c]) * heat / 255) : right[c];
}

static lks_status write_heat_map(FILE *out, const struct difference *d, lks_error *err)
{
    uint8_t pixels[HEAT_CELLS * HEAT_CELLS][3];
    for (int r = 0; r < d->heat_rows; r++)
        for (int c = 0; c < d->heat_columns; c++)
            heat_colour(d->heat[r][c], pixels[r * d->heat_columns + c]);
    lks_tensor picture = {LKS_UINT8, 3, {d->heat_rows, d->heat_columns, 3}, pixels};
    void *png;
    size_t size;
    TRY(picture_encode_png(&picture, &png, &size, err));
    int height = 192 * d->heat_rows / d->heat_columns;
    fprintf(out,
            "<figure><img loading=lazy height=%d alt=\"heat map\" src=\"data:image/png;base64,",
            height < 24    ? 24
            : height > 192 ? 192
                           : height);
    base64_write(out, png, size);
    fputs("\"><small>Bad elements over the last two axes; darker is more.</small></figure>", out);
    memory_free(png);
    return LKS_OK;
}

static lks_status write_failure(FILE *out, const struct entry *entry, bool open, lks_error *err)
{
    fprintf(out, "<details%s><summary class=failed><b>", open ? " open" : "");
    write_markup(out, entry->name);
    fputs("</b>: ", out);
    write_markup(out, entry->message);
    fputs("</summary><div><table>", out);
    struct facts facts;
    failure_facts(entry->failure, &facts);
    for (int i = 0; i < facts.count; i++) {
        fprintf(out, "<tr><th>%s<td>", facts.lines[i].label);
        write_markup(out, facts.lines[i].text);
    }
    fputs("<tr><th>replay<td><code>", out);
    write_markup(out, entry->replay);
    fputs("</code></table>", out);
    if (entry->failure->difference.bad)
        TRY(write_heat_map(out, &entry->failure->difference, err));
    fputs("</div></details>\n", out);
    return LKS_OK;
}

static lks_status write_failures(const struct report *report, FILE *out, lks_error *err)
{
    int failures = 0;
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        if (!e->failure)
            continue;
        if (failures++ == 0)
            fputs("<h2>Failures</h2>\n<div class=tall>\n", out);
        TRY(write_failure(out, e, failures <= FAILURES_OPEN, err));
    }
    if (failures)
        fputs("</div>\n", out);
    return LKS_OK;
}

static void write_operators(const struct report *report, FILE *out)
{
    fputs("<h2>Operator coverage</h2>\n<p>Nodes compared, out of those run. The others were folded "
          "or left to the reference.\n<div class=ops>\n",
          out);
    for (const struct tally *t = report->tallies; t < report->tallies + report->tally_count; t++) {
        fprintf(out, "<div class=%s><span>", t->compared ? "passed" : "skipped");
        write_markup(out, t->op);
        fprintf(out, "</span><span>%s / %s</span></div>\n", count_text(t->compared).text,
                count_text(t->compared + t->uncompared).text);
    }
    fputs("</div>\n", out);
}

static void write_trials(const struct entry *entry, FILE *out)
{
    fputs("<h2>", out);
    write_markup(out, entry->name);
    fputs("</h2>\n<p>", out);
    write_markup(out,
                 entry->outcome == OUTCOME_SKIPPED ? entry->message : entry_coverage(entry).text);
    fputs("\n<div class=wide><table class=list><tr><th>configuration<th>result<th>digest<th>time"
          "<th>memory<th>idle CPU",
          out);
    for (const struct trial *t = entry->trials; t < entry->trials + entry->trial_count; t++) {
        const char *outcome = outcome_name(t->fault                            ? OUTCOME_FAILED
                                           : entry->outcome == OUTCOME_SKIPPED ? OUTCOME_SKIPPED
                                                                               : OUTCOME_PASSED);
        fputs("\n<tr><td><code>", out);
        write_markup(out, config_text(&t->config).text);
        fprintf(out, "</code><td class=%s>%s<td><code>%.12s</code>", outcome,
                t->fault ? fault_name(t->fault) : outcome, t->digest.text);
        fprintf(out, t->ms < 0 ? "<td>" : "<td>%.1f ms", t->ms);
        fprintf(out, "<td>%s", t->peak_memory < 0 ? "" : size_text((size_t)t->peak_memory).text);
        fprintf(out, t->idle_cpu_ms < 0 ? "<td>" : "<td>%.2f ms", t->idle_cpu_ms);
    }
    fputs("\n</table></div>\n", out);
}

/* A field of a line in the list of cases, which can hold no tab or new line. */
static void write_field(FILE *out, const char *text, char end)
{
    char line[1024] = "";
    TEXT_ADD(line, "%s", text);
    for (char *at = line; (at = strchr(at, '\n'));)
        *at = ' ';
    write_markup(out, line);
    fputc(end, out);
}

static void write_cases(const struct report *report, FILE *out)
{
    static const enum outcome order[] = {OUTCOME_FAILED, OUTCOME_SKIPPED, OUTCOME_PASSED};
    fputs("<h2>Cases</h2>\n<p><input id=search type=search aria-label=Search "
          "placeholder=\"Search by name, outcome or reason\"> <span id=count></span>\n"
          "<table class=list id=cases></table>\n<textarea id=data hidden>\n",
          out);
    for (int pass = 0; pass < 3; pass++) {
        for (const struct entry *e = report->entries; e < report->entries + report->entry_count;
             e++) {
            if (e->outcome != order[pass])
                continue;
            write_field(out, e->name, '\t');
            write_field(out, outcome_name(e->outcome), '\t');
            write_field(out, e->message[0] ? e->message : entry_coverage(e).text, '\n');
        }
    }
    fprintf(out, "</textarea>\n<script>\n%s</script>\n", script);
}

static void write_title(const struct report *report, FILE *out, const char *tag)
{
    fprintf(out, "<%s>lockstep %s: ", tag, report->command);
    write_markup(out, report->title);
    fprintf(out, "</%s>\n", tag);
}

lks_status report_html(const struct report *report, FILE *out, lks_error *err)
{
    const struct totals *totals = &report->totals;
    fputs("<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n",
          out);
    write_title(report, out, "title");
    fprintf(out, "<style>\n%s</style>\n", style);
    write_title(report, out, "h1");
    fputs("<small>Lockstep " LKS_VERSION ", engine ", out);
    write_markup(out, report->engine);
    fprintf(out, ", math %s", report->math ? report->math : "precise");
    fprintf(out, ", seed %llu, %.1f s</small>\n<div class=\"totals %s\">%s</div>\n<p>%s\n",
            (unsigned long long)report->seed, report->ms / 1000,
            totals->failed   ? "failed"
            : totals->passed ? "passed"
                             : "skipped",
            report_totals(report).text, report_coverage(report).text);
    html_grid(report, out);
    TRY(write_failures(report, out, err));
    write_operators(report, out);
    for (int i = 0; report->by_trial && i < report->entry_count; i++)
        write_trials(&report->entries[i], out);
    if (!report->by_trial)
        write_cases(report, out);
    fputs("</html>\n", out);
    return LKS_OK;
}
