/* A linear map from features to dimensions. */
#ifndef HY_METHODS_EMBED_PROJECTION_H
#define HY_METHODS_EMBED_PROJECTION_H

#include "methods/embed/embedding.h"

typedef struct {
    double *means;
    double *weights; /* [dimension][feature] */
} hy_projection;

/* out[row * out_row + k] = the row less the means, times weights[k]. */
bool hy_project(hy_run *run, const hy_projection *map, size_t dimensions, const hy_table *x,
                double *out, size_t out_row);

bool hy_archive_projection(const hy_archive *archive, const hy_table *set, size_t dimensions,
                           hy_projection *map);

#endif
