/* What the kernel sources give each other, under names that carry the instruction set. */
#ifndef OPTIMIZED_KERNELS_PARTS_H
#define OPTIMIZED_KERNELS_PARTS_H

#include "model/sanitizer.h"
#include "optimized/kernels/kernels.h"

#include SIMD_HEADER

/* With every access instrumented, unrolled loops take minutes to compile and gain little. */
#if (UNDER_ASAN || UNDER_TSAN) && !defined(IN_REGISTERS)
#define IN_REGISTERS false
#endif
#ifndef IN_REGISTERS
#define IN_REGISTERS true
#define UNROLL _Pragma("GCC unroll 16")
/* For a function whose constant arguments must be folded into each caller. */
#define SPECIALIZED [[gnu::always_inline]] static inline
#else
#define UNROLL
#define SPECIALIZED static inline
#endif

#include "ref/polynomials.h"

SPECIALIZED vf v_silu(vf x)
{
    return v_mul(x, v_sigmoid(x));
}

/* Starts to bring a line into cache. Any address will do. */
SPECIALIZED void fetch(uintptr_t address)
{
    __builtin_prefetch((const void *)address, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
}

int ISA(tile_rows)(enum tile_kind kind, int columns);
void ISA(tile)(enum tile_kind kind, const struct tile *tile);
void ISA(transform_filters)(struct points to, const float *taps, int64_t stride);
void ISA(transform_input)(struct points to, const struct patch *from);
bool ISA(transform_output)(const struct patch *to, struct points from,
                           const struct tile_finish *finish);
void ISA(unpack)(float *panels, int64_t width, const struct stored_part *part);
void ISA(multiply_row)(float *y, const float *x, const struct stored_part *part);
extern map_function *const ISA(map)[MAP_OP_COUNT];
void ISA(copy)(struct sheet to, struct sheet from, int64_t rows, int64_t length, size_t size);
void ISA(widen)(float *to, const void *from, lks_dtype dtype, int64_t count);
void ISA(narrow)(void *to, lks_dtype dtype, const float *from, int64_t count);
void ISA(fold)(enum fold fold, const struct bundle *x, const float *centres, double *totals);
void ISA(softmax)(float *y, int64_t y_pitch, const struct bundle *x, float *scratch);
void ISA(normalize)(float *y, int64_t y_pitch, const struct bundle *x, const struct layer *layer);
void ISA(rescale)(float *y, const float *x, int64_t count, float centre, float gain, float bias);
void ISA(filter)(struct sheet to, struct sheet from, const struct filter *filter, int64_t rows,
                 int64_t length);

#endif
