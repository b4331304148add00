/* Settles each column's type and how its values are read, now that all of them are known. */
#include <string.h>

#include "core/parallel.h"
#include "io/census.h"
#include "table/levels.h"

/* One column of strings on its way to a type. */
typedef struct {
    hy_reading *reading;
    hy_pool *scratch;
    hy_column *column;
    const hy_column_plan *plan;
    const hy_census *census;
    int way; /* the decimal mark or the date order */
} settling;

static size_t first_row_with(const hy_column *column, int32_t code) {
    size_t row = 0;
    while (column->codes[row] != code)
        row++;
    return row;
}

static const char *example(hy_run *run, const settling *s, int32_t code) {
    if (code == HY_IN_ANOTHER_BATCH)
        return "another row";
    return hy_format(run, s->scratch, "'%.80s' on line %zu", s->column->levels.items[code],
                     hy_line_of(s->reading->table, first_row_with(s->column, code)));
}

/* For hy_note_count. */
static const char *about(hy_run *run, const settling *s, const char *start) {
    return hy_format(run, s->scratch, "%s, column '%.80s': %s", s->reading->table->source,
                     s->column->name, start);
}

static bool may_note(hy_run *run, const settling *s) {
    return !s->plan->unused && hy_may_note(run, s->reading);
}

/* Whether a question can be left to the later batches. */
static bool defers(const settling *s) {
    hy_past *past = s->reading->past;
    HY_TRY(past && past->may_doubt && !s->plan->unused);
    return past->doubts = true;
}

/* Always false: it fails the run, unless the column will not be used and can stay as words. */
static bool refuse(hy_run *run, const settling *s, int32_t code, const char *complaint) {
    if (code == HY_IN_ANOTHER_BATCH)
        return !s->plan->unused &&
               HY_FAIL(run, HY_BAD_DATA, "%sa row %s", about(run, s, ""), complaint);
    return !s->plan->unused && hy_refuse_cell(run, s->reading->table, s->column,
                                              first_row_with(s->column, code), complaint);
}

static bool knows_mark(const hy_reading *reading, const hy_census *census, hy_decimal_mark *mark) {
    bool known = hy_file_mark(reading, mark);
    if (reading->options.decimal || !(census->shows[HY_POINT] || census->shows[HY_COMMA]))
        return known;
    *mark = census->shows[HY_POINT] ? HY_POINT : HY_COMMA;
    return census->shows[HY_POINT] != census->shows[HY_COMMA];
}

static bool choose_mark(hy_run *run, settling *s) {
    const int32_t *doubtful = s->census->doubtful;
    hy_decimal_mark mark;
    bool known = knows_mark(s->reading, s->census, &mark);
    s->way = (int)mark;
    if (!known && doubtful[HY_COMMA] >= 0)
        return !defers(s) &&
               refuse(run, s, doubtful[HY_COMMA],
                      "could have a decimal comma or a thousands separator, and the file does not "
                      "settle it; give --decimal comma or --decimal point");
    if (!known && doubtful[HY_POINT] >= 0 &&
        (s->reading->has_semicolons || s->reading->shows[HY_COMMA]) && may_note(run, s))
        hy_note_count(run, about(run, s, ""), 0, NULL,
                      "%s is read with a decimal point (--decimal comma reads thousands)",
                      example(run, s, doubtful[HY_POINT]));
    return true;
}

static bool choose_order(hy_run *run, settling *s) {
    static const char *const names[] = {"day first", "month first", "year first"};
    const hy_census *census = s->census;
    const int32_t *against = census->rules_out;
    int given = s->reading->options.date_order - 1, possible = 0;
    for (int order = HY_DATE_ORDERS; order-- > 0;) {
        if (against[order] >= 0 || (order == HY_YEAR_FIRST && census->year_rarely_first))
            continue;
        s->way = order;
        possible++;
    }
    if (given >= 0) {
        s->way = given;
        return against[given] < 0 ||
               refuse(run, s, against[given],
                      hy_format(run, s->scratch, "is not a date with the %s; check --date-order",
                                names[given]));
    }
    if (!possible)
        return refuse(
            run, s, against[HY_DAY_FIRST],
            hy_format(run, s->scratch,
                      "cannot have the day first, and %s cannot have the month first; correct "
                      "one, give --date-order ymd, or read the column with --category",
                      example(run, s, against[HY_MONTH_FIRST])));
    if (possible > 1 && census->two_dates >= 0)
        return !defers(s) &&
               refuse(
                   run, s, census->two_dates,
                   hy_format(run, s->scratch,
                             "could be more than one date, and the column does not settle it; give "
                             "--date-order dmy%s%s",
                             against[HY_YEAR_FIRST] < 0 ? ", mdy or ymd" : " or mdy",
                             s->plan->from_model ? "" : " (--category reads it as words)"));
    int32_t proof = against[s->way == HY_DAY_FIRST ? HY_MONTH_FIRST : HY_DAY_FIRST];
    if (proof >= 0 && may_note(run, s))
        hy_note_count(run, about(run, s, "dates have the "), 0, NULL,
                      "%s, as %s shows (--date-order changes it)", names[s->way],
                      example(run, s, proof));
    return true;
}

static double value_of(const settling *s, int32_t code) {
    hy_cell cell;
    hy_examine_cell(s->reading, s->column->levels.items[code], s->census->declared, &cell);
    if (!hy_fits(s->census, &cell))
        return NAN;
    if (cell.kind == HY_CELL_DATE)
        return cell.date.days[s->way];
    double value = cell.amount.value[isnan(cell.amount.value[s->way]) ? !s->way : s->way];
    return hy_is_missing_number(s->reading, value) ? NAN : value;
}

static void note_changes(hy_run *run, const settling *s) {
    const hy_census *census = s->census;
    const char *kind = census->kind == HY_CELL_DATE ? "dates" : "numbers";
    if (census->dressed >= 0 && may_note(run, s))
        hy_note_count(run, about(run, s, "read as numbers, so that "), 0, NULL,
                      "%s is %s (--category keeps the words)", example(run, s, census->dressed),
                      hy_exact(value_of(s, census->dressed)).text);
    if (census->short_year >= 0 && may_note(run, s))
        hy_note_count(run, about(run, s, "years of two digits are 1969 to 2068, so that "), 0, NULL,
                      "%s is %s", example(run, s, census->short_year),
                      hy_date_text(value_of(s, census->short_year)).text);
    if (census->gaps && may_note(run, s))
        hy_note_count(run, about(run, s, "read "), census->gaps, "placeholder",
                      " among %s as missing (--category keeps them)", kind);
    hy_text strays = hy_text_new(run, s->scratch);
    for (size_t i = 0; i < HY_MIN(census->distinct_strays, HY_STRAYS_NAMED); i++)
        hy_append_format(&strays, "%s%s", i ? ", " : "", example(run, s, census->stray[i]));
    if (census->strays && may_note(run, s))
        hy_note_count(run, about(run, s, "read "), census->strays, "stray value",
                      " among %s as missing: %s%s (--category keeps them)", kind,
                      hy_text_string(&strays),
                      census->distinct_strays > HY_STRAYS_NAMED ? " and more" : "");
}

enum { LEVELS_AT_ONCE = 4096 };

typedef struct {
    const settling *settled;
    double *values;
} converting;

static bool convert_levels(hy_run *run, void *job, size_t task, size_t worker) {
    const converting *work = job;
    size_t end = HY_MIN((task + 1) * LEVELS_AT_ONCE, work->settled->column->levels.count);
    for (size_t code = task * LEVELS_AT_ONCE; code < end; code++)
        work->values[code] = value_of(work->settled, (int32_t)code);
    return true;
}

static bool become_quantity(hy_run *run, const settling *s) {
    hy_table *table = s->reading->table;
    hy_column *column = s->column;
    converting work = {s, HY_NEW(run, s->scratch, double, column->levels.count)};
    double *numbers = HY_NEW(run, &table->pool, double, table->rows);
    note_changes(run, s);
    HY_TRY(hy_parallel(run, NULL, hy_blocks(column->levels.count, LEVELS_AT_ONCE), convert_levels,
                       &work) &&
           hy_ok(run));
    for (size_t row = 0; row < table->rows; row++)
        numbers[row] = column->codes[row] < 0 ? NAN : work.values[column->codes[row]];
    column->type = s->census->kind == HY_CELL_DATE ? HY_DATE : HY_NUMBER;
    column->numbers = numbers;
    column->stride = 1;
    if (!s->plan->verbatim) {
        hy_release(&table->pool, column->codes);
        hy_release(&table->pool, column->levels.count ? column->levels.items[0] : NULL);
        hy_release(&table->pool, column->levels.items);
        column->codes = NULL;
        column->levels = (hy_strings){0};
    }
    return true;
}

/* The earlier batches took it for numbers or dates. */
static bool revise(hy_run *run, const settling *s, const char *kind) {
    hy_past *past = s->reading->past;
    const char *shown =
        s->census->strays ? example(run, s, s->census->stray[0])
                          : hy_format(run, s->scratch, "digits with a leading zero after line %zu",
                                      hy_line_of(s->reading->table, 0) - 1);
    HY_REQUIRE(past->may_revise, run, HY_BAD_DATA,
               "%sthe earlier rows were read as %ss, but then come values such as %s; --category "
               "reads them all as words, and --na makes a value missing",
               about(run, s, ""), kind, shown);
    hy_note(run, "%sread as categories, for values such as %s (--na makes a value missing)",
            about(run, s, ""), shown);
    s->plan->past->type = HY_CATEGORY;
    return past->misread = true;
}

static void remember_column(const settling *s) {
    const hy_census *census = s->census;
    hy_column_past *past = s->plan->past;
    for (size_t mark = 0; hy_is_quantity(census) && mark < HY_DECIMAL_MARKS; mark++)
        past->shows[mark] |= census->shows[mark];
    for (size_t order = 0; census->kind == HY_CELL_DATE && order < HY_DATE_ORDERS; order++)
        past->rules_out[order] |= census->rules_out[order] >= 0;
    past->year_rarely_first |= census->year_rarely_first;
    past->strays += census->strays;
    if (past->type != HY_EMPTY || s->reading->past->doubts)
        return;
    past->type = hy_has_levels(s->column) ? HY_CATEGORY : s->column->type;
    past->kind = census->fitting ? census->kind : HY_CELL_NUMBER;
    memcpy(past->unit, census->unit, sizeof past->unit);
}

static bool has_fractions(const hy_table *table) {
    bool found = false;
    for (size_t j = 0; j < table->columns.count && !found; j++) {
        const hy_column *column = &table->columns.items[j];
        for (size_t row = 0; column->type == HY_NUMBER && row < table->rows; row++) {
            double value = hy_number_at(column, row);
            found |= fabs(value) < 1e15 && value != (double)(int64_t)value;
        }
    }
    return found;
}

/* A value such as 1.234 is read with a point until some other shows the file to have commas. */
static bool remember_marks(hy_run *run, hy_reading *reading) {
    hy_past *past = reading->past;
    hy_decimal_mark mark;
    bool known = hy_file_mark(reading, &mark);
    if (past->had_fractions && mark == HY_COMMA && !past->shows[HY_COMMA]) {
        HY_REQUIRE(past->may_revise, run, HY_BAD_DATA,
                   "%s has decimal commas after line %zu, and the earlier rows were read with "
                   "points; give --decimal comma or --decimal point",
                   reading->table->source, hy_line_of(reading->table, 0) - 1);
        past->misread = true;
    }
    memcpy(past->shows, reading->shows, sizeof past->shows);
    past->had_fractions = past->had_fractions || (!known && has_fractions(reading->table));
    return true;
}

static bool settle_strings(hy_run *run, settling *s) {
    const hy_census *census = s->census;
    bool dates = census->kind == HY_CELL_DATE;
    const char *kind = dates ? "date" : "number";
    s->column->type = HY_CATEGORY; /* what it holds so far, which messages rely on */
    if (census->declared != HY_EMPTY && census->strays &&
        !(s->plan->from_model && hy_has_few_strays(census)))
        return refuse(
            run, s, census->stray[0],
            hy_format(
                run, s->scratch,
                s->plan->from_model
                    ? "is not a %s, and the model learnt from %ss here; correct it, or read it as "
                      "missing with --na"
                    : "is not a %s, as --%s asks; correct it, or read it as missing with --na",
                kind, kind));
    if (hy_is_quantity(census))
        return (dates ? choose_order : choose_mark)(run, s) ? become_quantity(run, s) : hy_ok(run);
    if (census->earlier_rows && (census->strays || census->codes))
        return revise(run, s, kind);
    if (census->fitting >= 3 * census->strays && census->strays && !census->codes &&
        may_note(run, s))
        hy_note_count(
            run, about(run, s, ""), 0, NULL,
            "%s is not a %s like %zu of the %zu values, so they are all read as categories (--na "
            "makes a value missing)",
            example(run, s, census->stray[0]), kind, census->fitting,
            census->fitting + census->strays + census->gaps);
    return true;
}

typedef struct {
    const hy_reading *reading;
    hy_census *censuses;
} counting;

static bool needs_census(const hy_column *column) {
    return column->codes && !hy_has_levels(column);
}

static bool count_column(hy_run *run, void *job, size_t j, size_t worker) {
    const counting *count = job;
    const hy_column *column = &count->reading->table->columns.items[j];
    return !needs_census(column) ||
           hy_take_census(run, count->reading, column, count->reading->plans[j].past,
                          &count->censuses[j]);
}

/* Columns that were parsed as plain numbers kept no spelling. They are needed again if their mark
 * was assumed wrongly, or if they might settle another column. */
static bool wants_spellings(hy_reading *reading, const hy_census *censuses) {
    const hy_table *table = reading->table;
    hy_decimal_mark mark;
    bool unsettled = false, again = false;
    for (size_t j = 0; j < table->columns.count; j++)
        for (mark = HY_POINT; mark < HY_DECIMAL_MARKS; mark++)
            reading->shows[mark] |= censuses[j].shows[mark] && hy_is_quantity(&censuses[j]);
    for (size_t j = 0; j < table->columns.count; j++)
        unsettled |= needs_census(&table->columns.items[j]) &&
                     censuses[j].doubtful[HY_COMMA] >= 0 && hy_is_quantity(&censuses[j]) &&
                     !knows_mark(reading, &censuses[j], &mark);
    hy_file_mark(reading, &mark);
    for (size_t j = 0; j < table->columns.count; j++) {
        hy_column_plan *plan = &reading->plans[j];
        if (!plan->as_strings && plan->mark_assumed && (unsettled || plan->mark != mark))
            plan->as_strings = again = true;
    }
    return again;
}

bool hy_settle_columns(hy_run *run, hy_reading *reading, bool *again) {
    HY_SCRATCH(scratch);
    hy_table *table = reading->table;
    counting count = {reading, HY_NEW(run, &scratch, hy_census, table->columns.count)};
    HY_TRY(count.censuses && hy_parallel(run, NULL, table->columns.count, count_column, &count));
    if ((*again = wants_spellings(reading, count.censuses)))
        return true;
    for (size_t j = 0; j < table->columns.count; j++) {
        HY_SCRATCH(own);
        hy_column *column = &table->columns.items[j];
        settling s = {reading, &own, column, &reading->plans[j], &count.censuses[j]};
        HY_TRY(hy_keep_going(run) && (!needs_census(column) || settle_strings(run, &s)));
        if (hy_type_of_values(column, table->rows) == HY_CATEGORY && !column->levels_given)
            HY_TRY(hy_merge_spellings(run, reading, column));
        column->type = hy_type_of_values(column, table->rows);
        if (column->type == HY_EMPTY && !column->numbers) {
            static const double missing = NAN;
            *column = (hy_column){column->name, HY_EMPTY, &missing, 0, .unnamed = column->unnamed};
        }
        if (s.plan->past && !s.plan->unused)
            remember_column(&s);
    }
    HY_TRY(!reading->past || remember_marks(run, reading));
    if (reading->shows[HY_COMMA] && !reading->options.decimal)
        hy_note(run, "%s has decimal commas (--decimal settles values such as 1,234)",
                table->source);
    return hy_ok(run);
}
