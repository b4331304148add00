/* Settles each column's type, now that all its values are known. */
#include <string.h>

#include "core/names.h"
#include "io/csv.h"
#include "table/levels.h"

bool hy_csv_is_placeholder(const hy_csv *csv, const char *cell) {
    static const char *placeholders[] = {"-", "--", ".", "None", "none", "na", "missing"};
    return csv->options->usual_na &&
           hy_index_of((hy_strings){placeholders, HY_COUNT(placeholders)}, cell) != HY_NOWHERE;
}

typedef struct {
    size_t numbers, placeholders, words; /* rows of each kind */
    size_t codes;                        /* rows of digits with leading zeros */
    int32_t first_word;                  /* the level of the earliest */
} column_census;

/* Also gives each level's value, or NaN. */
static column_census take_census(const hy_csv *csv, const hy_column *column, const size_t *counts,
                                 double *values) {
    column_census census = {0};
    for (size_t code = 0; code < column->levels.count; code++) {
        const char *level = column->levels.items[code];
        size_t length = strlen(level);
        if (column->declared ? hy_parse_number_or_truth(level, &values[code])
                             : hy_parse_number(level, length, &values[code])) {
            *(hy_has_leading_zero(level, length) ? &census.codes : &census.numbers) += counts[code];
            continue;
        }
        values[code] = NAN;
        if (hy_csv_is_placeholder(csv, level)) {
            census.placeholders += counts[code];
        } else {
            census.first_word = census.words ? census.first_word : (int32_t)code;
            census.words += counts[code];
        }
    }
    return census;
}

static size_t first_row_with(const hy_column *column, int32_t code) {
    size_t row = 0;
    while (column->codes[row] != code)
        row++;
    return row;
}

static bool become_numbers(hy_run *run, hy_table *table, hy_column *column, const double *values,
                           bool verbatim) {
    double *numbers = HY_NEW(run, &table->pool, double, table->rows);
    HY_TRY(numbers);
    for (size_t row = 0; row < table->rows; row++)
        numbers[row] = column->codes[row] < 0 ? NAN : values[column->codes[row]];
    column->type = HY_NUMBER;
    column->numbers = numbers;
    column->stride = 1;
    if (!verbatim) {
        hy_release(&table->pool, column->codes);
        column->codes = NULL;
        column->levels = (hy_strings){0};
    }
    return true;
}

static bool settle_strings(hy_run *run, hy_csv *csv, size_t j) {
    HY_SCRATCH(scratch);
    hy_table *table = csv->table;
    hy_column *column = &table->columns.items[j];
    const size_t *counts = hy_level_counts(run, &scratch, column, table->rows);
    double *values = HY_NEW(run, &scratch, double, column->levels.count);
    HY_TRY(counts && values);
    column->type = HY_CATEGORY; /* what it holds so far, which messages about its cells rely on */
    column_census census = take_census(csv, column, counts, values);
    if (column->declared && census.words)
        return hy_refuse_cell(run, table, column, first_row_with(column, census.first_word),
                              csv->columns[j].complaint);
    if (column->declared ||
        (!census.words && !census.codes && (census.numbers || !census.placeholders))) {
        if (census.placeholders)
            hy_note(run,
                    "%s, column '%.80s': read %zu placeholder%s among numbers as missing "
                    "(--category keeps them)",
                    table->source, column->name, census.placeholders,
                    hy_plural(census.placeholders));
        return become_numbers(run, table, column, values, csv->columns[j].verbatim);
    }
    size_t present = census.numbers + census.placeholders + census.words + census.codes;
    column->type = hy_type_of_values(column, table->rows);
    if (census.words && !census.codes && census.numbers >= 9 * census.words)
        hy_note(run,
                "%s, column '%.80s': '%.80s' is not a number, so the column is read as "
                "categories although %zu of its %zu values are (--na makes a value missing)",
                hy_row_place(run, &scratch, table, first_row_with(column, census.first_word)),
                column->name, column->levels.items[census.first_word], census.numbers, present);
    return true;
}

/* Spreadsheets leave lines of bare separators. They stay, so that output lines up with input. */
static void note_empty_rows(hy_run *run, const hy_table *table) {
    size_t width = table->columns.count, count = 0, first = 0;
    for (size_t row = 0; width > 1 && row < table->rows; row++) {
        size_t j = 0;
        while (j < width && hy_is_missing(&table->columns.items[j], row))
            j++;
        if (j == width && count++ == 0)
            first = row;
    }
    if (count)
        hy_note(run, "%s: kept %zu row%s with no values (the first is on line %zu)", table->source,
                count, hy_plural(count), hy_line_of(table, first));
}

bool hy_csv_settle_types(hy_run *run, hy_csv *csv) {
    hy_table *table = csv->table;
    for (size_t j = 0; j < table->columns.count; j++) {
        hy_column *column = &table->columns.items[j];
        if (hy_has_levels(column))
            continue;
        HY_TRY(!column->codes || (hy_keep_going(run) && settle_strings(run, csv, j)));
        if (!hy_has_levels(column))
            column->type = hy_type_of_values(column, table->rows);
    }
    note_empty_rows(run, table);
    return hy_ok(run);
}
