/* lockstep corpus: generated graphs as files. */
#include "cli/command.h"

#include "conformance/report/escape.h"
#include "conformance/text.h"
#include "fuzz/corpus.h"

#define USUAL_COUNT 200

static int run(const struct options *options)
{
    struct vocabulary vocabulary = {0};
    struct corpus corpus = {&vocabulary,
                            options->seed,
                            options->first,
                            options->cases ? options->cases : USUAL_COUNT,
                            options->format ? options->format : "onnx",
                            options->output,
                            command_stop()};
    lks_error err;
    lks_status status = vocabulary_create(&vocabulary, options->ops, options->opset, &err);
    if (status == LKS_OK)
        status = corpus_write(&corpus, &err);
    arena_free(&vocabulary.arena);
    if (status != LKS_OK)
        return command_error(&err);
    print_plain(stdout, "wrote %d case%s to %s\n", corpus.count, plural(corpus.count),
                corpus.folder);
    return STATUS_PASSED;
}

const struct command corpus_command = {
    "corpus",
    "--output DIR",
    "Write generated graphs as a seed corpus, or as ONNX backend tests",
    "Writes the graphs that 'lockstep fuzz' makes from the same seed; 200 by default.\n"
    "The formats npy and pb hold one input of each, and test holds the model, its\n"
    "inputs and the reference's outputs.\n\n"
    "  lockstep corpus --output seeds\n"
    "  lockstep corpus --output cases --format test --ops Conv,Relu --opset 17",
    .options = WITH(OUTPUT) | WITH(SEED) | WITH(CASES) | WITH(FIRST) | WITH(OPS) | WITH(OPSET) |
               WITH(FORMAT),
    .run = run};
