#include "geometry/distance.h"
#include "core/parallel.h"

#include <string.h>

enum { DEPTH_AT_ONCE = 128 };

void hy_to_distances(hy_distance distance, double *rdists, size_t count) {
    if (distance == HY_EUCLIDEAN)
        hy_best_kernels()->square_roots(rdists, count);
    for (size_t i = 0; (distance == HY_COSINE || distance == HY_CORRELATION) && i < count; i++)
        rdists[i] = hy_distance_of(distance, rdists[i]);
}

static double part_of_rdist(hy_distance distance, double apart) {
    return distance == HY_MANHATTAN ? fabs(apart) : apart * apart;
}

static double sparse_norm(const hy_space *space, size_t row) {
    double norm = 0;
    for (int64_t k = space->points.starts[row]; k < space->points.starts[row + 1]; k++)
        norm += part_of_rdist(space->distance, space->points.values[k]);
    return norm;
}

static bool pack_tile(hy_run *run, void *job, size_t tile, size_t worker) {
    const hy_targets *targets = job;
    const hy_matrix *points = &targets->space->points;
    hy_rows rows = hy_some_rows(targets->rows, tile * HY_TILE, HY_TILE);
    const hy_kernels *kernels = hy_best_kernels();
    const double *lines[HY_TILE];
    for (size_t first = 0; first < points->columns; first += DEPTH_AT_ONCE) {
        for (size_t j = 0; j < rows.count; j++)
            lines[j] = hy_row(points, hy_row_at(rows, j)) + first;
        kernels->turn_lines(lines, rows.count, HY_MIN(DEPTH_AT_ONCE, points->columns - first),
                            targets->tiles + (tile * points->columns + first) * HY_TILE, HY_TILE);
    }
    return true;
}

bool hy_pack_targets(hy_run *run, hy_arena *arena, const hy_space *space, hy_rows rows,
                     hy_targets *targets) {
    const hy_matrix *points = &space->points;
    *targets = (hy_targets){space, rows, hy_round_up(rows.count, HY_TILE)};
    if (space->distance == HY_PRECOMPUTED)
        return true;
    if (points->starts) {
        hy_design design = {NULL,
                            rows.listed ? *points : hy_row_range(points, rows.first, rows.count),
                            rows.listed, rows.count};
        HY_TRY(targets->norms = HY_NEW(run, arena, double, targets->padded));
        for (size_t j = 0; j < rows.count; j++)
            targets->norms[j] = sparse_norm(space, hy_row_at(rows, j));
        return hy_transpose(run, arena, &design, &targets->columns);
    }
    HY_TRY(targets->tiles =
               hy_allocate(run, arena, targets->padded, points->columns * sizeof(double)));
    size_t tiles = targets->padded / HY_TILE;
    if (points->columns > 4 * (size_t)DEPTH_AT_ONCE)
        return hy_parallel(run, NULL, tiles, pack_tile, targets);
    for (size_t tile = 0; tile < tiles; tile++)
        pack_tile(run, targets, tile, 0);
    return true;
}

double hy_sparse_rdist(const hy_matrix *a, size_t a_row, const hy_matrix *b, size_t b_row,
                       bool squared) {
    int64_t i = a->starts[a_row], i_end = a->starts[a_row + 1], j = b->starts[b_row],
            j_end = b->starts[b_row + 1];
    double sum = 0;
    while (i < i_end || j < j_end) {
        int32_t left = i < i_end ? a->indices[i] : INT32_MAX,
                right = j < j_end ? b->indices[j] : INT32_MAX;
        double apart = (left <= right ? a->values[i++] : 0) - (right <= left ? b->values[j++] : 0);
        sum += squared ? apart * apart : fabs(apart);
    }
    return sum;
}

/* The reduced distance is both norms less what the shared columns take back. Where little is left,
 * rounding would show, so that pair is measured directly. */
static void measure_sparse(const hy_space *space, size_t row, const hy_targets *targets,
                           double *out) {
    const hy_matrix *x = &space->points, *columns = &targets->columns;
    bool squared = space->distance != HY_MANHATTAN;
    double norm = sparse_norm(space, row);
    memset(out, 0, targets->padded * sizeof *out);
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++) {
        double a = x->values[k];
        for (int64_t at = columns->starts[x->indices[k]]; at < columns->starts[x->indices[k] + 1];
             at++) {
            double b = columns->values[at];
            out[columns->indices[at]] += squared ? 2 * a * b : fabs(a) + fabs(b) - fabs(a - b);
        }
    }
    for (size_t j = 0; j < targets->rows.count; j++) {
        double both = norm + targets->norms[j];
        out[j] = both - out[j];
        if (out[j] < 1e-2 * both)
            out[j] = hy_sparse_rdist(x, row, &targets->space->points, hy_row_at(targets->rows, j),
                                     squared);
    }
    for (size_t j = 0; space->means && j < targets->rows.count; j++) {
        double shift = space->means[row] - targets->space->means[hy_row_at(targets->rows, j)];
        out[j] = fmax(out[j] - (double)x->columns * shift * shift, 0);
    }
}

/* The greatest gap, or with a power the root of the sum of the gaps to that power. They are taken
 * as shares of the greatest, so that none overflows. */
static void measure_greatest_gaps(const hy_space *space, const double *row, const double *tile,
                                  double *restrict out) {
    double sums[HY_TILE] = {0};
    memset(out, 0, HY_TILE * sizeof *out);
    for (size_t k = 0; k < space->points.columns; k++)
        for (size_t j = 0; j < HY_TILE; j++)
            out[j] = HY_MAX(out[j], fabs(row[k] - tile[k * HY_TILE + j]));
    if (space->power == 0)
        return;
    for (size_t k = 0; k < space->points.columns; k++)
        for (size_t j = 0; j < HY_TILE; j++)
            sums[j] +=
                out[j] > 0 ? pow(fabs(row[k] - tile[k * HY_TILE + j]) / out[j], space->power) : 0;
    for (size_t j = 0; j < HY_TILE; j++)
        out[j] *= pow(sums[j], 1 / space->power);
}

void hy_measure(const hy_space *space, hy_rows rows, const hy_targets *targets, double *out,
                size_t out_row) {
    const hy_matrix *points = &space->points;
    if (space->distance == HY_CHEBYSHEV) {
        for (size_t j = 0; j < targets->padded; j += HY_TILE)
            for (size_t i = 0; i < rows.count; i++)
                measure_greatest_gaps(space, hy_row(points, hy_row_at(rows, i)),
                                      targets->tiles + j * points->columns, out + i * out_row + j);
        return;
    }
    if (targets->tiles) {
        const hy_kernels *kernels = hy_best_kernels();
        int kind = space->distance == HY_GOWER       ? HY_CAPPED_GAPS
                   : space->distance == HY_MANHATTAN ? HY_ABSOLUTE_GAPS
                                                     : HY_SQUARED_GAPS;
        /* A long tile is taken in pieces that stay in the cache while all the rows pass. */
        size_t piece = kind == HY_CAPPED_GAPS || points->columns < 4 * (size_t)DEPTH_AT_ONCE
                           ? points->columns
                           : DEPTH_AT_ONCE;
        for (size_t j = 0; j < targets->padded; j += HY_TILE)
            for (size_t first = 0; first < points->columns; first += piece)
                kernels->measure_rdists(
                    &(hy_rdists){.kind = kind,
                                 .rows = hy_row(points, rows.listed ? 0 : rows.first) + first,
                                 .stride = points->stride,
                                 .listed = rows.listed,
                                 .count = rows.count,
                                 .columns = HY_MIN(piece, points->columns - first),
                                 .tile = targets->tiles + j * points->columns + first * HY_TILE,
                                 .out = out + j,
                                 .out_row = out_row,
                                 .resumes = first > 0});
        return;
    }
    for (size_t i = 0; i < rows.count; i++, out += out_row) {
        if (points->starts)
            measure_sparse(space, hy_row_at(rows, i), targets, out);
        for (size_t j = 0; !points->starts && j < targets->padded; j++)
            out[j] = j < targets->rows.count
                         ? hy_row(points, hy_row_at(rows, i))[hy_row_at(targets->rows, j)]
                         : 0;
    }
}
