/*
 * Generates tokens greedily from a decoder as ONNX Runtime's GenAI builder writes it: the inputs
 * input_ids and attention_mask, then the pasts, and the output logits, then the presents.
 *
 *     generate golden/models/llama-tiny.json HEAD_SIZE STEPS TOKEN...
 */
#include <lockstep/engine.h>

#include <stdio.h>
#include <stdlib.h>

#define MAX_TOKENS 4096
#define MAX_PORTS 256

static lks_error err;

static void check(lks_status status)
{
    if (status == LKS_OK)
        return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

static int64_t highest(const float *logits, int64_t count)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        best = logits[i] > logits[best] ? i : best;
    return best;
}

int main(int argc, char **argv)
{
    static int64_t tokens[MAX_TOKENS], mask[MAX_TOKENS];
    static lks_tensor in[MAX_PORTS], out[MAX_PORTS];
    int64_t length = argc - 4, fed = 0, steps = length > 0 ? strtol(argv[3], nullptr, 10) : 0;
    if (steps < 1 || steps > MAX_TOKENS - length) {
        fprintf(stderr, "usage: generate MODEL HEAD_SIZE STEPS TOKEN...\n");
        return 2;
    }
    for (int64_t i = 0; i < MAX_TOKENS; i++) {
        tokens[i] = i < length ? strtol(argv[4 + i], nullptr, 10) : 0;
        mask[i] = 1;
    }

    lks_model *model;
    lks_engine *engine;
    check(lks_model_load(argv[1], &model, &err));
    check(lks_engine_create(model, nullptr, &engine, &err));
    if (lks_model_input_count(model) > MAX_PORTS || lks_model_output_count(model) > MAX_PORTS) {
        fprintf(stderr, "the model has too many layers for this example\n");
        return 2;
    }
    /* Each past starts empty. From then on the engine keeps it, and appends to it in place. */
    for (int i = 2; i < lks_model_input_count(model); i++) {
        const lks_type *past = lks_model_input_type(model, i);
        in[i] = (lks_tensor){past->dtype, 4, {1, past->dims[1], 0, strtol(argv[2], nullptr, 10)}};
        check(lks_engine_keep(engine, i - 1, i, &err));
    }
    for (; steps > 0; steps--, fed = length++) {
        in[0] = (lks_tensor){LKS_INT64, 2, {1, length - fed}, tokens + fed};
        in[1] = (lks_tensor){LKS_INT64, 2, {1, length}, mask};
        check(lks_engine_run(engine, in, out, nullptr, &err));
        if (out[0].dtype != LKS_FLOAT32 || out[0].rank != 3) {
            fprintf(stderr, "the logits must be float32[batch,length,vocabulary]\n");
            return 2;
        }
        int64_t rows = out[0].dims[1], vocabulary = out[0].dims[2];
        tokens[length] = highest((float *)out[0].data + (rows - 1) * vocabulary, vocabulary);
        printf("%lld%c", (long long)tokens[length], steps > 1 ? ' ' : '\n');
        lks_tensor_free(&out[0]);
    }
    lks_engine_free(engine);
    lks_model_free(model);
    return 0;
}
