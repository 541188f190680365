/* PyTorch's element types, and the tensors that an archive stores. */
#ifndef MODEL_PYTORCH_STORAGE_H
#define MODEL_PYTORCH_STORAGE_H

#include "model/pytorch/tensors.h"

/* Each refuses a type that Lockstep does not compute on. */

/* From the number by which operators name a type, c10's ScalarType. */
lks_dtype dtype_of_scalar_type(struct trace *t, int64_t number);
/* From the number in an exported program. */
lks_dtype dtype_of_exported(struct trace *t, int64_t number);
/* From the name in a pickle, such as "torch.FloatStorage". */
lks_dtype dtype_of_storage(struct trace *t, const char *name);
int64_t scalar_type_of(lks_dtype dtype);

/* Where a tensor's elements lie in a member of the archive. Both lists hold known integers. */
struct placement {
    const char *member;
    lks_dtype dtype;
    struct sizes sizes, strides;
    int64_t offset;
};

/* It stays in the file, unless its strides leave gaps or overlap. */
struct tensor *stored_tensor(struct trace *t, const struct placement *place);
/* Names a stored value, and a tensor's weight, unless it has a name. */
void stored_name(struct ivalue *v, const char *path);

#endif
