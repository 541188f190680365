#include "conformance/check/agenda.h"

#include "conformance/text.h"
#include "conformance/verdict.h"

#include <inttypes.h>
#include <string.h>

/* In multiply-adds. They are not times, so that every machine makes the same choices. */
#define SMALL_WORK 1e9   /* above it the properties would rather have a smaller size */
#define COSTLY_WORK 3e9  /* above it they share a few configurations */
#define CHOSEN_WORK 4e10 /* above it a size is run only if asked for */
#define HUGE_WORK 3e11   /* above it two thread counts must do */

/* Leaves room among the trials for the properties. */
#define MAX_THREAD_COUNTS 200

/* Prime and odd sizes leave a remainder in every tile, unless the model's strides forbid them. */
static const struct {
    struct size near;
    int64_t length;
} tiers[] = {{{61, 47}, 7}, {{333, 251}, 33}, {{640, 480}, 128}};

static const struct config properties[] = {
    {7, .small_tasks = true},
    {26, .small_tasks = true},
    {128, .small_tasks = true},
    {4, .schedule = 1, .small_tasks = true},
    {61, .schedule = 2, .small_tasks = true},
    {3, .region_rows = 3, .region_columns = 8, .small_tasks = true},
    {5, .schedule = 3, .region_rows = 8, .region_columns = 19},
    {2, .guard = true},
    {3, .audit = true},
    {2, .scenario = SCENARIO_RESHAPE},
    {3, .scenario = SCENARIO_BATCH},
    {2, .scenario = SCENARIO_SHARED},
    {3, .scenario = SCENARIO_FLUSH},
    {3, .scenario = SCENARIO_ROUNDING},
    {4, .scenario = SCENARIO_FRAMES},
};

static const struct config condensed_properties[] = {
    {128, .guard = true, .scenario = SCENARIO_FLUSH},
    {26, .schedule = 1, .region_rows = 16, .region_columns = 40},
    {5, .passes_off = (1 << PASS_COUNT) - 1},
    {4, .scenario = SCENARIO_RESHAPE},
};

/* The terms in each output element's sum. */
static double terms_of(const struct node *node, const lks_tensor *values)
{
    if (node->input_count < 2 || node->inputs[0].value == NO_VALUE)
        return 1;
    int weights = node->inputs[strcmp(node->op, "QLinearConv") == 0 ? 3 : 1].value;
    const lks_tensor *x = &values[node->inputs[0].value];
    if (strstr(node->op, "Conv") && weights != NO_VALUE && values[weights].rank > 1)
        return (double)tensor_span(&values[weights], 1, values[weights].rank);
    if ((strstr(node->op, "MatMul") || strstr(node->op, "Gemm")) && x->rank > 0)
        return (double)x->dims[x->rank - 1];
    return 1;
}

/* Storing an element, or loading a weight, takes as long as about ten multiply-adds. */
static lks_status estimate_work(const struct job *job, double *work, lks_error *err)
{
    const lks_model *model = job->model;
    lks_tensor *values = memory_alloc(nullptr, (size_t)model->value_count, sizeof *values, err);
    if (!values)
        return error_status(err);
    size_t peak;
    lks_status status = ref_forecast(job->ref, job->inputs, values, &peak, err);
    *work = 0;
    for (int v = 0; status == LKS_OK && v < model->value_count; v++) {
        const struct node *node = model->values[v].producer;
        if (values[v].rank >= 0)
            *work += (double)tensor_count(&values[v]) * (10 + (node ? terms_of(node, values) : 0));
    }
    memory_free(values);
    return status;
}

static lks_status note_shapes(struct job *job, struct agenda_item *item, lks_error *err)
{
    const struct graph *graph = &job->model->graph;
    TRY(ARENA_NEW(&job->arena, item->shapes, graph->input_count, err));
    for (int i = 0; item->chosen && i < graph->input_count; i++) {
        const lks_tensor *t =
            job->inputs[i].kind == LKS_SEQUENCE ? job->inputs[i].data : &job->inputs[i];
        struct shape_text dims = {""};
        bool dynamic = false;
        for (int d = 0; d < t->rank; d++) {
            TEXT_ADD(dims.text, "%s%" PRId64, d ? "x" : "", t->dims[d]);
            dynamic |= graph->inputs[i].type.dims[d] < 0;
        }
        if (dynamic && !(item->shapes[item->shape_count++] = arena_format(
                             &job->arena, err, "%s=%s", graph->inputs[i].name, dims.text)))
            return error_status(err);
    }
    item->label = arena_format(&job->arena, err, "%s", inputs_label(job->model, job->inputs).text);
    return item->label ? LKS_OK : error_status(err);
}

static lks_status size_up(struct job *job, struct agenda_item *item, lks_error *err)
{
    TRY(inputs_shape(job->ref, &item->request, job->inputs, err));
    lks_status status = note_shapes(job, item, err);
    if (status == LKS_OK && (status = estimate_work(job, &item->work, err)) != LKS_OK)
        error_prefix(err, "at %s", item->label);
    tensors_free(job->inputs, job->model->graph.input_count);
    return status;
}

static lks_status add_item(struct job *job, struct agenda *agenda, const struct agenda_item *item,
                           lks_error *err)
{
    for (int i = 0; i < agenda->count; i++)
        if (strcmp(agenda->items[i].label, item->label) == 0)
            return LKS_OK;
    struct agenda_item *slot = ARENA_PUSH(&job->arena, agenda->items, agenda->count, err);
    if (!slot)
        return error_status(err);
    *slot = *item;
    return LKS_OK;
}

static struct agenda_item tier_item(const struct wishes *wishes, int tier)
{
    return (struct agenda_item){
        {.seed = wishes->inputs.seed, .near = tiers[tier].near, .length = tiers[tier].length},
        .chosen = true};
}

static lks_status choose_sizes(struct job *job, const struct wishes *wishes, struct agenda *agenda,
                               lks_error *err)
{
    for (int tier = 0; tier < COUNT_OF(tiers); tier++) {
        struct agenda_item item = tier_item(wishes, tier);
        lks_status status = size_up(job, &item, err);
        if (status == LKS_RESOURCES)
            return status;
        if (status == LKS_OK && (!agenda->count || wishes->full || item.work <= CHOSEN_WORK))
            TRY(add_item(job, agenda, &item, err));
    }
    if (agenda->count)
        return LKS_OK;
    error_append(err, "; no shapes that were tried suit the model, so give --shape or --input");
    return error_status(err);
}

static lks_status take_sizes(struct job *job, const struct wishes *wishes, struct agenda *agenda,
                             lks_error *err)
{
    for (int i = 0; i == 0 || i < wishes->size_count; i++) {
        struct agenda_item item = {wishes->inputs};
        if (wishes->size_count)
            item.request.size = wishes->sizes[i];
        TRY(size_up(job, &item, err));
        TRY(add_item(job, agenda, &item, err));
    }
    return LKS_OK;
}

static struct agenda_item *smallest(const struct agenda *agenda)
{
    struct agenda_item *best = agenda->items;
    for (int i = 1; i < agenda->count; i++)
        if (agenda->items[i].work < best->work)
            best = &agenda->items[i];
    return best;
}

/* If all that the user asked for is costly, adds a small size for the properties. */
static lks_status add_companion(struct job *job, const struct wishes *wishes, struct agenda *agenda,
                                lks_error *err)
{
    struct agenda_item item = tier_item(wishes, 0);
    double work = smallest(agenda)->work;
    if (work <= SMALL_WORK)
        return LKS_OK;
    lks_status status = size_up(job, &item, err);
    if (status == LKS_OK && item.work < work / 2)
        return add_item(job, agenda, &item, err);
    return status == LKS_RESOURCES ? status : LKS_OK;
}

/* The user's instruction set holds throughout. */
static void add_config(const struct wishes *wishes, struct agenda_item *item, struct config config)
{
    if (wishes->isa && !config.isa[0] && strcmp(wishes->isa, lks_engine_isa(0)) != 0)
        TEXT_ADD(config.isa, "%s", wishes->isa);
    if (item->config_count < MAX_TRIALS)
        item->configs[item->config_count++] = config;
}

/* The user's thread counts take turns in place of our own. */
static void add_property(const struct wishes *wishes, struct agenda_item *item,
                         struct config config)
{
    if (wishes->thread_count)
        config.threads = wishes->threads[item->config_count % wishes->thread_count];
    if (config.schedule)
        config.schedule += wishes->inputs.seed % 1000000 * 1000;
    config = subject_config(wishes->subject, config);
    bool is_new = !config_is_plain(&config) || (wishes->subject->foreign && config.threads > 8);
    for (int i = 0; is_new && i < item->config_count; i++)
        is_new = strcmp(config_text(&config).text, config_text(&item->configs[i]).text) != 0;
    if (wishes->subject->tunable || is_new)
        add_config(wishes, item, config);
}

static void add_properties(const struct wishes *wishes, struct agenda_item *item)
{
    bool condensed = item->work > COSTLY_WORK && !wishes->full;
    for (int i = 1; !wishes->isa && lks_engine_isa(i); i++) {
        struct config config = {2, .small_tasks = true};
        TEXT_ADD(config.isa, "%s", lks_engine_isa(i));
        add_property(wishes, item, config);
    }
    for (int i = 0; condensed && i < COUNT_OF(condensed_properties); i++)
        add_property(wishes, item, condensed_properties[i]);
    for (int pass = 0; !condensed && pass < PASS_COUNT; pass++)
        add_property(wishes, item, (struct config){2 + pass % 2, .passes_off = 1U << pass});
    for (int i = 0; !condensed && i < COUNT_OF(properties); i++)
        add_property(wishes, item, properties[i]);
}

static void add_thread_counts(const struct wishes *wishes, struct agenda_item *item)
{
    static const int usual[] = {1, 2, 3, 8};
    for (int i = 0; i < wishes->thread_count; i++)
        add_config(wishes, item, (struct config){wishes->threads[i]});
    int first = item->work > HUGE_WORK && !wishes->full ? 2 : 0;
    for (int i = first; !wishes->thread_count && i < COUNT_OF(usual); i++)
        add_config(wishes, item, (struct config){usual[i]});
}

static void add_configs(const struct wishes *wishes, struct agenda_item *item, bool is_smallest)
{
    for (int i = 0; i < wishes->config_count; i++)
        add_config(wishes, item, wishes->configs[i]);
    if (wishes->config_count)
        return;
    add_thread_counts(wishes, item);
    if (!wishes->quick && (is_smallest || wishes->full))
        add_properties(wishes, item);
    bool every_count = wishes->full && is_smallest && !wishes->thread_count;
    for (int threads = 2; every_count && threads <= 128; threads++)
        add_property(wishes, item,
                     (struct config){threads, .schedule = threads, .small_tasks = true});
}

lks_status agenda_make(struct job *job, const struct wishes *wishes, struct agenda *agenda,
                       lks_error *err)
{
    *agenda = (struct agenda){0};
    if (wishes->thread_count > MAX_THREAD_COUNTS)
        return FAIL(err, LKS_LIMIT, "the limit is %d thread counts in one check",
                    MAX_THREAD_COUNTS);
    bool asked = wishes->size_count || wishes->inputs.file_count || wishes->inputs.shape_count;
    TRY((asked ? take_sizes : choose_sizes)(job, wishes, agenda, err));
    if (asked && !wishes->quick && !wishes->config_count)
        TRY(add_companion(job, wishes, agenda, err));
    for (struct agenda_item *item = agenda->items; item < agenda->items + agenda->count; item++) {
        TRY(ARENA_NEW(&job->arena, item->configs, MAX_TRIALS, err));
        add_configs(wishes, item, item == smallest(agenda));
    }
    return LKS_OK;
}
