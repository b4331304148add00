#include "methods/embed/projection.h"

bool hy_project(hy_run *run, const hy_projection *map, size_t dimensions, const hy_table *x,
                double *out, size_t out_row) {
    HY_SCRATCH(scratch);
    hy_matrix rows;
    double *packed =
               out_row == dimensions ? out : HY_NEW(run, &scratch, double, x->rows *dimensions),
           *shifts = HY_NEW(run, &scratch, double, dimensions);
    HY_TRY(packed && shifts && hy_matrix_of(run, &scratch, x, true, &rows));
    hy_design design = hy_design_of(rows, map->means);
    HY_TRY(hy_apply_weights(run, &design, map->weights, rows.columns, dimensions, packed));
    for (size_t k = 0; rows.starts && k < dimensions; k++)
        shifts[k] = design.kernels->dot(map->means, map->weights + k * rows.columns, rows.columns);
    for (size_t row = 0; (rows.starts || packed != out) && row < x->rows; row++)
        for (size_t k = 0; k < dimensions; k++)
            out[row * out_row + k] = packed[row * dimensions + k] - shifts[k];
    return true;
}

bool hy_archive_projection(const hy_archive *archive, const hy_table *set, size_t dimensions,
                           hy_projection *map) {
    return hy_archive_numeric_inputs(archive, &(hy_fitted){.inputs = set}) &&
           hy_archive_finite(archive, "means", &map->means, hy_feature_count(set)) &&
           hy_archive_finite(archive, "weights", &map->weights, dimensions * hy_feature_count(set));
}
