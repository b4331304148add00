/* A fitted network, and the reasons for its predictions. */
#ifndef HY_METHODS_NEURAL_EXPLAIN_H
#define HY_METHODS_NEURAL_EXPLAIN_H

#include "methods/neural/network.h"

typedef struct {
    hy_network network;
    hy_history history;
    double target_mean, target_scale; /* a regression network works in standard units */
    double *means;                    /* of dense inputs, which explanations start from */
} hy_mlp_state;

bool hy_explain_mlp(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases);
extern const hy_contributor hy_mlp_contributor;

/* Each layer's outputs, before the activation, for the row that explanations start from. */
bool hy_mlp_reference_sums(hy_run *run, hy_arena *arena, const hy_fitted *self,
                           const double *sums[HY_MAX_LAYERS]);

/* ---- lower.c ---- */

bool hy_lower_mlp(const hy_fitted *self, hy_formula *f);

#endif
