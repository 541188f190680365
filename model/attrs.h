/* Finding a node's attribute by name. */
#ifndef MODEL_ATTRS_H
#define MODEL_ATTRS_H

#include "model/graph.h"

#include <string.h>

/* As the file gives it, with no default; NULL if it is not given. */
static inline const struct attr *node_attr(const struct node *node, const char *name)
{
    for (int i = 0; i < node->attr_count; i++)
        if (strcmp(node->attrs[i].name, name) == 0)
            return &node->attrs[i];
    return nullptr;
}

#endif
