#include "ref/rules/blocks.h"

#include "model/limits.h"
#include "ref/rules/operands.h"

#include <inttypes.h>

/* Exporters give these inputs as lists or with an axis of columns. */
static lks_status require_each(const struct call *c, int i, const struct blocks *b, int64_t each)
{
    int64_t count = b->columns;
    TRY(scale_dim(c, &count, each));
    REQUIRE(c, !c->in[i] || tensor_count(c->in[i]) == count,
            "%s is %s, but needs %" PRId64 " elements for each of %" PRId64 " columns",
            c->op->inputs[i].name, tensor_text(c->in[i]).text, each, b->columns);
    return LKS_OK;
}

static lks_status check_format(const struct call *c, int64_t bits, int64_t block)
{
    REQUIRE(c, bits >= 2 && bits <= 8, "bits is %" PRId64 ", but must be from 2 to 8", bits);
    if (8 % bits != 0)
        return FAIL(c->err, LKS_UNSUPPORTED, "codes of %" PRId64 " bits are not supported", bits);
    REQUIRE(c, block >= 16 && block <= MAX_ELEMENTS && (block & (block - 1)) == 0,
            "block_size is %" PRId64 ", but must be a power of two from 16 on", block);
    return LKS_OK;
}

lks_status blocks_of(const struct call *c, struct blocks *b)
{
    const lks_tensor *a = c->in[0], *zeros = c->in[NBITS_ZEROS];
    int64_t bits = attr_of(c, "bits")->i, block = attr_of(c, "block_size")->i;
    TRY(check_format(c, bits, block));
    if (attr_of(c, "weight_prepacked")->i)
        return FAIL(c->err, LKS_UNSUPPORTED,
                    "weights that are prepacked for a GPU are not supported");
    *b = (struct blocks){attr_of(c, "K")->i, attr_of(c, "N")->i, block, .bits = (int)bits};
    REQUIRE(c, a->rank > 0 && a->dims[a->rank - 1] == b->terms && b->columns >= 0,
            "A is %s, but K is %" PRId64 " and N is %" PRId64, tensor_text(a).text, b->terms,
            b->columns);
    b->count = ceil_div(b->terms, block);
    TRY(require_each(c, NBITS_CODES, b, b->count * block * bits / 8));
    TRY(require_each(c, NBITS_SCALES, b, b->count));
    TRY(require_each(c, NBITS_ZEROS, b,
                     zeros && zeros->dtype == LKS_UINT8 ? ceil_div(b->count * bits, 8) : b->count));
    REQUIRE(c, !c->in[NBITS_GROUPS] || tensor_count(c->in[NBITS_GROUPS]) >= b->terms,
            "g_idx needs a block for each of %" PRId64 " terms", b->terms);
    return require_shape(c, NBITS_BIAS, 1, &b->columns);
}

lks_status table_blocks_of(const struct call *c, struct blocks *b)
{
    const lks_tensor *data = c->in[0];
    int64_t bits = attr_of(c, "bits")->i, block = attr_of(c, "block_size")->i;
    int gathered, quantized;
    TRY(check_format(c, bits, block));
    TRY(resolve_axis(c, attr_of(c, "gather_axis")->i, data->rank, &gathered));
    TRY(resolve_axis(c, attr_of(c, "quantize_axis")->i, data->rank, &quantized));
    if (data->rank != 2 || gathered != 0 || quantized != 1)
        return FAIL(c->err, LKS_UNSUPPORTED,
                    "only rows of a matrix that is quantized along them can be gathered");
    int64_t each = data->dtype == LKS_UINT8 ? 8 / bits : 1, terms = data->dims[1] * each;
    *b = (struct blocks){terms, data->dims[0], block, ceil_div(terms, block), (int)bits};
    TRY(require_each(c, NBITS_SCALES, b, b->count));
    return require_each(c, NBITS_ZEROS, b, ceil_div(b->count, each));
}
