#include "methods/embed/kernel_map.h"

bool hy_start_kernel_map(hy_run *run, hy_arena *arena, hy_arena *scratch, const hy_kernel *kernel,
                         const hy_table *x, const double *weights, hy_kernel_map *map) {
    map->kernel = *kernel;
    return hy_matrix_of(run, scratch, x, true, &map->points) &&
           (kernel->kernel != HY_PRECOMPUTED_KERNEL ||
            hy_check_kernel_matrix(run, &map->points, x->rows)) &&
           (map->centre = hy_settle_kernel(run, arena, &map->points, weights, &map->kernel));
}

bool hy_finish_kernel_map(hy_run *run, hy_arena *arena, hy_kernel_map *map) {
    const hy_matrix borrowed = map->points;
    map->points = (hy_matrix){borrowed.rows, borrowed.columns};
    return map->kernel.kernel == HY_PRECOMPUTED_KERNEL ||
           hy_copy_matrix(run, arena, &borrowed, NULL, borrowed.rows, &map->points);
}

static bool fill_tile(hy_run *run, const void *job, size_t tile, size_t rows, double *out) {
    enum { ROWS_AT_ONCE = 256 };
    HY_SCRATCH(scratch);
    const hy_kernel_pairs *pairs = job;
    const hy_kernel_map *map = pairs->map;
    hy_design across =
        hy_design_of(hy_row_range(&pairs->rows, tile * HY_TILE,
                                  HY_MIN(HY_TILE, pairs->rows.rows - tile * HY_TILE)),
                     map->centre);
    if (map->kernel.kernel == HY_PRECOMPUTED_KERNEL) {
        for (size_t j = 0; j < across.count; j++)
            for (size_t i = 0; i < rows; i++)
                out[i * HY_TILE + j] = hy_row(&across.x, j)[i];
        return true;
    }
    hy_packed packed;
    HY_TRY(hy_pack(run, &scratch, &across, &packed));
    for (size_t first = 0; first < rows; first += ROWS_AT_ONCE) {
        hy_design down = across;
        double *lines[ROWS_AT_ONCE];
        down.x = hy_row_range(&map->points, first, down.count = HY_MIN(ROWS_AT_ONCE, rows - first));
        for (size_t i = 0; i < down.count; i++)
            lines[i] = out + (first + i) * HY_TILE;
        HY_TRY(hy_kernel_rows(run, &map->kernel, &down, &packed, lines));
    }
    return true;
}

hy_tiles hy_kernel_tiles(const hy_kernel_pairs *pairs) {
    return (hy_tiles){pairs->rows.rows, fill_tile, pairs, "kernel values"};
}

bool hy_apply_kernel_map(hy_run *run, const hy_kernel_map *map, const hy_table *x, double *out,
                         size_t out_row) {
    HY_SCRATCH(scratch);
    hy_kernel_pairs pairs = {map};
    HY_TRY(x && hy_matrix_of(run, &scratch, x, true, &pairs.rows));
    hy_tiles tiles = hy_kernel_tiles(&pairs);
    return hy_place_rows(run, &map->spectrum, &tiles, out, out_row);
}

bool hy_archive_kernel_map(const hy_archive *archive, const hy_kernel *kernel, const hy_table *set,
                           size_t dimensions, hy_kernel_map *map) {
    bool precomputed = kernel->kernel == HY_PRECOMPUTED_KERNEL;
    if (archive->loading) {
        map->kernel = *kernel;
        map->points = (hy_matrix){hy_feature_count(set), hy_feature_count(set)};
    }
    return hy_archive_real(archive, "gamma", &map->kernel.gamma) &&
           hy_archive_check(archive, map->kernel.gamma > 0, "gamma") &&
           (precomputed ? hy_archive_check(archive, !set->sparse.width, "kernel")
                        : hy_archive_points(archive, set, &map->points)) &&
           hy_archive_finite(archive, "centre", &map->centre, map->points.columns) &&
           hy_archive_spectrum(archive, map->points.rows, dimensions, &map->spectrum);
}
