/* Usage: infer MODEL INPUT...   Runs a model on tensors or pictures, into buffers of its own. */
#include <lockstep/engine.h>

#include <stdio.h>
#include <stdlib.h>

static lks_error err;

static void check(lks_status status)
{
    if (status != LKS_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    enum { MOST = 16 };
    lks_model *model;
    lks_engine *engine;
    lks_tensor inputs[MOST], outputs[MOST];
    check(lks_model_load(argc > 1 ? argv[1] : "model.onnx", &model, &err));
    int input_count = lks_model_input_count(model), output_count = lks_model_output_count(model);
    if (argc != 2 + input_count || input_count > MOST || output_count > MOST) {
        fprintf(stderr, "Give one file for each of the model's %d inputs.\n", input_count);
        return 2;
    }
    for (int i = 0; i < input_count; i++)
        check(lks_tensor_load(argv[2 + i], lks_model_input_type(model, i), &inputs[i], &err));

    check(lks_engine_create(model, &(lks_engine_options){.threads = 2}, &engine, &err));
    check(lks_engine_plan(engine, inputs, outputs, nullptr, &err));
    for (int i = 0; i < output_count; i++)
        if (outputs[i].rank >= 0) /* otherwise only the run can tell, and it allocates */
            check(lks_tensor_allocate(&outputs[i], &err));
    check(lks_engine_run(engine, inputs, outputs, nullptr, &err));

    for (int i = 0; i < output_count; i++) {
        printf("%s: %zu bytes\n", lks_model_output_name(model, i), lks_tensor_bytes(&outputs[i]));
        lks_tensor_free(&outputs[i]);
    }
    for (int i = 0; i < input_count; i++)
        lks_tensor_free(&inputs[i]);
    lks_engine_free(engine);
    lks_model_free(model);
    return 0;
}
