#include "conformance/stage.h"

#include "conformance/difference.h"
#include "model/integers.h"

#include <string.h>
#include <unistd.h>

struct slot {
    struct guarded room; /* whole pages */
    size_t room_size;
    lks_tensor shape; /* with `data` where the tensor now lies in the room */
};

static lks_status slot_create(struct slot *slot, const lks_tensor *t, lks_error *err)
{
    if (t->kind != LKS_TENSOR)
        return LKS_OK;
    slot->shape = tensor_like(t, t->dtype);
    int64_t bytes = max64((int64_t)lks_tensor_bytes(t), 1);
    slot->room_size = (size_t)round_up(bytes, sysconf(_SC_PAGESIZE));
    return guarded_alloc(&slot->room, slot->room_size, GUARD_START, err);
}

lks_status stage_create(struct stage *stage, const lks_tensor *inputs, int input_count,
                        const lks_tensor *outputs, int output_count, lks_error *err)
{
    *stage = (struct stage){0};
    int count = input_count + output_count;
    TRY(ARENA_NEW(&stage->arena, stage->slots, count, err));
    TRY(ARENA_NEW(&stage->arena, stage->inputs, count, err));
    stage->outputs = stage->inputs + input_count;
    stage->input_count = input_count;
    stage->output_count = output_count;
    for (int i = 0; i < count; i++)
        TRY(slot_create(&stage->slots[i], i < input_count ? &inputs[i] : &outputs[i - input_count],
                        err));
    return LKS_OK;
}

void stage_free(struct stage *stage)
{
    int count = stage->input_count + stage->output_count;
    tensors_free(stage->inputs, count);
    for (int i = 0; i < count; i++)
        guarded_free(&stage->slots[i].room);
    arena_free(&stage->arena);
    *stage = (struct stage){0};
}

lks_status stage_set(struct stage *stage, const lks_tensor *inputs, enum guard_side side,
                     int poison, lks_error *err)
{
    stage->poison = poison;
    for (int i = 0; i < stage->input_count + stage->output_count; i++) {
        struct slot *slot = &stage->slots[i];
        lks_tensor *t = &stage->inputs[i];
        lks_tensor_free(t);
        if (!slot->room.data) {
            if (i < stage->input_count)
                TRY(tensor_copy(&inputs[i], nullptr, t, err));
            continue;
        }
        size_t bytes = lks_tensor_bytes(&slot->shape);
        memset(slot->room.data, poison, slot->room_size);
        slot->shape.data =
            (char *)slot->room.data + (side == GUARD_END ? slot->room_size - bytes : 0);
        *t = slot->shape;
        if (i < stage->input_count && bytes)
            memcpy(t->data, inputs[i].data, bytes);
    }
    return LKS_OK;
}

static bool all_bytes_are(const unsigned char *from, const unsigned char *to, int value)
{
    return from == to || (*from == value && memcmp(from, from + 1, (size_t)(to - from - 1)) == 0);
}

int stage_overrun(const struct stage *stage)
{
    for (int i = 0; i < stage->input_count + stage->output_count; i++) {
        const struct slot *slot = &stage->slots[i];
        const unsigned char *room = slot->room.data, *data = slot->shape.data;
        if (room && !(all_bytes_are(room, data, stage->poison) &&
                      all_bytes_are(data + lks_tensor_bytes(&slot->shape), room + slot->room_size,
                                    stage->poison)))
            return i;
    }
    return -1;
}

int stage_changed_input(const struct stage *stage, const lks_tensor *inputs)
{
    for (int i = 0; i < stage->input_count; i++) {
        const lks_tensor *staged = &stage->slots[i].shape;
        if (inputs[i].kind != LKS_TENSOR) {
            if (!tensors_agree(&inputs[i], &stage->inputs[i]))
                return i;
        } else if (staged->data && lks_tensor_bytes(staged) &&
                   memcmp(staged->data, inputs[i].data, lks_tensor_bytes(staged)) != 0) {
            return i;
        }
    }
    return -1;
}

void stage_drop_inputs(struct stage *stage)
{
    for (int i = 0; i < stage->input_count; i++) {
        struct slot *slot = &stage->slots[i];
        if (!slot->room.data)
            continue;
        memset(slot->room.data, stage->poison, slot->room_size);
        guarded_free(&slot->room);
        slot->shape.data = nullptr;
    }
}
