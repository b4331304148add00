/* The `impute` step: fills the missing values in number columns, and flags where they were. */
#include "core/sort.h"
#include "estimator/step_columns.h"
#include "estimator/streaming.h"
#include "methods/methods.h"
#include "table/numbers.h"

enum { MEAN, MEDIAN, MOST_FREQUENT, CONSTANT };

typedef struct {
    hy_strings columns;
    int strategy;
    double fill_value;
    bool add_indicator;
} impute_params;

/* For each column. */
typedef struct {
    double *fills;     /* NaN where it is left alone */
    uint32_t *missing; /* in the training rows */
} impute_state;

static const hy_param params[] = {
    HY_COLUMNS_PARAM(impute_params),
    {HY_PARAM(impute_params, strategy, HY_CHOICE), "mean", "mean|median|most_frequent|constant",
     .help = "What fills a missing value"},
    {HY_PARAM(impute_params, fill_value, HY_REAL), "0", .min = -1e300, .max = 1e300,
     .help = "The constant, also for a column with no values"},
    {HY_PARAM(impute_params, add_indicator, HY_BOOL), "true",
     .help = "Whether to add a 0/1 column for each that had missing values in training"},
    {0},
};

/* The weighted median, or the least of the most frequent values. */
static double order_statistic(hy_run *run, const hy_data *data, const hy_column *column,
                              int strategy) {
    HY_SCRATCH(scratch);
    size_t rows = data->x->rows;
    double *values = HY_NEW(run, &scratch, double, rows), total = 0, below = 0, max = 0,
           result = NAN;
    for (size_t row = 0; values && row < rows; row++)
        total += isnan(values[row] = hy_number_at(column, row)) ? 0 : hy_weight_at(data, row);
    const hy_ranked *order = values ? hy_rank_new(run, &scratch, values, rows) : NULL;
    for (size_t i = 0; order && i < rows && !isnan(values[order[i].index]);) {
        double value = values[order[i].index], weight = 0;
        for (uint32_t rank = order[i].rank; i < rows && order[i].rank == rank; i++)
            weight += hy_weight_at(data, order[i].index);
        if (strategy == MEDIAN && 2 * (below + weight) > total)
            return 2 * below == total ? result / 2 + value / 2 : value;
        result = strategy == MEDIAN || weight > max ? value : result;
        max = fmax(max, weight);
        below += weight;
    }
    return result;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const impute_params *chosen = self->params;
    const hy_table *x = data->x;
    double *fills = HY_NEW(run, self->arena, double, hy_feature_count(x));
    uint32_t *missing = HY_NEW(run, self->arena, uint32_t, x->columns.count);
    const bool *wanted = hy_chosen_columns(run, &scratch, self, chosen->columns);
    HY_TRY(hy_ok(run) && hy_data_moments(run, data, fills, NULL));
    *(impute_state *)self->state = (impute_state){fills, missing};
    hy_data_missing(run, data, missing);
    for (size_t j = 0; j < x->columns.count && hy_keep_going(run); j++) {
        const hy_column *column = &x->columns.items[j];
        if (!wanted[j] || hy_has_levels(column)) {
            fills[j] = NAN;
            missing[j] = 0;
            continue;
        }
        if (chosen->strategy == MEDIAN || chosen->strategy == MOST_FREQUENT)
            fills[j] = order_statistic(run, data, column, chosen->strategy);
        if (chosen->strategy == CONSTANT || !isfinite(fills[j]))
            fills[j] = chosen->fill_value;
    }
    return hy_ok(run);
}

/* Each of these points the table's columns at filled copies. */
static bool fill_rows(hy_run *run, hy_arena *arena, const double *fills, hy_table *x) {
    const hy_kernels *kernels = hy_best_kernels();
    hy_column *columns = x->columns.items;
    size_t width = x->columns.count;
    double *cells = hy_allocate_unset(run, arena, x->rows, width * sizeof *cells);
    HY_TRY(cells);
    for (size_t row = 0; row < x->rows; row++)
        kernels->fill_missing(cells + row * width,
                              columns->numbers + (ptrdiff_t)row * columns->stride, fills, width);
    for (size_t j = 0; j < width; j++) {
        columns[j].numbers = cells + j;
        columns[j].stride = (ptrdiff_t)width;
    }
    return true;
}

static bool fill_columns(hy_run *run, hy_arena *arena, const double *fills, const uint32_t *missing,
                         size_t holed, hy_table *x) {
    double *cells = hy_allocate_unset(run, arena, holed, x->rows * sizeof *cells);
    for (size_t j = 0; cells && j < x->columns.count; j++) {
        hy_column *column = &x->columns.items[j];
        if (!missing[j])
            continue;
        for (size_t row = 0; row < x->rows; row++)
            cells[row] = hy_is_missing(column, row) ? fills[j] : hy_number_at(column, row);
        column->numbers = cells;
        column->stride = 1;
        cells += x->rows;
    }
    return cells != NULL;
}

static bool transform(hy_run *run, const hy_fitted *self, const hy_table *x, hy_arena *arena,
                      hy_table *out) {
    HY_SCRATCH(scratch);
    const impute_state *state = self->state;
    uint32_t *missing = HY_NEW(run, &scratch, uint32_t, x->columns.count);
    size_t holed = 0;
    HY_TRY(missing);
    hy_count_missing(run, x, missing);
    out->sparse = x->sparse;
    for (size_t j = 0; j < x->columns.count; j++) {
        missing[j] = isnan(state->fills[j]) ? 0 : missing[j];
        holed += missing[j] > 0;
        HY_TRY(HY_PUSH(run, arena, out->columns, x->columns.items[j]));
        if (missing[j] && !state->missing[j])
            hy_note_count(
                run, hy_format(run, &scratch, "column '%.80s': filled ", x->columns.items[j].name),
                missing[j], "missing value", ", though training had none");
    }
    HY_TRY(2 * holed > x->columns.count && hy_lies_in_rows(x)
               ? fill_rows(run, arena, state->fills, out)
               : fill_columns(run, arena, state->fills, missing, holed, out));
    for (size_t j = 0; ((const impute_params *)self->params)->add_indicator && j < x->columns.count;
         j++) {
        const hy_column *column = &x->columns.items[j];
        if (!state->missing[j])
            continue;
        double *flags = HY_NEW(run, arena, double, x->rows);
        HY_TRY(flags);
        for (size_t row = 0; row < x->rows; row++)
            flags[row] = hy_is_missing(column, row);
        HY_TRY(HY_PUSH(run, arena, out->columns,
                       (hy_column){hy_format(run, arena, "%s is missing", column->name), HY_NUMBER,
                                   flags, 1, .origin = hy_feature_origin(run, arena, x, j),
                                   .indicator = true}));
    }
    return true;
}

static bool lower(const hy_fitted *self, hy_formula *f) {
    const impute_state *state = self->state;
    size_t columns = self->inputs->columns.count;
    hy_features out = {0};
    for (size_t j = 0; j < columns; j++) {
        hy_symbol x = f->features.items[j];
        HY_TRY(HY_PUSH(f->run, f->arena, out,
                       x.codes || isnan(state->fills[j])
                           ? x
                           : (hy_symbol){hy_with_value(f, HY_FILL, x.ref, state->fills[j])}));
    }
    for (size_t j = 0; ((const impute_params *)self->params)->add_indicator && j < columns; j++) {
        hy_symbol x = f->features.items[j];
        if (state->missing[j])
            HY_TRY(HY_PUSH(f->run, f->arena, out,
                           (hy_symbol){x.codes ? hy_indicator(f, x, HY_MISSING)
                                               : hy_either(f, hy_unary(f, HY_IS_MISSING, x.ref),
                                                           hy_constant(f, 1), 0)}));
    }
    return hy_replace_columns(f, columns, out);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    impute_state *state = self->state;
    return hy_archive_array(archive, "fills", HY_F64, &state->fills, self->inputs->columns.count) &&
           hy_archive_array(archive, "holes", HY_U32, &state->missing, self->inputs->columns.count);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const impute_state *state = self->state;
    json_t *rows = hy_put_array(run, object, "columns");
    for (size_t j = 0; j < self->inputs->columns.count; j++) {
        if (!state->missing[j])
            continue;
        json_t *row = hy_put_object(run, rows, NULL);
        hy_put_string(run, row, "column", self->inputs->columns.items[j].name);
        hy_put_count(run, row, "missing", state->missing[j]);
        hy_put_number(run, row, "fill", state->fills[j]);
    }
    hy_view_step(run, options, report, "Missing values filled", rows,
                 "column|missing|fill:filled with");
}

static const char *obstacle(const void *chosen) {
    int strategy = ((const impute_params *)chosen)->strategy;
    return strategy == MEDIAN          ? "strategy=median"
           : strategy == MOST_FREQUENT ? "strategy=most_frequent"
                                       : NULL;
}

const hy_method hy_impute_method = {
    .name = "impute",
    .purpose = "Fills missing numbers, and flags them",
    .details = "It comes before every method that cannot take missing values. A missing category "
               "needs no filling: "
               "one_hot gives it a column of its own.",
    .params = params,
    .params_size = sizeof(impute_params),
    .state_size = sizeof(impute_state),
    .fit = fit,
    .streaming = &(const hy_streaming){.columnwise = true, .obstacle = obstacle},
    .archive = archive_state,
    .lower = lower,
    .summarise = summarise,
    .step = &(const hy_step){.transform = transform},
};
