/* Matrix products. */
#include "optimized/ops/matmul.h"

#include "optimized/ops/contraction.h"
#include "optimized/ops/stored.h"
#include "optimized/ops/table.h"

/* With fewer rows than this, packing an operand that changes with each run does not pay. */
#define PACKING_ROWS 24

struct slot multiply_as(struct builder *b, enum tile_kind kind, struct slot left, struct slot right)
{
    while (left.rank < right.rank)
        left = slot_insert_axis(left, 0);
    int last = left.rank - 1;
    lks_tensor shape = tensor_of(LKS_FLOAT32, left.rank, left.dims);
    shape.dims[last] = right.dims[right.rank - 1];
    for (int d = 0; d < right.rank - 2; d++) {
        int at = d + left.rank - right.rank;
        shape.dims[at] = max64(shape.dims[at], right.dims[d]);
        if (right.strides[d] == 0)
            right.dims[d] = 1;
    }
    if (kind == TILE_PRODUCT && is_storable(&right) && right.buffer->origin == FROM_WEIGHTS &&
        !b->packs) {
        if (right.buffer->coding && right.rank == 2 && slot_is_whole(&right) &&
            slot_is_row_major(&right) && right.dims[0] == right.buffer->shape.dims[0])
            return multiply_codes(b, &shape, left, right.buffer->coding);
        right.buffer = right.buffer->narrow ? right.buffer->narrow : right.buffer;
        return multiply_in_place(b, &shape, left, right);
    }
    if (kind == TILE_PRODUCT && is_storable(&right) && right.buffer->origin == FROM_DATA &&
        left.dims[last - 1] == 1)
        return multiply_in_place(b, &shape, left, right);
    right = slot_insert_axis(right, right.rank - 2);
    bool in_place = right.buffer->origin == FROM_DATA && left.dims[last - 1] < PACKING_ROWS;
    if (!in_place || !view_panels(b, &right))
        right = pack_panels(b, right, 1);
    struct contraction c = {kind == TILE_PRODUCT ? "product" : "integer product",
                            kind,
                            .channel = last,
                            .window.taps = 1,
                            .groups = 1,
                            left.dims[last],
                            shape.dims[last]};
    return contract(b, &c, &shape, left, &right);
}

struct slot multiply_slots(struct builder *b, struct slot left, struct slot right)
{
    return multiply_as(b, TILE_PRODUCT, left, right);
}

struct slot transposed(struct slot matrices)
{
    return slot_swap_axes(matrices, matrices.rank - 2, matrices.rank - 1);
}

static bool matmul(struct builder *b)
{
    struct slot left = *b->in[0], right = *b->in[1];
    if (max64(left.rank, right.rank) > MAX_PRODUCT_RANK)
        return false;
    if (left.rank == 1)
        left = slot_insert_axis(left, 0);
    if (right.rank == 1)
        right = slot_insert_axis(right, 1);
    b->out[0] = reshaped(b, multiply_slots(b, left, right), b->call->out->rank, b->call->out->dims);
    return true;
}

struct slot gemm_left(const struct builder *b, struct slot a)
{
    return a.rank == 1 ? slot_insert_axis(a, 0) : attr_of(b->call, "transA")->i ? transposed(a) : a;
}

static bool gemm(struct builder *b)
{
    float alpha = attr_of(b->call, "alpha")->f, beta = attr_of(b->call, "beta")->f;
    if (b->in[0]->rank > MAX_PRODUCT_RANK)
        return false;
    struct slot right = attr_of(b->call, "transB")->i ? transposed(*b->in[1]) : *b->in[1];
    struct slot y = multiply_slots(b, gemm_left(b, *b->in[0]), right);
    if (b->in[0]->rank == 1)
        y = reshaped(b, y, 1, b->call->out->dims);
    if (alpha != 1)
        y = map2(b, MAP_mul, y, scalar(b, alpha));
    if (b->in[2] && beta == 1)
        y = map2(b, MAP_add, y, *b->in[2]);
    else if (b->in[2] && beta != 0)
        y = map3(b, MAP_fma, scalar(b, beta), *b->in[2], y);
    b->out[0] = y;
    return true;
}

LOWERINGS(matmul) = {
    {"MatMul", matmul},
    {"Gemm", gemm},
    {0},
};
