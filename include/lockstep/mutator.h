/*
 * A mutator of ONNX files that knows their structure, for fuzzing any loader.
 *
 * liblockstep-mutator.a also defines LLVMFuzzerCustomMutator. To have libFuzzer use it, link with
 * -u LLVMFuzzerCustomMutator.
 */
#ifndef LOCKSTEP_MUTATOR_H
#define LOCKSTEP_MUTATOR_H

#include "lockstep/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Changes a few dimensions, attributes, types, edges, lengths or offsets of the model in `data`,
 * which has room for `capacity` bytes, and gives its new size. The same seed gives the same change.
 * Gives 0, and changes nothing, if the bytes are not protobuf or the result would not fit.
 */
LKS_API size_t lks_mutate_onnx(uint8_t *data, size_t size, size_t capacity, uint64_t seed);

#ifdef __cplusplus
}
#endif
#endif
