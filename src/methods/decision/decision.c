#include "methods/decision/decision.h"

#include <string.h>

#include "method/metrics.h"
#include "table/numbers.h"

static double *function_values(hy_run *run, hy_pool *pool, const hy_fitted *self,
                               const hy_table *table, hy_matrix *x) {
    const hy_decision *decision = self->state;
    double *values =
        hy_allocate(run, pool, table->rows, decision->scheme.n_functions * sizeof *values);
    return values && hy_matrix_of(run, pool, table, true, x) &&
                   (decision->linear.weights ? hy_linear_values : hy_kernel_values)(run, decision,
                                                                                    x, values) &&
                   hy_check_outputs(run, table, values, decision->scheme.n_functions)
               ? values
               : NULL;
}

static double log_sigmoid(double value) {
    return fmin(value, 0) - log1p(exp(-fabs(value)));
}

/* Logarithms of probabilities, up to a constant, from a logistic model for each class or pair.
 * Class i's probability from pairs is taken as 1 / (1 + the sum of the odds against it). */
static void sigmoid_scores(const hy_scheme *scheme, const double *values, double *scores) {
    const uint32_t *present = scheme->present;
    for (size_t place = 0; place < scheme->n_present; place++)
        scores[present[place]] = scheme->kind == HY_PER_CLASS ? log_sigmoid(values[place]) : 0;
    for (size_t low = 0; scheme->kind == HY_PER_PAIR && low < scheme->n_present; low++) {
        for (size_t high = low + 1; high < scheme->n_present; high++, values++) {
            scores[present[high]] += log_sigmoid(*values - scores[present[high]]);
            scores[present[low]] += log_sigmoid(-*values - scores[present[low]]);
        }
    }
}

static void row_scores(const hy_decision *decision, const double *values, size_t width,
                       double *scores) {
    const hy_scheme *scheme = &decision->scheme;
    if (scheme->kind == HY_ONE_VALUE)
        scores[0] = values[0];
    else
        hy_class_scores(scheme, values, width, scores);
    /* So that the best score is always the most probable class. */
    if (decision->link == HY_SIGMOID_LINK && scheme->kind == HY_PER_PAIR && scheme->n_present > 2)
        sigmoid_scores(scheme, values, scores);
}

static void apply_link(const hy_decision *decision, const double *values, size_t width,
                       double *scores) {
    const hy_scheme *scheme = &decision->scheme;
    if (decision->link == HY_SIGMOID_LINK)
        sigmoid_scores(scheme, values, scores);
    for (size_t place = 0; decision->link == HY_CALIBRATED_LINK && place < scheme->n_present;
         place++) {
        double *score = &scores[scheme->present[place]];
        *score =
            scheme->n_present == 2 && place == 0 ? 0 : decision->slope * *score + decision->shift;
    }
    hy_softmax(scores, width);
}

static bool compute_outputs(hy_run *run, const hy_fitted *self, const hy_table *table, bool linked,
                            double *outputs) {
    HY_SCRATCH(scratch);
    const hy_decision *decision = self->state;
    size_t width = hy_output_width(self->target);
    hy_matrix x;
    const double *values = function_values(run, &scratch, self, table, &x);
    for (size_t row = 0; values && row < table->rows;
         row++, values += decision->scheme.n_functions) {
        row_scores(decision, values, width, outputs + row * width);
        if (linked)
            apply_link(decision, values, width, outputs + row * width);
    }
    return hy_ok(run);
}

bool hy_decision_has_probabilities(const hy_fitted *self) {
    return ((const hy_decision *)self->state)->link != HY_NO_LINK;
}

bool hy_decision_scores(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores) {
    return compute_outputs(run, self, x, false, scores);
}

bool hy_decision_predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return compute_outputs(run, self, x, hy_decision_has_probabilities(self), outputs);
}

bool hy_decision_explain(hy_run *run, const hy_fitted *self, const hy_table *table, json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_decision *decision = self->state;
    const hy_scheme *scheme = &decision->scheme;
    size_t width = hy_output_width(self->target),
           *functions = HY_NEW(run, &scratch, size_t, table->rows);
    double *scores = HY_NEW(run, &scratch, double, width);
    hy_matrix x;
    const double *values = function_values(run, &scratch, self, table, &x);
    HY_TRY(functions && scores && values);
    for (size_t row = 0; row < table->rows; row++, values += scheme->n_functions) {
        json_t *entry = json_array_get(cases, row);
        hy_put_array(run, entry, "reasons");
        if (!scheme->n_functions)
            continue;
        row_scores(decision, values, width, scores);
        functions[row] = hy_deciding_function(scheme, scores);
        hy_put_number(run, entry, "score", values[functions[row]]);
        if (scheme->kind != HY_ONE_VALUE)
            hy_put_string(run, entry, "score_for",
                          hy_function_name(run, &scratch, self->target, scheme, functions[row]));
    }
    return hy_ok(run) && (!scheme->n_functions ||
                          (decision->linear.weights ? hy_explain_linear : hy_explain_kernel)(
                              run, self, &x, functions, cases));
}

bool hy_decision_archive(const hy_archive *archive, hy_fitted *self) {
    static const char *const links[] = {"none", "softmax", "sigmoid", "calibrated"};
    hy_decision *decision = self->state;
    size_t link = decision->link;
    bool linear = decision->linear.weights, kernel = decision->kernel.centre;
    HY_TRY(hy_archive_numeric_inputs(archive, self) &&
           hy_archive_scheme(archive, self->target, &decision->scheme) &&
           hy_archive_word(archive, "link", links,
                           self->target->task == HY_REGRESSION ? 1 : HY_COUNT(links), &link) &&
           hy_archive_real(archive, "slope", &decision->slope) &&
           hy_archive_real(archive, "shift", &decision->shift) &&
           hy_archive_bool(archive, "converged", &decision->converged) &&
           hy_archive_size(archive, "iterations", &decision->iterations, (size_t)1 << 53) &&
           hy_archive_bool(archive, "has_linear", &linear) &&
           hy_archive_bool(archive, "has_kernel", &kernel) &&
           hy_archive_check(
               archive, (linear || kernel) && isfinite(decision->slope + decision->shift), "link"));
    if (archive->loading)
        decision->link = (hy_link)link;
    hy_archive part;
    return (!linear ||
            (hy_archive_child(archive, "linear", &part) && hy_archive_linear_form(&part, self))) &&
           (!kernel ||
            (hy_archive_child(archive, "kernel", &part) && hy_archive_kernel_form(&part, self)));
}

void hy_put_convergence(hy_run *run, const hy_decision *decision, hy_report *report,
                        json_t *object) {
    hy_put_bool(run, object, "converged", decision->converged);
    hy_put_count(run, object, "iterations", decision->iterations);
    if (!decision->converged)
        hy_view_text(run, report, "The solver stopped after %zu iterations without converging.",
                     decision->iterations);
}

bool hy_decision_margins(hy_run *run, const hy_fitted *self, const hy_table *table,
                         const int32_t *classes, double *margins) {
    HY_SCRATCH(scratch);
    const hy_scheme *scheme = &((const hy_decision *)self->state)->scheme;
    hy_matrix x;
    const double *values = function_values(run, &scratch, self, table, &x);
    HY_TRY(values);
    for (size_t row = 0; row < table->rows; row++)
        margins[row] = INFINITY;
    for (size_t f = 0, positive, negative; f < scheme->n_functions; f++) {
        hy_function_classes(scheme, f, &positive, &negative);
        for (size_t row = 0; row < table->rows; row++) {
            double value = values[row * scheme->n_functions + f];
            if (scheme->present[positive] == (uint32_t)classes[row])
                margins[row] = fmin(margins[row], value);
            else if (negative == SIZE_MAX || scheme->present[negative] == (uint32_t)classes[row])
                margins[row] = fmin(margins[row], -value);
        }
    }
    return true;
}
