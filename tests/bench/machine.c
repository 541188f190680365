/* Prints the processor's FMA peak and memory bandwidth on the given number of threads, as JSON. */
#ifndef SIMD_HEADER
#define SIMD_HEADER "optimized/simd/portable.h"
#endif
#include SIMD_HEADER

#include "model/system.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_THREADS 256
#define TRIES 7
#define STEPS 10000000
/* Of all threads together: well past any cache. */
#define STREAM_BYTES ((size_t)1 << 30)

struct part {
    pthread_t thread;
    const char *bytes;
    size_t size;
    float sink[LANES];
};

static void *multiply(void *argument)
{
    struct part *part = argument;
    vf sums[ACCUMULATORS], x = v_load(part->bytes);
    for (int a = 0; a < ACCUMULATORS; a++)
        sums[a] = v_set((float)a);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 32
        for (int a = 0; a < ACCUMULATORS; a++)
            sums[a] = v_fma(x, x, sums[a]);
    }
#pragma GCC unroll 32
    for (int a = 0; a < ACCUMULATORS; a++)
        x = v_add(x, sums[a]);
    v_store(part->sink, x);
    return nullptr;
}

static void *stream(void *argument)
{
    struct part *part = argument;
    vf even = v_set(0), odd = even;
    for (size_t at = 0; at + 2 * sizeof even <= part->size; at += 2 * sizeof even) {
        even = v_add(even, v_load(part->bytes + at));
        odd = v_add(odd, v_load(part->bytes + at + sizeof even));
    }
    v_store(part->sink, v_add(even, odd));
    return nullptr;
}

static double best_ms(void *(*work)(void *), const char *bytes, int threads)
{
    struct part parts[MOST_THREADS];
    size_t share = STREAM_BYTES / (size_t)threads / 4096 * 4096;
    double best = INFINITY;
    for (int try = 0; try < TRIES; try++) {
        double start = system_now_ms();
        for (int t = 0; t < threads; t++) {
            parts[t] = (struct part){.bytes = bytes + (size_t)t * share, .size = share};
            if (pthread_create(&parts[t].thread, nullptr, work, &parts[t]))
                abort();
        }
        for (int t = 0; t < threads; t++)
            pthread_join(parts[t].thread, nullptr);
        best = fmin(best, system_now_ms() - start);
    }
    return best;
}

int main(int count, char **words)
{
    int threads = count == 2 ? (int)strtol(words[1], nullptr, 10) : 0;
    char *bytes = threads >= 1 && threads <= MOST_THREADS ? malloc(STREAM_BYTES) : nullptr;
    if (!bytes) {
        fprintf(stderr, "Give from 1 to %d threads, with 1 GB of memory free.\n", MOST_THREADS);
        return 2;
    }
    memset(bytes, 0x3c, STREAM_BYTES); /* each float is about 0.01 */
    double operations = 2.0 * LANES * ACCUMULATORS * STEPS * threads;
    printf("{\"gflops\": %.1f, \"read_gb_s\": %.1f}\n",
           operations / best_ms(multiply, bytes, threads) / 1e6,
           (double)STREAM_BYTES / best_ms(stream, bytes, threads) / 1e6);
    free(bytes);
    return 0;
}
