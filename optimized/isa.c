/* Finds the instruction sets that this processor has. */
#include "lockstep/engine.h"
#include "optimized/kernels/kernels.h"

extern const struct kernels kernels_avx512, kernels_avx2, kernels_neon, kernels_portable;

const struct kernels *kernels_at(int index)
{
    const struct kernels *found[3];
    int count = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        found[count++] = &kernels_avx512;
    found[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    found[count++] = &kernels_neon;
#endif
    found[count++] = &kernels_portable;
    return index >= 0 && index < count ? found[index] : nullptr;
}

const char *lks_engine_isa(int index)
{
    const struct kernels *kernels = kernels_at(index);
    return kernels ? kernels->isa : nullptr;
}
