/* The dual problem of a support vector machine, for classes and numbers alike:
 *
 *     minimise b'Kb / 2 - targets . b   where the b sum to 0 and each lies within its bounds.
 *
 * Variable v stands for point v mod the number of points, so regression has two for each. */
#ifndef HY_METHODS_KERNEL_DUAL_H
#define HY_METHODS_KERNEL_DUAL_H

#include "geometry/kernel.h"

typedef struct {
    const hy_kernel *kernel;
    hy_design points;
    const uint32_t *columns; /* for a precomputed kernel: that of each row of the matrix */
    size_t variables;
    const double *targets, *lower, *upper;
    double tolerance; /* on the greatest violation of the conditions for a minimum */
    size_t max_steps;
} hy_dual_problem;

typedef struct {
    double intercept, objective;
    size_t steps;
    bool converged;
} hy_dual_outcome;

/* Memory for kernel rows that one thread reuses from problem to problem. It starts zeroed. */
typedef struct {
    hy_arena *arena;
    size_t max_cells, cells;
    double *rows;
} hy_kernel_cache;

/* Starts from `solution`, which must meet the constraints. The cache's size never changes the
 * answer. */
bool hy_solve_dual(hy_run *run, const hy_dual_problem *problem, hy_kernel_cache *cache,
                   double *solution, hy_dual_outcome *outcome);

#endif
