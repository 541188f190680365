#include "ref/rules/stack.h"

#include "ref/frame.h"
#include "ref/rules/copy.h"
#include "ref/rules/movement.h"

lks_status stack_push(const struct call *c, struct stack *stack, const lks_tensor *item)
{
    REQUIRE(c, item->kind == LKS_TENSOR, "only tensors can be stacked");
    if (stack->count == 0)
        stack->item = tensor_like(item, item->dtype);
    REQUIRE(c, item->dtype == stack->item.dtype && tensor_same_shape(item, &stack->item),
            "%s cannot be stacked on %s", tensor_text(item).text, tensor_text(&stack->item).text);
    int64_t size = tensor_count(item), used = stack->count * size;
    if (used + size > stack->store.dims[0]) {
        lks_tensor larger = {item->dtype, 1, {2 * used + size}};
        TRY(tensor_allocate(&larger, c->frame->memory, c->err));
        copy_run(&larger, 0, &stack->store, 0, used);
        lks_tensor_free(&stack->store);
        stack->store = larger;
    }
    copy_run(&stack->store, used, item, 0, size);
    stack->count++;
    return LKS_OK;
}

void stack_settle(struct stack *stack, const lks_type *declared)
{
    if (stack->item.dtype != LKS_UNDEFINED)
        return;
    stack->item = (lks_tensor){declared->dtype == LKS_UNDEFINED ? LKS_FLOAT32 : declared->dtype};
    for (int d = 0; d < declared->rank; d++)
        stack->item.dims[stack->item.rank++] = max64(declared->dims[d], 0);
}

lks_status stack_join(const struct call *c, const struct stack *stack, int64_t axis, bool reverse,
                      lks_tensor *result)
{
    int at;
    lks_tensor item;
    TRY(resolve_axis(c, axis, stack->item.rank + 1, &at));
    TRY(insert_axis(c, &stack->item, at, 1, &item));
    TRY(insert_axis(c, &stack->item, at, stack->count, result));
    TRY(tensor_allocate(result, c->frame->memory, c->err));
    int64_t size = tensor_count(&item);
    for (int64_t i = 0; i < stack->count && size > 0; i++) {
        item.data = tensor_at(&stack->store, i * size);
        copy_along(at, result, reverse ? stack->count - 1 - i : i, &item, 0, 1);
    }
    return LKS_OK;
}
