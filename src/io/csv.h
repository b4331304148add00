/* The CSV and TSV reader. It works in four stages, a file each:
 *   csv_layout   looks at the start for the separator, the header and likely types;
 *   csv_chunks   cuts the rest into chunks of whole records and counts their rows, in parallel;
 *   csv_cells    parses each chunk straight into its place in the columns, in parallel;
 *   csv_types    settles each column's type from all its values.
 * Only a chunk per thread is ever in memory beside the table. */
#ifndef HY_IO_CSV_H
#define HY_IO_CSV_H

#include "core/dictionary.h"
#include "io/csv_scan.h"
#include "io/read.h"

enum { HY_CSV_CHUNK = 256 << 10, HY_CSV_LONGEST_RECORD = 128 << 20 };

typedef struct {
    size_t begin, end; /* in the source */
    size_t first_line, first_row;
    size_t lines, records; /* blank lines count as records until the cells are parsed */
} hy_csv_chunk;

typedef struct {
    atomic_bool as_strings; /* not plain numbers, or wanted as written */
    bool verbatim;
    const char *complaint; /* about a word in a column that was declared to hold numbers */
} hy_csv_column;

typedef struct {
    hy_pool *scratch;
    const hy_kernels *kernels;
    hy_source source;
    size_t chunk_size;
    const hy_read_options *options;
    const hy_read_hints *hints; /* or NULL */

    hy_dictionary missing_words;
    HY_VECTOR(double) missing_numbers;

    char separator;
    size_t data_begin, data_line; /* where the first row is */
    hy_csv_column *columns;
    HY_VECTOR(hy_csv_chunk) chunks;
    hy_table *table;
} hy_csv;

/* Fills `table` from csv->source, given the fields above `missing_words`. */
bool hy_csv_read(hy_run *run, hy_csv *csv, hy_table *table);

bool hy_csv_find_layout(hy_run *run, hy_csv *csv);
bool hy_csv_find_chunks(hy_run *run, hy_csv *csv);
bool hy_csv_parse_cells(hy_run *run, hy_csv *csv);
bool hy_csv_settle_types(hy_run *run, hy_csv *csv);

/* The start of the first line that begins after `offset`, or the source's end. */
bool hy_csv_next_line(hy_run *run, const hy_csv *csv, size_t offset, size_t *start);

bool hy_csv_refuse_quote(hy_run *run, const hy_csv *csv, size_t line);
bool hy_csv_refuse_bytes(hy_run *run, const hy_csv *csv, size_t line);

typedef enum { HY_CELL_MISSING, HY_CELL_NUMBER, HY_CELL_STRING } hy_cell_kind;

/* What a trimmed cell holds. Unless it is a string, `value` is set. */
hy_cell_kind hy_csv_classify(const hy_csv *csv, const char *text, size_t length, double *value);

/* A word such as - or None: missing among numbers, and a level like any other among words. */
bool hy_csv_is_placeholder(const hy_csv *csv, const char *cell);

#endif
