/* Buffers, and slots: strided views of them, through which every step reads and writes. */
#ifndef OPTIMIZED_STEPS_SLOT_H
#define OPTIMIZED_STEPS_SLOT_H

#include "model/guard.h"
#include "ref/program.h"
#include "ref/rules/window.h"

/* The two directions in which a map is cut into regions. */
enum direction { ROWS, COLUMNS, DIRECTIONS };

enum storage {
    STORE_WORKING, /* shares the engine's working memory with others */
    STORE_KEPT,    /* computed once, and kept for later runs */
    STORE_FIXED,   /* a weight or folded value, whose address is known while planning */
    STORE_FRAME    /* a value of the frame: an input, an output, or one that outlives the plan */
};

/* Memory that holds a tensor densely, with its axes in some order. */
struct buffer {
    enum storage storage;
    enum origin origin;
    lks_tensor shape;
    int64_t strides[LKS_MAX_RANK];
    int64_t element_size;
    size_t bytes;
    char *data;
    bool unaligned;         /* a weight where it lies in its file */
    struct buffer *aligned; /* the copy of such a weight, if a kernel needs one */
    struct buffer *narrow;  /* the HALVES that it holds widened, element for element, or NULL */
    const struct coding *coding; /* the codes that it holds dequantized, or NULL */
    int value;                   /* for STORE_FRAME */
    bool has_room;               /* its value fills only the start of it */
    bool in_place;               /* such an output is its input's memory */
    int heir;                    /* for such an input, the value that may extend it, or NO_VALUE */
    struct kept *kept;           /* for STORE_KEPT */
    uint64_t signature; /* names the contents of one made from weights alone, across plans */

    /* The planner's notes. */
    int read_count, write_count;
    int written_at; /* no later step, or chain, writes it */
    struct step *last_writer;
    struct link *link; /* set if a depth-first chain both writes and reads it */
    int64_t first_use, last_use;
    size_t offset; /* in working memory */

    int64_t shift; /* elements that precede the present strip of a buffer that holds only that */
    struct guarded guarded;
};

/* Where a slot lies along a direction of its buffer: index i covers `extent` from start + i *
 * scale. */
struct track {
    int axis; /* of the slot; -1 if no axis moves that way */
    int64_t start, scale, extent;
};

struct slot {
    struct buffer *buffer;
    int rank;
    int64_t dims[LKS_MAX_RANK];
    int64_t offset, strides[LKS_MAX_RANK]; /* in elements; a stride may be zero or negative */
    struct track tracks[DIRECTIONS];
    /* If `ring` is not 0, the buffer holds only that many rows, in `ring_span` elements. */
    int64_t ring, ring_span;
};

/* The indices lo <= index < hi. */
struct box {
    int rank;
    int64_t lo[LKS_MAX_RANK], hi[LKS_MAX_RANK];
};

static inline lks_dtype slot_dtype(const struct slot *s)
{
    return s->buffer->shape.dtype;
}

/* Its dtype and dims. */
static inline lks_tensor slot_shape(const struct slot *s)
{
    return tensor_of(slot_dtype(s), s->rank, s->dims);
}

/* The address of an element. Along the ring's axis, neighbours are not always a stride apart. */
static inline void *slot_at(const struct slot *s, const int64_t *index)
{
    int64_t at = s->offset - s->buffer->shift + index_offset(index, s->strides, s->rank);
    if (s->ring) {
        const struct track *rows = &s->tracks[ROWS];
        int64_t row = rows->start + (rows->axis < 0 ? 0 : index[rows->axis] * rows->scale);
        at -= row / s->ring * s->ring_span;
    }
    return s->buffer->data + at * s->buffer->element_size;
}

/* Lays a tensor out densely. `order` lists its axes outermost first; NULL is row-major. */
void buffer_lay_out(struct buffer *buffer, const lks_tensor *shape, const int *order);
struct slot slot_of(struct buffer *buffer);
/* A slot of `buffer` that holds just the box, densely and in the order of `like`. */
struct slot slot_for_box(struct buffer *buffer, const struct slot *like, const struct box *box);

int64_t slot_count(const struct slot *s);
struct box slot_box(const struct slot *s);
int64_t box_count(const struct box *box);
/* Steps `index` through a box in row-major order, leaving out the axes in the bit set `held`. */
bool box_next(const struct box *box, unsigned held, int64_t *index);
/*
 * How many indices of a box lie along `axis`, and along further axes that continue it evenly in all
 * the slots. It takes no axis that is in `held`, and adds those that it takes.
 */
int64_t box_merge(const struct box *box, int axis, const struct slot *const *slots, int count,
                  unsigned *held);

/* Its axes as they lie in memory, outermost first. Axes of length 1 come before all others. */
void slot_order(const struct slot *s, int *order);
/* Whether neighbours along `axis` are neighbours in memory. */
bool slot_is_unit(const struct slot *s, int axis);
bool slot_is_row_major(const struct slot *s);
/* Whether it shows each element of its buffer exactly once. */
bool slot_is_whole(const struct slot *s);
bool slot_equal(const struct slot *a, const struct slot *b);

/* Views. None copies an element. */
struct slot slot_permute(struct slot s, const int *perm);
struct slot slot_swap_axes(struct slot s, int a, int b);
struct slot slot_slice(struct slot s, int axis, int64_t start, int64_t step, int64_t count);
/* The start of each axis, as far as that shape goes. */
struct slot slot_within(struct slot s, const lks_tensor *shape);
struct slot slot_broadcast(struct slot s, int rank, const int64_t *dims);
/* A new axis of length 1 before `axis`. The rank must allow it. */
struct slot slot_insert_axis(struct slot s, int axis);
/* Drops an axis, keeping the elements at that index along it. */
struct slot slot_pick(struct slot s, int axis, int64_t index);
/* Cuts an axis into [length / inner, inner]. `inner` must divide it, and the rank allow it. */
struct slot slot_split_axis(struct slot s, int axis, int64_t inner);
/* False, leaving `s` alone, if no strides give that shape in row-major order. */
bool slot_reshape(struct slot *s, int rank, const int64_t *dims);

/* The buffer's axis that runs in a direction, or -1: the last two, unless rows lie inside columns.
 */
int buffer_axis(const struct buffer *buffer, enum direction direction);
/* Fills in `tracks`. False if the slot mixes its buffer's axes, so that it has no rows or columns.
 */
bool slot_find_tracks(struct slot *s);
/* Moves a slot that has tracks to a buffer with the same axes as its own, and these strides. */
void slot_restride(struct slot *s, const int64_t *strides);

#endif
