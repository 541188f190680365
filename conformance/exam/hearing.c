#include "conformance/exam/hearing.h"

#include "conformance/difference.h"
#include "conformance/judge/whole.h"
#include "conformance/text.h"

#include <string.h>

static struct court court_of(struct session *s)
{
    struct scenes *scenes = s->scenes;
    return (struct court){scenes->ref, &scenes->exam->subject->foreign->arithmetic,
                          &scenes->judgement.nodes, &s->finding->incident};
}

/* Most runs repeat an earlier one, and a node is judged once for each set of values. */
lks_status hearing_see_node(void *session, const struct node *node, const lks_tensor *inputs,
                            const lks_tensor *outputs, int poison, lks_error *err)
{
    struct session *s = session;
    struct scenes *scenes = s->scenes;
    struct court court = court_of(s);
    char key[96] = "";
    TEXT_ADD(key, "%d %s", node->id, tensors_digest(outputs, node->output_count).text);
    TEXT_ADD(key, "%s", tensors_digest(inputs, node->input_count).text);
    if (names_get(&scenes->right, key) >= 0)
        return LKS_OK;
    TRY(judge_node(&court, node, inputs, outputs, poison, err));
    const char *kept = arena_string(&scenes->arena, key, strlen(key), err);
    return kept ? names_put(&scenes->right, &scenes->arena, kept, 0, err) : error_status(err);
}

static bool note_variation(struct session *s, const char *how)
{
    struct judgement *judgement = &s->scenes->judgement;
    if (s->scenes->exam->subject->foreign->stable)
        return session_fault(s, FAULT_VARIES, "the results are accurate, but their bits vary %s",
                             how);
    if (!judgement->variation[0])
        TEXT_ADD(judgement->variation, "%s", how);
    return true;
}

static bool note_change(struct session *s, const struct config *before)
{
    char how[sizeof s->scenes->judgement.variation] = "";
    const struct config *now = &s->setup.config;
    if (before->threads != now->threads)
        TEXT_ADD(how, "with the thread count, from %d to %d", before->threads, now->threads);
    else if (before->schedule != now->schedule || before->audit != now->audit)
        TEXT_ADD(how, "with the order of the tasks");
    else
        TEXT_ADD(how, "from run to run");
    return note_variation(s, how);
}

static bool judge_outputs(struct session *s, struct scene *scene, const struct stage *stage)
{
    struct scenes *scenes = s->scenes;
    const struct exam *exam = scenes->exam;
    struct court court = court_of(s);
    struct cutting cutting = {exam->subject,  s->setup,      &court,    scene->inputs,
                              stage->outputs, stage->poison, exam->stop};
    struct spread *spread = &scene->spread;
    lks_error err;
    if (!spread->ref)
        *spread = (struct spread){scenes->ref,   court.arithmetic, nullptr,
                                  scene->inputs, exam->stop,       scene->expected};
    bool thorough = scene == &scenes->main && !scene->reference;
    lks_status status = judge_whole(&cutting, spread, thorough, &scenes->judgement.overall, &err);
    return session_accepts(s, status, &err);
}

static lks_status adopt(struct scenes *scenes, struct scene *scene, const struct stage *stage,
                        lks_error *err)
{
    if (!scene->reference) {
        scene->reference = scene->expected;
        TRY(ARENA_NEW(&scenes->arena, scene->expected, scenes->output_count, err));
    }
    tensors_free(scene->expected, scenes->output_count);
    for (int o = 0; o < scenes->output_count; o++)
        TRY(tensor_copy(&stage->outputs[o], nullptr, &scene->expected[o], err));
    return LKS_OK;
}

bool hearing_settle(struct session *s, struct scene *scene, const struct stage *stage)
{
    const struct foreign *foreign = s->scenes->exam->subject->foreign;
    bool same = scene->reference != nullptr;
    for (int o = 0; same && o < stage->output_count; o++)
        same = tensors_agree(&scene->expected[o], &stage->outputs[o]);
    if (!same && !foreign->arithmetic.exact) {
        if (!foreign->by_node && !judge_outputs(s, scene, stage))
            return false;
        if (scene->reference && !note_change(s, &scene->settled_by))
            return false;
        if (adopt(s->scenes, scene, stage, &s->finding->err) != LKS_OK)
            return false;
    }
    scene->settled_by = s->setup.config;
    return true;
}

bool hearing_compare_batch(struct session *s)
{
    return scenes_batch_agrees(s->scenes) || note_variation(s, "with the size of the batch");
}
