/* Models, tensors and errors: what the reference and the engine have in common. */
#ifndef LOCKSTEP_MODEL_H
#define LOCKSTEP_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LKS_API __attribute__((visibility("default")))
#define LKS_VERSION "0.1.0"
#define LKS_MAX_RANK 12

typedef enum lks_status {
    LKS_OK,
    LKS_INVALID,     /* a bad file, argument or input */
    LKS_UNSUPPORTED, /* valid, but beyond what Lockstep implements */
    LKS_LIMIT,       /* over a stated limit or the memory budget */
    LKS_RESOURCES,   /* the system refused memory, a thread or a write */
    LKS_CANCELLED    /* stopped on request, or past its deadline */
} lks_status;

/* Every call that can fail takes one of these, never NULL, and fills it only on failure. */
typedef struct lks_error {
    lks_status status;
    char message[2048];
} lks_error;

/* The numbers are ONNX's. Strings and complex numbers are recognized but not computed on. */
typedef enum lks_dtype {
    LKS_UNDEFINED,
    LKS_FLOAT32,
    LKS_UINT8,
    LKS_INT8,
    LKS_UINT16,
    LKS_INT16,
    LKS_INT32,
    LKS_INT64,
    LKS_STRING,
    LKS_BOOL,
    LKS_FLOAT16,
    LKS_FLOAT64,
    LKS_UINT32,
    LKS_UINT64,
    LKS_COMPLEX64,
    LKS_COMPLEX128,
    LKS_BFLOAT16,
    LKS_FLOAT8E4M3FN,
    LKS_FLOAT8E4M3FNUZ,
    LKS_FLOAT8E5M2,
    LKS_FLOAT8E5M2FNUZ,
    LKS_UINT4,
    LKS_INT4,
    LKS_FLOAT4E2M1,
    LKS_FLOAT8E8M0,
    LKS_UINT2,
    LKS_INT2
} lks_dtype;

typedef enum lks_kind {
    LKS_TENSOR,
    LKS_SEQUENCE, /* rank 1; `data` is dims[0] lks_tensor items of type `dtype` */
    LKS_NONE      /* an empty optional; one that holds a value is just that value */
} lks_kind;

/*
 * Dense, row-major, and aligned to the element size. Types narrower than a byte take one byte an
 * element, with signed ones sign-extended. Zero the struct, then fill it in to wrap your memory.
 */
typedef struct lks_tensor {
    lks_dtype dtype;
    int rank;
    int64_t dims[LKS_MAX_RANK];
    void *data;
    lks_kind kind;
    void *owner; /* set when Lockstep allocated `data`; NULL for borrowed memory */
} lks_tensor;

/* What a model declares about an input or output. */
typedef struct lks_type {
    lks_dtype dtype;
    int rank;                          /* -1 if unknown */
    int64_t dims[LKS_MAX_RANK];        /* -1 if dynamic */
    const char *symbols[LKS_MAX_RANK]; /* a dynamic dimension's name, or NULL */
    bool sequence, optional;
} lks_type;

/* A request to stop a run. Zero it before use. */
typedef struct lks_stop {
    int requested;
} lks_stop;

/* Controls for one run. A NULL pointer or a zeroed struct means none of them. */
typedef struct lks_run_options {
    const lks_stop *stop;
    double timeout_ms;
    void (*progress)(void *user, double fraction); /* called on the caller's thread */
    void *user;
} lks_run_options;

/* Immutable once loaded, so any number of engines and threads may share it. */
typedef struct lks_model lks_model;

/* Reads ONNX, Lockstep JSON, .pt2 or .ptl. The file must not change until the model is freed. */
LKS_API lks_status lks_model_load(const char *path, lks_model **model, lks_error *err);
/* The same from memory, which must outlive the model. External data is refused. */
LKS_API lks_status lks_model_parse(const void *bytes, size_t size, lks_model **model,
                                   lks_error *err);
/* Writes ONNX or JSON, by the path's extension. The file appears whole or not at all. */
LKS_API lks_status lks_model_save(const lks_model *model, const char *path, lks_error *err);
LKS_API void lks_model_free(lks_model *model);

/* Runs take inputs and give outputs in this order. The pointers live as long as the model. */
LKS_API int lks_model_input_count(const lks_model *model);
LKS_API int lks_model_output_count(const lks_model *model);
LKS_API const char *lks_model_input_name(const lks_model *model, int index);
LKS_API const char *lks_model_output_name(const lks_model *model, int index);
LKS_API const lks_type *lks_model_input_type(const lks_model *model, int index);
LKS_API const lks_type *lks_model_output_type(const lks_model *model, int index);

LKS_API const char *lks_dtype_name(lks_dtype dtype);
LKS_API size_t lks_tensor_bytes(const lks_tensor *tensor);
/* Allocates `data`, uninitialized, for the dtype and shape already set. */
LKS_API lks_status lks_tensor_allocate(lks_tensor *tensor, lks_error *err);
/* Releases memory that Lockstep allocated, leaves borrowed memory alone, and zeroes the struct. */
LKS_API void lks_tensor_free(lks_tensor *tensor);

/* Reads a .npy, .pb, PNG or JPEG file as a value for an input of `type`, or as it is if NULL. */
LKS_API lks_status lks_tensor_load(const char *path, const lks_type *type, lks_tensor *tensor,
                                   lks_error *err);
/* Writes .npy or .pb, by the path's extension. The file appears whole or not at all. */
LKS_API lks_status lks_tensor_save(const lks_tensor *tensor, const char *path, lks_error *err);

/* Safe from any thread and from a signal handler. */
LKS_API void lks_stop_request(lks_stop *stop);

#ifdef __cplusplus
}
#endif
#endif
