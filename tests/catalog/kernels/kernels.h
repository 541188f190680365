/* The catalogue's plug-in. Each kernel is right, but for the entry that the option has chosen. */
#ifndef TESTS_CATALOG_KERNELS_KERNELS_H
#define TESTS_CATALOG_KERNELS_KERNELS_H

#include "lockstep/plugin.h"
#include "tests/catalog/entries.h"

#include <math.h>

extern enum entry_id chosen;

struct operator_kernel {
    const char *op;
    bool (*takes)(const lks_call *call);
    void (*run)(const lks_call *call);
};

/* Each ends with an empty row. */
extern const struct operator_kernel product_kernels[], window_kernels[], row_kernels[];

void *pack_product(const lks_call *call);
/* One 3x3 filter over one padded plane, added to `y`. */
void winograd_plane(const lks_call *call, const float *x, const float *filter, float *y);

static inline int64_t span(const lks_tensor *t, int from, int to)
{
    int64_t count = 1;
    for (int d = from; d < to; d++)
        count *= t->dims[d];
    return count;
}

static inline int64_t count_of(const lks_tensor *t)
{
    return span(t, 0, t->rank);
}

static inline bool is_float(const lks_call *call)
{
    return call->in[0].dtype == LKS_FLOAT32 && call->output_count == 1;
}

static inline bool has_text(const lks_call *call, const char *name, const char *text)
{
    const lks_attribute *attribute = call->attribute(call, name);
    return attribute && strcmp(attribute->s, text) == 0;
}

/* An element of int8 or uint8, or 0 if the tensor is absent. */
static inline int byte_at(const lks_tensor *t, int64_t i)
{
    if (!t->data)
        return 0;
    return t->dtype == LKS_INT8 ? ((const int8_t *)t->data)[i] : ((const uint8_t *)t->data)[i];
}

#endif
