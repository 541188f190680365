/*
 * A sweep: one script (script.h) with variables, which gives a case for each crossing of its axes.
 *
 *     {"pad/modes", "mode=edge,reflect n=1..4 " DATA, "Pad(f32[2,$n+2]~$data, [0,1,0,2],
 * mode=$mode)"}
 *
 * One of its cases is named pad/modes/mode=edge,n=3,data=wide, and its seed comes from that name.
 * A file conformance/cases/NAME.c defines `const struct sweep NAME_sweeps[]`, ended by {0}.
 *
 * Spaces separate axes and commas separate values, except within brackets or quotes.
 *     n=0..3,17            Whole numbers, with both ends included.
 *     shape=2x3,1x-1|4     The script sees 2,3.
 *     a/b=2x3/3,4x1/1x5    Variables that change together.
 *     f=relu:Relu(x),none:x,scalar:
 *                          A label for the name, then the text, which may be empty or hold other
 *                          variables.
 *     tail=pool:`y = MaxPool(y, kernel_shape=[2,2]); y = Relu(y)`
 *                          Back quotes hold any text, and are dropped.
 */
#ifndef CONFORMANCE_GENERATOR_SWEEP_H
#define CONFORMANCE_GENERATOR_SWEEP_H

#include "model/random.h"

/* Axes that many sweeps share. Each ends with a space. */
#define DATA "data=ordinary,small,negative,offset,wide,zeros,denormal,nan,inf,special "
/* For operators that mix many elements into each result. */
#define SUM_DATA "data=ordinary,small,negative,offset,wide,zeros,denormal,one_nan,one_inf "
#define FLOAT_TYPES "t=f32,f64,f16,bf16 "
#define INTEGER_TYPES "t=i8,i16,i32,i64,u8,u16,u32,u64 "
#define NUMBER_TYPES "t=f32,f64,f16,bf16,i8,i16,i32,i64,u8,u16,u32,u64 "
/* One type of each element size, for operators that only move data. */
#define SIZED_TYPES "t=f32,bool,f16,i64 "
/* Around one and two vectors of 8 and 16 lanes, and past four. */
#define LENGTHS "n=0,1,2,3,7,8,9,15,16,17,31,32,33,67 "

#define MAX_SCRIPT 16384

struct script_text {
    char text[MAX_SCRIPT];
    size_t length; /* MAX_SCRIPT or more once it has overflowed */
};

void script_append(struct script_text *script, const char *format, ...) PRINTF_LIKE(2, 3);

enum sweep_trait {
    /* Each output's first axis depends only on the same sample of each input's first axis. */
    SWEEP_BATCHED = 1 << 0,
    /* The inputs are wrong in a way that only running shows, and both engines must refuse them. */
    SWEEP_REFUSED = 1 << 1,
    SWEEP_FULL_ONLY = 1 << 2,
    /* It takes gigabytes, so it runs under one plain configuration. */
    SWEEP_HUGE = 1 << 3,
    /*
     * The script is a built-in model's name, then a length, or a width and a height. A third number
     * sets a memory budget, in percent of the way from the least possible to the usual.
     */
    SWEEP_MODEL = 1 << 4,
    /* It runs in `fast` arithmetic, unless --math says otherwise. */
    SWEEP_FAST = 1 << 5
};

struct sweep {
    const char *name, *axes, *script;
    /*
     * Nonzero runs only so many crossings, drawn evenly, in the quick tier. The full tier runs
     * those and more: `full` in all, or if that is 0, up to 10 times `quick`.
     */
    int quick, full;
    unsigned traits;
    /* Writes the script, if that is NULL, from the case's seed. */
    void (*write)(struct script_text *script, struct random *random);
};

#endif
