/* The public calls that build a table and look inside it. */
#include <string.h>

#include "core/dictionary.h"
#include "simd/kernels.h"
#include "table/numerals.h"
#include "table/table.h"

hy_status hy_table_new(size_t rows, hy_table **table, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    *table = NULL;
    if (rows > HY_MAX_ROWS)
        hy_set_error(&run, HY_BAD_DATA, "a table holds at most %d rows", HY_MAX_ROWS);
    else if ((*table = hy_handle_new(&run, sizeof **table)))
        (*table)->rows = rows;
    return hy_run_end(&run);
}

void hy_table_free(hy_table *table) {
    hy_handle_free(table);
}

void hy_drop_table_if_failed(const hy_run *run, hy_table **table) {
    if (table && !hy_ok(run)) {
        hy_table_free(*table);
        *table = NULL;
    }
}

static bool check_strings(hy_run *run, const char *kind, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        HY_REQUIRE(strings[i] && hy_is_utf8(strings[i], strlen(strings[i])), run, HY_BAD_DATA,
                   "%s %zu is not UTF-8 text", kind, i + 1);
    return true;
}

/* Names the column at `position`, which is not yet counted, so that a failure changes nothing. */
static bool place_column(hy_run *run, hy_table *table, size_t position, const char *name,
                         hy_column column) {
    HY_TRY(!name || check_strings(run, "column name", &name, 1));
    column.unnamed = !name || !*name;
    column.name = column.unnamed ? hy_format(run, &table->arena, "c%zu", position + 1)
                                 : hy_copy_string(run, &table->arena, name);
    table->columns.items[position] = column;
    return hy_ok(run);
}

/* Writes "c" and the number so that they end at `end`, and returns their start. A wide matrix has
 * too many columns to format and allocate a name for each. */
static const char *spell_position(size_t number, char *end) {
    for (*end = '\0'; number; number /= 10)
        *--end = (char)('0' + number % 10);
    *--end = 'c';
    return end;
}

static bool add_numbers(hy_run *run, hy_table *table, const char *const *names, size_t columns,
                        const double *values, ptrdiff_t row_stride, ptrdiff_t column_stride) {
    static const double unread = 0;
    HY_REQUIRE(values || !table->rows || !columns, run, HY_BAD_USAGE, "the values are NULL");
    enum { NAME_SIZE = 24 };
    char *positions = names ? NULL : hy_allocate_unset(run, &table->arena, columns, NAME_SIZE);
    HY_TRY(hy_ok(run) && HY_RESERVE(run, &table->arena, table->columns, columns));
    for (size_t j = 0; j < columns; j++) {
        hy_column column = {.numbers =
                                table->rows ? values + (ptrdiff_t)j * column_stride : &unread,
                            .stride = row_stride};
        size_t position = table->columns.count + j;
        if (names) {
            HY_TRY(place_column(run, table, position, names[j], column));
            continue;
        }
        column.unnamed = true;
        column.name = spell_position(position + 1, positions + (j + 1) * NAME_SIZE - 1);
        table->columns.items[position] = column;
    }
    table->columns.count += columns;
    return true;
}

hy_status hy_table_add_numbers(hy_table *table, const char *const *names, size_t columns,
                               const double *values, ptrdiff_t row_stride, ptrdiff_t column_stride,
                               hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    add_numbers(&run, table, names, columns, values, row_stride, column_stride);
    return hy_run_end(&run);
}

hy_status hy_table_add_dates(hy_table *table, const char *name, const double *days,
                             ptrdiff_t stride, hy_error *error) {
    hy_status status = hy_table_add_numbers(table, &name, 1, days, stride, 0, error);
    if (status == HY_OK)
        table->columns.items[table->columns.count - 1].type = HY_DATE;
    return status;
}

static bool add_categories(hy_run *run, hy_table *table, const char *name, const int32_t *codes,
                           const char *const *levels, size_t n_levels, bool numerals) {
    HY_SCRATCH(scratch);
    hy_dictionary distinct = {0};
    size_t rows = table->rows;
    HY_REQUIRE((codes || !rows) && (levels || !n_levels), run, HY_BAD_USAGE,
               "the codes or the levels are NULL");
    int32_t *merged = HY_NEW(run, &scratch, int32_t, n_levels);
    int32_t *copy = HY_NEW(run, &table->arena, int32_t, rows);
    HY_TRY(merged && copy && check_strings(run, "level", levels, n_levels));
    for (size_t i = 0; i < n_levels; i++)
        merged[i] = hy_dictionary_add(run, &scratch, &distinct, levels[i], strlen(levels[i]));
    for (size_t row = 0; row < rows; row++) {
        HY_REQUIRE(codes[row] < 0 || (size_t)codes[row] < n_levels, run, HY_BAD_DATA,
                   "row %zu has code %d, and there are %zu levels", row + 1, codes[row], n_levels);
        copy[row] = codes[row] < 0 ? HY_MISSING : merged[codes[row]];
    }
    hy_column column = {.type = HY_CATEGORY, .codes = copy};
    HY_TRY(hy_ok(run) && hy_dictionary_strings(run, &table->arena, &distinct, &column.levels));
    HY_TRY(!numerals || hy_settle_numerals(run, &table->arena, rows, &column));
    HY_TRY(HY_RESERVE(run, &table->arena, table->columns, 1));
    HY_TRY(place_column(run, table, table->columns.count, name, column));
    table->columns.count++;
    return true;
}

hy_status hy_table_add_categories(hy_table *table, const char *name, const int32_t *codes,
                                  const char *const *levels, size_t n_levels, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    add_categories(&run, table, name, codes, levels, n_levels, false);
    return hy_run_end(&run);
}

hy_status hy_table_add_numerals(hy_table *table, const char *name, const int32_t *codes,
                                const char *const *numerals, size_t n_numerals, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    add_categories(&run, table, name, codes, numerals, n_numerals, true);
    return hy_run_end(&run);
}

static bool add_texts(hy_run *run, hy_table *table, const char *name, const char *const *texts) {
    HY_SCRATCH(scratch);
    hy_strings present = {HY_NEW(run, &scratch, const char *, table->rows), 0};
    int32_t *codes = HY_NEW(run, &table->arena, int32_t, table->rows);
    hy_column column = {.type = HY_TEXT, .codes = codes, .declared = true};
    HY_REQUIRE(texts || !table->rows, run, HY_BAD_USAGE, "the texts are NULL");
    HY_TRY(present.items && codes);
    for (size_t row = 0; row < table->rows; row++) {
        codes[row] = texts[row] ? (int32_t)present.count : HY_MISSING;
        present.items[present.count] = texts[row];
        present.count += texts[row] != NULL;
    }
    HY_TRY(check_strings(run, "text", present.items, present.count) &&
           hy_copy_strings(run, &table->arena, present, &column.levels) &&
           HY_RESERVE(run, &table->arena, table->columns, 1) &&
           place_column(run, table, table->columns.count, name, column));
    table->columns.count++;
    return true;
}

hy_status hy_table_add_texts(hy_table *table, const char *name, const char *const *texts,
                             hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    add_texts(&run, table, name, texts);
    return hy_run_end(&run);
}

/* Without a branch for each entry: indices may fall only from one row to the next. */
static bool is_plainly_valid(const hy_sparse *sparse, size_t rows) {
    enum { ROWS_AT_ONCE = 64 };
    const hy_kernels *kernels = hy_best_kernels();
    const int32_t *indices = sparse->indices;
    HY_TRY(indices && sparse->values);
    for (size_t first = 0; first < rows; first += ROWS_AT_ONCE) {
        size_t last = HY_MIN(first + ROWS_AT_ONCE, rows);
        int64_t begin = sparse->starts[first], end = sparse->starts[last];
        uint32_t falls = 0;
        for (int64_t k = begin + 1; k < end; k++)
            falls += indices[k] <= indices[k - 1];
        for (const int64_t *start = sparse->starts + first; start < sparse->starts + last;
             start++) {
            if (start[0] == start[1])
                continue;
            HY_TRY(indices[*start] >= 0 && (size_t)indices[start[1] - 1] < sparse->width);
            falls -= *start > begin && indices[*start] <= indices[*start - 1];
        }
        HY_TRY(!falls && isfinite(kernels->dot(sparse->values + begin, sparse->values + begin,
                                               (size_t)(end - begin))));
    }
    return true;
}

static bool add_sparse(hy_run *run, hy_table *table, const char *const *names, hy_sparse sparse) {
    HY_REQUIRE(!table->sparse.width, run, HY_BAD_USAGE, "the table has a sparse block already");
    HY_REQUIRE(sparse.width <= INT32_MAX, run, HY_BAD_DATA,
               "a sparse block holds at most %d columns", INT32_MAX);
    HY_REQUIRE(sparse.starts, run, HY_BAD_USAGE, "the sparse row starts are NULL");
    HY_REQUIRE(sparse.starts[0] == 0, run, HY_BAD_DATA, "sparse row starts must ascend from 0");
    for (size_t row = 0; row < table->rows; row++)
        HY_REQUIRE(sparse.starts[row] <= sparse.starts[row + 1], run, HY_BAD_DATA,
                   "row %zu: sparse row starts must ascend from 0", row + 1);
    for (size_t row = is_plainly_valid(&sparse, table->rows) ? table->rows : 0; row < table->rows;
         row++) {
        int32_t previous = -1;
        for (int64_t k = sparse.starts[row]; k < sparse.starts[row + 1]; k++) {
            HY_REQUIRE(sparse.indices && sparse.values, run, HY_BAD_USAGE,
                       "the sparse indices or values are NULL");
            HY_REQUIRE(sparse.indices[k] > previous && (size_t)sparse.indices[k] < sparse.width,
                       run, HY_BAD_DATA, "row %zu: sparse indices must ascend and stay below %zu",
                       row + 1, sparse.width);
            previous = sparse.indices[k];
            HY_REQUIRE(isfinite(sparse.values[k]), run, HY_BAD_DATA,
                       "row %zu, column %d: a sparse block cannot hold NaN or inf", row + 1,
                       previous + 1);
        }
    }
    if (names) {
        hy_strings given = {(const char **)names, sparse.width};
        HY_TRY(check_strings(run, "column name", names, sparse.width));
        HY_TRY(hy_copy_strings(run, &table->arena, given, &sparse.names));
    }
    table->sparse = sparse;
    return true;
}

hy_status hy_table_add_sparse(hy_table *table, const char *const *names, size_t columns,
                              const int64_t *starts, const int32_t *indices, const double *values,
                              hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    add_sparse(&run, table, names,
               (hy_sparse){.width = columns,
                           .names = {0},
                           .starts = starts,
                           .indices = indices,
                           .values = values});
    return hy_run_end(&run);
}

static const hy_column *column_at(const hy_table *table, size_t index) {
    static const hy_column absent = {.type = HY_EMPTY};
    return index < table->columns.count ? &table->columns.items[index] : &absent;
}

size_t hy_table_rows(const hy_table *table) {
    return table->rows;
}

size_t hy_table_columns(const hy_table *table) {
    return table->columns.count;
}

const char *hy_table_name(const hy_table *table, size_t column) {
    return column_at(table, column)->name;
}

hy_type hy_table_type(const hy_table *table, size_t column) {
    return column_at(table, column)->type;
}

const double *hy_table_numbers(const hy_table *table, size_t column, ptrdiff_t *stride) {
    *stride = column_at(table, column)->stride;
    return column_at(table, column)->numbers;
}

const int32_t *hy_table_codes(const hy_table *table, size_t column) {
    return column_at(table, column)->codes;
}

const char *const *hy_table_levels(const hy_table *table, size_t column, size_t *count) {
    *count = column_at(table, column)->levels.count;
    return column_at(table, column)->levels.items;
}

size_t hy_table_sparse(const hy_table *table, const int64_t **starts, const int32_t **indices,
                       const double **values, const char *const **names) {
    *starts = table->sparse.starts;
    *indices = table->sparse.indices;
    *values = table->sparse.values;
    *names = table->sparse.names.count ? table->sparse.names.items : NULL;
    return table->sparse.width;
}
