/* The words, numbers and tensors of a script. */
#ifndef CONFORMANCE_GENERATOR_SCANNER_H
#define CONFORMANCE_GENERATOR_SCANNER_H

#include "conformance/generator/builder.h"

struct scanner {
    const char *at;
    struct arena *arena;
    lks_error *err;
};

/* A number in each set of inputs. `f` is always set, and `i` unless it is real. */
struct number {
    bool real;
    int64_t i[2];
    double f[2];
};

/* Skips spaces, and gives the next character. */
char scan_peek(struct scanner *s);
/* Takes these characters if they come next. If they end in a letter, they must end a word. */
bool scan_accept(struct scanner *s, const char *token);
lks_status scan_expect(struct scanner *s, const char *token);
/* Fails, quoting the text ahead. */
lks_status scan_fail(struct scanner *s, const char *wanted);

/* The length of the word ahead, or 0. */
size_t scan_word_length(struct scanner *s);
/* A word, or text in single quotes. */
lks_status scan_word(struct scanner *s, const char **word);
/* Takes a type's name if one comes next; otherwise gives LKS_UNDEFINED. */
lks_dtype scan_dtype(struct scanner *s);

lks_status scan_number(struct scanner *s, struct number *number);
/* Numbers up to `close`, which it takes. Spare commas are ignored. */
lks_status scan_numbers(struct scanner *s, const char *close, struct number **numbers, int *count);

/* Whether a tensor comes next, as opposed to a name or a call. */
bool scan_at_tensor(struct scanner *s);
lks_status scan_tensor(struct scanner *s, struct tensor_plan *plan);

#endif
