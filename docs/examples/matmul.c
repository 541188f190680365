/* A kernel to copy: MatMul of two float32 matrices, with one task for each row. */
#include <lockstep/plugin.h>

#include <string.h>

static bool takes(const lks_call *call)
{
    return strcmp(call->op, "MatMul") == 0 && call->in[0].dtype == LKS_FLOAT32 &&
           call->in[0].rank == 2 && call->in[1].rank == 2;
}

static void multiply_row(void *argument, int64_t row, int)
{
    const lks_call *call = argument;
    int64_t depth = call->in[1].dims[0], columns = call->in[1].dims[1];
    const float *a = call->in[0].data, *b = call->in[1].data;
    float *y = call->out[0].data;
    for (int64_t column = 0; column < columns; column++) {
        float sum = 0;
        for (int64_t k = 0; k < depth; k++)
            sum += a[row * depth + k] * b[k * columns + column];
        y[row * columns + column] = sum;
    }
}

static const char *run(const lks_call *call)
{
    call->parallel_for(call, call->out[0].dims[0], multiply_row, (void *)call);
    return nullptr;
}

const lks_plugin *lockstep_plugin(const char *)
{
    static const lks_plugin plugin = {LKS_PLUGIN_VERSION, "my MatMul", takes, run};
    return &plugin;
}
