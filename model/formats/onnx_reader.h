/* The state that the parts of the ONNX reader share, and their common steps. */
#ifndef MODEL_FORMATS_ONNX_READER_H
#define MODEL_FORMATS_ONNX_READER_H

#include "model/formats/external.h"
#include "model/formats/onnx_schema.h"
#include "model/formats/opsets.h"

struct onnx_reader {
    struct arena *arena; /* the model's */
    struct arena scratch;
    struct external_files external;
    struct imports *imports; /* of the model, or of the function being read */
    int depth;               /* of subgraphs */
    int64_t allowance;       /* bytes that functions and sparse tensors may still add */
    lks_error *err;
};

/* Starts a reader of `size` bytes in place. It ends with arena_free on its scratch. */
void onnx_reader_start(struct onnx_reader *r, lks_model *model, const char *path, size_t size,
                       lks_error *err);

/* Takes `bytes` from the allowance. `what` names the growth in the message. */
lks_status onnx_spend(struct onnx_reader *r, size_t bytes, const char *what);

/* Opens a field that is a single message. An absent one is empty. */
lks_status onnx_child(struct onnx_reader *r, const struct message *parent, int number,
                      const struct schema *schema, struct message *child);

/* A terminated copy in the model's arena. */
lks_status onnx_text(struct onnx_reader *r, struct span bytes, const char **text);

/* Refuses the number of a type that is newer than Lockstep. */
lks_status onnx_dtype(int64_t number, lks_dtype *dtype, lks_error *err);

/* A TensorProto and a SparseTensorProto. String and complex ones get their shape and no values. */
lks_status onnx_read_tensor(struct onnx_reader *r, const struct message *m, struct weight *weight);
lks_status onnx_read_sparse(struct onnx_reader *r, const struct message *m, struct weight *weight);

/* A TypeProto. One that lks_type cannot describe is read as unknown, and sets `*foreign`. */
lks_status onnx_read_type(struct onnx_reader *r, const struct message *m, lks_type *type,
                          bool *foreign);

#endif
