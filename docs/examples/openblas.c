/* MatMul on OpenBLAS. Link it with -lopenblas. */
#include <lockstep/plugin.h>

#include <cblas.h>
#include <limits.h>
#include <string.h>

static int64_t span(const lks_tensor *t, int from, int to)
{
    int64_t count = 1;
    for (int d = from; d < to; d++)
        count *= t->dims[d];
    return count;
}

/* Either one right matrix for all the rows on the left, or one for each left matrix. */
static bool takes(const lks_call *call)
{
    const lks_tensor *a = &call->in[0], *b = &call->in[1];
    if (strcmp(call->op, "MatMul") != 0 || a->dtype != LKS_FLOAT32 || a->rank < 2 || b->rank < 2 ||
        span(a, 0, a->rank) > INT_MAX || span(b, 0, b->rank) > INT_MAX)
        return false;
    return b->rank == 2 ||
           (a->rank == b->rank && memcmp(a->dims, b->dims, (a->rank - 2) * sizeof *a->dims) == 0);
}

static const char *run(const lks_call *call)
{
    const lks_tensor *a = &call->in[0], *b = &call->in[1];
    int64_t batch = span(b, 0, b->rank - 2);
    int m = (int)(span(a, 0, a->rank - 1) / batch);
    int k = (int)b->dims[b->rank - 2], n = (int)b->dims[b->rank - 1];
    /* OpenBLAS keeps every thread that it has ever been asked for. */
    openblas_set_num_threads(call->threads < 4 ? call->threads : 4);
    for (int64_t i = 0; i < batch; i++)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1,
                    (const float *)a->data + i * m * k, k ? k : 1,
                    (const float *)b->data + i * k * n, n, 0,
                    (float *)call->out[0].data + i * m * n, n);
    return nullptr;
}

const lks_plugin *lockstep_plugin(const char *)
{
    static const lks_plugin plugin = {LKS_PLUGIN_VERSION, "OpenBLAS sgemm", takes, run};
    return &plugin;
}
