/* Neighbours in many dimensions. Fast dot products give each squared distance as
 * |q|^2 + |x|^2 - 2 q.x to within a known share of |q|^2 + |x|^2. Only a point that could then
 * still be among the nearest is measured exactly, so the answer is that of measuring them all. */
#include <float.h>
#include <math.h>

#include "core/parallel.h"
#include "core/sort.h"
#include "geometry/kernel.h"
#include "geometry/neighbors.h"

enum { MAX_QUERIES_AT_ONCE = 192, POINTS_AT_ONCE = 16 * HY_SHORT_PANEL };

/* Each dense row is centred, stretched to this length and rounded to 16-bit integers, which
 * multiply twice as fast as floats and whose products still fit in 32 bits. */
#define ROUNDED_LENGTH 32000.0

typedef struct {
    const hy_neighbor_search *search;
    hy_design points, queries;
    double
        scale; /* that brings the points within the unit ball, for the sake of the floats below */
    double trust; /* 1 less the share that rounding can be wrong by */
    size_t pairs; /* of columns */
    int16_t *panels;
    float *scales, *half_norms; /* of the points; the norms are already times `trust` */
} screening;

/* Writes pairs of integers `stride` apart, and returns the half norm. A query far outside the ball
 * gets one of -infinity, which lets every point through. */
static double round_row(const screening *s, const hy_design *design, size_t row, double *spare,
                        int16_t *out, size_t stride, float *scale) {
    hy_load_row(design, row, s->scale, spare);
    double norm = design->kernels->dot(spare, spare, design->x.columns);
    if (!(norm < 1e20))
        return -INFINITY;
    double range = norm > 1e-100 ? ROUNDED_LENGTH / sqrt(norm) : 0;
    for (size_t j = 0; j < design->x.columns; j++)
        out[j / 2 * stride + j % 2] = (int16_t)lrint(spare[j] * range);
    *scale = (float)(sqrt(norm) / ROUNDED_LENGTH);
    return norm * s->trust / 2;
}

static bool round_points(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const screening *s = job;
    double *spare = HY_NEW(run, &scratch, double, s->points.x.columns);
    for (size_t row = task * POINTS_AT_ONCE;
         spare && row < HY_MIN((task + 1) * POINTS_AT_ONCE, s->points.count); row++) {
        size_t lane = row % HY_SHORT_PANEL;
        s->half_norms[row] = (float)round_row(s, &s->points, row, spare,
                                              s->panels + 2 * ((row - lane) * s->pairs + lane),
                                              2 * HY_SHORT_PANEL, &s->scales[row]);
    }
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
    const hy_kernels *kernels = s->search->kernels;
    size_t first = task * MAX_QUERIES_AT_ONCE,
           count = HY_MIN(MAX_QUERIES_AT_ONCE, s->queries.count - first),
           padded = hy_round_up(count, 4);
    int16_t *queries = HY_NEW(run, &scratch, int16_t, 2 * padded * s->pairs);
    float *products = HY_NEW(run, &scratch, float, padded *POINTS_AT_ONCE),
          scales[MAX_QUERIES_AT_ONCE] = {0};
    double half_norms[MAX_QUERIES_AT_ONCE],
        *spare = HY_NEW(run, &scratch, double, s->points.x.columns);
    HY_TRY(queries && products && spare);
    for (size_t i = 0; i < count; i++)
        half_norms[i] =
            round_row(s, &s->queries, first + i, spare, queries + 2 * i * s->pairs, 2, &scales[i]);
    for (size_t begin = 0; begin < s->points.count && hy_keep_going(run); begin += POINTS_AT_ONCE) {
        size_t points = HY_MIN(POINTS_AT_ONCE, s->points.count - begin);
        for (size_t j = 0; j < points; j += HY_SHORT_PANEL)
            kernels->short_products(queries, scales, padded, s->panels + 2 * (begin + j) * s->pairs,
                                    s->scales + begin + j, s->pairs, products + j, POINTS_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < points; j++) {
                j += kernels->first_within(products + i * POINTS_AT_ONCE + j,
                                           s->half_norms + begin + j,
                                           limit_for(s, first + i, half_norms[i]), points - j);
                if (j < points)
                    hy_offer_point(s->search, first + i, begin + j);
            }
        }
    }
    return hy_ok(run);
}

static bool search_dense(hy_run *run, const hy_neighbor_search *search) {
    HY_SCRATCH(scratch);
    const hy_matrix *points = search->points;
    double *centre = HY_NEW(run, &scratch, double, points->columns), reach = 0;
    size_t padded = hy_round_up(points->rows, HY_SHORT_PANEL),
           pairs = hy_blocks(points->columns, 2);
    /* Rounding moves a row by at most this share of its length. The floats add a few roundings
     * more. */
    double moved = sqrt((double)points->columns) / 2 / ROUNDED_LENGTH;
    screening s = {.search = search,
                   .points = hy_design_of(*points, centre),
                   .queries = hy_design_of(*search->queries, centre),
                   .scale = 1,
                   .trust = 1 - (2 * moved + moved * moved + 16 * FLT_EPSILON),
                   .pairs = pairs,
                   .panels = hy_allocate(run, &scratch, padded, 2 * pairs * sizeof(int16_t)),
                   .scales = HY_NEW(run, &scratch, float, padded),
                   .half_norms = HY_NEW(run, &scratch, float, padded)};
    HY_TRY(hy_ok(run) && hy_column_moments(run, &s.points, NULL, centre, NULL));
    for (size_t row = 0; row < points->rows; row++)
        reach = fmax(
            reach, search->kernels->squared_distance(hy_row(points, row), centre, points->columns));
    HY_REQUIRE(isfinite(reach), run, HY_BAD_DATA, "the distances overflow; scale the columns");
    s.scale = reach > 1e-250 ? 1 / sqrt(reach) : 1;
    return hy_parallel(run, NULL, hy_blocks(points->rows, POINTS_AT_ONCE), round_points, &s) &&
           hy_parallel(run, "finding neighbours",
                       hy_blocks(search->queries->rows, MAX_QUERIES_AT_ONCE), screen_dense, &s);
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

/* In very many dimensions distances are too alike for 16 bits to tell apart, and doubles do. */
typedef struct {
    const hy_neighbor_search *search;
    hy_design points, queries;
    double *norms; /* of the points, and then of the queries */
    double *products;
    size_t first; /* of the queries that those are for */
} deep_screening;

static bool measure_norm(hy_run *run, void *job, size_t row, size_t worker) {
    const deep_screening *s = job;
    size_t points = s->points.count;
    s->norms[row] = s->search->kernels->squared_distance(
        row < points ? hy_row(&s->points.x, row) : hy_row(s->search->queries, row - points),
        s->points.centre, s->points.x.columns);
    return true;
}

static bool screen_deep(hy_run *run, void *job, size_t place, size_t worker) {
    HY_SCRATCH(scratch);
    const deep_screening *s = job;
    size_t points = s->points.count, query = s->first + place;
    double *least = s->products + place * points,
           trust = 1 - 2 * ((double)s->points.x.columns + 16) * DBL_EPSILON;
    for (size_t row = 0; row < points; row++)
        least[row] = fmax((s->norms[points + query] + s->norms[row]) * trust - 2 * least[row], 0);
    const hy_ranked *order = hy_rank_new(run, &scratch, least, points);
    const hy_neighbor *furthest = s->search->found + query * s->search->k;
    for (size_t i = 0; order && i < points && least[order[i].index] <= furthest->squared_distance;
         i++)
        hy_offer_point(s->search, query, order[i].index);
    return order != NULL;
}

static bool search_deep(hy_run *run, const hy_neighbor_search *search) {
    enum { QUERIES_AT_ONCE = 1248 };
    HY_SCRATCH(scratch);
    size_t points = search->points->rows, queries = search->queries->rows;
    deep_screening s = {
        search, hy_design_of(*search->points, hy_row(search->points, 0)),
        .norms = HY_NEW(run, &scratch, double, points + queries),
        .products = HY_NEW(run, &scratch, double, HY_MIN(queries, QUERIES_AT_ONCE) * points)};
    HY_TRY(hy_ok(run) && hy_parallel(run, NULL, points + queries, measure_norm, &s));
    for (; s.first < queries; s.first += QUERIES_AT_ONCE) {
        s.queries = hy_design_of(
            hy_row_range(search->queries, s.first, HY_MIN(QUERIES_AT_ONCE, queries - s.first)),
            s.points.centre);
        bool own = s.queries.x.values == s.points.x.values && s.queries.count == points &&
                   s.queries.x.stride == s.points.x.stride;
        HY_TRY(hy_cross_products(run, own ? &s.points : &s.queries, &s.points, s.products) &&
               hy_parallel(run, "finding neighbours", s.queries.count, screen_deep, &s));
    }
    return true;
}

bool hy_search_screened(hy_run *run, const hy_neighbor_search *search) {
    HY_SCRATCH(scratch);
    if (!search->points->starts)
        return (search->points->columns > 4000 && search->points->columns > 2 * search->points->rows
                    ? search_deep
                    : search_dense)(run, search);
    sparse_screening s = {search};
    hy_design points = hy_design_of(*search->points, NULL);
    return hy_pack(run, &scratch, &points, &s.points) &&
           hy_parallel(run, "finding neighbours", search->queries->rows, screen_sparse, &s);
}
