#include "conformance/difference.h"

#include "conformance/text.h"
#include "model/formats/number.h"
#include "model/integers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool tensors_same_form(const lks_tensor *a, const lks_tensor *b)
{
    /* An empty sequence or optional need not know the type of what it lacks. */
    bool untyped = a->kind == LKS_NONE || (a->kind == LKS_SEQUENCE && a->dims[0] == 0);
    return a->kind == b->kind && (untyped || a->dtype == b->dtype) &&
           (a->kind == LKS_NONE || tensor_same_shape(a, b));
}

/* The first element from `i` on that differs, or the count. */
static int64_t next_bad(const lks_tensor *a, const lks_tensor *b, int64_t i)
{
    enum { BLOCK = 256 };
    int64_t count = tensor_count(a);
    size_t size = dtype_size(a->dtype);
    while (i < count) {
        int64_t block = min64(BLOCK, count - i);
        if (i % BLOCK == 0 && memcmp(tensor_at(a, i), tensor_at(b, i), (size_t)block * size) == 0)
            i += block;
        else if (memcmp(tensor_at(a, i), tensor_at(b, i), size) == 0 ||
                 (isnan(tensor_double(a, i)) && isnan(tensor_double(b, i))))
            i++;
        else
            break;
    }
    return i;
}

static int64_t first_bad_item(const lks_tensor *a, const lks_tensor *b)
{
    const lks_tensor *a_items = a->data, *b_items = b->data;
    int64_t i = 0;
    while (i < a->dims[0] && tensors_agree(&a_items[i], &b_items[i]))
        i++;
    return i;
}

bool tensors_agree(const lks_tensor *expected, const lks_tensor *actual)
{
    if (!tensors_same_form(expected, actual))
        return false;
    if (expected->kind == LKS_SEQUENCE)
        return first_bad_item(expected, actual) == expected->dims[0];
    return expected->kind == LKS_NONE || next_bad(expected, actual, 0) == tensor_count(expected);
}

bool holds_poison(const lks_tensor *t, int64_t i, int poison)
{
    const unsigned char *bytes = tensor_at(t, i);
    for (size_t b = 0; b < dtype_size(t->dtype); b++)
        if (bytes[b] != poison)
            return false;
    return true;
}

int64_t first_poisoned(const lks_tensor *expected, const lks_tensor *actual, int poison)
{
    if (expected->kind != LKS_TENSOR || !tensors_same_form(expected, actual))
        return -1;
    int64_t count = tensor_count(expected);
    for (int64_t i = 0; (i = next_bad(expected, actual, i)) < count; i++)
        if (holds_poison(actual, i, poison))
            return i;
    return -1;
}

void element_index(const lks_tensor *shape, int64_t i, int64_t *index)
{
    for (int d = shape->rank - 1; d >= 0; d--) {
        index[d] = i % shape->dims[d];
        i /= shape->dims[d];
    }
}

struct shape_text element_index_text(const lks_tensor *shape, int64_t i)
{
    int64_t index[LKS_MAX_RANK] = {0};
    element_index(shape, i, index);
    struct shape_text out = {"["};
    for (int d = 0; d < shape->rank; d++)
        TEXT_ADD(out.text, "%s%" PRId64, d ? "," : "", index[d]);
    TEXT_ADD(out.text, "]");
    return out;
}

static void describe_element(const lks_tensor *t, int64_t i, char *text, size_t size)
{
    text_add(text, size, "%s", element_text(t->dtype, tensor_at(t, i)).text);
    if (!dtype_is_float(t->dtype))
        return;
    uint64_t bits = 0;
    memcpy(&bits, tensor_at(t, i), dtype_size(t->dtype));
    text_add(text, size, " (0x%0*" PRIx64 ")", 2 * (int)dtype_size(t->dtype), bits);
}

/* The length of the axis that is `back` from the end. */
static int64_t length_from_end(const lks_tensor *t, int back)
{
    return t->rank >= back ? t->dims[t->rank - back] : 1;
}

/* How many of `length` positions fall in one of `cells` cells. */
static int64_t cell_length(int64_t length, int cells, int cell)
{
    return ceil_div((cell + 1) * length, cells) - ceil_div(cell * length, cells);
}

static void map_bad_elements(const lks_tensor *expected, const lks_tensor *actual,
                             struct difference *d)
{
    int64_t rows = length_from_end(expected, 2), columns = length_from_end(expected, 1);
    int64_t count = tensor_count(expected), cells[HEAT_CELLS][HEAT_CELLS] = {0};
    d->heat_rows = (int)min64(rows, HEAT_CELLS);
    d->heat_columns = (int)min64(columns, HEAT_CELLS);
    for (int64_t i = d->first; (i = next_bad(expected, actual, i)) < count; i++) {
        int64_t index[LKS_MAX_RANK] = {0}, row = i / columns % rows, column = i % columns;
        element_index(expected, i, index);
        for (int axis = 0; axis < expected->rank; axis++) {
            d->lo[axis] = d->bad ? min64(d->lo[axis], index[axis]) : index[axis];
            d->hi[axis] = max64(d->hi[axis], index[axis] + 1);
        }
        d->depth =
            max64(d->depth, min64(min64(row, rows - 1 - row), min64(column, columns - 1 - column)));
        cells[row * d->heat_rows / rows][column * d->heat_columns / columns]++;
        d->bad++;
    }
    for (int r = 0; r < d->heat_rows; r++) {
        for (int c = 0; c < d->heat_columns; c++) {
            int64_t total = count / rows / columns * cell_length(rows, d->heat_rows, r) *
                            cell_length(columns, d->heat_columns, c);
            d->heat[r][c] = (uint8_t)ceil_div(255 * cells[r][c], total);
        }
    }
}

void difference_find(const lks_tensor *expected, const lks_tensor *actual,
                     struct difference *difference)
{
    *difference = (struct difference){0};
    if (!tensors_same_form(expected, actual) || tensors_agree(expected, actual))
        return;
    if (expected->kind == LKS_SEQUENCE) {
        int64_t i = first_bad_item(expected, actual);
        difference_find((const lks_tensor *)expected->data + i,
                        (const lks_tensor *)actual->data + i, difference);
        return;
    }
    difference->shape = tensor_like(expected, expected->dtype);
    difference->first = next_bad(expected, actual, 0);
    describe_element(expected, difference->first, difference->expected,
                     sizeof difference->expected);
    describe_element(actual, difference->first, difference->actual, sizeof difference->actual);
    map_bad_elements(expected, actual, difference);
}

/* By NCHW's convention. */
static const char *axis_noun(int rank, int axis)
{
    if (axis >= rank - 2)
        return axis == rank - 1 ? "column" : "row";
    return axis == 0 ? "sample" : axis == 1 ? "channel" : "plane";
}

/* Says nothing of an axis along which the bad elements are spread. */
static bool locate_along(const struct difference *d, int axis, char *text, size_t size)
{
    int64_t length = d->shape.dims[axis], lo = d->lo[axis], span = d->hi[axis] - lo;
    if (span == length || (2 * span > length && span > 16))
        return false;
    const char *noun = axis_noun(d->shape.rank, axis);
    const char *end = d->hi[axis] == length ? "last" : lo == 0 ? "first" : nullptr;
    text_add(text, size, "%s", text[0] ? ", " : "");
    if (end && span == 1)
        text_add(text, size, "the %s %s", end, noun);
    else if (end)
        text_add(text, size, "the %s %" PRId64 " %ss", end, span, noun);
    else if (span == 1)
        text_add(text, size, "%s %" PRId64, noun, lo);
    else
        text_add(text, size, "%ss %" PRId64 " to %" PRId64, noun, lo, lo + span - 1);
    return true;
}

void difference_locate(const struct difference *d, char *text, size_t size)
{
    if (d->bad == 0)
        return;
    bool in_plane = false;
    for (int axis = 0; axis < d->shape.rank; axis++)
        in_plane |= locate_along(d, axis, text, size) && axis >= d->shape.rank - 2;
    int64_t side = min64(length_from_end(&d->shape, 1), length_from_end(&d->shape, 2));
    if (!in_plane && 4 * (d->depth + 1) <= side)
        text_add(text, size, "%sa border %" PRId64 " wide", text[0] ? ", " : "", d->depth + 1);
    if (!text[0])
        text_add(text, size, d->bad == tensor_count(&d->shape) ? "everywhere" : "scattered");
}
