/* lockstep golden record and lockstep golden verify: regression baselines. */
#include "cli/cases.h"

#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/builtin.h"
#include "conformance/golden/operators.h"
#include "conformance/golden/record.h"
#include "conformance/golden/verify.h"
#include "conformance/report/escape.h"
#include "conformance/text.h"

#include <string.h>
#include <unistd.h>

#define PRECISE_ONLY "baselines hold precise bits, because fast ones may change between releases"

static lks_status make_baseline(const struct options *options, struct arena *arena,
                                struct baseline *baseline, lks_error *err)
{
    const char *model = options->arguments.items[0];
    if (strcmp(model, OPERATORS_NAME) == 0)
        return record_operators(command_stop(), arena, baseline, err);
    struct input_request *requests;
    int count = options->size_count ? options->size_count : 1;
    TRY(ARENA_NEW(arena, requests, count, err));
    for (int i = 0; i < count; i++)
        requests[i] = options_inputs(options, i);
    return record_model(&(struct recorder){model, options->output, requests, count, command_stop()},
                        arena, baseline, err);
}

/*
 * Another engine's own bits go beside the reference's, to tell drift from no change. If that
 * would erase some that the baseline at `path` has, then that one is to be `*kept`.
 */
static lks_status add_results(const struct options *options, const char *path,
                              struct goldens *goldens, struct baseline *baseline, bool *kept,
                              lks_error *err)
{
    struct case_list cases = goldens_list(goldens);
    struct report report = {golden_verify_command.name};
    struct options checking = *options;
    checking.seed = 0;
    goldens->noting = true;
    lks_status status = cases_run(&checking, &cases, 0, &report, err);
    goldens->noting = false;
    report_sort(&report);
    if (status == LKS_OK)
        status = goldens_note_results(goldens, &report, options->subject->foreign->description,
                                      baseline, err);
    if (status == LKS_OK && options->known.path)
        status = known_apply(&options->known, &report, err);
    struct baseline old;
    *kept = status == LKS_OK && baseline_load(path, &report.arena, &old, err) == LKS_OK &&
            goldens_would_lose(goldens, &report, &old);
    report_free(&report);
    return status;
}

static lks_status write_baseline(const struct options *options, const char *path,
                                 struct goldens *goldens, bool *kept, lks_error *err)
{
    struct baseline *baseline;
    struct output_file file;
    TRY(ARENA_NEW(&goldens->arena, baseline, 1, err));
    progress_show("recording");
    TRY(make_baseline(options, &goldens->arena, baseline, err));
    TRY(goldens_add(goldens, baseline, path, &(struct filters){.shard_count = 1}, err));
    if (options->subject->foreign)
        TRY(add_results(options, path, goldens, baseline, kept, err));
    if (*kept)
        return LKS_OK;
    TRY(output_open(&file, path, options->force ? REPLACE_EXISTING : KEEP_EXISTING, err));
    baseline_write(baseline, file.stream);
    return output_close(&file, LKS_OK, err);
}

static lks_status choose_path(const struct options *options, char *path, lks_error *err)
{
    const char *name = path_name(options->arguments.items[0]), *dot = strrchr(name, '.');
    name += strspn(name, ".");
    TRY(path_format(path, err, "%s/%.*s" BASELINE_EXTENSION, options->output,
                    (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name));
    if (!options->force && access(path, F_OK) == 0)
        return FAIL(err, LKS_INVALID, "%s already exists; --force replaces it", path);
    return folder_create(options->output, err);
}

static int verify_all(const struct options *options, const struct goldens *goldens)
{
    static int usual_threads[] = {1, 3};
    struct options checking = *options;
    struct case_list cases = goldens_list(goldens);
    checking.seed = 0;
    if (!checking.thread_count) {
        checking.threads = usual_threads;
        checking.thread_count = checking.subject == &ref_subject ? 1 : COUNT_OF(usual_threads);
    }
    return cases_command(&golden_verify_command, &checking, &cases, options->arguments.items[0], 0);
}

/* The new baseline is verified at once, which is what holds the engine to it. */
static int record(const struct options *options)
{
    char path[PATH_MAX];
    struct goldens goldens = {0};
    lks_error err;
    bool kept = false;
    int status;
    if (choose_path(options, path, &err) == LKS_OK &&
        write_baseline(options, path, &goldens, &kept, &err) == LKS_OK) {
        if (kept)
            print_plain(command_out(options),
                        "the engine gives no result where it once did, so %s stays as it was\n",
                        path);
        else
            print_plain(command_out(options), "recorded %d run%s in %s\n", goldens.count,
                        plural(goldens.count), path);
        status = verify_all(options, &goldens);
        status = kept ? STATUS_FAILED : status;
    } else {
        status = command_error(&err);
    }
    arena_free(&goldens.arena);
    return status;
}

static lks_status find(const struct options *options, struct goldens *goldens, lks_error *err)
{
    struct filters filters;
    goldens->model = options->arguments.count > 1 ? options->arguments.items[1] : nullptr;
    if (goldens->model && !builtin_chosen(goldens->model)) {
        struct mapped_file file;
        TRY(file_map(goldens->model, &file, err));
        file_unmap(&file);
    }
    TRY(cases_filters(options, &goldens->arena, &filters, err));
    TRY(goldens_find(goldens, options->arguments.items[0], &filters, err));
    return filters_check(&filters, err);
}

static int verify(const struct options *options)
{
    struct goldens goldens = {0};
    lks_error err;
    int status = find(options, &goldens, &err) == LKS_OK ? verify_all(options, &goldens)
                                                         : command_error(&err);
    arena_free(&goldens.arena);
    return status;
}

const struct command golden_record_command = {
    "golden record",
    "MODEL --output DIR",
    "Record the digests of a model's results as a baseline",
    "Writes DIR/NAME.golden.json, with one run for each size. The digests are the\n"
    "reference's, and the engine is then held to them. An existing baseline is kept\n"
    "unless --force is given. MODEL may be 'operators', for the operator table.\n\n"
    "  lockstep golden record model.onnx --size 640x480,333x251 --output baselines",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = WITH_INPUTS | WITH_RUNNER | WITH(OUTPUT) | WITH(FORCE) | WITH_REPORTS,
    .precise_only = PRECISE_ONLY,
    .run = record};

const struct command golden_verify_command = {
    "golden verify",
    "DIR [MODEL]",
    "Verify baselines, and say what has changed",
    "Verifies every *.golden.json under DIR, which may also be one file. A failure says\n"
    "whether the model, an input or only the results changed, and which node did first.\n"
    "MODEL replaces the recorded path.\n\n"
    "  lockstep golden verify baselines --threads 1,2,8",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = WITH_CASES,
    .precise_only = PRECISE_ONLY,
    .run = verify};
