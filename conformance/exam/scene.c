#include "conformance/exam/scene.h"

#include "conformance/crop.h"
#include "conformance/difference.h"
#include "conformance/roles.h"
#include "conformance/windows.h"
#include "model/system.h"

#include <string.h>
#include <xxhash.h>

/* The samples of a made-up batch, and the most of a given batch that are run singly. */
#define BATCH_SAMPLES 3

static int64_t count_elements(const lks_tensor *tensors, int64_t count)
{
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        if (tensors[i].kind != LKS_NONE)
            total += tensors[i].kind == LKS_TENSOR
                         ? tensor_count(&tensors[i])
                         : count_elements(tensors[i].data, tensors[i].dims[0]);
    return total;
}

static lks_status scene_create(struct scenes *s, struct scene *scene, lks_error *err)
{
    TRY(ARENA_NEW(&s->arena, scene->inputs, s->input_count, err));
    return ARENA_NEW(&s->arena, scene->expected, s->output_count, err);
}

static void scene_free(const struct scenes *s, struct scene *scene)
{
    tensors_free(scene->inputs, s->input_count);
    tensors_free(scene->expected, s->output_count);
    tensors_free(scene->reference, s->output_count);
    arena_free(&scene->spread.arena);
    stage_free(&scene->stage);
}

/* Runs the reference, or leaves the scene awaiting windows. */
static lks_status scene_expect(const struct scenes *s, struct scene *scene, lks_error *err)
{
    size_t peak = 0;
    lks_error why_whole = {LKS_OK};
    if (s->exam->window_above && !s->exam->subject->foreign)
        TRY(ref_forecast(s->ref, scene->inputs, nullptr, &peak, err));
    if (peak > s->exam->window_above) {
        scene->awaits_windows =
            windows_possible(s->ref, scene->inputs, scene->expected, &why_whole) == LKS_OK;
        if (scene->awaits_windows) {
            scene->elements = count_elements(scene->expected, s->output_count);
            return LKS_OK;
        }
    }
    double start = system_now_ms();
    lks_run_options options = {.stop = s->exam->stop};
    if (lks_ref_run(s->ref, scene->inputs, scene->expected, &options, err) != LKS_OK) {
        if (err->status == LKS_LIMIT && why_whole.status != LKS_OK)
            error_append(err, "; it cannot run on windows either, as %s", why_whole.message);
        return error_status(err);
    }
    scene->reference_ms = system_now_ms() - start;
    scene->compared = scene->elements = count_elements(scene->expected, s->output_count);
    return LKS_OK;
}

static lks_status scene_borrow(struct scenes *s, struct scene *scene, const lks_tensor *inputs,
                               lks_error *err)
{
    TRY(scene_create(s, scene, err));
    for (int i = 0; i < s->input_count; i++)
        scene->inputs[i] = tensor_borrow(&inputs[i]);
    return scene_expect(s, scene, err);
}

lks_status scene_adopt(struct scenes *s, struct scene *scene, const lks_tensor *outputs,
                       const double *seams, int seam_count, lks_error *err)
{
    for (int i = 0; i < s->output_count; i++) {
        lks_tensor *t = &scene->expected[i];
        if (!t->data)
            TRY(tensor_allocate(t, nullptr, err));
        memcpy(t->data, outputs[i].data, lks_tensor_bytes(t));
    }
    double start = system_now_ms();
    struct windowing windowing = {s->ref, scene->inputs, seams, seam_count, s->exam->stop};
    TRY(windows_overlay(&windowing, scene->expected, &scene->windows, &scene->compared, err));
    scene->reference_ms = system_now_ms() - start;
    scene->awaits_windows = false;
    return LKS_OK;
}

static uint64_t add_weight(uint64_t digest, const struct weight *weight)
{
    if (!weight || weight->is_seeded || !weight->bytes)
        return digest;
    return XXH3_64bits_withSeed(weight->bytes, weight_size(&weight->shape), digest);
}

bool scenes_weights_changed(struct scenes *s)
{
    const lks_model *model = s->exam->model;
    uint64_t digest = 0, before = s->weights_digest;
    for (int v = 0; v < model->value_count; v++)
        digest = add_weight(digest, model->values[v].weight);
    for (int n = 0; n < model->node_count; n++)
        for (int a = 0; a < model->nodes[n]->attr_count; a++)
            digest = add_weight(digest, model->nodes[n]->attrs[a].tensor);
    s->weights_digest = digest;
    return digest != before;
}

lks_status scenes_open(struct scenes *s, const struct exam *exam, lks_error *err)
{
    *s = (struct scenes){.exam = exam,
                         .input_count = exam->model->graph.input_count,
                         .output_count = exam->model->graph.output_count};
    TRY(lks_ref_create(exam->model, 0, &s->ref, err));
    scenes_weights_changed(s);
    return scene_borrow(s, &s->main, exam->inputs, err);
}

static void list_free(const struct scenes *s, struct scene_list *list)
{
    for (int i = 0; i < list->count; i++)
        scene_free(s, &list->items[i]);
    list->count = 0;
}

void scenes_close(struct scenes *s)
{
    scene_free(s, &s->main);
    list_free(s, &s->others);
    list_free(s, &s->batch);
    lks_ref_free(s->ref);
    arena_free(&s->arena);
}

static lks_status list_create(struct scenes *s, struct scene_list *list, int count, lks_error *err)
{
    TRY(ARENA_NEW(&s->arena, list->items, count, err));
    list->count = count;
    return LKS_OK;
}

/* Whether the input's shape or the order of its elements may change. */
static bool is_free(const struct scenes *s, int input)
{
    return s->main.inputs[input].kind == LKS_TENSOR &&
           !s->ref->program.values[s->exam->model->graph.inputs[input].value].shaping;
}

static bool is_dynamic(const struct scenes *s, int input, int axis)
{
    const lks_type *type = &s->exam->model->graph.inputs[input].type;
    return is_free(s, input) && axis < s->main.inputs[input].rank &&
           (type->rank < 0 || type->dims[axis] < 0);
}

/* Other data that is as valid as the first: the same elements, rotated by `turns` sevenths. */
static void copy_rotated(const lks_tensor *from, void *to, int turns)
{
    int64_t count = tensor_count(from);
    if (count == 0)
        return;
    size_t bytes = lks_tensor_bytes(from);
    size_t cut = (size_t)((count / 7 + 1) * turns % count) * dtype_size(from->dtype);
    memcpy(to, (const char *)from->data + cut, bytes - cut);
    memcpy((char *)to + bytes - cut, from->data, cut);
}

/* The ways to derive other inputs, in the order tried. */
enum variation { SHORTER, HALVED, FEWER_SAMPLES, ROTATED, UNCHANGED };

static lks_status vary_input(const struct scenes *s, int input, enum variation variation,
                             lks_tensor *varied, lks_error *err)
{
    const lks_tensor *t = &s->main.inputs[input];
    if (variation == UNCHANGED || !is_free(s, input)) {
        *varied = tensor_borrow(t);
        return LKS_OK;
    }
    lks_tensor rotated = tensor_like(t, t->dtype);
    *varied = rotated;
    int picture = -1;
    if (!picture_axis(&s->exam->model->graph.inputs[input], &picture))
        picture = -1;
    for (int d = 0; d < t->rank && variation != ROTATED; d++) {
        bool is_channels = picture >= 0 && d > 0 && d != picture && d != picture + 1;
        if (is_dynamic(s, input, d) && t->dims[d] > 1 && !is_channels &&
            (d == 0 || variation != FEWER_SAMPLES))
            varied->dims[d] -= variation == HALVED ? t->dims[d] / 2 : ceil_div(t->dims[d], 5);
    }
    TRY(tensor_allocate(&rotated, nullptr, err));
    copy_rotated(t, rotated.data, 1);
    lks_status status = tensor_crop(&rotated, (int64_t[LKS_MAX_RANK]){0}, varied, err);
    lks_tensor_free(&rotated);
    return status;
}

/* Inputs that we made up may not suit the model, which is nobody's fault. */
static bool is_unsuitable(lks_status status)
{
    return status == LKS_INVALID || status == LKS_UNSUPPORTED || status == LKS_LIMIT;
}

static lks_status derive_other(struct scenes *s, struct scene *scene, lks_error *err)
{
    TRY(scene_create(s, scene, err));
    for (enum variation variation = SHORTER;; variation++) {
        for (int i = 0; i < s->input_count; i++)
            TRY(vary_input(s, i, variation, &scene->inputs[i], err));
        lks_status status = scene_expect(s, scene, err);
        if (!is_unsuitable(status) || variation == UNCHANGED)
            return status;
        tensors_free(scene->inputs, s->input_count);
    }
}

static lks_status make_others(struct scenes *s, lks_error *err)
{
    const struct exam *exam = s->exam;
    TRY(list_create(s, &s->others, exam->other_count ? exam->other_count : 1, err));
    for (int i = 0; i < exam->other_count; i++)
        TRY(scene_borrow(s, &s->others.items[i], exam->others[i], err));
    return exam->other_count ? LKS_OK : derive_other(s, &s->others.items[0], err);
}

lks_status scenes_make_others(struct scenes *s, lks_error *err)
{
    if (s->others.made)
        return LKS_OK;
    lks_status status = make_others(s, err);
    s->others.made = status == LKS_OK;
    if (status != LKS_OK)
        list_free(s, &s->others);
    return status;
}

/* The first dimension of the first input in which it is dynamic, or 0. */
static int64_t batch_size(const struct scenes *s)
{
    for (int i = 0; i < s->input_count; i++)
        if (is_dynamic(s, i, 0))
            return s->main.inputs[i].dims[0];
    return 0;
}

static bool is_batched(const struct scenes *s, int input)
{
    return is_dynamic(s, input, 0) && s->main.inputs[input].dims[0] == batch_size(s);
}

static lks_tensor sample_of(const lks_tensor *batch, int64_t n)
{
    lks_tensor sample = tensor_borrow(batch);
    sample.dims[0] = 1;
    sample.data = tensor_at(&sample, n * tensor_count(&sample));
    return sample;
}

/* The main inputs if they are a batch already, and otherwise distinct samples made from them. */
static lks_status make_whole_batch(struct scenes *s, struct scene *scene, lks_error *err)
{
    TRY(scene_create(s, scene, err));
    for (int i = 0; i < s->input_count; i++) {
        const lks_tensor *t = &s->main.inputs[i];
        if (!is_batched(s, i) || batch_size(s) > 1) {
            scene->inputs[i] = tensor_borrow(t);
            continue;
        }
        scene->inputs[i] = tensor_like(t, t->dtype);
        scene->inputs[i].dims[0] = BATCH_SAMPLES;
        TRY(tensor_allocate(&scene->inputs[i], nullptr, err));
        for (int n = 0; n < BATCH_SAMPLES; n++)
            copy_rotated(t, sample_of(&scene->inputs[i], n).data, n);
    }
    return scene_expect(s, scene, err);
}

/* Whether the reference gives sample n of `size` the same bits alone as in the batch. */
static bool is_independent(const struct scenes *s, const struct scene *batch,
                           const struct scene *single, int64_t n, int64_t size)
{
    if (batch->awaits_windows || single->awaits_windows)
        return false;
    for (int i = 0; i < s->output_count; i++) {
        const lks_tensor *all = &batch->expected[i];
        bool batched = all->kind == LKS_TENSOR && all->rank > 0 && all->dims[0] == size;
        lks_tensor part = batched ? sample_of(all, n) : *all;
        if (!tensors_agree(&part, &single->expected[i]) &&
            !tensors_agree(all, &single->expected[i]))
            return false;
    }
    return true;
}

static int64_t whole_batch_size(const struct scenes *s)
{
    return batch_size(s) == 1 ? BATCH_SAMPLES : batch_size(s);
}

/* Which sample of the batch the single one at `k` is. */
static int64_t sample_number(const struct scenes *s, int k)
{
    return k * (whole_batch_size(s) - 1) / max64(s->batch.count - 2, 1);
}

bool scenes_batch_agrees(const struct scenes *s)
{
    for (int k = 0; k + 1 < s->batch.count; k++)
        if (!is_independent(s, s->batch.items, &s->batch.items[1 + k], sample_number(s, k),
                            whole_batch_size(s)))
            return false;
    return true;
}

static lks_status make_batch(struct scenes *s, lks_error *err)
{
    int singles = (int)min64(whole_batch_size(s), BATCH_SAMPLES);
    TRY(list_create(s, &s->batch, 1 + singles, err));
    const struct scene *batch = &s->batch.items[0];
    TRY(make_whole_batch(s, &s->batch.items[0], err));
    for (int k = 0; k < singles; k++) {
        struct scene *single = &s->batch.items[1 + k];
        int64_t n = sample_number(s, k);
        TRY(scene_create(s, single, err));
        for (int i = 0; i < s->input_count; i++)
            single->inputs[i] = is_batched(s, i) ? sample_of(&batch->inputs[i], n)
                                                 : tensor_borrow(&batch->inputs[i]);
        TRY(scene_expect(s, single, err));
    }
    return scenes_batch_agrees(s) ? LKS_OK
                                  : FAIL(err, LKS_UNSUPPORTED, "the samples depend on each other");
}

lks_status scenes_make_batch(struct scenes *s, lks_error *err)
{
    if (s->batch.made || batch_size(s) == 0 || s->main.windows || s->main.awaits_windows)
        return LKS_OK;
    lks_status status = make_batch(s, err);
    if (status != LKS_OK)
        list_free(s, &s->batch);
    s->batch.made = status == LKS_OK || is_unsuitable(status);
    return s->batch.made ? LKS_OK : status;
}
