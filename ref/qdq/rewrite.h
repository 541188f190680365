/* The rewrite by which `fast` arithmetic runs a QDQ graph in integers. */
#ifndef REF_QDQ_REWRITE_H
#define REF_QDQ_REWRITE_H

#include "model/graph.h"

/* Changes the main graph, and links it again. After a failure the model can only be freed. */
lks_status qdq_rewrite(lks_model *model, lks_error *err);

#endif
