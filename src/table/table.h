/* The typed table. Columns are immutable and may point into another table's memory, so choosing
 * columns copies nothing. A table with no rows serves as a schema. */
#ifndef HY_TABLE_TABLE_H
#define HY_TABLE_TABLE_H

#include <math.h>

#include "core/dictionary.h"
#include "core/number.h"
#include "core/spelling.h"
#include "hyalo/table.h"
#include "table/notation.h"

enum { HY_MAX_ROWS = INT32_MAX };

/* Category codes that name no level. */
enum { HY_MISSING = -1, HY_UNSEEN = -2 };

/* How a step has changed a number: the user's value is offset + scale * this one. A scale of 0
 * stands for no change. */
typedef struct {
    double offset, scale;
    bool is_date; /* the user's value is */
} hy_unit;

typedef struct {
    const char *name;
    hy_type type;
    const double *numbers; /* NaN is missing */
    ptrdiff_t stride;
    const int32_t *codes; /* a number column has these too where its spelling was kept */
    hy_strings levels;
    /* What steps record, so that models can speak of the user's own columns: */
    const char *origin; /* the column that this was made from, or NULL for itself */
    hy_unit unit;
    bool indicator; /* made by a step, and holding only 0 and 1 */
    bool binned;    /* its levels are intervals */
    bool pooled;    /* its last level stands for all that it does not have */
    /* What its source says: */
    bool declared;     /* the user chose the type */
    bool unnamed;      /* the name is ours */
    bool levels_given; /* by its file, so they are never merged */
} hy_column;

/* Sparse features `begin` to `end` - 1 are terms of a text, each named by `prefix` bytes and then
 * itself. */
typedef struct {
    size_t begin, end;
    const char *column;
    size_t prefix;
} hy_word_run;

/* Numbers in compressed rows. Its features are counted after the table's columns. */
typedef struct {
    size_t width;
    hy_strings names; /* none where they are c1, c2... by position */
    const int64_t *starts;
    const int32_t *indices;
    const double *values;
    const char **origins; /* as for a column; NULL if no step set them */
    const double *scales;
    const hy_word_run *runs;
    size_t n_runs;
} hy_sparse;

/* From `row` on, rows lie on consecutive lines of the file, the first on `line`. */
typedef struct {
    size_t row, line;
} hy_line_mark;

struct hy_table {
    hy_arena arena; /* empty in a table that lives in another arena */
    size_t rows;
    HY_VECTOR(hy_column) columns;
    hy_sparse sparse;
    const hy_column *exposure; /* NULL, or set aside by a step: predictions are multiplied by it */
    const char *source;        /* the file's name, or NULL */
    HY_VECTOR(hy_line_mark) lines;
    hy_sameness sameness;      /* of its names and levels with a model's */
    hy_notation *notation;     /* of its file or, in a model's schema, of training; or NULL */
    const char *target;        /* the column that its file's format marks as one, or NULL */
    bool nameless;             /* nothing will read the names of what a step makes of it */
    hy_strings options, notes; /* that it was read with, and that reading it gave */
};

static inline double hy_number_at(const hy_column *column, size_t row) {
    return column->numbers[(ptrdiff_t)row * column->stride];
}

static inline bool hy_has_levels(const hy_column *column) {
    return column->type == HY_CATEGORY || column->type == HY_TEXT;
}

static inline bool hy_holds_dates(const hy_table *table, size_t feature) {
    return feature < table->columns.count && table->columns.items[feature].type == HY_DATE;
}

static inline bool hy_is_missing(const hy_column *column, size_t row) {
    return hy_has_levels(column) ? column->codes[row] == HY_MISSING
                                 : isnan(hy_number_at(column, row));
}

static inline hy_column hy_number_column(const char *name, const double *numbers) {
    return (hy_column){.name = name, .type = HY_NUMBER, .numbers = numbers, .stride = 1};
}

static inline hy_column hy_category_column(const char *name, const int32_t *codes,
                                           hy_strings levels) {
    return (hy_column){.name = name, .type = HY_CATEGORY, .codes = codes, .levels = levels};
}

/* Columns and sparse features together. */
static inline size_t hy_feature_count(const hy_table *table) {
    return table->columns.count + table->sparse.width;
}

const char *hy_feature_name(hy_run *run, hy_arena *arena, const hy_table *table, size_t feature);
const char *hy_feature_origin(hy_run *run, hy_arena *arena, const hy_table *table, size_t feature);
hy_unit hy_feature_unit(const hy_table *table, size_t feature);
const hy_word_run *hy_word_run_of(const hy_table *table, size_t feature); /* or NULL */

/* As in colour=red or age in (18, 65]. */
const char *hy_level_name(hy_run *run, hy_arena *arena, const hy_column *column, const char *level);

bool hy_has_text(const hy_table *table);

/* The features of one block and then those of another. */
bool hy_join_sparse(hy_run *run, hy_arena *arena, size_t rows, hy_sparse first, hy_sparse second,
                    hy_sparse *joined);
double hy_sparse_at(const hy_sparse *sparse, size_t row, size_t feature);

/* Any feature but a column with levels. */
static inline double hy_feature_at(const hy_table *table, size_t row, size_t feature) {
    return feature < table->columns.count
               ? hy_number_at(&table->columns.items[feature], row)
               : hy_sparse_at(&table->sparse, row, feature - table->columns.count);
}

extern const char *const hy_type_names[5];

/* A value of a feature as it is, in the shortest text that reads back, or as a date. */
hy_numeral hy_feature_text(const hy_table *table, size_t feature, double value);
hy_numeral hy_column_text(const hy_column *column, double value);

/* A figure such as a mean of dates, to the day where that is not most of `spread`. */
hy_numeral hy_rough_date(double days, double spread);

static inline hy_sameness hy_name_sameness(const hy_table *table) {
    return table->sameness == HY_ANY_ENDING ? HY_ANY_JOINT : table->sameness;
}

/* For a public call's output, which may itself be NULL: frees it if the run has failed. */
void hy_drop_table_if_failed(const hy_run *run, hy_table **table);

/* A table with no columns yet that lives in `arena` and has the rows and lines of `like`. */
hy_table *hy_table_like(hy_run *run, hy_arena *arena, const hy_table *like);

/* Copies the listed rows. Names and levels stay shared. */
hy_table *hy_take_rows(hy_run *run, hy_arena *arena, const hy_table *table, const uint32_t *rows,
                       size_t count);

/* The features whose role is the one given. Columns are shared, and so is a sparse block taken
 * whole. */
hy_table *hy_take_features(hy_run *run, hy_arena *arena, const hy_table *table,
                           const uint32_t *roles, uint32_t role);

/* Copies the listed rows of one column, with its own copy of the name and levels. NULL lists all
 * rows. */
bool hy_copy_column(hy_run *run, hy_arena *arena, const hy_column *column, const uint32_t *rows,
                    size_t count, hy_column *copy);

/* The names, types and categories' levels alone, sharing nothing with `table`. */
hy_table *hy_schema_of(hy_run *run, hy_arena *arena, const hy_table *table);

hy_strings hy_column_names(hy_run *run, hy_arena *arena, const hy_table *table);

/* Gives each name its column's position as its code, and fails if two columns share one. */
bool hy_index_columns(hy_run *run, hy_arena *arena, const hy_table *table,
                      hy_dictionary *positions);

/* Each name's column, or -1. A spelling that is only the same as a column's gets a note. */
int32_t *hy_locate_columns(hy_run *run, hy_arena *arena, const hy_table *table, hy_strings names);

/* Finds a column as users name one: by name, by position from 1, as #N or as `last`. */
bool hy_find_column(hy_run *run, const hy_table *table, const char *wanted, size_t *index);

/* Whether that could take it as a position. */
bool hy_is_position(const char *wanted);

/* One flag per column, set for those in `wanted`. */
bool *hy_mark_columns(hy_run *run, hy_arena *arena, const hy_table *table, hy_strings wanted);

/* The row's line in its file, or without a file its number from 1. */
size_t hy_line_of(const hy_table *table, size_t row);

/* For messages: the file's name or "the table"; and "FILE, line 7" or "row 6". */
const char *hy_table_title(const hy_table *table);
const char *hy_row_place(hy_run *run, hy_arena *arena, const hy_table *table, size_t row);

/* The cell as it was written where that is known, and "" if it is missing. */
const char *hy_cell_text(hy_run *run, hy_arena *arena, const hy_column *column, size_t row);

/* Fails with HY_BAD_DATA, naming the place, the column and the value before `complaint`. */
bool hy_refuse_cell(hy_run *run, const hy_table *table, const hy_column *column, size_t row,
                    const char *complaint);

/* Fails on the first infinite number. */
bool hy_check_finite(hy_run *run, const hy_table *table);

/* Fails on the first number that is infinite or missing. */
bool hy_check_complete(hy_run *run, const hy_table *table);

/* Whether any number is missing or infinite. */
bool hy_has_missing(hy_run *run, const hy_table *table);

/* Whether the table has a column with levels, or a number that is missing or infinite. */
bool hy_is_mixed(hy_run *run, const hy_table *table);

#endif
