/* Isomap's squared path lengths, as tiles for the eigensolver and for placing rows. */
#ifndef HY_METHODS_EMBED_PATHS_H
#define HY_METHODS_EMBED_PATHS_H

#include "geometry/geodesic.h"
#include "geometry/neighbors.h"
#include "methods/embed/spectrum.h"

typedef struct {
    hy_hierarchy hierarchy;
    size_t n_landmarks;  /* 0 if every row is one */
    uint32_t *landmarks; /* their positions, ascending */
} hy_paths;

/* Between the landmarks, in order of position. */
hy_tiles hy_path_tiles(const hy_paths *paths);

/* Rows that enter the graph through their k nearest training rows, or with no neighbours the
 * training rows themselves. */
typedef struct {
    const hy_paths *paths;
    size_t count, k;
    const hy_neighbor *neighbors;
} hy_entering;

bool hy_place_by_paths(hy_run *run, const hy_entering *rows, const hy_spectrum *spectrum,
                       double *out);

bool hy_archive_paths(const hy_archive *archive, size_t rows, hy_paths *paths);

#endif
