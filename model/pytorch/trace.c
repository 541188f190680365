#include "model/pytorch/trace.h"

#include "model/limits.h"

#include <stdarg.h>
#include <string.h>

#define BYTES_PER_EFFORT 64

int64_t trace_effort(size_t file_size)
{
    return min64(MAX_TRACE_STEPS, BASE_TRACE_STEPS + TRACE_STEPS_PER_BYTE * (int64_t)file_size);
}

lks_status trace_run(struct trace *t, void (*follow)(struct trace *t, void *user), void *user)
{
    t->stem = "value";
    if (setjmp(t->escape) == 0) {
        follow(t, user);
        return LKS_OK;
    }
    lks_status status = error_status(t->err);
    if (t->missing_count && !t->learned && (status == LKS_INVALID || status == LKS_UNSUPPORTED))
        return LKS_OK;
    if (t->op)
        error_prefix(t->err, "%.200s", t->op);
    return status;
}

void trace_leave(struct trace *t)
{
    longjmp(t->escape, 1);
}

void trace_try(struct trace *t, lks_status status)
{
    if (status != LKS_OK)
        trace_leave(t);
}

void trace_restart(struct trace *t)
{
    t->learned = true;
    REFUSE(t, LKS_INVALID, "it does not take this input");
}

void trace_spend(struct trace *t, int64_t effort)
{
    *t->effort -= effort;
    if (*t->effort < 0)
        REFUSE(t, LKS_LIMIT, "following the program is over the limit of %d steps for its size",
               (int)trace_effort(t->archive->file.size));
}

void *trace_have(struct trace *t, void *allocated)
{
    trace_spend(t, 1);
    if (!allocated)
        trace_leave(t);
    return allocated;
}

void *trace_alloc(struct trace *t, int64_t count, size_t size)
{
    trace_spend(t, clamp64(count, 0, INT32_MAX) * (int64_t)size / BYTES_PER_EFFORT);
    return trace_have(t, arena_alloc(&t->arena, (size_t)count, size, t->err));
}

const char *trace_text(struct trace *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(nullptr, 0, format, args);
    va_end(args);
    char *text = TRACE_NEW(t, char, (int64_t)size + 1);
    va_start(args, format);
    vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return text;
}

struct mapped_file trace_member(struct trace *t, const char *name)
{
    struct mapped_file content = {0};
    trace_try(t, archive_read(t->archive, name, &content, t->err));
    return content;
}

static struct wire *add_output(struct trace *t, struct draft *draft)
{
    struct wire *w = TRACE_NEW(t, struct wire, 1);
    w->producer = draft;
    return draft->outputs[draft->output_count++] = w;
}

struct wire *wire_node(struct trace *t, const char *op, int count, struct wire *const *inputs)
{
    struct draft *draft = TRACE_NEW(t, struct draft, 1);
    *draft = (struct draft){.op = op, .stem = t->stem, .input_count = count, .call = t->call};
    draft->inputs = TRACE_NEW(t, struct wire *, count);
    struct wire *w = add_output(t, draft);
    for (int i = 0; i < count; i++) {
        draft->inputs[i] = inputs[i];
        w->varies |= inputs[i] && inputs[i]->varies;
    }
    return w;
}

struct wire *wire_sibling(struct trace *t, struct wire *first)
{
    struct wire *w = add_output(t, first->producer);
    w->varies = first->varies;
    return w;
}

static struct wire *with_attr(struct trace *t, struct wire *w, struct attr attr)
{
    *TRACE_PUSH(t, w->producer->attrs, w->producer->attr_count) = attr;
    return w;
}

struct wire *wire_int(struct trace *t, struct wire *w, const char *name, int64_t value)
{
    return with_attr(t, w, (struct attr){name, ATTR_INT, .i = value});
}

struct wire *wire_float(struct trace *t, struct wire *w, const char *name, double value)
{
    return with_attr(t, w, (struct attr){name, ATTR_FLOAT, .f = (float)value});
}

struct wire *wire_text(struct trace *t, struct wire *w, const char *name, const char *value)
{
    return with_attr(t, w, (struct attr){name, ATTR_STRING, .s = value});
}

struct wire *wire_ints(struct trace *t, struct wire *w, const char *name, int count,
                       const int64_t *values)
{
    int64_t *copy = memcpy(TRACE_NEW(t, int64_t, count), values, (size_t)count * sizeof *values);
    return with_attr(t, w, (struct attr){name, ATTR_INTS, count, .ints = copy});
}

struct wire *wire_constant(struct trace *t, lks_tensor shape, void **elements)
{
    struct wire *w = TRACE_NEW(t, struct wire, 1);
    *elements = trace_alloc(t, tensor_count(&shape), dtype_size(shape.dtype));
    w->weight = TRACE_NEW(t, struct weight, 1);
    *w->weight = (struct weight){.shape = shape, .bytes = *elements};
    w->transient = true;
    return w;
}

struct wire *wire_list(struct trace *t, int count, const int64_t *values)
{
    void *elements;
    struct wire *w = wire_constant(t, (lks_tensor){LKS_INT64, 1, {count}}, &elements);
    for (int i = 0; i < count; i++)
        ((int64_t *)elements)[i] = values[i];
    return w;
}

struct wire *wire_cast(struct trace *t, struct wire *w, lks_dtype dtype)
{
    return wire_int(t, NODE(t, "Cast", w), "to", dtype);
}

struct wire *wire_input(struct trace *t, const char *name, const lks_type *type)
{
    struct wire *w = TRACE_NEW(t, struct wire, 1);
    w->varies = true;
    *TRACE_PUSH(t, t->inputs, t->input_count) = (struct trace_terminal){name, *type, w};
    return w;
}
