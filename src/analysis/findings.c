/* The top of the page: how good the chosen model is, and on what kind of new data. */
#include "analysis/analysis.h"

/* The standard error from the spread over the folds. Ten folds can agree by luck, but an accuracy
 * is never surer than a count of its rows, even if all were right. */
static double error_of(const hy_outcome *o, hy_metric metric) {
    const hy_folds *folds = &o->evaluation.folds;
    double rows = (double)folds->starts[folds->per_repeat], count = 0, mean = 0, squares = 0,
           accuracy = (o->chosen->pooled.of[HY_ACCURACY] * rows + 1) / (rows + 2);
    for (size_t fold = 0; fold < folds->per_repeat; fold++) {
        double score = o->chosen->by_fold[fold].of[metric], gap = score - mean;
        if (isnan(score))
            continue;
        mean += gap / ++count;
        squares += gap * (score - mean);
    }
    return fmax(metric == o->problem.data.metric ? o->chosen->standard_error
                                                 : sqrt(squares / (count - 1) / count),
                metric == HY_ACCURACY ? sqrt(accuracy * (1 - accuracy) / rows) : 0);
}

static const char *guess_of(hy_run *run, hy_arena *arena, const hy_evaluation *e) {
    hy_strings labels = e->truth.target.labels;
    if (e->truth.policy.kind == HY_FORWARD)
        return labels.count ? "Guessing from the classes so far" : "Guessing the mean so far";
    return labels.count         ? hy_format(run, arena, "Always answering %s",
                                            hy_quoted(run, arena, labels.items[hy_label_at(e->prior, 0)]))
           : e->truth.exposures ? "One rate for all"
                                : "Always answering the mean";
}

static void state_headline(hy_run *run, hy_analysis *a, const hy_outcome *o, hy_metric metric) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem.data;
    const char *target = hy_quoted(run, &scratch, data->target.name),
               *score = hy_score_text(run, &scratch, metric, o->chosen->pooled.of[metric]),
               *guess = guess_of(run, &scratch, &o->evaluation),
               *baseline = hy_score_text(run, &scratch, metric, o->evaluation.baseline.of[metric]);
    hy_text text = hy_text_new(run, &scratch);
    if (!hy_beats_baseline(run, &o->evaluation, o->chosen))
        hy_append(&text, "No model here is clearly better than guessing. ");
    if (metric == HY_AUC && data->target.labels.count == 2)
        hy_append_format(&text,
                         "Of two new rows, one where %s is %s and one where it is not, the model "
                         "picks the right one %s of the time. Guessing gets 50%%.",
                         target,
                         hy_quoted(run, &scratch, data->target.labels.items[data->positive]),
                         hy_percent(run, &scratch, o->chosen->pooled.of[HY_AUC]));
    else if (metric == HY_ACCURACY)
        hy_append_format(&text, "The model gets %s right for %s of new rows. %s gets %s.", target,
                         score, guess, baseline);
    else if (metric == HY_COST)
        hy_append_format(
            &text,
            "The model's mistakes about %s cost %s for each new row, on average. %s costs %s.",
            target, score, guess, baseline);
    else if (metric == HY_RMSE)
        hy_append_format(&text,
                         "The model predicts %s for new rows with a typical error of %s%s. %s is "
                         "off by %s.",
                         target, score, o->target->type == HY_DATE ? " days" : "", guess, baseline);
    else
        hy_append_format(&text,
                         "In predicting %s for new rows, the model's %s is %s. Without any column "
                         "it would be %s.",
                         target, hy_metrics[metric].title, score, baseline);
    hy_set_headline(run, a, hy_text_string(&text));
}

static const char *tested_on(hy_run *run, hy_arena *arena, const hy_outcome *o) {
    const hy_problem *problem = &o->problem;
    const hy_folds *folds = &o->evaluation.folds;
    const char *column =
        problem->split.column ? hy_quoted(run, arena, problem->split.column) : NULL;
    hy_numeral rows = hy_grouped(folds->starts[folds->per_repeat]);
    if (problem->data.policy.kind == HY_FORWARD)
        return hy_format(run, arena,
                         "It was tested as a forecast: %s rows were each predicted from earlier "
                         "ones alone, by %s.",
                         rows.text, column);
    if (problem->data.policy.kind == HY_GROUPED && column)
        return hy_format(run, arena,
                         "It was tested on %s rows, each with a value of %s that it had not learnt "
                         "from, so the score holds for new ones.",
                         rows.text, column);
    return hy_format(run, arena,
                     "It was tested on %s rows that it had not learnt from, so the score holds for "
                     "new rows from the same source.",
                     rows.text);
}

static void state_test(hy_run *run, hy_analysis *a, const hy_outcome *o, hy_metric metric) {
    HY_SCRATCH(scratch);
    double reach = 2 * error_of(o, metric), score = o->chosen->pooled.of[metric];
    bool bounded = hy_metrics[metric].higher_is_better;
    const char *sentence =
        !(reach > 0) || (bounded && reach > 0.25)
            ? "That is too little to say how far the score would vary."
            : hy_format(run, &scratch, "Expect its %s there to be between %s and %s.",
                        hy_metrics[metric].title,
                        hy_score_text(run, &scratch, metric,
                                      fmax(score - reach, metric == HY_R2 ? -INFINITY : 0)),
                        hy_score_text(run, &scratch, metric,
                                      fmin(score + reach, bounded ? 1 : INFINITY)));
    sentence = hy_format(run, &scratch, "%s %s", tested_on(run, &scratch, o), sentence);
    hy_put_bool(run, a->test, "apart", true);
    hy_put_string(run, a->test, "text", sentence);
    hy_put_string(run, a->report->data, "test", sentence);
}

static void add_tiles(hy_run *run, hy_analysis *a, const hy_outcome *o, hy_metric metric) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem.data;
    const double *scores = o->chosen->pooled.of;
    hy_add_tile(run, a, hy_score_text(run, &scratch, metric, scores[metric]),
                hy_format(run, &scratch, "%s on new rows",
                          metric == HY_RMSE ? "typical error (RMSE)" : hy_metrics[metric].title));
    if (metric == HY_AUC && o->found_in_a_tenth > 0)
        hy_add_tile(run, a, hy_percent(run, &scratch, o->found_in_a_tenth),
                    hy_format(run, &scratch, "of all %s are in the tenth that it ranks first",
                              hy_positive_label(run, &scratch, data)));
    else if (scores[HY_R2] > 0 && metric != HY_R2)
        hy_add_tile(run, a, hy_percent(run, &scratch, scores[HY_R2]),
                    "of the variance explained (R²)");
    else
        hy_add_tile(run, a, hy_score_text(run, &scratch, metric, o->evaluation.baseline.of[metric]),
                    "by guessing");
    hy_add_tile(run, a, hy_grouped(data->x->rows).text,
                hy_format(run, &scratch, "rows of %s column%s to learn from",
                          hy_grouped(hy_feature_count(data->x)).text,
                          hy_plural(hy_feature_count(data->x))));
    hy_add_tile(run, a, o->chosen->spec->method->title,
                o->evaluation.count > 1
                    ? hy_format(run, &scratch, "chosen from %zu models", o->evaluation.count)
                    : "the model");
}

void hy_state_findings(hy_run *run, hy_analysis *a, const hy_outcome *outcome) {
    hy_metric metric = hy_leading_metric(run, outcome);
    add_tiles(run, a, outcome, metric);
    state_headline(run, a, outcome, metric);
    state_test(run, a, outcome, metric);
}
