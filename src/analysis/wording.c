/* Scores and models as the recipient of a page would have them named. */
#include <string.h>

#include "analysis/analysis.h"

const char *hy_amount_text(hy_run *run, hy_arena *arena, double amount) {
    if (!isfinite(amount))
        return "undefined";
    if (fabs(amount) >= 999.5 && fabs(amount) < 1e15)
        return hy_format(run, arena, "%s%s", amount < 0 ? "-" : "",
                         hy_grouped((size_t)rint(fabs(amount))).text);
    return hy_copy_string(run, arena, hy_rounded(amount, 3).text);
}

const char *hy_score_text(hy_run *run, hy_arena *arena, hy_metric metric, double score) {
    bool is_share = metric <= HY_BALANCED_ACCURACY || metric == HY_PRECISION || metric == HY_RECALL;
    if (metric == HY_R2 && fabs(score) < 1e-9) /* the baseline's, but for rounding */
        return "0";
    return (is_share && !isnan(score) ? hy_percent : hy_amount_text)(run, arena, score);
}

const char *hy_model_title(hy_run *run, hy_arena *arena, const hy_evaluation *evaluation,
                           const hy_result *result) {
    const hy_method *method = result->spec->method;
    const char *settings = strchr(result->spec->text, ':');
    size_t alike = 0;
    for (size_t i = 0; i < evaluation->count; i++)
        alike += evaluation->results[i].spec->method == method;
    return alike > 1 && settings ? hy_format(run, arena, "%s (%s)", method->title,
                                             hy_abridged(run, arena, settings + 1, 60))
                                 : method->title;
}

/* A log loss means little to most readers, so they are shown what it was chosen to serve. */
hy_metric hy_leading_metric(hy_run *run, const hy_outcome *o) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem.data;
    const double *prior = hy_prior(run, &scratch, data);
    if (data->metric != HY_LOG_LOSS || !prior)
        return data->metric;
    if (data->costs)
        return HY_COST;
    return data->target.labels.count == 2 &&
                   (fmin(prior[0], prior[1]) < 0.2 || o->problem.options.threshold > 0) &&
                   !isnan(o->chosen->pooled.of[HY_AUC])
               ? HY_AUC
               : HY_ACCURACY;
}

const char *hy_positive_label(hy_run *run, hy_arena *arena, const hy_data *data) {
    return hy_quoted(
        run, arena,
        hy_class_phrase(run, arena, data->target.name, data->target.labels.items[data->positive]));
}

json_t *hy_view_worded_table(hy_run *run, hy_report *report, const char *title,
                             hy_strings headings) {
    json_t *top = hy_put_strings(run, hy_view_rows(run, report), NULL, headings),
           *cells = hy_view_rows(run, report);
    hy_view_matrix(run, report, title, NULL, top, cells);
    hy_put_bool(run, json_array_get(report->views, json_array_size(report->views) - 1), "amounts",
                true);
    return cells;
}
