/*
 * A chain: steps that advance together through their maps, a band of rows at a time and one strip
 * of columns after another, so that the maps between them never exist whole.
 */
#ifndef OPTIMIZED_PLAN_CHAIN_H
#define OPTIMIZED_PLAN_CHAIN_H

#include "optimized/steps/step.h"

/* A step's reading or writing of a link. */
struct use {
    struct step *step;
    struct slot *slot;
    bool writes;
    bool placed[DIRECTIONS]; /* a part of the step touches a known part of the buffer */
};

/* A buffer that one step of a chain writes and another reads. */
struct link {
    const struct chain *chain;
    struct buffer *buffer;
    struct use *uses;
    int use_count;
    bool enclosed;             /* no other chain uses it */
    bool windowed[DIRECTIONS]; /* so it can hold just some rows, or one strip */
    int64_t held[DIRECTIONS];  /* how many rows and columns it holds */
    int64_t column_stride;
    int64_t rows_written;
};

/* Some rows of one step's output, computed by all threads together. */
struct dispatch {
    struct step *step;
    struct range rows;
};

struct chain {
    struct step **steps;
    struct link **links;
    struct dispatch *dispatches; /* for each strip */
    int step_count, link_count, dispatch_count;
    int64_t strips;
    bool tiled; /* otherwise each dispatch is a whole step */
};

/* A step or buffer that is not cut in a direction counts as one long. */
static inline int64_t step_length(const struct step *step, enum direction direction)
{
    return step->axes[direction] < 0 ? 1 : step->out->dims[step->axes[direction]];
}

static inline int64_t step_grain(const struct step *step, enum direction direction)
{
    return step->axes[direction] < 0 ? 1 : step->grain[step->axes[direction]];
}

static inline int64_t buffer_length(const struct buffer *buffer, enum direction direction)
{
    int axis = buffer_axis(buffer, direction);
    return axis < 0 ? 1 : buffer->shape.dims[axis];
}

/* The chain's link for a buffer, or NULL. */
struct link *chain_link(const struct chain *chain, const struct buffer *buffer);
/* Whether something outside the chain needs all of the step's output. */
bool step_is_sink(const struct chain *chain, const struct step *step);

/* The part of the buffer that a part of the step touches, which must not be empty. */
struct range use_touches(const struct use *use, enum direction direction, struct range part);
/* The part of a writing step that covers a part of the buffer. */
struct range use_covers(const struct use *use, enum direction direction, struct range part);

/* Sets each step's columns, and each link's shift, for a strip. */
void chain_enter_strip(const struct chain *chain, int64_t strip);
/* The columns of a link that the present strip touches. */
struct range link_columns(const struct link *link);
/* What a dispatch computes in the present strip. It may be empty. */
struct box dispatch_box(const struct chain *chain, const struct dispatch *dispatch);

#endif
