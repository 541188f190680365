#include "model/formats/number.h"

#include "model/fpmode.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library's conversions follow the thread's locale and rounding mode. */
struct conventions {
    locale_t plain, saved;
    fenv_t mode;
};

static struct conventions plain_conventions(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (struct conventions){plain, uselocale(plain), fpmode_enter()};
}

static void restore_conventions(const struct conventions *conventions)
{
    fpmode_leave(&conventions->mode);
    uselocale(conventions->saved);
    if (conventions->plain)
        freelocale(conventions->plain);
}

/* Types narrower than float32 are written as the float32 of the same value. */
static double parse_real(lks_dtype dtype, const char *text, char **end)
{
    return dtype == LKS_FLOAT64 ? strtod(text, end) : (double)strtof(text, end);
}

static void print_real(lks_dtype dtype, double value, char *text, size_t size)
{
    if (!isfinite(value)) {
        snprintf(text, size, "%s", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    } else if (fabs(value) < 1e7 && value == (double)(int64_t)value) {
        snprintf(text, size, "%.1f", value);
    } else {
        for (int digits = 1; digits <= 17; digits++) {
            snprintf(text, size, "%.*g", digits, value);
            if (parse_real(dtype, text, nullptr) == value)
                break;
        }
        size_t length = strlen(text);
        if (!strpbrk(text, ".e"))
            snprintf(text + length, size - length, ".0");
    }
}

struct number_text element_text(lks_dtype dtype, const void *element)
{
    struct number_text out;
    if (dtype_is_float(dtype)) {
        struct conventions conventions = plain_conventions();
        print_real(dtype, element_double(dtype, element), out.text, sizeof out.text);
        restore_conventions(&conventions);
    } else if (dtype == LKS_BOOL) {
        snprintf(out.text, sizeof out.text, "%s", element_int(dtype, element) ? "true" : "false");
    } else if (dtype == LKS_UINT64) {
        snprintf(out.text, sizeof out.text, "%" PRIu64, (uint64_t)element_int(dtype, element));
    } else {
        snprintf(out.text, sizeof out.text, "%" PRId64, element_int(dtype, element));
    }
    return out;
}

bool element_set_within_range(lks_dtype dtype, void *element, double value)
{
    element_set_double(dtype, element, value);
    double stored = element_double(dtype, element);
    if (isnan(value))
        return isnan(stored);
    if (!dtype_is_float(dtype))
        return stored == value && value < (dtype == LKS_UINT64 ? 0x1p64 : 0x1p63);
    if (isinf(value))
        return stored == value;
    return isfinite(stored) &&
           (dtype_traits(dtype)->has_nan || fabs(value) <= dtype_traits(dtype)->max);
}

static bool parse_whole(lks_dtype dtype, const char *text, void *element)
{
    bool negative = text[0] == '-';
    errno = 0;
    uint64_t size = strtoull(text + negative, nullptr, 10);
    uint64_t largest = dtype == LKS_UINT64 ? UINT64_MAX : (uint64_t)dtype_max(dtype);
    element_set_int(dtype, element, (int64_t)(negative ? 0 - size : size));
    return errno == 0 && size <= (negative ? 0 - (uint64_t)dtype_min(dtype) : largest);
}

bool element_parse(lks_dtype dtype, const char *text, void *element)
{
    bool is_float = dtype_is_float(dtype);
    if (dtype == LKS_BOOL && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        return parse_whole(dtype, text[0] == 't' ? "1" : "0", element);
    const char *digits = text + (text[0] == '-');
    if (!is_float && digits[0] && !digits[strspn(digits, "0123456789")])
        return parse_whole(dtype, text, element);

    struct conventions conventions = plain_conventions();
    char *end;
    errno = 0;
    double value = parse_real(dtype == LKS_FLOAT32 ? dtype : LKS_FLOAT64, text, &end);
    bool overflowed = errno == ERANGE && isinf(value);
    bool valid = end != text && !*end && !overflowed && (is_float || fabs(value) < 0x1p53) &&
                 element_set_within_range(dtype, element, value);
    restore_conventions(&conventions);
    return valid;
}
