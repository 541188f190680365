/* lockstep check: the reference and an engine side by side. */
#include "cli/command.h"

#include "cli/results.h"
#include "cli/terminal.h"
#include "conformance/check/check.h"

static void show_progress(const char *size, const struct config *config)
{
    progress_clear();
    progress_show("%s: %s", size, config ? config_text(config).text : "the reference");
}

static int run(const struct options *options)
{
    struct check check = {.program = options->program,
                          .model = options->arguments.items[0],
                          .math = options->math,
                          .wishes = {.subject = options->subject,
                                     .inputs = options_inputs(options, options->size_count),
                                     .sizes = options->sizes,
                                     .size_count = options->size_count,
                                     .threads = options->threads,
                                     .thread_count = options->thread_count,
                                     .configs = options->configs,
                                     .config_count = options->config_count,
                                     .isa = options->isa,
                                     .quick = options->quick,
                                     .full = options->full},
                          .steps = options->steps,
                          .max_memory = options->max_memory,
                          .ref_memory = options->ref_memory,
                          .timeout_ms = options->timeout_s * 1e3,
                          .stop = command_stop(),
                          .progress = show_progress};
    struct report report;
    lks_error err;
    int status = check_run(&check, &report, &err) == LKS_OK ? command_report(options, &report)
                                                            : command_error(&err);
    report_free(&report);
    return status;
}

const struct command check_command = {
    "check",
    "MODEL",
    "Run the reference and the engine side by side, and compare every bit",
    "Runs the reference once for each size, and the engine at each thread count. The\n"
    "smallest size also gets other schedules, instruction sets, planner settings and\n"
    "ways of calling. With no options, sizes and inputs are chosen to suit the model.\n\n"
    "  lockstep check superpoint.onnx --input image=photo.png --threads 1,2,3,8\n"
    "  lockstep check superpoint --size 640x480,333x251 --html report.html",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = WITH_INPUTS | WITH_ENGINE | WITH_REPORTS | WITH(CONFIG) | WITH(REF_MEMORY) |
               WITH(STEPS) | WITH(QUICK) | WITH(FULL) | WITH(TIMEOUT),
    .run = run};
