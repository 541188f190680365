/* The limits on what a model may ask for. Exceeding one gives LKS_LIMIT. */
#ifndef MODEL_LIMITS_H
#define MODEL_LIMITS_H

#include <stdint.h>

/* For a tensor's element count, with empty dimensions counted as 1, so no product overflows. */
#define MAX_ELEMENTS (INT64_C(1) << 48)
/* Nodes in a model, with subgraphs, after its functions are inlined. */
#define MAX_NODES 4000000
/* Subgraphs within subgraphs, and functions within functions. */
#define MAX_NESTING 32
/* Subgraph evaluations in one run, over all Loop, Scan and SequenceMap nodes. */
#define MAX_LOOP_STEPS 1000000
/* The latest version of the default ONNX domain that is understood. */
#define MAX_OPSET 27

#endif
