#include "conformance/report/report.h"

#include "conformance/report/escape.h"
#include "model/integers.h"

#include <stdlib.h>
#include <string.h>

static lks_status keep_text(struct arena *arena, const char *text, const char **copy,
                            lks_error *err)
{
    *copy = arena_string(arena, text, strlen(text), err);
    return *copy ? LKS_OK : error_status(err);
}

lks_status replay_text(struct arena *arena, const char *const *words, const struct config *config,
                       const char **replay, lks_error *err)
{
    char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; out && words[i]; i++) {
        fputs(i ? " " : "", out);
        write_shell_word(out, words[i]);
    }
    if (out && config->threads) {
        fputs(" --config ", out);
        write_shell_word(out, config_text(config).text);
    }
    lks_status status = out && fclose(out) == 0 && text
                            ? keep_text(arena, text, replay, err)
                            : FAIL(err, LKS_RESOURCES, "out of memory for a replay command");
    free(text);
    return status;
}

static lks_status add_tallies(struct report *report, const struct verdict *verdict, lks_error *err)
{
    for (const struct tally *t = verdict->tallies; t < verdict->tallies + verdict->tally_count;
         t++) {
        int i = 0;
        while (i < report->tally_count && strcmp(report->tallies[i].op, t->op) != 0)
            i++;
        if (i == report->tally_count &&
            !ARENA_PUSH(&report->arena, report->tallies, report->tally_count, err))
            return error_status(err);
        memcpy(report->tallies[i].op, t->op, sizeof t->op);
        report->tallies[i].compared += t->compared;
        report->tallies[i].uncompared += t->uncompared;
    }
    return LKS_OK;
}

int entry_failed_trials(const struct entry *entry)
{
    int failed = 0;
    for (int t = 0; t < entry->trial_count; t++)
        failed += entry->trials[t].fault != FAULT_NONE;
    return failed;
}

static void add_totals(struct report *report, const struct entry *entry)
{
    struct totals *totals = &report->totals;
    int failed = report->by_trial ? entry_failed_trials(entry) : 0;
    int sound = report->by_trial ? entry->trial_count - failed : 0;
    if (entry->outcome == OUTCOME_SKIPPED) {
        totals->skipped += max64(sound, 1);
    } else if (entry->outcome == OUTCOME_PASSED) {
        totals->passed += max64(sound, 1);
    } else {
        totals->passed += sound;
        totals->failed += max64(failed, 1);
    }
    accuracy_add(&totals->nodes, &entry->judgement.nodes);
    accuracy_add(&totals->overall, &entry->judgement.overall);
    totals->varied += entry->outcome == OUTCOME_PASSED && entry->judgement.variation[0];
    totals->same_bits += entry->judgement.golden == BITS_SAME;
    totals->drifted += entry->judgement.golden == BITS_DRIFTED;
    totals->trials += entry->trial_count;
    totals->nodes_uncompared += entry->nodes_folded + entry->nodes_fallback;
    if (entry->nodes_compared) {
        totals->nodes_compared += entry->nodes_compared;
        totals->elements_compared += entry->elements_compared;
    }
}

static struct entry entry_of(const struct verdict *verdict, int64_t order)
{
    return (struct entry){.order = order,
                          .outcome = verdict->outcome,
                          .refusal = verdict->refusal,
                          .elements = verdict->elements,
                          .elements_compared = verdict->elements_compared,
                          .windows = verdict->windows,
                          .nodes_compared = verdict->nodes_compared,
                          .nodes_folded = verdict->nodes_folded,
                          .nodes_fallback = verdict->nodes_fallback,
                          .digest = verdict->digest,
                          .reference_ms = verdict->reference_ms,
                          .judgement = verdict->judgement,
                          .trial_count = verdict->trial_count};
}

lks_status report_count(struct report *report, const struct verdict *verdict, lks_error *err)
{
    struct entry entry = entry_of(verdict, 0);
    add_totals(report, &entry);
    return add_tallies(report, verdict, err);
}

lks_status report_add(struct report *report, int64_t order, const char *name,
                      const char *const *replay, const struct verdict *verdict, lks_error *err)
{
    struct arena *arena = &report->arena;
    struct entry entry = entry_of(verdict, order);
    TRY(keep_text(arena, name, &entry.name, err));
    TRY(keep_text(arena, verdict->message, &entry.message, err));
    TRY(ARENA_NEW(arena, entry.trials, entry.trial_count, err));
    memcpy(entry.trials, verdict->trials, (size_t)entry.trial_count * sizeof(struct trial));
    if (verdict->outcome == OUTCOME_FAILED) {
        TRY(ARENA_NEW(arena, entry.failure, 1, err));
        *entry.failure = verdict->failure;
    }
    TRY(replay_text(arena, replay, &verdict->failure.config, &entry.replay, err));
    TRY(add_tallies(report, verdict, err));
    struct entry *slot = ARENA_PUSH(arena, report->entries, report->entry_count, err);
    if (!slot)
        return error_status(err);
    *slot = entry;
    add_totals(report, slot);
    return LKS_OK;
}

void report_recount(struct report *report)
{
    report->totals = (struct totals){0};
    for (int i = 0; i < report->entry_count; i++)
        add_totals(report, &report->entries[i]);
}

static int by_order(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    return (x->order > y->order) - (x->order < y->order);
}

static int by_operator(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->op, ((const struct tally *)b)->op);
}

void report_sort(struct report *report)
{
    if (report->entries)
        qsort(report->entries, (size_t)report->entry_count, sizeof *report->entries, by_order);
    if (report->tallies)
        qsort(report->tallies, (size_t)report->tally_count, sizeof *report->tallies, by_operator);
}

void report_free(struct report *report)
{
    arena_free(&report->arena);
}
