#include "method/kept_space.h"

unsigned hy_needs_for_distance(hy_distance distance) {
    if (distance == HY_PRECOMPUTED)
        return HY_NEEDS_EVERY_NUMBER;
    return distance == HY_GOWER ? 0 : hy_needs_even_numbers(NULL);
}

bool hy_keep_space(hy_run *run, hy_pool *pool, hy_pool *scratch, const hy_table *x,
                   hy_distance distance, hy_kept_space *kept, hy_space *space) {
    HY_SCRATCH(own);
    *kept = (hy_kept_space){{distance, {x->rows, x->rows}}};
    if (distance == HY_PRECOMPUTED)
        return hy_make_space(run, scratch, x, distance, NULL, space) &&
               hy_check_distance_matrix(run, x, space);
    HY_TRY(
        (distance != HY_GOWER || (kept->ranges = hy_feature_ranges(run, pool, x))) &&
        hy_make_space(run, &own, x, distance, kept->ranges, space) &&
        hy_copy_matrix(run, pool, &space->points, NULL, x->rows, &kept->space.points) &&
        (!space->means || (kept->space.means = HY_COPY(run, pool, double, space->means, x->rows))));
    *space = kept->space;
    return true;
}

bool hy_archive_space(const hy_archive *archive, const hy_table *inputs, hy_distance distance,
                      size_t rows, hy_kept_space *kept) {
    hy_matrix *points = &kept->space.points;
    size_t features = hy_feature_count(inputs);
    if (archive->loading)
        kept->space = (hy_space){distance, {rows, features, NULL, features}};
    if (distance == HY_GOWER)
        return hy_archive_finite(archive, "ranges", &kept->ranges, 2 * features) &&
               hy_archive_array(archive, "shares", HY_F64, &points->values, rows * features);
    HY_TRY(hy_archive_numeric_inputs(archive, &(hy_fitted){.inputs = inputs}));
    if (distance == HY_PRECOMPUTED)
        return hy_archive_check(archive, rows == features, "rows");
    return hy_archive_matrix(archive, "points", features, hy_makes_sparse_matrix(inputs), points) &&
           hy_archive_check(archive, points->rows == rows, "points") &&
           (distance != HY_CORRELATION || !points->starts ||
            hy_archive_finite(archive, "means", &kept->space.means, rows));
}
