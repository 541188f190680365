/* The values of one run, and the evaluation of nodes and graphs on them. */
#ifndef REF_FRAME_H
#define REF_FRAME_H

#include "model/watch.h"
#include "ref/program.h"

struct frame;

/*
 * Sees each evaluated node of the main graph, with one tensor per output port; an unnamed output's
 * is zeroed. A failure ends the run.
 */
struct observer {
    lks_status (*on_node)(void *user, const struct node *node, const lks_tensor *outputs,
                          lks_error *err);
    void *user;
    /* If not NULL, takes the place of frame_run, in subgraphs too. Then `on_node` may be NULL. */
    lks_status (*evaluate)(void *user, struct frame *frame, const struct node *node,
                           lks_error *err);
    /* If not NULL, by node: what winograd_side gives, or -1 to leave it the choice. */
    const int *tile_sides;
};

struct frame {
    const struct program *program;
    struct memory *memory;
    lks_tensor *values;              /* by value; a weight is loaded only while a node reads it */
    const struct watch *watch;       /* or NULL */
    const struct observer *observer; /* or NULL */
    int64_t loop_steps;
};

lks_status frame_create(struct frame *frame, const struct program *program, struct memory *memory,
                        lks_error *err);
/* Accepts a zeroed frame. */
void frame_free(struct frame *frame);

/*
 * Sets the dtype and shape of a node's outputs, with no data. The node must have a shape rule, and
 * its SHAPING inputs must have data.
 */
lks_status frame_shape(struct frame *frame, const struct node *node, lks_error *err);
/* Whether the values that frame_shape needs are there. */
bool frame_can_shape(const struct frame *frame, const struct node *node);
/*
 * Sets up the call that a shape rule sees, with the outputs' shapes worked out. It borrows from
 * the frame, and lives in `arena` until call_close.
 */
lks_status call_open(struct frame *frame, const struct node *node, struct arena *arena,
                     struct call *call, lks_error *err);
void call_close(struct call *call);
/* Evaluates a node. An output that already has data, of the right shape, is written in place. */
lks_status frame_run(struct frame *frame, const struct node *node, lks_error *err);
/* Frees the values that no node after this one reads. */
void frame_retire(struct frame *frame, const struct node *node);
/* Gives a new reference to a value, loading it if it is a weight. */
lks_status frame_get(struct frame *frame, int value, lks_tensor *tensor, lks_error *err);

/*
 * Evaluates the main graph or a subgraph. `outputs` get new references, which may share or borrow
 * data with inputs and weights; after a failure they are zeroed.
 */
lks_status frame_run_graph(struct frame *frame, const struct graph *graph, const lks_tensor *inputs,
                           lks_tensor *outputs, lks_error *err);
/*
 * The same for only the types and shapes of a subgraph's tensors. An output is zeroed where they
 * would take data to tell. Inputs need no data.
 */
void frame_shape_graph(struct frame *frame, const struct graph *graph, const lks_tensor *inputs,
                       lks_tensor *outputs);

#endif
