/* Distances between rows, measured in blocks. The work is done in *reduced distances* (`rdist`),
 * which order pairs as their distances do and are cheaper: squares, for the Euclidean distance. */
#ifndef HY_GEOMETRY_DISTANCE_H
#define HY_GEOMETRY_DISTANCE_H

#include "geometry/neighbors.h"
#include "table/numbers.h"

#define HY_DISTANCE_WORDS "euclidean|manhattan|cosine|correlation|gower|precomputed|chebyshev"
typedef enum {
    HY_EUCLIDEAN,
    HY_MANHATTAN,
    HY_COSINE,
    HY_CORRELATION,
    HY_GOWER,
    HY_PRECOMPUTED,
    HY_CHEBYSHEV,
    HY_N_DISTANCES
} hy_distance;
extern const char *const hy_distance_names[HY_N_DISTANCES];

/* Rows made ready to be measured. For cosine and correlation they have a length of 1, which makes
 * the reduced distance a squared Euclidean distance. For Gower's they hold shares of a range, level
 * codes and NaN. A precomputed row holds its distances to the training rows. */
typedef struct {
    hy_distance distance;
    hy_matrix points;
    double *means; /* of sparse rows for correlation, which cannot be centred; or NULL */
    double power;  /* 0, or for Chebyshev's distance one that makes it Minkowski's */
} hy_space;

/* For Gower's distance: the least value and the range of each feature, in turn. */
double *hy_feature_ranges(hy_run *run, hy_arena *arena, const hy_table *x);

/* The space may borrow from the table. `ranges` is for Gower's distance alone. */
bool hy_make_space(hy_run *run, hy_arena *arena, const hy_table *x, hy_distance distance,
                   const double *ranges, hy_space *space);

/* Fails, naming the cell, unless precomputed distances are square, symmetric and 0 on the diagonal.
 */
bool hy_check_distance_matrix(hy_run *run, const hy_table *x, const hy_space *space);

static inline bool hy_rdists_are_squares(hy_distance distance) {
    return distance == HY_EUCLIDEAN || distance == HY_COSINE || distance == HY_CORRELATION;
}

static inline double hy_distance_of(hy_distance distance, double rdist) {
    return distance == HY_EUCLIDEAN          ? sqrt(rdist)
           : hy_rdists_are_squares(distance) ? HY_MIN(rdist / 2, 2)
                                             : rdist;
}

/* Turns `count` reduced distances into distances, in place. */
void hy_to_distances(hy_distance distance, double *rdists, size_t count);

/* Some rows: those listed, or without a list `count` from `first`. */
typedef struct {
    const uint32_t *listed;
    size_t first, count;
} hy_rows;

static inline size_t hy_row_at(hy_rows rows, size_t position) {
    return rows.listed ? rows.listed[position] : rows.first + position;
}

static inline hy_rows hy_some_rows(hy_rows rows, size_t first, size_t max) {
    return (hy_rows){rows.listed ? rows.listed + first : NULL, rows.first + first,
                     HY_MIN(max, rows.count - first)};
}

/* Rows laid out for others to be measured against. */
typedef struct {
    const hy_space *space;
    hy_rows rows;
    size_t padded;     /* to whole tiles */
    double *tiles;     /* [tile][column][HY_TILE] */
    hy_matrix columns; /* instead, for sparse rows */
    double *norms;     /* their reduced distances from zero */
} hy_targets;

bool hy_pack_targets(hy_run *run, hy_arena *arena, const hy_space *space, hy_rows rows,
                     hy_targets *targets);

/* out[i * out_row + j] = the reduced distance from row i to target j. It writes finite numbers up
 * to `padded`.
 */
void hy_measure(const hy_space *space, hy_rows rows, const hy_targets *targets, double *out,
                size_t out_row);

/* The reduced distances among the listed rows (with NULL, the first `count`) as a square matrix, if
 * they are long enough for matrix products to be quicker than hy_measure; otherwise NULL. */
bool hy_measure_if_wide(hy_run *run, hy_arena *arena, const hy_space *space, const uint32_t *rows,
                        size_t count, const double **rdists);

/* The k nearest points to each query, nearest first, with their reduced distances. The earliest
 * wins a tie.
 */
bool hy_find_nearest(hy_run *run, const hy_space *points, const hy_space *queries, size_t k,
                     hy_neighbor *found);

/* The sum of squared or of absolute differences between two sparse rows. */
double hy_sparse_rdist(const hy_matrix *a, size_t a_row, const hy_matrix *b, size_t b_row,
                       bool squared);

#endif
