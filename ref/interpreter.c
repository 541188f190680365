#include "ref/interpreter.h"

#include "model/fpmode.h"

lks_status lks_ref_create(const lks_model *model, size_t max_memory, lks_ref **ref, lks_error *err)
{
    *ref = memory_alloc(nullptr, 1, sizeof **ref, err);
    if (!*ref)
        return error_status(err);
    (*ref)->max_memory = max_memory;
    lks_status status = program_create(&(*ref)->program, model, err);
    if (status != LKS_OK) {
        memory_free(*ref);
        *ref = nullptr;
    }
    return status;
}

void lks_ref_free(lks_ref *ref)
{
    if (ref)
        program_free(&ref->program);
    memory_free(ref);
}

/* Copies each output that borrows or shares its data, so that the caller's are its alone. */
static lks_status hand_over(lks_tensor *outputs, int count, lks_error *err)
{
    for (int i = 0; i < count; i++) {
        lks_tensor made = outputs[i];
        if (made.kind == LKS_TENSOR && made.owner && !memory_is_shared(made.owner)) {
            tensor_detach(&outputs[i]);
            continue;
        }
        lks_status status = tensor_copy(&made, nullptr, &outputs[i], err);
        lks_tensor_free(&made);
        if (status != LKS_OK) {
            tensors_free(outputs, count);
            return status;
        }
    }
    return LKS_OK;
}

static lks_status run(struct frame *frame, const lks_tensor *inputs, lks_tensor *outputs,
                      lks_error *err)
{
    const lks_model *model = frame->program->model;
    size_t peak;
    TRY(model_check_data(model, inputs, err));
    TRY(program_forecast(frame->program, frame->memory->limit, frame->watch, inputs, nullptr, &peak,
                         err));
    if (memory_require(frame->memory, peak, err) != LKS_OK) {
        error_prefix(err, "the reference");
        return error_status(err);
    }
    TRY(frame_run_graph(frame, &model->graph, inputs, outputs, err));
    return hand_over(outputs, model->graph.output_count, err);
}

lks_status ref_run(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *outputs,
                   const lks_run_options *options, const struct observer *observer, lks_error *err)
{
    for (int i = 0; i < ref->program.model->graph.output_count; i++)
        outputs[i] = (lks_tensor){0};
    struct memory memory = {.limit = ref->max_memory};
    struct frame frame;
    TRY(frame_create(&frame, &ref->program, &memory, err));
    fenv_t mode = fpmode_enter();
    struct watch watch = watch_start(options);
    frame.watch = &watch;
    frame.observer = observer;
    lks_status status = run(&frame, inputs, outputs, err);
    fpmode_leave(&mode);
    frame_free(&frame);
    return status;
}

lks_status lks_ref_run(const lks_ref *ref, const lks_tensor *inputs, lks_tensor *outputs,
                       const lks_run_options *options, lks_error *err)
{
    return ref_run(ref, inputs, outputs, options, nullptr, err);
}
