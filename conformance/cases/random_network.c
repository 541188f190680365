/* Seeded random networks of feature maps, with branches, joins, extra outputs and shuffled nodes.
 */
#include "conformance/generator/sweep.h"

#include "model/integers.h"

#define MAX_STEPS 12
#define MAX_CHANNELS 40
#define MAX_SIDE 24

/* The shape of the value named v and its number. Sides are given for both sets of inputs. */
struct map {
    int channels;
    int sides[2][2]; /* by axis, then by set */
};

struct network {
    struct script_text *script;
    struct random *random;
    struct map maps[MAX_STEPS + 1];
    bool read[MAX_STEPS + 1];
    int count;
};

static int draw(struct network *n, int low, int high)
{
    return (int)random_between(n->random, low, high);
}

#define PICK(n, choices) (choices)[draw(n, 0, COUNT_OF(choices) - 1)]

static int draw_channels(struct network *n)
{
    static const int counts[] = {1, 2, 3, 4, 4, 7, 8, 8, 9, 12, 16, 17, 33};
    return PICK(n, counts);
}

static int least_side(const struct map *m, int axis)
{
    return (int)min64(m->sides[axis][0], m->sides[axis][1]);
}

static bool may_grow(const struct map *m)
{
    return max64(max64(m->sides[0][0], m->sides[0][1]), max64(m->sides[1][0], m->sides[1][1])) <=
           MAX_SIDE / 2;
}

/* Writes strides, dilations and pads that fit, and applies them to `m`. Half keep the size. */
static void add_window(struct network *n, struct map *m, const int kernel[2], bool dilate)
{
    bool same = draw(n, 0, 1);
    int stride[2], dilation[2], before[2], after[2];
    for (int axis = 0; axis < 2; axis++) {
        stride[axis] = same ? 1 : draw(n, 1, 2);
        dilation[axis] = dilate ? draw(n, 1, 2) : 1;
        int reach = (kernel[axis] - 1) * dilation[axis];
        before[axis] = same ? reach / 2 : draw(n, 0, reach);
        after[axis] = same ? reach - reach / 2 : draw(n, 0, reach);
        after[axis] = (int)max64(after[axis], reach + 1 - before[axis] - least_side(m, axis));
        for (int set = 0; set < 2; set++)
            m->sides[axis][set] =
                (m->sides[axis][set] + before[axis] + after[axis] - reach - 1) / stride[axis] + 1;
    }
    script_append(n->script, "kernel_shape=[%d,%d], strides=[%d,%d], dilations=[%d,%d], ",
                  kernel[0], kernel[1], stride[0], stride[1], dilation[0], dilation[1]);
    script_append(n->script, "pads=[%d,%d,%d,%d])", before[0], before[1], after[0], after[1]);
}

/* Each step writes an expression of x, whose shape `m` is, and leaves the result's shape in `m`. */

static void add_conv(struct network *n, struct map *m)
{
    static const int kernels[][2] = {{1, 1}, {1, 1}, {3, 3}, {3, 3}, {2, 2}, {1, 3}, {5, 2}};
    const int *kernel = PICK(n, kernels);
    int kind = draw(n, 0, 5);
    int groups = kind == 0 ? m->channels : kind == 1 && m->channels % 2 == 0 ? 2 : 1;
    int depth = m->channels / groups;
    if (kind > 2)
        m->channels = draw_channels(n);
    /* Fewer terms get larger weights, which keeps the values of a deep network near 1. */
    const char *scale = depth * kernel[0] * kernel[1] > 24 ? "0.25" : "0.8";
    script_append(n->script, "Conv(x, const f32[%d,%d,%d,%d]~-%s..%s, ", m->channels, depth,
                  kernel[0], kernel[1], scale, scale);
    if (draw(n, 0, 2))
        script_append(n->script, "const f32[%d], ", m->channels);
    script_append(n->script, "group=%d, ", groups);
    add_window(n, m, kernel, draw(n, 0, 3) == 0);
}

static void add_pool(struct network *n, struct map *m)
{
    static const char *const pools[] = {"MaxPool(x, ", "MaxPool(x, ", "AveragePool(x, ",
                                        "AveragePool(x, count_include_pad=1, "};
    int side = draw(n, 2, 3);
    script_append(n->script, "%s", PICK(n, pools));
    add_window(n, m, (const int[]){side, side}, false);
}

static void add_pointwise(struct network *n, struct map *m)
{
    static const char *const forms[] = {
        "Relu(x)",
        "Relu(x)",
        "Mul(x, Sigmoid(x))",
        "Clip(x, -0.5, 0.6)",
        "Tanh(x)",
        "LeakyRelu(x, alpha=0.2)",
        "HardSwish(x)",
        "Sub(0.5, x)",
        "Softmax(x, axis=1)",
        "Div(x, Add(ReduceL2(x, [1]), 0.01))",
        "Sub(x, ReduceMean(x, [1]))",
        "Mul(x, Sigmoid(GlobalAveragePool(x)))",
        "Identity(x)",
        "Sin(x)",
        "Transpose(Abs(Transpose(x, perm=[0,2,3,1])), perm=[0,3,1,2])",
        "Reshape(Neg(Flatten(x, axis=2)), Shape(x))"};
    int c = m->channels;
    if (draw(n, 0, 4) == 0)
        script_append(n->script, "Add(Mul(x, const f32[%d,1,1]), const f32[%d,1,1])", c, c);
    else
        script_append(n->script, "%s", PICK(n, forms));
}

static bool same_sides(const struct map *a, const struct map *b)
{
    for (int i = 0; i < 4; i++)
        if (a->sides[i / 2][i % 2] != b->sides[i / 2][i % 2])
            return false;
    return true;
}

static void add_join(struct network *n, struct map *m)
{
    static const char *const joins[] = {"Add", "Add", "Mul", "Sub", "Max"};
    int other = draw(n, 0, n->count - 1);
    const struct map *o = &n->maps[other];
    n->read[other] = true;
    if (!same_sides(m, o)) {
        script_append(n->script,
                      "Concat(x, Resize(v%d, _, _, Shape(x, start=2), axes=[2,3]), axis=1)", other);
        m->channels += o->channels;
    } else if (o->channels == m->channels || o->channels == 1) {
        script_append(n->script, "%s(v%d, x)", PICK(n, joins), other);
    } else {
        script_append(n->script, "Concat(v%d, x, axis=1)", other);
        m->channels += o->channels;
    }
}

static void add_slice(struct network *n, struct map *m)
{
    int first = draw(n, 0, m->channels - 1);
    int count = draw(n, 1, (int)min64(m->channels - first, MAX_CHANNELS));
    int axis = draw(n, 0, 1);
    int crop = draw(n, 0, least_side(m, axis) > 2 ? 2 : 0);
    script_append(n->script, "Slice(x, [%d,%d], [%d,999], [1,%d])", first, crop, first + count,
                  axis + 2);
    m->channels = count;
    m->sides[axis][0] -= crop;
    m->sides[axis][1] -= crop;
}

static void add_pad(struct network *n, struct map *m)
{
    static const char *const modes[] = {"0.0", "-0.75", "mode=edge"};
    int pads[4];
    for (int i = 0; i < 4; i++) {
        pads[i] = draw(n, 0, 2);
        m->sides[i % 2][0] += pads[i];
        m->sides[i % 2][1] += pads[i];
    }
    script_append(n->script, "Pad(x, [0,0,%d,%d,0,0,%d,%d], %s)", pads[0], pads[1], pads[2],
                  pads[3], PICK(n, modes));
}

static void add_upsample(struct network *n, struct map *m)
{
    static const char *const modes[] = {"nearest", "linear"};
    static const char *const orders[] = {"DCR", "CRD"};
    if (!may_grow(m)) {
        add_pool(n, m);
        return;
    }
    if (m->channels % 4 == 0) {
        script_append(n->script, "DepthToSpace(x, blocksize=2, mode=%s)", PICK(n, orders));
        m->channels /= 4;
    } else {
        script_append(n->script, "Resize(x, _, [1.0,1,2,2], mode=%s)", PICK(n, modes));
    }
    for (int i = 0; i < 4; i++)
        m->sides[i / 2][i % 2] *= 2;
}

static void add_step(struct network *n)
{
    static void (*const steps[])(struct network *, struct map *) = {
        add_conv, add_conv, add_conv, add_conv,  add_pointwise, add_pointwise, add_pointwise,
        add_join, add_join, add_pool, add_slice, add_pad,       add_upsample};
    int source = draw(n, 0, 4) ? n->count - 1 : draw(n, 0, n->count - 1);
    struct map m = n->maps[source];
    n->read[source] = true;
    script_append(n->script, "x = v%d; v%d = ", source, n->count);
    (m.channels > MAX_CHANNELS ? add_slice : PICK(n, steps))(n, &m);
    script_append(n->script, "; ");
    n->maps[n->count++] = m;
}

static void write_network(struct script_text *script, struct random *random)
{
    struct network n = {script, random, .count = 1};
    struct map *input = &n.maps[0];
    bool changing = draw(&n, 0, 3) == 0;
    input->channels = draw_channels(&n);
    for (int axis = 0; axis < 2; axis++) {
        input->sides[axis][0] = draw(&n, 1, axis ? 20 : 12);
        input->sides[axis][1] = changing ? draw(&n, 1, 14) : input->sides[axis][0];
    }
    script_append(script, "v0 = f32[%d,%d,%d|%d,%d|%d]~$data; ", draw(&n, 0, 5) ? 1 : 2,
                  input->channels, input->sides[0][0], input->sides[0][1], input->sides[1][0],
                  input->sides[1][1]);
    for (int steps = draw(&n, 3, MAX_STEPS); steps > 0; steps--)
        add_step(&n);
    script_append(script, "%sreturn _", draw(&n, 0, 2) ? "" : "shuffle; ");
    for (int v = 1; v < n.count; v++)
        if (!n.read[v] || draw(&n, 0, 9) == 0)
            script_append(script, ", v%d", v);
}

const struct sweep random_network_sweeps[] = {
    {"random/network", "data=ordinary number=1..15000", .quick = 1500, .write = write_network},
    {"random/special", "data=one_nan,one_inf,zeros number=1..1000", .quick = 200,
     .write = write_network},
    {0},
};
