/* The models that were tried, and why one was chosen. */
#include "analysis/analysis.h"
#include "report/figure.h"

static bool is_opaque(const hy_result *result) {
    return result->spec->method->predictor->opaque;
}

static void state_choice(hy_run *run, const hy_outcome *o, hy_report *section) {
    HY_SCRATCH(scratch);
    const hy_evaluation *e = &o->evaluation;
    const char *metric = hy_metrics[e->truth.metric].title;
    hy_view_text(run, section, "%zu models were compared on the same rows, by %s.", e->count,
                 metric);
    if (o->chosen != e->results)
        hy_view_text(run, section,
                     "The best score is that of the %s, but its lead is small or may be chance. So "
                     "the %s, which is easier to read, was chosen.",
                     hy_model_title(run, &scratch, e, e->results),
                     hy_model_title(run, &scratch, e, o->chosen));
    else
        hy_view_text(run, section, "The %s did best%s.",
                     hy_model_title(run, &scratch, e, o->chosen),
                     !is_opaque(o->chosen) ? ", and can be read whole"
                     : o->problem.options.model.count
                         ? ""
                         : ", and clearly better than any that can be read whole");
    hy_view_text(
        run, section,
        "As the scores also made the choice, that of the chosen model is a little flattering.");
}

bool hy_view_models(hy_run *run, hy_analysis *a, const hy_outcome *o) {
    HY_SCRATCH(scratch);
    hy_report *section = hy_section(a, HY_COMPARISON);
    const hy_evaluation *e = &o->evaluation;
    hy_metric ranking = e->truth.metric, leading = hy_leading_metric(run, o);
    hy_metric other = leading != ranking       ? leading
                      : !e->truth.classes      ? (ranking == HY_R2 ? HY_RMSE : HY_R2)
                      : ranking == HY_ACCURACY ? HY_BALANCED_ACCURACY
                                               : HY_ACCURACY;
    const char *axis = hy_format(run, &scratch, "%s (%s is better)", hy_metrics[ranking].title,
                                 hy_metrics[ranking].higher_is_better ? "higher" : "lower");
    if (e->count < 2)
        return true;
    state_choice(run, o, section);
    json_t *cells = hy_view_worded_table(
               run, section, NULL, HY_STRINGS("model", axis, hy_metrics[other].title, "readable")),
           *bars = hy_view_bars(run, section, "The models compared", (hy_axis){axis}, true);
    hy_text stopped = hy_text_new(run, &scratch);
    for (const hy_result *r = e->results; r < e->results + e->count; r++) {
        const char *title = hy_model_title(run, &scratch, e, r);
        double score = r->pooled.of[ranking];
        if (r->dropped_after) { /* its score is on other rows, so cannot be compared */
            hy_append_format(&stopped, "%s%s", stopped.bytes.count ? ", " : "", title);
            continue;
        }
        hy_put_strings(
            run, cells, NULL,
            HY_STRINGS(hy_format(run, &scratch, "%s%s", title, r == o->chosen ? " (chosen)" : ""),
                       hy_score_text(run, &scratch, ranking, score),
                       hy_score_text(run, &scratch, other, r->pooled.of[other]),
                       is_opaque(r) ? "no" : "yes"));
        hy_add_bar(run, bars,
                   (hy_bar){title, score, r == o->chosen ? 0 : HY_NO_GROUP,
                            score - r->standard_error, score + r->standard_error});
    }
    hy_put_strings(run, cells, NULL,
                   HY_STRINGS("guessing",
                              hy_score_text(run, &scratch, ranking, e->baseline.of[ranking]),
                              hy_score_text(run, &scratch, other, e->baseline.of[other]), ""));
    hy_mark_value(run, bars, "guessing", e->baseline.of[ranking]);
    hy_caption(run, bars, "Whiskers reach one standard error each way.");
    if (stopped.bytes.count)
        hy_view_text(run, section, "These were stopped early, with no hope of being chosen: %s.",
                     hy_text_string(&stopped));
    return hy_ok(run);
}
