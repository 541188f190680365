#include "model/random.h"

#include "model/fpmode.h"

static double uniform(const struct seeded *seeded, int64_t i)
{
    double unit = (double)(int64_t)(random_at(seeded->seed, (uint64_t)i) >> 11) * 0x1p-53;
    return seeded->low + (seeded->high - seeded->low) * unit;
}

void seeded_fill(const struct seeded *seeded, const lks_tensor *t)
{
    int64_t count = tensor_count(t);
    fenv_t mode = fpmode_enter();
    if (t->dtype == LKS_FLOAT32) {
        for (int64_t i = 0; i < count; i++)
            ((float *)t->data)[i] = (float)uniform(seeded, i);
    } else if (dtype_is_float(t->dtype)) {
        for (int64_t i = 0; i < count; i++)
            tensor_set_double(t, i, uniform(seeded, i));
    } else {
        struct random random = {seeded->seed};
        int64_t low = (int64_t)seeded->low, high = (int64_t)seeded->high;
        for (int64_t i = 0; i < count; i++)
            tensor_set_int(t, i, random_between(&random, low, high));
    }
    fpmode_leave(&mode);
}
