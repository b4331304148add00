/* Finds the separator, the header and each column's name and likely type from the file's start. */
#include <string.h>

#include "core/names.h"
#include "io/csv.h"
#include "table/levels.h"

enum { SAMPLE_BYTES = 64 << 10, SAMPLE_RECORDS = 1000 };

/* The first records, as one separator splits them. */
typedef struct {
    hy_scanner scanner;
    size_t width, records;
    size_t regular; /* the records as wide as the first */
    HY_VECTOR(hy_span) cells;
    size_t first_at, first_line, second_at, second_line;
    hy_scan_result stop;
} sample;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

/* Leaves out the byte-order mark and the line ends after the last row. */
static bool trim_source(hy_run *run, hy_csv *csv) {
    char piece[256];
    if (csv->source.size >= 3) {
        HY_TRY(hy_source_read(run, &csv->source, 0, 3, piece));
        csv->data_begin = memcmp(piece, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    }
    for (size_t kept = 0; !kept && csv->source.size > csv->data_begin;) {
        kept = HY_MIN(sizeof piece, csv->source.size - csv->data_begin);
        HY_TRY(hy_source_read(run, &csv->source, csv->source.size - kept, kept, piece));
        for (; kept && is_line_end(piece[kept - 1]); kept--)
            csv->source.size--;
    }
    return true;
}

static bool rewind_sample(hy_run *run, hy_pool *pool, const hy_csv *csv, size_t end, char separator,
                          hy_scanner *scanner) {
    return hy_scanner_load(run, pool, scanner, &csv->source, csv->data_begin, end) &&
           hy_scanner_start(run, pool, scanner, csv->kernels, separator);
}

static bool take_sample(hy_run *run, hy_pool *pool, const hy_csv *csv, size_t end, char separator,
                        sample *s) {
    enum { MOST_CELLS = 1 << 16 };
    hy_scanner *scanner = &s->scanner;
    HY_TRY(rewind_sample(run, pool, csv, end, separator, scanner));
    while ((s->stop = hy_scan_record(scanner, NULL, 0)) == HY_SCAN_BLANK)
        continue;
    if (s->stop != HY_SCAN_RECORD)
        return true;
    s->width = scanner->n_fields;
    HY_TRY(rewind_sample(run, pool, csv, end, separator, scanner));
    while (s->records < SAMPLE_RECORDS && (s->records < 3 || s->cells.count < MOST_CELLS)) {
        size_t at = scanner->at, line = scanner->lines;
        HY_TRY(HY_RESERVE(run, pool, s->cells, s->width));
        s->stop = hy_scan_record(scanner, s->cells.items + s->cells.count, s->width);
        if (s->stop == HY_SCAN_BLANK)
            continue;
        if (s->stop != HY_SCAN_RECORD)
            break;
        for (size_t j = 0; j < s->width; j++, s->cells.count++)
            s->cells.items[s->cells.count] = hy_trim(scanner->text, s->cells.items[s->cells.count]);
        s->regular += scanner->n_fields >= s->width && !scanner->overflowed;
        if (s->records++ == 0) {
            s->first_at = at;
            s->first_line = line;
            s->second_at = scanner->at;
            s->second_line = scanner->lines;
        }
    }
    return true;
}

static double regularity(const sample *s) {
    return s->width > 1 ? (double)s->regular / (double)s->records : 0;
}

static bool list_separators(hy_run *run, const char *given, const char **separators) {
    /* Among equally regular ones the later wins, being the less likely inside a value. */
    *separators = !given                                                   ? ",;\t"
                  : strcmp(given, "tab") == 0 || strcmp(given, "\\t") == 0 ? "\t"
                                                                           : given;
    HY_REQUIRE(!given || (strlen(*separators) == 1 && !strchr("\"\r\n", **separators)), run,
               HY_BAD_USAGE, "--sep takes one character or `tab`, not '%.80s'", given);
    return true;
}

static bool choose_sample(hy_run *run, hy_pool *pool, hy_csv *csv, sample *best) {
    const char *separators;
    HY_TRY(list_separators(run, csv->options->sep, &separators));
    for (size_t reach = SAMPLE_BYTES, end = 0; !best->records; reach *= 4) {
        if (end == csv->source.size && best->stop != HY_SCAN_OPEN_QUOTE)
            return HY_FAIL(run, HY_BAD_DATA, "%s is empty", csv->source.name);
        if (end == csv->source.size || reach > HY_CSV_LONGEST_RECORD)
            return hy_csv_refuse_quote(run, csv, best->scanner.quote_line + 1);
        HY_TRY(hy_csv_next_line(run, csv, csv->data_begin + reach, &end));
        for (const char *separator = separators; *separator; separator++) {
            sample tried = {0};
            HY_TRY(take_sample(run, pool, csv, end, *separator, &tried));
            if (separator == separators ||
                (tried.width > 1 && regularity(&tried) >= regularity(best)))
                *best = tried;
        }
        if (!best->records && best->stop == HY_SCAN_BAD_QUOTE)
            return hy_csv_refuse_quote(run, csv, best->scanner.quote_line + 1);
    }
    csv->separator = best->scanner.separator;
    return true;
}

static hy_cell_kind kind_at(const hy_csv *csv, const sample *s, size_t record, size_t column) {
    double value;
    hy_span cell = s->cells.items[record * s->width + column];
    return hy_csv_classify(csv, s->scanner.text + cell.begin, cell.end - cell.begin, &value);
}

/* For telling names from values: a postcode is no more a name than any other number is. */
static hy_cell_kind look_of(const hy_csv *csv, const sample *s, size_t record, size_t column) {
    hy_span cell = s->cells.items[record * s->width + column];
    return hy_has_leading_zero(s->scanner.text + cell.begin, cell.end - cell.begin)
               ? HY_CELL_NUMBER
               : kind_at(csv, s, record, column);
}

static bool recurs(const sample *s, size_t column) {
    hy_span first = s->cells.items[column];
    size_t length = first.end - first.begin;
    for (size_t record = 1; length && record < s->records; record++) {
        hy_span cell = s->cells.items[record * s->width + column];
        if (cell.end - cell.begin == length &&
            memcmp(s->scanner.text + cell.begin, s->scanner.text + first.begin, length) == 0)
            return true;
    }
    return false;
}

static bool counts_up(hy_strings names, size_t column) {
    double before, value;
    return column && hy_parse_number(names.items[column], strlen(names.items[column]), &value) &&
           hy_parse_number(names.items[column - 1], strlen(names.items[column - 1]), &before) &&
           value == before + 1 && value == rint(value);
}

/* A header shows as words above numbers, or as words that their columns never repeat. */
static bool looks_like_header(hy_run *run, const hy_csv *csv, const sample *s, hy_strings first) {
    size_t words = 0, numbers = 0, words_above_numbers = 0, repeated = 0, counting = 0;
    for (size_t j = 0; j < s->width; j++) {
        size_t below[3] = {0};
        for (size_t record = 1; record < s->records; record++)
            below[look_of(csv, s, record, j)]++;
        hy_cell_kind kind =
            hy_csv_is_placeholder(csv, first.items[j]) ? HY_CELL_MISSING : look_of(csv, s, 0, j);
        bool again = recurs(s, j), over_numbers = below[HY_CELL_NUMBER] > below[HY_CELL_STRING];
        words += kind == HY_CELL_STRING;
        numbers += kind == HY_CELL_NUMBER;
        words_above_numbers += kind == HY_CELL_STRING && over_numbers && !again;
        repeated += kind != HY_CELL_MISSING && again;
        counting += counts_up(first, j);
    }
    /* Names such as 2019, 2020, 2021, or 0, 1, 2... from a program. A model would know them. */
    if (!csv->hints && counting >= 3 && counting + 1 == numbers && s->records > 2 &&
        repeated < numbers) {
        if (!words_above_numbers)
            hy_note(run,
                    "%s: the numbers on the first line count up, so they are taken as names "
                    "(--no-header reads them as data)",
                    csv->source.name);
        return true;
    }
    if (words_above_numbers)
        return words >= numbers || !repeated;
    return words && !numbers && 2 * repeated < words + (repeated == 0);
}

static bool has_header(hy_run *run, const hy_csv *csv, const sample *s, hy_strings first) {
    HY_SCRATCH(scratch);
    if (csv->options->header != HY_HEADER_AUTO)
        return csv->options->header == HY_HEADER_PRESENT;
    if (csv->hints) {
        hy_dictionary known = {0};
        hy_dictionary_fill(run, &scratch, &known, csv->hints->layout);
        size_t matches = 0;
        for (size_t j = 0; j < first.count; j++)
            matches += hy_dictionary_find(&known, first.items[j], strlen(first.items[j])) >= 0;
        if (matches >= csv->hints->inputs->columns.count || 2 * matches > first.count)
            return true;
        bool all_words = true;
        for (size_t j = 0; j < csv->hints->inputs->columns.count; j++)
            all_words &= hy_has_levels(&csv->hints->inputs->columns.items[j]);
        if (csv->hints->headerless && (all_words || s->records == 1))
            return false;
    }
    return looks_like_header(run, csv, s, first);
}

/* A file without a header that is laid out as the training file was, with or without its target. */
static bool names_from_training(hy_run *run, const hy_csv *csv, hy_strings names) {
    const hy_read_hints *hints = csv->hints;
    if (!hints)
        return false;
    size_t target = hints->target ? hy_index_of(hints->layout, hints->target) : HY_NOWHERE;
    bool lacks_target = target != HY_NOWHERE && names.count + 1 == hints->layout.count;
    if (!lacks_target && names.count != hints->layout.count)
        return false;
    for (size_t j = 0; j < names.count; j++)
        names.items[j] = hints->layout.items[j + (lacks_target && j >= target)];
    if (lacks_target || !hints->headerless)
        hy_note(run, "%s has no header, so its columns are taken in the order of training%s",
                csv->source.name, lacks_target ? ", without the target" : "");
    return true;
}

static bool add_columns(hy_run *run, hy_csv *csv, hy_strings names) {
    HY_SCRATCH(scratch);
    hy_table *table = csv->table;
    hy_dictionary written = {0}, taken = {0};
    size_t *copies = HY_NEW(run, &scratch, size_t, names.count + 1);
    HY_TRY(copies && hy_dictionary_fill(run, &scratch, &written, names));
    for (size_t j = 0; j < names.count; j++) {
        const char *own = names.items[j];
        const char *stem = *own ? own : hy_format(run, &scratch, "c%zu", j + 1), *name = stem;
        size_t *suffix = &copies[hy_dictionary_find(&written, stem, strlen(stem)) + 1];
        while (hy_ok(run) &&
               (hy_dictionary_find(&taken, name, strlen(name)) >= 0 ||
                (name != own && hy_dictionary_find(&written, name, strlen(name)) >= 0)))
            name = hy_format(run, &scratch, "%s_%zu", stem, ++*suffix + 1);
        if (*own && name != own)
            hy_note(run, "%s has more than one column '%.80s'; column %zu is called '%.80s'",
                    csv->source.name, own, j + 1, name);
        hy_column column = {.name = hy_copy_string(run, &table->pool, name), .unnamed = !*own};
        HY_TRY(hy_dictionary_add(run, &scratch, &taken, name, strlen(name)) >= 0);
        HY_TRY(HY_PUSH(run, &table->pool, table->columns, column));
    }
    return hy_ok(run);
}

static void declare(hy_csv *csv, size_t column, hy_type type, const char *complaint) {
    csv->table->columns.items[column].type = type;
    csv->table->columns.items[column].declared = true;
    csv->columns[column].complaint = complaint;
}

static bool apply_hints(hy_run *run, hy_csv *csv) {
    HY_SCRATCH(scratch);
    const hy_read_hints *hints = csv->hints;
    hy_dictionary names = {0};
    HY_TRY(hy_index_columns(run, &scratch, csv->table, &names));
    for (size_t j = 0; j < hints->inputs->columns.count; j++) {
        const hy_column *input = &hints->inputs->columns.items[j];
        int32_t found = hy_dictionary_find(&names, input->name, strlen(input->name));
        if (found >= 0)
            declare(csv, (size_t)found, input->type,
                    "is not a number, and the model learnt from numbers here; correct it, or read "
                    "it as missing with --na");
    }
    int32_t target = hints->target_is_label
                         ? hy_dictionary_find(&names, hints->target, strlen(hints->target))
                         : -1;
    if (target >= 0)
        declare(csv, (size_t)target, HY_CATEGORY, NULL);
    return true;
}

static bool plan_columns(hy_run *run, hy_csv *csv, const sample *s, size_t first_record) {
    HY_SCRATCH(scratch);
    const hy_read_options *options = csv->options;
    const hy_strings declared[] = {[HY_NUMBER] = options->number,
                                   [HY_CATEGORY] = options->category,
                                   [HY_TEXT] = options->text};
    csv->columns = HY_NEW(run, csv->scratch, hy_csv_column, s->width);
    HY_TRY(csv->columns && (!csv->hints || apply_hints(run, csv)));
    for (hy_type type = HY_NUMBER; type <= HY_TEXT; type++) {
        const bool *chosen = hy_mark_columns(run, &scratch, csv->table, declared[type]);
        for (size_t j = 0; chosen && j < s->width; j++)
            if (chosen[j])
                declare(csv, j, type,
                        "is not a number, as --number asks; correct it, or read it as missing with "
                        "--na");
    }
    const bool *verbatim = hy_mark_columns(run, &scratch, csv->table, options->verbatim);
    HY_TRY(hy_ok(run));
    for (size_t j = 0; j < s->width; j++) {
        bool as_strings = verbatim[j] || hy_has_levels(&csv->table->columns.items[j]);
        for (size_t record = first_record; record < HY_MIN(s->records, 20) && !as_strings; record++)
            as_strings = kind_at(csv, s, record, j) == HY_CELL_STRING;
        csv->columns[j].verbatim = verbatim[j];
        csv->columns[j].as_strings = as_strings;
    }
    return true;
}

bool hy_csv_find_layout(hy_run *run, hy_csv *csv) {
    HY_SCRATCH(scratch);
    sample s = {0};
    HY_TRY(trim_source(run, csv));
    HY_REQUIRE(csv->source.size > csv->data_begin, run, HY_BAD_DATA, "%s is empty",
               csv->source.name);
    HY_TRY(choose_sample(run, &scratch, csv, &s));

    hy_strings names = {HY_NEW(run, &scratch, const char *, s.width), s.width};
    HY_TRY(names.items);
    for (size_t j = 0; j < s.width; j++) {
        hy_span cell = s.cells.items[j];
        const char *text = s.scanner.text + cell.begin;
        if (!hy_is_utf8(text, cell.end - cell.begin))
            return hy_csv_refuse_bytes(run, csv, s.first_line + 1);
        names.items[j] = hy_format(run, &scratch, "%.*s", (int)(cell.end - cell.begin), text);
    }
    bool header = has_header(run, csv, &s, names);
    if (!header && !names_from_training(run, csv, names)) {
        for (size_t j = 0; j < s.width; j++)
            names.items[j] = "";
        if (csv->options->header == HY_HEADER_AUTO)
            hy_note(run,
                    "%s seems to have no header, so its columns are called c1 to c%zu "
                    "(--header reads the first line as names)",
                    csv->source.name, s.width);
    }
    csv->data_begin =
        HY_MIN(csv->data_begin + (header ? s.second_at : s.first_at), csv->source.size);
    csv->data_line = 1 + (header ? s.second_line : s.first_line);
    return add_columns(run, csv, names) && plan_columns(run, csv, &s, header);
}
