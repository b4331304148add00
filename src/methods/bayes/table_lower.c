/* The posterior table as a formula. It follows look_up in table.c. */
#include "methods/bayes/table.h"

/* The position of a feature's value among those that training had, or -1 for a missing value. Sets
 * that of each cell. */
static hy_ref lower_position(const hy_bayes_table *state, size_t j, double *positions,
                             hy_formula *f) {
    hy_symbol x = f->features.items[j];
    hy_dictionary values = {0};
    hy_refs branches = {0};
    double *table = HY_NEW(f->run, f->arena, double, x.slots);
    for (size_t cell = 0; cell < state->n_cells; cell++) {
        double value = state->values[cell * state->width + j];
        size_t known = hy_dictionary_size(&values);
        positions[cell] = isnan(value) ? -2
                                       : hy_dictionary_add(f->run, f->arena, &values,
                                                           (const char *)&value, sizeof value);
        if (x.codes || hy_dictionary_size(&values) == known)
            continue;
        hy_add_ref(f, &branches, hy_with_value(f, HY_EQUALS, x.ref, value));
        hy_add_ref(f, &branches, hy_constant(f, positions[cell]));
    }
    for (size_t slot = 0; table && x.codes && slot < x.slots; slot++)
        table[slot] =
            hy_dictionary_find(&values, (const char *)&(double){x.codes[slot]}, sizeof(double));
    hy_add_ref(f, &branches, hy_constant(f, -1));
    return x.codes ? hy_table_lookup(f, x, table) : hy_join_terms(f, HY_CASE, branches);
}

/* The weight of each class in the cells that match. */
static hy_refs lower_weights(const hy_bayes_table *state, hy_formula *f) {
    hy_refs *tests = HY_NEW(f->run, f->arena, hy_refs, state->n_cells), weights = {0};
    double *positions = HY_NEW(f->run, f->arena, double, state->n_cells);
    for (size_t j = 0; j < state->width && hy_ok(f->run); j++) {
        hy_ref position = lower_position(state, j, positions, f),
               missing = hy_with_value(f, HY_EQUALS, position, -1);
        for (size_t cell = 0; cell < state->n_cells; cell++)
            hy_add_ref(f, &tests[cell],
                       hy_binary(f, HY_ANY, missing,
                                 hy_with_value(f, HY_EQUALS, position, positions[cell])));
    }
    for (size_t k = 0; k < state->classes && hy_ok(f->run); k++) {
        hy_refs parts = {0};
        for (size_t cell = 0; cell < state->n_cells; cell++)
            if (state->weights[cell * state->classes + k] > 0)
                hy_add_ref(f, &parts,
                           hy_either(f, hy_join_terms(f, HY_ALL, tests[cell]),
                                     hy_constant(f, state->weights[cell * state->classes + k]), 0));
        hy_add_ref(f, &weights, hy_weighted_sum(f, 0, parts, NULL, NULL));
    }
    return weights;
}

/* It rounds as smooth and to_probabilities do, so that equal probabilities come out the same way.
 */
bool hy_lower_bayes_table(const hy_fitted *self, hy_formula *f) {
    const hy_bayes_table *state = self->state;
    const hy_class_priors *own = &state->priors;
    double all = 0, added = 0;
    hy_refs parts = lower_weights(state, f);
    HY_TRY(hy_ok(f->run) && parts.items);
    for (size_t k = 0; k < state->classes; k++) {
        all += own->weights[k];
        added += own->weights[k] > 0 ? ((const hy_bayes_table_params *)self->params)->alpha : 0;
    }
    hy_ref matched = hy_weighted_sum(f, 0, parts, NULL, NULL),
           any = hy_with_value(f, HY_ABOVE, matched, 0);
    for (size_t k = 0; k < state->classes; k++) {
        hy_ref share =
            hy_binary(f, HY_OVER, hy_affine(f, added * (own->weights[k] / all), 1, parts.items[k]),
                      hy_affine(f, added, 1, matched));
        parts.items[k] =
            own->shares[k] > 0
                ? hy_either(f, any,
                            hy_with_constant(
                                f, HY_TIMES,
                                hy_with_constant(f, HY_OVER, hy_binary(f, HY_TIMES, matched, share),
                                                 own->weights[k]),
                                own->shares[k]),
                            0)
                : 0;
    }
    hy_ref total = hy_weighted_sum(f, 0, parts, NULL, NULL);
    for (size_t k = 0; k < state->classes; k++)
        HY_TRY(hy_give(f, HY_GIVES_PROBABILITIES,
                       hy_either(f, hy_with_value(f, HY_ABOVE, total, 0),
                                 hy_binary(f, HY_OVER, parts.items[k], total),
                                 hy_constant(f, own->shares[k]))));
    return true;
}
