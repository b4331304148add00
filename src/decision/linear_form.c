#include <string.h>

#include "decision/decision.h"
#include "estimator/reasons.h"
#include "table/numbers.h"

bool hy_new_linear_form(hy_run *run, hy_arena *arena, const hy_matrix *x, const double *weights,
                        bool centred, size_t functions, hy_linear_form *form) {
    *form = (hy_linear_form){hy_allocate(run, arena, functions, x->columns * sizeof(double)),
                             HY_NEW(run, arena, double, x->columns),
                             HY_NEW(run, arena, double, functions),
                             HY_NEW(run, arena, double, functions)};
    hy_design all = hy_design_of(*x, NULL);
    return hy_ok(run) &&
           (!centred || x->starts || hy_column_moments(run, &all, weights, form->centre, NULL));
}

void hy_set_intercepts(hy_linear_form *form, size_t functions, size_t features) {
    for (size_t f = 0; f < functions; f++) {
        long double intercept = form->bases[f];
        for (size_t j = 0; j < features; j++)
            intercept -= (long double)form->weights[f * features + j] * form->centre[j];
        form->intercepts[f] = (double)intercept;
    }
}

bool hy_linear_values(hy_run *run, const hy_decision *decision, const hy_matrix *x,
                      double *values) {
    const hy_linear_form *form = &decision->linear;
    size_t functions = decision->scheme.n_functions;
    hy_design design = hy_design_of(*x, form->centre);
    HY_TRY(hy_apply_weights(run, &design, form->weights, x->columns, functions, values));
    for (size_t row = 0; row < x->rows; row++)
        for (size_t f = 0; f < functions; f++)
            values[row * functions + f] += form->bases[f];
    return true;
}

bool hy_archive_linear_form(const hy_archive *archive, const hy_fitted *self) {
    hy_decision *decision = self->state;
    hy_linear_form *form = &decision->linear;
    size_t functions = decision->scheme.n_functions, features = hy_feature_count(self->inputs);
    return hy_archive_finite(archive, "weights", &form->weights, functions * features) &&
           hy_archive_finite(archive, "centre", &form->centre, features) &&
           hy_archive_finite(archive, "bases", &form->bases, functions) &&
           hy_archive_finite(archive, "intercepts", &form->intercepts, functions);
}

bool hy_explain_linear(hy_run *run, const hy_fitted *self, const hy_matrix *x,
                       const size_t *functions, json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_linear_form *form = &((const hy_decision *)self->state)->linear;
    hy_reasons sums;
    HY_TRY(hy_start_reasons(run, &scratch, self->inputs, x->rows, x, &sums));
    for (size_t row = 0; row < x->rows && hy_keep_going(run); row++) {
        const double *weights = form->weights + functions[row] * x->columns;
        for (size_t j = 0; !x->starts && j < x->columns; j++)
            hy_add_reason(&sums, j, weights[j] * (hy_row(x, row)[j] - form->centre[j]));
        for (int64_t k = x->starts ? x->starts[row] : 0; x->starts && k < x->starts[row + 1]; k++)
            hy_add_reason(&sums, (size_t)x->indices[k], weights[x->indices[k]] * x->values[k]);
        hy_put_reasons(run, &sums, form->bases[functions[row]], json_array_get(cases, row));
    }
    return hy_ok(run);
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    const hy_decision *decision = self->state;
    size_t functions = decision->scheme.n_functions;
    HY_REQUIRE(decision->linear.weights, run, HY_BAD_USAGE,
               "%s has contributions only with kernel=linear; `explain` gives its reasons",
               self->method->name);
    *scores = (hy_score_list){{HY_NEW(run, arena, const char *, functions), functions},
                              decision->linear.bases};
    for (size_t f = 0; f < functions && hy_ok(run); f++)
        scores->names.items[f] = hy_function_name(run, arena, self->target, &decision->scheme, f);
    return hy_ok(run);
}

typedef struct {
    const hy_linear_form *form;
    hy_matrix x;
} contributing;

static void contribute_row(const void *job, const hy_contribution_array *array, size_t row,
                           double *amounts, double *spare) {
    const contributing *c = job;
    const hy_matrix *x = &c->x;
    for (size_t f = 0; f < array->scores; f++) {
        const double *weights = c->form->weights + f * x->columns;
        for (size_t j = 0; !x->starts && j < x->columns; j++)
            hy_amounts_of(array, amounts, j)[f] +=
                weights[j] * (hy_row(x, row)[j] - c->form->centre[j]);
        for (int64_t k = x->starts ? x->starts[row] : 0; x->starts && k < x->starts[row + 1]; k++)
            hy_amounts_of(array, amounts, (size_t)x->indices[k])[f] +=
                weights[x->indices[k]] * x->values[k];
    }
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    HY_SCRATCH(scratch);
    contributing c = {.form = &((const hy_decision *)self->state)->linear};
    return hy_matrix_of(run, &scratch, x, true, &c.x) &&
           hy_fill_contributions(run, array, x->rows, 0, contribute_row, &c);
}

static double side(const hy_fitted *self, size_t score, size_t label) {
    const hy_scheme *scheme = &((const hy_decision *)self->state)->scheme;
    size_t positive, negative;
    hy_function_classes(scheme, score, &positive, &negative);
    return (scheme->present[positive] == label) -
           (negative != SIZE_MAX && scheme->present[negative] == label);
}

const hy_contributor hy_decision_contributor = {list_scores, contribute, .side = side};
