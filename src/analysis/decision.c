/* What acting on the predictions would give: thresholds and costs, or intervals. */
#include "analysis/analysis.h"
#include "inspect/score_report.h"
#include "methods/methods.h"
#include "pipeline/output_stages.h"
#include "report/figure.h"

enum { MAX_ROWS = 5000 };

static void state_rule(hy_run *run, const hy_outcome *o, hy_report *section) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem.data;
    const double *scores = o->chosen->pooled.of;
    double threshold = o->problem.options.threshold;
    const char *label = hy_positive_label(run, &scratch, data);
    hy_view_text(
        run, section, "As it stands, the model answers %s %s. It then finds %s of them%s.", label,
        data->costs     ? "where that has the lower expected cost"
        : threshold > 0 ? hy_format(run, &scratch, "from a chance of %s up",
                                    hy_percent(run, &scratch, threshold))
                        : "where that is the likelier class",
        hy_score_text(run, &scratch, HY_RECALL, scores[HY_RECALL]),
        scores[HY_RECALL] > 0 ? hy_format(run, &scratch, ", and is right in %s of those answers",
                                          hy_percent(run, &scratch, scores[HY_PRECISION]))
                              : "");
}

/* The first cut that takes at least this share of the rows. */
static size_t cut_at(const hy_top_rows *top, double share) {
    const double *all = top->weights[top->count - 1];
    size_t i = 0;
    while (i + 1 < top->count &&
           top->weights[i][0] + top->weights[i][1] < share * (all[0] + all[1]))
        i++;
    return i;
}

/* Rows with tied scores are taken in proportion. */
static double found_in(const hy_top_rows *top, double share) {
    size_t i = cut_at(top, share);
    const double *all = top->weights[top->count - 1], *to = top->weights[i],
                 *from = i ? top->weights[i - 1] : (const double[]){0, 0};
    double part =
        (share * (all[0] + all[1]) - from[0] - from[1]) / (to[0] + to[1] - from[0] - from[1]);
    return (from[1] + part * (to[1] - from[1])) / all[1];
}

/* Near 100%, thresholds that act on very different rows differ only in late digits. */
static const char *threshold_text(hy_run *run, hy_arena *arena, double chance) {
    int nines = (int)fmin(-log10(fmax(1 - chance, 1e-300)), 13);
    return hy_format(run, arena, "%s%%", hy_rounded(100 * chance, 2 + HY_MAX(nines, 1)).text);
}

static void view_thresholds(hy_run *run, hy_outcome *o, hy_report *section) {
    HY_SCRATCH(scratch);
    const hy_data *truth = &o->evaluation.truth;
    const hy_prediction *predicted = o->chosen->trial.predicted;
    bool chances = predicted->kind == HY_PROBABILITIES;
    hy_top_rows top = {0};
    if (!hy_sweep_top_rows(run, truth, predicted, &top) || top.count < 2)
        return;
    const double *all = top.weights[top.count - 1];
    const char *label = hy_positive_label(run, &scratch, truth);
    double usual = all[1] / (all[0] + all[1]);
    /* Round shares of the rows, and the class's own, near which a good model changes most. */
    double shares[] = {0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, usual};
    const hy_ranked *order = hy_rank_new(run, &scratch, shares, HY_COUNT(shares));
    o->found_in_a_tenth = found_in(&top, 0.1);
    hy_view_text(run, section,
                 "A lower threshold finds more, at the price of more false alarms. Of all rows, %s "
                 "are %s.",
                 hy_percent(run, &scratch, usual), label);
    json_t *cells = hy_view_worded_table(
        run, section, "What each threshold would give",
        HY_STRINGS(chances ? "act from a chance of" : "act from a score of", "rows acted on",
                   hy_format(run, &scratch, "of those, %s", label),
                   hy_format(run, &scratch, "of all %s, found", label), "lift"));
    for (size_t s = 0, last = SIZE_MAX; order && s < HY_COUNT(shares); s++) {
        double share = shares[order[s].index];
        size_t i = cut_at(&top, share);
        double taken = top.weights[i][0] + top.weights[i][1], right = top.weights[i][1] / taken;
        if (i == last || i + 1 == top.count || share > fmax(0.5, 2 * usual) || share < usual / 8 ||
            share * (double)truth->x->rows < 10)
            continue;
        last = i;
        hy_put_strings(
            run, cells, NULL,
            HY_STRINGS((chances ? threshold_text : hy_amount_text)(run, &scratch, top.score[i]),
                       hy_percent(run, &scratch, taken / (all[0] + all[1])),
                       hy_percent(run, &scratch, right),
                       hy_percent(run, &scratch, top.weights[i][1] / all[1]),
                       hy_format(run, &scratch, "%s×", hy_rounded(right / usual, 2).text)));
    }
}

static void view_classes(hy_run *run, const hy_outcome *o, hy_report *section) {
    HY_SCRATCH(scratch);
    hy_strings labels = o->evaluation.truth.target.labels;
    const double *confusion = o->chosen->confusion;
    if (!confusion)
        return;
    json_t *cells = hy_view_worded_table(
        run, section, "How well each class is told",
        HY_STRINGS("class", "rows", "found (recall)", "right when predicted (precision)"));
    for (size_t k = 0; k < labels.count; k++) {
        double actual = 0, predicted = 0, right = confusion[k * labels.count + k];
        for (size_t other = 0; other < labels.count; other++) {
            actual += confusion[k * labels.count + other];
            predicted += confusion[other * labels.count + k];
        }
        hy_put_strings(run, cells, NULL,
                       HY_STRINGS(labels.items[k], hy_amount_text(run, &scratch, actual),
                                  hy_score_text(run, &scratch, HY_RECALL, right / actual),
                                  predicted > 0 ? hy_percent(run, &scratch, right / predicted)
                                                : "never predicted"));
    }
}

bool hy_bound_held_out(hy_run *run, const hy_outcome *o, const uint32_t *places, size_t count,
                       double level, double *lower, double *upper) {
    HY_SCRATCH(scratch);
    const hy_fitted *stage = hy_find_output_stage(o->model, &hy_intervals_method);
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, count);
    double *values = HY_NEW(run, &scratch, double, count);
    HY_TRY(stage && rows && values);
    for (size_t i = 0; i < count; i++) {
        rows[i] = o->evaluation.folds.rows[places[i]];
        values[i] = o->chosen->trial.predicted->outputs[places[i]];
    }
    hy_attempt attempt; /* a level may be too high for so few rows */
    hy_run *own = hy_attempt_quietly(&attempt, run);
    const hy_table *x = hy_take_rows(own, &scratch, o->problem.data.x, rows, count);
    if (x && (x = hy_prepare_rows(own, &scratch, o->model, x)))
        stage->method->output_stage->bound(own, stage, x, values, level, lower, upper);
    return hy_attempt_end(&attempt);
}

static void view_intervals(hy_run *run, const hy_outcome *o, hy_report *section) {
    static const double levels[] = {0.5, 0.8, 0.9, 0.95};
    HY_SCRATCH(scratch);
    size_t count = MAX_ROWS;
    const uint32_t *places = hy_pick_rows(run, &scratch, o->evaluation.truth.x->rows, &count);
    double *lower = HY_NEW(run, &scratch, double, count),
           *upper = HY_NEW(run, &scratch, double, count);
    hy_view_text(run, section, "On average a prediction is off by %s.",
                 hy_amount_text(run, &scratch, o->chosen->pooled.of[HY_MAE]));
    /* Going forward, all rows get one width. */
    size_t widths = o->problem.data.policy.kind == HY_FORWARD ? 1 : 3;
    json_t *cells = hy_view_worded_table(
        run, section, "How much to allow either side of a prediction",
        widths == 1 ? HY_STRINGS("to cover", "allow")
                    : HY_STRINGS("to cover", "for the median row", "for the surest tenth",
                                 "for the least sure tenth"));
    for (size_t k = 0; k < HY_COUNT(levels) && hy_ok(run) &&
                       hy_bound_held_out(run, o, places, count, levels[k], lower, upper);
         k++) {
        json_t *line = hy_put_array(run, cells, NULL);
        const size_t ranks[] = {count / 2, count / 10, count - 1 - count / 10};
        for (size_t i = 0; i < count; i++)
            upper[i] -= o->chosen->trial.predicted->outputs[places[i]];
        hy_put_string(run, line, NULL,
                      hy_format(run, &scratch, "%s of rows", hy_percent(run, &scratch, levels[k])));
        for (size_t r = 0; r < widths; r++) {
            hy_select(upper, NULL, count, ranks[r]);
            hy_put_string(
                run, line, NULL,
                hy_format(run, &scratch, "± %s", hy_amount_text(run, &scratch, upper[ranks[r]])));
        }
    }
}

bool hy_view_decision(hy_run *run, hy_analysis *a, hy_outcome *o) {
    hy_report *section = hy_section(a, HY_DECISION);
    const hy_data *truth = &o->evaluation.truth;
    bool comparable = !hy_mixes_outputs(&o->chosen->trial, o->evaluation.folds.count);
    if (!truth->classes) {
        view_intervals(run, o, section);
    } else if (truth->target.labels.count == 2) {
        state_rule(run, o, section);
        if (comparable)
            view_thresholds(run, o, section);
    } else {
        view_classes(run, o, section);
    }
    if (truth->costs)
        hy_view_text(run, section, "With the costs that were given, its mean cost for a row is %s.",
                     hy_rounded(o->chosen->pooled.of[HY_COST], 3).text);
    if (comparable)
        hy_view_predictions(run, truth, o->chosen->trial.predicted, "the model", section);
    if (o->chosen->confusion && truth->target.labels.count <= HY_MAX_COLOURS)
        hy_report_confusion(run, truth, o->chosen->confusion, "Its answers against the truth",
                            section, hy_put_object(run, hy_view_rows(run, section), NULL));
    return hy_ok(run);
}
