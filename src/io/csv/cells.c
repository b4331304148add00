/* Parses every chunk into its place in the columns. A column is parsed as numbers until it shows a
 * word, and those that do are read again as strings, so the file is parsed at most twice. */
#include <string.h>

#include "core/names.h"
#include "core/parallel.h"
#include "io/csv/csv.h"

/* Records are converted in batches, a column at a time, which keeps branches predictable. */
enum { BATCH_CELLS = 4096, MIN_ROWS = 8 };

typedef enum { SKIP, NUMBERS, STRINGS } column_pass;

/* One thread's levels for one column. */
typedef struct {
    hy_dictionary strings;
    HY_VECTOR(int32_t) final_codes;
} level_set;

typedef struct {
    hy_scanner scanner;
    hy_span *cells;
    size_t *lines;
    level_set *levels;
    char apart[64]; /* from the next thread's cache line */
} cell_worker;

typedef struct {
    size_t worker, scanned, rows;
    hy_line_tally oddities[HY_ODDITIES];
    size_t long_line, long_fields; /* the first row that is too long */
    size_t garbled_line;           /* the first that is not UTF-8 */
    HY_VECTOR(hy_line_mark) lines; /* with rows counted from the chunk's first */
} chunk_outcome;

typedef struct {
    hy_csv *csv;
    hy_arena *arena;
    size_t width, batch, n_workers;
    column_pass *passes;
    cell_worker *workers;
    chunk_outcome *outcomes;
    atomic_size_t first_bad_chunk;
} parsing;

enum { NOT_YET_CODED = -2 };

static bool parse_numbers(const hy_csv *csv, hy_decimal_mark mark, const char *text,
                          const hy_span *cells, size_t stride, size_t count, double *values) {
    const hy_reading *reading = csv->reading;
    for (size_t i = 0; i < count; i++) {
        if (!reading->missing_numbers.count) {
            i += csv->kernels->parse_short_decimals(text, (const uint32_t *)(cells + i * stride),
                                                    stride, count - i, mark == HY_COMMA ? ',' : '.',
                                                    values + i);
            i += hy_parse_plain_numbers(text, cells + i * stride, stride, count - i,
                                        mark == HY_COMMA, values + i);
        }
        if (i == count)
            break;
        hy_span cell = hy_trim(text, cells[i * stride]);
        HY_TRY(hy_read_plain_cell(reading, text + cell.begin, cell.end - cell.begin, mark,
                                  &values[i]));
    }
    return true;
}

static bool parse_strings(hy_run *run, const parsing *parse, cell_worker *worker, size_t column,
                          size_t count, int32_t *codes, chunk_outcome *outcome) {
    level_set *levels = &worker->levels[column];
    for (size_t i = 0; i < count; i++) {
        hy_span cell = hy_trim(worker->scanner.text, worker->cells[i * parse->width + column]);
        const char *text = worker->scanner.text + cell.begin;
        size_t length = cell.end - cell.begin;
        codes[i] = hy_dictionary_add(run, parse->arena, &levels->strings, text, length);
        HY_TRY(codes[i] >= 0);
        if ((size_t)codes[i] < levels->final_codes.count)
            continue;
        double value;
        bool missing =
            hy_read_plain_cell(parse->csv->reading, text, length, HY_POINT, &value) && isnan(value);
        HY_TRY(
            HY_PUSH(run, parse->arena, levels->final_codes, missing ? HY_MISSING : NOT_YET_CODED));
        if (!hy_is_utf8(text, length) &&
            (!outcome->garbled_line || worker->lines[i] < outcome->garbled_line))
            outcome->garbled_line = worker->lines[i];
    }
    return true;
}

static bool convert_batch(hy_run *run, const parsing *parse, cell_worker *worker, size_t row,
                          size_t count, chunk_outcome *outcome) {
    hy_csv *csv = parse->csv;
    for (size_t j = 0; j < parse->width; j++) {
        const hy_column *column = &csv->reading->table->columns.items[j];
        atomic_bool *as_strings = &csv->reading->plans[j].as_strings;
        if (parse->passes[j] == STRINGS)
            HY_TRY(parse_strings(run, parse, worker, j, count, (int32_t *)column->codes + row,
                                 outcome));
        else if (parse->passes[j] == NUMBERS && !atomic_load(as_strings) &&
                 !parse_numbers(csv, csv->reading->plans[j].mark, worker->scanner.text,
                                worker->cells + j, parse->width, count,
                                (double *)column->numbers + row))
            atomic_store(as_strings, true);
    }
    return true;
}

/* Nearly every row is told from the odd ones by its first cell. */
static hy_oddity oddity_of(const parsing *parse, const hy_scanner *scanner, const hy_span *cells) {
    const hy_csv *csv = parse->csv;
    size_t count = HY_MIN(scanner->n_fields, parse->width);
    if (parse->width == 1 || scanner->overflowed)
        return HY_ODDITIES;
    if (hy_is_filler(scanner->text, cells, count))
        return HY_EMPTY_LINE;
    size_t same = 0;
    for (; same < HY_MIN(count, csv->header.count); same++) {
        hy_span cell = hy_trim(scanner->text, cells[same]);
        const char *name = csv->header.items[same];
        size_t length = cell.end - cell.begin;
        if ((length && *name != scanner->text[cell.begin]) || strlen(name) != length ||
            memcmp(name, scanner->text + cell.begin, length) != 0)
            break;
    }
    return same && same == csv->header.count ? HY_REPEATED_HEADER
           : count < csv->end_column         ? HY_SHORT_ROW
                                             : HY_ODDITIES;
}

/* Two ditto marks, or other lone quotes, in one column make one value of the rows between them. It
 * has as many separators as those rows would, and ends where a value should start. */
static bool holds_rows(const hy_scanner *scanner, hy_span cell, size_t width) {
    const char *text = scanner->text;
    size_t lines = 0, separators = 0;
    for (uint32_t at = cell.begin; at < cell.end; at++) {
        lines += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
        separators += text[at] == scanner->separator;
    }
    HY_TRY(lines);
    char last = text[cell.end - 1];
    return (last == scanner->separator || last == '\n' || last == '\r') &&
           (separators == lines * (width - 1) ||
            (width > 1 && separators >= (lines - 1) * (width - 1) && lines > 2)) &&
           (separators || lines > 1);
}

/* Scans up to a batch of rows into the worker's cells. */
static size_t scan_batch(hy_run *run, const parsing *parse, cell_worker *worker,
                         const hy_csv_chunk *chunk, chunk_outcome *outcome) {
    hy_scanner *scanner = &worker->scanner;
    size_t count = 0, width = parse->width;
    while (count < parse->batch && outcome->scanned < chunk->records) {
        outcome->scanned++;
        hy_span *cells = worker->cells + count * width;
        size_t line = chunk->first_line + scanner->lines, row = outcome->rows + count;
        hy_scan_result result = hy_scan_record(scanner, cells, width);
        if (result > HY_SCAN_BLANK)
            break;
        hy_oddity oddity = oddity_of(parse, scanner, cells);
        if (oddity != HY_ODDITIES)
            hy_tally_line(&outcome->oddities[oddity], line);
        if (oddity < HY_SHORT_ROW)
            continue;
        if (scanner->overflowed) {
            outcome->long_line = line;
            outcome->long_fields = scanner->n_fields;
            break;
        }
        for (size_t j = 0;
             chunk->first_line + scanner->lines > line + 1 && j < HY_MIN(scanner->n_fields, width);
             j++)
            if (holds_rows(scanner, cells[j], width))
                hy_tally_line(&outcome->oddities[HY_ROWS_IN_QUOTES], line);
        if (scanner->n_fields < width)
            memset(cells + scanner->n_fields, 0, (width - scanner->n_fields) * sizeof *cells);
        const hy_line_mark *last = row ? &outcome->lines.items[outcome->lines.count - 1] : NULL;
        if ((!last || last->line + row - last->row != line) &&
            !HY_PUSH(run, parse->arena, outcome->lines, (hy_line_mark){row, line}))
            break;
        worker->lines[count++] = line;
    }
    return count;
}

static bool parse_chunk(hy_run *run, void *job, size_t task, size_t worker_index) {
    parsing *parse = job;
    const hy_csv *csv = parse->csv;
    const hy_csv_chunk *chunk = &csv->chunks.items[task];
    cell_worker *worker = &parse->workers[worker_index];
    chunk_outcome outcome = {.worker = worker_index};
    if (task > atomic_load(&parse->first_bad_chunk))
        return true;
    HY_TRY(hy_scanner_load(run, parse->arena, &worker->scanner, &csv->reading->source, chunk->begin,
                           chunk->end));
    HY_TRY(hy_csv_start_scanner(run, parse->arena, csv, &worker->scanner));
    /* Counting saw further ahead, and found that a quote still open here is just a character. */
    worker->scanner.ends_text = true;
    for (size_t count = parse->batch; count == parse->batch; outcome.rows += count) {
        count = scan_batch(run, parse, worker, chunk, &outcome);
        HY_TRY(convert_batch(run, parse, worker, chunk->first_row + outcome.rows, count, &outcome));
    }
    if (outcome.long_line || outcome.garbled_line)
        atomic_store(&parse->first_bad_chunk, task);
    parse->outcomes[task] = outcome;
    return hy_ok(run);
}

/* Faults are raised in the order of the file, whichever thread met one first. */
static bool raise_first_fault(hy_run *run, const parsing *parse) {
    const hy_csv *csv = parse->csv;
    for (size_t i = 0; i < csv->chunks.count; i++) {
        const chunk_outcome *outcome = &parse->outcomes[i];
        if (outcome->garbled_line || (outcome->long_line && csv->separator == HY_NO_SEPARATOR))
            return hy_refuse_bytes(run, csv->reading,
                                   outcome->garbled_line ? outcome->garbled_line
                                                         : outcome->long_line);
        HY_REQUIRE(!outcome->long_line, run, HY_BAD_DATA,
                   "%s, line %zu: %zu values, but the table has %zu column%s; put quotes round a "
                   "value that holds '%c', or check [[sep]], [[quotes]] and [[skip]] ([[sep=none]] "
                   "reads whole lines)",
                   csv->reading->source.name, outcome->long_line, outcome->long_fields,
                   parse->width, hy_plural(parse->width), csv->separator);
    }
    return true;
}

static void spare_levels(hy_run *run, const parsing *parse, size_t j) {
    hy_reading *reading = parse->csv->reading;
    hy_column_plan *plan = &reading->plans[j];
    hy_na_evidence *evidence = plan->past ? &plan->past->na : &(hy_na_evidence){0};
    for (size_t i = 0; i < parse->n_workers; i++) {
        const level_set *levels = &parse->workers[i].levels[j];
        hy_csv_weigh_na(&levels->strings, levels->final_codes.items, evidence);
    }
    hy_strings spared = hy_csv_spared_words(run, reading, j, *evidence);
    plan->spares_missing_words = spared.count;
    for (size_t i = 0; spared.count && i < parse->n_workers; i++) {
        const level_set *levels = &parse->workers[i].levels[j];
        for (size_t code = 0; code < levels->final_codes.count; code++) {
            const char *text = hy_dictionary_string(&levels->strings, code);
            if (levels->final_codes.items[code] == HY_MISSING && *text &&
                hy_index_of(spared, text) != HY_NOWHERE &&
                hy_index_of(reading->options.na, text) == HY_NOWHERE)
                levels->final_codes.items[code] = NOT_YET_CODED;
        }
    }
}

/* Replaces the threads' own codes by ones in order of first appearance. */
static bool merge_levels(hy_run *run, void *job, size_t j, size_t worker) {
    HY_SCRATCH(scratch);
    const parsing *parse = job;
    const hy_csv *csv = parse->csv;
    hy_column *column = &csv->reading->table->columns.items[j];
    hy_dictionary merged = {0};
    if (parse->passes[j] != STRINGS)
        return true;
    for (size_t i = 0; i < csv->chunks.count; i++) {
        const level_set *levels = &parse->workers[parse->outcomes[i].worker].levels[j];
        int32_t *codes = (int32_t *)column->codes + csv->chunks.items[i].first_row;
        for (size_t row = 0; row < parse->outcomes[i].rows; row++) {
            int32_t *final = &levels->final_codes.items[codes[row]];
            if (*final == NOT_YET_CODED) {
                const char *text = hy_dictionary_string(&levels->strings, (size_t)codes[row]);
                *final = hy_dictionary_add(run, &scratch, &merged, text, strlen(text));
            }
            codes[row] = *final;
        }
        HY_TRY(hy_keep_going(run));
    }
    return hy_dictionary_strings(run, &csv->reading->table->arena, &merged, &column->levels);
}

/* Says what the next pass does with each column, and whether there is anything to do. */
static bool plan_pass(hy_run *run, parsing *parse) {
    hy_table *table = parse->csv->reading->table;
    bool any = false;
    for (size_t j = 0; j < parse->width; j++) {
        hy_column *column = &table->columns.items[j];
        parse->passes[j] = SKIP;
        if (parse->csv->reading->plans[j].as_strings && !column->codes) {
            hy_release(&table->arena, column->numbers);
            column->numbers = NULL;
            column->codes = HY_NEW(run, &table->arena, int32_t, table->rows);
            parse->passes[j] = STRINGS;
        } else if (!column->codes && !column->numbers) {
            column->numbers = hy_allocate_unset(run, &table->arena, table->rows, sizeof(double));
            column->stride = 1;
            parse->passes[j] = NUMBERS;
        }
        any |= parse->passes[j] != SKIP;
    }
    return any && hy_ok(run);
}

/* Closes the gaps that blank lines left, and gathers what the chunks found. */
static bool join_chunks(hy_run *run, const parsing *parse) {
    const hy_csv *csv = parse->csv;
    hy_table *table = csv->reading->table;
    size_t rows = 0;
    hy_line_tally oddities[HY_ODDITIES] = {[HY_EMPTY_LINE] = csv->empty_lines};
    for (size_t i = 0; i < csv->chunks.count; i++) {
        const chunk_outcome *outcome = &parse->outcomes[i];
        size_t from = csv->chunks.items[i].first_row;
        for (size_t j = 0; from != rows && j < parse->width; j++) {
            const hy_column *column = &table->columns.items[j];
            char *cells = column->codes ? (char *)column->codes : (char *)column->numbers;
            size_t size = column->codes ? sizeof(int32_t) : sizeof(double);
            memmove(cells + rows * size, cells + from * size, outcome->rows * size);
        }
        for (size_t k = 0; k < outcome->lines.count; k++) {
            hy_line_mark mark = outcome->lines.items[k];
            HY_TRY(HY_PUSH(run, &table->arena, table->lines,
                           (hy_line_mark){rows + mark.row, mark.line}));
        }
        for (size_t k = 0; k < HY_ODDITIES; k++)
            hy_join_tallies(&oddities[k], &outcome->oddities[k]);
        rows += outcome->rows;
    }
    table->rows = rows;
    hy_csv_note_oddities(run, csv, oddities);
    return hy_ok(run);
}

bool hy_csv_parse_cells(hy_run *run, hy_csv *csv) {
    HY_SCRATCH(scratch);
    size_t width = csv->reading->table->columns.count, n_chunks = csv->chunks.count;
    size_t n_workers = hy_workers(run, n_chunks);
    const hy_csv_chunk *last = n_chunks ? &csv->chunks.items[n_chunks - 1] : &(hy_csv_chunk){0};
    csv->reading->table->rows = last->first_row + last->records;
    HY_TRY(hy_afford(run, (double)width * (double)csv->reading->table->rows * sizeof(double),
                     "the table", NULL));
    parsing parse = {
        .csv = csv,
        .arena = &scratch,
        .width = width,
        .batch = HY_MAX(BATCH_CELLS / width, HY_MIN(MIN_ROWS, csv->reading->table->rows + 1)),
        .n_workers = n_workers,
        .passes = HY_NEW(run, &scratch, column_pass, width),
        .workers = HY_NEW(run, &scratch, cell_worker, n_workers),
        .outcomes = HY_NEW(run, &scratch, chunk_outcome, n_chunks),
        .first_bad_chunk = SIZE_MAX};
    for (size_t i = 0; i < n_workers && hy_ok(run); i++) {
        parse.workers[i].cells = HY_NEW(run, &scratch, hy_span, parse.batch * width);
        parse.workers[i].lines = HY_NEW(run, &scratch, size_t, parse.batch);
        parse.workers[i].levels = HY_NEW(run, &scratch, level_set, width);
    }
    while (hy_ok(run) && plan_pass(run, &parse)) {
        HY_TRY(hy_parallel(run, "reading", n_chunks, parse_chunk, &parse) &&
               raise_first_fault(run, &parse));
        for (size_t j = 0; j < width; j++)
            if (parse.passes[j] == STRINGS)
                spare_levels(run, &parse, j);
        HY_TRY(hy_parallel(run, NULL, width, merge_levels, &parse));
    }
    return hy_ok(run) && join_chunks(run, &parse);
}
