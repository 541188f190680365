#include "tests/catalog/kernels/kernels.h"

#include <stdlib.h>

enum entry_id chosen;

static const struct operator_kernel *find(const lks_call *call)
{
    const struct operator_kernel *const tables[] = {product_kernels, window_kernels, row_kernels};
    for (int t = 0; t < 3; t++)
        for (const struct operator_kernel *k = tables[t]; k->op; k++)
            if (strcmp(k->op, call->op) == 0)
                return k;
    return nullptr;
}

static bool takes(const lks_call *call)
{
    return find(call) && find(call)->takes(call);
}

static const char *run(const lks_call *call)
{
    find(call)->run(call);
    return nullptr;
}

const lks_plugin *lockstep_plugin(const char *option)
{
    static lks_plugin plugin = {LKS_PLUGIN_VERSION, "catalogue", takes, run, pack_product, free};
    chosen = entry_named(option);
    plugin.arithmetic = chosen == declared_bfloat16   ? "bfloat16"
                        : chosen == declared_winograd ? "winograd"
                                                      : nullptr;
    return chosen == ENTRY_COUNT ? nullptr : &plugin;
}
