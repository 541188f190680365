#include "conformance/arithmetic.h"

#include "model/integers.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static const struct format narrow_formats[] = {
    {"float16", 0x1p-11, 0x1p-14, 65504},
    {"bfloat16", 0x1p-8, FLT_MIN, 0x1.fep127},
    {"tf32", 0x1p-11, FLT_MIN, 0x1.ffcp127},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static bool declare_word(struct arithmetic *arithmetic, const char *text, size_t length)
{
    for (int i = 0; i < COUNT_OF(narrow_formats); i++) {
        if (is_word(text, length, narrow_formats[i].name)) {
            arithmetic->narrow = &narrow_formats[i];
            return true;
        }
    }
    if (is_word(text, length, "exact"))
        return arithmetic->exact = true;
    if (is_word(text, length, "winograd"))
        return arithmetic->winograd = true;
    return is_word(text, length, "plain");
}

lks_status arithmetic_declare(struct arithmetic *arithmetic, const char *words, lks_error *err)
{
    do {
        words += strspn(words, " ");
        size_t length = strcspn(words, ",");
        if (!declare_word(arithmetic, words, length))
            return FAIL(err, LKS_INVALID,
                        "there is no arithmetic '%.*s'; use plain, exact, winograd, float16, "
                        "bfloat16 or tf32",
                        (int)length, words);
        words += length;
    } while (*words++);
    return LKS_OK;
}

struct format format_of(lks_dtype dtype)
{
    const struct dtype_traits *type = dtype_traits(dtype);
    return (struct format){type->name, ldexp(1, -type->mantissa_bits - 1), ldexp(1, 1 - type->bias),
                           type->max};
}

struct format format_declared(const struct arithmetic *arithmetic, lks_dtype dtype)
{
    struct format own = format_of(dtype);
    return arithmetic->narrow && arithmetic->narrow->unit > own.unit ? *arithmetic->narrow : own;
}
