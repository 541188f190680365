/* Generated graphs are valid, repeatable and varied, and keep to the operators that are asked for.
 */
#include "fuzz/graphs/growth.h"
#include "fuzz/graphs/random_graph.h"
#include "fuzz/graphs/template.h"
#include "lockstep/ref.h"
#include "model/formats/digest.h"
#include "model/limits.h"
#include "tests/support/expect.h"

static lks_error err;

static struct specimen graph_of(const struct vocabulary *vocabulary, int number)
{
    struct choices choices = graph_choices(0, (uint64_t)number);
    struct specimen specimen;
    assert_ok(random_graph(vocabulary, &choices, &specimen, &err), err);
    return specimen;
}

static void a_template_gives_its_choices(void **)
{
    struct choices choices = {.bytes = (const uint8_t[]){1, 2, 0, 1}, .size = 4};
    struct step step = {&choices, 13, .x = {{LKS_INT8, 2, {3, 8}}, {LKS_INT8, 2, {3, 5}}}};
    template_expand(&step,
                    "<a!b<#4,@1+9>!c> <k=@t[@s]>$k <*@r:<0!1>> <?14:new!old><?14:x> {i -> i}");
    assert_string_equal(step.script.text, "b6 int8[3,8|5,] 0,1 old {i -> i}");
}

enum trait {
    DYNAMIC,
    EMPTY,
    SEVERAL_OUTPUTS,
    SUBGRAPH,
    SHARED_VALUE,
    ONE_NODE,
    LARGE,
    TRAIT_COUNT
};

static void note_traits(const struct specimen *s, int *traits)
{
    const struct graph *graph = &s->model->graph;
    assert_in_range(graph->node_count, 1, MAX_GROWN_NODES);
    traits[SEVERAL_OUTPUTS] += graph->output_count > 1;
    traits[SUBGRAPH] += s->model->node_count > graph->node_count;
    traits[ONE_NODE] += graph->node_count == 1;
    traits[LARGE] += graph->node_count > 40;
    for (int i = 0; i < graph->input_count; i++) {
        traits[EMPTY] += tensor_count(&s->sets[0][i]) == 0;
        traits[DYNAMIC] += s->set_count == 2 && !tensor_same_shape(&s->sets[0][i], &s->sets[1][i]);
    }
    for (int n = 1; n < graph->node_count; n++)
        traits[SHARED_VALUE] +=
            graph->nodes[n].input_count && graph->nodes[n - 1].input_count &&
            graph->nodes[n].inputs[0].value == graph->nodes[n - 1].inputs[0].value;
}

static void expect_runs(const struct specimen *s)
{
    lks_tensor outputs[4 * MAX_GROWN_NODES];
    lks_ref *ref;
    assert_ok(lks_ref_create(s->model, 0, &ref, &err), err);
    for (int set = 0; set < s->set_count; set++) {
        assert_ok(lks_ref_run(ref, s->sets[set], outputs, nullptr, &err), err);
        for (int i = 0; i < s->model->graph.output_count; i++) {
            assert_int_equal(outputs[i].dtype, s->model->graph.outputs[i].type.dtype);
            assert_int_equal(outputs[i].rank, s->model->graph.outputs[i].type.rank);
        }
        tensors_free(outputs, s->model->graph.output_count);
    }
    lks_ref_free(ref);
}

static void graphs_run_and_have_every_trait(void **)
{
    struct vocabulary vocabulary;
    int traits[TRAIT_COUNT] = {0};
    assert_ok(vocabulary_create(&vocabulary, nullptr, 0, &err), err);
    for (int number = 0; number < 400; number++) {
        struct specimen s = graph_of(&vocabulary, number);
        expect_runs(&s);
        note_traits(&s, traits);
        lks_model_free(s.model);
    }
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        if (traits[trait] == 0)
            fail_msg("no graph has trait %d", trait);
    arena_free(&vocabulary.arena);
}

static bool has_op(const lks_model *model, const char *op)
{
    for (int n = 0; n < model->node_count; n++)
        if (strcmp(model->nodes[n]->op, op) == 0)
            return true;
    return false;
}

/* This fails for a new operator whose row does not say enough: give it a recipe. */
static void every_operator_of_the_table_is_generated(void **)
{
    struct vocabulary all;
    assert_ok(vocabulary_create(&all, nullptr, MAX_OPSET, &err), err);
    for (int w = 0; w < all.count; w++) {
        struct vocabulary one = all;
        one.words = &all.words[w];
        one.count = 1;
        bool found = false;
        for (int number = 0; number < 200 && !found; number++) {
            one.opset = number % 2 ? MAX_OPSET : (int)max64(one.words->op->since, MIN_FUZZ_OPSET);
            /* Few bytes make few steps. */
            struct choices choices = {{(uint64_t)number}, (const uint8_t[]){0}, 1};
            struct specimen s;
            if (random_graph(&one, &choices, &s, &err) == LKS_OK)
                found = has_op(s.model, all.words[w].op->name);
            lks_model_free(s.model);
        }
        if (!found)
            fail_msg("%s is never generated", all.words[w].op->name);
    }
    arena_free(&all.arena);
}

static void a_number_decides_a_graph_of_the_given_operators(void **)
{
    struct vocabulary vocabulary;
    struct digest last = {""};
    assert_ok(vocabulary_create(&vocabulary, "conv, Relu,Add", 13, &err), err);
    for (int number = 0; number < 20; number++) {
        struct specimen a = graph_of(&vocabulary, number), b = graph_of(&vocabulary, number);
        assert_string_equal(model_digest(a.model).text, model_digest(b.model).text);
        assert_string_not_equal(model_digest(a.model).text, last.text);
        last = model_digest(a.model);
        for (int n = 0; n < a.model->node_count; n++) {
            assert_contains("Conv Relu Add", a.model->nodes[n]->op);
            assert_int_equal(a.model->nodes[n]->opset, 13);
        }
        lks_model_free(a.model);
        lks_model_free(b.model);
    }
    arena_free(&vocabulary.arena);
}

static void impossible_wishes_are_refused(void **)
{
    struct vocabulary v;
    struct specimen s;
    assert_refused(vocabulary_create(&v, "Relu,Convolve", 0, &err), err, LKS_INVALID, "'Convolve'");
    arena_free(&v.arena);
    assert_refused(vocabulary_create(&v, ",", 0, &err), err, LKS_INVALID, "no operator");
    assert_refused(vocabulary_create(&v, nullptr, 99, &err), err, LKS_INVALID, "opsets 7 to");
    assert_ok(vocabulary_create(&v, "Mish", 13, &err), err);
    assert_refused(random_graph(&v, &(struct choices){0}, &s, &err), err, LKS_UNSUPPORTED,
                   "no graph");
    arena_free(&v.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_gives_its_choices),
        cmocka_unit_test(graphs_run_and_have_every_trait),
        cmocka_unit_test(every_operator_of_the_table_is_generated),
        cmocka_unit_test(a_number_decides_a_graph_of_the_given_operators),
        cmocka_unit_test(impossible_wishes_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
