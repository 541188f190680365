/* What each @name in a template stands for. */
#include "fuzz/graphs/template.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

int64_t choose_length(struct choices *choices)
{
    static const int lengths[] = {2, 1, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 15, 16, 17, 31, 33};
    static const int long_lengths[] = {24, 32, 47, 48, 49, 63, 64, 65, 97, 129};
    return one_time_in(choices, 12) ? CHOOSE_FROM(choices, long_lengths)
                                    : CHOOSE_FROM(choices, lengths);
}

/* An axis that x lacks has the length 1. */
static void write_dim(struct step *s, int axis)
{
    bool exists = axis >= 0 && axis < s->x[0].rank;
    int64_t first = exists ? s->x[0].dims[axis] : 1, second = exists ? s->x[1].dims[axis] : 1;
    script_append(&s->script, "%" PRId64, first);
    if (second != first)
        script_append(&s->script, "|%" PRId64, second);
}

static void write_dims(struct step *s, int from, int to)
{
    for (int axis = from; axis < to; axis++) {
        write_dim(s, axis);
        script_append(&s->script, ",");
    }
}

/* The shape of x, with leading axes dropped and others made 1. */
static void write_narrower(struct step *s)
{
    int rank = s->x[0].rank;
    for (int axis = (int)choose(s->choices, 0, rank); axis < rank; axis++) {
        write_dim(s, one_time_in(s->choices, 2) ? -1 : axis);
        script_append(&s->script, ",");
    }
}

static void write_axis(struct step *s, int axis)
{
    bool from_end = s->opset >= 11 && one_time_in(s->choices, 3);
    script_append(&s->script, "%d", from_end ? axis - s->x[0].rank : axis);
}

/* So many different axes, in any order. */
static void write_axes(struct step *s, int count, bool from_start)
{
    int axes[LKS_MAX_RANK] = {0};
    for (int i = 0; i < s->x[0].rank; i++) {
        int other = i - (int)choose(s->choices, 0, i);
        axes[i] = axes[other];
        axes[other] = i;
    }
    for (int i = 0; i < count; i++) {
        if (from_start)
            script_append(&s->script, "%d", axes[i]);
        else
            write_axis(s, axes[i]);
        script_append(&s->script, ",");
    }
}

/* Attributes that a row accepts at every opset, though ONNX has them only from a later one. */
static int attribute_since(const char *name)
{
    static const struct {
        const char *name;
        int since;
    } late[] = {{"select_last_index", 12}, {"stash_type", INT32_MAX}};
    for (int i = 0; i < COUNT_OF(late); i++)
        if (strcmp(name, late[i].name) == 0)
            return late[i].since;
    return 0;
}

/* Some of the row's attributes, where name, kind and default show what would be valid. */
static void write_attributes(struct step *s)
{
    for (int a = 0; a < MAX_OP_ATTRS && s->op->attrs[a].name; a++) {
        const struct attr *attr = &s->op->attrs[a];
        const char *value = strcmp(attr->name, "axis") == 0               ? "@a"
                            : strcmp(attr->name, "axes") == 0             ? "[@axes]"
                            : strcmp(attr->name, "epsilon") == 0          ? "<0.00001!0.001!0.5>"
                            : attr->kind == ATTR_FLOAT                    ? "@real"
                            : attr->kind == ATTR_INT && attr->i >> 1 == 0 ? "<0!1>"
                                                                          : nullptr;
        bool is_axis = strcmp(attr->name, "axis") == 0;
        if (!value || s->opset < attribute_since(attr->name) ||
            !(attr->required || is_axis || one_time_in(s->choices, 2)))
            continue;
        script_append(&s->script, "%s=", attr->name);
        template_expand(s, value);
        script_append(&s->script, ", ");
    }
}

/* x, and an operand like it for each other input of the row that is not optional. */
static void write_operands(struct step *s)
{
    template_expand(s, "x, ");
    for (int i = 0; i < MAX_OP_INPUTS && s->op->inputs[i].name; i++) {
        unsigned flags = s->op->inputs[i].flags;
        if (flags & VARIADIC)
            template_expand(s, "<*<#0,3>:@other>, ");
        else if (i > 0 && !(flags & OPTIONAL))
            template_expand(s, "@other, ");
    }
}

/* Pieces of template. */
static const char *const phrases[][2] = {
    {"real", "<0.5!0.25!2.0!1.0!0.1!1.5!-0.5!0.0>"},
    {"source", "<const !const !>"}, /* a weight, or else an input */
    {"fresh", "@source @t[<@narrower!@narrower!@s>]@data"},
    {"scalar", "const @t[]"},
    {"channels", "const @t[@1,<*@r-2:1>]"},
    {"kernel", "<<*@r-2:3>!<*@r-2:1>!<*@r-2:<#1,3>>!<*@r-2:<1!2!3!5>>>"},
    {"strides", "<!!strides=[<*@r-2:2>],!strides=[<*@r-2:<#1,3>>],>"},
    {"dilations", "<!!!dilations=[<*@r-2:<1!2>>],>"},
    {"pads", "<!pads=[<*2*(@r-2):1>],!pads=[<*2*(@r-2):<0!1>>],!pads=[<*2*(@r-2):<#0,2>>],>"},
    {"padding", "<@pads!@pads!@pads!auto_pad=<SAME_UPPER!SAME_LOWER!VALID>,>"},
    {"window", "@strides @dilations @padding"},
    {"pooling", "kernel_shape=[<<*@r-2:2>!<*@r-2:3>!<*@r-2:<#1,3>>>], @strides @padding"},
    /* Before opset 22, ONNX's shape inference counts a last window that starts in the padding. */
    {"ceiling", "<@pooling!@pooling!<?22:kernel_shape=[@kernel], @strides @pads "
                "ceil_mode=1,!kernel_shape=[<*@r-2:<2!3>>], "
                "strides=[<*@r-2:2>], <?10:ceil_mode=1,>>>"},
    /* $m filters in $g groups. */
    {"groups", "<<g=1><m=@c>!<g=1><m=@c>!<g=1><m=@c>!<g=@1><m=@1>!<g=2><m=2*<#1,9>>!"
               "<g=@1><m=2*@1>>"},
    {"conv", "@groups Conv(x, <const !const !const !>@t[$m,@1/$g,@kernel]@w, <const @t[$m]!_>, "
             "group=$g, @window)"},
    {"sameconv", "<<k=1><p=0>!<k=3><p=1>> Conv(x, const @t[@1,@1,<*@r-2:$k>]@w, "
                 "<const @t[@1]!_>, pads=[<*2*(@r-2):$p>])"},
    /* Of y. Some only look like those that are fused. */
    {"activation", "<Relu(y)!Relu(y)!Mul(y, Sigmoid(y))!Mul(Sigmoid(y), y)!Sigmoid(y)!Tanh(y)!"
                   "LeakyRelu(y, alpha=@real)!<?11:Clip(y, @t(0), @t(<6!0.5>))!Clip(y, min=0)>!"
                   "<?14:HardSwish(y)!HardSigmoid(y)>!Mul(y, HardSigmoid(y))!Mul(y, Tanh(y))!"
                   "Mul(y, Sigmoid(Neg(y)))!Sub(@scalar, y)!Div(y, @scalar~positive)!"
                   "Div(@scalar, Add(Abs(y), @t(1)))!PRelu(y, @scalar)>"},
    {"scale", "<0.02!0.015625!0.05!0.007>"},
    {"byte", "<u8!i8>"},
    {"zero", "<0!0!3!100!127>"},
    {"index", "<i64!i64!i32>"},
    {"float", "<f32!f32!f32!f16!f64>"},
    {"number", "<f32!f32!f16!f64!i8!u8!i16!u16!i32!u32!i64!u64!<?13:bf16!f32>>"},
    {"position", "<?11:0-@least!0>..@least-1"},
};

static bool is(const char *name, size_t length, const char *wanted)
{
    return *name == *wanted && strncmp(name, wanted, length) == 0 && !wanted[length];
}

/* Facts about the shape of x, and the step's axis. Lists end with a comma. */
static bool expand_shape(struct step *s, const char *name, size_t length)
{
    int rank = s->x[0].rank;
    if (isdigit((unsigned char)*name))
        write_dim(s, *name - '0');
    else if (is(name, length, "L") || is(name, length, "K")) /* the last, and the one before */
        write_dim(s, rank - 1 - (*name == 'K'));
    else if (is(name, length, "r"))
        script_append(&s->script, "%d", rank);
    else if (is(name, length, "s"))
        write_dims(s, 0, rank);
    else if (is(name, length, "narrower"))
        write_narrower(s);
    else if (is(name, length, "batch"))
        write_dims(s, 0, rank - 2);
    else if (is(name, length, "space"))
        write_dims(s, 2, rank);
    else if (is(name, length, "a"))
        write_axis(s, s->axis);
    else if (is(name, length, "A"))
        script_append(&s->script, "%d", s->axis);
    else if (is(name, length, "n"))
        write_dim(s, s->axis);
    else if (is(name, length, "least"))
        script_append(&s->script, "%" PRId64, min64(s->x[0].dims[s->axis], s->x[1].dims[s->axis]));
    else if (is(name, length, "before"))
        write_dims(s, 0, s->axis);
    else if (is(name, length, "after"))
        write_dims(s, s->axis + 1, rank);
    else if (is(name, length, "axes"))
        write_axes(s, (int)min64(choose(s->choices, 1, max64(rank - 1, 1)), rank), false);
    else if (is(name, length, "perm"))
        write_axes(s, rank, true);
    else
        return false;
    return true;
}

static bool expand_operand(struct step *s, const char *name, size_t length)
{
    bool is_float = dtype_is_float(s->x[0].dtype);
    if (is(name, length, "t"))
        script_append(&s->script, "%s", lks_dtype_name(s->x[0].dtype));
    else if (is(name, length, "c"))
        script_append(&s->script, "%" PRId64, choose_length(s->choices));
    else if (is(name, length, "data"))
        script_append(&s->script, "~%s", s->data);
    else if (is(name, length, "w")) /* weights that keep a sum near 1 */
        template_expand(s, is_float ? "<~-0.3..0.3!~-0.6..0.6>" : "~small");
    else if (is(name, length, "other"))
        template_expand(s, s->has_other ? "<o!o!@fresh>" : "@fresh");
    else if (is(name, length, "op"))
        script_append(&s->script, "%s%s%s", s->op->domain ? s->op->domain : "",
                      s->op->domain ? "." : "", s->op->name);
    else if (is(name, length, "operands"))
        write_operands(s);
    else if (is(name, length, "attrs"))
        write_attributes(s);
    else
        return false;
    return true;
}

void fact_expand(struct step *step, const char *name, size_t length)
{
    if (expand_operand(step, name, length) || expand_shape(step, name, length))
        return;
    for (int i = 0; i < COUNT_OF(phrases); i++) {
        if (is(name, length, phrases[i][0])) {
            template_expand(step, phrases[i][1]);
            return;
        }
    }
    assert(!"a template names an unknown fact");
}
