#include "simd/lanes.h"

enum { TILE_VECTORS = HY_TILE / 4 };

PRIMITIVE lanes size_of_lanes(lanes x) {
    return (lanes)((lane_bits)x & ~(lane_bits)all_lanes(-0.0));
}

/* Up to 4 rows against 8 points, held in registers throughout. */
PRIMITIVE void measure_block(const hy_rdists *g, size_t first, size_t lane, size_t rows, int kind) {
    const double *a[4], *b = g->tile + lane;
    lanes sums[4][2] = {{{0}}}, counts[4][2] = {{{0}}};
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
        a[i] = g->rows + (g->listed ? g->listed[first + i] : first + i) * g->stride;
    if (g->resumes)
#pragma GCC unroll 8
        for (size_t at = 0; at < 2 * rows; at++)
            sums[at / 2][at % 2] =
                load_lanes(g->out + (first + at / 2) * g->out_row + lane + 4 * (at % 2));
    for (size_t k = 0; k < g->columns; k++, b += HY_TILE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 2
            for (size_t j = 0; j < 2; j++) {
                lanes apart = all_lanes(a[i][k]) - load_lanes(b + 4 * j);
                if (kind == HY_SQUARED_GAPS) {
                    sums[i][j] = multiply_add(apart, apart, sums[i][j]);
                } else if (kind == HY_ABSOLUTE_GAPS) {
                    sums[i][j] += size_of_lanes(apart);
                } else {
                    lane_bits known = (lane_bits)(size_of_lanes(apart) >= 0);
                    sums[i][j] +=
                        (lanes)(known & (lane_bits)lesser_of(size_of_lanes(apart), all_lanes(1)));
                    counts[i][j] += (lanes)(known & (lane_bits)all_lanes(1));
                }
            }
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++)
#pragma GCC unroll 2
        for (size_t j = 0; j < 2; j++)
            store_lanes(g->out + (first + i) * g->out_row + lane + 4 * j,
                        kind == HY_CAPPED_GAPS ? lesser_of(sums[i][j] / counts[i][j], all_lanes(1))
                                               : sums[i][j]);
}

/* A lone row has too few sums in such a block to keep the adder busy. */
PRIMITIVE void measure_row(const hy_rdists *g, size_t row, int kind) {
    const double *a = g->rows + (g->listed ? g->listed[row] : row) * g->stride, *b = g->tile;
    lanes sums[TILE_VECTORS] = {{0}};
    if (g->resumes)
#pragma GCC unroll 12
        for (size_t j = 0; j < TILE_VECTORS; j++)
            sums[j] = load_lanes(g->out + row * g->out_row + 4 * j);
    for (size_t k = 0; k < g->columns; k++, b += HY_TILE) {
#pragma GCC unroll 12
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            lanes apart = all_lanes(a[k]) - load_lanes(b + 4 * j);
            sums[j] = kind == HY_SQUARED_GAPS ? multiply_add(apart, apart, sums[j])
                                              : sums[j] + size_of_lanes(apart);
        }
    }
#pragma GCC unroll 12
    for (size_t j = 0; j < TILE_VECTORS; j++)
        store_lanes(g->out + row * g->out_row + 4 * j, sums[j]);
}

PRIMITIVE void measure_rows(const hy_rdists *g, size_t at_once, int kind) {
    size_t row = 0;
    for (; row + at_once <= g->count; row += at_once)
        for (size_t lane = 0; lane < HY_TILE; lane += 8)
            measure_block(g, row, lane, at_once, kind);
    for (; kind != HY_CAPPED_GAPS && row < g->count; row++)
        measure_row(g, row, kind);
}

static void measure_rdists(const hy_rdists *rdists) {
    const hy_rdists g = *rdists;
    if (g.kind == HY_SQUARED_GAPS)
        measure_rows(&g, 4, HY_SQUARED_GAPS);
    else if (g.kind == HY_ABSOLUTE_GAPS)
        measure_rows(&g, 4, HY_ABSOLUTE_GAPS);
    else
        measure_rows(&g, 1, HY_CAPPED_GAPS);
}

static uint64_t lanes_below(const double *values, const double *limits) {
    uint64_t mask = 0;
#pragma GCC unroll 12
    for (size_t j = 0; j < TILE_VECTORS; j++)
        mask |= (uint64_t)lane_mask(
                    (lane_bits)(load_lanes(values + 4 * j) < load_lanes(limits + 4 * j)))
                << (4 * j);
    return mask;
}

static bool relax(double *to, bool fresh, const double *from, const int32_t *vertices,
                  const double *lengths, size_t count) {
    lanes best[TILE_VECTORS];
#pragma GCC unroll 12
    for (size_t j = 0; j < TILE_VECTORS; j++)
        best[j] = fresh ? all_lanes(__builtin_inf()) : load_lanes(to + 4 * j);
    for (size_t k = 0; k < count; k++) {
        const double *other = from + (size_t)vertices[k] * HY_TILE;
        lanes length = all_lanes(lengths[k]);
#pragma GCC unroll 12
        for (size_t j = 0; j < TILE_VECTORS; j++)
            best[j] = lesser_of(best[j], load_lanes(other + 4 * j) + length);
    }
    lane_bits shorter = {0};
#pragma GCC unroll 12
    for (size_t j = 0; j < TILE_VECTORS; j++) {
        if (!fresh)
            shorter |= (lane_bits)(best[j] < load_lanes(to + 4 * j));
        store_lanes(to + 4 * j, best[j]);
    }
    return fresh || lane_mask(shorter);
}

static void compare_distances(const double *squares, const double *point, const double *tile,
                              size_t dimensions, size_t count, double *sums) {
    for (size_t j = 0; j < count; j += 4) {
        lanes used = (lanes)((lane_bits)((lanes){0, 1, 2, 3} < (double)(count - j)) &
                             (lane_bits)all_lanes(1));
        lanes squared = load_lanes(squares + j) * used, distance = root_of(squared), mapped = {0};
        store_lanes(sums, load_lanes(sums) + distance);
        store_lanes(sums + 4, load_lanes(sums + 4) + squared);
        for (size_t k = 0; k < dimensions; k++) {
            lanes apart = (all_lanes(point[k]) - load_lanes(tile + k * HY_TILE + j)) * used;
            double *own = sums + 8 + 12 * k;
            mapped = multiply_add(apart, apart, mapped);
            apart = k ? root_of(mapped) : size_of_lanes(apart);
            store_lanes(own, load_lanes(own) + apart);
            store_lanes(own + 4, load_lanes(own + 4) + mapped);
            store_lanes(own + 8, multiply_add(apart, distance, load_lanes(own + 8)));
        }
    }
}
