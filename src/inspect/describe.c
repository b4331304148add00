/* hy_describe: the profiles of the columns as a report, and what to be wary of. */
#include <string.h>

#include "core/date.h"
#include "inspect/distributions.h"
#include "inspect/profile.h"
#include "inspect/relations.h"
#include "pipeline/disclosure.h"

/* What is odd about the column, or NULL. */
static const char *suspicion(hy_run *run, hy_arena *arena, const hy_column *column,
                             const hy_column_profile *p, size_t rows) {
    size_t present = rows - p->missing;
    if (!present)
        return rows ? "has no values" : NULL;
    if (p->numbers.infinite)
        return hy_format(run, arena, "has %zu infinite value%s, which no model takes",
                         p->numbers.infinite, hy_plural(p->numbers.infinite));
    if (p->identifier)
        return "looks like an identifier, so models leave it out";
    if (p->distinct == 1 && rows > 1)
        return p->missing ? "has one value apart from its missing values" : "is constant";
    if (2 * p->missing > rows)
        return hy_format(run, arena, "is missing in %zu%% of rows", 100 * p->missing / rows);
    if (p->type == HY_CATEGORY && p->distinct > 20 && present < 3 * p->distinct)
        return hy_format(run, arena,
                         "has %zu levels in %zu rows, so most are too rare to learn from",
                         p->distinct, present);
    return NULL;
}

static void put_profile(hy_run *run, const hy_column *column, const hy_column_profile *p,
                        bool asked, json_t *object) {
    double count = (double)p->numbers.count;
    size_t min_rows = asked         ? 1
                      : p->withheld ? SIZE_MAX
                                    : hy_min_rows_to_show(p->type, p->distinct);
    hy_put_string(run, object, "name", column->name);
    hy_put_string(run, object, "type", hy_type_names[p->type]);
    hy_put_count(run, object, "missing", p->missing);
    hy_put_count(run, object, "distinct", p->distinct);
    if (p->type == HY_NUMBER && p->withheld && !asked) {
        for (hy_options key = HY_OPTIONS("min", "median", "max", "mean", "sd"); *key; key++)
            hy_put_number(run, object, *key, NAN);
    } else if (p->type == HY_NUMBER) {
        hy_put_number(run, object, "min", p->numbers.min);
        hy_put_number(run, object, "median", p->median);
        hy_put_number(run, object, "max", p->numbers.max);
        hy_put_number(run, object, "mean", p->numbers.mean);
        hy_put_number(run, object, "sd",
                      count > 1 ? p->numbers.spread * sqrt(count / (count - 1)) : NAN);
    } else if (p->type == HY_DATE) {
        hy_put_string(run, object, "min", hy_date_text(p->numbers.min).text);
        hy_put_string(run, object, "median",
                      hy_rough_date(p->median, p->numbers.max - p->numbers.min).text);
        hy_put_string(run, object, "max", hy_date_text(p->numbers.max).text);
    } else if (hy_has_levels(column)) {
        json_t *common = hy_put_object(run, object, "most_common");
        for (size_t i = 0; i < HY_COMMON_LEVELS && p->common[i] && p->common_rows[i] >= min_rows;
             i++)
            hy_put_count(run, common, p->common[i], p->common_rows[i]);
    }
}

static bool report_columns(hy_run *run, hy_description described, const char *target,
                           const hy_column *color, size_t label, hy_report *report) {
    HY_SCRATCH(scratch);
    const hy_table *table = described.table;
    size_t width = table->columns.count, rows = described.rows;
    HY_TRY(described.profiles);
    hy_put_count(run, report->data, "rows", rows);
    json_t *columns = hy_put_array(run, report->data, "columns");
    json_t *warnings = hy_put_array(run, report->data, "warnings");
    json_t *numbers = hy_view_rows(run, report), *dates = hy_view_rows(run, report),
           *others = hy_view_rows(run, report);
    for (size_t j = 0; j < width; j++) {
        const hy_column *column = &table->columns.items[j];
        json_t *object = hy_put_object(run, columns, NULL);
        put_profile(run, column, &described.profiles[j], j == label, object);
        hy_put(run,
               described.profiles[j].type == HY_NUMBER ? numbers
               : described.profiles[j].type == HY_DATE ? dates
                                                       : others,
               NULL, json_incref(object));
        const char *problem = suspicion(run, &scratch, column, &described.profiles[j], rows);
        if (problem) {
            json_t *warning = hy_put_object(run, warnings, NULL);
            hy_put_string(run, warning, "column", column->name);
            hy_put_string(run, warning, "problem", problem);
        }
    }
    hy_view_text(run, report, "%s: %zu row%s, %zu column%s.", hy_table_title(table), rows,
                 hy_plural(rows), width, hy_plural(width));
    if (table->sparse.width)
        hy_view_text(run, report, "It also has %zu sparse columns with %zu stored values.",
                     table->sparse.width, described.stored);
    hy_view_table(run, report, NULL, numbers,
                  "name:column|type|missing|distinct|min|median|max|mean|sd");
    hy_view_significant_digits(run, report);
    hy_view_table(run, report, NULL, dates, "name:column|type|missing|distinct|min|median|max");
    hy_view_table(run, report, NULL, others,
                  "name:column|type|missing|distinct|most_common:most common");
    HY_TRY(hy_describe_relations(run, table, target, report, warnings));
    hy_view_table(run, report, "Worth a look", warnings, "column|problem");
    return hy_ok(run) && hy_view_distributions(
                             run, table, color, color && target && strcmp(color->name, target) == 0,
                             json_object_get(report->data, "associations"), report);
}

bool hy_describe_table(hy_run *run, const hy_table *table, const char *target,
                       const hy_column *color, hy_report *report) {
    HY_SCRATCH(scratch);
    return report_columns(run, hy_description_of(run, &scratch, table), target, color, SIZE_MAX,
                          report);
}

typedef struct {
    const char *target, *color, *label;
} describe_options;

static const hy_param describe_params[] = {
    {HY_PARAM(describe_options, target, HY_STRING)},
    {HY_PARAM(describe_options, color, HY_STRING)},
    {HY_PARAM(describe_options, label, HY_STRING)},
    {0},
};

static bool read_options(hy_run *run, hy_arena *arena, const hy_table *table, hy_options options,
                         describe_options *chosen, const hy_column **color) {
    size_t index = 0;
    HY_TRY(hy_parse_options(run, arena, describe_params, options, chosen) &&
           (!chosen->target || hy_find_column(run, table, chosen->target, &index)) &&
           (!chosen->color || hy_find_column(run, table, chosen->color, &index)));
    *color = chosen->color || chosen->target ? &table->columns.items[index] : NULL;
    return true;
}

bool hy_check_describing(hy_run *run, const hy_table *table, hy_options options) {
    HY_SCRATCH(scratch);
    const hy_column *color;
    return read_options(run, &scratch, table, options, &(describe_options){0}, &color);
}

bool hy_report_description(hy_run *run, hy_description described, hy_options options,
                           hy_report *report) {
    HY_SCRATCH(scratch);
    describe_options chosen = {0};
    const hy_column *color;
    size_t label = SIZE_MAX;
    return report && read_options(run, &scratch, described.table, options, &chosen, &color) &&
           (!chosen.label || hy_find_column(run, described.table, chosen.label, &label)) &&
           report_columns(run, described, chosen.target, color, label, report);
}

hy_status hy_describe(const hy_context *context, const hy_table *table, hy_options options,
                      hy_report **report, hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *report = hy_report_new(&run);
    hy_report_description(&run, hy_description_of(&run, &scratch, table), options, *report);
    return hy_run_end_with_report(&run, report);
}
