/* Operators that evaluate subgraphs. */
#include "model/limits.h"
#include "ref/frame.h"
#include "ref/real.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"
#include "ref/rules/stack.h"

#include <string.h>

static lks_status check_arity(const struct call *c, const char *name, int inputs, int outputs)
{
    const struct graph *graph = attr_of(c, name)->graph;
    REQUIRE(c, graph->input_count == inputs && graph->output_count == outputs,
            "%s has %d inputs and %d outputs, but needs %d and %d", name, graph->input_count,
            graph->output_count, inputs, outputs);
    return LKS_OK;
}

/* The outputs of then_branch if cond holds, and of else_branch otherwise. */
static lks_status branch(struct call *c)
{
    TRY(require_scalar(c, 0));
    TRY(check_arity(c, "then_branch", 0, c->out_count));
    TRY(check_arity(c, "else_branch", 0, c->out_count));
    const char *taken = tensor_int(c->in[0], 0) ? "then_branch" : "else_branch";
    return frame_run_graph(c->frame, attr_of(c, taken)->graph, nullptr, c->out, c->err);
}

/*
 * A subgraph that is evaluated again and again. Its first `carried` outputs become its next inputs,
 * from `first_carried` on, and the rest are stacked.
 */
struct body {
    const struct graph *graph;
    lks_tensor *in, *out;
    struct stack *stacks; /* by output */
    int first_carried, carried;
};

/* A row's `detail`: what it does with its body. */
struct repeater {
    lks_status (*repeat)(struct call *c, struct body *body);
};

static lks_status with_body(struct call *c)
{
    const struct graph *graph = attr_of(c, "body")->graph;
    struct body body = {graph};
    TRY(SCRATCH(c, body.in, graph->input_count));
    TRY(SCRATCH(c, body.out, graph->output_count));
    TRY(SCRATCH(c, body.stacks, graph->output_count));
    lks_status status = ((const struct repeater *)c->op->detail)->repeat(c, &body);
    tensors_free(body.in, graph->input_count);
    tensors_free(body.out, graph->output_count);
    for (int i = 0; i < graph->output_count; i++)
        lks_tensor_free(&body.stacks[i].store);
    return status;
}

static lks_status check_steps(const struct call *c, int64_t steps)
{
    if (steps > MAX_LOOP_STEPS - c->frame->loop_steps)
        return FAIL(c->err, LKS_LIMIT, "the run is over the limit of %d loop steps",
                    MAX_LOOP_STEPS);
    return LKS_OK;
}

static lks_status count_step(const struct call *c)
{
    TRY(check_steps(c, 1));
    c->frame->loop_steps++;
    return call_poll(c);
}

/* Uses up the body's inputs, and sets its outputs. */
static lks_status evaluate(const struct call *c, struct body *body)
{
    TRY(count_step(c));
    TRY(frame_run_graph(c->frame, body->graph, body->in, body->out, c->err));
    tensors_free(body->in, body->graph->input_count);
    return LKS_OK;
}

static lks_tensor take(lks_tensor *t)
{
    lks_tensor taken = *t;
    *t = (lks_tensor){0};
    return taken;
}

static lks_status step(const struct call *c, struct body *body)
{
    TRY(evaluate(c, body));
    for (int i = 0; i < body->carried; i++)
        body->in[body->first_carried + i] = take(&body->out[i]);
    for (int i = body->carried; i < body->graph->output_count; i++)
        TRY(stack_push(c, &body->stacks[i], &body->out[i]));
    tensors_free(body->out, body->graph->output_count);
    return LKS_OK;
}

static lks_status join(const struct call *c, struct body *body, int output, int64_t axis,
                       bool reverse, lks_tensor *result)
{
    stack_settle(&body->stacks[output], &body->graph->outputs[output].type);
    return stack_join(c, &body->stacks[output], axis, reverse, result);
}

/* Gives the body a number: a scalar, or a list of one if that is what it declares. */
static lks_status pass_number(const struct call *c, struct body *body, int input, lks_dtype dtype,
                              int64_t value)
{
    lks_tensor *t = &body->in[input];
    lks_tensor_free(t);
    *t = tensor_of(dtype, body->graph->inputs[input].type.rank == 1, (int64_t[]){1});
    TRY(tensor_allocate(t, c->frame->memory, c->err));
    tensor_set_int(t, 0, value);
    return LKS_OK;
}

static lks_status read_condition(const struct call *c, const lks_tensor *t, bool *condition)
{
    REQUIRE(c, t->kind == LKS_TENSOR && t->dtype == LKS_BOOL && tensor_count(t) == 1,
            "the condition must be one bool, but is %s", tensor_text(t).text);
    *condition = tensor_int(t, 0) != 0;
    return LKS_OK;
}

/* Whether a condition that holds must go on holding: the body hands it back, or a constant. */
static bool never_fails(const struct call *c, const struct graph *body)
{
    const struct value *values = c->frame->program->model->values;
    int value = body->outputs[0].value;
    while (values[value].producer && strcmp(values[value].producer->op, "Identity") == 0)
        value = values[value].producer->inputs[0].value;
    const struct node *maker = values[value].producer;
    const struct weight *constant = values[value].weight;
    if (maker && strcmp(maker->op, "Constant") == 0 && maker->attr_count == 1 &&
        maker->attrs[0].kind == ATTR_TENSOR)
        constant = maker->attrs[0].tensor;
    uint8_t holds = value == body->inputs[1].value;
    if (constant && constant->shape.dtype == LKS_BOOL && tensor_count(&constant->shape) == 1)
        weight_read(constant, 0, 1, &holds);
    return holds;
}

/* for (i = 0; i < M && cond; i++) cond, v, scan[i] = body(i, cond, v); an absent test is true. */
static lks_status loop(struct call *c, struct body *body)
{
    int states = (int)max64(c->in_count - 2, 0);
    REQUIRE(c, c->out_count >= states, "there are fewer outputs than the %d carried values",
            states);
    TRY(check_arity(c, "body", 2 + states, 1 + c->out_count));
    TRY(require_scalar(c, 0));
    body->first_carried = 1;
    body->carried = 1 + states;
    for (int i = 2; i < c->in_count; i++) {
        REQUIRE(c, c->in[i], "carried value %d has no initial value", i - 2);
        body->in[i] = tensor_share(c->in[i]);
    }

    int64_t trips = c->in[0] ? tensor_int(c->in[0], 0) : INT64_MAX;
    bool condition = true;
    if (c->in[1])
        TRY(read_condition(c, c->in[1], &condition));
    if (!c->in[1] || (condition && never_fails(c, body->graph)))
        TRY(check_steps(c, trips));
    for (int64_t i = 0; i < trips && (condition || !c->in[1]); i++) {
        TRY(pass_number(c, body, 0, LKS_INT64, i));
        TRY(pass_number(c, body, 1, LKS_BOOL, condition));
        TRY(step(c, body));
        TRY(read_condition(c, &body->in[1], &condition));
    }

    for (int i = 0; i < states; i++)
        c->out[i] = take(&body->in[2 + i]);
    for (int i = states; i < c->out_count; i++)
        TRY(join(c, body, 1 + i, 0, false, &c->out[i]));
    return LKS_OK;
}

/* Of Scan's `count` operands, the last num_scan_inputs are scanned, and the others are carried. */
static lks_status divide_operands(const struct call *c, struct body *body, int count)
{
    int64_t scanned = attr_of(c, "num_scan_inputs")->i;
    REQUIRE(c, scanned >= 1 && scanned <= count,
            "num_scan_inputs is %lld, but must be from 1 to %d", (long long)scanned, count);
    body->carried = count - (int)scanned;
    REQUIRE(c, c->out_count >= body->carried, "there are fewer outputs than the %d state variables",
            body->carried);
    return check_arity(c, "body", count, c->out_count);
}

/* Entry i of a list of `count` axes or directions, which is all zeros if not given. */
static lks_status scan_setting(const struct call *c, const char *name, int count, int i,
                               int64_t *value)
{
    struct int_list list;
    TRY(int_list_of(c, name, &list));
    if (list.given)
        TRY(int_list_expect(c, &list, count));
    *value = list.given ? int_list_at(&list, i) : 0;
    return LKS_OK;
}

static lks_status scan_direction(const struct call *c, const char *name, int count, int i,
                                 bool *reverse)
{
    int64_t direction;
    TRY(scan_setting(c, name, count, i, &direction));
    REQUIRE(c, direction == 0 || direction == 1, "%s has %lld, which is neither 0 nor 1", name,
            (long long)direction);
    *reverse = direction == 1;
    return LKS_OK;
}

struct scanned {
    lks_tensor x; /* borrowed */
    int axis;
    bool reverse;
};

/* With no step to show them, the shapes of the scan outputs' items follow from the inputs'. */
static void shape_items(const struct call *c, struct body *body, const struct scanned *inputs)
{
    for (int i = body->carried; i < body->graph->input_count; i++) {
        const struct scanned *s = &inputs[i - body->carried];
        body->in[i] = tensor_like(&s->x, s->x.dtype);
        remove_axis(&body->in[i], s->axis);
    }
    frame_shape_graph(c->frame, body->graph, body->in, body->out);
    for (int i = body->carried; i < body->graph->output_count; i++)
        if (body->stacks[i].count == 0)
            body->stacks[i].item = body->out[i];
}

/* for (t = 0; t < length; t++) state, y[t] = body(state, x[t]). */
static lks_status scan_steps(const struct call *c, struct body *body, const struct scanned *inputs,
                             int64_t length)
{
    TRY(check_steps(c, length));
    if (length == 0)
        shape_items(c, body, inputs);
    for (int64_t t = 0; t < length; t++) {
        for (int i = body->carried; i < body->graph->input_count; i++) {
            const struct scanned *s = &inputs[i - body->carried];
            TRY(cut_along(c, &s->x, s->axis, s->reverse ? length - 1 - t : t, 1, &body->in[i]));
            remove_axis(&body->in[i], s->axis);
        }
        TRY(step(c, body));
    }
    return LKS_OK;
}

static lks_status scan(struct call *c, struct body *body)
{
    TRY(divide_operands(c, body, c->in_count));
    int states = body->carried, scans = c->in_count - states, results = c->out_count - states;
    struct scanned *inputs;
    TRY(SCRATCH(c, inputs, scans));
    int64_t axis, length = 0;
    for (int i = 0; i < scans; i++) {
        struct scanned *s = &inputs[i];
        s->x = *c->in[states + i];
        TRY(scan_setting(c, "scan_input_axes", scans, i, &axis));
        TRY(resolve_axis(c, axis, s->x.rank, &s->axis));
        TRY(scan_direction(c, "scan_input_directions", scans, i, &s->reverse));
        REQUIRE(c, i == 0 || s->x.dims[s->axis] == length, "scan inputs have lengths %lld and %lld",
                (long long)length, (long long)s->x.dims[s->axis]);
        length = s->x.dims[s->axis];
    }

    for (int i = 0; i < states; i++)
        body->in[i] = tensor_share(c->in[i]);
    TRY(scan_steps(c, body, inputs, length));

    for (int i = 0; i < states; i++)
        c->out[i] = take(&body->in[i]);
    for (int i = 0; i < results; i++) {
        bool reverse;
        TRY(scan_setting(c, "scan_output_axes", results, i, &axis));
        TRY(scan_direction(c, "scan_output_directions", results, i, &reverse));
        TRY(join(c, body, states + i, axis, reverse, &c->out[states + i]));
    }
    return LKS_OK;
}

/* In opset 8, every operand has a batch axis first, and each scanned one has its steps second. */
struct batch {
    const lks_tensor *lengths, *const *operands;
    int64_t size, steps;
};

static int64_t sample_length(const struct batch *batch, int64_t sample)
{
    return batch->lengths ? tensor_int(batch->lengths, sample) : batch->steps;
}

static lks_status read_batch(const struct call *c, const struct body *body, struct batch *batch)
{
    const lks_tensor *first = c->in[1 + body->carried];
    *batch = (struct batch){c->in[0], c->in + 1, first->dims[0], first->dims[1]};
    for (int i = 0; i < c->in_count - 1; i++) {
        const lks_tensor *x = batch->operands[i];
        bool steps_fit = i < body->carried || (x->rank >= 2 && x->dims[1] == batch->steps);
        REQUIRE(c, x->rank >= 1 && x->dims[0] == batch->size && steps_fit,
                "%s does not have the batch and sequence axes of %s", tensor_text(x).text,
                tensor_text(first).text);
    }
    REQUIRE(c, !batch->lengths || tensor_count(batch->lengths) == batch->size,
            "sequence_lens does not give one length per sample");
    return LKS_OK;
}

/* Stacks the sample's scan outputs after those of earlier ones, and its final states too. */
static lks_status scan_sample(const struct call *c, struct body *body, const struct batch *batch,
                              int64_t sample, struct scanned *inputs)
{
    int states = body->carried, scans = body->graph->input_count - states;
    int64_t length = sample_length(batch, sample);
    REQUIRE(c, length >= 0 && length <= batch->steps, "sequence length %lld is not from 0 to %lld",
            (long long)length, (long long)batch->steps);
    if (length == 0)
        TRY(count_step(c));
    for (int i = 0; i < scans; i++) {
        inputs[i].x = *batch->operands[states + i];
        remove_axis(&inputs[i].x, 0);
        inputs[i].x.data = tensor_at(&inputs[i].x, sample * tensor_count(&inputs[i].x));
        TRY(scan_direction(c, "directions", scans, i, &inputs[i].reverse));
    }
    for (int i = 0; i < states; i++) {
        TRY(cut_along(c, batch->operands[i], 0, sample, 1, &body->in[i]));
        remove_axis(&body->in[i], 0);
    }
    TRY(scan_steps(c, body, inputs, length));
    for (int i = 0; i < states; i++)
        TRY(stack_push(c, &body->stacks[i], &body->in[i]));
    tensors_free(body->in, states);
    return LKS_OK;
}

/* y[b, t] = what sample b gave at step t, or zeros if it had ended. */
static lks_status spread_steps(const struct call *c, const struct batch *batch,
                               const struct stack *stack, lks_tensor *y)
{
    TRY(insert_axis(c, &stack->item, 0, batch->steps, y));
    TRY(insert_axis(c, y, 0, batch->size, y));
    TRY(tensor_allocate(y, c->frame->memory, c->err));
    fill_run(y, 0, tensor_count(y), nullptr);
    int64_t size = tensor_count(&stack->item);
    for (int64_t b = 0, done = 0; b < batch->size; done += sample_length(batch, b++))
        copy_run(y, b * batch->steps * size, &stack->store, done * size,
                 sample_length(batch, b) * size);
    return LKS_OK;
}

static lks_status scan_batch(struct call *c, struct body *body)
{
    struct batch batch;
    struct scanned *inputs;
    TRY(divide_operands(c, body, c->in_count - 1));
    TRY(read_batch(c, body, &batch));
    TRY(SCRATCH(c, inputs, c->in_count));
    for (int64_t b = 0; b < batch.size; b++)
        TRY(scan_sample(c, body, &batch, b, inputs));
    for (int i = 0; i < body->carried; i++)
        TRY(join(c, body, i, 0, false, &c->out[i]));
    for (int i = body->carried; i < c->out_count; i++) {
        stack_settle(&body->stacks[i], &body->graph->outputs[i].type);
        TRY(spread_steps(c, &batch, &body->stacks[i], &c->out[i]));
    }
    return LKS_OK;
}

/* Moves the body's outputs to position n of the node's, which the first of them creates. */
static lks_status collect_items(struct call *c, struct body *body, int64_t n)
{
    for (int i = 0; i < c->out_count; i++) {
        lks_tensor *item = &body->out[i], *y = &c->out[i];
        if (n == 0)
            y->dtype = item->dtype;
        REQUIRE(c, item->kind == LKS_TENSOR && item->dtype == y->dtype,
                "%s cannot join a sequence of %s", tensor_text(item).text,
                lks_dtype_name(y->dtype));
        ((lks_tensor *)y->data)[n] = take(item);
    }
    return LKS_OK;
}

/* y[n] = body(x[n], ...), where an input that is a tensor is passed whole every time. */
static lks_status sequence_map(struct call *c, struct body *body)
{
    int64_t length = c->in[0]->dims[0];
    TRY(check_arity(c, "body", c->in_count, c->out_count));
    for (int i = 1; i < c->in_count; i++) {
        const lks_tensor *x = c->in[i];
        REQUIRE(c,
                x && (x->kind == LKS_TENSOR || (x->kind == LKS_SEQUENCE && x->dims[0] == length)),
                "input %d must be a tensor, or a sequence of %lld", i, (long long)length);
    }
    for (int i = 0; i < c->out_count; i++) {
        stack_settle(&body->stacks[i], &body->graph->outputs[i].type);
        c->out[i] = (lks_tensor){body->stacks[i].item.dtype, 1, {length}, .kind = LKS_SEQUENCE};
        TRY(tensor_allocate(&c->out[i], c->frame->memory, c->err));
    }
    for (int64_t n = 0; n < length; n++) {
        for (int i = 0; i < c->in_count; i++) {
            const lks_tensor *x = c->in[i];
            body->in[i] = tensor_share(x->kind == LKS_SEQUENCE ? (lks_tensor *)x->data + n : x);
        }
        TRY(evaluate(c, body));
        TRY(collect_items(c, body, n));
    }
    return LKS_OK;
}

#define BODY ATTR("body", ATTR_GRAPH), .required = true
#define REPEAT(repeat)                                                                             \
    .outputs = -1, .run = with_body, .opaque = true, .detail = &(const struct repeater)            \
    {                                                                                              \
        repeat                                                                                     \
    }

OP_TABLE(control) = {
    {"If", .since = 1, .inputs = {{"cond", BOOLS}}, .outputs = -1,
     .attrs = {{ATTR("then_branch", ATTR_GRAPH), .required = true},
               {ATTR("else_branch", ATTR_GRAPH), .required = true}},
     .run = branch, .opaque = true},
    {"Loop", .since = 1,
     .inputs = {{"M", INDICES, OPTIONAL},
                {"cond", BOOLS, OPTIONAL},
                {"v_initial", ANY_TYPE, ANY_KIND | VARIADIC | OPTIONAL}},
     .attrs = {{BODY}}, REPEAT(loop)},
    {"Scan", .since = 8,
     .inputs = {{"sequence_lens", INDICES, OPTIONAL},
                {"initial_state_and_scan_inputs", ANY_TYPE, VARIADIC}},
     .attrs = {{BODY},
               {ATTR("num_scan_inputs", ATTR_INT), .required = true},
               {ATTR("directions", ATTR_INTS)}},
     REPEAT(scan_batch)},
    {"Scan", .since = 9, .inputs = {{"initial_state_and_scan_inputs", ANY_TYPE, VARIADIC}},
     .attrs = {{BODY},
               {ATTR("num_scan_inputs", ATTR_INT), .required = true},
               {ATTR("scan_input_axes", ATTR_INTS)},
               {ATTR("scan_input_directions", ATTR_INTS)},
               {ATTR("scan_output_axes", ATTR_INTS)},
               {ATTR("scan_output_directions", ATTR_INTS)}},
     REPEAT(scan)},
    {"SequenceMap", .since = 17,
     .inputs = {{"input_sequence", ANY_TYPE, SEQUENCE},
                {"additional_inputs", ANY_TYPE, ANY_KIND | VARIADIC | OPTIONAL}},
     .attrs = {{BODY}}, REPEAT(sequence_map)},
    {0},
};
