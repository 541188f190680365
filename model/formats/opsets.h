/* The operator sets that a model or function imports, while it is being read. */
#ifndef MODEL_FORMATS_OPSETS_H
#define MODEL_FORMATS_OPSETS_H

#include "model/graph.h"
#include "model/names.h"

struct imports {
    lks_model *model;
    struct arena *scratch;
    struct names by_domain;      /* a function's versions, or indices into the model's opsets */
    struct imports *model_level; /* for a function's imports; NULL for the model's own */
};

/* The default domain has two spellings, of which this gives "". */
const char *domain_canonical(const char *domain);

/* `domain` must live as long as the model. Of two versions of one domain, the higher counts. */
lks_status imports_add(struct imports *imports, const char *domain, int64_t version,
                       lks_error *err);

/*
 * Sets the node's opset from its domain. Another domain than the default that nothing imports is
 * taken at version 1, so that its operators are refused by name.
 */
lks_status imports_resolve(struct imports *imports, struct node *node, lks_error *err);

#endif
