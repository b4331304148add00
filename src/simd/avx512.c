/* The matrix product for AVX-512. Each cell gets the same operations in the same order as in the
 * other tables, so only the shape of a tile differs. */
#include <immintrin.h>

#include "simd/kernels.h"

/* Where a tile lies in the three matrices. Only the lanes `last` of its last vector are real. */
typedef struct {
    const double *a, *b;
    double *c;
    size_t depth;
    bool accumulate;
    __mmask8 last;
} strip;

/* Up to 8 rows by 24 columns of the product, held in registers throughout. */
PRIMITIVE void multiply_tile(const hy_product *p, const strip *s, size_t top, size_t rows,
                             size_t vectors) {
    size_t a_row = p->a_row, a_step = p->a_step, b_step = p->b_step, c_row = p->c_row;
    const double *a = s->a + top * a_row, *b = s->b;
    __m512d sums[8][3];
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++)
            sums[i][j] = _mm512_setzero_pd();
    for (size_t k = 0; k < s->depth; k++, a += a_step, b += b_step) {
        __m512d across[3];
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++)
            across[j] = _mm512_maskz_loadu_pd(j + 1 < vectors ? 0xff : s->last, b + 8 * j);
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 3
            for (size_t j = 0; j < vectors; j++)
                sums[i][j] = _mm512_fmadd_pd(_mm512_set1_pd(a[i * a_row]), across[j], sums[i][j]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 3
        for (size_t j = 0; j < vectors; j++) {
            double *cell = s->c + (top + i) * c_row + 8 * j;
            __mmask8 real = j + 1 < vectors ? 0xff : s->last;
            if (s->accumulate)
                sums[i][j] = _mm512_add_pd(_mm512_maskz_loadu_pd(real, cell), sums[i][j]);
            _mm512_mask_storeu_pd(cell, real, sums[i][j]);
        }
    }
}

PRIMITIVE void multiply_strip(const hy_product *p, const strip *s, size_t vectors) {
    size_t top = 0;
    for (; top + 8 <= p->rows; top += 8)
        multiply_tile(p, s, top, 8, vectors);
    for (; top + 4 <= p->rows; top += 4)
        multiply_tile(p, s, top, 4, vectors);
    for (; top + 2 <= p->rows; top += 2)
        multiply_tile(p, s, top, 2, vectors);
    if (top < p->rows)
        multiply_tile(p, s, top, 1, vectors);
}

void hy_multiply_avx512(const hy_product *product) {
    const hy_product p = *product;
    for (size_t first = 0; first < p.depth; first += HY_DEPTH_AT_ONCE) {
        size_t depth = p.depth - first < HY_DEPTH_AT_ONCE ? p.depth - first : HY_DEPTH_AT_ONCE;
        for (size_t column = 0; column < p.columns;) {
            /* Two strips of two vectors go faster than one of three and one of one. */
            size_t left = p.columns - column, width = left <= 24 ? left : left <= 32 ? 16 : 24;
            const strip s = {.a = p.a + first * p.a_step,
                             .b = p.b + first * p.b_step + column,
                             .c = p.c + column,
                             .depth = depth,
                             .accumulate = p.accumulate || first > 0,
                             .last = width % 8 ? 0x0f : 0xff};
            if (width > 16)
                multiply_strip(&p, &s, 3);
            else if (width > 8)
                multiply_strip(&p, &s, 2);
            else
                multiply_strip(&p, &s, 1);
            column += width;
        }
    }
}
