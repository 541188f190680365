#include "conformance/judge/node.h"

#include "conformance/judge/spread.h"
#include "conformance/judge/yardstick.h"

static lks_status rule_on_operator(const struct court *court, const struct operands *o,
                                   const lks_tensor *outputs, int poison, struct ruling *ruling,
                                   int *bad)
{
    struct standard *standards;
    TRY(yardstick_make(o, court->arithmetic, TO_JUDGE, &standards));
    for (int port = 0; port < o->node->output_count && !ruling->fault; port++)
        if (o->node->outputs[port].value != NO_VALUE)
            TRY(standard_apply(&standards[ *bad = port], &outputs[port], poison, ruling, o->err));
    return LKS_OK;
}

lks_status judge_node(const struct court *court, const struct node *node, const lks_tensor *inputs,
                      const lks_tensor *outputs, int poison, lks_error *err)
{
    struct spread spread = {court->ref, court->arithmetic, node, inputs};
    struct operands o = {node, court->ref->program.bindings[node->id], (lks_tensor *)inputs,
                         &spread.arena, err};
    struct ruling ruling = {0};
    int bad = 0;
    lks_status status = node_has_subgraph(node)
                            ? spread_apply(&spread, outputs, poison, true, &ruling, &bad, err)
                            : rule_on_operator(court, &o, outputs, poison, &ruling, &bad);
    arena_free(&spread.arena);
    /* An earlier node was free to give what this one cannot take, so its result is open too. */
    if (status == LKS_INVALID)
        return LKS_OK;
    TRY(status);
    if (!ruling.fault) {
        accuracy_add(court->accuracy, &ruling.accuracy);
        return LKS_OK;
    }
    const char *name = node->outputs[bad].name;
    *court->incident = (struct incident){ruling.fault, node, name, ruling.difference};
    return FAIL(err, LKS_INVALID, "%s's output '%s' %s", node->op, name, ruling.reason);
}
