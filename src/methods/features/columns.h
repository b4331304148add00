/* The `columns` parameter that narrows a step. */
#ifndef HY_METHODS_FEATURES_COLUMNS_H
#define HY_METHODS_FEATURES_COLUMNS_H

#include "method/method.h"

#define HY_COLUMNS_PARAM(structure)                                        \
    {                                                                      \
        HY_PARAM(structure, columns, HY_LIST),                             \
            .help = "The columns to apply it to; by default all that suit" \
    }

/* A flag for each of the step's input columns: those named, or all if none is. */
bool *hy_chosen_columns(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names);

#endif
