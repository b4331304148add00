#include "simd/lanes.h"

/* Up to 4 rows by 12 columns of the product, held in registers throughout. */
PRIMITIVE void multiply_tile(const hy_product *p, const double *a, const double *b, double *c,
                             size_t depth, bool accumulate, size_t rows, size_t vectors) {
    size_t a_row = p->a_row, a_step = p->a_step, b_step = p->b_step, c_row = p->c_row;
    lanes sums[4][3];
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = all_lanes(0);
#pragma GCC unroll 2
    for (size_t k = 0; k < depth; k++, a += a_step, b += b_step) {
        lanes across[3];
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++)
            across[j] = load_lanes(b + 4 * j);
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 3
            for (size_t j = 0; j < vectors; j++)
                sums[i][j] = multiply_add(all_lanes(a[i * a_row]), across[j], sums[i][j]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++) {
            double *cell = c + i * c_row + 4 * j;
            store_lanes(cell, accumulate ? load_lanes(cell) + sums[i][j] : sums[i][j]);
        }
    }
}

PRIMITIVE void multiply_strip(const hy_product *p, size_t first, size_t depth, size_t column,
                              size_t vectors) {
    const double *a = p->a + first * p->a_step, *b = p->b + first * p->b_step + column;
    bool accumulate = p->accumulate || first > 0;
    size_t i = 0;
    for (; i + 4 <= p->rows; i += 4)
        multiply_tile(p, a + i * p->a_row, b, p->c + i * p->c_row + column, depth, accumulate, 4,
                      vectors);
    for (; i < p->rows; i++)
        multiply_tile(p, a + i * p->a_row, b, p->c + i * p->c_row + column, depth, accumulate, 1,
                      vectors);
}

static void multiply(const hy_product *product) {
    const hy_product p = *product;
    for (size_t first = 0; first < p.depth; first += HY_DEPTH_AT_ONCE) {
        size_t depth = p.depth - first < HY_DEPTH_AT_ONCE ? p.depth - first : HY_DEPTH_AT_ONCE;
        for (size_t column = 0; column < p.columns;) {
            /* Sixteen columns go faster as two eights than as twelve and four. */
            size_t left = p.columns - column, width = left == 16        ? 8
                                                      : left < HY_PANEL ? left
                                                                        : HY_PANEL;
            if (width == HY_PANEL)
                multiply_strip(&p, first, depth, column, 3);
            else if (width == 8)
                multiply_strip(&p, first, depth, column, 2);
            else
                multiply_strip(&p, first, depth, column, 1);
            column += width;
        }
    }
}

static void short_products(const int16_t *rows, const float *row_scales, size_t n_rows,
                           const int16_t *panel, const float *panel_scales, size_t pairs,
                           float *out, size_t out_row) {
    for (size_t first = 0; first < n_rows; first += 4) {
        integer_lanes sums[4][2] = {{{0}}};
#pragma GCC unroll 2
        for (size_t k = 0; k < pairs; k++) {
            integer_lanes left, right;
            memcpy(&left, panel + 2 * k * HY_SHORT_PANEL, sizeof left);
            memcpy(&right, panel + (2 * k + 1) * HY_SHORT_PANEL, sizeof right);
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                int32_t pair;
                memcpy(&pair, rows + 2 * ((first + i) * pairs + k), sizeof pair);
                sums[i][0] += pair_products((integer_lanes){0} + pair, left);
                sums[i][1] += pair_products((integer_lanes){0} + pair, right);
            }
        }
#pragma GCC unroll 8
        for (size_t at = 0; at < 8; at++) {
            typedef float float_lanes __attribute__((vector_size(32)));
            float_lanes scales;
            memcpy(&scales, panel_scales + 8 * (at % 2), sizeof scales);
            scales = __builtin_convertvector(sums[at / 2][at % 2], float_lanes) * scales *
                     row_scales[first + at / 2];
            memcpy(out + (first + at / 2) * out_row + 8 * (at % 2), &scales, sizeof scales);
        }
    }
}
