#include "inspect/cautions.h"

#include <string.h>

#include "core/number.h"
#include "core/sort.h"
#include "report/sentences.h"

enum { FEW_ROWS = 200, FEW_IN_A_CLASS = 10, MAX_NAMED = 3 };

#define ABOUT_TUNING "Tuning: "

static void caution_about_missing(hy_run *run, json_t *cautions, const hy_problem *problem) {
    HY_SCRATCH(scratch);
    const hy_table *x = problem->data.x;
    double *keys = HY_NEW(run, &scratch, double, x->columns.count);
    bool mixed = hy_is_mixed(run, x);
    for (size_t j = 0; keys && mixed && j < x->columns.count; j++)
        for (size_t row = 0; row < x->rows; row++)
            keys[j] -= hy_is_missing(&x->columns.items[j], row);
    const hy_ranked *order = keys ? hy_rank_new(run, &scratch, keys, x->columns.count) : NULL;
    hy_text list = hy_text_new(run, &scratch);
    size_t count = 0;
    for (; order && count < x->columns.count && -20 * keys[order[count].index] >= (double)x->rows;
         count++)
        if (count < MAX_NAMED)
            hy_append_format(
                &list, count ? ", %s in %s" : "%s is missing in %s of rows",
                hy_quoted(run, &scratch, x->columns.items[order[count].index].name),
                hy_percent(run, &scratch, -keys[order[count].index] / (double)x->rows));
    if (count > MAX_NAMED)
        hy_append_format(&list, ", and %zu more in at least 5%%", count - MAX_NAMED);
    if (count)
        hy_add_sentence(
            run, cautions,
            "Missing values: %s. The results hold for new rows only if theirs are missing for "
            "the same reasons.",
            hy_text_string(&list));
    if (x->rows < problem->table->rows)
        hy_add_sentence(run, cautions, "Rows left out: %s of %s have %s.",
                        hy_grouped(problem->table->rows - x->rows).text,
                        hy_grouped(problem->table->rows).text,
                        problem->aim != HY_TO_PREDICT ? "a weight of 0 or none"
                        : problem->options.weight     ? "no target, or a weight of 0 or none"
                                                      : "no target");
}

static void caution_about_split(hy_run *run, json_t *cautions, const hy_problem *problem) {
    HY_SCRATCH(scratch);
    const hy_split_reasons *split = &problem->split;
    if (split->copies && problem->data.policy.kind == HY_SHUFFLED)
        hy_add_sentence(
            run, cautions,
            "Repeats: %s rows (%s) are copies of an earlier one in the columns used, so %s.",
            hy_grouped(split->copies).text,
            hy_percent(run, &scratch, (double)split->copies / (double)problem->data.x->rows),
            problem->aim == HY_TO_PREDICT
                ? "models are scored on rows that they have seen, which flatters them"
                : "they pull the maps and clusters towards themselves");
    if (split->unheeded_time)
        hy_add_sentence(run, cautions,
                        "Time: the rows are in the order of %s, but the folds that were asked for "
                        "cannot follow it, so the score is not that of a forecast.",
                        hy_quoted(run, &scratch, split->unheeded_time));
}

static void caution_about_size(hy_run *run, json_t *cautions, const hy_problem *problem) {
    const hy_table *x = problem->data.x;
    bool scored = problem->aim == HY_TO_PREDICT;
    if (x->rows < FEW_ROWS || x->rows < 5 * x->columns.count)
        hy_add_sentence(run, cautions,
                        "Few rows: with %s for %s column%s, another sample could give %s.",
                        hy_grouped(x->rows).text, hy_grouped(hy_feature_count(x)).text,
                        hy_plural(hy_feature_count(x)),
                        scored ? "other scores and another choice of model" : "other clusters");
}

static void caution_about_classes(hy_run *run, json_t *cautions, const hy_findings *o) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem->data, *truth = o->result ? &o->evaluation->truth : NULL;
    size_t classes = data->target.labels.count, rarest = 0,
           *counts = HY_NEW(run, &scratch, size_t, classes), tested = 0, found = 0;
    for (size_t row = 0; counts && row < data->x->rows; row++)
        counts[data->classes[row]]++;
    for (size_t k = 0; counts && k < classes; k++)
        rarest = counts[k] < counts[rarest] ? k : rarest;
    if (classes == 1)
        hy_add_sentence(run, cautions,
                        "One class: every row has the same target, so there is nothing to learn.");
    if (!counts || classes == 1 ||
        (5 * classes * counts[rarest] >= 2 * data->x->rows &&
         (counts[rarest] >= FEW_IN_A_CLASS || data->x->rows < FEW_ROWS)))
        return;
    for (size_t row = 0; truth && row < truth->x->rows; row++) {
        tested += (size_t)truth->classes[row] == rarest;
        found += (size_t)truth->classes[row] == rarest &&
                 hy_label_at(o->result->trial.predicted, row) == rarest;
    }
    hy_add_sentence(
        run, cautions,
        "Imbalance: only %s row%s (%s) %s %s, so accuracy says little about that class.%s%s",
        hy_grouped(counts[rarest]).text, hy_plural(counts[rarest]),
        hy_percent(run, &scratch, (double)counts[rarest] / (double)data->x->rows),
        counts[rarest] == 1 ? "is" : "are",
        hy_quoted(run, &scratch, data->target.labels.items[rarest]),
        tested ? hy_format(run, &scratch, " The model finds %s of it.",
                           hy_percent(run, &scratch, (double)found / (double)tested))
               : "",
        data->costs || o->problem->options.threshold > 0 ? ""
        : classes == 2                                   ? HY_SPELT(HY_ADVISE_THRESHOLD)
                                                         : HY_SPELT(HY_ADVISE_COST));
}

static void caution_about_score(hy_run *run, json_t *cautions, const hy_findings *o,
                                bool named_leak) {
    HY_SCRATCH(scratch);
    const hy_data *data = &o->problem->data;
    if (!o->result || data->target.labels.count == 1)
        return;
    if (!hy_beats_baseline(run, o->evaluation, o->result))
        hy_add_sentence(run, cautions,
                        "No model here is clearly better than guessing: the %s of the %s is %s, "
                        "and that of the baseline %s.",
                        hy_metrics[data->metric].title, o->result->spec->method->title,
                        hy_rounded(o->result->pooled.of[data->metric], 4).text,
                        hy_rounded(o->evaluation->baseline.of[data->metric], 4).text);
    if (!named_leak && data->x->rows >= FEW_ROWS &&
        o->result->pooled.of[data->classes ? HY_ACCURACY : HY_R2] >= 0.999)
        hy_add_sentence(run, cautions,
                        "A possible leak: the score is all but perfect. Check that the columns it "
                        "leans on are known before %s is.",
                        hy_quoted(run, &scratch, data->target.name));
}

/* In the model itself, or else in at least half of the folds. */
static void caution_about_tuning(hy_run *run, json_t *cautions, const hy_findings *o) {
    size_t edge = o->model ? o->model->tuning.edge : 0;
    const double *edges = o->result ? o->result->trial.fold_edges : NULL;
    size_t folds = edges ? o->evaluation->folds.count : 0;
    for (size_t fold = 0; !edge && fold < HY_MIN(folds, HY_USUAL_FOLDS); fold++) {
        size_t same = 0;
        for (size_t other = 0; other < folds; other++)
            same += edges[other] == edges[fold];
        edge = 2 * same >= folds && edges[fold] > 0 && edges[fold] < 1e15 ? (size_t)edges[fold] : 0;
    }
    const char *setting = hy_edge_setting(
        &o->problem->preparation, o->result ? o->result->spec : o->problem->candidates.items, edge);
    if (setting)
        hy_add_sentence(run, cautions,
                        ABOUT_TUNING
                        "%s is at the edge of its grid, so a value beyond it may do better.",
                        setting);
}

void hy_list_cautions(hy_run *run, const hy_findings *findings, json_t *cautions) {
    const hy_problem *problem = findings->problem;
    bool predicts = problem->data.target.task != HY_NO_TARGET, named_leak = false;
    hy_check_columns(run, &problem->data, cautions, &named_leak);
    caution_about_split(run, cautions, problem);
    if (predicts) {
        caution_about_score(run, cautions, findings, named_leak);
        caution_about_tuning(run, cautions, findings);
    }
    if (problem->data.classes)
        caution_about_classes(run, cautions, findings);
    caution_about_missing(run, cautions, problem);
    caution_about_size(run, cautions, problem);
}

size_t hy_length_without_advice(const char *caution) {
    static const char *const advice[] = {HY_ADVISE_IGNORING, HY_ADVISE_NA, HY_ADVISE_THRESHOLD,
                                         HY_ADVISE_COST};
    size_t length = strlen(caution);
    for (size_t i = 0; i < HY_COUNT(advice); i++) {
        const char *ending = HY_SPELT(advice[i]);
        if (length > strlen(ending) && strcmp(caution + length - strlen(ending), ending) == 0)
            return length - strlen(ending);
    }
    return strncmp(caution, ABOUT_TUNING, strlen(ABOUT_TUNING)) == 0 ? 0 : length;
}

void hy_report_cautions(hy_run *run, const hy_findings *findings, hy_report *report) {
    json_t *cautions = hy_put_array(run, report->data, "cautions");
    hy_list_cautions(run, findings, cautions);
    hy_view_cautions(run, cautions, report);
}

void hy_view_cautions(hy_run *run, json_t *cautions, hy_report *report) {
    if (json_array_size(cautions))
        hy_put_bool(run, hy_add_view(run, report, "list", "What to distrust", cautions), "warns",
                    true);
}
