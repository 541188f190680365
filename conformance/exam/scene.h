/* The sets of inputs that an examination runs, each with the outputs that it must give. */
#ifndef CONFORMANCE_EXAM_SCENE_H
#define CONFORMANCE_EXAM_SCENE_H

#include "conformance/exam/exam.h"
#include "conformance/judge/spread.h"
#include "conformance/stage.h"
#include "model/names.h"
#include "ref/interpreter.h"

struct scene {
    lks_tensor *inputs, *expected;
    /* The reference is too large to run whole, and `expected` is only shapes until scene_adopt. */
    bool awaits_windows;
    int windows;
    int64_t elements, compared; /* of `expected`, and those that came from the reference */
    double reference_ms;
    struct stage stage;
    /* Once the judge has put a foreign subject's outputs in `expected`, the reference's are here.
     */
    lks_tensor *reference;
    struct config settled_by;
    struct spread spread;
};

struct scene_list {
    struct scene *items;
    int count;
    bool made;
};

struct scenes {
    const struct exam *exam;
    struct arena arena;
    lks_ref *ref;
    int input_count, output_count;
    struct scene main;
    struct scene_list others; /* for the reshape and frames scenarios */
    struct scene_list batch;  /* a batch, then its samples; empty if they are not independent */
    uint64_t weights_digest;
    struct judgement judgement;
    struct names right; /* digests of the runs of single nodes that the judge has accepted */
};

/* Runs the reference on the exam's inputs. Close the scenes even after a failure. */
lks_status scenes_open(struct scenes *scenes, const struct exam *exam, lks_error *err);
void scenes_close(struct scenes *scenes);

/* Each makes its list on first use. */
lks_status scenes_make_others(struct scenes *scenes, lks_error *err);
lks_status scenes_make_batch(struct scenes *scenes, lks_error *err);
/* Whether each sample of the batch is expected to give the same bits alone. */
bool scenes_batch_agrees(const struct scenes *scenes);

/*
 * Settles a scene that awaits windows. Within windows on the corners, borders and `seams` it then
 * expects the reference's values, and elsewhere these first outputs of the subject.
 */
lks_status scene_adopt(struct scenes *scenes, struct scene *scene, const lks_tensor *outputs,
                       const double *seams, int seam_count, lks_error *err);

/* Whether the weights have changed since the last call, or since scenes_open. */
bool scenes_weights_changed(struct scenes *scenes);

#endif
