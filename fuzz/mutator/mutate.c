/* The mutations. Each picks a role first, so that a rare kind of field gets as many as a common
 * one. */
#include "lockstep/mutator.h"

#include "fuzz/mutator/tree.h"
#include "model/formats/onnx_schema.h"
#include "model/graph.h"
#include "model/integers.h"
#include "model/random.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pb.h>
#include <string.h>

struct mutator {
    struct tree tree;
    struct random random;
};

static int64_t draw(struct mutator *m, int64_t count)
{
    return random_between(&m->random, 0, count - 1);
}

#define PICK(m, array) (array)[draw(m, COUNT_OF(array))]

/* Any field of that role, or NULL. */
static struct twig *pick(struct mutator *m, enum role role)
{
    int64_t count = 0;
    for (int i = 0; i < m->tree.count; i++)
        count += m->tree.twigs[i]->role == role;
    for (int64_t i = 0, skip = count ? draw(m, count) : 0; count; i++)
        if (m->tree.twigs[i]->role == role && skip-- == 0)
            return m->tree.twigs[i];
    return nullptr;
}

/* A neighbour, a boundary, or a number that equals it in fewer bits. */
static int64_t other_integer(struct mutator *m, int64_t value)
{
    static const int bits[] = {7, 8, 15, 16, 24, 30, 31, 32, 33, 48, 61, 62, 63};
    uint64_t bound = UINT64_C(1) << PICK(m, bits), old = (uint64_t)value;
    const uint64_t options[] = {0,           1,
                                2,           UINT64_MAX,
                                old + 1,     old - 1,
                                0 - old,     old * 2,
                                bound,       bound - 1,
                                old + bound, old + bound,
                                0 - bound,   (uint64_t)(draw(m, 17) - 8)};
    return (int64_t)PICK(m, options);
}

static void set_text(struct twig *twig, const char *text)
{
    twig->content = (struct span){(const uint8_t *)text, strlen(text)};
}

static lks_status set_number_text(struct mutator *m, struct twig *twig, int64_t value)
{
    const char *text = arena_format(&m->tree.arena, &m->tree.err, "%" PRId64, value);
    if (!text)
        return error_status(&m->tree.err);
    set_text(twig, text);
    return LKS_OK;
}

/* Gives a field content of its own, cut or repeated to `size`. */
static lks_status own_content(struct mutator *m, struct twig *twig, size_t size, uint8_t **bytes)
{
    TRY(ARENA_NEW(&m->tree.arena, *bytes, size, &m->tree.err));
    for (size_t i = 0; twig->content.size && i < size; i++)
        (*bytes)[i] = twig->content.bytes[i % twig->content.size];
    twig->content = (struct span){*bytes, size};
    return LKS_OK;
}

static struct twig *child(const struct twig *parent, int number)
{
    struct twig *twig = parent->children;
    while (twig && (twig->number != number || twig->dropped))
        twig = twig->next;
    return twig;
}

/* One element of a tensor's bytes, or of a list of floats. Shapes and indices live there too. */
static lks_status change_element(struct mutator *m, struct twig *twig)
{
    static const float floats[] = {
        0, -0.0F, 1, -1, 0.5F, 1e-9F, 1e9F, 3e18F, FLT_MAX, FLT_TRUE_MIN, INFINITY, -INFINITY, NAN};
    const struct twig *dtype =
        twig->role == ROLE_DATA ? child(twig->parent, TENSOR_DTYPE) : nullptr;
    bool is_float = !dtype || dtype->value == LKS_FLOAT32;
    size_t width = is_float || dtype->value == LKS_INT32 ? 4 : dtype->value == LKS_INT64 ? 8 : 1;
    uint8_t *bytes;
    if (twig->content.size < width)
        return LKS_OK;
    TRY(own_content(m, twig, twig->content.size, &bytes));
    bytes += (size_t)draw(m, (int64_t)(twig->content.size / width)) * width;
    int64_t value = 0;
    memcpy(&value, bytes, width);
    value = other_integer(m, value);
    memcpy(bytes, is_float ? (const void *)&PICK(m, floats) : &value, width);
    return LKS_OK;
}

static lks_status change_length(struct mutator *m, struct twig *twig)
{
    size_t size = twig->content.size;
    const size_t sizes[] = {0, size / 2, size - (size > 0), size + 1, size + 4, 2 * size};
    uint8_t *bytes;
    return own_content(m, twig, PICK(m, sizes), &bytes);
}

/* Mostly another text of its kind in the file, which rewires an edge or swaps an operator. */
static lks_status change_text(struct mutator *m, struct twig *twig)
{
    static const char *const ops[] = {"Conv",
                                      "ConvTranspose",
                                      "MaxPool",
                                      "Gemm",
                                      "MatMul",
                                      "Reshape",
                                      "Expand",
                                      "Tile",
                                      "Slice",
                                      "Pad",
                                      "Gather",
                                      "Resize",
                                      "Concat",
                                      "Split",
                                      "Transpose",
                                      "Range",
                                      "Loop",
                                      "If",
                                      "ConstantOfShape",
                                      "Cast",
                                      "Identity"};
    static const char *const keys[] = {"axis",      "axes",         "pads",  "strides",
                                       "dilations", "kernel_shape", "group", "perm",
                                       "value",     "to",           "body"};
    static const char *const words[] = {"",       "ai.onnx", "com.microsoft", "SAME_UPPER",
                                        "VALID",  "reflect", "location",      "offset",
                                        "length", "%s%n",    "\xff"};
    const struct twig *other = pick(m, twig->role);
    if (other && other != twig && draw(m, 4))
        twig->content = other->content;
    else if (draw(m, 8) == 0)
        return change_length(m, twig);
    else
        set_text(twig, twig->role == ROLE_OP     ? PICK(m, ops)
                       : twig->role == ROLE_KEY  ? PICK(m, keys)
                       : twig->role == ROLE_EDGE ? ""
                                                 : PICK(m, words));
    return LKS_OK;
}

static lks_status add_entry(struct mutator *m, struct twig *tensor, const char *key,
                            struct twig **value)
{
    struct twig *entry;
    TRY(tree_add(&m->tree, tensor, TENSOR_EXTERNAL, PB_WT_STRING, &entry));
    TRY(tree_add(&m->tree, entry, ENTRY_KEY, PB_WT_STRING, value));
    set_text(*value, key);
    return tree_add(&m->tree, entry, ENTRY_VALUE, PB_WT_STRING, value);
}

static lks_status make_external(struct mutator *m, struct twig *tensor)
{
    struct twig *raw = child(tensor, TENSOR_RAW), *twig;
    int64_t size = raw ? (int64_t)raw->content.size : 0;
    if (raw)
        raw->dropped = true;
    TRY(add_entry(m, tensor, "location", &twig));
    set_text(twig, "weights");
    TRY(add_entry(m, tensor, "offset", &twig));
    TRY(set_number_text(m, twig, draw(m, 2) ? 0 : other_integer(m, 0)));
    TRY(add_entry(m, tensor, "length", &twig));
    TRY(set_number_text(m, twig, draw(m, 2) ? size : other_integer(m, size)));
    TRY(tree_add(&m->tree, tensor, TENSOR_LOCATION, PB_WT_VARINT, &twig));
    twig->value = LOCATION_EXTERNAL;
    return LKS_OK;
}

static lks_status change_place(struct mutator *m, struct twig *twig)
{
    static const char *const places[] = {"",          ".",        "..",  "../weights",
                                         "./weights", "weights/", "1e9", "18446744073709551616"};
    if (draw(m, 3))
        return set_number_text(m, twig, other_integer(m, 4096));
    set_text(twig, PICK(m, places));
    return LKS_OK;
}

/* Changes a dimension and the size of the data with it, so that the tensor stays whole. */
static lks_status reshape_tensor(struct mutator *m, struct twig *dim)
{
    struct twig *raw = dim->parent->role == ROLE_TENSOR ? child(dim->parent, TENSOR_RAW) : nullptr;
    int64_t old = dim->value;
    uint8_t *bytes;
    dim->value = draw(m, 10);
    if (!raw || old <= 0)
        return LKS_OK;
    return own_content(m, raw, raw->content.size / (size_t)old * (size_t)dim->value, &bytes);
}

static lks_status change_value(struct mutator *m, struct twig *twig)
{
    if (twig->wire_type == PB_WT_VARINT) {
        if (twig->role == ROLE_DIM && draw(m, 3) == 0)
            return reshape_tensor(m, twig);
        bool small = (twig->role == ROLE_DTYPE || twig->role == ROLE_SMALL) && draw(m, 8);
        twig->value = small ? draw(m, 29) : other_integer(m, twig->value);
        return LKS_OK;
    }
    if (twig->wire_type != PB_WT_STRING || twig->role == ROLE_FLOAT)
        return change_element(m, twig);
    if (twig->role == ROLE_DATA || twig->role == ROLE_NUMBER)
        return draw(m, 4) ? change_element(m, twig) : change_length(m, twig);
    return twig->role == ROLE_PLACE ? change_place(m, twig) : change_text(m, twig);
}

/* Makes a graph the value of an attribute, which may be one of its own. */
static lks_status nest_graph(struct mutator *m, const struct twig *graph)
{
    struct twig *attribute = pick(m, ROLE_ATTRIBUTE);
    struct twig *kind = attribute ? child(attribute, ATTRIBUTE_KIND) : nullptr;
    if (!kind)
        return LKS_OK;
    kind->value = ATTR_GRAPH;
    return tree_copy(&m->tree, graph, attribute, ATTRIBUTE_GRAPH);
}

static lks_status change_structure(struct mutator *m, struct twig *twig)
{
    struct twig *elsewhere = pick(m, twig->parent->role);
    switch (draw(m, 8)) {
    case 0:
    case 1:
        twig->dropped = true;
        return LKS_OK;
    case 2:
        for (int64_t copies = draw(m, 4) ? 1 : 2 + draw(m, 15); copies > 0; copies--)
            TRY(tree_copy(&m->tree, twig, twig->parent, twig->number));
        return LKS_OK;
    case 3:
        TRY(tree_copy(&m->tree, twig, elsewhere ? elsewhere : twig->parent, twig->number));
        twig->dropped = draw(m, 2);
        return LKS_OK;
    case 4:
        twig->number = 1 + (int)draw(m, FIELD_NUMBERS);
        return LKS_OK;
    case 5:
        twig->excess = other_integer(m, 0);
        return LKS_OK;
    default:
        twig->dropped = twig->role != ROLE_TENSOR && twig->role != ROLE_GRAPH;
        return twig->role == ROLE_TENSOR  ? make_external(m, twig)
               : twig->role == ROLE_GRAPH ? nest_graph(m, twig)
                                          : LKS_OK;
    }
}

static lks_status mutate_once(struct mutator *m)
{
    struct twig *twig = nullptr;
    for (int attempt = 0; !twig && attempt < 2 * ROLE_COUNT; attempt++)
        twig = pick(m, (enum role)draw(m, draw(m, 2) ? ROLE_MODEL : ROLE_COUNT));
    if (!twig)
        return FAIL(&m->tree.err, LKS_INVALID, "there is no field");
    return twig->role >= ROLE_MODEL || draw(m, 8) == 0 ? change_structure(m, twig)
                                                       : change_value(m, twig);
}

static lks_status mutate(struct mutator *m, uint8_t *data, size_t *size, size_t capacity)
{
    uint8_t *result;
    TRY(tree_read(&m->tree, (struct span){data, *size}));
    for (int64_t count = draw(m, 3) ? 1 : 2 + draw(m, 2); count > 0; count--)
        TRY(mutate_once(m));
    TRY(ARENA_NEW(&m->tree.arena, result, capacity, &m->tree.err));
    *size = tree_write(&m->tree, result, capacity);
    memcpy(data, result, *size);
    return LKS_OK;
}

size_t lks_mutate_onnx(uint8_t *data, size_t size, size_t capacity, uint64_t seed)
{
    struct mutator m = {.random = {seed}};
    lks_status status = mutate(&m, data, &size, capacity);
    arena_free(&m.tree.arena);
    return status == LKS_OK ? size : 0;
}
