#include "fuzz/graphs/template.h"

#include "conformance/generator/scanner.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void expand(struct step *step, const char *text, const char *end);

/* The first `wanted` outside nested angle brackets, or `end`. An arrow is no bracket. */
static const char *find(const char *text, const char *end, char wanted)
{
    for (int depth = 0; text < end; text++) {
        if (text[0] == '-' && text[1] == '>')
            text++;
        else if (*text == wanted && depth == 0)
            break;
        else
            depth += (*text == '<') - (*text == '>');
    }
    return text;
}

/* Expands a text and takes it off the script again. It lasts until the next append. */
static const char *expand_aside(struct step *step, const char *text, const char *end)
{
    size_t start = step->script.length;
    expand(step, text, end);
    if (step->script.length >= MAX_SCRIPT)
        return "0";
    step->script.text[step->script.length] = 0;
    step->script.length = start;
    return step->script.text + start;
}

/* The smaller of its values in the two sets of inputs. */
static int64_t evaluate(struct step *step, const char *text, const char *end)
{
    lks_error err;
    struct scanner scanner = {expand_aside(step, text, end), nullptr, &err};
    struct number number;
    return scan_number(&scanner, &number) == LKS_OK ? min64(number.i[0], number.i[1]) : 0;
}

static void expand_option(struct step *step, const char *text, const char *end, int64_t index)
{
    for (; index > 0 && text < end; index--)
        text = find(text, end, '!') + 1;
    if (text < end)
        expand(step, text, find(text, end, '!'));
}

static void expand_bracket(struct step *step, const char *text, const char *end)
{
    if (*text == '#') {
        const char *comma = find(text, end, ',');
        int64_t low = evaluate(step, text + 1, comma);
        int64_t high = evaluate(step, comma + 1, end);
        script_append(&step->script, "%" PRId64, choose(step->choices, low, high));
    } else if (*text == '*') {
        const char *colon = find(text, end, ':');
        for (int64_t left = evaluate(step, text + 1, colon); left > 0; left--) {
            expand(step, colon + 1, end);
            script_append(&step->script, "%s", left > 1 ? "," : "");
        }
    } else if (*text == '?') {
        const char *colon = find(text, end, ':');
        expand_option(step, colon + 1, end, step->opset < evaluate(step, text + 1, colon));
    } else if (islower((unsigned char)text[0]) && text[1] == '=') {
        snprintf(step->variables[*text - 'a'], sizeof step->variables[0], "%s",
                 expand_aside(step, text + 2, end));
    } else {
        int count = 1;
        for (const char *at = text; (at = find(at, end, '!')) < end; at++)
            count++;
        expand_option(step, text, end, choose(step->choices, 0, count - 1));
    }
}

static void expand(struct step *step, const char *text, const char *end)
{
    while (text < end) {
        const char *next = text + 1;
        if (*text == '<') {
            next = find(next, end, '>');
            assert(next < end);
            expand_bracket(step, text + 1, next++);
        } else if (*text == '$') {
            assert(islower((unsigned char)*next));
            script_append(&step->script, "%s", step->variables[*next++ - 'a']);
        } else if (*text == '@') {
            while (next < end && isalnum((unsigned char)*next))
                next++;
            fact_expand(step, text + 1, (size_t)(next - text - 1));
        } else {
            next = text + min64((int64_t)strcspn(text, "<$@"), end - text);
            script_append(&step->script, "%.*s", (int)(next - text), text);
        }
        text = next;
    }
}

void template_expand(struct step *step, const char *text)
{
    expand(step, text, text + strlen(text));
    script_append(&step->script, "%s", "");
}
