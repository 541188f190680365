/*
 * A lite-interpreter file names its inputs, but not their types or ranks. Those that the user has
 * not given are guessed, and the guess with which the program fits together best is kept.
 */
#include "model/pytorch/readers.h"

#include "model/pytorch/bytecode.h"
#include "model/pytorch/pickle.h"
#include "model/pytorch/tensors.h"

#include <string.h>

#define MAX_INPUTS 256
#define MAX_RESULT_DEPTH 16
/* The ranks of so many inputs are varied one by one. Further ones follow the last. */
#define MAX_VARIED 3
#define USUAL_SIDE 224
#define USUAL_LENGTH 16

/* A matrix is tried first, since a model that takes one often takes any rank. */
static const int ranks[] = {2, 3, 4, 5, 1};

struct attempt {
    const struct examples *examples;
    int guess;         /* a digit for each guessed input, in base COUNT_OF(ranks) */
    int guessed_count; /* how many inputs are guessed */
    lks_type *types;   /* by input. They narrow from one trace to the next. */
    int type_count;
};

static const lks_tensor *example_for(const struct examples *examples, const char *name)
{
    for (int i = 0; i < examples->count; i++)
        if (!examples->inputs[i].name || strcmp(examples->inputs[i].name, name) == 0)
            return &examples->inputs[i].shape;
    return nullptr;
}

/* The first guesses give all inputs one rank. */
static lks_tensor guessed_shape(struct attempt *a)
{
    int digits = a->guess, shift = 0;
    for (int i = 0; i < min64(a->guessed_count, MAX_VARIED - 1); i++)
        shift = (digits /= COUNT_OF(ranks)) % COUNT_OF(ranks);
    a->guessed_count++;
    lks_tensor shape = {.rank = ranks[(a->guess + shift) % COUNT_OF(ranks)]};
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = d == 0 && shape.rank > 1 ? 1 : USUAL_LENGTH;
    if (shape.rank >= 4) {
        shape.dims[1] = 3;
        shape.dims[shape.rank - 2] = a->examples->height ? a->examples->height : USUAL_SIDE;
        shape.dims[shape.rank - 1] = a->examples->width ? a->examples->width : USUAL_SIDE;
    }
    return shape;
}

static struct ivalue *tensor_input(struct trace *t, struct attempt *a, const char *name)
{
    const lks_tensor *given = example_for(a->examples, name);
    lks_tensor shape = given ? *given : guessed_shape(a);
    if (t->input_count >= MAX_INPUTS)
        REFUSE(t, LKS_LIMIT, "it has more than %d inputs", MAX_INPUTS);
    lks_type *type = &a->types[t->input_count];
    if (t->input_count >= a->type_count) {
        a->type_count = t->input_count + 1;
        *type = (lks_type){shape.dtype == LKS_FLOAT64 ? LKS_UNDEFINED : shape.dtype, shape.rank};
        for (int d = 0; d < shape.rank; d++)
            type->dims[d] = -1;
    }
    lks_type declared = *type;
    declared.dtype = type->dtype ? type->dtype : LKS_FLOAT32;
    struct tensor *x = traced_input(t, name, &declared, shape.dims);
    x->declared = type->dtype ? nullptr : &type->dtype;
    for (int d = 0; d < shape.rank; d++)
        if (x->sizes.dims[d]->formula)
            x->sizes.dims[d]->formula->declared = &type->dims[d];
    t->ranks_guessed |= !given;
    return &x->value;
}

/* A parameter with a default keeps it, unless it is an optional tensor that the user gives. */
static struct ivalue *argument_for(struct trace *t, struct attempt *a, struct ivalue *parameter)
{
    const char *name = ivalue_expect(t, bytecode_entry(t, parameter, "name"), IV_STRING)->s;
    const char *type = ivalue_expect(t, bytecode_entry(t, parameter, "type"), IV_STRING)->s;
    struct ivalue *usual = bytecode_entry(t, parameter, "default_value");
    const lks_tensor *given = example_for(a->examples, name);
    bool named = given && given != example_for(a->examples, "");
    if (strcmp(type, "Tensor") == 0 || (strcmp(type, "Optional[Tensor]") == 0 && named))
        return tensor_input(t, a, name);
    if (usual->kind != IV_NONE || strncmp(type, "Optional[", 9) == 0)
        return usual;
    lks_type scalar = {strcmp(type, "int") == 0     ? LKS_INT64
                       : strcmp(type, "float") == 0 ? LKS_FLOAT64
                       : strcmp(type, "bool") == 0  ? LKS_BOOL
                                                    : LKS_UNDEFINED};
    if (scalar.dtype == LKS_UNDEFINED)
        REFUSE(t, LKS_UNSUPPORTED,
               "forward takes '%.100s' as %.100s; wrap the model in a module that takes each "
               "tensor as an argument of its own",
               name, type);
    return traced_item(t, traced_input(t, name, &scalar, nullptr));
}

static void add_outputs(struct trace *t, const char *name, struct ivalue *v, int depth)
{
    trace_spend(t, 1);
    if (depth > MAX_RESULT_DEPTH)
        REFUSE(t, LKS_LIMIT, "its results nest deeper than the limit of %d", MAX_RESULT_DEPTH);
    if (v->kind == IV_NONE || v->kind == IV_UNKNOWN)
        return;
    if (v->kind != IV_DICT && !ivalue_is_sequence(v)) {
        traced_output(t, name, v);
        return;
    }
    for (int i = v->kind == IV_DICT, step = i + 1; i < v->count; i += step) {
        const struct ivalue *key = v->kind == IV_DICT ? v->items[i - 1] : nullptr;
        const char *inner = !key || key->kind != IV_STRING ? trace_text(t, "%s_%d", name, i / step)
                            : depth ? trace_text(t, "%s_%.200s", name, key->s)
                                    : key->s;
        add_outputs(t, inner, v->items[i], depth + 1);
    }
}

static void follow(struct trace *t, void *attempt)
{
    struct attempt *a = attempt;
    struct ivalue *methods = bytecode_read(t), *module = pickle_read(t, "data.pkl", "data");
    struct ivalue *forward = bytecode_method(t, methods, module, "forward");
    struct ivalue *parameters = bytecode_entry(t, *ivalue_item(t, forward, 2), "arguments");
    struct ivalue *stack = ivalue_of(t, IV_LIST, 1, &module);
    for (int i = 1; i < ivalue_expect(t, parameters, IV_TUPLE)->count; i++)
        ivalue_append(t, stack, argument_for(t, a, parameters->items[i]));
    t->size_advice = "at these sizes the model takes another path than at those it was read for; "
                     "give them alone, with --shape or --size";
    bytecode_call(t, methods, forward, stack, 0);
    add_outputs(t, "output", *ivalue_item(t, stack, -1), 0);
}

/* Leaves the last trace in `t`, whose first three fields are set. */
static lks_status try_guess(struct trace *t, struct attempt *a, int guess)
{
    lks_status status;
    a->guess = guess;
    a->type_count = 0;
    do {
        arena_free(&t->arena);
        *t = (struct trace){t->archive, t->effort, t->err};
        a->guessed_count = 0;
        status = trace_run(t, follow, a);
    } while (t->learned);
    return status;
}

/* Higher is better: a whole trace with few doubts, or else one that went far. */
static int64_t merit_of(const struct trace *t, lks_status status)
{
    return status == LKS_OK && t->output_count
               ? INT64_MAX - t->doubts
               : t->call - (int64_t)t->doubts * t->call / (t->doubts + 1);
}

static lks_status trace_best_guess(struct trace *t, struct attempt *a)
{
    int best = 0, guess_count = 1;
    int64_t best_merit = -1;
    lks_status status = LKS_OK;
    for (int guess = 0; guess < guess_count && best_merit < INT64_MAX; guess++) {
        status = try_guess(t, a, guess);
        if (status == LKS_RESOURCES || *t->effort < 0)
            return status;
        if (merit_of(t, status) > best_merit) {
            best_merit = merit_of(t, status);
            best = guess;
        }
        for (int i = 0; guess == 0 && i < min64(a->guessed_count, MAX_VARIED); i++)
            guess_count *= COUNT_OF(ranks);
    }
    if (best != a->guess)
        status = try_guess(t, a, best);
    if (status == LKS_INVALID && t->ranks_guessed)
        error_append(t->err, "; the file does not declare its inputs, so try --shape or --input");
    return status;
}

lks_status lite_read(struct archive *archive, struct example_source source, lks_model *model,
                     lks_error *err)
{
    int64_t effort = trace_effort(archive->file.size);
    struct trace t = {archive, &effort, err};
    struct examples examples = {0};
    struct attempt attempt = {&examples};
    if (source.collect)
        TRY(source.collect(source.user, archive->scratch, &examples, err));
    TRY(ARENA_NEW(archive->scratch, attempt.types, MAX_INPUTS, err));
    lks_status status = trace_best_guess(&t, &attempt);
    if (status == LKS_OK)
        status = trace_commit(&t, model);
    arena_free(&t.arena);
    return status;
}
