/* Runs arithmetic in the default floating-point mode, whatever mode the caller's thread is in. */
#ifndef MODEL_FPMODE_H
#define MODEL_FPMODE_H

#include <fenv.h>

/* Round to nearest even, denormals kept, no traps. Returns the mode and flags that it replaced. */
static inline fenv_t fpmode_enter(void)
{
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void fpmode_leave(const fenv_t *saved)
{
    fesetenv(saved);
}

#endif
