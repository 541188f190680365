/* Attention whose scores and weights each pass through a subgraph. */
#include "ref/frame.h"
#include "ref/ops/contraction.h"
#include "ref/rules/heads.h"
#include "ref/rules/operands.h"
#include "ref/softmax.h"

struct operands {
    struct heads q, k, v;
};

static lks_status read_operands(const struct call *c, struct operands *o)
{
    struct heads *heads[] = {&o->q, &o->k, &o->v};
    for (int i = 0; i < COUNT_OF(heads); i++) {
        REQUIRE(c, c->in[i]->rank == 4, "%s must have 4 axes, but is %s", c->op->inputs[i].name,
                tensor_text(c->in[i]).text);
        TRY(heads_of(c, c->in[i], nullptr, heads[i]));
    }
    return heads_agree(c, &o->q, &o->k, &o->v);
}

static lks_status flex_attention_shape(struct call *c)
{
    struct operands o;
    TRY(read_operands(c, &o));
    return heads_resized(c, &o.q, o.v.size, &c->out[0]);
}

/* t = graph(t), if the node has that subgraph. It sees `t` in the type softmax_precision. */
static lks_status modify(const struct call *c, const char *name, const lks_tensor *t)
{
    const struct graph *graph = attr_of(c, name)->graph;
    if (!graph)
        return LKS_OK;
    REQUIRE(c, graph->input_count == 1 && graph->output_count == 1,
            "%s must have one input and one output", name);
    lks_dtype dtype;
    lks_tensor given, result;
    TRY(attr_dtype(c, "softmax_precision", FLOATS, REAL_DTYPE, &dtype));
    TRY(as_dtype(c, t, dtype, &given));
    TRY(frame_run_graph(c->frame, graph, &given, &result, c->err));
    lks_status status = LKS_OK;
    if (result.kind == LKS_TENSOR && result.dtype == dtype && tensor_same_shape(&result, t))
        tensor_convert(&result, t);
    else
        status = FAIL(c->err, LKS_INVALID, "%s turns %s into %s", name, tensor_text(&given).text,
                      tensor_text(&result).text);
    lks_tensor_free(&result);
    return status;
}

/* Y = prob_mod(softmax(score_mod(scale * (Q K')))) V. */
static lks_status flex_attention(struct call *c)
{
    struct operands o;
    TRY(read_operands(c, &o));
    int64_t batch = o.q.batch, heads = o.q.heads, group = heads / o.k.heads;
    lks_tensor shape = {REAL_DTYPE, 4, {batch, heads, o.q.length, o.k.length}}, scores;
    TRY(tensor_validate(&shape, c->err));
    TRY(scratch_like(c, &shape, REAL_DTYPE, &scores));
    struct heads s = {&scores, batch, heads, o.q.length, o.k.length};
    struct heads y = {&c->out[0], batch, heads, o.q.length, o.v.size};
    const struct attr *given = attr_of(c, "scale");
    real scale = given->given ? given->f : (real)heads_default_scale(&o.q), *all = scores.data;
    int64_t count = tensor_count(&scores);

    for (int64_t b = 0; b < batch; b++)
        for (int64_t h = 0; h < heads; h++)
            TRY(multiply(c, head_matrix(&o.q, b, h),
                         matrix_transposed(head_matrix(&o.k, b, h / group)),
                         head_matrix(&s, b, h)));
    for (int64_t i = 0; i < count; i++)
        all[i] *= scale;
    TRY(modify(c, "score_mod", &scores));
    for (int64_t row = 0; row < count; row += s.size)
        softmax_row(all + row, all + row, s.size);
    TRY(modify(c, "prob_mod", &scores));
    for (int64_t b = 0; b < batch; b++)
        for (int64_t h = 0; h < heads; h++)
            TRY(multiply(c, head_matrix(&s, b, h), head_matrix(&o.v, b, h / group),
                         head_matrix(&y, b, h)));
    return LKS_OK;
}

OP_TABLE(flex_attention) = {
    {"FlexAttention", "ai.onnx.preview", .since = 1,
     .inputs = {{"Q", FLOATS}, {"K", FLOATS, SAME_TYPE}, {"V", FLOATS, SAME_TYPE}},
     .attrs = {{ATTR("scale", ATTR_FLOAT)},
               {ATTR("score_mod", ATTR_GRAPH)},
               {ATTR("prob_mod", ATTR_GRAPH)},
               {ATTR("softmax_precision", ATTR_INT)}},
     .shape = flex_attention_shape, .run = flex_attention},
    {0},
};
