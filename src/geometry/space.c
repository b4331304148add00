/* From a table to rows that are ready to be measured. */
#include <string.h>

#include "core/number.h"
#include "geometry/distance.h"

const char *const hy_distance_names[HY_N_DISTANCES] = {
    "euclidean", "manhattan", "cosine", "correlation", "gower", "precomputed", "chebyshev"};

double *hy_feature_ranges(hy_run *run, hy_arena *arena, const hy_table *x) {
    HY_SCRATCH(scratch);
    double *ranges = HY_NEW(run, arena, double, 2 * hy_feature_count(x));
    x = ranges ? hy_spread_sparse(run, &scratch, x) : NULL;
    for (size_t j = 0; x && j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        double min = INFINITY, max = -INFINITY;
        for (size_t row = 0; !hy_has_levels(column) && row < x->rows; row++) {
            min = fmin(min, hy_number_at(column, row));
            max = fmax(max, hy_number_at(column, row));
        }
        ranges[2 * j] = min <= max ? min : 0;
        ranges[2 * j + 1] = min < max ? fmin(max - min, 1e308) : 1;
    }
    return x ? ranges : NULL;
}

static bool make_shares(hy_run *run, hy_arena *arena, const hy_table *x, const double *ranges,
                        hy_matrix *points) {
    HY_SCRATCH(scratch);
    size_t width = hy_feature_count(x);
    double *values = hy_allocate(run, arena, x->rows, width * sizeof *values);
    HY_TRY(values && (x = hy_spread_sparse(run, &scratch, x)));
    *points = (hy_matrix){x->rows, width, values, width};
    for (size_t row = 0; row < x->rows; row++) {
        bool known = false;
        for (size_t j = 0; j < width; j++) {
            const hy_column *column = &x->columns.items[j];
            known |= !hy_is_missing(column, row);
            *values++ = hy_is_missing(column, row) ? NAN
                        : hy_has_levels(column)
                            ? column->codes[row]
                            : (hy_number_at(column, row) - ranges[2 * j]) / ranges[2 * j + 1];
        }
        if (!known)
            hy_note(
                run,
                "a row with no values at all is at Gower's greatest distance, 1, from every other");
    }
    return true;
}

/* `count` values are stored, and the rest of `columns` are zeros. False if it has no direction. */
static bool make_unit(double *values, size_t count, size_t columns, bool centred, double *mean) {
    double origin = centred && count == columns ? values[0] : 0, reach = 0, sum = 0, squares = 0;
    for (size_t j = 0; j < count; j++)
        reach = fmax(reach, fabs(values[j] -= origin));
    HY_TRY(reach > 0);
    for (size_t j = 0; j < count; j++)
        sum += values[j] /= reach;
    *mean = centred ? sum / (double)columns : 0;
    for (size_t j = 0; j < count; j++)
        squares += (values[j] - *mean) * (values[j] - *mean);
    double length = sqrt(squares + (double)(columns - count) * *mean * *mean),
           taken = count == columns ? *mean : 0;
    for (size_t j = 0; j < count; j++)
        values[j] = (values[j] - taken) / length;
    *mean = (*mean - taken) / length;
    return true;
}

static bool make_directions(hy_run *run, hy_arena *arena, const hy_table *x, hy_space *space) {
    const hy_matrix given = space->points, *points = &space->points;
    bool centred = space->distance == HY_CORRELATION;
    HY_TRY(hy_copy_matrix(run, arena, &given, NULL, given.rows, &space->points));
    HY_TRY(!(centred && given.starts) || (space->means = HY_NEW(run, arena, double, given.rows)));
    for (size_t row = 0; row < given.rows; row++) {
        hy_matrix one = hy_row_range(points, row, 1);
        double mean;
        HY_REQUIRE(make_unit((double *)one.values + (one.starts ? *one.starts : 0),
                             hy_stored_cells(&one), one.columns, centred, &mean),
                   run, HY_BAD_DATA,
                   "%s: %s, so the row has no %s distance; remove it or choose another metric",
                   hy_row_place(run, arena, x, row),
                   centred ? "all its values are equal" : "all its values are zero",
                   hy_distance_names[space->distance]);
        if (space->means)
            space->means[row] = mean;
    }
    return true;
}

static bool check_cells(hy_run *run, const hy_table *x, const hy_space *space) {
    const hy_kernels *kernels = hy_best_kernels();
    const hy_matrix *points = &space->points;
    for (size_t row = 0; row < points->rows; row++) {
        hy_matrix one = hy_row_range(points, row, 1);
        const double *values = one.values + (one.starts ? *one.starts : 0);
        size_t count = hy_stored_cells(&one);
        if (isfinite(kernels->dot(values, values, count)) &&
            !kernels->any_beyond(values, count, space->distance == HY_PRECOMPUTED ? 0 : -9e99,
                                 9e99))
            continue;
        for (size_t j = 0; j < count; j++) {
            HY_TRY(isfinite(values[j]) || hy_check_complete(run, x));
            if (space->distance == HY_PRECOMPUTED && !(values[j] >= 0))
                return hy_refuse_cell(run, x, &x->columns.items[j], row,
                                      "is negative, and so is not a distance");
            HY_REQUIRE(fabs(values[j]) < 1e100, run, HY_BAD_DATA,
                       "the values are too large to measure distances by; scale them");
        }
    }
    return true;
}

bool hy_make_space(hy_run *run, hy_arena *arena, const hy_table *x, hy_distance distance,
                   const double *ranges, hy_space *space) {
    *space = (hy_space){distance};
    if (distance == HY_GOWER)
        return make_shares(run, arena, x, ranges, &space->points);
    HY_TRY((distance != HY_PRECOMPUTED && distance != HY_CHEBYSHEV) ||
           (x = hy_spread_sparse(run, arena, x)));
    for (size_t j = 0; distance == HY_PRECOMPUTED && j < x->columns.count; j++)
        HY_REQUIRE(!hy_has_levels(&x->columns.items[j]), run, HY_BAD_DATA,
                   "column '%.80s' holds strings, not distances; if it names the rows, leave it "
                   "out with [[ignore]]",
                   x->columns.items[j].name);
    return hy_matrix_of(run, arena, x, false, &space->points) && check_cells(run, x, space) &&
           ((distance != HY_COSINE && distance != HY_CORRELATION) ||
            make_directions(run, arena, x, space));
}

bool hy_check_distance_matrix(hy_run *run, const hy_table *x, const hy_space *space) {
    enum { BLOCK = 32 };
    HY_SCRATCH(scratch);
    const hy_matrix *d = &space->points;
    HY_REQUIRE(d->rows == d->columns, run, HY_BAD_DATA,
               "a matrix of distances must be square, and this one has %zu row%s and %zu column%s "
               "([[header=true]] or [[header=false]] says whether its first line holds names)",
               d->rows, hy_plural(d->rows), d->columns, hy_plural(d->columns));
    HY_TRY(x = hy_spread_sparse(run, &scratch, x));
    /* Distances that were worked out through squares are often out by this share of the largest. */
    double slack = 0;
    for (size_t j = 0; j < d->columns; j++)
        slack = fmax(slack, 1e-7 * hy_row(d, 0)[j]);
    for (size_t first = 0; first < d->rows; first += BLOCK) {
        for (size_t j = 0; j < HY_MIN(first + BLOCK, d->rows); j++) {
            for (size_t i = HY_MAX(first, j); i < HY_MIN(first + BLOCK, d->rows); i++) {
                double mirrored = i == j ? 0 : hy_row(d, j)[i];
                if (fabs(hy_row(d, i)[j] - mirrored) > slack)
                    return hy_refuse_cell(run, x, &x->columns.items[j], i,
                                          i == j
                                              ? "is on the diagonal, where a distance is 0"
                                              : hy_format(run, &scratch,
                                                          "differs from the %s in row %zu, column "
                                                          "'%.80s'; distances must be symmetric",
                                                          hy_exact(mirrored).text, j + 1,
                                                          x->columns.items[i].name));
            }
        }
    }
    return true;
}
