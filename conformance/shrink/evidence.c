#include "conformance/shrink/evidence.h"

#include "conformance/report/wording.h"
#include "conformance/shrink/save.h"
#include "conformance/text.h"

#include <string.h>

#define OPS_NAMED 3

struct ops_text ops_text(const lks_model *model)
{
    struct ops_text ops = {""};
    for (int n = 0; n < model->graph.node_count && n < OPS_NAMED; n++)
        TEXT_ADD(ops.text, "%s%s", n ? "+" : "", model->graph.nodes[n].op);
    return ops;
}

lks_status evidence_add(const struct shrinker *s, const char *folder, const char *name,
                        struct report *report)
{
    const struct campaign *campaign = s->campaign;
    const char **words, *replay;
    char budget[24] = "", note[MAX_FACTS * 1024] = "";
    int count = campaign->replay_count;
    TRY(ARENA_NEW(&report->arena, words, count + 6, s->err));
    memcpy((void *)words, (const void *)campaign->replay, (size_t)count * sizeof *words);
    words[count] = arena_format(&report->arena, s->err, "%s%s", *folder == '-' ? "./" : "", folder);
    if (!words[count++])
        return error_status(s->err);
    if (s->best.model->fast && !campaign->sitting.math_given) {
        words[count++] = "--math";
        words[count++] = "fast";
    }
    if (s->max_memory) {
        TEXT_ADD(budget, "%zu", s->max_memory);
        words[count++] = "--max-memory";
        words[count] = budget;
    }

    struct facts facts;
    failure_facts(&s->verdict.failure, &facts);
    TRY(replay_text(&report->arena, words, &s->verdict.failure.config, &replay, s->err));
    TEXT_ADD(note, "Lockstep %s, engine %s: %s\n\n", LKS_VERSION, campaign->sitting.subject->name,
             s->verdict.message);
    for (int i = 0; i < facts.count; i++)
        TEXT_ADD(note, "%-15s %s\n", facts.lines[i].label, facts.lines[i].text);
    TEXT_ADD(note, "%-15s %s\n", "replay", replay);
    TRY(specimen_save(&s->best, note, folder, s->err));
    return report_add(report, report->entry_count, name, words, &s->verdict, s->err);
}
