/* Winograd's F(4x4, 3x3), on the points 0, 1, -1, 2 and -2. */
#include "tests/catalog/kernels/kernels.h"

typedef float tile[6][6];

static const tile input_transform = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0},
                                     {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0},
                                     {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
static const tile filter_transform = {{1 / 4.F},
                                      {-1 / 6.F, -1 / 6.F, -1 / 6.F},
                                      {-1 / 6.F, 1 / 6.F, -1 / 6.F},
                                      {1 / 24.F, 1 / 12.F, 1 / 6.F},
                                      {1 / 24.F, -1 / 12.F, 1 / 6.F},
                                      {0, 0, 1}};
static const tile output_transform = {
    {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}};

/* t becomes m t m', as two passes that each multiply and transpose. */
static void transform(const tile m, tile t)
{
    for (int pass = 0; pass < 2; pass++) {
        tile product = {{0}};
        for (int i = 0; i < 36; i++)
            for (int k = 0; k < 6; k++)
                product[i % 6][i / 6] += m[i / 6][k] * t[k][i % 6];
        memcpy(t, product, sizeof product);
    }
}

void winograd_plane(const lks_call *call, const float *x, const float *filter, float *y)
{
    const int64_t *in = call->in[0].dims + 2, *out = call->out->dims + 2;
    tile weights = {{0}};
    for (int i = 0; i < 9; i++)
        weights[i / 3][i % 3] = filter[i];
    transform(filter_transform, weights);
    for (int64_t top = 0; top < out[0]; top += 4) {
        for (int64_t left = 0; left < out[1]; left += 4) {
            tile t;
            for (int i = 0; i < 36; i++) {
                int64_t r = top + i / 6 - call->window->pad_begin[0];
                int64_t c = left + i % 6 - call->window->pad_begin[1];
                t[i / 6][i % 6] = r >= 0 && r < in[0] && c >= 0 && c < in[1] ? x[r * in[1] + c] : 0;
            }
            transform(input_transform, t);
            for (int i = 0; i < 36; i++)
                t[i / 6][i % 6] *= weights[i / 6][i % 6];
            transform(output_transform, t);
            for (int i = 0; i < 16; i++)
                if (top + i / 4 < out[0] && left + i % 4 < out[1])
                    y[(top + i / 4) * out[1] + left + i % 4] += t[i / 4][i % 4];
        }
    }
}
