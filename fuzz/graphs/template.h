/*
 * A template: a script (conformance/generator/script.h) with choices in it.
 *
 *     <a!b!c>        One of these, any of which may be empty.
 *     <#1,@n-1>      A whole number between the two, in both sets of inputs.
 *     <*@r:text>     The text so many times, with commas between.
 *     <?13:a!b>      The first from that opset on, and otherwise the second, which may be left out.
 *     <k=text>       Writes nothing, and makes $k stand for what the text gave. Any small letter.
 *     @name          A fact about the step, or a shared piece of template: see facts.c.
 */
#ifndef FUZZ_GRAPHS_TEMPLATE_H
#define FUZZ_GRAPHS_TEMPLATE_H

#include "conformance/generator/sweep.h"
#include "fuzz/graphs/choices.h"
#include "ref/op.h"

/* One step of a graph being written. */
struct step {
    struct choices *choices;
    int opset;
    const char *data;    /* the kind of data for operands that any values suit */
    const struct op *op; /* that the step is built around, or NULL */
    lks_tensor x[2];     /* the type and shape of the variable x, in each set of inputs */
    bool has_other;      /* the variable o has the type of x, and broadcasts to it */
    int axis;            /* one of x's, from 0 */

    struct script_text script;
    char variables['z' - 'a' + 1][96];
};

/* Appends to `step->script`. A template that is malformed fails an assertion. */
void template_expand(struct step *step, const char *text);

/* Appends what @name stands for. */
void fact_expand(struct step *step, const char *name, size_t length);

/* A length that is small, or next to a multiple of a vector's or a tile's. */
int64_t choose_length(struct choices *choices);

#endif
