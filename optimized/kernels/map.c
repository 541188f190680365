/* Elementwise functions on runs of floats. */
#include "optimized/kernels/parts.h"

#include <sleef.h>

/* An instruction set names SLEEF's deterministic vector forms, or else gets the scalar ones. */
#ifdef VECTOR_SLEEF
#define FROM_SLEEF(name, x) VECTOR_SLEEF(name)(x)
#define sleef_pow VECTOR_SLEEF(pow)
#else
#define SCALAR_SLEEF(name) Sleef_finz_##name##f1_u10purecfma
#define FROM_SLEEF(name, x)                                                                        \
    ({                                                                                             \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            (x)[lane] = SCALAR_SLEEF(name)((x)[lane]);                                             \
        (x);                                                                                       \
    })

static inline vf sleef_pow(vf x, vf y)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = SCALAR_SLEEF(pow)(x[lane], y[lane]);
    return x;
}
#endif

/* Squares and cubes are plain products. */
static inline vf v_pow(vf x, vf y)
{
    vf square = v_mul(x, x);
    return v_if_equal(y, v_set(2), square,
                      v_if_equal(y, v_set(3), v_mul(square, x), sleef_pow(x, y)));
}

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
