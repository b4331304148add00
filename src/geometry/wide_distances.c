/* Euclidean distances among a few long rows, from the products of the centred rows: a quarter of
 * the arithmetic of taking each pair's differences. */
#include "core/parallel.h"
#include "geometry/distance.h"

enum { FEWEST_COLUMNS = 512 };

/* Below this share of the two squared lengths, the subtraction has cost too many digits. */
#define CANCELLED 1e-3

typedef struct {
    hy_design design;
    double *norms, *rdists;
} squaring;

static bool finish_row(hy_run *run, void *job, size_t i, size_t worker) {
    const squaring *s = job;
    const hy_design *design = &s->design;
    for (size_t j = i; j < design->count; j++) {
        double *rdist = &s->rdists[i * design->count + j], lengths = s->norms[i] + s->norms[j];
        *rdist = lengths - 2 * *rdist;
        if (*rdist < CANCELLED * lengths)
            design->kernels->squared_distances(hy_row(&design->x, hy_design_row(design, i)),
                                               hy_row(&design->x, hy_design_row(design, j)), 1,
                                               design->x.columns, rdist);
        s->rdists[j * design->count + i] = *rdist;
    }
    return true;
}

bool hy_measure_if_wide(hy_run *run, hy_arena *arena, const hy_space *space, const uint32_t *rows,
                        size_t count, const double **rdists) {
    HY_SCRATCH(scratch);
    const hy_matrix *x = &space->points;
    *rdists = NULL;
    if (!hy_rdists_are_squares(space->distance) || x->starts || !x->values || !count ||
        x->columns < HY_MAX(count, FEWEST_COLUMNS))
        return true;
    double *means = HY_NEW(run, &scratch, double, x->columns);
    squaring s = {{hy_best_kernels(), *x, rows, count, NULL},
                  HY_NEW(run, &scratch, double, count),
                  hy_allocate_unset(run, arena, count, count * sizeof(double))};
    HY_TRY(hy_ok(run) && hy_column_moments(run, &s.design, NULL, means, NULL));
    s.design.centre = means;
    HY_TRY(hy_cross_products(run, &s.design, &s.design, s.rdists));
    for (size_t i = 0; i < count; i++)
        s.norms[i] = s.rdists[i * count + i];
    *rdists = s.rdists;
    return hy_parallel(run, NULL, count, finish_row, &s);
}
