#include "inspect/subgroups.h"

#include "pipeline/disclosure.h"
#include "table/levels.h"

#include <string.h>

enum { MAX_SUBGROUPS = 200, POINTS_IN_A_CURVE = 1 << 14 };

static bool add_rows(hy_run *run, hy_subgroups *groups, const char *value, const hy_data *truth,
                     const hy_prediction *predicted, const uint32_t *rows, size_t count) {
    HY_SCRATCH(scratch);
    int32_t index = hy_dictionary_add(run, groups->arena, &groups->values, value, strlen(value));
    HY_TRY(index >= 0);
    HY_REQUIRE(index < MAX_SUBGROUPS, run, HY_BAD_USAGE,
               "[[by]] takes a column of at most %d values, and '%.80s' has more", MAX_SUBGROUPS,
               groups->name);
    HY_TRY((size_t)index < groups->cards.count ||
           HY_PUSH(run, groups->arena, groups->cards,
                   (hy_scorecard){groups->arena, POINTS_IN_A_CURVE}));
    hy_data own;
    hy_prediction *part = hy_take_predicted_rows(run, &scratch, predicted, rows, count);
    HY_TRY(part && hy_take_data(run, &scratch, truth, rows, count, false, &own));
    return hy_add_to_card(run, &groups->cards.items[index], &own, part);
}

bool hy_add_to_subgroups(hy_run *run, hy_subgroups *groups, const hy_data *truth,
                         const hy_prediction *predicted) {
    HY_SCRATCH(scratch);
    size_t index, rows = truth->x->rows;
    hy_column column;
    HY_TRY(hy_find_column(run, truth->x, groups->name, &index) &&
           hy_sorted_levels(run, &scratch, &truth->x->columns.items[index], rows, &column));
    groups->name =
        groups->cards.count ? groups->name : hy_copy_string(run, groups->arena, column.name);
    uint32_t *listed = HY_NEW(run, &scratch, uint32_t, rows);
    for (size_t level = 0; listed && level <= column.levels.count; level++) {
        bool missing = level == column.levels.count;
        size_t count = 0;
        for (uint32_t row = 0; row < rows; row++)
            if (column.codes[row] == (missing ? HY_MISSING : (int32_t)level))
                listed[count++] = row;
        HY_TRY(!count || add_rows(run, groups, missing ? "(missing)" : column.levels.items[level],
                                  truth, predicted, listed, count));
    }
    return hy_ok(run);
}

void hy_report_subgroups(hy_run *run, hy_subgroups *groups, const hy_data *truth, const char *model,
                         hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    size_t count = groups->cards.count, min_rows = hy_min_rows_to_show(HY_CATEGORY, count),
           hidden = 0;
    json_t *by = hy_put_object(run, object, "by");
    hy_put_string(run, by, "column", groups->name);
    json_t *rows = hy_put_array(run, by, "levels");
    for (size_t i = 0; i < count; i++) {
        hy_scorecard *card = &groups->cards.items[i];
        hy_scores scores;
        hidden += card->rows < min_rows;
        if (card->rows < min_rows || !hy_widen_card(run, card, truth->target.labels.count) ||
            !hy_read_card(run, card, truth, &scores))
            continue;
        json_t *row = hy_put_object(run, rows, NULL);
        hy_put_string(run, row, "level", hy_dictionary_string(&groups->values, i));
        hy_put_count(run, row, "rows", card->rows);
        hy_put_scores(run, row, truth->target.task, &scores);
    }
    hy_text columns = hy_text_new(run, &scratch);
    hy_append_format(&columns, "level|rows|%s", hy_metrics[truth->metric].name);
    static const hy_metric shown[] = {HY_ACCURACY, HY_AUC, HY_PRECISION, HY_RECALL,
                                      HY_COST,     HY_R2,  HY_RMSE,      HY_MAE};
    for (size_t i = 0; i < HY_COUNT(shown); i++)
        if (shown[i] != truth->metric)
            hy_append_format(&columns, "|%s", hy_metrics[shown[i]].name);
    hy_view_table(run, report,
                  hy_format(run, &scratch, "The scores of %s by %s", model, groups->name), rows,
                  hy_text_string(&columns));
    if (hidden)
        hy_view_text(run, report, "That leaves out %zu value%s with fewer than %zu rows.", hidden,
                     hy_plural(hidden), min_rows);
}
