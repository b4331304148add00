/* Cholesky's factorisation with pivoting writes the rows' Gram matrix X X' as L L', so L has the
 * same dot products as X. */
#include "linalg/row_space.h"

#include "core/sets.h"

#include <math.h>

bool hy_find_row_space(hy_run *run, hy_arena *arena, const hy_design *design, hy_row_space *space) {
    HY_SCRATCH(scratch);
    size_t n = design->count, rank = 0;
    double *gram = HY_NEW(run, &scratch, double, n *n), *rest = HY_NEW(run, &scratch, double, n),
           *rows = HY_NEW(run, arena, double, n *n), first = 0, last = 0;
    uint32_t *pivots = hy_count_up(run, arena, n);
    HY_TRY(hy_ok(run) && hy_cross_products(run, design, design, gram));
    for (size_t i = 0; i < n; i++)
        first = HY_MAX(first, rest[i] = gram[i * n + i]);
    for (; rank < n && hy_keep_going(run); rank++) {
        size_t best = rank;
        for (size_t i = rank; i < n; i++)
            best = rest[pivots[i]] > rest[pivots[best]] ? i : best;
        uint32_t pivot = pivots[best];
        if (!(rest[pivot] > 1e-13 * first))
            break;
        pivots[best] = pivots[rank];
        pivots[rank] = pivot;
        double root = rows[pivot * n + rank] = sqrt(last = rest[pivot]);
        for (const uint32_t *row = pivots + rank + 1; row < pivots + n; row++) {
            double *own = rows + *row * n;
            own[rank] =
                (gram[pivot * n + *row] - design->kernels->dot(own, rows + pivot * n, rank)) / root;
            rest[*row] -= own[rank] * own[rank];
        }
    }
    /* Centring takes away one direction. Any other that is lost may have been only faint. */
    *space =
        (hy_row_space){{n, rank, rows, n}, pivots, rank && rank + 1 >= n && last > 1e-6 * first};
    return hy_ok(run);
}

/* The pivots' rows of L are triangular, and the weights are a sum of just those rows of X. */
bool hy_expand_weights(hy_run *run, const hy_design *design, const hy_row_space *space,
                       const double *reduced, double *weights) {
    HY_SCRATCH(scratch);
    double *amounts = HY_NEW(run, &scratch, double, design->count),
           *rest = HY_COPY(run, &scratch, double, reduced, space->rows.columns);
    HY_TRY(amounts && rest);
    for (size_t k = space->rows.columns; k-- > 0;) {
        const double *row = hy_row(&space->rows, space->pivots[k]);
        amounts[space->pivots[k]] = rest[k] / row[k];
        design->kernels->add_scaled(rest, row, -rest[k] / row[k], k);
    }
    return hy_sum_rows(run, design, amounts, 1, weights, 0);
}
