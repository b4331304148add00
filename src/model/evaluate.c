#include "model/evaluate.h"

#include <string.h>

#include "core/parallel.h"

enum { USUAL_FOLDS = 10 };

/* Each fold in progress has its own copy of the table, so past this size they take turns. */
enum { MOST_CELLS_SIDE_BY_SIDE = 1 << 23 };

static bool plan_folds(hy_run *run, const hy_problem *problem, hy_fold_plan *plan) {
    const hy_problem_options *options = &problem->options;
    size_t units = hy_fold_units(run, &problem->data);
    const char *unit = problem->data.groups ? "group" : "row";
    HY_REQUIRE(units >= 2, run, HY_BAD_DATA, "an out-of-sample score needs at least two %ss", unit);
    HY_REQUIRE(options->folds <= (int64_t)units, run, HY_BAD_USAGE,
               "--folds %zu is more than the %zu %ss; --folds loo leaves out each in turn",
               (size_t)options->folds, units, unit);
    HY_REQUIRE(options->folds != HY_LEAVE_ONE_OUT || options->repeats <= 1, run, HY_BAD_USAGE,
               "--folds loo is the same every time, so it takes no --repeats");
    *plan = (hy_fold_plan){options->folds > 0 ? (size_t)options->folds
                           : options->folds   ? units
                                              : HY_MIN(units, USUAL_FOLDS),
                           options->holdout, (size_t)HY_MAX(options->repeats, 1)};
    return true;
}

typedef struct {
    const hy_problem *problem;
    const hy_evaluation *evaluation;
    hy_result *result;
} trial;

static bool run_fold(hy_run *loud, void *job, size_t fold, size_t worker) {
    HY_SCRATCH(scratch);
    const trial *t = job;
    const hy_data *data = &t->problem->data;
    const hy_folds *folds = &t->evaluation->folds;
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    size_t begin = folds->starts[fold], held = hy_fold_size(folds, fold),
           width = hy_output_width(&data->target);
    const uint32_t *rows = hy_training_rows(run, &scratch, folds, fold, data->x->rows);
    const hy_table *test = hy_take_rows(run, &scratch, data->x, folds->rows + begin, held);
    hy_data training;
    HY_TRY(rows && test &&
           hy_take_data(run, &scratch, data, rows, data->x->rows - held, true, &training));

    hy_model model = {0};
    const double *outputs = NULL;
    if (hy_fit_pipeline(run, &training, &t->problem->preparation, t->result->spec, false, &model))
        outputs =
            hy_outputs_for(run, &scratch, &model, hy_prepare_rows(run, &scratch, &model, test));
    hy_pool_empty(&model.pool);
    HY_TRY(outputs);
    memcpy(t->result->outputs + begin * width, outputs, held * width * sizeof *outputs);
    return hy_compute_scores(run, &t->evaluation->truth, (hy_predicted){t->result->outputs, false},
                             begin, begin + held, &t->result->by_fold[fold]);
}

/* Repeats reuse the same rows, so they sharpen the estimate of the spread but do not shrink it. */
static double standard_error(const hy_folds *folds, const hy_scores *by_fold, hy_metric metric) {
    double count = 0, mean = 0, squares = 0;
    for (size_t fold = 0; fold < folds->count; fold++) {
        double score = by_fold[fold].of[metric], change = score - mean;
        if (isnan(score))
            continue;
        mean += change / ++count;
        squares += change * (score - mean);
    }
    return count > 1 ? sqrt(squares / (count - 1) / (double)folds->per_repeat) : NAN;
}

static bool try_candidate(hy_run *run, hy_pool *pool, const hy_problem *problem,
                          const hy_evaluation *evaluation, hy_result *result) {
    HY_SCRATCH(scratch);
    const hy_table *x = problem->data.x;
    size_t held = evaluation->truth.x->rows, width = hy_output_width(&problem->data.target);
    result->outputs = hy_allocate(run, pool, held, width * sizeof(double));
    result->by_fold = HY_NEW(run, pool, hy_scores, evaluation->folds.count);

    /* The folds are quiet, so what the steps have to say is said about all the rows. */
    hy_model steps = {0};
    if (hy_ok(run))
        hy_fit_pipeline(run, &problem->data, &problem->preparation, result->spec, true, &steps);
    hy_pool_empty(&steps.pool);

    size_t cells =
        x->rows * x->columns.count + (x->sparse.width ? (size_t)x->sparse.starts[x->rows] : 0);
    const char *stage = hy_format(run, &scratch, "cross-validating %s", result->spec->method->name);
    HY_TRY((cells <= MOST_CELLS_SIDE_BY_SIDE ? hy_parallel : hy_one_by_one)(
        run, stage, evaluation->folds.count, run_fold, &(trial){problem, evaluation, result}));
    result->standard_error =
        standard_error(&evaluation->folds, result->by_fold, problem->data.metric);
    return hy_compute_scores(run, &evaluation->truth, (hy_predicted){result->outputs, false}, 0,
                             held, &result->pooled);
}

static bool beats(const hy_result *a, const hy_result *b, hy_metric metric) {
    double first = a->pooled.of[metric], second = b->pooled.of[metric];
    if (isnan(first) || isnan(second))
        return !isnan(first);
    return hy_metrics[metric].higher_is_better ? first > second : first < second;
}

bool hy_evaluate(hy_run *run, hy_pool *pool, const hy_problem *problem, hy_evaluation *evaluation) {
    const hy_data *data = &problem->data;
    hy_folds *folds = &evaluation->folds;
    *evaluation =
        (hy_evaluation){.results = HY_NEW(run, pool, hy_result, problem->candidates.count)};
    HY_TRY(hy_ok(run) && plan_folds(run, problem, &evaluation->plan) &&
           hy_check_finite(run, data->x));
    HY_TRY(hy_make_folds(run, pool, data, evaluation->plan, folds) &&
           hy_take_data(run, pool, data, folds->rows, folds->starts[folds->count], false,
                        &evaluation->truth));
    for (size_t i = 0; i < problem->candidates.count; i++) {
        hy_result result = {&problem->candidates.items[i]};
        HY_TRY(try_candidate(run, pool, problem, evaluation, &result));
        size_t at = evaluation->count++;
        for (; at && beats(&result, &evaluation->results[at - 1], data->metric); at--)
            evaluation->results[at] = evaluation->results[at - 1];
        evaluation->results[at] = result;
    }
    return true;
}

/* Adds `row`, and `repeat` if there are several. */
static bool add_counters(hy_run *run, hy_table *table, size_t rows, size_t repeats) {
    double *row_of = HY_NEW(run, &table->pool, double, table->rows);
    double *repeat_of = HY_NEW(run, &table->pool, double, table->rows);
    HY_TRY(row_of && repeat_of);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t row = 0; row < rows; row++) {
            row_of[repeat * rows + row] = (double)row + 1;
            repeat_of[repeat * rows + row] = (double)repeat + 1;
        }
    }
    return HY_PUSH(run, &table->pool, table->columns, hy_number_column("row", row_of)) &&
           (repeats == 1 ||
            HY_PUSH(run, &table->pool, table->columns, hy_number_column("repeat", repeat_of)));
}

bool hy_held_out_predictions(hy_run *run, const hy_problem *problem,
                             const hy_evaluation *evaluation, const hy_result *result,
                             hy_table **out) {
    HY_SCRATCH(scratch);
    const hy_folds *folds = &evaluation->folds;
    size_t rows = problem->table->rows, total = rows * evaluation->plan.repeats, target;
    size_t width = hy_output_width(&problem->data.target);
    hy_table *table = *out = hy_handle_new(run, sizeof *table);
    HY_TRY(table && hy_find_column(run, problem->table, problem->options.target, &target));
    HY_REQUIRE(total <= HY_MOST_ROWS, run, HY_BAD_USAGE,
               "the predictions would pass the limit on rows");
    table->rows = total;
    double *fold_of = HY_NEW(run, &table->pool, double, total);
    double *outputs = hy_allocate(run, &table->pool, total, width * sizeof *outputs);
    uint32_t *sources = HY_NEW(run, &scratch, uint32_t, total);
    HY_TRY(fold_of && outputs && sources);
    for (size_t row = 0; row < total; row++) {
        sources[row] = (uint32_t)(row % rows);
        fold_of[row] = NAN;
        for (size_t k = 0; k < width; k++)
            outputs[row * width + k] = NAN;
    }
    for (size_t fold = 0; fold < folds->count; fold++) {
        for (size_t i = folds->starts[fold]; i < folds->starts[fold + 1]; i++) {
            size_t row = fold / folds->per_repeat * rows + problem->source_rows[folds->rows[i]];
            fold_of[row] = (double)(fold % folds->per_repeat + 1);
            memcpy(outputs + row * width, result->outputs + i * width, width * sizeof *outputs);
        }
    }
    hy_column actual;
    HY_TRY(hy_copy_column(run, &table->pool, &problem->table->columns.items[target], sources, total,
                          &actual));
    actual.name = "actual";
    return add_counters(run, table, rows, evaluation->plan.repeats) &&
           HY_PUSH(run, &table->pool, table->columns, hy_number_column("fold", fold_of)) &&
           HY_PUSH(run, &table->pool, table->columns, actual) &&
           hy_add_predictions(run, table, &problem->data.target, outputs, true);
}
