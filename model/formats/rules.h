/* What every format requires of a graph, so that what one reads another can write. */
#ifndef MODEL_FORMATS_RULES_H
#define MODEL_FORMATS_RULES_H

#include "model/graph.h"

lks_status check_stored_rank(int64_t rank, lks_error *err);
/* `what` is "subgraphs" or "functions". */
lks_status check_nesting(int depth, const char *what, lks_error *err);
lks_status check_attr_count(int count, lks_error *err);
/* Refuses a node without an operator, or with two attributes of one name. */
lks_status check_node(const struct node *node, lks_error *err);

/* A negative size is dynamic, and only a dynamic dimension keeps its symbol, which may be "". */
lks_status type_set_dim(lks_type *type, int d, int64_t size, const char *symbol, lks_error *err);

/* Whether it stands for a PyTorch operator that has no lowering, such as "aten::fft_rfft". */
bool node_is_unlowered(const struct node *node);

/* Refuses string or complex constants and unlowered operators, whose details were not kept. */
lks_status check_writable(const struct graph *graph, lks_error *err);

/* The version at which the model imports a domain, or 0. */
int model_opset(const lks_model *model, const char *domain);

#endif
