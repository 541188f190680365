#include "conformance/report/wording.h"

#include "conformance/difference.h"
#include "conformance/text.h"

#include <inttypes.h>
#include <stdarg.h>

PRINTF_LIKE(3, 4)
static void add_fact(struct facts *facts, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(facts->lines[facts->count].text, sizeof facts->lines[0].text, format, arguments);
    va_end(arguments);
    facts->lines[facts->count++].label = label;
}

void failure_facts(const struct failure *f, struct facts *facts)
{
    const struct difference *d = &f->difference;
    facts->count = 0;
    if (f->node[0])
        add_fact(facts, "first bad node", "'%s' (%s)", f->node, f->op);
    if (d->bad) {
        add_fact(facts, "element", "%s of '%s' is %s%s, expected %s",
                 element_index_text(&d->shape, d->first).text, f->value,
                 f->fault == FAULT_UNWRITTEN ? "unwritten, " : "", d->actual, d->expected);
        add_fact(facts, "where", "%s of %s%s%s", count_text(d->bad).text,
                 tensor_text(&d->shape).text, f->where[0] ? ": " : "", f->where);
    }
    if (f->hidden[0])
        add_fact(facts, "hidden by",
                 "making '%s' an output, so suspect a fusion or a reused buffer there", f->hidden);
    if (f->config.threads)
        add_fact(facts, "shown by", "%s", config_text(&f->config).text);
    if (f->cures[0])
        add_fact(facts, "goes away with", "%s", f->cures);
}

struct sentence count_text(int64_t count)
{
    struct sentence s = {""};
    if (count >= 1000)
        s = count_text(count / 1000);
    TEXT_ADD(s.text, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
    return s;
}

struct sentence entry_coverage(const struct entry *e)
{
    struct sentence s = {""};
    int nodes = e->nodes_compared + e->nodes_folded + e->nodes_fallback;
    int64_t elements = e->nodes_compared ? e->elements_compared : 0;
    TEXT_ADD(s.text, "compared %s", count_text(elements).text);
    if (e->windows)
        TEXT_ADD(s.text, " of %s elements, in %d windows,", count_text(e->elements).text,
                 e->windows);
    else
        TEXT_ADD(s.text, " element%s", plural(elements));
    TEXT_ADD(s.text, " and %d of %d node%s", e->nodes_compared, nodes, plural(nodes));
    if (nodes > e->nodes_compared)
        TEXT_ADD(s.text, " (%d folded, %d left to the reference)", e->nodes_folded,
                 e->nodes_fallback);
    if (e->windows)
        TEXT_ADD(s.text, "; completeness and digests cover every element");
    if (e->judgement.nodes.measured)
        TEXT_ADD(s.text, "; at worst %.2f yardsticks", e->judgement.nodes.worst);
    if (e->judgement.variation[0])
        TEXT_ADD(s.text, "; its bits vary");
    return s;
}

struct sentence report_coverage(const struct report *report)
{
    const struct totals *t = &report->totals;
    struct sentence s = {""};
    TEXT_ADD(s.text, "Compared %s element%s and %s node%s in %s configuration%s",
             count_text(t->elements_compared).text, plural(t->elements_compared),
             count_text(t->nodes_compared).text, plural(t->nodes_compared),
             count_text(t->trials).text, plural(t->trials));
    if (t->nodes_uncompared)
        TEXT_ADD(s.text, "; %s more %s folded or left to the reference",
                 count_text(t->nodes_uncompared).text,
                 t->nodes_uncompared == 1 ? "node was" : "nodes were");
    TEXT_ADD(s.text, ".");
    return s;
}

struct sentence report_totals(const struct report *report)
{
    struct sentence s = {""};
    TEXT_ADD(s.text, "%" PRId64 " passed, %" PRId64 " failed, %" PRId64 " skipped",
             report->totals.passed, report->totals.failed, report->totals.skipped);
    return s;
}
