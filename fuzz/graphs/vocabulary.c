#include "fuzz/graphs/vocabulary.h"

#include "conformance/generator/builder.h"
#include "model/limits.h"
#include "ref/table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ", "

/* Takes the next name off a list. Its length is 0 after the last. */
static const char *next_name(const char **list, size_t *length)
{
    const char *name = *list + strspn(*list, SEPARATORS);
    *length = strcspn(name, SEPARATORS);
    *list = name + *length;
    return name;
}

static bool names_op(const char *name, size_t length, const struct op *op)
{
    return strncasecmp(name, op->name, length) == 0 && !op->name[length];
}

static bool lists(const char *list, const struct op *op)
{
    size_t length;
    for (const char *name; name = next_name(&list, &length), length;)
        if (names_op(name, length, op))
            return true;
    return false;
}

/* What only a newer opset has is left out, so that it changes no graph of the usual ones. */
static bool is_too_new(const struct vocabulary *v, int since)
{
    return since > max64(v->opset, USUAL_OPSET);
}

static lks_status add_word(struct vocabulary *v, const struct op *op, lks_error *err)
{
    int known = names_get(&v->names, op->name);
    if (known >= 0) {
        assert(v->words);
        if (op->since < v->words[known].op->since)
            v->words[known].op = op;
        return LKS_OK;
    }
    struct word *word = ARENA_PUSH(&v->arena, v->words, v->count, err);
    if (!word)
        return error_status(err);
    word->op = op;
    for (const struct recipe *recipe = operator_recipes; recipe->ops; recipe++) {
        if (!lists(recipe->ops, op) || is_too_new(v, recipe->since))
            continue;
        assert(word->recipe_count < MAX_RECIPES);
        word->recipes[word->recipe_count++] = recipe;
    }
    if (word->recipe_count == 0)
        word->recipes[word->recipe_count++] = &row_recipe;
    return names_put(&v->names, &v->arena, op->name, v->count - 1, err);
}

static lks_status refuse_name(const char *name, size_t length, lks_error *err)
{
    for (int row = 0; row < op_row_count(); row++) {
        const struct op *op = op_row_at(row).f32;
        if (names_op(name, length, op))
            return FAIL(err, LKS_INVALID, "%s is generated only with --opset %d or later", op->name,
                        op->since);
    }
    return FAIL(err, LKS_INVALID, "there is no operator '%.*s'; see docs/operators.md", (int)length,
                name);
}

static lks_status check_listed(const struct vocabulary *v, const char *ops, lks_error *err)
{
    size_t length;
    for (const char *name; name = next_name(&ops, &length), length;) {
        int w = 0;
        while (w < v->count && !names_op(name, length, v->words[w].op))
            w++;
        if (w == v->count)
            return refuse_name(name, length, err);
    }
    return LKS_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct word *)a)->op->name, ((const struct word *)b)->op->name);
}

/* ONNX Runtime puts this one in ONNX's own domain, where ONNX's checker refuses it. */
static bool is_standard(const struct op *op)
{
    return strcmp(op->name, "SimplifiedLayerNormalization") != 0;
}

lks_status vocabulary_create(struct vocabulary *v, const char *ops, int opset, lks_error *err)
{
    *v = (struct vocabulary){.opset = opset};
    if (opset && (opset < MIN_FUZZ_OPSET || opset > MAX_OPSET))
        return FAIL(err, LKS_INVALID, "graphs are generated at opsets %d to %d, and not at %d",
                    MIN_FUZZ_OPSET, MAX_OPSET, opset);
    for (int row = op_row_count() - 1; row >= 0; row--) {
        const struct op *op = op_row_at(row).f32;
        if ((ops ? lists(ops, op) : is_standard(op)) && !is_too_new(v, op->since))
            TRY(add_word(v, op, err));
    }
    if (ops)
        TRY(check_listed(v, ops, err));
    if (v->count == 0)
        return FAIL(err, LKS_INVALID, "no operator is named; give a list such as Conv,Relu");
    qsort(v->words, (size_t)v->count, sizeof *v->words, by_name);
    return LKS_OK;
}

bool vocabulary_covers(const struct vocabulary *v, const struct graph *graph)
{
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        if (names_get(&v->names, node->op) < 0)
            return false;
        for (int a = 0; a < node->attr_count; a++)
            if (node->attrs[a].kind == ATTR_GRAPH && !vocabulary_covers(v, node->attrs[a].graph))
                return false;
    }
    return true;
}
