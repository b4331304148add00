/* k-means itself: choosing centres to start from, and moving them. */
#ifndef HY_METHODS_CLUSTER_CENTRES_H
#define HY_METHODS_CLUSTER_CENTRES_H

#include "core/parallel.h"
#include "core/random.h"
#include "linalg/matrix.h"

typedef struct {
    size_t count;
    double *values; /* [centre][column] */
    double *norms;  /* squared; only sparse rows need them */
    size_t iterations;
    bool converged;
    double inertia;
} hy_centres;

typedef struct {
    hy_design rows;        /* with their mean for a centre */
    const double *weights; /* or NULL */
    double min_move;       /* of all centres together, squared */
    size_t max_iterations;
} hy_means_problem;

bool hy_new_centres(hy_run *run, hy_arena *arena, size_t count, size_t columns,
                    hy_centres *centres);

/* Must follow each change of a centre's values. */
void hy_update_norm(const hy_design *rows, const hy_centres *centres, size_t centre);
void hy_set_centre_to_row(const hy_design *rows, const hy_centres *centres, size_t centre,
                          size_t row);

/* The squared distance. */
static inline double hy_rdist_to_centre(const hy_design *rows, size_t row,
                                        const hy_centres *centres, size_t centre) {
    const hy_matrix *x = &rows->x;
    const double *values = centres->values + centre * x->columns;
    if (!x->starts)
        return rows->kernels->squared_distance(hy_row(x, row), values, x->columns);
    double rdist = centres->norms[centre];
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++)
        rdist += x->values[k] * (x->values[k] - 2 * values[x->indices[k]]);
    return HY_MAX(rdist, 0);
}

/* The same to every centre. */
void hy_rdists_to_centres(const hy_design *rows, size_t row, const hy_centres *centres,
                          double *rdists);

enum { HY_MAX_ROWS_IN_A_BLOCK = 1024 };
static inline size_t hy_rows_in_a_block(const hy_design *rows) {
    return rows->x.starts ? HY_MAX_ROWS_IN_A_BLOCK
                          : HY_MIN(hy_rows_in_a_task(rows->x.columns), HY_MAX_ROWS_IN_A_BLOCK);
}

/* Each row's nearest centre and its reduced distance to that. Without `labels`, its reduced
 * distance to every centre. */
bool hy_nearest_centres(hy_run *run, const hy_design *rows, const hy_centres *centres,
                        int32_t *labels, double *rdists);

/* With `spread`, by greedy k-means++: each is the best of a few rows drawn by their squared
 * distance from the centres so far. Otherwise rows are drawn by weight alone. */
bool hy_seed_centres(hy_run *run, const hy_means_problem *problem, bool spread, hy_random *random,
                     const hy_centres *centres);

/* Lloyd's iteration, which leaves no cluster empty. */
bool hy_move_centres(hy_run *run, const hy_means_problem *problem, hy_centres *centres,
                     int32_t *labels);

#endif
