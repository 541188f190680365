/* Rows of a block-quantized table, such as a language model's embeddings. */
#include "ref/real.h"
#include "ref/rules/blocks.h"
#include "ref/rules/operands.h"

static lks_status gather_blocks_shape(struct call *c)
{
    struct blocks b;
    TRY(table_blocks_of(c, &b));
    TRY(check_rank(c, c->in[TABLE_INDICES]->rank + 1));
    c->out[0] = tensor_like(c->in[TABLE_INDICES], c->in[NBITS_SCALES]->dtype);
    c->out[0].dims[c->out[0].rank++] = b.terms;
    return LKS_OK;
}

/* y = (code - zero point) * scale. An index out of range gives a row of zeros. */
static lks_status gather_blocks(struct call *c)
{
    struct blocks b;
    TRY(table_blocks_of(c, &b));
    const lks_tensor *codes = c->in[0], *zeros = c->in[NBITS_ZEROS];
    bool packed = codes->dtype == LKS_UINT8;
    for (int64_t n = 0; n < tensor_count(c->in[TABLE_INDICES]); n++) {
        int64_t row = tensor_int(c->in[TABLE_INDICES], n);
        real *y = tensor_at(c->out, n * b.terms);
        row += row < 0 ? b.columns : 0;
        for (int64_t i = 0; i < b.terms; i++) {
            if (row < 0 || row >= b.columns) {
                y[i] = 0;
                continue;
            }
            int64_t at = row * b.count + i / b.block;
            int64_t code = packed ? packed_code(tensor_at(codes, row * codes->dims[1]), b.bits, i)
                                  : tensor_int(codes, row * b.terms + i);
            int64_t zero = packed ? 1 << (b.bits - 1) : 0;
            if (zeros)
                zero = packed ? packed_code(tensor_at(zeros, row * ceil_div(b.count * b.bits, 8)),
                                            b.bits, i / b.block)
                              : tensor_int(zeros, at);
            y[i] = (real)(code - zero) * (real)tensor_double(c->in[NBITS_SCALES], at);
        }
    }
    return LKS_OK;
}

#define CODES (TYPE(LKS_UINT8) | TYPE(LKS_UINT4) | TYPE(LKS_INT4))

OP_TABLE(gather_blocks) = {
    {"GatherBlockQuantized", "com.microsoft", .since = 1,
     .inputs = {{"data", CODES, AS_STORED},
                {"indices", INDICES},
                {"scales", FLOATS, AS_STORED},
                {"zero_points", CODES, OPTIONAL | SAME_TYPE}},
     .attrs = {{INT_ATTR("bits", 4)},
               {INT_ATTR("block_size", 128)},
               {INT_ATTR("gather_axis", 0)},
               {INT_ATTR("quantize_axis", 1)}},
     .shape = gather_blocks_shape, .run = gather_blocks},
    {0},
};
