#include "conformance/crop.h"

#include "ref/op.h"
#include "ref/rules/copy.h"

#include <string.h>

lks_status tensor_crop(const lks_tensor *t, const int64_t *start, lks_tensor *part, lks_error *err)
{
    struct view view = {t->rank};
    memcpy(view.dims, part->dims, sizeof part->dims);
    tensor_strides(t, view.strides);
    view.offset = index_offset(start, view.strides, t->rank);
    TRY(tensor_allocate(part, nullptr, err));
    if (tensor_count(part) > 0)
        copy_view(part, t, &view);
    return LKS_OK;
}
