/* Reads what torch.export.save writes: a program's signature, its weights and its inputs' sizes. */
#include "model/pytorch/readers.h"

#include "model/formats/rules.h"
#include "model/pytorch/program.h"
#include "model/pytorch/storage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SCHEMA_MAJOR 8
#define STRIDED 7

enum { PROGRAM, WEIGHTS, CONSTANTS, RESULT_TREE, RESULT_KEYS, DOCUMENT_COUNT };

struct reading {
    struct bindings values, symbols;
    const char *name;                 /* of the program within the archive */
    cJSON *documents[DOCUMENT_COUNT]; /* freed by whoever runs the trace */
    struct names entries[DOCUMENT_COUNT];
    const cJSON **payloads; /* that `entries` number */
    int payload_count;
};

static const cJSON *parsed(struct reading *r, int document, const char *member)
{
    struct trace *t = r->values.t;
    struct mapped_file text = trace_member(t, member);
    trace_spend(t, (int64_t)text.size / 4);
    if (json_parse(text.bytes, text.size, &r->documents[document], t->err) != LKS_OK) {
        error_prefix(t->err, "%s", member);
        trace_leave(t);
    }
    return r->documents[document];
}

/* The program named "model", or else the only one. */
static const char *program_name(struct trace *t)
{
    const char *found = nullptr;
    for (int i = 0; i < t->archive->member_count; i++) {
        const char *name = t->archive->members[i].name;
        if (strncmp(name, "models/", 7) != 0 || !path_has_extension(name, ".json"))
            continue;
        if (strcmp(name, "models/model.json") == 0)
            return "model";
        found = found ? "" : trace_text(t, "%.*s", (int)strlen(name) - 12, name + 7);
    }
    if (!found || !*found)
        REFUSE(t, LKS_INVALID, "this .pt2 archive holds %s; save one with torch.export.save",
               found ? "several programs" : "no exported program, perhaps only compiled code");
    return found;
}

static const cJSON *payload_of(struct reading *r, int document, const char *folder,
                               const char *name)
{
    struct trace *t = r->values.t;
    if (!r->documents[document]) {
        const char *member = trace_text(t, "data/%s/%s_%s_config.json", folder, r->name, folder);
        if (!archive_has(t->archive, member))
            REFUSE(t, LKS_UNSUPPORTED,
                   "the archive lacks '%s'; load and save it with PyTorch 2.9 or later", member);
        const cJSON *config = program_field(t, parsed(r, document, member), "config");
        for (const cJSON *entry = config->child; entry && entry->string; entry = entry->next) {
            trace_try(t, names_put(&r->entries[document], &t->arena, entry->string,
                                   r->payload_count, t->err));
            *TRACE_PUSH(t, r->payloads, r->payload_count) = entry;
        }
    }
    int number = names_get(&r->entries[document], name);
    if (number < 0)
        REFUSE(t, LKS_INVALID, "the archive lacks the weight '%.200s'", name);
    return r->payloads[number];
}

static struct sizes known_sizes(struct trace *t, const cJSON *list)
{
    struct sizes sizes = {0};
    for (const cJSON *size = list->child; size; size = size->next)
        sizes_append(t, &sizes, ivalue_int(t, program_int(t, program_field(t, size, "as_int"))));
    return sizes;
}

static lks_dtype dtype_of(struct trace *t, const cJSON *meta)
{
    if (program_int(t, program_field(t, meta, "layout")) != STRIDED)
        REFUSE(t, LKS_UNSUPPORTED, "sparse tensors are not supported");
    return dtype_of_exported(t, program_int(t, program_field(t, meta, "dtype")));
}

static struct ivalue *stored_input(struct reading *r, int document, const char *name)
{
    struct trace *t = r->values.t;
    const char *folder = document == WEIGHTS ? "weights" : "constants";
    const cJSON *payload = payload_of(r, document, folder, name);
    if (cJSON_IsTrue(program_field(t, payload, "use_pickle")))
        REFUSE(t, LKS_UNSUPPORTED, "'%.200s' is a tensor subclass, such as a quantized weight",
               name);
    const cJSON *meta = program_field(t, payload, "tensor_meta");
    const char *file = program_text(t, program_field(t, payload, "path_name"));
    struct placement place = {
        trace_text(t, "data/%s/%.200s", folder, file), dtype_of(t, meta),
        known_sizes(t, program_field(t, meta, "sizes")),
        known_sizes(t, program_field(t, meta, "strides")),
        program_int(t, program_field(t, program_field(t, meta, "storage_offset"), "as_int"))};
    struct ivalue *v = &stored_tensor(t, &place)->value;
    stored_name(v, name);
    return v;
}

/* An input's dimension is factor * symbol + offset. */
struct linear {
    const char *symbol;
    int64_t factor, offset;
};

/* Reads SymPy's spelling, such as Add(Mul(Integer(2), Symbol('s0', ...)), Integer(1)). */
static struct linear linear_of(struct trace *t, const char **text, int depth)
{
    const char *open = strchr(*text, '('), *head = *text + strspn(*text, ", ");
    if (!open || depth > 2 || strchr("AMIS", *head) == nullptr)
        REFUSE(t, LKS_UNSUPPORTED, "an input's size has the formula %.200s", *text);
    *text = open + 1;
    struct linear y = {nullptr, 0, *head == 'M'};
    if (*head == 'I')
        y.offset = clamp64(strtoll(*text, nullptr, 10), -INT32_MAX, INT32_MAX);
    if (*head == 'S' && **text)
        y = (struct linear){trace_text(t, "%.*s", (int)strcspn(*text + 1, "'"), *text + 1), 1};
    for (int i = 0; i < 2 && (*head == 'A' || *head == 'M'); i++) {
        struct linear x = linear_of(t, text, depth + 1);
        if ((x.symbol && y.symbol) || llabs(x.factor) + llabs(x.offset) > INT32_MAX ||
            llabs(y.factor) + llabs(y.offset) > INT32_MAX)
            REFUSE(t, LKS_UNSUPPORTED, "an input's size has the formula %.200s", head);
        y.symbol = x.symbol ? x.symbol : y.symbol;
        y.factor = *head == 'A' ? y.factor + x.factor : y.factor * x.offset + x.factor * y.offset;
        y.offset = *head == 'A' ? y.offset + x.offset : y.offset * x.offset;
    }
    *text += strcspn(*text, ")");
    *text += **text != 0;
    return y;
}

static const char *linear_text(struct trace *t, struct linear l)
{
    const char *product =
        l.factor == 1 ? l.symbol : trace_text(t, "%" PRId64 "*%s", l.factor, l.symbol);
    return l.offset ? trace_text(t, "%s%+" PRId64, product, l.offset) : product;
}

/* PyTorch lets sizes of 0 and 1 pass where it has noted a least size of 2. */
static void assume_range(struct reading *r, const char *symbol, struct ivalue *value,
                         const char *what)
{
    struct trace *t = r->values.t;
    const cJSON *range =
        json_get(program_field(t, r->documents[PROGRAM], "range_constraints"), symbol);
    for (int upper = 0; upper <= 1; upper++) {
        const cJSON *bound = json_get(range, upper ? "max_val" : "min_val");
        if (!cJSON_IsNumber(bound) || (!upper && program_int(t, bound) <= 2))
            continue;
        struct ivalue *limit = ivalue_int(t, program_int(t, bound));
        struct ivalue *beyond =
            number_apply(t, NUM_LESS, upper ? limit : value, upper ? value : limit);
        number_assume(t, number_apply(t, NUM_NOT, beyond, nullptr),
                      trace_text(t, "%s, where %s is at %s %" PRId64, what, symbol,
                                 upper ? "most" : "least", limit->i));
    }
}

/* Holds a measured dimension to its formula, and gives the formula's value. */
static struct ivalue *constrained(struct reading *r, struct ivalue *measured, struct linear l,
                                  const char *what)
{
    struct trace *t = r->values.t;
    struct ivalue *symbol = bindings_get(&r->symbols, l.symbol);
    if (!symbol) {
        symbol =
            number_with(t, NUM_FLOOR_DIV, number_with(t, NUM_SUB, measured, l.offset), l.factor);
        bindings_put(&r->symbols, l.symbol, symbol);
        assume_range(r, l.symbol, symbol, what);
    }
    struct ivalue *size =
        number_with(t, NUM_ADD, number_with(t, NUM_MUL, symbol, l.factor), l.offset);
    number_assume(t, number_apply(t, NUM_EQUAL, measured, size), what);
    return size;
}

static struct ivalue *tensor_input(struct reading *r, const cJSON *graph, const char *name)
{
    struct trace *t = r->values.t;
    const cJSON *meta = program_field(t, program_field(t, graph, "tensor_values"), name);
    lks_type type = {dtype_of(t, meta)};
    int64_t examples[LKS_MAX_RANK] = {0};
    struct linear formulas[LKS_MAX_RANK] = {0};
    for (const cJSON *size = program_field(t, meta, "sizes")->child; size; size = size->next) {
        int d = type.rank++;
        trace_try(t, check_stored_rank(type.rank, t->err));
        const cJSON *formula = json_get(size, "as_expr");
        if (formula) {
            const char *text = program_text(t, program_field(t, formula, "expr_str"));
            formulas[d] = linear_of(t, &text, 0);
            const cJSON *hint = json_get(json_get(formula, "hint"), "as_int");
            examples[d] = hint ? program_int(t, hint) : formulas[d].factor + formulas[d].offset;
        }
        int64_t known =
            formula ? formulas[d].offset : program_int(t, program_field(t, size, "as_int"));
        trace_try(t, type_set_dim(&type, d, formulas[d].symbol ? -1 : max64(known, 0),
                                  formulas[d].symbol ? linear_text(t, formulas[d]) : "", t->err));
    }
    struct tensor *x = traced_input(t, name, &type, examples);
    for (int d = 0; d < type.rank; d++)
        if (formulas[d].symbol)
            x->sizes.dims[d] =
                constrained(r, x->sizes.dims[d], formulas[d],
                            trace_text(t, "it was exported for axis %d of %.200s being %s", d, name,
                                       linear_text(t, formulas[d])));
    return &x->value;
}

static struct ivalue *user_input(struct reading *r, const cJSON *graph, const cJSON *argument)
{
    struct trace *t = r->values.t;
    const cJSON *item = program_variant(t, argument);
    if (strcmp(item->string, "as_tensor") == 0)
        return tensor_input(r, graph, program_text(t, program_field(t, item, "name")));
    if (strcmp(item->string, "as_sym_int") != 0)
        return program_argument(&r->values, argument);
    const char *name = program_text(t, program_field(t, item, "as_name"));
    return traced_item(t, traced_input(t, name, &(lks_type){LKS_INT64}, nullptr));
}

static void define_input(struct reading *r, const cJSON *graph, const cJSON *spec)
{
    struct trace *t = r->values.t;
    const char *kind = spec->string;
    if (strcmp(kind, "constant_input") == 0)
        return;
    const cJSON *argument = program_field(t, spec, "arg");
    if (strcmp(kind, "user_input") == 0) {
        program_define(&r->values, argument, user_input(r, graph, argument));
        return;
    }
    bool is_constant =
        strcmp(kind, "tensor_constant") == 0 || cJSON_IsFalse(json_get(spec, "persistent"));
    if (!is_constant && strcmp(kind, "parameter") != 0 && strcmp(kind, "buffer") != 0)
        REFUSE(t, LKS_UNSUPPORTED, "an input of the kind %.100s is not supported", kind);
    const char *name = program_text(t, program_field(t, spec, trace_text(t, "%.100s_name", kind)));
    program_define(&r->values, argument, stored_input(r, is_constant ? CONSTANTS : WEIGHTS, name));
}

/* The keys of the result if it is a dict of `count` tensors, and otherwise NULL. */
static const cJSON *result_keys(struct reading *r, const cJSON *module, int count)
{
    const cJSON *root = cJSON_GetArrayItem(json_get(module, "module_call_graph"), 0);
    const char *tree = cJSON_GetStringValue(json_get(json_get(root, "signature"), "out_spec"));
    r->documents[RESULT_TREE] = cJSON_Parse(tree);
    const cJSON *top = cJSON_GetArrayItem(r->documents[RESULT_TREE], 1);
    const cJSON *keys = r->documents[RESULT_KEYS] =
        cJSON_Parse(cJSON_GetStringValue(json_get(top, "context")));
    return cJSON_IsArray(keys) && cJSON_GetArraySize(keys) == count ? keys : nullptr;
}

static void add_outputs(struct reading *r, const cJSON *module, const cJSON *specs)
{
    struct trace *t = r->values.t;
    int count = cJSON_GetArraySize(specs), i = 0;
    const cJSON *keys = result_keys(r, module, count), *key = keys ? keys->child : nullptr;
    for (const cJSON *item = specs->child; item; item = item->next, i++) {
        const cJSON *spec = program_variant(t, item), *argument = program_field(t, spec, "arg");
        if (strcmp(spec->string, "user_output") != 0)
            REFUSE(t, LKS_UNSUPPORTED,
                   "it has a %.100s, and a graph cannot change its inputs or weights; export the "
                   "model in eval mode, with any state as an input and an output",
                   spec->string);
        struct ivalue *v = program_argument(&r->values, argument);
        const char *name = key && cJSON_IsString(key) ? key->valuestring
                           : count == 1               ? "output"
                                                      : trace_text(t, "output_%d", i);
        if (v->kind != IV_NONE && v->kind != IV_UNKNOWN)
            traced_output(t, name, v);
        key = key ? key->next : nullptr;
    }
}

static void follow(struct trace *t, void *reading)
{
    struct reading *r = reading;
    r->name = program_name(t);
    const cJSON *program = parsed(r, PROGRAM, trace_text(t, "models/%s.json", r->name));
    int64_t major =
        program_int(t, program_field(t, program_field(t, program, "schema_version"), "major"));
    if (major != SCHEMA_MAJOR)
        REFUSE(t, LKS_UNSUPPORTED, "its schema has version %" PRId64 ", and only %d is read", major,
               SCHEMA_MAJOR);
    const cJSON *module = program_field(t, program, "graph_module");
    const cJSON *graph = program_field(t, module, "graph");
    const cJSON *signature = program_field(t, module, "signature");
    for (const cJSON *spec = program_field(t, signature, "input_specs")->child; spec;
         spec = spec->next)
        define_input(r, graph, program_variant(t, spec));
    t->size_advice = "at these sizes the model takes another path than when it was exported";
    program_follow(&r->values, graph);
    add_outputs(r, module, program_field(t, signature, "output_specs"));
}

lks_status exported_read(struct archive *archive, lks_model *model, lks_error *err)
{
    int64_t effort = trace_effort(archive->file.size);
    struct trace t = {archive, &effort, err};
    struct reading reading = {{&t}, {&t}};
    lks_status status = trace_run(&t, follow, &reading);
    if (status == LKS_OK)
        status = trace_commit(&t, model);
    for (int i = 0; i < DOCUMENT_COUNT; i++)
        cJSON_Delete(reading.documents[i]);
    arena_free(&t.arena);
    return status;
}
