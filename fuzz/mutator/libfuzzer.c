/* libFuzzer's hook, in a file of its own so that other fuzzers can link the mutator without it. */
#include "lockstep/mutator.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
LKS_API size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* One mutation in four is still of bytes, which reaches a loader's wire format. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size_t mutated = seed % 4 ? lks_mutate_onnx(data, size, capacity, seed) : 0;
    return mutated ? mutated : LLVMFuzzerMutate(data, size, capacity);
}
