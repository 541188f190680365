/* Whatever Lockstep reads, it writes so that it reads back the same. */
#include "fuzz/targets/targets.h"
#include "model/files/load.h"
#include "model/formats/json_graph.h"
#include "model/formats/npy.h"
#include "model/formats/onnx.h"
#include "model/formats/picture.h"
#include "model/formats/rules.h"

#include <stdlib.h>
#include <string.h>

struct written {
    FILE *out;
    char *bytes;
    size_t size;
};

static void start(struct written *w)
{
    w->out = open_memstream(&w->bytes, &w->size);
    demand(w->out, "out of memory");
}

static void rewrite_model(const lks_model *model, bool json)
{
    struct written w;
    lks_error err = {0};
    lks_model *again = nullptr;
    start(&w);
    if (json)
        json_write_model(w.out, model);
    bool wrote = json || accepted(onnx_write_model(w.out, model, &err), &err);
    fclose(w.out);
    if (wrote) {
        const char *format = json ? "JSON" : "ONNX";
        demand(lks_model_parse(w.bytes, w.size, &again, &err) == LKS_OK,
               "the %s that was written is refused: %s", format, err.message);
        demand(strcmp(model_digest(model).text, model_digest(again).text) == 0,
               "the model changes when it is written as %s", format);
    }
    lks_model_free(again);
    free(w.bytes);
}

static void rewrite_tensor(const lks_tensor *tensor, bool npy)
{
    struct written w;
    lks_error err = {0};
    lks_tensor again;
    start(&w);
    if (npy)
        npy_write(w.out, tensor);
    else
        demand(onnx_write_value(w.out, tensor, "t", nullptr, &err) == LKS_OK, "%s", err.message);
    fclose(w.out);
    lks_type type = {tensor->dtype, -1};
    demand(tensor_parse(w.bytes, w.size, &type, &again, &err) == LKS_OK,
           "the tensor that was written is refused: %s", err.message);
    demand(strcmp(tensor_digest(tensor).text, tensor_digest(&again).text) == 0,
           "%s changes when it is written as %s", tensor_text(tensor).text, npy ? ".npy" : ".pb");
    lks_tensor_free(&again);
    free(w.bytes);
}

bool round_trip_target(const uint8_t *data, size_t size)
{
    lks_model *model;
    lks_tensor tensor;
    lks_error err = {0};
    if (accepted(lks_model_parse(data, size, &model, &err), &err)) {
        if (weights_are_small(model) && accepted(check_writable(&model->graph, &err), &err)) {
            rewrite_model(model, false);
            rewrite_model(model, true);
        }
        lks_model_free(model);
        return true;
    }
    if (is_picture(data, size) || !accepted(tensor_parse(data, size, nullptr, &tensor, &err), &err))
        return false;
    rewrite_tensor(&tensor, false);
    rewrite_tensor(&tensor, true);
    lks_tensor_free(&tensor);
    return true;
}
