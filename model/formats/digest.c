#include "model/formats/digest.h"

#include "model/integers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The state is on the stack, so its layout must be that of the code that runs. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define CHUNK_ELEMENTS 2048

static void add_int(XXH3_state_t *state, int64_t value)
{
    XXH3_128bits_update(state, &value, sizeof value);
}

static void add_text(XXH3_state_t *state, const char *text)
{
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

static void start(XXH3_state_t *state)
{
    XXH3_INITSTATE(state);
    XXH3_128bits_reset(state);
}

static struct digest finish(const XXH3_state_t *state)
{
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    struct digest digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
             (uint64_t)hash.low64);
    return digest;
}

/* Every NaN becomes the pattern of all ones, which is a NaN in each type that has several. */
static void unify_nans(lks_dtype dtype, void *elements, int64_t count)
{
    const struct dtype_traits *traits = dtype_traits(dtype);
    if (dtype == LKS_FLOAT32) {
        uint32_t *bits = elements;
        for (int64_t i = 0; i < count; i++)
            bits[i] |= (bits[i] & 0x7fffffff) > 0x7f800000 ? UINT32_MAX : 0;
    } else if (traits->has_nan && !traits->unsigned_zero) {
        for (char *element = elements; count > 0; count--, element += traits->size)
            if (isnan(element_double(dtype, element)))
                memset(element, 0xff, (size_t)traits->size);
    }
}

static void add_shape(XXH3_state_t *state, const lks_tensor *t)
{
    add_int(state, t->kind);
    add_int(state, t->dtype);
    add_int(state, t->rank);
    for (int d = 0; d < t->rank; d++)
        add_int(state, t->dims[d]);
}

/* The elements are those of `weight` or, if that is NULL, of `t`. */
static void add_elements(XXH3_state_t *state, const lks_tensor *t, const struct weight *weight)
{
    union {
        uint64_t wide[CHUNK_ELEMENTS];
        uint32_t single[CHUNK_ELEMENTS];
        float real[CHUNK_ELEMENTS];
    } chunk;
    size_t size = dtype_size(t->dtype);
    for (int64_t first = 0, total = size ? tensor_count(t) : 0; first < total;) {
        int64_t count = min64(total - first, CHUNK_ELEMENTS);
        if (weight)
            weight_read(weight, first, count, &chunk);
        else
            memcpy(&chunk, tensor_at(t, first), (size_t)count * size);
        unify_nans(t->dtype, &chunk, count);
        XXH3_128bits_update(state, &chunk, (size_t)count * size);
        first += count;
    }
}

static void add_tensor(XXH3_state_t *state, const lks_tensor *t)
{
    if (t->kind == LKS_TENSOR) {
        add_shape(state, t);
        add_elements(state, t, nullptr);
        return;
    }
    /* An empty optional or sequence has no type in a file, so only the items' types count. */
    int64_t count = t->kind == LKS_SEQUENCE ? t->dims[0] : 0;
    add_int(state, t->kind);
    add_int(state, count);
    for (int64_t i = 0; i < count; i++)
        add_tensor(state, (const lks_tensor *)t->data + i);
}

static void add_weight(XXH3_state_t *state, const struct weight *weight)
{
    add_shape(state, &weight->shape);
    add_elements(state, &weight->shape, weight);
}

struct digest tensors_digest(const lks_tensor *tensors, int count)
{
    XXH3_state_t state;
    start(&state);
    for (int i = 0; i < count; i++)
        add_tensor(&state, &tensors[i]);
    return finish(&state);
}

struct digest tensor_digest(const lks_tensor *t)
{
    return tensors_digest(t, 1);
}

struct digest weight_digest(const struct weight *weight)
{
    XXH3_state_t state;
    start(&state);
    add_weight(&state, weight);
    return finish(&state);
}

static void add_type(XXH3_state_t *state, const lks_type *type)
{
    add_int(state, type->dtype);
    add_int(state, type->sequence + 2 * type->optional);
    add_int(state, type->rank);
    for (int d = 0; d < type->rank; d++)
        add_int(state, type->dims[d]);
}

static void add_floats(XXH3_state_t *state, const float *values, int count)
{
    lks_tensor t = {LKS_FLOAT32, 1, {count}, (void *)values};
    add_tensor(state, &t);
}

static void add_graph(XXH3_state_t *state, const struct graph *graph, bool is_main);

static void add_attr(XXH3_state_t *state, const struct attr *attr)
{
    add_text(state, attr->name);
    add_int(state, attr->kind);
    switch (attr->kind) {
    case ATTR_UNDEFINED:
        break;
    case ATTR_FLOAT:
        add_floats(state, &attr->f, 1);
        break;
    case ATTR_INT:
        add_int(state, attr->i);
        break;
    case ATTR_STRING:
        add_text(state, attr->s);
        break;
    case ATTR_TENSOR:
        add_weight(state, attr->tensor);
        break;
    case ATTR_GRAPH:
        add_graph(state, attr->graph, false);
        break;
    case ATTR_FLOATS:
        add_floats(state, attr->floats, attr->count);
        break;
    case ATTR_INTS:
        add_tensor(state, &(lks_tensor){LKS_INT64, 1, {attr->count}, (void *)attr->ints});
        break;
    case ATTR_STRINGS:
        add_int(state, attr->count);
        for (int i = 0; i < attr->count; i++)
            add_text(state, attr->strings[i]);
        break;
    case ATTR_TYPE:
        add_type(state, attr->type);
        break;
    }
}

/* Items whose order means nothing are hashed apart, and their hashes are summed. */
static void accumulate(XXH128_hash_t *sum, const XXH3_state_t *item)
{
    XXH128_hash_t hash = XXH3_128bits_digest(item);
    sum->low64 += hash.low64;
    sum->high64 += hash.high64;
}

static void add_sum(XXH3_state_t *state, XXH128_hash_t sum)
{
    add_int(state, (int64_t)sum.low64);
    add_int(state, (int64_t)sum.high64);
}

static void add_ports(XXH3_state_t *state, const struct port *ports, int count)
{
    add_int(state, count);
    for (int i = 0; i < count; i++)
        add_text(state, ports[i].name);
}

static void add_node(XXH3_state_t *state, const struct node *node)
{
    add_text(state, node->domain);
    add_text(state, node->op);
    add_int(state, node->opset);
    add_ports(state, node->inputs, node->input_count);
    add_ports(state, node->outputs, node->output_count);
    XXH128_hash_t attrs = {0};
    for (int i = 0; i < node->attr_count; i++) {
        XXH3_state_t item;
        start(&item);
        add_attr(&item, &node->attrs[i]);
        accumulate(&attrs, &item);
    }
    add_sum(state, attrs);
}

static void add_graph(XXH3_state_t *state, const struct graph *graph, bool is_main)
{
    add_int(state, graph->input_count);
    for (int i = 0; i < graph->input_count; i++) {
        add_text(state, graph->inputs[i].name);
        if (is_main)
            add_type(state, &graph->inputs[i].type);
    }
    add_int(state, graph->output_count);
    for (int i = 0; i < graph->output_count; i++)
        add_text(state, graph->outputs[i].name);

    XXH3_state_t item;
    XXH128_hash_t weights = {0}, nodes = {0};
    for (int i = 0; i < graph->weight_count; i++) {
        start(&item);
        add_text(&item, graph->weights[i].name);
        add_weight(&item, &graph->weights[i]);
        accumulate(&weights, &item);
    }
    for (int i = 0; i < graph->node_count; i++) {
        start(&item);
        add_node(&item, &graph->nodes[i]);
        accumulate(&nodes, &item);
    }
    add_sum(state, weights);
    add_sum(state, nodes);
}

struct digest model_digest(const lks_model *model)
{
    XXH3_state_t state;
    start(&state);
    add_graph(&state, &model->graph, true);
    return finish(&state);
}
