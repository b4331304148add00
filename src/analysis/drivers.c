/* What moves the chosen model's predictions, and in which direction: columns, or words. */
#include "analysis/analysis.h"
#include "inspect/effects.h"
#include "pipeline/disclosure.h"
#include "report/figure.h"

enum { MAX_STATED = 3, WORDS_STATED = 5, WORDS_DRAWN = 12, MAX_ROWS = 20000, MAX_CLASSES = 30 };

/* Those with at least a tenth of the effect of the first. */
static void state_effects(hy_run *run, hy_analysis *a, const json_t *effects) {
    HY_SCRATCH(scratch);
    double first = hy_json_number(json_object_get(json_array_get(effects, 0), "size"));
    for (size_t i = 0; i < HY_MIN(json_array_size(effects), MAX_STATED); i++) {
        const json_t *effect = json_array_get(effects, i);
        if (hy_json_number(json_object_get(effect, "size")) > first / 10)
            hy_add_sentence(run, a->findings, "%s: %s.",
                            hy_quoted(run, &scratch, hy_json_string(effect, "column")),
                            hy_json_string(effect, "effect"));
    }
}

/* The rows that have each word, and the sums of their outcomes: each class, or the number. */
typedef struct {
    const hy_table *x;
    size_t width;
    double *rows, *sums, *means;
} word_counts;

static bool count_words(hy_run *run, hy_arena *arena, const hy_outcome *o, word_counts *c) {
    size_t count = MAX_ROWS;
    const uint32_t *rows = hy_pick_rows(run, arena, o->problem.data.x->rows, &count);
    hy_data data;
    HY_TRY(rows && hy_take_data(run, arena, &o->problem.data, rows, count, true, &data) &&
           (c->x = hy_prepare_rows(run, arena, o->model, data.x)));
    const hy_sparse *words = &c->x->sparse;
    c->width = hy_output_width(&data.target);
    c->rows = HY_NEW(run, arena, double, words->width);
    c->sums = hy_allocate(run, arena, words->width, c->width * sizeof(double));
    c->means = HY_NEW(run, arena, double, c->width);
    for (size_t row = 0; hy_ok(run) && words->width && row < count; row++) {
        size_t k = data.classes ? (size_t)data.classes[row] : 0;
        double outcome = data.classes ? 1 : data.values[row];
        c->means[k] += outcome / (double)count;
        for (int64_t at = words->starts[row]; at < words->starts[row + 1]; at++) {
            c->rows[words->indices[at]]++;
            c->sums[(size_t)words->indices[at] * c->width + k] += outcome;
        }
    }
    return hy_ok(run);
}

/* The words whose rows are most surely above all rows in outcome `k`, or with a `sign` of -1 below.
 * Gives their names as a list, and adds them to any `bars`. */
static const char *list_words(hy_run *run, hy_arena *arena, const word_counts *c, size_t k,
                              int sign, json_t *bars) {
    size_t count = c->x->sparse.width;
    double *keys = HY_NEW(run, arena, double, count);
    for (size_t j = 0; keys && j < count; j++)
        if (c->rows[j] >= (double)hy_min_rows_to_show(HY_TEXT, count))
            keys[j] =
                sign * (c->means[k] * c->rows[j] - c->sums[j * c->width + k]) / sqrt(c->rows[j]);
    const hy_ranked *order = keys ? hy_rank_new(run, arena, keys, count) : NULL;
    hy_text list = hy_text_new(run, arena);
    for (size_t i = 0; order && i < HY_MIN(count, WORDS_DRAWN) && keys[order[i].index] < 0; i++) {
        size_t j = order[i].index;
        const char *word = hy_feature_origin(run, arena, c->x, c->x->columns.count + j);
        hy_add_bar(run, bars, (hy_bar){word, c->sums[j * c->width + k] / c->rows[j], sign < 0});
        if (i < WORDS_STATED)
            hy_append_format(&list, "%s%s", i ? ", " : "", hy_quoted(run, arena, word));
    }
    return hy_text_string(&list);
}

static void view_side(hy_run *run, hy_analysis *a, const hy_target *target, const word_counts *c,
                      size_t k, int sign) {
    HY_SCRATCH(scratch);
    hy_strings labels = target->labels;
    const char *outcome = labels.count
                              ? hy_quoted(run, &scratch, labels.items[sign > 0 ? k : 1 - k])
                              : hy_format(run, &scratch, "a %s %s", sign > 0 ? "higher" : "lower",
                                          hy_quoted(run, &scratch, target->name));
    json_t *bars = hy_view_bars(
        run, hy_section(a, HY_DRIVERS), hy_format(run, &scratch, "Words that go with %s", outcome),
        (hy_axis){labels.count ? hy_format(run, &scratch, "share of %s in rows with the word",
                                           labels.items[k])
                               : "the mean in rows with the word"},
        true);
    hy_mark_value(run, bars, "all rows", c->means[k]);
    const char *words = list_words(run, &scratch, c, k, sign, bars);
    if (*words && json_array_size(a->findings) <= MAX_STATED)
        hy_add_sentence(run, a->findings, "Words that go with %s: %s.", outcome, words);
}

static bool view_words(hy_run *loud, hy_analysis *a, const hy_outcome *o) {
    HY_SCRATCH(scratch);
    hy_run quiet = hy_quietly(loud), *run = &quiet;
    const hy_data *data = &o->problem.data;
    size_t classes = data->target.labels.count;
    word_counts c;
    HY_TRY(count_words(run, &scratch, o, &c));
    if (!c.x->sparse.width)
        return true;
    hy_view_text(run, hy_section(a, HY_DRIVERS),
                 "The words are those that go most surely with each answer in the data. The model "
                 "weighs them all together.");
    for (size_t k = 0; k < (classes > 2 ? classes : 2); k++)
        view_side(run, a, &data->target, &c, classes > 2 ? k : data->positive,
                  classes > 2 || !k ? 1 : -1);
    return hy_ok(run);
}

/* Where there are too many columns to move one at a time. */
static void state_associations(hy_run *run, hy_analysis *a) {
    HY_SCRATCH(scratch);
    const json_t *associations = json_object_get(a->description, "associations");
    for (size_t i = 0; i < HY_MIN(json_array_size(associations), MAX_STATED); i++) {
        const json_t *entry = json_array_get(associations, i);
        double share = hy_json_number(json_object_get(entry, "association"));
        if (share > 0)
            hy_add_sentence(run, a->findings, "%s alone accounts for %s of the variation.",
                            hy_quoted(run, &scratch, hy_json_string(entry, "column")),
                            hy_percent(run, &scratch, share));
    }
}

bool hy_view_drivers(hy_run *run, hy_analysis *a, const hy_outcome *o) {
    const hy_data *data = &o->problem.data;
    hy_report *section = hy_section(a, HY_DRIVERS);
    HY_TRY(hy_report_effects(run, o->model, data, HY_CHIEF_EFFECTS, section, a->report->data));
    const json_t *effects = json_object_get(a->report->data, "effects");
    if (json_array_size(effects))
        hy_view_text(run, section,
                     "The columns go by how far they move a prediction on average. An effect "
                     "describes the model, and is no proof of a cause.");
    state_effects(run, a, effects);
    HY_TRY(!hy_has_text(data->x) || data->target.labels.count > MAX_CLASSES ||
           data->target.labels.count == 1 || view_words(run, a, o));
    if (!json_array_size(a->findings) && hy_feature_count(data->x) > HY_ALL_EFFECTS)
        state_associations(run, a);
    if (!json_array_size(a->findings))
        hy_add_sentence(run, a->findings, "No one column moves the predictions.");
    return hy_ok(run);
}
