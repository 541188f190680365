/* The moves that make the values of inputs and weights plain. */
#include "conformance/shrink/draft.h"
#include "conformance/shrink/shrink.h"
#include "model/integers.h"

#include <math.h>

#define MOST_PARTS 16

/* The plainest comes first. */
enum plainness { ZEROS, ONES, WHOLE, EIGHTHS, PLAINNESS_COUNT };

struct flattening {
    int operand;
    enum plainness plainness;
    int part, parts; /* of the elements */
    bool changed;
};

static void flatten_values(const lks_tensor *t, void *user)
{
    struct flattening *f = user;
    int64_t count = tensor_count(t);
    for (int64_t i = count * f->part / f->parts; i < count * (f->part + 1) / f->parts; i++) {
        double value = tensor_double(t, i);
        double plain = f->plainness == WHOLE     ? round(value)
                       : f->plainness == EIGHTHS ? round(value * 8) / 8
                                                 : f->plainness == ONES;
        if (value == plain || (isnan(value) && isnan(plain)))
            continue;
        tensor_set_double(t, i, plain);
        f->changed = true;
    }
}

static lks_status flatten(const struct specimen *, const void *how, struct specimen *draft,
                          lks_error *err)
{
    struct flattening f = *(const struct flattening *)how;
    TRY(draft_change(draft, f.operand, &(struct change){nullptr, flatten_values, &f}, err));
    return f.changed ? LKS_OK : FAIL(err, LKS_INVALID, "the values are that plain already");
}

void shrink_values(struct shrinker *s)
{
    for (int operand = 0; operand < operand_count(&s->best); operand++) {
        const lks_tensor *t = operand_shape(&s->best, operand);
        int64_t most_parts = min64(tensor_count(t), MOST_PARTS);
        /* These are shapes, axes and indices. */
        if (t->dtype == LKS_INT64 && t->rank <= 1)
            continue;
        enum plainness p = ZEROS;
        while (p < PLAINNESS_COUNT &&
               !shrinker_try(s, flatten, &(struct flattening){operand, p, 0, 1}))
            p++;
        for (int parts = 2; p > ONES && parts < 2 * most_parts; parts *= 2)
            for (int part = 0; part < parts; part++)
                shrinker_try(s, flatten, &(struct flattening){operand, ZEROS, part, parts});
    }
}
