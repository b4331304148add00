/* The `bayes_table` classifier: the classes' probabilities for each combination of values that
 * training had. */
#include <string.h>

#include "core/number.h"
#include "core/sort.h"
#include "methods/bayes/table.h"

enum { MAX_FEATURES = 1000, MAX_SHOWN = 60, BRIEFLY_SHOWN = 16, MAX_LISTED = 10000 };

static const hy_param params[] = {
    {HY_PARAM(hy_bayes_table_params, alpha, HY_REAL), "1", .max = 1e100,
     .help = "Each combination gets this many more rows for each class, shared out as the classes "
             "are in training"},
    HY_PRIORS_PARAM(hy_bayes_table_params),
    {0},
};

static unsigned needs(const void *chosen) {
    return HY_NEEDS_FEW_VALUES;
}

/* Equal values must have equal bytes. */
static const char *as_key(double *values, size_t count) {
    for (size_t j = 0; j < count; j++)
        values[j] = isnan(values[j]) ? NAN : values[j] + 0.0;
    return (const char *)values;
}

static int32_t add_cell(hy_run *run, hy_fitted *self, double *values) {
    hy_bayes_table *state = self->state;
    size_t before = hy_dictionary_size(&state->cells);
    int32_t cell = hy_dictionary_add(run, self->arena, &state->cells, as_key(values, state->width),
                                     state->width * sizeof *values);
    for (size_t j = 0; cell == (int32_t)before && j < state->width; j++)
        hy_dictionary_add(run, self->arena, &state->seen,
                          (const char *)(double[]){(double)j, values[j]}, 2 * sizeof(double));
    return hy_ok(run) ? cell : -1;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    hy_bayes_table *state = self->state;
    size_t width = state->width = hy_feature_count(data->x),
           classes = state->classes = data->target.labels.count;
    HY_VECTOR(double) values = {0}, weights = {0};
    HY_REQUIRE(width <= MAX_FEATURES, run, HY_BAD_DATA,
               "bayes_table is for a few columns, and takes at most %d; there are %zu, so select "
               "some or use bayes",
               MAX_FEATURES, width);
    HY_TRY(hy_learn_priors(run, self->arena, data,
                           &((const hy_bayes_table_params *)self->params)->priors, &state->priors));
    for (size_t row = 0; row < data->x->rows; row++) {
        HY_TRY((row % 1024 || hy_keep_going(run)) && HY_RESERVE(run, self->arena, values, width) &&
               HY_RESERVE(run, self->arena, weights, classes));
        hy_read_row(data->x, row, values.items + values.count);
        int32_t cell = add_cell(run, self, values.items + values.count);
        HY_TRY(cell >= 0);
        weights.items[(size_t)cell * classes + (size_t)data->classes[row]] +=
            hy_weight_at(data, row);
        state->n_cells = hy_dictionary_size(&state->cells);
        values.count = state->n_cells * width;
        weights.count = state->n_cells * classes;
    }
    state->values = values.items;
    state->weights = weights.items;
    if (2 * state->n_cells > data->x->rows && data->x->rows >= 20)
        hy_note(run,
                "bayes_table: %zu rows have %zu combinations, so many new rows will match none and "
                "get the prior; use fewer columns, or bayes",
                data->x->rows, state->n_cells);
    return true;
}

/* Shares the classes' total weight out by their smoothed probabilities, and returns that total. */
static double smooth(const hy_fitted *self, const double *weights, double *smoothed) {
    const hy_bayes_table *state = self->state;

    double own = 0, all = 0, added = 0;
    for (size_t k = 0; k < state->classes; k++) {
        own += weights[k];
        all += state->priors.weights[k];
        added +=
            state->priors.weights[k] > 0 ? ((const hy_bayes_table_params *)self->params)->alpha : 0;
    }
    for (size_t k = 0; k < state->classes && own > 0; k++)
        smoothed[k] =
            own * ((weights[k] + added * (state->priors.weights[k] / all)) / (own + added));
    return own;
}

/* From weights at the classes' shares in training to probabilities at the priors. */
static void to_probabilities(const hy_bayes_table *state, double *sums) {
    double total = 0;
    for (size_t k = 0; k < state->classes; k++)
        total += sums[k] = state->priors.shares[k] > 0
                               ? sums[k] / state->priors.weights[k] * state->priors.shares[k]
                               : 0;
    for (size_t k = 0; k < state->classes; k++)
        sums[k] = total > 0 && isfinite(total) ? sums[k] / total : state->priors.shares[k];
}

/* Gives the weight of the training rows that match. A value that none has counts as a missing
 * value. */
static double look_up(const hy_fitted *self, double *values, double *probabilities) {
    const hy_bayes_table *state = self->state;
    size_t missing = 0;
    for (size_t j = 0; j < state->width; j++) {
        if (hy_dictionary_find(&state->seen, (const char *)(double[]){(double)j, values[j]},
                               2 * sizeof(double)) < 0)
            values[j] = NAN;
        missing += isnan(values[j]) != 0;
    }
    int32_t found =
        hy_dictionary_find(&state->cells, (const char *)values, state->width * sizeof *values);
    if (!missing && found >= 0)
        memcpy(probabilities, state->weights + (size_t)found * state->classes,
               state->classes * sizeof *probabilities);
    for (size_t cell = 0; missing && cell < state->n_cells; cell++) {
        size_t j = 0;
        while (j < state->width &&
               (isnan(values[j]) || values[j] == state->values[cell * state->width + j]))
            j++;
        for (size_t k = 0; j == state->width && k < state->classes; k++)
            probabilities[k] += state->weights[cell * state->classes + k];
    }
    double weight = smooth(self, probabilities, probabilities);
    to_probabilities(state, probabilities);
    return weight;
}

/* Rows with the same values share one search. `weights` may be NULL. */
static bool look_up_rows(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs,
                         double *weights) {
    HY_SCRATCH(scratch);
    const hy_bayes_table *state = self->state;
    double *values = HY_NEW(run, &scratch, double, state->width),
           *matched = weights ? weights : HY_NEW(run, &scratch, double, x->rows);
    size_t *first_rows = HY_NEW(run, &scratch, size_t, x->rows), unmatched = 0;
    hy_dictionary asked = {0};
    for (size_t row = 0; row < x->rows; row++) {
        HY_TRY(row % 64 || hy_keep_going(run));
        hy_read_row(x, row, values);
        size_t before = hy_dictionary_size(&asked);
        int32_t code = hy_dictionary_add(run, &scratch, &asked, as_key(values, state->width),
                                         state->width * sizeof *values);
        HY_TRY(code >= 0);
        if ((size_t)code == before)
            matched[first_rows[code] = row] = look_up(self, values, outputs + row * state->classes);
        memmove(outputs + row * state->classes, outputs + first_rows[code] * state->classes,
                state->classes * sizeof *outputs);
        unmatched += (matched[row] = matched[first_rows[code]]) == 0;
    }
    if (unmatched)
        hy_note(run,
                "bayes_table: gave the prior to %zu row%s whose combination training did not have",
                unmatched, hy_plural(unmatched));
    return hy_ok(run);
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return look_up_rows(run, self, x, outputs, NULL);
}

static const char *value_text(hy_run *run, hy_arena *arena, const hy_table *inputs, size_t j,
                              double value) {
    hy_unit unit = hy_feature_unit(inputs, j);
    if (isnan(value))
        return "(missing)";
    return j < inputs->columns.count && hy_has_levels(&inputs->columns.items[j])
               ? inputs->columns.items[j].levels.items[(size_t)value]
               : hy_copy_string(run, arena, hy_rounded(unit.offset + unit.scale * value, 15).text);
}

static bool explain(hy_run *run, const hy_fitted *self, const hy_table *x, const int32_t *labels,
                    json_t *cases) {
    HY_SCRATCH(scratch);
    const hy_bayes_table *state = self->state;
    double *probabilities =
               hy_allocate(run, &scratch, x->rows, state->classes * sizeof *probabilities),
           *weights = HY_NEW(run, &scratch, double, x->rows),
           *values = HY_NEW(run, &scratch, double, state->width);
    HY_TRY(hy_ok(run) && look_up_rows(run, self, x, probabilities, weights));
    for (size_t row = 0, best[2]; row < x->rows && hy_keep_going(run);
         row++, probabilities += state->classes) {
        HY_SCRATCH(own);
        json_t *entry = json_array_get(cases, row),
               *reason = hy_put_object(run, hy_put_array(run, entry, "reasons"), NULL);
        hy_text text = hy_text_new(run, &own);
        hy_read_row(x, row, values);
        for (size_t j = 0; j < state->width; j++)
            hy_append_format(&text, "%s = %s, ", hy_feature_name(run, &own, self->inputs, j),
                             isnan(values[j]) ? "any"
                                              : value_text(run, &own, self->inputs, j, values[j]));
        hy_append_format(&text, "as in %s training row%s", hy_rounded(weights[row], 9).text,
                         weights[row] == 1 ? "" : "s");
        hy_best_two(probabilities, state->priors.shares, state->classes, (size_t)labels[row], best);
        hy_put_string(run, reason, "text", hy_text_string(&text));
        hy_put_number(
            run, reason, "amount",
            hy_log_probability(probabilities[best[0]] / state->priors.shares[best[0]]) -
                hy_log_probability(probabilities[best[1]] / state->priors.shares[best[1]]));
        hy_put_odds(run, self->target, state->priors.shares, best, entry);
    }
    return hy_ok(run);
}

static bool sample(hy_run *run, const hy_fitted *self, int32_t wanted, hy_random *random,
                   hy_arena *arena, int32_t *classes, hy_table *out) {
    HY_SCRATCH(scratch);
    const hy_bayes_table *state = self->state;
    double *totals = hy_allocate(run, &scratch, state->classes, state->n_cells * sizeof *totals),
           *sums = HY_NEW(run, &scratch, double, state->classes);
    hy_row_writer writer;
    HY_TRY(totals && sums &&
           hy_draw_classes(run, self->target, &state->priors, wanted, random, classes, out->rows) &&
           hy_start_rows(run, arena, self->inputs, out, &writer));
    for (size_t cell = 0; cell < state->n_cells; cell++) {
        smooth(self, state->weights + cell * state->classes, sums);
        for (size_t k = 0; k < state->classes; k++)
            totals[k * state->n_cells + cell] =
                sums[k] + (cell ? totals[k * state->n_cells + cell - 1] : 0);
    }
    for (size_t row = 0; row < out->rows; row++)
        HY_TRY(hy_write_row(run, &writer,
                            state->values +
                                hy_draw_position(totals + (size_t)classes[row] * state->n_cells,
                                                 state->n_cells, random) *
                                    state->width));
    return true;
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_bayes_table *state = self->state;
    const hy_table *inputs = self->inputs;
    size_t width = hy_feature_count(inputs), classes = self->target->labels.count;
    HY_TRY(hy_archive_priors(archive, classes, &state->priors) &&
           hy_archive_count(archive, "n_cells", &state->n_cells) &&
           hy_archive_check(archive, state->n_cells && width, "n_cells") &&
           hy_archive_array(archive, "values", HY_F64, &state->values, state->n_cells * width) &&
           hy_archive_finite(archive, "weights", &state->weights, state->n_cells * classes));
    if (!archive->loading)
        return true;
    state->width = width;
    state->classes = classes;
    for (size_t cell = 0; cell < state->n_cells; cell++) {
        double *values = state->values + cell * width;
        bool valid = add_cell(archive->run, self, values) == (int32_t)cell;
        for (size_t j = 0; j < inputs->columns.count; j++)
            valid &= !hy_has_levels(&inputs->columns.items[j]) || isnan(values[j]) ||
                     (values[j] >= 0 && values[j] < (double)inputs->columns.items[j].levels.count);
        HY_TRY(hy_ok(archive->run) && hy_archive_check(archive, valid, "values"));
    }
    return true;
}

/* The heaviest cells, in the order of their values. */
static uint32_t *cells_to_list(hy_run *run, hy_arena *arena, const hy_bayes_table *state,
                               size_t count) {
    double *keys = HY_NEW(run, arena, double, state->n_cells);
    uint32_t *cells = HY_NEW(run, arena, uint32_t, 2 * count);
    for (size_t i = 0; keys && i < state->n_cells * state->classes; i++)
        keys[i / state->classes] -= state->weights[i];
    const hy_ranked *order = keys && cells ? hy_rank_new(run, arena, keys, state->n_cells) : NULL;
    for (size_t i = 0; order && i < count; i++)
        cells[i] = order[i].index;
    for (size_t j = state->width; order && j-- > 0;) {
        HY_SCRATCH(scratch);
        for (size_t i = 0; i < count; i++)
            keys[i] = state->values[(cells[count + i] = cells[i]) * state->width + j];
        order = hy_rank_new(run, &scratch, keys, count);
        for (size_t i = 0; order && i < count; i++)
            cells[i] = cells[count + order[i].index];
    }
    return hy_ok(run) ? cells : NULL;
}

static void put_cell(hy_run *run, const hy_fitted *self, size_t cell, json_t *entry) {
    HY_SCRATCH(scratch);
    const hy_bayes_table *state = self->state;
    json_t *values = hy_put_object(run, entry, "values"),
           *posterior = hy_put_object(run, entry, "posterior");
    double *probabilities = HY_NEW(run, &scratch, double, state->classes);
    if (!probabilities)
        return;
    hy_put_number(run, entry, "rows",
                  smooth(self, state->weights + cell * state->classes, probabilities));
    to_probabilities(state, probabilities);
    for (size_t j = 0; j < state->width; j++)
        hy_put_string(
            run, values, hy_feature_name(run, &scratch, self->inputs, j),
            value_text(run, &scratch, self->inputs, j, state->values[cell * state->width + j]));
    for (size_t k = 0; k < state->classes; k++)
        hy_put_number(run, posterior, self->target->labels.items[k], probabilities[k]);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const hy_bayes_table *state = self->state;
    size_t listed = HY_MIN(state->n_cells, MAX_LISTED),
           shown = HY_MIN(state->n_cells, options->brief ? BRIEFLY_SHOWN : MAX_SHOWN);
    const uint32_t *cells = cells_to_list(run, &scratch, state, listed),
                   *heaviest = cells_to_list(run, &scratch, state, shown);
    hy_put_priors(run, self->target, state->priors.shares, report, object);
    hy_put_count(run, object, "combinations", state->n_cells);
    json_t *table = hy_put_array(run, object, "table"), *headings = hy_view_rows(run, report),
           *lines = hy_view_rows(run, report), *entries = hy_view_rows(run, report);
    for (size_t i = 0; cells && i < listed; i++)
        put_cell(run, self, cells[i], hy_put_object(run, table, NULL));
    for (size_t i = 0; heaviest && i < shown; i++) {
        json_t *entry = hy_put_object(run, entries, NULL), *line = hy_put_array(run, lines, NULL),
               *value;
        const char *key;
        put_cell(run, self, heaviest[i], entry);
        json_object_foreach(json_object_get(entry, "values"), key, value) {
            hy_put(run, line, NULL, json_incref(value));
            if (!i)
                hy_put_string(run, headings, NULL, key);
        }
        hy_put(run, line, NULL, json_incref(json_object_get(entry, "rows")));
        json_object_foreach(json_object_get(entry, "posterior"), key, value)
            hy_put(run, line, NULL, json_incref(value));
    }
    hy_put_string(run, headings, NULL, "rows");
    for (size_t k = 0; k < state->classes; k++)
        hy_put_string(run, headings, NULL,
                      hy_format(run, &scratch, "P(%s)", self->target->labels.items[k]));
    hy_view_matrix(run, report,
                   shown < state->n_cells
                       ? hy_format(run, &scratch, "The %zu most common of %zu combinations", shown,
                                   state->n_cells)
                       : NULL,
                   NULL, headings, lines);
}

static size_t rows_held(const hy_fitted *self) {
    return ((const hy_bayes_table *)self->state)->n_cells;
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION,
    .predict = predict,
    .explain = explain,
    .sample = sample,
};

const hy_method hy_bayes_table_method = {
    .name = "bayes_table",
    .title = "table of frequencies",
    .purpose = "The probability of each class for each combination of a few columns",
    .details =
        "It assumes no independence, so it needs many rows for each combination. A missing "
        "or unseen value is averaged out by its probability given the others, and a combination "
        "that training lacked gets the prior. "
        "A number column with over 12 values is first cut into 4 bins.",
    .params = params,
    .params_size = sizeof(hy_bayes_table_params),
    .state_size = sizeof(hy_bayes_table),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .rows_held = rows_held,
    .lower = hy_lower_bayes_table,
    .summarise = summarise,
    .predictor = &predictor,
};
