/* The standard set: the models that are compared when the user names none. */
#include "core/number.h"
#include "methods/methods.h"
#include "selection/evaluate.h"

/* Simplest first. */
static const hy_method *const standard_set[] = {
    &hy_one_rule_method, &hy_tree_method,     &hy_rules_method,    &hy_bayes_method,
    &hy_linear_method,   &hy_logistic_method, &hy_additive_method, &hy_model_tree_method,
    &hy_boost_method,    &hy_svm_method,      &hy_mlp_method};

/* Of one core, for one model in all its folds. */
enum { MAX_SECONDS = 60 };

static double words_in_a_row(const hy_column *column, size_t rows) {
    enum { SAMPLE = 200 };
    size_t sampled = HY_MIN(rows, SAMPLE), words = 0;
    for (size_t i = 0; i < sampled; i++) {
        int32_t code = column->codes[i * rows / sampled];
        for (const char *at = code < 0 ? "" : column->levels.items[code]; *at; at++)
            words += at[0] != ' ' && (at[1] == ' ' || !at[1]);
    }
    return (double)words / (double)sampled;
}

static hy_shape shape_of(const hy_data *data) {
    const hy_table *x = data->x;
    hy_shape shape = {
        .rows = (double)x->rows,
        .classes = (double)data->target.labels.count,
        .sparse_width = (double)x->sparse.width,
        .entries = x->sparse.width ? (double)x->sparse.starts[x->rows] / (double)x->rows : 0};
    for (size_t j = 0; j < x->columns.count; j++) {
        const hy_column *column = &x->columns.items[j];
        if (column->type == HY_TEXT) {
            /* Words repeat within a text, and a vocabulary grows as the root of all the words
             * (Heaps' law). */
            double words = words_in_a_row(column, x->rows);
            shape.entries += pow(words, 0.92);
            shape.sparse_width += 15 * sqrt(words * shape.rows);
        } else {
            shape.columns++;
            shape.numbers += fmax(fmin((double)column->levels.count, 50), 1);
        }
    }
    return shape;
}

/* A model tree wants a few dense columns. A step may make any number. */
static bool suits_equations(const hy_problem *problem) {
    enum { MAX_COLUMNS = 100 };
    const hy_table *x = problem->data.x;
    return !hy_has_text(x) && hy_feature_count(x) <= MAX_COLUMNS &&
           !problem->preparation.steps.count;
}

/* Of words, and of very many columns, a linear model does better. */
static bool suits_curves(const hy_problem *problem) {
    enum { MAX_COLUMNS = 500 };
    return !hy_has_text(problem->data.x) && hy_feature_count(problem->data.x) <= MAX_COLUMNS;
}

/* Every classifier of the set gives probabilities. A Poisson regression has the penalty that
 * `logistic` has: without one, a group whose counts are all 0 drives coefficients towards infinity,
 * and an unusual new row can then be predicted in the millions. */
static const char *usual_spec(const hy_method *method, const hy_data *data) {
    return method == &hy_svm_method && data->classes ? "svm:probability=true"
           : method == &hy_linear_method && data->counts
               ? "linear:loss=poisson,alpha=1,objective=sum"
               : method->name;
}

bool hy_list_standard_set(hy_run *run, hy_arena *arena, hy_problem *problem) {
    const hy_problem_options *options = &problem->options;
    hy_shape shape = shape_of(&problem->data);
    double folds = options->holdout > 0                 ? 1
                   : options->folds == HY_LEAVE_ONE_OUT ? (double)hy_fold_units(run, &problem->data)
                   : options->folds                     ? (double)options->folds
                                    : (double)hy_usual_folds(options, problem->data.x->rows);
    double fits = folds * (double)HY_MAX(options->repeats, 1) + 1, seconds[HY_COUNT(standard_set)],
           quickest = INFINITY;
    shape.rows *= options->holdout > 0 ? 1 - options->holdout : 1 - 1 / fmax(folds, 2);
    for (size_t i = 0; i < HY_COUNT(standard_set); i++) {
        const hy_method *method = standard_set[i];
        bool suits = hy_tasks_of(method) & problem->data.target.task &&
                     (method != &hy_model_tree_method || suits_equations(problem)) &&
                     ((method != &hy_additive_method && method != &hy_boost_method) ||
                      suits_curves(problem));
        seconds[i] = !suits ? NAN
                     : method->predictor->cost
                         ? fits * method->predictor->cost(shape) *
                               (method == &hy_svm_method && shape.classes > 0 ? 4 : 1)
                         : 0;
        quickest = fmin(quickest, seconds[i]);
    }
    hy_specs *specs = &problem->candidates;
    *specs = (hy_specs){HY_NEW(run, arena, hy_spec, HY_COUNT(standard_set)), 0};
    for (size_t i = 0; specs->items && i < HY_COUNT(standard_set); i++) {
        const hy_method *method = standard_set[i];
        if (isnan(seconds[i]))
            continue;
        if (seconds[i] > fmax(MAX_SECONDS, quickest)) {
            hy_note(run,
                    "skipped %s, which would be slow on a table of this size: about %s minutes of "
                    "one core ([[model=%s]] runs it)",
                    method->name, hy_rounded(seconds[i] / 60, 2).text, method->name);
            continue;
        }
        HY_TRY(hy_parse_spec(run, arena, usual_spec(method, &problem->data), NULL,
                             &specs->items[specs->count++]));
    }
    return hy_ok(run);
}
