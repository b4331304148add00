#include "decision/decision.h"

#include <string.h>

#include "estimator/reasons.h"
#include "table/numbers.h"
#include "validation/metrics.h"

/* For `rows`, which start at the table's row `first`. */
static bool function_values(hy_run *run, const hy_decision *decision, const hy_table *table,
                            size_t first, const hy_matrix *rows, double *values) {
    size_t functions = decision->scheme.n_functions, count = rows->rows * functions;
    HY_TRY((decision->linear.weights ? hy_linear_values : hy_kernel_values)(run, decision, rows,
                                                                            values));
    return isfinite(hy_best_kernels()->dot(values, values, count)) ||
           (hy_check_complete(run, table) &&
            hy_check_some_outputs(run, table, first, rows->rows, values, functions));
}

static double *all_function_values(hy_run *run, hy_arena *arena, const hy_fitted *self,
                                   const hy_table *table, hy_matrix *x) {
    const hy_decision *decision = self->state;
    double *values =
        hy_allocate(run, arena, table->rows, decision->scheme.n_functions * sizeof *values);
    return values && hy_matrix_of(run, arena, table, true, x) &&
                   function_values(run, decision, table, 0, x, values)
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

static void row_margins(const hy_decision *decision, const double *values, size_t width,
                        double *margins) {
    (decision->scheme.n_present > 2 ? hy_class_margins : hy_class_scores)(&decision->scheme, values,
                                                                          width, margins);
}

/* The probabilities, or without a link the scores. */
static void row_outputs(const hy_decision *decision, const double *values, size_t width,
                        double *outputs) {
    const hy_scheme *scheme = &decision->scheme;
    row_scores(decision, values, width, outputs);
    if (decision->link == HY_SIGMOID_LINK)
        sigmoid_scores(scheme, values, outputs);
    if (decision->link == HY_LOG_LINK)
        outputs[0] = exp(fmin(outputs[0], 709));
    else if (decision->link != HY_NO_LINK)
        hy_softmax(outputs, width);
}

typedef void (*row_function)(const hy_decision *, const double *values, size_t width, double *out);

/* With a function for each pair of many classes, the values far outnumber the outputs. So they are
 * worked out for a batch of rows at a time. */
static bool compute_outputs(hy_run *run, const hy_fitted *self, const hy_table *table,
                            row_function finish, double *outputs) {
    enum { VALUES_AT_ONCE = 1 << 22, MIN_ROWS = 64 };
    HY_SCRATCH(scratch);
    const hy_decision *decision = self->state;
    size_t width = hy_output_width(self->target), functions = decision->scheme.n_functions,
           batch = functions > width ? HY_MAX(VALUES_AT_ONCE / functions, MIN_ROWS) : table->rows;
    double *values =
        hy_allocate(run, &scratch, HY_MIN(batch, table->rows), functions * sizeof *values);
    hy_matrix x;
    /* A number that is missing or infinite shows in a linear function's value. */
    HY_TRY(values &&
           hy_matrix_of(run, &scratch, table, !decision->linear.weights || !functions, &x));
    bool by_sign = width == 2 && functions == 1 && decision->scheme.kind == HY_PER_PAIR &&
                   (finish != row_outputs || decision->link == HY_NO_LINK);
    for (size_t first = 0; first < table->rows; first += batch) {
        hy_matrix rows = hy_row_range(&x, first, HY_MIN(batch, table->rows - first));
        HY_TRY(hy_keep_going(run) && function_values(run, decision, table, first, &rows, values));
        for (size_t row = 0; by_sign && row < rows.rows; row++) {
            outputs[2 * (first + row) + decision->scheme.present[0]] = 0 - values[row];
            outputs[2 * (first + row) + decision->scheme.present[1]] = values[row];
        }
        for (size_t row = 0; !by_sign && row < rows.rows; row++)
            finish(decision, values + row * functions, width, outputs + (first + row) * width);
    }
    return true;
}

bool hy_decision_has_probabilities(const hy_fitted *self) {
    return ((const hy_decision *)self->state)->link != HY_NO_LINK;
}

size_t hy_decision_rows_held(const hy_fitted *self) {
    const hy_kernel_form *form = &((const hy_decision *)self->state)->kernel;
    return form->centre ? form->support.rows : 0;
}

bool hy_decision_scores(hy_run *run, const hy_fitted *self, const hy_table *x, double *scores) {
    return compute_outputs(run, self, x, row_scores, scores);
}

bool hy_decision_class_margins(hy_run *run, const hy_fitted *self, const hy_table *x,
                               double *margins) {
    return compute_outputs(run, self, x, row_margins, margins);
}

bool hy_decision_pair_scores(hy_run *run, const hy_fitted *self, const hy_table *table,
                             double *scores) {
    HY_SCRATCH(scratch);
    const hy_decision *decision = self->state;
    hy_matrix x;
    HY_REQUIRE(decision->scheme.kind == HY_PER_PAIR &&
                   decision->scheme.n_present == self->target->labels.count,
               run, HY_BAD_USAGE,
               "this model does not have a function for each pair of its classes");
    return hy_matrix_of(run, &scratch, table, true, &x) &&
           function_values(run, decision, table, 0, &x, scores);
}

bool hy_decision_predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return compute_outputs(run, self, x, row_outputs, outputs);
}

/* Amounts count towards the predicted class, which may be the negative one of its pair. */
static void turn_towards(hy_run *run, const hy_fitted *self, size_t function, size_t predicted,
                         json_t *entry) {
    HY_SCRATCH(scratch);
    const hy_scheme *scheme = &((const hy_decision *)self->state)->scheme;
    const char *const *labels = self->target->labels.items;
    size_t positive, negative;
    hy_function_classes(scheme, function, &positive, &negative);
    if (scheme->present[negative] == predicted)
        hy_turn_reasons(run,
                        scheme->n_functions == 1
                            ? labels[predicted]
                            : hy_format(run, &scratch, "%s vs %s", labels[predicted],
                                        labels[scheme->present[positive]]),
                        entry);
}

bool hy_decision_explain(hy_run *run, const hy_fitted *self, const hy_table *table,
                         const int32_t *labels, json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_decision *decision = self->state;
    const hy_scheme *scheme = &decision->scheme;
    size_t width = hy_output_width(self->target),
           *functions = HY_NEW(run, &scratch, size_t, table->rows);
    double *scores = HY_NEW(run, &scratch, double, width);
    hy_matrix x;
    const double *values = all_function_values(run, &scratch, self, table, &x);
    HY_TRY(functions && scores && values);
    for (size_t row = 0; row < table->rows; row++, values += scheme->n_functions) {
        json_t *entry = json_array_get(cases, row);
        hy_put_array(run, entry, "reasons");
        if (!scheme->n_functions)
            continue;
        /* Scores rank the rest even where their probabilities round to zero. */
        row_scores(decision, values, width, scores);
        scores[labels ? labels[row] : 0] = INFINITY;
        functions[row] = hy_deciding_function(scheme, scores);
        hy_put_number(run, entry, "score", values[functions[row]]);
        if (scheme->kind != HY_ONE_VALUE)
            hy_put_string(run, entry, "score_for",
                          hy_function_name(run, &scratch, self->target, scheme, functions[row]));
    }
    HY_TRY(hy_ok(run) && (!scheme->n_functions ||
                          (decision->linear.weights ? hy_explain_linear : hy_explain_kernel)(
                              run, self, &x, functions, cases)));
    for (size_t row = 0;
         labels && scheme->kind == HY_PER_PAIR && scheme->n_functions && row < table->rows; row++)
        turn_towards(run, self, functions[row], (size_t)labels[row], json_array_get(cases, row));
    return hy_ok(run);
}

bool hy_decision_archive(const hy_archive *archive, hy_fitted *self) {
    static const char *const links[] = {"none", "softmax", "sigmoid", "log"};
    hy_decision *decision = self->state;
    size_t link = decision->link;
    bool linear = decision->linear.weights, kernel = decision->kernel.centre;
    HY_TRY(hy_archive_numeric_inputs(archive, self) &&
           hy_archive_scheme(archive, self->target, &decision->scheme) &&
           hy_archive_word(archive, "link", links, HY_COUNT(links), &link) &&
           hy_archive_check(archive,
                            link == HY_NO_LINK ||
                                (link == HY_LOG_LINK) == (self->target->task == HY_REGRESSION),
                            "link") &&
           hy_archive_bool(archive, "converged", &decision->converged) &&
           hy_archive_size(archive, "iterations", &decision->iterations, (size_t)1 << 53) &&
           hy_archive_bool(archive, "has_linear", &linear) &&
           hy_archive_bool(archive, "has_kernel", &kernel) &&
           hy_archive_check(archive, linear || kernel, "has_linear"));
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
    const double *values = all_function_values(run, &scratch, self, table, &x);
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
