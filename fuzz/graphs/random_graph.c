#include "fuzz/graphs/random_graph.h"

#include "fuzz/graphs/growth.h"
#include "fuzz/graphs/template.h"
#include "ref/table.h"

#include <string.h>

/* How often a recipe is tried, and how many recipes in a row may fail. */
#define TRIES 4
#define PATIENCE 40
#define PATIENCE_AT_FIRST 400
/* A recipe's weights grow with the lengths of x. */
#define LONGEST_AXIS 1100
/* Before this opset, most operators take fewer types than their rows accept. */
#define INTEGER_OPSET 14
#define BFLOAT_OPSET 22

struct maker {
    struct growth growth;
    struct choices *choices;
    struct step step;
    int64_t input_elements; /* at most */
    bool empty_axes;
};

/* What x may be. */
struct need {
    uint32_t types;
    int min_rank, max_rank;
};

/* ONNX's shape inference gives negative lengths for a window over an empty axis of a map. */
static bool may_be_empty(const struct need *need, int axis)
{
    return axis == 0 || need->min_rank < 3;
}

static bool suits(const struct known *value, const struct need *need)
{
    const lks_tensor *t = &value->sets[0];
    for (int d = 0; d < t->rank; d++)
        if (t->dims[d] > LONGEST_AXIS || (t->dims[d] == 0 && !may_be_empty(need, d)))
            return false;
    return dtype_in(t->dtype, need->types) && t->rank >= need->min_rank &&
           t->rank <= need->max_rank;
}

/* Mostly the newest that suits, which makes chains. An older one makes a branch. */
static const struct known *choose_operand(struct maker *m, const struct need *need)
{
    const struct known *found = nullptr;
    for (int i = m->growth.value_count - 1; i >= 0; i--) {
        const struct known *value = &m->growth.values[i];
        if (!suits(value, need))
            continue;
        found = value;
        if (tensor_count(&value->sets[0]) != 1 && !one_time_in(m->choices, value->read ? 2 : 5))
            break;
    }
    return found;
}

static const struct known *choose_other(struct maker *m, const struct known *x)
{
    const struct known *found = nullptr;
    int count = 0;
    for (int i = 0; x && i < m->growth.value_count; i++) {
        const struct known *value = &m->growth.values[i];
        if (value != x && value->sets[0].dtype == x->sets[0].dtype &&
            broadcasts_to(&value->sets[0], &x->sets[0]) &&
            broadcasts_to(&value->sets[1], &x->sets[1]) && one_time_in(m->choices, ++count))
            found = value;
    }
    return found ? found : one_time_in(m->choices, 8) ? x : nullptr;
}

static lks_dtype choose_dtype(struct maker *m, uint32_t types)
{
    if (types & TYPE(LKS_FLOAT32) && !one_time_in(m->choices, 6))
        return LKS_FLOAT32;
    for (int64_t skip = choose(m->choices, 1, __builtin_popcount(types)); skip > 1; skip--)
        types &= types - 1;
    return (lks_dtype)__builtin_ctz(types);
}

static void choose_shape(struct maker *m, const struct need *need, lks_tensor sets[2])
{
    static const int ranks[] = {4, 4, 4, 4, 4, 4, 3, 3, 3, 2, 2, 2, 1, 5, 6, 0};
    struct choices *c = m->choices;
    lks_tensor *t = &sets[0];
    *t = (lks_tensor){choose_dtype(m, need->types)};
    t->rank = (int)clamp64(CHOOSE_FROM(c, ranks), need->min_rank, need->max_rank);
    for (int d = 0; d < t->rank; d++)
        t->dims[d] = d > 0 || t->rank < 3 ? choose_length(c)
                     : one_time_in(c, 4)  ? choose(c, 2, 3)
                                          : 1;
    for (int d = (int)choose(c, 0, t->rank - 1); tensor_count(t) > m->input_elements;
         d = (d + 1) % t->rank)
        t->dims[d] = (t->dims[d] + 1) / 2;
    sets[1] = *t;
    /* Weights are shaped by the channels of a map, and by the last axis of anything else. */
    for (int d = 0; m->growth.builder.specimen.set_count == 2 && d < t->rank; d++)
        if (d != (t->rank > 3 ? 1 : t->rank - 1) && !one_time_in(c, 3))
            sets[1].dims[d] = choose(c, 1, t->dims[d] + 2);
    if (m->empty_axes && t->rank && one_time_in(c, 2)) {
        int d = (int)choose(c, 0, t->rank - 1);
        d = may_be_empty(need, d) ? d : 0;
        sets[1].dims[d] = 0;
        if (m->growth.builder.specimen.set_count == 1)
            t->dims[d] = 0;
    }
}

/* With a NULL `x`, the step starts from a new input. */
static lks_status apply(struct maker *m, const char *template, const struct need *need,
                        const struct known *x)
{
    struct step *step = &m->step;
    const struct known *other = choose_other(m, x);
    if (x)
        memcpy(step->x, x->sets, sizeof step->x);
    else
        choose_shape(m, need, step->x);
    step->has_other = other != nullptr;
    step->axis = (int)choose(m->choices, 0, step->x[0].rank - 1);
    step->script.length = 0;
    if (!x)
        template_expand(step, "x = @t[@s]@data; ");
    template_expand(step, template);
    return growth_add(&m->growth, step->script.text, x, other);
}

/* Brings the newest value a step closer to what is needed. */
static lks_status adapt(struct maker *m, const struct need *need)
{
    const struct known *x = &m->growth.values[m->growth.value_count - 1];
    const lks_tensor *t = &x->sets[0];
    lks_dtype dtype = choose_dtype(m, need->types);
    bool is_f32 = t->dtype == LKS_FLOAT32;
    struct script_text template;
    template.length = 0;
    if (dtype_in(t->dtype, need->types) && t->rank > need->max_rank)
        script_append(&template, "Reshape(x, [<*%d:0>,-1])", need->max_rank - 1);
    else if (dtype_in(t->dtype, need->types))
        script_append(&template, "Reshape(x, [<*%d:1>,@s])", need->min_rank - t->rank);
    else if (is_f32 && dtype == LKS_BOOL)
        script_append(&template, "Greater(x, @other)");
    else if (is_f32 && dtype_in(dtype, BYTES))
        script_append(&template, "QuantizeLinear(x, @scale, %s(@zero))", lks_dtype_name(dtype));
    else
        script_append(&template, "Cast(%s, to=%s)",
                      is_f32 && !dtype_is_float(dtype) ? "Mul(x, 20.0)" : "x",
                      lks_dtype_name(dtype));
    return apply(m, template.text, need, x);
}

static struct need need_of(const struct recipe *recipe, const struct op *op, int opset)
{
    uint32_t types = recipe->types;
    if (op && (!types || recipe == &row_recipe))
        types = op->inputs[0].types;
    types &= NUMBERS | BOOLS;
    if (opset < BFLOAT_OPSET)
        types &= ~TYPE(LKS_BFLOAT16);
    if (opset < INTEGER_OPSET && types & FLOATS)
        types &= FLOATS;
    return (struct need){types, recipe->min_rank, recipe->max_rank};
}

static lks_status follow(struct maker *m, const struct recipe *recipe)
{
    struct need need = need_of(recipe, m->step.op, m->step.opset);
    if (m->step.opset < recipe->since || !need.types)
        return LKS_INVALID;
    lks_status status = LKS_INVALID;
    for (int attempt = 0; attempt < TRIES && status == LKS_INVALID; attempt++) {
        const struct known *x = choose_operand(m, &need);
        if (!x && attempt == 0 && m->growth.value_count && !one_time_in(m->choices, 3)) {
            if (adapt(m, &need) == LKS_RESOURCES)
                return LKS_RESOURCES;
            x = choose_operand(m, &need);
        }
        status = apply(m, recipe->template, &need, attempt == TRIES - 1 ? nullptr : x);
    }
    return status;
}

static lks_status add_step(struct maker *m, bool pattern)
{
    const struct vocabulary *vocabulary = m->growth.vocabulary;
    if (pattern) {
        int count = 0;
        while (pattern_recipes[count].ops)
            count++;
        m->step.op = nullptr;
        return follow(m, &pattern_recipes[choose(m->choices, 0, count - 1)]);
    }
    const struct word *word = &vocabulary->words[choose(m->choices, 0, vocabulary->count - 1)];
    const char *domain = word->op->domain;
    m->step.op = domain ? word->op : op_lookup("", word->op->name, m->step.opset).f32;
    return m->step.op ? follow(m, word->recipes[choose(m->choices, 0, word->recipe_count - 1)])
                      : LKS_INVALID;
}

static lks_status add_steps(struct maker *m)
{
    struct choices *c = m->choices;
    const struct graph *graph = m->growth.builder.graph;
    int64_t wanted = c->bytes ? MAX_GROWN_NODES : choose(c, 1, one_time_in(c, 12) ? 48 : 15);
    /* Some graphs are all patterns, as real networks are, and some have none. */
    int64_t patterns_in_4 = choose(c, 0, 4);
    for (int failures = 0; graph->node_count < wanted;) {
        if (graph->node_count && (failures > PATIENCE || choices_spent(c)))
            break;
        if (failures > PATIENCE_AT_FIRST)
            return FAIL(m->growth.builder.err, LKS_UNSUPPORTED,
                        "no graph can be made of only these operators at this opset");
        lks_status status = add_step(m, failures < TRIES && choose(c, 1, 4) <= patterns_in_4);
        if (status != LKS_OK && status != LKS_INVALID)
            return status;
        failures = status == LKS_OK ? 0 : failures + 1;
    }
    return LKS_OK;
}

static lks_status add_outputs(struct maker *m)
{
    struct builder *b = &m->growth.builder;
    for (int i = 0; i < m->growth.value_count; i++) {
        const struct known *value = &m->growth.values[i];
        if (value->is_input || (value->read && !one_time_in(m->choices, 16)))
            continue;
        TRY(builder_output(b, value->name));
        b->graph->outputs[b->graph->output_count - 1].type = type_of_rank(&value->sets[0]);
    }
    return LKS_OK;
}

static void choose_character(struct maker *m)
{
    static const int opsets[] = {17, 13, 18, 21, 23, USUAL_OPSET, USUAL_OPSET};
    static const int sizes[] = {400, 400, 400, 400, 400, 1500, 1500, 1500};
    static const char *const special[] = {"one_nan", "one_inf",  "nan",     "inf",  "special",
                                          "zeros",   "denormal", "extreme", "wide", "offset"};
    static const char *const ordinary[] = {"ordinary", "ordinary", "ordinary", "ordinary",
                                           "ordinary", "small",    "halves",   "negative"};
    struct choices *c = m->choices;
    struct builder *b = &m->growth.builder;
    b->opset =
        one_time_in(c, 3) ? (int)choose(c, MIN_FUZZ_OPSET, USUAL_OPSET) : CHOOSE_FROM(c, opsets);
    if (m->growth.vocabulary->opset)
        b->opset = m->growth.vocabulary->opset;
    b->specimen.set_count = one_time_in(c, 6) ? 2 : 1;
    m->input_elements = one_time_in(c, 50) ? 20000 : CHOOSE_FROM(c, sizes);
    m->growth.max_elements = 4 * m->input_elements;
    m->growth.any_values = one_time_in(c, 6);
    m->empty_axes = m->growth.any_values && one_time_in(c, 4);
    b->graph->name = m->growth.any_values ? "special" : "ordinary";
    m->step.choices = c;
    m->step.opset = b->opset;
    m->step.data = m->growth.any_values ? CHOOSE_FROM(c, special) : CHOOSE_FROM(c, ordinary);
}

static lks_status make(struct maker *m)
{
    choose_character(m);
    lks_status status = add_steps(m);
    /* A few operators exist only at some opsets. */
    for (int opset = USUAL_OPSET;
         status == LKS_UNSUPPORTED && !m->growth.vocabulary->opset && opset >= MIN_FUZZ_OPSET;
         opset -= 6) {
        m->step.opset = m->growth.builder.opset = opset;
        status = add_steps(m);
    }
    TRY(status);
    TRY(add_outputs(m));
    if (one_time_in(m->choices, 4))
        builder_shuffle(&m->growth.builder);
    return builder_finish(&m->growth.builder);
}

lks_status random_graph(const struct vocabulary *vocabulary, struct choices *choices,
                        struct specimen *specimen, lks_error *err)
{
    struct maker m = {.growth.vocabulary = vocabulary, .choices = choices};
    *specimen = (struct specimen){0};
    TRY(builder_start(&m.growth.builder, "generated", random_next(&choices->random), err));
    lks_status status = make(&m);
    growth_free(&m.growth);
    if (status == LKS_OK)
        *specimen = m.growth.builder.specimen;
    else
        lks_model_free(m.growth.builder.specimen.model);
    return status;
}
