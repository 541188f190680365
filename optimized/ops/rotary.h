/* Rotary position embedding, and the views of heads that it shares with attention. */
#ifndef OPTIMIZED_OPS_ROTARY_H
#define OPTIMIZED_OPS_ROTARY_H

#include "optimized/steps/builder.h"
#include "ref/rules/rotation.h"

/* [batch, heads, length, size], from that or from [batch, length, heads * size]. */
struct slot split_heads(struct slot x, int64_t size);
/* The other way, to the shape of the node's first output. */
struct slot join_heads(struct builder *b, struct slot heads);
/* Room for [batch, heads, length, size] in float32, which join_heads need not copy. */
struct slot new_heads(struct builder *b, const int64_t *dims);

/* Rotates heads by the tables among the node's inputs. The result is float32. */
struct slot rotated(struct builder *b, const struct rotation *r, struct slot heads);

#endif
