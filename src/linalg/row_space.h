/* A wide matrix in the span of its own rows. Under a squared penalty the best weights lie in that
 * span, so a linear model can be fitted to as few columns as there are rows. */
#ifndef HY_LINALG_ROW_SPACE_H
#define HY_LINALG_ROW_SPACE_H

#include "linalg/matrix.h"

typedef struct {
    hy_matrix rows;   /* with the same dot products as the design's */
    uint32_t *pivots; /* the row that each column was made from */
    bool faithful;    /* no direction was too faint to keep most of its digits */
} hy_row_space;

static inline bool hy_suits_row_space(const hy_design *design) {
    return !design->x.starts && design->count <= 2000 && design->x.columns >= 2 * design->count &&
           design->x.columns > 500;
}

bool hy_find_row_space(hy_run *run, hy_arena *arena, const hy_design *design, hy_row_space *space);

/* The design's weights that give the same scores as `reduced` gives the space's rows. */
bool hy_expand_weights(hy_run *run, const hy_design *design, const hy_row_space *space,
                       const double *reduced, double *weights);

#endif
