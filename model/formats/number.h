/* Numbers as text that reads back exactly, in any locale. */
#ifndef MODEL_FORMATS_NUMBER_H
#define MODEL_FORMATS_NUMBER_H

#include "model/dtype.h"

/* Use `.text` within one expression. */
struct number_text {
    char text[32];
};

/*
 * An element of any type, in the fewest digits that identify it. A floating-point one never looks
 * like an integer: "1.0", "-0.0", "1e-05", "inf", "-inf", "nan".
 */
struct number_text element_text(lks_dtype dtype, const void *element);

static inline struct number_text float_text(float value)
{
    return element_text(LKS_FLOAT32, &value);
}

static inline struct number_text double_text(double value)
{
    return element_text(LKS_FLOAT64, &value);
}

/* The reverse. False unless all of `text` is a number within the type's range, whole if need be. */
bool element_parse(lks_dtype dtype, const char *text, void *element);

/* element_set_double; false if that overflowed or, for an integer type, changed the value. */
bool element_set_within_range(lks_dtype dtype, void *element, double value);

#endif
