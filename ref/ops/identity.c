/* Operators that pass a value of any kind on. An optional that holds a value is just that value. */
#include "ref/frame.h"
#include "ref/real.h"
#include "ref/rules/copy.h"

static lks_status identity_shape(struct call *c)
{
    c->out[0] = tensor_like(c->in[0], c->in[0]->dtype);
    c->out[0].kind = c->in[0]->kind;
    return LKS_OK;
}

/* y = x. */
static lks_status identity(struct call *c)
{
    if (c->in[0]->kind == LKS_TENSOR)
        copy_run(&c->out[0], 0, c->in[0], 0, tensor_count(c->in[0]));
    else
        c->out[0] = tensor_share(c->in[0]);
    return LKS_OK;
}

/* y = x or, with no input, an empty optional. */
static lks_status optional(struct call *c)
{
    const lks_type *type = attr_of(c, "type")->type;
    REQUIRE(c, c->in[0] || type, "either an input or a type must be given");
    c->out[0] = c->in[0] ? tensor_share(c->in[0]) : (lks_tensor){type->dtype, .kind = LKS_NONE};
    return LKS_OK;
}

static lks_status optional_has_element(struct call *c)
{
    c->out[0] = (lks_tensor){LKS_BOOL};
    TRY(tensor_allocate(&c->out[0], c->frame->memory, c->err));
    tensor_set_int(&c->out[0], 0, c->in[0] && c->in[0]->kind != LKS_NONE);
    return LKS_OK;
}

static lks_status optional_get_element(struct call *c)
{
    REQUIRE(c, c->in[0]->kind != LKS_NONE, "the optional is empty");
    c->out[0] = tensor_share(c->in[0]);
    return LKS_OK;
}

OP_TABLE(identity) = {
    {"Identity", .since = 1, .inputs = {{"input", ANY_TYPE, ANY_KIND}}, .shape = identity_shape,
     .run = identity, .opaque = true},
    {"Optional", .since = 15, .inputs = {{"input", ANY_TYPE, ANY_KIND | OPTIONAL}},
     .attrs = {{ATTR("type", ATTR_TYPE)}}, .run = optional, .opaque = true},
    {"OptionalHasElement", .since = 15, .inputs = {{"input", ANY_TYPE, ANY_KIND | OPTIONAL}},
     .run = optional_has_element, .opaque = true},
    {"OptionalGetElement", .since = 15, .inputs = {{"input", ANY_TYPE, ANY_KIND}},
     .run = optional_get_element, .opaque = true},
    {0},
};
