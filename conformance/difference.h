/* Comparing two tensors bit for bit, with all NaNs as one, and saying where they differ. */
#ifndef CONFORMANCE_DIFFERENCE_H
#define CONFORMANCE_DIFFERENCE_H

#include "conformance/verdict.h"

/* Whether they have one kind, type and shape. */
bool tensors_same_form(const lks_tensor *a, const lks_tensor *b);
/* Covers kind, type and shape too. */
bool tensors_agree(const lks_tensor *expected, const lks_tensor *actual);

/* For sequences it describes the first item that differs. `bad` is 0 if the shapes differ. */
void difference_find(const lks_tensor *expected, const lks_tensor *actual,
                     struct difference *difference);

/* Whether every byte of element i is `poison`. */
bool holds_poison(const lks_tensor *t, int64_t i, int poison);
/* The first element that differs and holds the poison, or -1. */
int64_t first_poisoned(const lks_tensor *expected, const lks_tensor *actual, int poison);

/* The index along each axis of element i. */
void element_index(const lks_tensor *shape, int64_t i, int64_t *index);
/* Such as "[0,3,17,5]". */
struct shape_text element_index_text(const lks_tensor *shape, int64_t i);

/* Adds to `text` where the bad elements lie, such as "channel 3, the last 2 columns". */
void difference_locate(const struct difference *difference, char *text, size_t size);

#endif
