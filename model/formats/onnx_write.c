/* Writes ModelProto and the .pb files of single values, without holding either in memory. */
#include "model/formats/onnx.h"

#include "model/file.h"
#include "model/formats/emit.h"
#include "model/formats/onnx_schema.h"
#include "model/formats/rules.h"
#include "model/integers.h"

#define CHUNK_ELEMENTS 2048
/* Small tensors stay in the model, where tools that infer shapes look for them. */
#define MIN_EXTERNAL_BYTES 1024
#define EXTERNAL_ALIGNMENT 4096

struct writer {
    struct emitter e;
    const char *location; /* of the external data, or NULL for none */
    FILE *data;           /* NULL while measuring */
    size_t data_size;
};

static void write_graph(struct writer *w, int field, const struct graph *graph);

static void write_values(FILE *out, const struct weight *weight)
{
    if (!weight->is_seeded) {
        if (weight_size(&weight->shape) > 0)
            fwrite(weight->bytes, 1, weight_size(&weight->shape), out);
        return;
    }
    uint64_t elements[CHUNK_ELEMENTS], packed[CHUNK_ELEMENTS];
    lks_tensor chunk = {weight->shape.dtype, 1, .data = elements};
    int64_t count = tensor_count(&weight->shape);
    for (int64_t first = 0; first < count && !ferror(out); first += CHUNK_ELEMENTS) {
        chunk.dims[0] = min64(count - first, CHUNK_ELEMENTS);
        weight_read(weight, first, chunk.dims[0], elements);
        weight_pack(&chunk, packed);
        fwrite(packed, 1, weight_size(&chunk), out);
    }
}

static void write_entry(struct emitter *e, const char *key, const char *value)
{
    struct open_message entry = emit_begin(e, TENSOR_EXTERNAL);
    emit_text(e, ENTRY_KEY, key);
    emit_text(e, ENTRY_VALUE, value);
    emit_end(e, entry);
}

static void write_external(struct writer *w, const struct weight *weight)
{
    size_t offset = (size_t)round_up((int64_t)w->data_size, EXTERNAL_ALIGNMENT);
    size_t size = weight_size(&weight->shape);
    char number[24];
    write_entry(&w->e, "location", w->location);
    snprintf(number, sizeof number, "%zu", offset);
    write_entry(&w->e, "offset", number);
    snprintf(number, sizeof number, "%zu", size);
    write_entry(&w->e, "length", number);
    emit_int(&w->e, TENSOR_LOCATION, LOCATION_EXTERNAL);
    if (w->data) {
        static const char padding[EXTERNAL_ALIGNMENT];
        fwrite(padding, 1, offset - w->data_size, w->data);
        write_values(w->data, weight);
    }
    w->data_size = offset + size;
}

static void write_weight_fields(struct writer *w, const struct weight *weight)
{
    for (int d = 0; d < weight->shape.rank; d++)
        emit_int(&w->e, TENSOR_DIMS, weight->shape.dims[d]);
    emit_int(&w->e, TENSOR_DTYPE, weight->shape.dtype);
    if (weight->name && weight->name[0])
        emit_text(&w->e, TENSOR_NAME, weight->name);
    if (w->location && weight_size(&weight->shape) >= MIN_EXTERNAL_BYTES) {
        write_external(w, weight);
        return;
    }
    emit_bytes_head(&w->e, TENSOR_RAW, weight_size(&weight->shape));
    if (w->e.out)
        write_values(w->e.out, weight);
}

static void write_weight(struct writer *w, int field, const struct weight *weight)
{
    struct open_message tensor = emit_begin(&w->e, field);
    write_weight_fields(w, weight);
    emit_end(&w->e, tensor);
}

static void write_dense_type(struct emitter *e, const lks_type *type)
{
    struct open_message dense = emit_begin(e, TYPE_TENSOR);
    emit_int(e, DENSE_DTYPE, type->dtype);
    if (type->rank >= 0) {
        struct open_message shape = emit_begin(e, DENSE_SHAPE);
        for (int d = 0; d < type->rank; d++) {
            struct open_message dim = emit_begin(e, SHAPE_DIM);
            if (type->dims[d] >= 0)
                emit_int(e, DIM_SIZE, type->dims[d]);
            else if (type->symbols[d])
                emit_text(e, DIM_SYMBOL, type->symbols[d]);
            emit_end(e, dim);
        }
        emit_end(e, shape);
    }
    emit_end(e, dense);
}

static void write_type(struct emitter *e, int field, const lks_type *type)
{
    struct open_message whole = emit_begin(e, field);
    if (type->optional || type->sequence) {
        lks_type item = *type;
        item.sequence = type->optional && type->sequence;
        item.optional = false;
        struct open_message container =
            emit_begin(e, type->optional ? TYPE_OPTIONAL : TYPE_SEQUENCE);
        write_type(e, CONTAINER_ITEM, &item);
        emit_end(e, container);
    } else {
        write_dense_type(e, type);
    }
    emit_end(e, whole);
}

static void write_terminals(struct emitter *e, int field, const struct terminal *terminals,
                            int count)
{
    for (int i = 0; i < count; i++) {
        const lks_type *type = &terminals[i].type;
        struct open_message terminal = emit_begin(e, field);
        emit_text(e, TERMINAL_NAME, terminals[i].name);
        if (type->dtype != LKS_UNDEFINED || type->rank >= 0 || type->sequence || type->optional)
            write_type(e, TERMINAL_TYPE, type);
        emit_end(e, terminal);
    }
}

static void write_attr(struct writer *w, const struct attr *attr)
{
    struct emitter *e = &w->e;
    int field = attribute_field(attr->kind);
    struct open_message whole = emit_begin(e, NODE_ATTRIBUTE);
    emit_text(e, ATTRIBUTE_NAME, attr->name);
    switch (attr->kind) {
    case ATTR_UNDEFINED:
        break;
    case ATTR_FLOAT:
        emit_float(e, field, attr->f);
        break;
    case ATTR_INT:
        emit_int(e, field, attr->i);
        break;
    case ATTR_STRING:
        emit_text(e, field, attr->s);
        break;
    case ATTR_TENSOR:
        write_weight(w, field, attr->tensor);
        break;
    case ATTR_GRAPH:
        write_graph(w, field, attr->graph);
        break;
    case ATTR_FLOATS:
        for (int i = 0; i < attr->count; i++)
            emit_float(e, field, attr->floats[i]);
        break;
    case ATTR_INTS:
        for (int i = 0; i < attr->count; i++)
            emit_int(e, field, attr->ints[i]);
        break;
    case ATTR_STRINGS:
        for (int i = 0; i < attr->count; i++)
            emit_text(e, field, attr->strings[i]);
        break;
    case ATTR_TYPE:
        write_type(e, field, attr->type);
        break;
    }
    emit_int(e, ATTRIBUTE_KIND, attr->kind);
    emit_end(e, whole);
}

static void write_node(struct writer *w, const struct node *node)
{
    struct emitter *e = &w->e;
    struct open_message whole = emit_begin(e, GRAPH_NODE);
    for (int i = 0; i < node->input_count; i++)
        emit_text(e, NODE_INPUT, node->inputs[i].name);
    for (int i = 0; i < node->output_count; i++)
        emit_text(e, NODE_OUTPUT, node->outputs[i].name);
    if (node->name[0])
        emit_text(e, NODE_NAME, node->name);
    emit_text(e, NODE_OP, node->op);
    for (int i = 0; i < node->attr_count; i++)
        write_attr(w, &node->attrs[i]);
    if (node->domain[0])
        emit_text(e, NODE_DOMAIN, node->domain);
    emit_end(e, whole);
}

static void write_graph(struct writer *w, int field, const struct graph *graph)
{
    struct open_message whole = emit_begin(&w->e, field);
    for (int i = 0; i < graph->node_count; i++)
        write_node(w, &graph->nodes[i]);
    emit_text(&w->e, GRAPH_NAME, graph->name && graph->name[0] ? graph->name : "graph");
    for (int i = 0; i < graph->weight_count; i++)
        write_weight(w, GRAPH_WEIGHT, &graph->weights[i]);
    write_terminals(&w->e, GRAPH_INPUT, graph->inputs, graph->input_count);
    write_terminals(&w->e, GRAPH_OUTPUT, graph->outputs, graph->output_count);
    emit_end(&w->e, whole);
}

/* The oldest that has the opset's types, so that as many readers as possible accept the file. */
static int ir_version(int opset)
{
    static const int first_opsets[] = {15, 19, 21, 23, 24, 25, 28};
    int version = 7;
    for (int i = 0; i < COUNT_OF(first_opsets); i++)
        version += opset >= first_opsets[i];
    return version;
}

static lks_status check_opsets(const lks_model *model, lks_error *err)
{
    for (int i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];
        int opset = model_opset(model, node->domain);
        if (node->opset != opset)
            return FAIL(err, LKS_UNSUPPORTED,
                        "node '%s' (%s) has opset %d and the model %d, which only JSON can hold",
                        node_label(node), node->op, node->opset, opset);
    }
    return LKS_OK;
}

/* Measures if `out` is NULL. */
static lks_status write_model(struct writer *w, const lks_model *model, FILE *out)
{
    struct emitter *e = &w->e;
    TRY(check_opsets(model, e->err));
    emit_rewind(e, out);
    w->data_size = 0;
    emit_int(e, MODEL_IR_VERSION, ir_version(model_opset(model, "")));
    emit_text(e, MODEL_PRODUCER, "lockstep");
    emit_text(e, MODEL_PRODUCER_VERSION, LKS_VERSION);
    write_graph(w, MODEL_GRAPH, &model->graph);
    for (int i = 0; i < model->opset_count; i++) {
        struct open_message opset = emit_begin(e, MODEL_OPSET);
        emit_text(e, OPSET_DOMAIN, model->opsets[i].domain);
        emit_int(e, OPSET_VERSION, model->opsets[i].version);
        emit_end(e, opset);
    }
    return e->status;
}

static lks_status write_with_data(struct writer *w, const lks_model *model, const char *path,
                                  FILE *out, lks_error *err)
{
    char data_path[PATH_MAX];
    struct output_file data;
    TRY(path_format(data_path, err, "%s.data", path));
    TRY(output_open(&data, data_path, REPLACE_EXISTING, err));
    w->location = path_name(data_path);
    lks_status status = write_model(w, model, nullptr);
    if (status == LKS_OK && w->e.stream.bytes_written > ONNX_MAX_BYTES)
        status = FAIL(err, LKS_LIMIT, "even without its weights, %s would be over 2 GB", path);
    w->data = data.stream;
    if (status == LKS_OK)
        status = write_model(w, model, out);
    /* The data must not replace an older model's unless this model is complete too. */
    if (status == LKS_OK && (fflush(out) != 0 || ferror(out)))
        status = FAIL(err, LKS_RESOURCES, "cannot write all of %s; is the disk full?", path);
    w->location = nullptr;
    return output_close(&data, status, err);
}

lks_status onnx_write_model(FILE *out, const lks_model *model, lks_error *err)
{
    struct writer w = {.e.err = err};
    lks_status status = write_model(&w, model, nullptr);
    if (status == LKS_OK)
        status = write_model(&w, model, out);
    arena_free(&w.e.arena);
    return status;
}

lks_status onnx_save_model(const lks_model *model, const char *path, size_t max_bytes,
                           lks_error *err)
{
    struct output_file file;
    struct writer w = {.e.err = err};
    TRY(output_open(&file, path, REPLACE_EXISTING, err));
    lks_status status = write_model(&w, model, nullptr);
    if (status == LKS_OK)
        status = w.e.stream.bytes_written > max_bytes
                     ? write_with_data(&w, model, path, file.stream, err)
                     : write_model(&w, model, file.stream);
    arena_free(&w.e.arena);
    return output_close(&file, status, err);
}

/* The fields of the message for `t`, which is an OptionalProto if `optional`. */
static lks_status write_value(struct writer *w, const lks_tensor *t, const char *name,
                              bool optional, bool of_sequence)
{
    struct emitter *e = &w->e;
    if (t->kind == LKS_TENSOR && !optional) {
        struct weight weight = {name};
        TRY(weight_from_tensor(t, &e->arena, &weight, e->err));
        write_weight_fields(w, &weight);
        return e->status;
    }
    of_sequence = optional && (t->kind == LKS_NONE ? of_sequence : t->kind == LKS_SEQUENCE);
    if (name && name[0])
        emit_text(e, HOLDER_NAME, name);
    emit_int(e, HOLDER_KIND, of_sequence ? HOLDS_SEQUENCE : HOLDS_TENSOR);
    const lks_tensor *items = optional ? t : t->data;
    for (int64_t i = 0; i < (optional ? t->kind != LKS_NONE : t->dims[0]); i++) {
        struct open_message item = emit_begin(e, of_sequence ? HOLDER_SEQUENCE : HOLDER_TENSOR);
        TRY(write_value(w, &items[i], nullptr, false, false));
        emit_end(e, item);
    }
    return e->status;
}

lks_status onnx_write_value(FILE *out, const lks_tensor *tensor, const char *name,
                            const lks_type *type, lks_error *err)
{
    struct writer w = {.e.err = err};
    bool optional = tensor->kind == LKS_NONE || (type && type->optional);
    bool of_sequence = type && type->sequence;
    lks_status status = write_value(&w, tensor, name, optional, of_sequence);
    if (status == LKS_OK) {
        emit_rewind(&w.e, out);
        status = write_value(&w, tensor, name, optional, of_sequence);
    }
    arena_free(&w.e.arena);
    return status;
}
