/* The choice between `precise` and `fast` arithmetic, which both engines then follow. */
#include "lockstep/ref.h"

#include "model/fpmode.h"
#include "ref/qdq/rewrite.h"

lks_status lks_model_set_math(lks_model *model, lks_math math, lks_error *err)
{
    if (math != LKS_MATH_PRECISE && math != LKS_MATH_FAST)
        return FAIL(err, LKS_INVALID, "there is no arithmetic number %d", (int)math);
    if (model->fast && math != LKS_MATH_FAST)
        return FAIL(err, LKS_INVALID, "a fast model cannot be made precise; load it again");
    model->fast = math == LKS_MATH_FAST;
    fenv_t mode = fpmode_enter();
    lks_status status = model->fast ? qdq_rewrite(model, err) : LKS_OK;
    fpmode_leave(&mode);
    return status;
}
