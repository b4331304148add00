/* Neighbours in many dimensions. Fast dot products give each squared distance as
 * |q|^2 + |x|^2 - 2 q.x to within a known share of |q|^2 + |x|^2. Only a point that could then
 * still be among the nearest is measured exactly, so the answer is that of measuring them all. */
#include <float.h>
#include <math.h>

#include "core/parallel.h"
#include "geometry/kernel.h"
#include "geometry/neighbors.h"
#include "linalg/lapack.h"

enum { MOST_QUERIES_AT_ONCE = 1024, POINTS_AT_ONCE = 1024 };

/* Dense rows as floats: centred, and scaled so that the points lie within the unit cube. */
typedef struct {
    const hy_neighbor_search *search;
    hy_design points, queries;
    double scale;
    double trust;             /* 1 less the share that rounding can be wrong by */
    float *rows, *half_norms; /* of the points; the norms are already times `trust` */
    size_t block;
} screening;

static double to_floats(const screening *s, const hy_design *design, size_t row, double *spare,
                        float *out) {
    /* A query far outside the cube gets a norm of -infinity, which lets every point through. */
    bool fits = true;
    hy_load_row(design, row, s->scale, spare);
    for (size_t j = 0; j < design->x.columns; j++) {
        fits &= fabs(spare[j]) < 1e10;
        out[j] = fabs(spare[j]) < 1e10 ? (float)spare[j] : 0;
    }
    return fits ? design->kernels->dot(spare, spare, design->x.columns) * s->trust / 2 : -INFINITY;
}

static bool convert_points(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const screening *s = job;
    size_t columns = s->points.x.columns;
    double *spare = HY_NEW(run, &scratch, double, columns);
    for (size_t row = task * POINTS_AT_ONCE;
         spare && row < HY_MIN((task + 1) * POINTS_AT_ONCE, s->points.count); row++)
        s->half_norms[row] = (float)to_floats(s, &s->points, row, spare, s->rows + row * columns);
    return hy_ok(run);
}

/* The most that a point's half norm less its product with the query can be. */
static float limit_for(const screening *s, size_t query, double half_norm) {
    double limit =
        s->search->found[query * s->search->k].squared_distance * s->scale * s->scale / 2 -
        half_norm;
    limit += 2 * FLT_EPSILON * fabs(limit) + 1e-30;
    return limit < FLT_MAX ? (float)limit : INFINITY;
}

static bool screen_dense(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const screening *s = job;
    size_t columns = s->points.x.columns, first = task * s->block,
           count = HY_MIN(s->block, s->queries.count - first);
    float *queries = hy_allocate(run, &scratch, count, columns * sizeof *queries);
    float *products = HY_NEW(run, &scratch, float, count *POINTS_AT_ONCE);
    double *half_norms = HY_NEW(run, &scratch, double, count),
           *spare = HY_NEW(run, &scratch, double, columns);
    HY_TRY(queries && products && half_norms && spare);
    for (size_t i = 0; i < count; i++)
        half_norms[i] = to_floats(s, &s->queries, first + i, spare, queries + i * columns);
    for (size_t begin = 0; begin < s->points.count && hy_keep_going(run); begin += POINTS_AT_ONCE) {
        size_t points = HY_MIN(POINTS_AT_ONCE, s->points.count - begin);
        hy_float_products(queries, count, s->rows + begin * columns, points, columns, products);
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; (j += s->search->kernels->first_within(
                                    products + i * points + j, s->half_norms + begin + j,
                                    limit_for(s, first + i, half_norms[i]), points - j)) < points;
                 j++)
                hy_offer_point(s->search, first + i, begin + j);
        }
    }
    return hy_ok(run);
}

static bool search_dense(hy_run *run, const hy_neighbor_search *search) {
    HY_SCRATCH(scratch);
    const hy_matrix *points = search->points;
    double *centre = HY_NEW(run, &scratch, double, points->columns), reach = 0;
    /* A sum of n products is wrong by at most n roundings, and converting adds a few more. */
    screening s = {search,
                   hy_design_of(*points, centre),
                   hy_design_of(*search->queries, centre),
                   1,
                   1 - fmin(((double)points->columns + 16) * FLT_EPSILON, 1),
                   hy_allocate(run, &scratch, points->rows, points->columns * sizeof(float)),
                   HY_NEW(run, &scratch, float, points->rows)};
    HY_TRY(hy_ok(run) && hy_column_moments(run, &s.points, NULL, centre, NULL));
    for (size_t row = 0; row < points->rows; row++)
        reach = fmax(
            reach, search->kernels->squared_distance(hy_row(points, row), centre, points->columns));
    s.scale = reach > 1e-250 ? 1 / sqrt(reach) : 1;
    /* Blocks of equal size, as many as suit the threads. */
    size_t queries = search->queries->rows,
           most = points->columns < 64 ? MOST_QUERIES_AT_ONCE / 8 : MOST_QUERIES_AT_ONCE;
    s.block = hy_blocks(queries, hy_round_up(hy_blocks(queries, most), (size_t)run->threads));
    return hy_parallel(run, NULL, hy_blocks(points->rows, POINTS_AT_ONCE), convert_points, &s) &&
           hy_parallel(run, "finding neighbours", hy_blocks(queries, s.block), screen_dense, &s);
}

typedef struct {
    const hy_neighbor_search *search;
    hy_packed points;
} sparse_screening;

static bool screen_sparse(hy_run *run, void *job, size_t query, size_t worker) {
    HY_SCRATCH(scratch);
    const sparse_screening *s = job;
    const hy_neighbor_search *search = s->search;
    const hy_matrix *queries = search->queries;
    hy_design one = {search->kernels, *queries, &(uint32_t){(uint32_t)query}, 1};
    double *products = HY_NEW(run, &scratch, double, s->points.padded), norm = 0;
    HY_TRY(products &&
           hy_kernel_rows(run, &(hy_kernel){HY_LINEAR_KERNEL}, &one, &s->points, &products));
    for (int64_t k = queries->starts[query]; k < queries->starts[query + 1]; k++)
        norm += queries->values[k] * queries->values[k];
    double trust = 1 - 2 * ((double)queries->columns + 16) * DBL_EPSILON;
    for (size_t row = 0; row < s->points.count; row++)
        if (!((norm + s->points.norms[row]) * trust - 2 * products[row] >
              search->found[query * search->k].squared_distance))
            hy_offer_point(search, query, row);
    return true;
}

bool hy_search_screened(hy_run *run, const hy_neighbor_search *search) {
    HY_SCRATCH(scratch);
    if (!search->points->starts)
        return search_dense(run, search);
    sparse_screening s = {search};
    hy_design points = hy_design_of(*search->points, NULL);
    return hy_pack(run, &scratch, &points, &s.points) &&
           hy_parallel(run, "finding neighbours", search->queries->rows, screen_sparse, &s);
}
