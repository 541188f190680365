/* lockstep fuzz: generated graphs on the reference and an engine. */
#include "cli/cases.h"

#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/report/wording.h"
#include "conformance/text.h"
#include "fuzz/hunt.h"
#include "model/system.h"

#include <inttypes.h>
#include <string.h>

#define USUAL_SECONDS 10
#define USUAL_TIMEOUT_MS 20e3

static void show_progress(int64_t graphs, int findings)
{
    progress_show("%" PRId64 " graphs, %d finding%s", graphs, findings, plural(findings));
}

static void print_summary(const struct hunt *hunt, const struct report *report, FILE *out)
{
    int compared = 0;
    for (int i = 0; i < report->tally_count; i++)
        compared += report->tallies[i].compared > 0;
    fprintf(out, "%s graphs of %.1f nodes in %.1f s: %.0f a second with %d job%s\n",
            count_text(hunt->graphs).text, (double)hunt->nodes / (double)max64(hunt->graphs_run, 1),
            hunt->ms / 1e3, hunt->ms > 0 ? 1e3 * (double)hunt->graphs / hunt->ms : 0,
            hunt->campaign->workers, plural(hunt->campaign->workers));
    fprintf(out, "operators: %d of %d generated, %d compared; the engine ran %.0f%% of the nodes\n",
            report->tally_count, hunt->vocabulary->count, compared,
            100.0 * (double)report->totals.nodes_compared / (double)max64(hunt->nodes, 1));
}

/* The words that make the same graphs again. */
static lks_status replay_words(const struct options *options, struct arena *arena,
                               struct hunt *hunt, lks_error *err)
{
    struct campaign own;
    const char **words;
    TRY(cases_campaign(fuzz_command.name, options, 0, arena, &own, err));
    TRY(ARENA_NEW(arena, words, own.replay_count + 4, err));
    memcpy((void *)words, (const void *)own.replay, (size_t)own.replay_count * sizeof *words);
    int count = own.replay_count;
    if (options->ops) {
        words[count++] = "--ops";
        words[count++] = options->ops;
    }
    if (options->opset) {
        words[count++] = "--opset";
        if (!(words[count++] = arena_format(arena, err, "%d", options->opset)))
            return error_status(err);
    }
    hunt->replay = words;
    hunt->replay_count = count;
    return LKS_OK;
}

static lks_status run_hunt(const struct options *options, struct vocabulary *vocabulary,
                           struct report *report, lks_error *err)
{
    struct campaign campaign;
    struct hunt hunt = {&campaign,
                        vocabulary,
                        options->first,
                        options->cases,
                        options->seconds || options->cases ? options->seconds : USUAL_SECONDS,
                        options->shard_index,
                        options->shard_count,
                        options->output ? options->output : "findings",
                        .list_only = options->no_shrink,
                        .progress = show_progress};
    double start = system_now_ms();
    TRY(vocabulary_create(vocabulary, options->ops, options->opset, err));
    TRY(cases_shrinking(options, &report->arena, &campaign, err));
    TRY(replay_words(options, &report->arena, &hunt, err));
    if (!options->timeout_s)
        campaign.timeout_ms = USUAL_TIMEOUT_MS;
    lks_status status = hunt_run(&hunt, report, err);
    report->ms = system_now_ms() - start;
    progress_clear();
    /* Ctrl-C is a usual way to end a hunt, so what it found is still reported. */
    if (status != LKS_CANCELLED)
        TRY(status);
    print_summary(&hunt, report, command_out(options));
    return LKS_OK;
}

static int run(const struct options *options)
{
    struct vocabulary vocabulary = {0};
    struct report report = {fuzz_command.name, "generated graphs", options->subject->name,
                            .seed = options->seed, .both_maths = true};
    lks_error err;
    int status = run_hunt(options, &vocabulary, &report, &err) == LKS_OK
                     ? command_report(options, &report)
                     : command_error(&err);
    report_free(&report);
    arena_free(&vocabulary.arena);
    return status;
}

const struct command fuzz_command = {
    "fuzz",
    "",
    "Compare the engine with the reference on generated graphs",
    "Each graph runs under a drawn thread count, schedule, instruction set and budget.\n"
    "Failures are grouped, and one of each group is shrunk and saved under --output\n"
    "(default: findings). With neither --cases nor --seconds, it runs for 10 seconds.\n\n"
    "  lockstep fuzz --seed 1 --seconds 600\n"
    "  lockstep fuzz --cases 100000 --ops Conv,Relu,Add --shard 1/4",
    .options = WITH_RUNNER | WITH_FINDINGS | WITH(SEED) | WITH(OUTPUT) | WITH(CASES) |
               WITH(SECONDS) | WITH(FIRST) | WITH(OPS) | WITH(OPSET) | WITH(SHARD) |
               WITH(FAIL_FAST) | WITH(NO_SHRINK),
    .run = run};
