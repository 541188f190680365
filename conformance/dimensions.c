#include "conformance/dimensions.h"

#include "conformance/roles.h"
#include "conformance/text.h"
#include "model/limits.h"
#include "model/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

#define DEFAULT_SIDE 224
#define DEFAULT_LENGTH 16
#define MAX_CANDIDATES 48
/* Bounds the search, in nodes whose shapes are worked out. */
#define SEARCH_EFFORT 2000000

enum role { BATCH, CHANNELS, HEIGHT, WIDTH, LENGTH, PAST, TOTAL };

/* A named dimension, or all the unnamed ones of one role. */
struct variable {
    const char *name;
    enum role role;
    int64_t value;
    bool given;
};

struct solver {
    struct arena arena;
    const lks_ref *ref;
    const struct graph *graph;
    const struct input_request *request;
    lks_tensor *inputs, *values;
    bool *open; /* by input */
    struct names numbers;
    struct variable *variables;
    int variable_count;
    int64_t effort;
    bool starved; /* a forecast ran out of memory */
    lks_error *err;
};

static enum role role_of(const struct terminal *input, int d)
{
    const char *symbol = input->type.symbols[d] ? input->type.symbols[d] : "";
    int axis;
    if (picture_axis(input, &axis))
        return d == axis ? HEIGHT : d == axis + 1 ? WIDTH : d == 0 ? BATCH : CHANNELS;
    if (name_mentions(symbol, "total") || (name_mentions(symbol, "past") && strchr(symbol, '+')))
        return TOTAL;
    if (name_mentions(symbol, "batch"))
        return BATCH;
    if (name_mentions(symbol, "encoder"))
        return LENGTH;
    if (name_mentions(symbol, "past") || (d > 1 && name_mentions(input->name, "past|cache")))
        return PAST;
    return d == 0 && input->type.rank > 1 && !name_mentions(symbol, "seq|len|time") ? BATCH
                                                                                    : LENGTH;
}

static int64_t first_guess(const struct input_request *request, enum role role)
{
    switch (role) {
    case BATCH:
        return 1;
    case CHANNELS:
        return 3;
    case HEIGHT:
        return request->near.height ? request->near.height : DEFAULT_SIDE;
    case WIDTH:
        return request->near.width ? request->near.width : DEFAULT_SIDE;
    case PAST:
        return 0;
    default:
        return request->length ? request->length : DEFAULT_LENGTH;
    }
}

static const char *variable_name(const struct terminal *input, int d)
{
    static const char *const unnamed[] = {"?batch",  "?channels", "?height", "?width",
                                          "?length", "?past",     "?total"};
    const char *symbol = input->type.symbols[d];
    return symbol && symbol[0] ? symbol : unnamed[role_of(input, d)];
}

static struct variable *variable_of(const struct solver *s, const struct terminal *input, int d)
{
    return &s->variables[names_get(&s->numbers, variable_name(input, d))];
}

static lks_status declare(struct solver *s, const struct terminal *input, int d)
{
    const char *name = variable_name(input, d);
    if (names_get(&s->numbers, name) >= 0)
        return LKS_OK;
    TRY(names_put(&s->numbers, &s->arena, name, s->variable_count, s->err));
    struct variable *v = ARENA_PUSH(&s->arena, s->variables, s->variable_count, s->err);
    if (!v)
        return error_status(s->err);
    *v = (struct variable){name, role_of(input, d), first_guess(s->request, role_of(input, d))};
    return LKS_OK;
}

static lks_status declare_all(struct solver *s)
{
    for (int i = 0; i < s->graph->input_count; i++) {
        const struct terminal *input = &s->graph->inputs[i];
        const lks_tensor *t = &s->inputs[i];
        s->open[i] = t->rank < 0;
        if (s->open[i] && input->type.rank < 0)
            return FAIL(s->err, LKS_INVALID,
                        "input '%s' declares no shape; give one with --shape or --input",
                        input->name);
        for (int d = 0; d < input->type.rank; d++) {
            if (input->type.dims[d] >= 0)
                continue;
            TRY(declare(s, input, d));
            if (t->kind == LKS_TENSOR && t->rank == input->type.rank) {
                variable_of(s, input, d)->value = t->dims[d];
                variable_of(s, input, d)->given = true;
            }
        }
    }
    return LKS_OK;
}

static bool side_allows(const struct terminal *input, int d, int64_t value)
{
    return input->type.dims[d] < 0 || input->type.dims[d] == value;
}

/* A fixed picture beside a dynamic one, such as a template or a mask, keeps its own size. */
static lks_status apply_size(struct solver *s, struct size size)
{
    const struct terminal *fixed = nullptr;
    bool applied = false;
    for (int i = 0, axis; i < s->graph->input_count; i++) {
        const struct terminal *input = &s->graph->inputs[i];
        const lks_tensor *t = &s->inputs[i];
        if (!picture_axis(input, &axis))
            continue;
        if (!side_allows(input, axis, size.height) || !side_allows(input, axis + 1, size.width)) {
            fixed = input;
            continue;
        }
        if (!s->open[i]) {
            applied |= t->rank == input->type.rank && t->dims[axis] == size.height &&
                       t->dims[axis + 1] == size.width;
            continue;
        }
        applied = true;
        for (int d = axis; d <= axis + 1; d++) {
            struct variable *v = input->type.dims[d] < 0 ? variable_of(s, input, d) : nullptr;
            int64_t value = d == axis ? size.height : size.width;
            if (v && v->given && v->value != value)
                return FAIL(s->err, LKS_INVALID,
                            "--size makes dimension '%s' of input '%s' %" PRId64
                            ", but it must also be %" PRId64,
                            v->name, input->name, value, v->value);
            if (v)
                *v = (struct variable){v->name, v->role, value, true};
        }
    }
    if (applied)
        return LKS_OK;
    if (fixed)
        return FAIL(s->err, LKS_INVALID,
                    "input '%s' has the fixed size %s, so it cannot be %" PRId64 "x%" PRId64
                    "; leave out --size, or export the model with dynamic height and width",
                    fixed->name, type_text(&fixed->type).text, size.width, size.height);
    return FAIL(s->err, LKS_INVALID,
                "--size fits no input: it is for pictures that are generated or read from PNG or "
                "JPEG; use --shape for other inputs");
}

/* A number, or a variable other than a formula. */
static bool read_factor(const struct solver *s, const char **text, int64_t *value)
{
    *text += strspn(*text, " ");
    uint64_t number;
    if (isdigit((unsigned char)**text) && text_number(text, MAX_ELEMENTS, &number)) {
        *value = (int64_t)number;
    } else {
        char name[64] = "";
        size_t length = strcspn(*text, " +-*");
        TEXT_ADD(name, "%.*s", (int)length, *text);
        int index = names_get(&s->numbers, name);
        if (index < 0)
            return false;
        *value = s->variables[index].value;
        *text += length;
    }
    *text += strspn(*text, " ");
    return true;
}

/* Exporters name a derived dimension by its formula, such as "2*s0 + 1". */
static bool evaluate(const struct solver *s, const char *text, int64_t *sum)
{
    *sum = 0;
    for (int64_t term = 1, factor; read_factor(s, &text, &factor); text++) {
        if (ckd_mul(&term, term, factor))
            return false;
        if (*text == '*')
            continue;
        if (ckd_add(sum, *sum, term) || !strchr("+-", *text))
            return false;
        if (!*text)
            return *sum >= 0;
        term = *text == '-' ? -1 : 1;
    }
    return false;
}

static int64_t value_of_role(const struct solver *s, enum role role, int64_t otherwise)
{
    for (int v = 0; v < s->variable_count; v++)
        if (s->variables[v].role == role && !name_mentions(s->variables[v].name, "encoder"))
            return s->variables[v].value;
    return otherwise;
}

static int64_t value_of(const struct solver *s, const struct variable *v)
{
    int64_t value;
    if (v->given)
        return v->value;
    if (v->role == TOTAL)
        return value_of_role(s, PAST, 0) + value_of_role(s, LENGTH, 1);
    return strpbrk(v->name, "+-*") && evaluate(s, v->name, &value) ? value : v->value;
}

static void set_shapes(const struct solver *s)
{
    for (int i = 0; i < s->graph->input_count; i++) {
        const struct terminal *input = &s->graph->inputs[i];
        if (!s->open[i])
            continue;
        s->inputs[i].rank = input->type.rank;
        for (int d = 0; d < input->type.rank; d++)
            s->inputs[i].dims[d] = input->type.dims[d] >= 0 ? input->type.dims[d]
                                                            : value_of(s, variable_of(s, input, d));
    }
}

/* How many values get a shape before a node refuses; INT32_MAX if the search is over. */
static int progress(struct solver *s)
{
    int count = s->ref->program.model->value_count, reached = 0;
    set_shapes(s);
    s->effort += count;
    size_t peak;
    lks_status status = ref_forecast(s->ref, s->inputs, s->values, &peak, s->err);
    s->starved = status == LKS_RESOURCES;
    for (int v = 0; v < count; v++)
        reached += s->values[v].dtype != LKS_UNDEFINED && s->values[v].rank >= 0;
    tensors_free(s->values, count);
    return status == LKS_OK || s->starved ? INT32_MAX : reached;
}

static void offer(int64_t *candidates, int *count, int64_t value)
{
    for (int i = 0; i < *count; i++)
        if (candidates[i] == value)
            return;
    if (*count < MAX_CANDIDATES && value > 0 && value <= 8192)
        candidates[(*count)++] = value;
}

/* Usual sizes, then those that the weights suggest: channels, or a table of positions. */
static int list_candidates(const struct graph *graph, enum role role, int64_t *candidates)
{
    static const int64_t sides[] = {224, 256, 384, 299, 320, 416, 448, 512, 518, 640, 1024, 32, 28};
    static const int64_t others[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 1024};
    int count = 0;
    for (int i = 0; (role == HEIGHT || role == WIDTH) && i < COUNT_OF(sides); i++)
        offer(candidates, &count, sides[i]);
    for (int i = 0; i < COUNT_OF(others); i++)
        offer(candidates, &count, others[i]);
    for (int times = 1; times <= 2; times++)
        for (int w = 0; w < graph->weight_count; w++)
            for (int d = 0; d < graph->weights[w].shape.rank; d++)
                offer(candidates, &count, times * graph->weights[w].shape.dims[d]);
    return count;
}

static bool moves_with(const struct variable *v, const struct variable *leader)
{
    bool sides = (v->role == HEIGHT || v->role == WIDTH) &&
                 (leader->role == HEIGHT || leader->role == WIDTH);
    return !v->given && (v == leader || sides);
}

/* Keeps the change if it takes the model further. A negative value rounds up to its multiple. */
static void try_value(struct solver *s, const struct variable *leader, int64_t value,
                      int64_t *saved, int *best)
{
    if (*best == INT32_MAX || s->effort > SEARCH_EFFORT)
        return;
    for (int i = 0; i < s->variable_count; i++) {
        struct variable *v = &s->variables[i];
        saved[i] = v->value;
        if (moves_with(v, leader))
            v->value = value < 0 ? round_up(first_guess(s->request, v->role), -value) : value;
    }
    int reached = progress(s);
    if (reached > *best)
        *best = reached;
    else
        for (int i = 0; i < s->variable_count; i++)
            s->variables[i].value = saved[i];
}

static lks_status search(struct solver *s)
{
    int64_t *saved, candidates[MAX_CANDIDATES];
    TRY(ARENA_NEW(&s->arena, saved, s->variable_count, s->err));
    TRY(ARENA_NEW(&s->arena, s->values, s->ref->program.model->value_count, s->err));
    for (int best = progress(s), before = -1; before < best && best < INT32_MAX;) {
        before = best;
        for (int i = 0; i < s->variable_count && s->effort <= SEARCH_EFFORT; i++) {
            const struct variable *v = &s->variables[i];
            if (v->given || v->role == TOTAL)
                continue;
            for (int stride = 2; stride <= 256; stride *= 2)
                try_value(s, v, -stride, saved, &best);
            int count = list_candidates(s->graph, v->role, candidates);
            for (int c = 0; c < count; c++)
                try_value(s, v, candidates[c], saved, &best);
        }
    }
    return s->starved ? LKS_RESOURCES : LKS_OK;
}

/* Some exporters give one dimension a new name in each input, as in ids[s1,s2] and mask[s3,s4]. */
static void follow_given(const struct solver *s)
{
    const struct variable *given[TOTAL + 1] = {0};
    for (int i = s->variable_count - 1; i >= 0; i--)
        if (s->variables[i].given)
            given[s->variables[i].role] = &s->variables[i];
    for (int i = 0; i < s->variable_count; i++) {
        struct variable *v = &s->variables[i];
        if (!v->given && given[v->role] && v->role != CHANNELS)
            v->value = given[v->role]->value;
    }
}

static lks_status solve(struct solver *s)
{
    TRY(ARENA_NEW(&s->arena, s->open, s->graph->input_count, s->err));
    TRY(declare_all(s));
    if (s->request->size.width)
        TRY(apply_size(s, s->request->size));
    follow_given(s);
    bool any_open = false;
    for (int v = 0; v < s->variable_count; v++)
        any_open |= !s->variables[v].given;
    if (any_open)
        TRY(search(s));
    set_shapes(s);
    return LKS_OK;
}

lks_status dimensions_choose(const lks_ref *ref, const struct input_request *request,
                             lks_tensor *inputs, lks_error *err)
{
    struct solver s = {.ref = ref,
                       .graph = &ref->program.model->graph,
                       .request = request,
                       .inputs = inputs,
                       .err = err};
    lks_status status = solve(&s);
    arena_free(&s.arena);
    return status;
}
