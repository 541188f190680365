/* LSTM and GRU layers. A row's variant is its number of gates. */
#include "model/pytorch/aten.h"

enum { INPUT, STATES, PARAMETERS, HAS_BIASES, LAYERS, DROPOUT, TRAINING, BOTH_WAYS, BATCH_FIRST };
enum { GRU_GATES = 3, LSTM_GATES = 4 };

struct stack {
    struct aten_call *c;
    struct tensor **parameters;
    int per_direction, directions;
    struct ivalue *width;
};

/* One kind of parameter of a layer, for all directions, with the gates in ONNX's order. */
static struct tensor *packed(const struct stack *s, int layer, int kind)
{
    static const int lstm_order[] = {0, 3, 1, 2}, gru_order[] = {1, 0, 2};
    struct trace *t = s->c->t;
    int gates = s->c->row->variant;
    struct tensor *ways[2], *blocks[LSTM_GATES];
    for (int way = 0; way < s->directions; way++) {
        struct tensor *x = s->parameters[(layer * s->directions + way) * s->per_direction + kind];
        for (int g = 0; g < gates; g++) {
            int from = gates == LSTM_GATES ? lstm_order[g] : gru_order[g];
            blocks[g] = alg_slice(t, x,
                                  (struct stretch){axis_within(t, 0, x->sizes.rank),
                                                   number_with(t, NUM_MUL, s->width, from),
                                                   number_with(t, NUM_MUL, s->width, from + 1), 1});
        }
        ways[way] = alg_unsqueeze(t, alg_concat(t, gates, blocks, 0), 0);
    }
    return alg_concat(t, s->directions, ways, 0);
}

/* Replaces each of the layer's states by its last value, and gives the layer's output. */
static struct tensor *run_layer(const struct stack *s, int layer, struct tensor *x,
                                struct tensor **states)
{
    struct trace *t = s->c->t;
    bool is_lstm = s->c->row->variant == LSTM_GATES;
    struct tensor *weights = packed(s, layer, 0), *biases = nullptr;
    number_expect(t, x->sizes.dims[2], weights->sizes.dims[weights->sizes.rank - 1]);
    if (s->per_direction == 4)
        biases = alg_concat(t, 2, (struct tensor *[]){packed(s, layer, 2), packed(s, layer, 3)}, 1);
    struct wire *w =
        NODE(t, is_lstm ? "LSTM" : "GRU", wire_of(t, x), weights->wire, packed(s, layer, 1)->wire,
             wire_of(t, biases), nullptr, states[0]->wire, is_lstm ? states[1]->wire : nullptr);
    wire_int(t, w, "hidden_size", number_settle(t, s->width));
    wire_text(t, w, "direction", s->directions == 2 ? "bidirectional" : "forward");
    if (!is_lstm)
        wire_int(t, w, "linear_before_reset", 1);
    for (int i = 0; i <= is_lstm; i++)
        states[i] = traced_like(t, wire_sibling(t, w), states[i]);
    struct ivalue *length = x->sizes.dims[0], *batch = x->sizes.dims[1];
    struct sizes apart = {4, {length, ivalue_int(t, s->directions), batch, s->width}};
    struct sizes sizes = {3, {length, batch, number_with(t, NUM_MUL, s->width, s->directions)}};
    return alg_reshape(t, alg_swap(t, traced(t, w, x->dtype, &apart), 1, 2), &sizes);
}

static struct ivalue *recur(struct aten_call *c)
{
    struct trace *t = c->t;
    int count, wanted = c->row->results - 1, state_count = 1;
    struct tensor *x = arg_tensor(c, INPUT);
    struct tensor **states = wanted == 2 ? arg_tensors(c, STATES, &state_count)
                                         : (struct tensor *[]){arg_tensor(c, STATES)};
    struct stack s = {c, arg_tensors(c, PARAMETERS, &count), arg_bool(c, HAS_BIASES) ? 4 : 2,
                      arg_bool(c, BOTH_WAYS) ? 2 : 1};
    int layers = count / (s.per_direction * s.directions);
    if (arg_bool(c, TRAINING) && arg_float(c, DROPOUT) != 0)
        refuse_training(t);
    if (count % (s.per_direction * s.directions) || layers != arg_int(c, LAYERS))
        REFUSE(t, LKS_UNSUPPORTED, "projections are not supported");
    if (state_count != wanted || x->sizes.rank != 3 || states[0]->sizes.rank != 3 ||
        states[wanted - 1]->sizes.rank != 3)
        REFUSE(t, LKS_INVALID, "its input and states must have rank 3");
    s.width = states[0]->sizes.dims[2];
    t->dense_operands = false;
    x = alg_swap(t, x, 0, arg_bool(c, BATCH_FIRST));
    struct tensor **lasts = TRACE_NEW(t, struct tensor *, 2 * layers), *results[3];
    for (int layer = 0; layer < layers; layer++) {
        struct stretch own = {0, ivalue_int(t, layer * s.directions),
                              ivalue_int(t, (layer + 1) * s.directions), 1};
        struct tensor *now[] = {alg_slice(t, states[0], own),
                                alg_slice(t, states[wanted - 1], own)};
        x = run_layer(&s, layer, x, now);
        lasts[layer] = now[0];
        lasts[layers + layer] = now[1];
    }
    results[0] = alg_swap(t, x, 0, arg_bool(c, BATCH_FIRST));
    for (int i = 0; i < 2; i++)
        results[1 + i] = alg_concat(t, layers, lasts + i * layers, 0);
    return tuple_of(t, c->row->results, results);
}

#define STACKED "input hx params has_biases num_layers dropout train bidirectional batch_first"

const struct aten aten_recurrent[] = {
    {"lstm.input", STACKED, nullptr, nullptr, LSTM_GATES, recur, 3},
    {"gru.input", STACKED, nullptr, nullptr, GRU_GATES, recur, 2},
    {0},
};
