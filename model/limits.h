/* The limits on what a model may ask for. Exceeding one gives LKS_LIMIT. */
#ifndef MODEL_LIMITS_H
#define MODEL_LIMITS_H

#include <stdint.h>

/* For a tensor's element count, with empty dimensions counted as 1, so no product overflows. */
#define MAX_ELEMENTS (INT64_C(1) << 48)
/* Bytes of a map that the engine computes region by region, and never holds whole. */
#define MAX_STREAMED_BYTES (INT64_C(1) << 38)
/* Nodes in a model, with subgraphs, after its functions are inlined. */
#define MAX_NODES 4000000
/* Subgraphs within subgraphs, and functions within functions. */
#define MAX_NESTING 32
/* Attributes of one node. */
#define MAX_ATTRIBUTES 256
/* Bytes that inlined functions and sparse tensors may add: a base, and so many per byte of file. */
#define MAX_EXPANSION (INT64_C(64) << 20)
#define MAX_EXPANSION_PER_BYTE 1000
/* Elements of one tensor that a JSON file gives as a seed. */
#define MAX_SEEDED_ELEMENTS (INT64_C(1) << 32)
/* Pixels of a PNG or JPEG picture, and scans of a progressive JPEG. */
#define MAX_PIXELS (INT64_C(1) << 28)
#define MAX_JPEG_SCANS 100
/* Subgraph evaluations in one run, over all Loop, Scan and SequenceMap nodes. */
#define MAX_LOOP_STEPS 1000000
/* Steps to follow a PyTorch program, where 64 bytes of memory count as one: a base, more for each
 * byte of the file, and the most. */
#define BASE_TRACE_STEPS (INT64_C(1) << 22)
#define TRACE_STEPS_PER_BYTE 100
#define MAX_TRACE_STEPS (INT64_C(1) << 26)
/* Views of views of one PyTorch tensor. */
#define MAX_VIEW_DEPTH 256
/* The latest version of the default ONNX domain that is understood. */
#define MAX_OPSET 29

#endif
