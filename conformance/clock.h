/* Sleeping, and seeing what the process does meanwhile. */
#ifndef CONFORMANCE_CLOCK_H
#define CONFORMANCE_CLOCK_H

#include "model/system.h"

#include <time.h>

/* A signal ends it early. */
static inline void sleep_ms(double ms)
{
    int64_t ns = (int64_t)(ms * 1e6);
    if (ns > 0)
        nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, nullptr);
}

/* The processor time that all threads use while this one sleeps for `ms`. */
static inline double idle_cpu_ms(double ms)
{
    double before = system_cpu_ms();
    sleep_ms(ms);
    return system_cpu_ms() - before;
}

#endif
