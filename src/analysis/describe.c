/* hy_describe: a profile of each column, and what to be wary of. */
#include "analysis/analysis.h"
#include "analysis/distributions.h"
#include "analysis/relations.h"
#include "core/date.h"
#include "core/parallel.h"
#include "core/sort.h"
#include "table/levels.h"

enum { COMMON_LEVELS = 3 };

typedef struct {
    size_t missing, distinct, infinite;
    hy_type type;
    bool identifier;
    double least, median, greatest, mean, deviation; /* of the finite numbers */
    size_t common[COMMON_LEVELS], common_rows[COMMON_LEVELS];
} profile;

static bool profile_numbers(hy_run *run, const hy_column *column, size_t rows, profile *p) {
    HY_SCRATCH(scratch);
    double *values = HY_NEW(run, &scratch, double, rows);
    size_t count = 0;
    HY_TRY(values);
    for (size_t row = 0; row < rows; row++) {
        values[count] = hy_number_at(column, row);
        p->infinite += isinf(values[count]) != 0;
        count += isfinite(values[count]) != 0;
    }
    const hy_ranked *order = hy_rank_new(run, &scratch, values, count);
    if (!order || !count)
        return hy_ok(run);
    p->distinct = order[count - 1].rank + 1;
    p->least = values[order[0].index];
    p->greatest = values[order[count - 1].index];
    p->median = values[order[(count - 1) / 2].index] / 2 + values[order[count / 2].index] / 2;
    /* Centred and scaled, so that neither an offset nor a huge or tiny unit spoils the squares. */
    double scale = p->greatest / 2 - p->least / 2, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] = scale > 0 ? (values[i] / 2 - p->median / 2) / scale : 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - sum / (double)count) * (values[i] - sum / (double)count);
    p->mean = p->median + 2 * sum / (double)count * scale;
    p->deviation = count > 1 ? 2 * sqrt(squares / (double)(count - 1)) * scale : NAN;
    return true;
}

static bool profile_levels(hy_run *run, const hy_column *column, size_t rows, profile *p) {
    HY_SCRATCH(scratch);
    size_t *counts = hy_level_counts(run, &scratch, column, rows);
    HY_TRY(counts);
    for (size_t level = 0; level < column->levels.count; level++)
        p->distinct += counts[level] > 0;
    for (size_t i = 0; i < HY_MIN(p->distinct, COMMON_LEVELS); i++) {
        for (size_t level = 0; level < column->levels.count; level++)
            p->common[i] = counts[level] > counts[p->common[i]] ? level : p->common[i];
        p->common_rows[i] = counts[p->common[i]];
        counts[p->common[i]] = 0;
    }
    return true;
}

typedef struct {
    const hy_table *table;
    profile *profiles;
} profiling;

static bool profile_column(hy_run *run, void *job, size_t j, size_t worker) {
    const profiling *work = job;
    const hy_column *column = &work->table->columns.items[j];
    size_t rows = work->table->rows;
    profile p = {.least = NAN, .median = NAN, .greatest = NAN, .mean = NAN, .deviation = NAN};
    for (size_t row = 0; row < rows; row++)
        p.missing += hy_is_missing(column, row);
    HY_TRY((hy_has_levels(column) ? profile_levels : profile_numbers)(run, column, rows, &p));
    p.type = hy_type_of_values(column, rows);
    p.identifier = p.type != HY_TEXT && hy_is_identifier(run, column, rows, j == 0);
    work->profiles[j] = p;
    return true;
}

/* What is odd about the column, or NULL. */
static const char *suspicion(hy_run *run, hy_pool *pool, const hy_column *column, const profile *p,
                             size_t rows) {
    size_t present = rows - p->missing;
    if (!present)
        return rows ? "has no values" : NULL;
    if (p->infinite)
        return hy_format(run, pool, "has %zu infinite value%s, which no model takes", p->infinite,
                         hy_plural(p->infinite));
    if (p->identifier)
        return "looks like an identifier, so models leave it out";
    if (p->distinct == 1 && rows > 1)
        return p->missing ? "has one value apart from its holes" : "is constant";
    if (2 * p->missing > rows)
        return hy_format(run, pool, "is missing in %zu%% of rows", 100 * p->missing / rows);
    if (p->type == HY_CATEGORY && p->distinct > 20 && present < 3 * p->distinct)
        return hy_format(run, pool,
                         "has %zu levels in %zu rows, so most are too rare to learn from",
                         p->distinct, present);
    return NULL;
}

static void put_profile(hy_run *run, const hy_column *column, const profile *p, json_t *object) {
    hy_put_string(run, object, "name", column->name);
    hy_put_string(run, object, "type", hy_type_names[p->type]);
    hy_put_count(run, object, "missing", p->missing);
    hy_put_count(run, object, "distinct", p->distinct);
    if (p->type == HY_NUMBER) {
        hy_put_number(run, object, "min", p->least);
        hy_put_number(run, object, "median", p->median);
        hy_put_number(run, object, "max", p->greatest);
        hy_put_number(run, object, "mean", p->mean);
        hy_put_number(run, object, "sd", p->deviation);
    } else if (p->type == HY_DATE) {
        hy_put_string(run, object, "min", hy_date_text(p->least).text);
        hy_put_string(run, object, "median", hy_rough_date(p->median, p->greatest - p->least).text);
        hy_put_string(run, object, "max", hy_date_text(p->greatest).text);
    } else if (hy_has_levels(column)) {
        json_t *common = hy_put_object(run, object, "most_common");
        for (size_t i = 0; i < HY_MIN(p->distinct, COMMON_LEVELS); i++)
            hy_put_count(run, common, column->levels.items[p->common[i]], p->common_rows[i]);
    }
}

bool hy_describe_table(hy_run *run, const hy_table *table, const char *target,
                       const hy_column *color, hy_report *report) {
    HY_SCRATCH(scratch);
    size_t width = table->columns.count;
    profiling work = {table, HY_NEW(run, &scratch, profile, width)};
    HY_TRY(hy_ok(run) && hy_parallel(run, "describing", width, profile_column, &work));
    hy_put_count(run, report->data, "rows", table->rows);
    json_t *columns = hy_put_array(run, report->data, "columns");
    json_t *warnings = hy_put_array(run, report->data, "warnings");
    json_t *numbers = hy_view_rows(run, report), *dates = hy_view_rows(run, report),
           *others = hy_view_rows(run, report);
    for (size_t j = 0; j < width; j++) {
        const hy_column *column = &table->columns.items[j];
        json_t *object = hy_put_object(run, columns, NULL);
        put_profile(run, column, &work.profiles[j], object);
        hy_put(run,
               work.profiles[j].type == HY_NUMBER ? numbers
               : work.profiles[j].type == HY_DATE ? dates
                                                  : others,
               NULL, json_incref(object));
        const char *problem = suspicion(run, &scratch, column, &work.profiles[j], table->rows);
        if (problem) {
            json_t *warning = hy_put_object(run, warnings, NULL);
            hy_put_string(run, warning, "column", column->name);
            hy_put_string(run, warning, "problem", problem);
        }
    }
    hy_view_text(run, report, "%s: %zu row%s, %zu column%s.", hy_table_title(table), table->rows,
                 hy_plural(table->rows), width, hy_plural(width));
    if (table->sparse.width)
        hy_view_text(run, report, "It also has %zu sparse columns with %zu stored values.",
                     table->sparse.width, (size_t)table->sparse.starts[table->rows]);
    hy_view_table(run, report, NULL, numbers,
                  "name:column|type|missing|distinct|min|median|max|mean|sd");
    hy_view_significant_digits(run, report);
    hy_view_table(run, report, NULL, dates, "name:column|type|missing|distinct|min|median|max");
    hy_view_table(run, report, NULL, others,
                  "name:column|type|missing|distinct|most_common:most common");
    HY_TRY(hy_describe_relations(run, table, target, report, warnings));
    hy_view_table(run, report, "Worth a look", warnings, "column|problem");
    return hy_ok(run) &&
           hy_view_distributions(run, table, color, json_object_get(report->data, "associations"),
                                 report);
}

typedef struct {
    const char *target, *color;
} describe_options;

static const hy_param describe_params[] = {
    {HY_PARAM(describe_options, target, HY_STRING)},
    {HY_PARAM(describe_options, color, HY_STRING)},
    {0},
};

static bool describe(hy_run *run, const hy_table *table, hy_options options, hy_report *report) {
    HY_SCRATCH(scratch);
    describe_options chosen = {0};
    size_t index = 0;
    HY_TRY(report && hy_parse_options(run, &scratch, describe_params, options, &chosen));
    const char *color = chosen.color ? chosen.color : chosen.target;
    return (!color || hy_find_column(run, table, color, &index)) &&
           hy_describe_table(run, table, chosen.target, color ? &table->columns.items[index] : NULL,
                             report);
}

hy_status hy_describe(const hy_context *context, const hy_table *table, hy_options options,
                      hy_report **report, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    *report = hy_report_new(&run);
    describe(&run, table, options, *report);
    return hy_run_end_with_report(&run, report);
}
