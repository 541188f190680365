#include "ref/rules/equation.h"

#include <inttypes.h>
#include <string.h>

/* A symbol is a letter, or the distance from the end of an ellipsis, which is below any letter. */
#define SYMBOLS ('z' + 1)
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

struct reader {
    const struct call *call;
    const char *text; /* what is left, without spaces */
    int uses[SYMBOLS], labels[SYMBOLS];
    int ellipsis; /* the most axes that one has stood for */
};

/* Reads letters, an ellipsis and more letters. `rank` is what they must add up to, or -1. */
static lks_status read_symbols(struct reader *r, int rank, int *symbols, int *count)
{
    const char *head = r->text;
    int64_t before = (int64_t)strspn(head, LETTERS);
    bool dotted = strncmp(head + before, "...", 3) == 0;
    const char *tail = head + before + (dotted ? 3 : 0);
    int64_t after = (int64_t)strspn(tail, LETTERS);
    int64_t hidden = !dotted ? 0 : rank < 0 ? r->ellipsis : rank - before - after;
    r->text = tail + after;
    REQUIRE(r->call, rank < 0 || (hidden >= 0 && before + hidden + after == rank),
            "the equation gives '%.*s' to an operand of rank %d", (int)min64(r->text - head, 64),
            head, rank);
    TRY(check_rank(r->call, before + hidden + after));
    r->ellipsis = (int)max64(r->ellipsis, hidden);

    *count = 0;
    for (int i = 0; i < before; i++)
        symbols[(*count)++] = (unsigned char)head[i];
    for (int i = (int)hidden - 1; i >= 0; i--)
        symbols[(*count)++] = i;
    for (int i = 0; i < after; i++)
        symbols[(*count)++] = (unsigned char)tail[i];
    return LKS_OK;
}

static void append_label(struct subscript *subscript, int label)
{
    subscript->labels[subscript->rank++] = label;
    subscript->set |= UINT32_C(1) << label;
}

static lks_status read_input(struct reader *r, const lks_tensor *t, struct equation *e,
                             struct subscript *subscript)
{
    int symbols[LKS_MAX_RANK], count;
    TRY(read_symbols(r, t->rank, symbols, &count));
    for (int d = 0; d < count; d++) {
        if (r->uses[symbols[d]]++ == 0) {
            if (e->label_count == MAX_LABELS)
                return FAIL(r->call->err, LKS_LIMIT, "the equation has over %d labels", MAX_LABELS);
            e->sizes[e->label_count] = 1;
            r->labels[symbols[d]] = e->label_count++;
        }
        int label = r->labels[symbols[d]];
        int64_t *size = &e->sizes[label];
        REQUIRE(r->call, *size == 1 || t->dims[d] == 1 || *size == t->dims[d],
                "axis %d of %s has a label that elsewhere has the size %" PRId64, d,
                tensor_text(t).text, *size);
        *size = t->dims[d] == 1 ? *size : t->dims[d];
        append_label(subscript, label);
    }
    return LKS_OK;
}

/* Without an arrow, the output is the ellipsis and then, sorted, the letters that appear once. */
static lks_status read_output(struct reader *r, struct subscript *output)
{
    int symbols[SYMBOLS], count = 0;
    if (strncmp(r->text, "->", 2) == 0) {
        r->text += 2;
        TRY(read_symbols(r, -1, symbols, &count));
    } else {
        for (int symbol = r->ellipsis - 1; symbol >= 0; symbol--)
            symbols[count++] = symbol;
        for (int symbol = 'A'; symbol < SYMBOLS; symbol++)
            if (r->uses[symbol] == 1)
                symbols[count++] = symbol;
    }
    REQUIRE(r->call, *r->text == '\0', "the equation should have ended before '%.64s'", r->text);
    TRY(check_rank(r->call, count));
    for (int d = 0; d < count; d++) {
        REQUIRE(r->call, r->uses[symbols[d]] > 0 && !(output->set >> r->labels[symbols[d]] & 1),
                "the output's label '%c' is repeated, or is in no operand", symbols[d]);
        append_label(output, r->labels[symbols[d]]);
    }
    return LKS_OK;
}

lks_status equation_of(const struct call *c, struct equation *e)
{
    const char *spaced = attr_of(c, "equation")->s;
    char *text;
    *e = (struct equation){0};
    TRY(SCRATCH(c, e->inputs, c->in_count));
    TRY(SCRATCH(c, text, strlen(spaced) + 1));
    struct reader r = {c, text};
    for (; *spaced; spaced++)
        if (*spaced != ' ')
            *text++ = *spaced;

    for (int i = 0; i < c->in_count; i++) {
        REQUIRE(c, i == 0 || *r.text == ',', "the equation has no subscript for input %d", i);
        r.text += i > 0;
        TRY(read_input(&r, c->in[i], e, &e->inputs[i]));
    }
    return read_output(&r, &e->output);
}
