/* The report as JSON. All that can differ between two runs with one seed is in "measurements". */
#include "conformance/difference.h"
#include "conformance/report/json_writer.h"
#include "conformance/report/judged.h"
#include "model/formats/number.h"

static void put_known(struct json_writer *w, const char *key, const char *text)
{
    if (text[0])
        json_put_text(w, key, text);
}

static void put_failure(struct json_writer *w, const struct entry *entry)
{
    const struct failure *f = entry->failure;
    const struct difference *d = &f->difference;
    json_open(w, "failure", '{');
    json_put_text(w, "fault", fault_name(f->fault));
    put_known(w, "config", f->config.threads ? config_text(&f->config).text : "");
    put_known(w, "node", f->node);
    put_known(w, "op", f->op);
    put_known(w, "value", f->value);
    if (d->bad) {
        int64_t index[LKS_MAX_RANK];
        element_index(&d->shape, d->first, index);
        json_put_shape(w, &d->shape);
        json_put_int(w, "bad_elements", d->bad);
        json_put_ints(w, "element", index, d->shape.rank);
        json_put_text(w, "expected", d->expected);
        json_put_text(w, "actual", d->actual);
        json_put_ints(w, "box_begin", d->lo, d->shape.rank);
        json_put_ints(w, "box_end", d->hi, d->shape.rank);
    }
    put_known(w, "where", f->where);
    put_known(w, "goes_away_with", f->cures);
    put_known(w, "hidden_by", f->hidden);
    json_put_text(w, "replay", entry->replay);
    json_close(w, '}');
}

static void put_entry(struct json_writer *w, const struct entry *entry, bool expanded)
{
    (expanded || entry->failure ? json_open : json_open_inline)(w, nullptr, '{');
    json_put_text(w, "name", entry->name);
    json_put_text(w, "outcome", outcome_name(entry->outcome));
    put_known(w, "message", entry->message);
    put_known(w, "digest", entry->digest.text);
    json_put_int(w, "elements", entry->elements);
    json_put_int(w, "elements_compared", entry->nodes_compared ? entry->elements_compared : 0);
    if (entry->windows)
        json_put_int(w, "windows", entry->windows);
    json_put_int(w, "nodes_compared", entry->nodes_compared);
    json_put_int(w, "nodes_folded", entry->nodes_folded);
    json_put_int(w, "nodes_fallback", entry->nodes_fallback);
    judged_put_entry(w, entry);
    json_open(w, "trials", '[');
    for (const struct trial *t = entry->trials; t < entry->trials + entry->trial_count; t++) {
        json_open_inline(w, nullptr, '{');
        json_put_text(w, "config", config_text(&t->config).text);
        json_put_int(w, "threads", t->config.threads);
        json_put_text(w, "fault", t->fault ? fault_name(t->fault) : nullptr);
        put_known(w, "digest", t->digest.text);
        json_close(w, '}');
    }
    json_close(w, ']');
    if (entry->failure)
        put_failure(w, entry);
    json_close(w, '}');
}

static void put_measurements(struct json_writer *w, const struct report *report)
{
    json_open(w, "measurements", '{');
    json_put_measure(w, "ms", report->ms);
    json_open(w, "cases", '[');
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        json_open_inline(w, nullptr, '{');
        json_put_measure(w, "reference_ms", e->reference_ms);
        json_open(w, "trials", '[');
        for (const struct trial *t = e->trials; t < e->trials + e->trial_count; t++) {
            json_open(w, nullptr, '{');
            json_put_measure(w, "ms", t->ms);
            if (t->load_ms >= 0)
                json_put_measure(w, "load_ms", t->load_ms);
            if (t->peak_memory >= 0)
                json_put_int(w, "peak_bytes", t->peak_memory);
            if (t->idle_cpu_ms >= 0)
                json_put_measure(w, "idle_cpu_ms", t->idle_cpu_ms);
            json_close(w, '}');
        }
        json_close(w, ']');
        json_close(w, '}');
    }
    json_close(w, ']');
    json_close(w, '}');
}

lks_status report_json(const struct report *report, FILE *out, lks_error *)
{
    const struct totals *totals = &report->totals;
    struct json_writer w = json_start(out, report->command);
    json_put_text(&w, "title", report->title);
    json_put_text(&w, "engine", report->engine);
    json_put_text(&w, "math", report->math ? report->math : "precise");
    json_put_text(&w, "seed", element_text(LKS_UINT64, &report->seed).text);
    json_put_int(&w, "passed", totals->passed);
    json_put_int(&w, "failed", totals->failed);
    json_put_int(&w, "skipped", totals->skipped);
    json_put_int(&w, "elements_compared", totals->elements_compared);
    json_put_int(&w, "nodes_compared", totals->nodes_compared);
    json_put_int(&w, "nodes_not_compared", totals->nodes_uncompared);
    if (report->judged)
        judged_put_totals(&w, report);
    json_open(&w, "operators", '{');
    for (const struct tally *t = report->tallies; t < report->tallies + report->tally_count; t++) {
        json_open_inline(&w, t->op, '{');
        json_put_int(&w, "compared", t->compared);
        json_put_int(&w, "not_compared", t->uncompared);
        json_close(&w, '}');
    }
    json_close(&w, '}');
    json_open(&w, "cases", '[');
    for (int i = 0; i < report->entry_count; i++)
        put_entry(&w, &report->entries[i], report->by_trial);
    json_close(&w, ']');
    put_measurements(&w, report);
    json_close(&w, '}');
    return LKS_OK;
}
