#include "model/pytorch/readers.h"

#include "model/formats/external.h"
#include "model/formats/foreign.h"
#include "model/fpmode.h"

#define HOW_TO_EXPORT "torch.export.save(torch.export.export(model, inputs), 'model.pt2')"

static lks_status explain(const struct archive *archive, lks_error *err)
{
    if (archive_has(archive, "constants.pkl"))
        return FAIL(err, LKS_INVALID,
                    "this is a TorchScript model without bytecode; make a file that Lockstep reads "
                    "with torch.jit.load(path)._save_for_lite_interpreter('model.ptl')");
    if (archive_has(archive, "data.pkl"))
        return FAIL(err, LKS_INVALID,
                    "this is a state dict or another checkpoint of torch.save, which has weights "
                    "but no graph; load it into its model, and then use " HOW_TO_EXPORT);
    if (archive_has(archive, "serialized_exported_program.json"))
        return FAIL(err, LKS_UNSUPPORTED,
                    "this is an exported program in the layout of PyTorch 2.7 and earlier; load "
                    "and save it with PyTorch 2.9 or later");
    return FAIL(err, LKS_INVALID, "this is %s",
                foreign_format(archive->file.bytes, archive->file.size));
}

static lks_status read_archive(struct archive *archive, struct example_source source,
                               lks_model *model, lks_error *err)
{
    TRY(archive_open(archive, err));
    bool is_lite = archive_has(archive, "bytecode.pkl");
    if (!is_lite && !archive_has(archive, "archive_format"))
        return explain(archive, err);
    struct mapped_file order = {"little", 6};
    if (archive_has(archive, "byteorder"))
        TRY(archive_read(archive, "byteorder", &order, err));
    if (!has_magic(order.bytes, order.size, 0, "little"))
        return FAIL(err, LKS_UNSUPPORTED, "it was saved on a big-endian machine");
    TRY(model_note_source(model, is_lite ? "model.ptl" : "model.pt2", archive->file.bytes,
                          archive->file.size, err));
    return is_lite ? lite_read(archive, source, model, err) : exported_read(archive, model, err);
}

lks_status pytorch_read_model(struct mapped_file file, struct example_source source,
                              lks_model *model, lks_error *err)
{
    struct arena scratch = {0};
    struct archive archive = {file, &scratch, &model->arena};
    fenv_t mode = fpmode_enter();
    lks_status status = read_archive(&archive, source, model, err);
    fpmode_leave(&mode);
    archive_close(&archive);
    arena_free(&scratch);
    return status;
}
