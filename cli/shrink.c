/* lockstep shrink: the smallest case that fails in the same way. */
#include "cli/cases.h"

#include "cli/results.h"
#include "conformance/shrink/shrink.h"
#include "conformance/shrink/source.h"
#include "model/system.h"

static int run(const struct options *options)
{
    struct campaign campaign;
    struct shrink_request request = {&campaign, options->arguments.items[0],
                                     options_inputs(options, 0),
                                     options->seconds ? options->seconds : SHRINK_SECONDS,
                                     options->output ? options->output : "shrunk"};
    struct report report = {shrink_command.name, request.name, options->subject->name,
                            .seed = options->seed};
    lks_error err;
    double start = system_now_ms();
    lks_status status = options->size_count > 1
                            ? FAIL(&err, LKS_INVALID, "this command takes one size")
                            : cases_shrinking(options, &report.arena, &campaign, &err);
    if (status == LKS_OK)
        status = shrink_named(&request, &report, &err);
    report.ms = system_now_ms() - start;
    if (status == LKS_OK && report.totals.passed)
        fputs("The engine agrees with the reference, so there is nothing to shrink.\n",
              command_out(options));
    int exit_status = status == LKS_OK ? command_report(options, &report) : command_error(&err);
    report_free(&report);
    return exit_status;
}

const struct command shrink_command = {
    "shrink",
    "CASE",
    "Cut a failing case down to a few nodes and small tensors",
    "CASE is a model, or a folder in the layout of ONNX's backend tests. Give the options\n"
    "that its failure was printed with. Nodes, shapes, values and threads shrink for up\n"
    "to 60 seconds, while the same failure holds. The new folder (default: shrunk) has\n"
    "the graph as ONNX and JSON, its inputs and outputs, and the replay command.\n\n"
    "  lockstep shrink model.onnx --size 333x251 --config threads=3,schedule=7\n"
    "  lockstep shrink cases/conv_17 --output bug",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = WITH_INPUTS | WITH_ENGINE | WITH_FINDINGS | WITH(CONFIG) | WITH(TIMEOUT) |
               WITH(OUTPUT) | WITH(SECONDS),
    .run = run};
