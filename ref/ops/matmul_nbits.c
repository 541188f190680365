/* A matrix product with block-quantized weights, which are widened a strip at a time. */
#include "ref/ops/chain.h"
#include "ref/ops/contraction.h"
#include "ref/rules/blocks.h"

#include <inttypes.h>

/* `count` columns from `first` on. Their parameters are a strip for each block. */
struct columns {
    const struct call *c;
    struct blocks b;
    int64_t first, count;
    real *scales, *zeros;
};

/* With no zero points, the middle code stands for 0. */
static real zero_at(const struct columns *s, int64_t column, int64_t block)
{
    const lks_tensor *zeros = s->c->in[NBITS_ZEROS];
    if (!zeros)
        return (real)(1 << (s->b.bits - 1));
    if (zeros->dtype != LKS_UINT8)
        return (real)tensor_double(zeros, column * s->b.count + block);
    return (real)packed_code(tensor_at(zeros, column * ceil_div(s->b.count * s->b.bits, 8)),
                             s->b.bits, block);
}

static void read_parameters(const struct columns *s)
{
    for (int64_t j = 0; j < s->count; j++)
        for (int64_t block = 0, column = s->first + j; block < s->b.count; block++) {
            s->scales[block * STRIP + j] =
                (real)tensor_double(s->c->in[NBITS_SCALES], column * s->b.count + block);
            s->zeros[block * STRIP + j] = zero_at(s, column, block);
        }
}

/* w = (code - zero point) * scale */
static void gather_weights(const void *context, int64_t term, real *restrict strip)
{
    const struct columns *s = context;
    const lks_tensor *groups = s->c->in[NBITS_GROUPS];
    int64_t block = groups ? tensor_int(groups, term) : term / s->b.block;
    int64_t pitch = s->b.count * s->b.block * s->b.bits / 8;
    const uint8_t *codes = tensor_at(s->c->in[NBITS_CODES], s->first * pitch);
    const real *scales = s->scales + block * STRIP, *zeros = s->zeros + block * STRIP;
    for (int64_t j = 0; j < s->count; j++)
        strip[j] = ((real)packed_code(codes + j * pitch, s->b.bits, term) - zeros[j]) * scales[j];
}

static void store_row(const void *context, int64_t row, const real *restrict strip)
{
    const struct columns *s = context;
    const real *bias = optional_reals(s->c, NBITS_BIAS);
    real *y = tensor_at(s->c->out, row * s->b.columns + s->first);
    for (int64_t j = 0; j < s->count; j++)
        y[j] = bias ? strip[j] + bias[s->first + j] : strip[j];
}

/* Y = A W + bias, in full precision whatever accuracy_level allows. */
static lks_status matmul_nbits(struct call *c)
{
    struct columns s = {c};
    TRY(blocks_of(c, &s.b));
    for (int64_t term = 0; c->in[NBITS_GROUPS] && term < s.b.terms; term++) {
        int64_t block = tensor_int(c->in[NBITS_GROUPS], term);
        REQUIRE(c, block >= 0 && block < s.b.count,
                "g_idx holds %" PRId64 ", but there are %" PRId64 " blocks", block, s.b.count);
    }
    TRY(SCRATCH(c, s.scales, s.b.count * STRIP));
    TRY(SCRATCH(c, s.zeros, s.b.count * STRIP));
    struct product product = {.rows = tensor_count(c->out) / s.b.columns,
                              .terms = s.b.terms,
                              .a = c->in[0]->data,
                              .row_step = s.b.terms,
                              .term_step = 1,
                              .gather = gather_weights,
                              .store = store_row,
                              .context = &s};
    for (; s.first < s.b.columns; s.first += STRIP) {
        TRY(call_poll(c));
        s.count = min64(STRIP, s.b.columns - s.first);
        read_parameters(&s);
        product_strip(&product);
    }
    return LKS_OK;
}

static lks_status matmul_nbits_shape(struct call *c)
{
    struct blocks b;
    TRY(blocks_of(c, &b));
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    c->out[0].dims[c->out[0].rank - 1] = b.columns;
    return LKS_OK;
}

OP_TABLE(matmul_nbits) = {
    {"MatMulNBits", "com.microsoft", .since = 1,
     .inputs = {{"A", FLOATS},
                {"B", TYPE(LKS_UINT8)},
                {"scales", FLOATS, SAME_TYPE | AS_STORED},
                {"zero_points", FLOATS | TYPE(LKS_UINT8), OPTIONAL | AS_STORED},
                {"g_idx", TYPE(LKS_INT32), OPTIONAL},
                {"bias", FLOATS, SAME_TYPE | OPTIONAL}},
     .attrs = {{INT_ATTR("K", 0), .required = true},
               {INT_ATTR("N", 0), .required = true},
               {INT_ATTR("block_size", 0), .required = true},
               {INT_ATTR("bits", 4)},
               {INT_ATTR("accuracy_level", 0)},
               {INT_ATTR("weight_prepacked", 0)}},
     .shape = matmul_nbits_shape, .run = matmul_nbits},
    {0},
};
