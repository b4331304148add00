/* The standard set of models, and choosing among them. */
#include "core/number.h"
#include "methods/methods.h"
#include "model/evaluate.h"

/* Simplest first. */
static const hy_method *const standard_set[] = {
    &hy_one_rule_method, &hy_tree_method,     &hy_rules_method,      &hy_bayes_method,
    &hy_linear_method,   &hy_logistic_method, &hy_model_tree_method, &hy_knn_method,
    &hy_svm_method,      &hy_mlp_method};

/* In the units of hy_method.cost: about a minute of one core. */
#define MOST_WORK 1e12

static hy_shape shape_of(const hy_data *data) {
    const hy_table *x = data->x;
    hy_shape shape = {(double)x->rows,
                      x->sparse.width ? (double)x->sparse.starts[x->rows] / (double)x->rows : 0,
                      (double)data->target.labels.count};
    for (size_t j = 0; j < x->columns.count; j++)
        shape.features += fmax(fmin((double)x->columns.items[j].levels.count, 50), 1);
    return shape;
}

/* A model tree wants a few dense columns. A step may make any number. */
static bool suits_equations(const hy_problem *problem) {
    enum { MOST_COLUMNS = 100 };
    const hy_table *x = problem->data.x;
    return !hy_has_text(x) && hy_feature_count(x) <= MOST_COLUMNS &&
           !problem->preparation.steps.count;
}

bool hy_list_standard_set(hy_run *run, hy_pool *pool, hy_problem *problem) {
    const hy_problem_options *options = &problem->options;
    hy_shape shape = shape_of(&problem->data);
    double folds = options->holdout > 0                 ? 1
                   : options->folds == HY_LEAVE_ONE_OUT ? (double)hy_fold_units(run, &problem->data)
                   : options->folds                     ? (double)options->folds
                                                        : HY_USUAL_FOLDS;
    hy_specs *specs = &problem->candidates;
    *specs = (hy_specs){HY_NEW(run, pool, hy_spec, HY_COUNT(standard_set)), 0};
    for (size_t i = 0; specs->items && i < HY_COUNT(standard_set); i++) {
        const hy_method *method = standard_set[i];
        if (!(method->tasks & problem->data.target.task) ||
            (method == &hy_model_tree_method && !suits_equations(problem)))
            continue;
        if (method->cost &&
            method->cost(shape) * (folds * (double)HY_MAX(options->repeats, 1) + 1) > MOST_WORK) {
            hy_note(run,
                    "skipped %s, which would be slow on a table of this size (--model %s runs it)",
                    method->name, method->name);
            continue;
        }
        bool calibrated = method == &hy_svm_method && problem->data.metric == HY_LOG_LOSS;
        HY_TRY(hy_parse_spec(run, pool, calibrated ? "svm:probability=true" : method->name, NULL,
                             &specs->items[specs->count++]));
    }
    return hy_ok(run);
}

const hy_result *hy_choose_result(hy_run *run, hy_pool *pool, const hy_problem *problem,
                                  const hy_evaluation *evaluation, const char **why) {
    const hy_result *best = evaluation->results, *chosen = best;
    hy_metric metric = problem->data.metric;
    const char *name = hy_metrics[metric].name;
    for (const hy_result *result = best;
         !problem->options.model.count && result < best + evaluation->count; result++)
        if (result->spec < chosen->spec &&
            fabs(result->pooled.of[metric] - best->pooled.of[metric]) <=
                fmax(best->standard_error, 0))
            chosen = result;
    hy_numeral top = hy_rounded(best->pooled.of[metric], 4);
    if (evaluation->count == 1)
        *why = NULL;
    else if (chosen != best)
        *why = hy_format(run, pool,
                         "Chose %s: it is the simplest model whose %s, %s, is within one standard "
                         "error (%s) of the best, %s by %s.",
                         chosen->spec->text, name, hy_rounded(chosen->pooled.of[metric], 4).text,
                         hy_rounded(best->standard_error, 2).text, top.text, best->spec->text);
    else
        *why = hy_format(run, pool, "Chose %s: it has the best %s, %s%s.", best->spec->text, name,
                         top.text,
                         problem->options.model.count || isnan(best->standard_error)
                             ? ""
                             : ", and no simpler model is within one standard error of that");
    return chosen;
}
