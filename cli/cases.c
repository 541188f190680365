#include "cli/cases.h"

#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/report/escape.h"
#include "model/system.h"

#include <inttypes.h>
#include <string.h>

/* Configurations in which to look for a failure that comes without one. */
#define SHRINK_DRAWS 32
#define QUICK_TIMEOUT_S 120
#define FULL_TIMEOUT_S 1200

static void show_progress(const struct report *report, int count)
{
    progress_show("%d of %d cases, %" PRId64 " failed", report->entry_count, count,
                  report->totals.failed);
}

/* Adds the words of `text`, which has single spaces between them. */
static lks_status add_words(struct words *words, struct arena *arena, char *text,
                            const char *spaces, lks_error *err)
{
    if (!text)
        return error_status(err);
    while (text) {
        const char **word = ARENA_PUSH(arena, words->items, words->count, err);
        if (!word)
            return error_status(err);
        *word = strsep(&text, spaces);
    }
    return LKS_OK;
}

#define ADD_WORDS(...) add_words(words, arena, arena_format(arena, err, __VA_ARGS__), " ", err)
#define ADD_WORD(...) add_words(words, arena, arena_format(arena, err, __VA_ARGS__), "", err)

/* Everything that decides what a case is and how it is judged. A failure adds its configuration. */
static lks_status replay_words(const char *command, const struct options *options,
                               struct words *words, struct arena *arena, lks_error *err)
{
    TRY(ADD_WORD("%s", options->program));
    TRY(ADD_WORDS("%s", command));
    if (options->full)
        TRY(ADD_WORDS("--full"));
    if (options->seed)
        TRY(ADD_WORDS("--seed %" PRIu64, options->seed));
    if (options->subject != &optimized_subject)
        TRY(ADD_WORD("--engine=%s", options->subject->name));
    for (int i = 0; options->subject->foreign && options->subject->foreign->options[i]; i++)
        TRY(ADD_WORD("%s", options->subject->foreign->options[i]));
    if (options->math_given)
        TRY(ADD_WORDS("--math %s", options->math == LKS_MATH_FAST ? "fast" : "precise"));
    if (options->max_memory)
        TRY(ADD_WORDS("--max-memory %zu", options->max_memory));
    if (options->timeout_s)
        TRY(ADD_WORDS("--timeout %d", options->timeout_s));
    return options->no_skips ? ADD_WORDS("--no-skips") : LKS_OK;
}

static struct campaign campaign_of(const struct options *options, const struct words *replay,
                                   int draws)
{
    int usual_timeout_s = options->full ? FULL_TIMEOUT_S : QUICK_TIMEOUT_S;
    return (struct campaign){.sitting = {.subject = options->subject,
                                         .draws = draws,
                                         .seed = options->seed,
                                         .math = options->math,
                                         .math_given = options->math_given,
                                         .configs = options->configs,
                                         .config_count = options->config_count,
                                         .threads = options->threads,
                                         .thread_count = options->thread_count,
                                         .isa = options->isa,
                                         .max_memory = options->max_memory},
                             .workers = options->jobs ? options->jobs : system_cpu_count(),
                             .timeout_ms =
                                 1e3 * (options->timeout_s ? options->timeout_s : usual_timeout_s),
                             .no_skips = options->no_skips,
                             .fail_fast = options->fail_fast,
                             .stop = command_stop(),
                             .replay = replay->items,
                             .replay_count = replay->count,
                             .progress = show_progress};
}

lks_status cases_campaign(const char *command, const struct options *options, int draws,
                          struct arena *arena, struct campaign *campaign, lks_error *err)
{
    struct words replay = {0};
    TRY(replay_words(command, options, &replay, arena, err));
    *campaign = campaign_of(options, &replay, draws);
    return LKS_OK;
}

lks_status cases_shrinking(const struct options *options, struct arena *arena,
                           struct campaign *campaign, lks_error *err)
{
    struct options unbounded = *options;
    unbounded.max_memory = 0;
    TRY(cases_campaign(conform_command.name, &unbounded, SHRINK_DRAWS, arena, campaign, err));
    campaign->sitting.max_memory = options->max_memory;
    return LKS_OK;
}

lks_status cases_filters(const struct options *options, struct arena *arena,
                         struct filters *filters, lks_error *err)
{
    *filters = (struct filters){options->filters.items,
                                options->filters.count,
                                options->shard_index,
                                options->shard_count,
                                .exclusions = options->exclusions.items,
                                .exclusion_count = options->exclusions.count};
    return ARENA_NEW(arena, filters->used, filters->glob_count, err);
}

lks_status cases_run(const struct options *options, const struct case_list *cases, int draws,
                     struct report *report, lks_error *err)
{
    struct campaign campaign;
    double start = system_now_ms();
    report->engine = options->subject->name;
    report->seed = options->seed;
    TRY(cases_campaign(report->command, options, draws, &report->arena, &campaign, err));
    lks_status status = campaign_run(&campaign, cases, report, err);
    report->ms = system_now_ms() - start;
    if (status == LKS_CANCELLED) {
        progress_clear();
        report_failures(report, stderr, terminal_colour(stderr));
        error_append(err, " after %d of %d cases, of which %" PRId64 " failed", report->entry_count,
                     cases->count, report->totals.failed);
    }
    return status;
}

int cases_command(const struct command *command, const struct options *options,
                  const struct case_list *cases, const char *title, int draws)
{
    const char *words[MAX_CASE_WORDS];
    if (options->list) {
        for (int i = 0; i < cases->count; i++)
            print_plain(stdout, "%s\n", cases->describe(cases->list, i, words));
        return STATUS_PASSED;
    }
    struct report report = {command->name, title,
                            .both_maths = command == &conform_command && !options->arguments.count};
    lks_error err;
    int status = cases_run(options, cases, draws, &report, &err) == LKS_OK
                     ? command_report(options, &report)
                     : command_error(&err);
    report_free(&report);
    return status;
}
