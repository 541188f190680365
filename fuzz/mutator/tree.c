#include "fuzz/mutator/tree.h"

#include "model/formats/onnx_schema.h"

#include <pb_encode.h>

#define MAX_DEPTH 200
#define MAX_TWIGS 200000

static const uint8_t roles[ROLE_COUNT][FIELD_NUMBERS] = {
    [ROLE_MODEL] = {[MODEL_IR_VERSION] = ROLE_SMALL,
                    [MODEL_GRAPH] = ROLE_GRAPH,
                    [MODEL_OPSET] = ROLE_OPSET,
                    [MODEL_FUNCTION] = ROLE_FUNCTION},
    [ROLE_OPSET] = {[OPSET_DOMAIN] = ROLE_WORD, [OPSET_VERSION] = ROLE_SMALL},
    [ROLE_FUNCTION] = {[FUNCTION_NAME] = ROLE_OP,
                       [FUNCTION_INPUT] = ROLE_EDGE,
                       [FUNCTION_OUTPUT] = ROLE_EDGE,
                       [FUNCTION_NODE] = ROLE_NODE,
                       [FUNCTION_OPSET] = ROLE_OPSET,
                       [FUNCTION_DOMAIN] = ROLE_WORD,
                       [FUNCTION_DEFAULT] = ROLE_ATTRIBUTE},
    [ROLE_GRAPH] = {[GRAPH_NODE] = ROLE_NODE,
                    [GRAPH_WEIGHT] = ROLE_TENSOR,
                    [GRAPH_INPUT] = ROLE_TERMINAL,
                    [GRAPH_OUTPUT] = ROLE_TERMINAL,
                    [GRAPH_SPARSE_WEIGHT] = ROLE_SPARSE},
    [ROLE_NODE] = {[NODE_INPUT] = ROLE_EDGE,
                   [NODE_OUTPUT] = ROLE_EDGE,
                   [NODE_OP] = ROLE_OP,
                   [NODE_ATTRIBUTE] = ROLE_ATTRIBUTE,
                   [NODE_DOMAIN] = ROLE_WORD},
    [ROLE_ATTRIBUTE] = {[ATTRIBUTE_NAME] = ROLE_KEY,
                        [ATTRIBUTE_FLOAT] = ROLE_FLOAT,
                        [ATTRIBUTE_INT] = ROLE_NUMBER,
                        [ATTRIBUTE_STRING] = ROLE_WORD,
                        [ATTRIBUTE_TENSOR] = ROLE_TENSOR,
                        [ATTRIBUTE_GRAPH] = ROLE_GRAPH,
                        [ATTRIBUTE_FLOATS] = ROLE_FLOAT,
                        [ATTRIBUTE_INTS] = ROLE_NUMBER,
                        [ATTRIBUTE_STRINGS] = ROLE_WORD,
                        [ATTRIBUTE_TYPE] = ROLE_TYPE,
                        [ATTRIBUTE_KIND] = ROLE_SMALL,
                        [ATTRIBUTE_REFERENCE] = ROLE_KEY,
                        [ATTRIBUTE_SPARSE] = ROLE_SPARSE},
    [ROLE_TERMINAL] = {[TERMINAL_NAME] = ROLE_EDGE, [TERMINAL_TYPE] = ROLE_TYPE},
    [ROLE_TYPE] = {[TYPE_TENSOR] = ROLE_DENSE,
                   [TYPE_SEQUENCE] = ROLE_CONTAINER,
                   [TYPE_OPTIONAL] = ROLE_CONTAINER},
    [ROLE_CONTAINER] = {[CONTAINER_ITEM] = ROLE_TYPE},
    [ROLE_DENSE] = {[DENSE_DTYPE] = ROLE_DTYPE, [DENSE_SHAPE] = ROLE_SHAPE},
    [ROLE_SHAPE] = {[SHAPE_DIM] = ROLE_DIMENSION},
    [ROLE_DIMENSION] = {[DIM_SIZE] = ROLE_DIM, [DIM_SYMBOL] = ROLE_WORD},
    [ROLE_TENSOR] = {[TENSOR_DIMS] = ROLE_DIM,
                     [TENSOR_DTYPE] = ROLE_DTYPE,
                     [TENSOR_FLOATS] = ROLE_FLOAT,
                     [TENSOR_INT32S] = ROLE_NUMBER,
                     [TENSOR_INT64S] = ROLE_NUMBER,
                     [TENSOR_NAME] = ROLE_EDGE,
                     [TENSOR_RAW] = ROLE_DATA,
                     [TENSOR_DOUBLES] = ROLE_DATA,
                     [TENSOR_UINT64S] = ROLE_NUMBER,
                     [TENSOR_EXTERNAL] = ROLE_ENTRY,
                     [TENSOR_LOCATION] = ROLE_SMALL},
    [ROLE_ENTRY] = {[ENTRY_KEY] = ROLE_WORD, [ENTRY_VALUE] = ROLE_PLACE},
    [ROLE_SPARSE] = {[SPARSE_VALUES] = ROLE_TENSOR,
                     [SPARSE_INDICES] = ROLE_TENSOR,
                     [SPARSE_DIMS] = ROLE_DIM},
};

static lks_status add_after(struct tree *tree, struct twig *parent, struct twig **link, int number,
                            int wire_type, struct twig **twig)
{
    if (tree->count == MAX_TWIGS)
        return FAIL(&tree->err, LKS_LIMIT, "too many fields");
    TRY(ARENA_NEW(&tree->arena, *twig, 1, &tree->err));
    if (!ARENA_PUSH(&tree->arena, tree->twigs, tree->count, &tree->err))
        return error_status(&tree->err);
    enum role role =
        number > 0 && number < FIELD_NUMBERS ? roles[parent->role][number] : ROLE_OTHER;
    if (role >= ROLE_MODEL && wire_type != PB_WT_STRING)
        role = ROLE_OTHER;
    **twig = (struct twig){role, number, wire_type, .parent = parent};
    *link = tree->twigs[tree->count - 1] = *twig;
    return LKS_OK;
}

lks_status tree_add(struct tree *tree, struct twig *parent, int number, int wire_type,
                    struct twig **twig)
{
    struct twig **link = &parent->children;
    while (*link)
        link = &(*link)->next;
    return add_after(tree, parent, link, number, wire_type, twig);
}

static bool is_message(struct span bytes)
{
    for (struct field field; bytes.size > 0;)
        if (!field_take(&bytes, &field))
            return false;
    return true;
}

/* A packed list of dimensions or of an attribute's integers becomes one field for each. */
static bool is_unpacked(const struct twig *parent, const struct field *field)
{
    enum role role =
        field->number < FIELD_NUMBERS ? roles[parent->role][field->number] : ROLE_OTHER;
    return field->wire_type == PB_WT_VARINT ||
           (field->wire_type == PB_WT_STRING &&
            (role == ROLE_DIM || (role == ROLE_NUMBER && parent->role == ROLE_ATTRIBUTE)));
}

static lks_status read_fields(struct tree *tree, struct twig *parent, struct span rest, int depth)
{
    struct twig **link = &parent->children, *twig;
    for (struct field field; field_take(&rest, &field);) {
        if (is_unpacked(parent, &field)) {
            for (uint64_t value; varint_take(&field.content, &value); link = &twig->next) {
                TRY(add_after(tree, parent, link, (int)field.number, PB_WT_VARINT, &twig));
                twig->value = (int64_t)value;
            }
            continue;
        }
        TRY(add_after(tree, parent, link, (int)field.number, field.wire_type, &twig));
        link = &twig->next;
        if (twig->role >= ROLE_MODEL && (depth == MAX_DEPTH || !is_message(field.content)))
            twig->role = ROLE_OTHER;
        if (twig->role >= ROLE_MODEL)
            TRY(read_fields(tree, twig, field.content, depth + 1));
        else
            twig->content = field.content;
    }
    return LKS_OK;
}

lks_status tree_read(struct tree *tree, struct span bytes)
{
    tree->root.role = ROLE_MODEL;
    if (bytes.size == 0 || !is_message(bytes))
        return FAIL(&tree->err, LKS_INVALID, "not protobuf");
    return read_fields(tree, &tree->root, bytes, 0);
}

/* The copy is joined to its parent last, since that may lie within `from`. */
static lks_status copy_into(struct tree *tree, const struct twig *from, struct twig *parent,
                            int number, struct twig **link)
{
    struct twig *copy, *apart;
    TRY(add_after(tree, parent, &apart, number, from->wire_type, &copy));
    copy->role = from->role;
    copy->value = from->value;
    copy->content = from->content;
    copy->dropped = from->dropped;
    struct twig **child_link = &copy->children;
    for (const struct twig *child = from->children; child; child = child->next) {
        TRY(copy_into(tree, child, copy, child->number, child_link));
        child_link = &(*child_link)->next;
    }
    copy->next = *link;
    *link = copy;
    return LKS_OK;
}

lks_status tree_copy(struct tree *tree, const struct twig *from, struct twig *parent, int number)
{
    struct twig **link = &parent->children;
    while (*link && *link != from)
        link = &(*link)->next;
    return copy_into(tree, from, parent, number, link);
}

static bool write_fields(pb_ostream_t *stream, const struct twig *parent);

static bool write_field(pb_ostream_t *stream, const struct twig *twig)
{
    pb_ostream_t sizing = PB_OSTREAM_SIZING;
    if (!pb_encode_tag(stream, (pb_wire_type_t)twig->wire_type, (uint32_t)twig->number))
        return false;
    if (twig->wire_type == PB_WT_VARINT)
        return pb_encode_varint(stream, (uint64_t)twig->value);
    write_fields(&sizing, twig);
    size_t size = twig->content.size + sizing.bytes_written;
    if (twig->wire_type == PB_WT_STRING && !pb_encode_varint(stream, size + (uint64_t)twig->excess))
        return false;
    /* A stream that only measures needs no second walk. */
    if (!stream->callback)
        return pb_write(stream, nullptr, size);
    return (twig->content.size == 0 || pb_write(stream, twig->content.bytes, twig->content.size)) &&
           write_fields(stream, twig);
}

static bool write_fields(pb_ostream_t *stream, const struct twig *parent)
{
    for (const struct twig *twig = parent->children; twig; twig = twig->next)
        if (!twig->dropped && !write_field(stream, twig))
            return false;
    return true;
}

size_t tree_write(const struct tree *tree, uint8_t *bytes, size_t capacity)
{
    pb_ostream_t stream = pb_ostream_from_buffer(bytes, capacity);
    return write_fields(&stream, &tree->root) ? stream.bytes_written : 0;
}
