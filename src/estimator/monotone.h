/* The `monotone` parameter: columns whose effect may go only one way. */
#ifndef HY_ESTIMATOR_MONOTONE_H
#define HY_ESTIMATOR_MONOTONE_H

#include "estimator/method.h"

#define HY_MONOTONE_PARAM(structure)                                                           \
    {                                                                                          \
        HY_PARAM(structure, monotone, HY_LIST),                                                \
            .help = "Numbers whose rise may only raise, or only lower, the prediction, as in " \
                    "income:up+debt:down. Of two classes it is about the second"               \
    }

/* For each of the method's input features: 1 for up, -1 for down, and otherwise 0. */
int8_t *hy_monotone_directions(hy_run *run, hy_arena *arena, const hy_fitted *self,
                               hy_strings monotone);

#endif
