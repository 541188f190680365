#include "conformance/report/judged.h"

#include "conformance/judge/standard.h"
#include "conformance/report/escape.h"
#include "conformance/report/wording.h"
#include "conformance/text.h"

#include <math.h>

#define CASES_NAMED 10

/* Says nothing of a whole engine, which runs every node. */
static void print_operators(const struct report *report, FILE *out)
{
    const char *joint = "Ran       ";
    if (!report->judged->by_node || !report->totals.nodes_compared)
        return;
    for (const struct tally *t = report->tallies; t < report->tallies + report->tally_count; t++) {
        if (!t->compared)
            continue;
        print_plain(out, "%s %d of %d %s", joint, t->compared, t->compared + t->uncompared, t->op);
        joint = ",";
    }
    fputs(" nodes; the reference ran all others\n", out);
}

static void print_accuracy(const char *of, const struct accuracy *accuracy, FILE *out)
{
    if (accuracy->measured)
        fprintf(out, "Accuracy   %s: %.2f yardsticks in RMS, and %.2f at worst of the %d allowed\n",
                of, accuracy_rms(accuracy), accuracy->worst, ELEMENT_LIMIT);
}

static void print_noted(int64_t count, const char *where, FILE *out)
{
    if (count)
        fprintf(out, "Noted      %s element%s where %s\n", count_text(count).text,
                count == 1 ? " differs" : "s differ", where);
}

static void print_load(const struct report *report, FILE *out)
{
    double least = INFINITY;
    for (int e = 0; report->by_trial && e < report->entry_count; e++)
        for (int t = 0; t < report->entries[e].trial_count; t++)
            if (report->entries[e].trials[t].load_ms >= 0)
                least = fmin(least, report->entries[e].trials[t].load_ms);
    if (isfinite(least))
        fprintf(out, "Load       %.1f ms at best\n", least);
}

static void print_unsteady(const struct report *report, FILE *out)
{
    int count = 0;
    for (const struct entry *e = report->entries; e < report->entries + report->entry_count; e++) {
        if (e->outcome != OUTCOME_PASSED)
            continue;
        if (e->judgement.variation[0] && count++ < CASES_NAMED)
            print_plain(out, "VARIES %s: accurate, but the bits vary %s\n", e->name,
                        e->judgement.variation);
        if (e->judgement.golden == BITS_DRIFTED && count++ < CASES_NAMED)
            print_plain(out, "DRIFTED %s: %s\n", e->name, e->message);
    }
    if (count > CASES_NAMED)
        fprintf(out, "and %d more; --json has them all\n", count - CASES_NAMED);
}

void judged_print(const struct report *report, FILE *out)
{
    const struct totals *t = &report->totals;
    print_unsteady(report, out);
    print_plain(out, "Engine     %s\n", report->judged->description);
    print_load(report, out);
    print_operators(report, out);
    print_accuracy("each node on its own inputs", &t->nodes, out);
    print_accuracy("the model's outputs", &t->overall, out);
    print_noted(t->nodes.open + t->overall.open, "ONNX leaves the result open", out);
    print_noted(t->nodes.undecidable + t->overall.undecidable, "one rounding can flip the result",
                out);
    if (t->varied)
        fprintf(out, "Stability  the bits vary in %s case%s; --stable fails those\n",
                count_text(t->varied).text, plural(t->varied));
    else if (t->passed)
        fputs("Stability  what passed gave the same bits in every run\n", out);
    if (t->same_bits + t->drifted)
        fprintf(out, "Baseline   %s with the same bits, %s that drifted\n",
                count_text(t->same_bits).text, count_text(t->drifted).text);
}

static void put_accuracy(struct json_writer *w, const char *key, const struct accuracy *accuracy)
{
    if (!accuracy->measured && !accuracy->undecidable && !accuracy->open)
        return;
    json_open_inline(w, key, '{');
    json_put_int(w, "measured", accuracy->measured);
    json_put_measure(w, "rms", accuracy_rms(accuracy));
    json_put_measure(w, "worst", accuracy->worst);
    json_put_int(w, "undecidable", accuracy->undecidable);
    json_put_int(w, "open", accuracy->open);
    json_close(w, '}');
}

void judged_put_entry(struct json_writer *w, const struct entry *entry)
{
    const struct judgement *j = &entry->judgement;
    put_accuracy(w, "node_accuracy", &j->nodes);
    put_accuracy(w, "output_accuracy", &j->overall);
    if (j->variation[0])
        json_put_text(w, "varies", j->variation);
    if (j->golden)
        json_put_text(w, "baseline", j->golden == BITS_SAME ? "same" : "drifted");
    if (entry->is_known)
        json_put_bool(w, "known", true);
}

void judged_put_totals(struct json_writer *w, const struct report *report)
{
    json_put_text(w, "engine_description", report->judged->description);
    put_accuracy(w, "node_accuracy", &report->totals.nodes);
    put_accuracy(w, "output_accuracy", &report->totals.overall);
    json_put_int(w, "varied", report->totals.varied);
}
