#include "optimized/run/audit.h"

#include <string.h>

#define POISON 0xa5
#define OTHER_POISON 0x5a

struct audit {
    const struct step *step;
    const struct split *split;
    const struct kernels *kernels;
    void *scratch;
    unsigned char *saved, *first, *second, *marks; /* each as large as the output's buffer */
    lks_error *err;
};

/* Copies a box of the output's slot between two blocks that are laid out as its buffer is. */
static void copy_box(const struct audit *a, void *to, const void *from, const struct box *box)
{
    struct buffer buffers[] = {*a->step->out->buffer, *a->step->out->buffer};
    struct slot slots[] = {*a->step->out, *a->step->out};
    buffers[0].data = to;
    buffers[1].data = (char *)from;
    slots[0].buffer = &buffers[0];
    slots[1].buffer = &buffers[1];
    struct step copy = {.out = slots,
                        .in = slots + 1,
                        .out_count = 1,
                        .in_count = 1,
                        .has_expression = true,
                        .expression.result = FIRST_OPERAND,
                        .axes = {a->step->axes[ROWS], a->step->axes[COLUMNS]}};
    step_run(&copy, *box, a->kernels, nullptr);
}

/*
 * Runs the tasks in one direction on a poisoned buffer. Each box is moved to `result` and poisoned
 * again at once, and before that what was in it goes to `marks`. So in the end anything but poison,
 * in the buffer or in `marks`, was written by a task outside its box, or by two tasks.
 */
static void run_poisoned(const struct audit *a, int poison, unsigned char *result)
{
    struct buffer *out = a->step->out->buffer;
    memset(out->data, poison, out->bytes);
    memset(result, poison, out->bytes);
    memset(a->marks, poison, out->bytes);
    for (int32_t task = 0; task < a->split->count; task++) {
        struct box box = split_task(a->split, task);
        copy_box(a, a->marks, out->data, &box);
        step_run(a->step, box, a->kernels, a->scratch);
        copy_box(a, result, out->data, &box);
        copy_box(a, out->data, a->marks, &box);
    }
}

static bool is_all(const void *bytes, size_t size, int value)
{
    const unsigned char *b = bytes;
    return size == 0 || (b[0] == value && memcmp(b, b + 1, size - 1) == 0);
}

static lks_status check_strays(const struct audit *a, int poison, unsigned char *result)
{
    const struct buffer *out = a->step->out->buffer;
    run_poisoned(a, poison, result);
    if (is_all(out->data, out->bytes, poison) && is_all(a->marks, out->bytes, poison))
        return LKS_OK;
    for (int32_t task = 0; task < a->split->count; task++) {
        struct box box = split_task(a->split, task);
        memset(out->data, poison, out->bytes);
        memset(a->marks, poison, out->bytes);
        step_run(a->step, box, a->kernels, a->scratch);
        copy_box(a, out->data, a->marks, &box);
        if (!is_all(out->data, out->bytes, poison))
            return FAIL(a->err, LKS_INVALID, "task %d of %d writes outside its own elements", task,
                        a->split->count);
    }
    return FAIL(a->err, LKS_INVALID, "a task writes outside its own elements, but not every time");
}

/* An element that was written is the same under both poisons. */
static lks_status check_gaps(const struct audit *a)
{
    const struct buffer *out = a->step->out->buffer;
    int64_t shared = 0, wanted = box_count(&a->split->box), written = 0;
    for (int32_t task = 0; task < a->split->count; task++) {
        struct box box = split_task(a->split, task);
        shared += box_count(&box);
    }
    for (size_t i = 0; i < out->bytes; i++)
        written += a->first[i] != POISON || a->second[i] != OTHER_POISON;
    written /= out->element_size;
    if (shared == wanted && written == wanted)
        return LKS_OK;
    return FAIL(a->err, LKS_INVALID, "%d tasks were given %lld of %lld elements, and wrote %lld",
                a->split->count, (long long)shared, (long long)wanted, (long long)written);
}

static lks_status check(const struct audit *a)
{
    TRY(check_strays(a, POISON, a->first));
    TRY(check_strays(a, OTHER_POISON, a->second));
    return check_gaps(a);
}

lks_status audit_tasks(const struct step *step, const struct split *split,
                       const struct kernels *kernels, void *scratch, lks_error *err)
{
    const struct buffer *out = step->out->buffer;
    size_t size = out->bytes;
    unsigned char *room = memory_alloc(nullptr, 4, size, err);
    if (!room)
        return error_status(err);
    struct audit a = {step,        split,           kernels,         scratch, room,
                      room + size, room + 2 * size, room + 3 * size, err};
    memcpy(a.saved, out->data, size);
    lks_status status = check(&a);
    memcpy(out->data, a.saved, size);
    memory_free(room);
    if (status != LKS_OK)
        node_blame(step->node, err);
    return status;
}
