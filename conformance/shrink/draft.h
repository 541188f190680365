/* An editable copy of a model and its inputs. It borrows names and data from its original. */
#ifndef CONFORMANCE_SHRINK_DRAFT_H
#define CONFORMANCE_SHRINK_DRAFT_H

#include "conformance/generator/builder.h"

/*
 * Nodes, inputs, outputs and weights keep their places and value numbers until draft_finish. Free
 * `draft->model` whatever happens.
 */
lks_status draft_start(const struct specimen *from, struct specimen *draft, lks_error *err);

/*
 * Drops the main graph's nodes from `first` up to `end`. What other nodes read of them becomes an
 * input or a weight, with the reference's values. What they read of other nodes becomes an output.
 */
lks_status draft_cut(const struct specimen *from, int first, int end, struct specimen *draft,
                     lks_error *err);
/* Has the main graph's nodes read the value `to` wherever they read `from`. */
void draft_redirect(struct specimen *draft, const char *from, const char *to);

/* The main graph's inputs, and then its weights, are its operands. */
int operand_count(const struct specimen *s);
/* In the first set of inputs. */
const lks_tensor *operand_shape(const struct specimen *s, int operand);

/* Any field may be NULL. */
struct change {
    const int64_t *dims; /* crops to at most these lengths */
    void (*write)(const lks_tensor *t, void *user);
    void *user;
};
/* Replaces an operand, in each set, with a changed copy. */
lks_status draft_change(struct specimen *draft, int operand, const struct change *change,
                        lks_error *err);

/* Drops all that no output depends on, and links. */
lks_status draft_finish(struct specimen *draft, lks_error *err);

#endif
