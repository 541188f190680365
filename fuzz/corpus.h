/* Writes generated graphs and their inputs as files, for other fuzzers and tools to start from. */
#ifndef FUZZ_CORPUS_H
#define FUZZ_CORPUS_H

#include "fuzz/graphs/vocabulary.h"

struct corpus {
    const struct vocabulary *vocabulary;
    uint64_t seed, first;
    int count;
    /* "onnx" or "json" for a model, "npy" or "pb" for an input, or "test" for a backend test. */
    const char *format;
    const char *folder;
    const lks_stop *stop;
};

/* Each file is named after its graph's number. */
lks_status corpus_write(const struct corpus *corpus, lks_error *err);

#endif
