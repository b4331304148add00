/* The `columns` parameter that narrows a step. */
#ifndef HY_METHODS_FEATURES_COLUMNS_H
#define HY_METHODS_FEATURES_COLUMNS_H

#include "method/method.h"

#define HY_COLUMNS_PARAM(structure)                                                               \
    {                                                                                             \
        HY_PARAM(structure, columns, HY_LIST),                                                    \
            .names_columns = true, .help = "The columns to apply it to; by default all that suit" \
    }

/* A flag for each of the step's input columns: those named, or all if none is. */
bool *hy_chosen_columns(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names);

/* The same for all its features. A name also stands for those that steps have made from that
 * column. */
bool *hy_chosen_features(hy_run *run, hy_pool *pool, const hy_fitted *self, hy_strings names);

/* The value of the parameter, which is empty if the method has none. */
hy_strings hy_step_columns(const hy_fitted *self);

#endif
