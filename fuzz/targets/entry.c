/* Compiled once for each target, with FUZZ_TARGET naming it. */
#include "fuzz/targets/targets.h"

LKS_API int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FUZZ_TARGET(data, size);
    return 0;
}
