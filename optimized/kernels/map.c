/* Elementwise functions on runs of floats. */
#include "optimized/kernels/parts.h"

#include "ref/polynomials.h"

SPECIALIZED void each(vf (*f)(vf, vf, vf), float *y, const float *a, const float *b, const float *c,
                      int64_t count)
{
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        v_store(y + i, f(v_load(a + i), v_load(b + i), v_load(c + i)));
    int rest = (int)(count - i);
    if (rest)
        v_store_part(
            y + i, f(v_load_part(a + i, rest), v_load_part(b + i, rest), v_load_part(c + i, rest)),
            rest);
}

#define MAP(name, formula)                                                                         \
    SPECIALIZED vf name##_lanes(vf a, vf b, vf c)                                                  \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        return formula;                                                                            \
    }                                                                                              \
    static void map_##name(float *y, const float *a, const float *b, const float *c,               \
                           int64_t count)                                                          \
    {                                                                                              \
        each(name##_lanes, y, a, b, c, count);                                                     \
    }
#include "optimized/kernels/formulas.h"
#undef MAP

map_function *const ISA(map)[MAP_OP_COUNT] = {
#define MAP(name, formula) map_##name,
#include "optimized/kernels/formulas.h"
#undef MAP
};
