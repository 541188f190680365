#include "ref/rules/fourier.h"

#include <math.h>
#include <sleef.h>

double cos_of_turn(int64_t k, int64_t n)
{
    return Sleef_finz_cospid1_u05purecfma(2 * (double)k / (double)n);
}

/* exp(-2 pi i k / n) */
static struct complex root(int64_t k, int64_t n)
{
    return (struct complex){cos_of_turn(k, n),
                            -Sleef_finz_sinpid1_u05purecfma(2 * (double)k / (double)n)};
}

/* The fusing is spelled out, since gcc's vectorizer fuses a plain complex product unasked. */
static struct complex times(struct complex a, struct complex b)
{
    return (struct complex){fma(a.re, b.re, -(a.im * b.im)), fma(a.im, b.re, a.re * b.im)};
}

static struct complex conjugate(struct complex a)
{
    return (struct complex){a.re, -a.im};
}

/* Cooley and Tukey's transform of `padded` values, in place. */
static void transform_radix2(const struct fourier *f, struct complex *x)
{
    int64_t n = f->padded;
    for (int64_t i = 1, reversed = 0; i < n; i++) {
        int64_t bit = n / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed ^= bit;
        if (i < reversed) {
            struct complex other = x[i];
            x[i] = x[reversed];
            x[reversed] = other;
        }
    }
    for (int64_t half = 1; half < n; half *= 2)
        for (int64_t start = 0, step = n / (2 * half); start < n; start += 2 * half)
            for (int64_t k = 0; k < half; k++) {
                struct complex even = x[start + k];
                struct complex odd = times(x[start + half + k], f->roots[k * step]);
                x[start + k] = (struct complex){even.re + odd.re, even.im + odd.im};
                x[start + half + k] = (struct complex){even.re - odd.re, even.im - odd.im};
            }
}

/*
 * Other lengths use Bluestein's identity, 2 k n = k^2 + n^2 - (k - n)^2, which makes the transform
 * a convolution with the conjugate of chirp[n] = exp(-pi i n^2 / length).
 */
static lks_status prepare_chirp(const struct call *c, struct fourier *f)
{
    TRY(SCRATCH(c, f->chirp, f->length));
    TRY(SCRATCH(c, f->filter, f->padded));
    for (int64_t n = 0, square = 0; n < f->length; n++) {
        f->chirp[n] = root(square, 2 * f->length);
        f->filter[n] = f->filter[(f->padded - n) % f->padded] = conjugate(f->chirp[n]);
        square = (square + 2 * n + 1) % (2 * f->length);
    }
    transform_radix2(f, f->filter);
    return LKS_OK;
}

lks_status fourier_open(const struct call *c, int64_t length, struct fourier *f)
{
    bool power_of_two = (length & (length - 1)) == 0;
    *f = (struct fourier){.length = length, .padded = 1};
    while (f->padded < (power_of_two ? length : 2 * length - 1))
        f->padded *= 2;
    TRY(SCRATCH(c, f->values, f->padded));
    TRY(SCRATCH(c, f->roots, f->padded / 2));
    for (int64_t k = 0; k < f->padded / 2; k++)
        f->roots[k] = root(k, f->padded);
    return power_of_two ? LKS_OK : prepare_chirp(c, f);
}

void fourier_transform(const struct fourier *f)
{
    struct complex *x = f->values;
    if (!f->chirp) {
        transform_radix2(f, x);
        return;
    }
    for (int64_t n = 0; n < f->padded; n++)
        x[n] = n < f->length ? times(x[n], f->chirp[n]) : (struct complex){0};
    transform_radix2(f, x);
    /* The inverse transform is the forward one between two conjugations. */
    for (int64_t k = 0; k < f->padded; k++)
        x[k] = conjugate(times(x[k], f->filter[k]));
    transform_radix2(f, x);
    for (int64_t k = 0; k < f->length; k++) {
        struct complex sum = {x[k].re / (double)f->padded, -x[k].im / (double)f->padded};
        x[k] = times(sum, f->chirp[k]);
    }
}
