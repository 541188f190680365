/* Operators whose output is a strided view of their input. */
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

/* A row's `detail`: sets the output's shape, and says where its elements lie in the input. */
struct viewer {
    lks_status (*describe)(const struct call *c, lks_tensor *y, struct view *view);
};

static lks_status view_shape(struct call *c)
{
    const struct viewer *viewer = c->op->detail;
    struct view view = {0};
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    return viewer->describe(c, &c->out[0], &view);
}

static lks_status view_run(struct call *c)
{
    const struct viewer *viewer = c->op->detail;
    struct view view = {0};
    lks_tensor y = tensor_like(c->in[0], c->in[0]->dtype);
    TRY(viewer->describe(c, &y, &view));
    copy_view(&c->out[0], c->in[0], &view);
    return LKS_OK;
}

static void add_axis(struct view *view, int64_t length, int64_t stride)
{
    view->dims[view->rank] = length;
    view->strides[view->rank++] = stride;
}

/* y[i0, i1, ...] = x[j], where j[perm[d]] = id. */
static lks_status transpose(const struct call *c, lks_tensor *y, struct view *view)
{
    const lks_tensor *x = c->in[0];
    int perm[LKS_MAX_RANK];
    TRY(transpose_perm(c, perm));
    for (int d = 0; d < x->rank; d++) {
        y->dims[d] = x->dims[perm[d]];
        add_axis(view, y->dims[d], tensor_span(x, perm[d] + 1, x->rank));
    }
    return LKS_OK;
}

/* y[i] = x[start + i * step] along each axis. */
static lks_status slice(const struct call *c, lks_tensor *y, struct view *view)
{
    const lks_tensor *x = c->in[0];
    struct slice_axis axes[LKS_MAX_RANK];
    TRY(slice_axes(c, axes));
    for (int d = 0; d < x->rank; d++) {
        int64_t stride = tensor_span(x, d + 1, x->rank);
        y->dims[d] = axes[d].count;
        view->offset += axes[d].start * stride;
        add_axis(view, axes[d].count, axes[d].step * stride);
    }
    return LKS_OK;
}

/* y = x, broadcast against `shape`. */
static lks_status expand(const struct call *c, lks_tensor *y, struct view *view)
{
    lks_tensor wanted = {.dtype = y->dtype};
    TRY(shape_from_list(c, "shape", &wanted));
    TRY(tensor_validate(&wanted, c->err));
    TRY(broadcast_shape(c, y, &wanted));
    int64_t strides[LKS_MAX_RANK];
    broadcast_strides(c->in[0], y->rank, strides);
    for (int d = 0; d < y->rank; d++)
        add_axis(view, y->dims[d], strides[d]);
    return LKS_OK;
}

/* y[r * length + i] = x[i] for r < repeats, along each axis. */
static lks_status tile(const struct call *c, lks_tensor *y, struct view *view)
{
    const lks_tensor *x = c->in[0];
    struct int_list repeats;
    TRY(int_list_of(c, "repeats", &repeats));
    TRY(int_list_expect(c, &repeats, x->rank));
    for (int d = 0; d < x->rank; d++) {
        int64_t times = int_list_at(&repeats, d);
        REQUIRE(c, times >= 0, "repeats has the negative count %lld", (long long)times);
        TRY(scale_dim(c, &y->dims[d], times));
        add_axis(view, times, 0);
        add_axis(view, x->dims[d], tensor_span(x, d + 1, x->rank));
    }
    return LKS_OK;
}

/*
 * y[n, k, h * b + i, w * b + j] = x[n, (i * b + j) * C + k, h, w] in mode DCR, where y has C
 * channels, and x[n, (k * b + i) * b + j, h, w] in mode CRD.
 */
static lks_status depth_to_space(const struct call *c, lks_tensor *y, struct view *view)
{
    const lks_tensor *x = c->in[0];
    struct depth_blocks blocks;
    TRY(depth_to_space_blocks(c, &blocks));
    int64_t b = blocks.size, plane = tensor_span(x, 2, 4);
    y->dims[1] /= b * b;
    TRY(scale_dim(c, &y->dims[2], b));
    TRY(scale_dim(c, &y->dims[3], b));
    TRY(tensor_validate(y, c->err));
    add_axis(view, x->dims[0], x->dims[1] * plane);
    add_axis(view, y->dims[1], blocks.channel_stride * plane);
    add_axis(view, x->dims[2], x->dims[3]);
    add_axis(view, b, b * blocks.pixel_stride * plane);
    add_axis(view, x->dims[3], 1);
    add_axis(view, b, blocks.pixel_stride * plane);
    return LKS_OK;
}

/*
 * x[n, k, h * b + i, w * b + j] goes to y[n, (i * b + j) * C + k, h, w] in mode DCR, where x has C
 * channels, and to y[n, (k * b + i) * b + j, h, w] in mode CRD.
 */
static lks_status space_to_depth(const struct call *c, lks_tensor *y, struct view *view)
{
    const lks_tensor *x = c->in[0];
    struct depth_blocks blocks;
    TRY(space_to_depth_blocks(c, &blocks));
    int64_t b = blocks.size, plane = tensor_span(x, 2, 4);
    bool channel_first = blocks.channel_stride > 1;
    for (int d = 2; d < 4; d++) {
        TRY(scale_dim(c, &y->dims[1], b));
        y->dims[d] /= b;
    }
    if (tensor_count(x) == 0)
        return LKS_OK;
    add_axis(view, x->dims[0], tensor_span(x, 1, 4));
    if (channel_first)
        add_axis(view, x->dims[1], plane);
    add_axis(view, b, x->dims[3]);
    add_axis(view, b, 1);
    if (!channel_first)
        add_axis(view, x->dims[1], plane);
    add_axis(view, y->dims[2], b * x->dims[3]);
    add_axis(view, y->dims[3], b);
    return LKS_OK;
}

#define VIEW(describe)                                                                             \
    .shape = view_shape, .run = view_run, .opaque = true, .detail = &(const struct viewer)         \
    {                                                                                              \
        describe                                                                                   \
    }

OP_TABLE(view) = {
    {"Transpose", .since = 1, .inputs = {{"data", ANY_TYPE}}, .attrs = {{ATTR("perm", ATTR_INTS)}},
     VIEW(transpose)},
    {"Slice", .since = 1, .inputs = {{"data", ANY_TYPE}},
     .attrs = {{ATTR("starts", ATTR_INTS), .required = true},
               {ATTR("ends", ATTR_INTS), .required = true},
               {ATTR("axes", ATTR_INTS)}},
     VIEW(slice)},
    {"Slice", .since = 10,
     .inputs = {{"data", ANY_TYPE},
                {"starts", INDICES, SHAPING},
                {"ends", INDICES, SHAPING},
                {"axes", INDICES, SHAPING | OPTIONAL},
                {"steps", INDICES, SHAPING | OPTIONAL}},
     VIEW(slice)},
    {"Expand", .since = 8, .inputs = {{"input", ANY_TYPE}, {"shape", INDICES, SHAPING}},
     VIEW(expand)},
    {"Tile", .since = 6, .inputs = {{"input", ANY_TYPE}, {"repeats", INDICES, SHAPING}},
     VIEW(tile)},
    {"DepthToSpace", .since = 1, .inputs = {{"input", ANY_TYPE}},
     .attrs = {{ATTR("blocksize", ATTR_INT), .required = true}, {STRING_ATTR("mode", "DCR")}},
     VIEW(depth_to_space)},
    {"SpaceToDepth", .since = 1, .inputs = {{"input", ANY_TYPE}},
     .attrs = {{ATTR("blocksize", ATTR_INT), .required = true}, {STRING_ATTR("mode", "DCR")}},
     VIEW(space_to_depth)},
    {0},
};
