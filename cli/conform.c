/* lockstep conform: the generated suite, or stored cases. */
#include "cli/cases.h"

#include "conformance/runner/suite.h"

#include <limits.h>

/* A worker must stop at a race, or the race could not be laid to its case. */
LKS_API const char *__tsan_default_options(void);
LKS_API const char *__tsan_default_options(void)
{
    return "halt_on_error=1";
}

static lks_status select_cases(const struct options *options, struct suite *suite, lks_error *err)
{
    struct filters filters;
    if (options->show && options->arguments.count)
        return FAIL(err, LKS_INVALID,
                    "--show is for generated cases; 'convert' gives a stored model as text");
    TRY(cases_filters(options, &suite->catalog.arena, &filters, err));
    for (int i = 0; i < options->arguments.count; i++)
        TRY(suite_add_folder(suite, options->arguments.items[i], &filters, err));
    if (options->arguments.count == 0)
        TRY(suite_add_generated(suite, options->full, &filters, err));
    return filters_check(&filters, err);
}

static int run_suite(const struct options *options, const struct suite *suite)
{
    struct case_list cases = suite_list(suite);
    const char *title = options->arguments.count == 1 ? options->arguments.items[0]
                        : options->arguments.count    ? "stored cases"
                        : options->full               ? "full tier"
                                                      : "quick tier";
    bool thorough = options->full || options->arguments.count;
    return cases_command(&conform_command, options, &cases, title,
                         thorough ? FULL_DRAWS : QUICK_DRAWS);
}

static lks_status show_scripts(const struct catalog *catalog, lks_error *err)
{
    struct script_text script;
    for (int i = 0; i < catalog->count; i++) {
        TRY(case_script(&catalog->cases[i], &script, err));
        printf("%s\n    %s\n", catalog->cases[i].name, script.text);
    }
    return LKS_OK;
}

static int run(const struct options *options)
{
    struct suite suite = {0};
    lks_error err;
    lks_status status = select_cases(options, &suite, &err);
    if (status == LKS_OK && options->show)
        status = show_scripts(&suite.catalog, &err);
    int exit_status = status != LKS_OK ? command_error(&err)
                      : options->show  ? STATUS_PASSED
                                       : run_suite(options, &suite);
    arena_free(&suite.catalog.arena);
    return exit_status;
}

const struct command conform_command = {
    "conform",
    "[DIR...]",
    "Run the conformance suite, or cases stored as ONNX backend tests",
    "Each case runs on the reference, then on the engine under several thread counts,\n"
    "schedules, instruction sets and planner settings, and every bit must agree. With\n"
    "folders, the reference must also match the outputs stored under them.\n\n"
    "  lockstep conform --filter 'conv/*' --html report.html\n"
    "  lockstep conform onnx/backend/test/data/node --no-skips",
    .max_arguments = INT_MAX,
    .options = WITH_CASES | WITH(SEED) | WITH(FULL) | WITH(SHOW),
    .run = run};
