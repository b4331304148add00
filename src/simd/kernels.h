/* The inner loops that gain from a wider instruction set, in one table per set. Every table gives
 * bit-identical results. */
#ifndef HY_SIMD_KERNELS_H
#define HY_SIMD_KERNELS_H

#include "simd/ensembles.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRIMITIVE static inline __attribute__((always_inline))

/* Text kernels may read this far past the end, and write this many positions too many. */
enum { HY_SIMD_PADDING = 64 };

/* Both sides of one cut through a class histogram. */
typedef struct {
    double left_weight, left_squares, right_squares, unused;
} hy_cut_sums;

/* The columns in the narrowest panel of any table, and in a panel of 16-bit integers. */
enum { HY_PANEL = 12, HY_SHORT_PANEL = 16 };

/* A product sums this many terms apart, while they are in cache, and then adds them to the cell. */
enum { HY_DEPTH_AT_ONCE = 200 };

/* c[i * c_row + j] is set to, or gains, the sum over k of a[i * a_row + k * a_step] times
 * b[k * b_step + j]. The columns are a multiple of 4, and the depth is at least 1. */
typedef struct {
    const double *a;
    size_t a_row, a_step;
    const double *b;
    size_t b_step;
    double *c;
    size_t c_row, rows, columns, depth;
    bool accumulate;
} hy_product;

/* Distances are measured to this many points at once. */
enum { HY_TILE = 48 };

/* The sum of squared differences, the sum of their sizes, or the mean of those sizes capped at 1,
 * which leaves out NaN and is 1 if all are. */
enum { HY_SQUARED_GAPS, HY_ABSOLUTE_GAPS, HY_CAPPED_GAPS };

/* out[i * out_row + j] = the reduced distance between row i, or row listed[i], and point j of a
 * tile that is laid out as [column][HY_TILE]. */
typedef struct {
    int kind;
    const double *rows;
    size_t stride;
    const uint32_t *listed;
    size_t count, columns;
    const double *tile;
    double *out;
    size_t out_row;
    bool resumes; /* from the sums over earlier columns in `out`; not for capped gaps */
} hy_rdists;

typedef struct {
    double rate, beta_1, beta_2, epsilon, decay;
} hy_adam_step;

/* A support vector machine's dual problem among `count` variables, a multiple of 4 up to 256. */
typedef struct {
    size_t count;
    const double *kernel, *diagonal, *lower, *upper;
    double *solution, *slopes;
    double tolerance;
    size_t max_steps;
} hy_pair_problem;

/* The forces of t-SNE act among points of up to three floats, of which two are used or all. */
enum { HY_REPELLED_AT_ONCE = 32 };

typedef struct {
    float at[3], mass;
} hy_point_mass;

/* By dimension and then by point. After the dimensions, `forces` has each point's sum of kernels.
 */
typedef struct {
    float at[3][HY_REPELLED_AT_ONCE], forces[4][HY_REPELLED_AT_ONCE];
} hy_repelled;

/* Four columns that lie side by side, and their sums over the values that are not missing. The mean
 * is about the origin, and the squares are about the mean, in the unit. */
typedef struct {
    const double *cells, *weights; /* the second may be NULL */
    size_t rows, stride;
} hy_column_block;

typedef struct {
    double origin[4], least[4], greatest[4], weight[4], mean[4], unit[4], squares[4];
} hy_column_sums;

typedef struct {
    const char *name;

    /* Lists the positions of each separator, quote, CR and LF, and returns how many there are. */
    size_t (*find_marks)(const char *text, size_t length, char separator, uint32_t *positions);

    /* Counts line ends (LF, CRLF or a lone CR) and says whether some may not end a record: there
     * is a quote, or a lone CR before the last byte. */
    size_t (*count_lines)(const char *text, size_t length, bool *needs_scan);

    /* As hy_parse_plain_numbers, with a beginning and an end in `bounds` for each cell,
     * in ascending order. It may stop sooner, and does at an
     * exponent, or at more than seven characters before the mark or eight after it. */
    size_t (*parse_short_decimals)(const char *text, const uint32_t *bounds, size_t stride,
                                   size_t count, char mark, double *values);

    /* Moves the listed bins of `histogram` one by one into `left`, and gives the sums of the cut
     * after each. Bins, `total` and `left` hold `width` class weights, a multiple of 4. */
    void (*sweep_classes)(const double *histogram, const uint8_t *bins, size_t n_bins, size_t width,
                          const double *total, double *left, hy_cut_sums *cuts);

    void (*multiply)(const hy_product *product);
    size_t panel; /* the columns that it is fastest on: HY_PANEL or twice that */

    double (*dot)(const double *a, const double *b, size_t count);
    double (*centred_dot)(const double *a, const double *origin, const double *b, size_t count);
    double (*squared_distance)(const double *a, const double *b, size_t count);
    void (*add_scaled)(double *to, const double *from, double scale, size_t count);
    void (*add_combination)(double *to, const double *const *rows, const double *amounts,
                            size_t n_rows, size_t count);

    /* to = (from - origin) * scale */
    void (*centre)(double *to, const double *from, const double *origin, double scale,
                   size_t count);

    /* sums += weight * (values - origin), or that difference squared. */
    void (*add_deviations)(double *sums, const double *values, const double *origin, double weight,
                           bool squared, size_t count);

    /* From a point to each of some others that lie in a row. */
    void (*squared_distances)(const double *point, const double *others, size_t n_others,
                              size_t count, double *out);

    void (*widen)(double *to, const float *from, size_t count);
    void (*narrow)(float *to, const double *from, size_t count);

    /* to[j * to_step + i] = lines[i][j] */
    void (*turn_lines)(const double *const *lines, size_t count, size_t length, double *to,
                       size_t to_step);

    /* A missing value is beyond nothing. */
    bool (*any_beyond)(const double *values, size_t count, double low, double high);
    void (*count_missing)(uint32_t *counts, const double *values, size_t count);
    void (*fill_missing)(double *to, const double *from, const double *fills, size_t count);

    /* The first needs the origins, and the second the means and units too. */
    void (*sum_columns)(const hy_column_block *block, hy_column_sums *sums);
    void (*square_columns)(const hy_column_block *block, hy_column_sums *sums);

    void (*square)(double *values, size_t count);
    void (*square_roots)(double *values, size_t count);

    /* Replaces each value, which is at most 700, by its exponential. */
    void (*exponentials)(double *values, size_t count);

    /* out = exp(-gamma (norm + norms - 2 products)), for a multiple of 4. */
    void (*gaussians)(double *out, const double *products, const double *norms, double norm,
                      double gamma, size_t count);

    void (*adam_step)(const hy_adam_step *step, double *weights, double *first, double *second,
                      const double *gradient, size_t count);

    /* out[i * out_row + j] = the dot product of row i, of 2 * pairs integers, with point j of a
     * panel laid out as [pair][HY_SHORT_PANEL][2], times the row's and the point's scales. The rows
     * are a multiple of 4. */
    void (*short_products)(const int16_t *rows, const float *row_scales, size_t n_rows,
                           const int16_t *panel, const float *panel_scales, size_t pairs,
                           float *out, size_t out_row);

    /* The first position at which half_norms - products is at most `limit`, or `count`. */
    size_t (*first_within)(const float *products, const float *half_norms, float limit,
                           size_t count);

    /* Raises *highest to the slope of each variable below its upper bound, and lowers *lowest to
     * that of each above its lower one. */
    void (*extreme_slopes)(const double *slopes, const double *solution, const double *lower,
                           const double *upper, size_t count, double *highest, double *lowest);

    /* Improves the solution until those two are within the tolerance, and returns the steps taken.
     */
    size_t (*move_pairs)(const hy_pair_problem *problem);

    /* For row i of a symmetric matrix's lower triangle: subtracts its part of u w' + w u', and then
     * adds its part of the product with v to `products`. */
    void (*reflect_row)(double *row, size_t i, const double *u, const double *w, const double *v,
                        double *products);

    void (*measure_rdists)(const hy_rdists *rdists);

    /* A bit for each of HY_TILE values that is below its limit. */
    uint64_t (*lanes_below)(const double *values, const double *limits);

    /* Lowers HY_TILE distances, which with `fresh` start infinite, to those of each listed vertex
     * of `from` plus its length. Returns whether any fell, or true if fresh. */
    bool (*relax)(double *to, bool fresh, const double *from, const int32_t *vertices,
                  const double *lengths, size_t count);

    /* Compares `count` squared distances d with the distances e from `point` to those of a tile, in
     * 1, 2... dimensions. Adds to four lanes each of d and d d, and then for each dimension of e, e
     * e and e d. */
    void (*compare_distances)(const double *squares, const double *point, const double *tile,
                              size_t dimensions, size_t count, double *sums);

    /* With the kernel q = 1 / (1 + d²): the sum of affinity × q × (own - other) over a multiple of
     * 8 others; and the sums of mass × q² × (own - source), and of mass × q. */
    void (*attract)(const float *points, size_t dimensions, const float *own,
                    const uint32_t *others, const float *affinities, size_t count, float *force);
    void (*repel)(const hy_point_mass *sources, size_t count, size_t dimensions,
                  hy_repelled *targets);

    hy_boosting_kernels boosting;
    hy_ensemble_kernels ensembles;
} hy_kernels;

/* The best table that this processor runs, up to any that HYALO_SIMD in the environment names. */
const hy_kernels *hy_best_kernels(void);

extern const hy_kernels hy_portable_kernels, hy_avx2_kernels, hy_avx512_kernels;

void hy_multiply_avx512(const hy_product *product);

#endif
