/* Rotary position embedding. */
#include "ref/ops/rotary.h"

#include <string.h>

static lks_status rotary_shape(struct call *c)
{
    struct heads x;
    struct rotation r;
    TRY(rotary_of(c, &x, &r));
    return same_as_input(c);
}

static lks_status rotary_embedding(struct call *c)
{
    struct heads y;
    struct rotation r;
    TRY(rotary_of(c, &y, &r));
    y.tensor = &c->out[0];
    memcpy(c->out[0].data, c->in[0]->data, lks_tensor_bytes(c->in[0]));
    return rotate(c, &r, &y);
}

OP_TABLE(rotary) = {
    {"RotaryEmbedding", .since = 23,
     .inputs = {{"X", FLOATS},
                {"cos_cache", FLOATS, SAME_TYPE | AS_STORED},
                {"sin_cache", FLOATS, SAME_TYPE | AS_STORED},
                {"position_ids", TYPE(LKS_INT64), OPTIONAL}},
     .attrs = {{INT_ATTR("interleaved", 0)},
               {INT_ATTR("num_heads", 0)},
               {INT_ATTR("rotary_embedding_dim", 0)}},
     .shape = rotary_shape, .run = rotary_embedding},
    {"RotaryEmbedding", "com.microsoft", .since = 1,
     .inputs = {{"input", FLOATS},
                {"position_ids", TYPE(LKS_INT64)},
                {"cos_cache", FLOATS, SAME_TYPE | AS_STORED},
                {"sin_cache", FLOATS, SAME_TYPE | AS_STORED}},
     .attrs = {{INT_ATTR("interleaved", 0)},
               {INT_ATTR("num_heads", 0)},
               {INT_ATTR("rotary_embedding_dim", 0)},
               {INT_ATTR("is_packed_batching", 0)},
               {FLOAT_ATTR("scale", 1)}},
     .shape = rotary_shape, .run = rotary_embedding},
    {0},
};
