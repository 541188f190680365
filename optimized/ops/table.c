#include "optimized/ops/table.h"

#include <string.h>

/* The build writes lowerings.h, with one FAMILY(name) for each file that has a table. */
#define FAMILY(name) extern const struct lowering name##_lowerings[];
#include "lowerings.h"
#undef FAMILY

#define FAMILY(name) name##_lowerings,
static const struct lowering *const families[] = {
#include "lowerings.h"
};

const struct lowering *lowering_for(const struct op *op)
{
    for (int i = 0; i < COUNT_OF(families); i++)
        for (const struct lowering *row = families[i]; row->name; row++)
            if (row->name[0] == op->name[0] && strcmp(row->name, op->name) == 0 &&
                strcmp(row->domain ? row->domain : "", op->domain ? op->domain : "") == 0)
                return row;
    return nullptr;
}
