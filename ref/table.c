#include "ref/table.h"

#include "model/limits.h"

#include <assert.h>
#include <string.h>

/* The build writes families.h, with one FAMILY(name) for each ref/ops/name.c. */
#define FAMILY(name) extern const struct op name##_ops_f32[], name##_ops_f64[];
#include "families.h"
#undef FAMILY

#define FAMILY(name) {name##_ops_f32, name##_ops_f64},
static const struct op_row families[] = {
#include "families.h"
    {0},
};

static struct op_row row_of(const struct op_row *family, int i)
{
    return (struct op_row){family->f32 + i, family->f64 + i};
}

int op_row_count(void)
{
    int count = 0;
    for (const struct op_row *family = families; family->f32; family++)
        for (int i = 0; family->f32[i].name; i++)
            count++;
    return count;
}

struct op_row op_row_at(int index)
{
    for (const struct op_row *family = families; family->f32; family++)
        for (int i = 0; family->f32[i].name; i++)
            if (index-- == 0)
                return row_of(family, i);
    return (struct op_row){0};
}

struct op_row op_lookup(const char *domain, const char *name, int opset)
{
    struct op_row best = {0};
    if (!*domain && opset > MAX_OPSET)
        return best;
    for (const struct op_row *family = families; family->f32; family++) {
        for (int i = 0; family->f32[i].name; i++) {
            const struct op *op = &family->f32[i];
            if (op->name[0] == name[0] && strcmp(op->name, name) == 0 &&
                strcmp(op->domain ? op->domain : "", domain) == 0 && op->since <= opset &&
                (!best.f32 || op->since > best.f32->since))
                best = row_of(family, i);
        }
    }
    return best;
}

lks_status call_within(const struct call *c, const char *name, int in_count, int out_count,
                       struct call *inner)
{
    struct attr *attrs;
    *inner = *c;
    inner->op = op_lookup("", name, MAX_OPSET).f32;
    assert(inner->op);
    inner->declared = inner;
    inner->in_count = in_count;
    inner->out_count = out_count;
    TRY(SCRATCH(c, inner->in, max64(in_count, MAX_OP_INPUTS)));
    TRY(SCRATCH(c, inner->out, out_count));
    TRY(SCRATCH(c, attrs, MAX_OP_ATTRS));
    for (int i = 0; i < MAX_OP_ATTRS && inner->op->attrs[i].name; i++) {
        const struct attr *outer = attr_find(c, inner->op->attrs[i].name);
        attrs[i] = outer ? *outer : inner->op->attrs[i];
    }
    inner->attrs = attrs;
    return LKS_OK;
}
