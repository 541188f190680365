/* Floating-point modes that an application's thread may be in when it calls an engine. */
#ifndef CONFORMANCE_CALLER_MODE_H
#define CONFORMANCE_CALLER_MODE_H

#include <fenv.h>
#include <stdint.h>

#ifdef __x86_64__
#include <xmmintrin.h>

#define FLUSH_TO_ZERO 0x8040 /* results and operands */

/* The control bits, without the flags that arithmetic raises. */
static inline uint64_t mode_controls(void)
{
    return _mm_getcsr() & ~0x3fU;
}

static inline void mode_set_controls(uint64_t controls)
{
    _mm_setcsr((unsigned)controls);
}
#else
#define FLUSH_TO_ZERO 0x1000000

static inline uint64_t mode_controls(void)
{
    uint64_t controls;
    __asm__ volatile("mrs %0, fpcr" : "=r"(controls));
    return controls;
}

static inline void mode_set_controls(uint64_t controls)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(controls));
}
#endif

enum caller_mode { MODE_DEFAULT, MODE_FLUSH, MODE_UPWARD, MODE_DOWNWARD };

/* Gives the controls that it has set. */
static inline uint64_t mode_enter(enum caller_mode mode)
{
    if (mode == MODE_FLUSH)
        mode_set_controls(mode_controls() | FLUSH_TO_ZERO);
    else if (mode != MODE_DEFAULT)
        fesetround(mode == MODE_UPWARD ? FE_UPWARD : FE_DOWNWARD);
    return mode_controls();
}

#endif
