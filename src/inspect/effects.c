/* Effect curves, on a sample of the rows.
 *
 * A number has *accumulated local effects*: each row is moved only to the next range of that
 * number, and the mean changes are added up. So no row is made that could not exist, however the
 * columns go together. A category has its *partial dependence*: the mean prediction with every row
 * set to each common level. Both are centred on the mean prediction.
 *
 * Where effects multiply, as for counts, the changes are ratios, so no curve falls below 0. */
#include "inspect/effects.h"

#include "boosting/bins.h"
#include "core/date.h"
#include "core/parallel.h"
#include "core/sort.h"
#include "pipeline/disclosure.h"
#include "report/colouring.h"
#include "report/sentences.h"

enum { MAX_POINTS = 12, MAX_ROWS = 1000, MIN_ROWS = 100, MAX_CELLS = 30000, MAX_COLUMNS = 300 };

typedef struct {
    size_t count;
    double places[MAX_POINTS]; /* values, or the codes of levels */
    double shares[MAX_POINTS];
    double *heights; /* by point and output */
    size_t output;   /* that it moves most, or of two classes the positive one */
    double size;     /* the mean distance from the mean prediction */
} effect;

typedef struct {
    hy_arena *arena;
    const hy_model *model;
    const hy_data *data;
    hy_data sample;
    size_t width;
    bool multiplies;
    double *means;
    effect *effects;
} measuring;

static const hy_prediction *predict_with(hy_run *run, hy_arena *arena, const measuring *m, size_t j,
                                         const double *numbers, const int32_t *codes) {
    const hy_table *whole = m->sample.x;
    hy_table x = {.rows = whole->rows, .columns = whole->columns, .sparse = whole->sparse};
    if (!(x.columns.items = HY_COPY(run, arena, hy_column, x.columns.items, x.columns.count)))
        return NULL;
    x.columns.items[j].numbers = numbers;
    x.columns.items[j].stride = 1;
    x.columns.items[j].codes = codes;
    return hy_predict_rows(run, arena, m->model, &x);
}

static double on_scale(const measuring *m, double prediction) {
    return m->multiplies ? log(fmax(prediction, 1e-300)) : prediction;
}

/* Inside the range it is near the bin's median. The middle of a range may lie in a gap, such as
 * the months between two seasons, where the model has learnt nothing. `spare` has room for every
 * row. */
static double place_in_bin(const hy_table *x, const hy_bins *bins, const uint8_t *bin_of,
                           size_t bin, double *spare) {
    size_t count = 0;
    for (size_t row = 0; bin && bin + 1 < bins->values && row < x->rows; row++)
        if (bin_of[row] == bin)
            spare[count++] = hy_feature_at(x, row, bins->feature);
    if (!count)
        return bins->whole ? rint(hy_bin_middle(bins, bin)) : hy_bin_middle(bins, bin);
    hy_select(spare, NULL, count, count / 2);
    return hy_round_in_bin(bins, spare[count / 2]);
}

/* Rows take turns to measure the step below their range and the step above it. */
static bool accumulate(hy_run *run, const measuring *m, size_t j, effect *e) {
    HY_SCRATCH(scratch);
    size_t rows = m->sample.x->rows;
    hy_bins bins = {.feature = j};
    uint8_t *step_of = HY_NEW(run, &scratch, uint8_t, rows);
    double *ends = HY_NEW(run, &scratch, double, 2 * rows), weights[MAX_POINTS] = {0};
    HY_TRY(hy_ok(run) && hy_choose_bins(run, &scratch, &(hy_data){m->sample.x},
                                        HY_MIN(rows / 20 + 2, MAX_POINTS), &bins, 1));
    if (bins.values < 2)
        return true;
    e->count = bins.values;
    hy_bin_rows(&bins, m->sample.x, 0, rows, step_of);
    for (size_t k = 0; k < e->count; k++)
        e->places[k] = place_in_bin(m->sample.x, &bins, step_of, k, ends);
    for (size_t row = 0; row < rows; row++) {
        size_t bin = step_of[row], step = HY_MIN(HY_MAX(bin + row % 2, 1), e->count - 1);
        step_of[row] = bin < e->count ? (uint8_t)step : 0;
        e->shares[HY_MIN(bin, e->count - 1)] += step_of[row] ? hy_weight_at(&m->sample, row) : 0;
        ends[row] = e->places[step - 1];
        ends[rows + row] = e->places[step];
    }
    const hy_prediction *low = predict_with(run, &scratch, m, j, ends, NULL),
                        *high = predict_with(run, &scratch, m, j, ends + rows, NULL);
    HY_TRY(low && high);
    for (size_t row = 0; row < rows; row++) {
        double weight = step_of[row] ? hy_weight_at(&m->sample, row) : 0;
        weights[step_of[row]] += weight;
        for (size_t k = 0; k < m->width; k++)
            e->heights[step_of[row] * m->width + k] +=
                weight * (on_scale(m, hy_outputs_at(high, row)[k]) -
                          on_scale(m, hy_outputs_at(low, row)[k]));
    }
    for (size_t at = m->width; at < e->count * m->width; at++)
        e->heights[at] =
            e->heights[at - m->width] + e->heights[at] / fmax(weights[at / m->width], 1e-300);
    for (size_t i = 0; m->multiplies && i < e->count; i++)
        e->heights[i] = exp(fmin(e->heights[i], 700));
    return true;
}

static bool set_levels(hy_run *run, const measuring *m, size_t j, effect *e) {
    enum { MAX_LEVELS = 8 };
    HY_SCRATCH(scratch);
    const hy_column *column = &m->sample.x->columns.items[j];
    size_t rows = m->sample.x->rows, levels = column->levels.count;
    double *rarity = HY_NEW(run, &scratch, double, levels), weight = 0;
    int32_t *codes = HY_NEW(run, &scratch, int32_t, rows);
    HY_TRY(rarity && codes);
    for (size_t row = 0; row < rows; row++) {
        weight += hy_weight_at(&m->sample, row);
        if (column->codes[row] >= 0)
            rarity[column->codes[row]]--;
    }
    const hy_ranked *order = hy_rank_new(run, &scratch, rarity, levels);
    double min_rows = fmax((double)hy_min_rows_to_show(HY_CATEGORY, levels), (double)rows / 100);
    for (; order && e->count < HY_MIN(levels, MAX_LEVELS) &&
           -rarity[order[e->count].index] >= min_rows;
         e->count++) {
        e->places[e->count] = order[e->count].index;
        e->shares[e->count] = -rarity[order[e->count].index];
        for (size_t row = 0; row < rows; row++)
            codes[row] = (int32_t)order[e->count].index;
        const hy_prediction *predicted = predict_with(run, &scratch, m, j, NULL, codes);
        HY_TRY(predicted);
        for (size_t at = 0; at < rows * m->width; at++)
            e->heights[e->count * m->width + at % m->width] +=
                hy_weight_at(&m->sample, at / m->width) / weight * predicted->outputs[at];
    }
    return order != NULL;
}

static void centre_effect(const measuring *m, bool probabilities, effect *e) {
    double total = 0;
    for (size_t i = 0; i < e->count; i++)
        total += e->shares[i];
    for (size_t i = 0; i < e->count; i++)
        e->shares[i] /= total;
    for (size_t k = 0; k < m->width; k++) {
        double mean = 0, size = 0;
        for (size_t i = 0; i < e->count; i++)
            mean += e->shares[i] * e->heights[i * m->width + k];
        for (size_t i = 0; i < e->count; i++) {
            double *height = &e->heights[i * m->width + k];
            double shift = (*height - mean) * (m->multiplies && mean > 0 ? m->means[k] / mean : 1);
            size += e->shares[i] * fabs(shift);
            *height = m->means[k] + shift;
            *height = probabilities ? fmin(fmax(*height, 0), 1) : *height;
        }
        if (m->width == 2 ? k == m->data->positive : size > e->size) {
            e->output = k;
            e->size = size;
        }
    }
}

static bool measure_column(hy_run *run, void *job, size_t j, size_t worker) {
    const measuring *m = job;
    const hy_column *column = &m->data->x->columns.items[j];
    effect *e = &m->effects[j];
    if (column->type == HY_TEXT || hy_is_identifying(run, m->data->x, column))
        return true;
    HY_TRY((e->heights = HY_NEW(run, m->arena, double, MAX_POINTS * m->width)) &&
           (hy_has_levels(column) ? set_levels : accumulate)(run, m, j, e));
    if (e->count > 1)
        centre_effect(m, hy_model_gives(m->model) == HY_PROBABILITIES, e);
    return true;
}

/* ---- Words and pictures ---- */

typedef struct {
    hy_run *run;
    hy_arena *arena;
    const hy_column *column;
    const effect *effect;
    double heights[MAX_POINTS];
    bool probabilities;
    const char *subject; /* as in: chance of “yes” */
} presenting;

static const char *height_text(const presenting *p, size_t point) {
    return hy_format(
        p->run, p->arena, p->probabilities ? "%s%%" : "%s",
        hy_rounded((p->probabilities ? 100 : 1) * p->heights[point], p->probabilities ? 2 : 3)
            .text);
}

static const char *place_text(const presenting *p, size_t point) {
    const double *places = p->effect->places;
    double range = places[p->effect->count - 1] - places[0], value = places[point];
    if (hy_has_levels(p->column))
        return hy_abridged(p->run, p->arena, p->column->levels.items[(size_t)value], 40);
    return hy_copy_string(
        p->run, p->arena,
        (p->column->type == HY_DATE
             ? hy_rough_date(value, range)
             : hy_rounded(value, 3 + (int)fmin(fmax(log10(fabs(value) / range), 0), 10)))
            .text);
}

/* From one end to the other by way of the extremes, leaving out slight turns. */
static const char *effect_text(const presenting *p) {
    size_t count = p->effect->count, high = hy_argmax(p->heights, count), low = 0, said = 0;
    for (size_t i = 0; i < count; i++)
        low = p->heights[i] < p->heights[low] ? i : low;
    if (hy_has_levels(p->column))
        return hy_format(p->run, p->arena, "is highest for %s (%s) and lowest for %s (%s)",
                         hy_quoted(p->run, p->arena, place_text(p, high)), height_text(p, high),
                         hy_quoted(p->run, p->arena, place_text(p, low)), height_text(p, low));
    size_t stops[] = {0, HY_MIN(low, high), HY_MAX(low, high), count - 1};
    hy_text text = hy_text_new(p->run, p->arena);
    for (size_t i = 0; i < 3; i++) {
        double rise = p->heights[stops[i + 1]] - p->heights[stops[i]];
        if (fabs(rise) <= (p->heights[high] - p->heights[low]) / 4)
            continue;
        hy_append_format(&text, said ? ", then %s" : "%s", rise > 0 ? "rises" : "falls");
        if (!said++)
            hy_append_format(&text, " from %s at %s", height_text(p, stops[i]),
                             place_text(p, stops[i]));
        hy_append_format(&text, " to %s at %s", height_text(p, stops[i + 1]),
                         place_text(p, stops[i + 1]));
    }
    return said ? hy_text_string(&text) : "stays level";
}

static void draw_effect(const presenting *p, hy_axis heights, hy_report *report) {
    const effect *e = p->effect;
    const char *name = p->column->name;
    heights.label = p->subject;
    json_t *figure = hy_has_levels(p->column)
                         ? hy_view_bars(p->run, report, name, heights, true)
                         : hy_view_plot(p->run, report, name, hy_axis_of(p->column), heights);
    for (size_t i = 0; hy_has_levels(p->column) && i < e->count; i++)
        hy_add_bar(p->run, figure, (hy_bar){place_text(p, i), p->heights[i]});
    if (!hy_has_levels(p->column))
        hy_plot_line(p->run, figure,
                     (hy_line){e->count, e->places, p->heights, HY_DOTTED_WITH_VALUES});
    hy_make_small(p->run, figure);
}

static presenting present(hy_run *run, hy_arena *arena, const measuring *m, size_t j) {
    const hy_target *target = &m->model->target;
    presenting p = {run, arena, &m->sample.x->columns.items[j], &m->effects[j],
                    .probabilities = hy_model_gives(m->model) == HY_PROBABILITIES};
    for (size_t i = 0; i < p.effect->count; i++)
        p.heights[i] = p.effect->heights[i * m->width + p.effect->output];
    const char *name =
        target->labels.count
            ? hy_class_phrase(run, arena, target->name, target->labels.items[p.effect->output])
            : target->name;
    p.subject = hy_format(run, arena, "%s %s",
                          !target->labels.count ? "predicted"
                          : p.probabilities     ? "chance of"
                                                : "score of",
                          hy_quoted(run, arena, name));
    return p;
}

static void put_effect(const presenting *p, json_t *row) {
    hy_put_string(p->run, row, "column", p->column->name);
    hy_put_number(p->run, row, "size", p->effect->size);
    hy_put_string(p->run, row, "effect",
                  hy_format(p->run, p->arena, "the %s %s", p->subject, effect_text(p)));
    json_t *places = hy_put_array(p->run, row, hy_has_levels(p->column) ? "levels" : "values"),
           *predictions = hy_put_array(p->run, row, "predictions");
    for (size_t i = 0; i < p->effect->count; i++) {
        if (hy_has_levels(p->column))
            hy_put_string(p->run, places, NULL, place_text(p, i));
        else
            hy_put_number(p->run, places, NULL, p->effect->places[i]);
        hy_put_number(p->run, predictions, NULL, p->heights[i]);
    }
}

static bool measure_effects(hy_run *loud, measuring *m) {
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    size_t columns = m->data->x->columns.count,
           count = HY_MAX(HY_MIN(MAX_CELLS / (columns + 1), MAX_ROWS), MIN_ROWS);
    const uint32_t *rows = hy_pick_rows(run, m->arena, m->data->x->rows, &count);
    HY_TRY(rows && hy_take_data(run, m->arena, m->data, rows, count, true, &m->sample));
    const hy_prediction *intact = hy_predict_rows(run, m->arena, m->model, m->sample.x);
    HY_TRY(intact);
    double weight = 0;
    m->width = intact->width;
    m->multiplies = !m->model->target.labels.count && hy_is_log_scale(hy_final_stage(m->model));
    m->means = HY_NEW(run, m->arena, double, m->width);
    m->effects = HY_NEW(run, m->arena, effect, columns);
    for (size_t row = 0; row < count; row++)
        weight += hy_weight_at(&m->sample, row);
    for (size_t at = 0; m->means && at < count * m->width; at++)
        m->means[at % m->width] +=
            hy_weight_at(&m->sample, at / m->width) / weight * intact->outputs[at];
    return hy_ok(run) && hy_parallel(run, "measuring effects", columns, measure_column, m);
}

bool hy_report_effects(hy_run *run, const hy_model *model, const hy_data *data, size_t shown,
                       hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    size_t columns = data->x->columns.count;
    measuring m = {&scratch, model, data};
    json_t *effects = hy_put_array(run, object, "effects"), *rows = hy_view_rows(run, report);
    if (columns > MAX_COLUMNS) {
        hy_view_text(run, report, "Effects are measured for up to %d columns.", MAX_COLUMNS);
        return hy_ok(run);
    }
    double *keys = HY_NEW(run, &scratch, double, columns);
    HY_TRY(keys && measure_effects(run, &m));
    for (size_t j = 0; j < columns; j++)
        keys[j] = -m.effects[j].size;
    const hy_ranked *order = hy_rank_new(run, &scratch, keys, columns);
    HY_TRY(order);
    double low = INFINITY, high = -INFINITY;
    /* Less than this is rounding. */
    for (size_t i = 0; i < columns && keys[order[i].index] < 1e-9 * keys[order->index]; i++) {
        presenting p = present(run, &scratch, &m, order[i].index);
        json_t *row = hy_put_object(run, effects, NULL);
        put_effect(&p, row);
        if (i >= shown)
            continue;
        hy_put(run, rows, NULL, json_incref(row));
        for (size_t point = 0; point < p.effect->count; point++) {
            low = fmin(low, p.heights[point]);
            high = fmax(high, p.heights[point]);
        }
    }
    /* One scale for all, so that a small effect looks small. */
    hy_axis heights = {.low = low - (high - low) / 20, .high = high + (high - low) / 20};
    if (json_array_size(rows))
        hy_view_table(run, report, "Which way each column acts, with the others left as they are",
                      rows, "column|size:mean shift|effect:as it changes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        presenting p = present(run, &scratch, &m, order[i].index);
        draw_effect(&p, heights, report);
    }
    return hy_ok(run);
}
