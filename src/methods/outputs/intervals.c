/* The `intervals` output stage: normalised conformal prediction from out-of-fold residuals.
 *
 * 1. A row's *spread* is a product of factors: one for the range that its prediction is in, and one
 *    for the bin of each of up to three columns that clearly tell more about the size of its error.
 * 2. A residual's score is its size over its row's spread.
 * 3. The interval at a level is the prediction, give or take the spread times the score of rank
 *    (n + 1) × level among the n.
 * The model keeps the factors and a table of those scores, rounded up, and no residual. */
#include "boosting/bins.h"
#include "core/sets.h"
#include "core/sort.h"
#include "methods/methods.h"

#include <string.h>

enum { MAX_COLUMNS = 3, MAX_TRIED = 200, N_LEVELS = 108, MIN_ROWS_TO_MEASURE = 40 };

#define USUAL_LEVEL 0.9

typedef struct {
    hy_bins ranges; /* of the prediction */
    double *range_factors;
    size_t n_columns;
    hy_bins *columns; /* ascending */
    double *factors;  /* of each of their bins in turn */
    double *scores;   /* at each level; infinite where the residuals were too few */
    double lowest;    /* 0 for a target that was never negative, and otherwise minus infinity */
    size_t rows;
    double coverage, width; /* at the usual level, on residuals that it had not seen; or NaN */
} intervals;

static const hy_param params[] = {{0}};

/* Each percent, and then each tenth of one. */
static double level_at(size_t index) {
    return index < 99 ? (double)(index + 1) / 100 : (double)(892 + index) / 1000;
}

static hy_table table_of_values(hy_column *column, const double *values, size_t rows) {
    *column = hy_number_column("prediction", values);
    return (hy_table){.rows = rows, .columns = {column, 1, 1}};
}

static bool find_spreads(hy_run *run, const intervals *model, const hy_table *x,
                         const double *values, double *spreads) {
    HY_SCRATCH(scratch);
    uint8_t *bins = HY_NEW(run, &scratch, uint8_t, x->rows);
    hy_column column;
    hy_table predicted = table_of_values(&column, values, x->rows);
    const double *factors = model->factors;
    HY_TRY(bins);
    hy_bin_rows(&model->ranges, &predicted, 0, x->rows, bins);
    for (size_t row = 0; row < x->rows; row++)
        spreads[row] = model->range_factors[bins[row]];
    for (size_t j = 0; j < model->n_columns; factors += hy_bin_count(&model->columns[j++])) {
        hy_bin_rows(&model->columns[j], x, 0, x->rows, bins);
        for (size_t row = 0; row < x->rows; row++)
            spreads[row] *= factors[bins[row]];
    }
    return true;
}

/* ---- Fitting ---- */

/* Sets each bin's factor to the mean of its scores over that of all, shrunk towards 1. Returns how
 * far the differences are beyond chance, by a bound on their chi-squared statistic. */
static double estimate_factors(const double *scores, const uint8_t *bin_of, size_t rows,
                               size_t bins, double *factors) {
    enum { IMAGINED_ROWS = 20, SURPRISE = 12 };
    double counts[HY_MAX_VALUE_BINS + 2] = {0}, sum = 0, squares = 0, statistic = 0, freedom = -1;
    memset(factors, 0, bins * sizeof *factors);
    for (size_t row = 0; row < rows; row++) {
        counts[bin_of[row]]++;
        factors[bin_of[row]] += scores[row];
        sum += scores[row];
        squares += scores[row] * scores[row];
    }
    double mean = sum / (double)rows, variance = squares / (double)rows - mean * mean;
    for (size_t bin = 0; bin < bins; bin++) {
        double excess = factors[bin] - counts[bin] * mean;
        statistic += variance > 0 ? excess * excess / (counts[bin] + IMAGINED_ROWS) / variance : 0;
        freedom += counts[bin] > 0;
        factors[bin] = mean > 0 ? 1 + excess / mean / (counts[bin] + IMAGINED_ROWS) : 1;
    }
    return statistic - freedom - 2 * sqrt(freedom * SURPRISE) - 2 * SURPRISE;
}

typedef struct {
    const hy_data *truth;
    const double *values;
    size_t rows;
    double *scores;
    uint8_t *range_of;
    /* Whether spreads may differ. Going forward, errors come in spells, and whatever tells one
     * period from another would seem to explain them. */
    bool uneven;
} fitting;

static void divide_scores(const fitting *f, const uint8_t *bin_of, const double *factors) {
    for (size_t row = 0; row < f->rows; row++)
        f->scores[row] /= factors[bin_of[row]];
}

/* Takes the columns one at a time, each time the one that explains most of what is left. */
static bool add_columns(hy_run *run, hy_arena *arena, const fitting *f, intervals *model) {
    enum { MAX_BINS = 8, ROWS_IN_A_BIN = 100, ROOM = HY_MAX_VALUE_BINS + 2 };
    HY_SCRATCH(scratch);
    size_t tried = !f->uneven || f->rows < 2 * (size_t)ROWS_IN_A_BIN
                       ? 0
                       : HY_MIN(f->truth->x->columns.count, MAX_TRIED);
    hy_bins *all = HY_NEW(run, &scratch, hy_bins, tried);
    uint8_t *bins_of = hy_allocate(run, &scratch, tried, f->rows);
    double **chosen = HY_NEW(run, &scratch, double *, tried), factors[ROOM];
    model->columns = HY_NEW(run, arena, hy_bins, MAX_COLUMNS);
    model->factors = HY_NEW(run, arena, double, (size_t)MAX_COLUMNS *ROOM);
    HY_TRY(hy_ok(run));
    for (size_t j = 0; j < tried; j++)
        all[j].feature = j;
    HY_TRY(hy_choose_bins(run, &scratch, f->truth, HY_MIN(f->rows / ROWS_IN_A_BIN, MAX_BINS), all,
                          tried));
    for (size_t j = 0; j < tried; j++)
        hy_bin_rows(&all[j], f->truth->x, 0, f->rows, bins_of + j * f->rows);
    for (size_t turn = 0; turn < MAX_COLUMNS; turn++) {
        size_t best = tried;
        double evidence = 0;
        for (size_t j = 0; j < tried; j++) {
            double own = chosen[j] ? 0
                                   : estimate_factors(f->scores, bins_of + j * f->rows, f->rows,
                                                      hy_bin_count(&all[j]), factors);
            best = own > evidence ? j : best;
            evidence = fmax(evidence, own);
        }
        if (best == tried)
            break;
        HY_TRY(chosen[best] = HY_NEW(run, &scratch, double, ROOM));
        estimate_factors(f->scores, bins_of + best * f->rows, f->rows, hy_bin_count(&all[best]),
                         chosen[best]);
        divide_scores(f, bins_of + best * f->rows, chosen[best]);
    }
    for (size_t j = 0, used = 0; j < tried; j++) {
        if (!chosen[j])
            continue;
        hy_bins *kept = &model->columns[model->n_columns++];
        *kept = all[j];
        kept->edges = kept->edges ? (double *)hy_adopt(arena, &scratch, kept->edges) : NULL;
        kept->of_level =
            kept->of_level ? (uint32_t *)hy_adopt(arena, &scratch, kept->of_level) : NULL;
        memcpy(model->factors + used, chosen[j], hy_bin_count(kept) * sizeof(double));
        used += hy_bin_count(kept);
    }
    return true;
}

/* Errors have longer tails for some predictions than for others, so at the usual level each range
 * is brought nearer to its own share of the misses. */
static bool even_out_ranges(hy_run *run, const fitting *f, intervals *model) {
    HY_SCRATCH(scratch);
    double *own = HY_COPY(run, &scratch, double, f->scores, f->rows),
           changes[HY_MAX_VALUE_BINS + 2];
    HY_TRY(own);
    hy_select(own, NULL, f->rows, (size_t)(USUAL_LEVEL * (double)f->rows));
    double overall = own[(size_t)(USUAL_LEVEL * (double)f->rows)];
    for (size_t range = 0; range < hy_bin_count(&model->ranges); range++) {
        size_t count = 0;
        for (size_t row = 0; row < f->rows; row++)
            if (f->range_of[row] == range)
                own[count++] = f->scores[row];
        size_t place = (size_t)(USUAL_LEVEL * (double)count);
        if (count)
            hy_select(own, NULL, count, place);
        double trust = (double)count / ((double)count + 100);
        changes[range] = count && overall > 0 ? 1 + trust * (own[place] / overall - 1) : 1;
        model->range_factors[range] *= changes[range];
    }
    divide_scores(f, f->range_of, changes);
    return true;
}

static double rounded_up(double score) {
    double unit = pow(10, floor(log10(score)) - 2), rounded = ceil(score / unit) * unit;
    return rounded >= score ? rounded : score;
}

static bool fit_rows(hy_run *run, hy_arena *arena, const hy_data *truth, const double *values,
                     intervals *model) {
    enum { MAX_RANGES = 32, ROWS_IN_A_RANGE = 200 };
    HY_SCRATCH(scratch);
    size_t rows = truth->x->rows;
    fitting f = {.truth = truth,
                 .values = values,
                 .rows = rows,
                 .scores = HY_NEW(run, &scratch, double, rows),
                 .range_of = HY_NEW(run, &scratch, uint8_t, rows),
                 .uneven = truth->policy.kind != HY_FORWARD};
    hy_column column;
    hy_table predicted = table_of_values(&column, values, rows);
    *model = (intervals){.scores = HY_NEW(run, arena, double, N_LEVELS), .rows = rows};
    HY_TRY(hy_ok(run) &&
           hy_choose_bins(run, arena, &(hy_data){&predicted},
                          f.uneven ? HY_MIN(rows / ROWS_IN_A_RANGE + 1, MAX_RANGES) : 1,
                          &model->ranges, 1) &&
           (model->range_factors = HY_NEW(run, arena, double, hy_bin_count(&model->ranges))));
    for (size_t row = 0; row < rows; row++) {
        f.scores[row] = fmin(fabs(truth->values[row] - values[row]), 1e140);
        model->lowest = truth->values[row] < 0 ? -INFINITY : model->lowest;
    }
    hy_bin_rows(&model->ranges, &predicted, 0, rows, f.range_of);
    estimate_factors(f.scores, f.range_of, rows, hy_bin_count(&model->ranges),
                     model->range_factors);
    divide_scores(&f, f.range_of, model->range_factors);
    HY_TRY(add_columns(run, arena, &f, model) && even_out_ranges(run, &f, model));
    const hy_ranked *order = hy_rank_new(run, &scratch, f.scores, rows);
    for (size_t i = 0; order && i < N_LEVELS; i++) {
        size_t rank = (size_t)ceil((double)(rows + 1) * level_at(i) - 1e-9);
        model->scores[i] = rank > rows ? INFINITY : rounded_up(f.scores[order[rank - 1].index]);
    }
    return order != NULL;
}

static size_t index_of_level(double level) {
    size_t index = 0;
    while (index < N_LEVELS && level_at(index) < level - 1e-12)
        index++;
    return index;
}

static bool write_bounds(hy_run *run, const intervals *model, const hy_table *x,
                         const double *values, double score, double *lower, double *upper) {
    HY_TRY(find_spreads(run, model, x, values, upper));
    for (size_t row = 0; row < x->rows; row++) {
        double reach = upper[row] * score;
        lower[row] = fmax(values[row] - reach, fmin(model->lowest, values[row]));
        upper[row] = values[row] + reach;
    }
    return true;
}

/* Fits to one half of the residuals and counts the hits in the other. They come fold by fold, so
 * the halves keep groups whole. Going forward, only the later half is a fair test. */
static bool measure_coverage(hy_run *run, const hy_data *truth, const double *values,
                             intervals *model) {
    HY_SCRATCH(scratch);
    size_t rows = truth->x->rows, starts[] = {0, rows / 2, rows};
    uint32_t *all = hy_count_up(run, &scratch, rows);
    double *lower = HY_NEW(run, &scratch, double, rows),
           *upper = HY_NEW(run, &scratch, double, rows), tested = 0, hits = 0, widths = 0;
    hy_data halves[2];
    for (size_t i = 0; i < 2; i++)
        HY_TRY(hy_ok(run) && hy_take_data(run, &scratch, truth, all + starts[i],
                                          starts[i + 1] - starts[i], true, &halves[i]));
    for (size_t i = truth->policy.kind == HY_FORWARD; rows >= MIN_ROWS_TO_MEASURE && i < 2; i++) {
        intervals other;
        HY_TRY(fit_rows(run, &scratch, &halves[1 - i], values + starts[1 - i], &other) &&
               write_bounds(run, &other, halves[i].x, values + starts[i],
                            other.scores[index_of_level(USUAL_LEVEL)], lower, upper));
        for (size_t row = 0; row < halves[i].x->rows; row++, tested++) {
            hits += halves[i].values[row] >= lower[row] && halves[i].values[row] <= upper[row];
            widths += upper[row] - lower[row];
        }
    }
    model->coverage = tested > 0 ? hits / tested : NAN;
    model->width = tested > 0 ? widths / tested : NAN;
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *truth, const hy_prediction *held_out) {
    return fit_rows(run, self->arena, truth, held_out->outputs, self->state) &&
           measure_coverage(run, truth, held_out->outputs, self->state);
}

static bool find_score(hy_run *run, const intervals *model, double level, double *score) {
    size_t index = index_of_level(level), known = 0;
    while (known < N_LEVELS && isfinite(model->scores[known]))
        known++;
    HY_REQUIRE(index < known, run, HY_BAD_USAGE,
               "this model's intervals are from %zu held-out row%s, and go up to a level of %s",
               model->rows, hy_plural(model->rows), hy_exact(known ? level_at(known - 1) : 0).text);
    *score = model->scores[index];
    return true;
}

static bool bound(hy_run *run, const hy_fitted *self, const hy_table *x, const double *values,
                  double level, double *lower, double *upper) {
    double score;
    return find_score(run, self->state, level, &score) &&
           write_bounds(run, self->state, x, values, score, lower, upper);
}

static hy_ref lower_factor(hy_formula *f, hy_symbol x, const hy_bins *bins, const double *factors) {
    hy_symbol bin = hy_lower_bins(f, x, bins);
    double *table = HY_NEW(f->run, f->arena, double, bin.slots);
    for (size_t slot = 0; table && slot < bin.slots; slot++)
        table[slot] = factors[bin.codes[slot]];
    return hy_table_lookup(f, bin, table);
}

static bool lower_bounds(const hy_fitted *self, hy_formula *f, double level, hy_ref *lower,
                         hy_ref *upper) {
    const intervals *model = self->state;
    const double *factors = model->factors;
    double score;
    HY_TRY(find_score(f->run, model, level, &score));
    hy_ref value = f->results.items[0],
           spread = lower_factor(f, (hy_symbol){value}, &model->ranges, model->range_factors);
    for (const hy_bins *bins = model->columns; bins < model->columns + model->n_columns;
         factors += hy_bin_count(bins++))
        spread = hy_binary(f, HY_TIMES, spread,
                           lower_factor(f, f->features.items[bins->feature], bins, factors));
    hy_ref reach = hy_with_constant(f, HY_TIMES, spread, score);
    *upper = hy_plain_sum(f, 0, (hy_refs){(hy_ref[]){value, reach}, 2}, NULL);
    *lower = hy_binary(f, HY_MINUS, value, reach);
    if (isfinite(model->lowest))
        *lower = hy_binary(f, HY_MAXIMUM, *lower, hy_clamped(f, value, -INFINITY, model->lowest));
    return hy_ok(f->run);
}

/* The prediction itself does not change. */
static bool lower(const hy_fitted *self, hy_formula *f) {
    return true;
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    intervals *model = self->state;
    hy_bins *ranges = &model->ranges;
    hy_column column;
    hy_table predicted = table_of_values(&column, NULL, 0);
    size_t count = 1, factors = 0;
    HY_TRY(hy_archive_bins(archive, "ranges", &predicted, &ranges, &count) &&
           hy_archive_check(archive, count == 1, "ranges") &&
           hy_archive_bins(archive, "columns", self->inputs, &model->columns, &model->n_columns));
    if (archive->loading)
        model->ranges = *ranges;
    for (size_t j = 0; j < model->n_columns; j++)
        factors += hy_bin_count(&model->columns[j]);
    return hy_archive_finite(archive, "range_factors", &model->range_factors,
                             hy_bin_count(ranges)) &&
           hy_archive_finite(archive, "factors", &model->factors, factors) &&
           hy_archive_array(archive, "scores", HY_F64, &model->scores, N_LEVELS) &&
           hy_archive_real(archive, "lowest", &model->lowest) &&
           hy_archive_size(archive, "rows", &model->rows, HY_MAX_ROWS) &&
           hy_archive_real(archive, "coverage", &model->coverage) &&
           hy_archive_real(archive, "width", &model->width);
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const intervals *model = self->state;
    hy_text text = hy_text_new(run, &scratch);
    json_t *columns = hy_put_array(run, object, "columns");
    hy_put_number(run, object, "level", USUAL_LEVEL);
    hy_put_number(run, object, "coverage", model->coverage);
    hy_put_number(run, object, "mean_width", model->width);
    if (!isnan(model->coverage))
        hy_append_format(
            &text, " At 0.9 they covered %s%% of held-out rows, and were %s wide on average.",
            hy_rounded(100 * model->coverage, 3).text, hy_rounded(model->width, 3).text);
    for (size_t j = 0; j < model->n_columns; j++) {
        const char *name = hy_feature_name(run, &scratch, self->inputs, model->columns[j].feature);
        hy_put_string(run, columns, NULL, name);
        hy_append_format(&text, "%s%s%s", j ? ", " : " Their width goes by the prediction and by ",
                         name, j + 1 == model->n_columns ? "." : "");
    }
    hy_view_text(run, report, "It has prediction intervals ([[interval=0.9]]).%s",
                 hy_text_string(&text));
}

const hy_method hy_intervals_method = {
    .name = "intervals",
    .params = params,
    .state_size = sizeof(intervals),
    .archive = archive_state,
    .summarise = summarise,
    .lower = lower,
    .output_stage = &(const hy_output_stage){.takes = 1 << HY_VALUES,
                                             .gives = HY_VALUES,
                                             .fit = fit,
                                             .bound = bound,
                                             .lower_bounds = lower_bounds},
};
