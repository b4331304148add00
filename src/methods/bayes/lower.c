/* Naive Bayes as a formula. It follows hy_add_likelihoods. */
#include "methods/bayes/naive.h"

static hy_ref lower_likelihood(const hy_fitted *self, size_t feature, size_t k, hy_formula *f) {
    const hy_bayes *model = self->state;
    const double *terms = hy_bayes_slots(model, model->terms, feature) + k;
    size_t classes = model->classes;
    hy_symbol x = f->features.items[feature];
    hy_bayes_kind kind = model->features[feature].kind;
    if (kind == HY_AS_LEVELS) {
        double *table = HY_NEW(f->run, f->arena, double, x.slots);
        for (size_t slot = 0; table && slot < x.slots; slot++)
            table[slot] = x.codes[slot] < 0 ? 0 : terms[(size_t)x.codes[slot] * classes];
        return hy_table_lookup(f, x, table);
    }
    hy_ref present =
        kind == HY_AS_COUNTS ? hy_affine(f, 0, terms[0], x.ref)
        : kind == HY_AS_FLAGS
            ? hy_either(f,
                        hy_with_value(f, HY_ABOVE, x.ref,
                                      ((const hy_bayes_params *)self->params)->binarize),
                        hy_constant(f, terms[classes]), hy_constant(f, terms[0]))
        : terms[2 * classes] > 0
            ? hy_affine(
                  f, terms[0], -0.5,
                  hy_unary(f, HY_SQUARE,
                           hy_with_constant(f, HY_TIMES,
                                            hy_with_constant(f, HY_MINUS, x.ref, terms[classes]),
                                            terms[2 * classes])))
            : hy_constant(f, terms[0]);
    return hy_either(f, hy_unary(f, HY_IS_MISSING, x.ref), 0, present);
}

/* Of two classes the difference of a feature's log likelihoods; of more, each less their mean. */
static void add_addends(const hy_bayes *model, const hy_refs *parts, size_t feature,
                        hy_formula *f) {
    size_t term = hy_term_of_feature(f, feature);
    hy_refs possible = {0};
    for (size_t k = 0; k < model->classes; k++)
        if (parts[k].count)
            hy_add_ref(f, &possible, parts[k].items[feature]);
    hy_ref total = hy_weighted_sum(f, 0, possible, NULL, NULL);
    for (size_t k = 0; k < model->classes; k++) {
        if (!parts[k].count)
            continue;
        if (model->classes == 2) {
            hy_add_addend(f, term, 0, parts[k].items[feature], k ? 1 : -1, 0);
            continue;
        }
        hy_add_addend(f, term, k, parts[k].items[feature], 1, 0);
        hy_add_addend(f, term, k, total, -1 / (double)possible.count, 0);
    }
}

bool hy_lower_bayes(const hy_fitted *self, hy_formula *f) {
    const hy_bayes *model = self->state;
    hy_refs *parts = HY_NEW(f->run, f->arena, hy_refs, model->classes);
    for (size_t k = 0; parts && k < model->classes; k++) {
        for (size_t j = 0; model->priors.shares[k] > 0 && j < f->features.count; j++)
            hy_add_ref(f, &parts[k], lower_likelihood(self, j, k, f));
        hy_ref score = hy_weighted_sum(f, log(model->priors.shares[k]), parts[k], NULL, NULL);
        HY_TRY(hy_keep_going(f->run) && hy_give(f, HY_GIVES_LOG_PROBABILITIES, score));
        f->terms.items[score].name = self->target->labels.items[k];
    }
    for (size_t j = 0; f->contributions && j < f->features.count && hy_ok(f->run); j++)
        add_addends(model, parts, j, f);
    return hy_ok(f->run);
}
