#include "ref/rules/indexing.h"

static lks_status locate_element(const struct call *c, const struct indexing *indexing,
                                 int64_t position, int64_t *offset)
{
    const lks_tensor *data = c->in[0], *indices = c->in[1];
    int64_t rest = position, stride = 1;
    *offset = 0;
    for (int d = data->rank - 1; d >= 0; d--) {
        int64_t i = rest % indices->dims[d];
        rest /= indices->dims[d];
        if (d == indexing->axis)
            TRY(resolve_index(c, tensor_int(indices, position), data->dims[d], &i));
        *offset += i * stride;
        stride *= data->dims[d];
    }
    return LKS_OK;
}

lks_status index_elements(const struct call *c, struct indexing *indexing)
{
    const lks_tensor *data = c->in[0], *indices = c->in[1];
    int axis;
    TRY(call_axis(c, &axis));
    bool fits = indices->rank == data->rank;
    for (int d = 0; fits && d < data->rank; d++)
        fits = d == axis || indices->dims[d] <= data->dims[d];
    REQUIRE(c, fits, "indices of %s do not fit data of %s outside axis %d",
            tensor_text(indices).text, tensor_text(data).text, axis);
    *indexing = (struct indexing){
        tensor_like(indices, data->dtype), tensor_count(indices), 1, axis, 1, locate_element};
    return LKS_OK;
}

static lks_status locate_slice(const struct call *c, const struct indexing *indexing,
                               int64_t position, int64_t *offset)
{
    const lks_tensor *data = c->in[0], *indices = c->in[1];
    int64_t slice = position / tensor_span(indices, indexing->axis, indices->rank - 1);
    for (int k = 0; k < indexing->depth; k++) {
        int64_t length = data->dims[indexing->axis + k], i;
        TRY(resolve_index(c, tensor_int(indices, position * indexing->depth + k), length, &i));
        slice = slice * length + i;
    }
    *offset = slice * indexing->run;
    return LKS_OK;
}

lks_status index_slices(const struct call *c, struct indexing *indexing)
{
    const lks_tensor *data = c->in[0], *indices = c->in[1];
    const struct attr *batch_dims = attr_find(c, "batch_dims");
    int64_t batch = batch_dims ? batch_dims->i : 0;
    int last = indices->rank - 1;
    bool fits = batch >= 0 && batch <= last && indices->dims[last] <= data->rank - batch;
    for (int d = 0; fits && d < batch; d++)
        fits = indices->dims[d] == data->dims[d];
    REQUIRE(c, fits, "indices of %s do not fit data of %s with %lld batch axes",
            tensor_text(indices).text, tensor_text(data).text, (long long)batch);

    int depth = (int)indices->dims[last], whole = (int)batch + depth;
    TRY(check_rank(c, last + data->rank - whole));
    lks_tensor picked = tensor_of(data->dtype, last, indices->dims);
    for (int d = whole; d < data->rank; d++)
        picked.dims[picked.rank++] = data->dims[d];
    *indexing = (struct indexing){.picked = picked,
                                  .count = tensor_span(indices, 0, last),
                                  .run = tensor_span(data, whole, data->rank),
                                  .axis = (int)batch,
                                  .depth = depth,
                                  .locate = locate_slice};
    return LKS_OK;
}
