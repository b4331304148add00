/* Linear and kernel models as formulas. It follows decision.c and scheme.c. */
#include "decision/decision.h"

static hy_ref lower_kernel(const hy_kernel_form *form, hy_formula *f) {
    const hy_kernel *kernel = &form->kernel;
    if (kernel->kernel == HY_COSINE_KERNEL)
        return HY_FAIL(f->run, HY_BAD_USAGE, "the cosine kernel has no formula to export or serve");
    hy_ref x = hy_join_terms(f, HY_GATHER, hy_number_features(f, form->centre));
    hy_matrix support = form->support;
    double *dense = hy_allocate(f->run, f->arena, support.rows, support.columns * sizeof *dense);
    for (size_t row = 0; dense && row < support.rows; row++) {
        for (size_t j = 0; j < support.columns; j++)
            dense[row * support.columns + j] =
                (support.starts ? 0 : hy_row(&support, row)[j]) - form->centre[j];
        for (int64_t k = support.starts ? support.starts[row] : 0;
             support.starts && k < support.starts[row + 1]; k++)
            dense[row * support.columns + (size_t)support.indices[k]] += support.values[k];
    }
    hy_ref inner = hy_add_term(
        f, (hy_term){kernel->kernel == HY_RBF_KERNEL ? HY_DISTANCES : HY_PRODUCT, 1, &x,
                     .matrix = {support.rows, support.columns, dense, support.columns}});
    inner =
        kernel->kernel == HY_RBF_KERNEL
            ? hy_unary(f, HY_EXP, hy_affine(f, 0, -kernel->gamma, inner))
        : kernel->kernel == HY_POLY_KERNEL
            ? hy_with_constant(f, HY_POWER, hy_affine(f, kernel->coef0, kernel->gamma, inner),
                               (double)kernel->degree)
        : kernel->kernel == HY_SIGMOID_KERNEL
            ? hy_unary(f, HY_HYPERBOLIC_TANGENT, hy_affine(f, kernel->coef0, kernel->gamma, inner))
            : inner;
    return hy_add_term(f, (hy_term){.operation = HY_PRODUCT,
                                    .n_args = 1,
                                    .args = &inner,
                                    .numbers = form->intercepts,
                                    .matrix = form->coefficients});
}

static hy_refs lower_functions(const hy_fitted *self, hy_formula *f) {
    const hy_decision *decision = self->state;
    const hy_linear_form *form = &decision->linear;
    size_t count = decision->scheme.n_functions;
    hy_refs values = {HY_NEW(f->run, f->arena, hy_ref, count), 0, count},
            x = hy_number_features(f, NULL);
    hy_ref all = form->weights || !count || !decision->kernel.support.rows
                     ? 0
                     : lower_kernel(&decision->kernel, f);
    for (size_t k = 0; k < count && hy_ok(f->run); k++) {
        hy_ref value = form->weights ? hy_weighted_sum(f, form->bases[k], x,
                                                       form->weights + k * x.count, form->centre)
                       : all         ? hy_with_value(f, HY_ITEM, all, (double)k)
                                     : hy_constant(f, decision->kernel.intercepts[k]);
        for (size_t j = 0; form->weights && f->contributions && j < x.count; j++)
            hy_add_addend(f, hy_term_of_feature(f, j), k, x.items[j],
                          form->weights[k * x.count + j], form->centre[j]);
        if (f->terms.items[value].operation == HY_SUM)
            f->terms.items[value].name =
                hy_function_name(f->run, f->arena, self->target, &decision->scheme, k);
        hy_add_ref(f, &values, value);
    }
    return values;
}

/* Of the class at `place`, from its function against each other class. */
static hy_ref lower_pairs(const hy_decision *decision, hy_refs values, size_t place,
                          hy_formula *f) {
    size_t count = decision->scheme.n_present;
    bool sigmoid = decision->link == HY_SIGMOID_LINK;
    hy_refs signed_values = {0}, parts = {0};
    for (size_t other = 0; other < count; other++) {
        size_t high = HY_MAX(place, other);
        if (other == place)
            continue;
        hy_ref value = values.items[hy_pair_function(&decision->scheme, place, other)],
               own = hy_affine(f, 0, place == high ? 1 : -1, value);
        if (count == 2)
            return !sigmoid ? own : place ? own : hy_constant(f, 0);
        hy_add_ref(f, &signed_values, own);
        hy_add_ref(
            f, &parts,
            sigmoid
                ? hy_unary(f, HY_EXP,
                           hy_with_constant(f, HY_MINIMUM,
                                            hy_affine(f, 0, place == high ? -1 : 1, value), 700))
                : hy_either(f, hy_with_value(f, place == high ? HY_ABOVE : HY_AT_MOST, value, 0),
                            hy_constant(f, 1), 0));
    }
    hy_ref total = hy_weighted_sum(f, 0, parts, NULL, NULL),
           sum = hy_weighted_sum(f, 0, signed_values, NULL, NULL);
    if (sigmoid)
        return hy_affine(f, 0, -1, f->labels_only ? total : hy_unary(f, HY_LOG1P, total));
    hy_ref squeezed = hy_binary(f, HY_OVER, sum, hy_affine(f, 3, 3, hy_unary(f, HY_ABS, sum)));
    return hy_weighted_sum(f, 0, (hy_refs){(hy_ref[]){total, squeezed}, 2}, NULL, NULL);
}

static hy_ref lower_margin(const hy_scheme *scheme, hy_refs values, size_t place, hy_formula *f) {
    hy_ref margin = 0;
    for (size_t other = 0, met = 0; other < scheme->n_present; other++) {
        if (other == place)
            continue;
        hy_ref own = hy_affine(f, 0, place > other ? 1 : -1,
                               values.items[hy_pair_function(scheme, place, other)]);
        margin = met++ ? hy_binary(f, HY_MINIMUM, margin, own) : own;
    }
    return margin;
}

static hy_ref lower_score(const hy_decision *decision, hy_refs values, size_t place,
                          hy_formula *f) {
    const hy_scheme *scheme = &decision->scheme;
    hy_ref score = scheme->kind == HY_PER_CLASS ? values.items[place]
                   : f->class_margins && scheme->n_present > 2
                       ? lower_margin(scheme, values, place, f)
                       : lower_pairs(decision, values, place, f);
    if (decision->link != HY_SIGMOID_LINK || scheme->kind != HY_PER_CLASS || f->labels_only)
        return score;
    return hy_binary(
        f, HY_MINUS, hy_with_constant(f, HY_MINIMUM, score, 0),
        hy_unary(f, HY_LOG1P,
                 hy_unary(f, HY_EXP, hy_affine(f, 0, -1, hy_unary(f, HY_ABS, score)))));
}

bool hy_decision_lower(const hy_fitted *self, hy_formula *f) {
    const hy_decision *decision = self->state;
    const hy_scheme *scheme = &decision->scheme;
    hy_refs values = lower_functions(self, f);
    HY_TRY(hy_ok(f->run) && values.items);
    if (scheme->kind == HY_ONE_VALUE)
        return hy_give(f, HY_GIVES_VALUE,
                       decision->link == HY_LOG_LINK ? hy_unary(f, HY_EXP, values.items[0])
                                                     : values.items[0]);
    for (size_t k = 0; k < self->target->labels.count; k++)
        HY_TRY(hy_give(f,
                       decision->link == HY_NO_LINK ? HY_GIVES_SCORES : HY_GIVES_LOG_PROBABILITIES,
                       hy_constant(f, -INFINITY)));
    for (size_t place = 0; place < scheme->n_present; place++)
        f->results.items[scheme->present[place]] = lower_score(decision, values, place, f);
    return true;
}
