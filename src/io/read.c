#include "io/read.h"

#include <string.h>

#include "core/params.h"
#include "io/csv.h"
#include "table/levels.h"

static const hy_param read_params[] = {
    {HY_PARAM(hy_read_options, header, HY_CHOICE), .words = "auto|true|false"},
    {HY_PARAM(hy_read_options, sep, HY_STRING)},
    {HY_PARAM(hy_read_options, encoding, HY_STRING)},
    {HY_PARAM(hy_read_options, na, HY_LIST)},
    {HY_PARAM(hy_read_options, usual_na, HY_BOOL), "true"},
    {HY_PARAM(hy_read_options, number, HY_LIST)},
    {HY_PARAM(hy_read_options, category, HY_LIST)},
    {HY_PARAM(hy_read_options, text, HY_LIST)},
    {HY_PARAM(hy_read_options, verbatim, HY_LIST)},
    {0},
};

bool hy_parse_read_options(hy_run *run, hy_pool *pool, hy_options options,
                           hy_read_options *chosen) {
    return hy_parse_options(run, pool, read_params, options, chosen);
}

static bool list_missing_values(hy_run *run, hy_csv *csv) {
    static const char *usual[] = {"NA",  "N/A",  "n/a",  "#N/A", "<NA>", "NaN", "nan",
                                  "NAN", "-nan", "null", "NULL", "Null", "?",   "\\N"};
    hy_strings given = csv->options->na;
    HY_TRY(hy_dictionary_fill(run, csv->scratch, &csv->missing_words,
                              (hy_strings){usual, csv->options->usual_na ? HY_COUNT(usual) : 0}));
    HY_TRY(hy_dictionary_fill(run, csv->scratch, &csv->missing_words, given));
    for (size_t i = 0; i < given.count; i++) {
        double value;
        if (hy_parse_number(given.items[i], strlen(given.items[i]), &value))
            HY_TRY(HY_PUSH(run, csv->scratch, csv->missing_numbers, value));
    }
    return true;
}

hy_cell_kind hy_csv_classify(const hy_csv *csv, const char *text, size_t length, double *value) {
    if (length && hy_dictionary_find(&csv->missing_words, text, length) < 0) {
        if (hy_has_leading_zero(text, length) || !hy_parse_number(text, length, value))
            return HY_CELL_STRING;
        bool missing = false;
        for (size_t i = 0; i < csv->missing_numbers.count; i++)
            missing |= *value == csv->missing_numbers.items[i];
        if (!missing)
            return HY_CELL_NUMBER;
    }
    *value = NAN;
    return HY_CELL_MISSING;
}

bool hy_csv_refuse_quote(hy_run *run, const hy_csv *csv, size_t line) {
    return HY_FAIL(run, HY_BAD_DATA,
                   "%s, line %zu: a quote opens a value and is not closed; close it, and write a "
                   "quote inside a quoted value twice",
                   csv->source.name, line);
}

bool hy_csv_refuse_bytes(hy_run *run, const hy_csv *csv, size_t line) {
    return HY_FAIL(
        run, HY_BAD_DATA,
        "%s, line %zu: this is not UTF-8 text, or holds a NUL; name its encoding, as in --encoding "
        "windows-1252 or --encoding utf-16",
        csv->source.name, line);
}

bool hy_csv_read(hy_run *run, hy_csv *csv, hy_table *table) {
    csv->table = table;
    table->source = hy_copy_string(run, &table->pool, csv->source.name);
    return list_missing_values(run, csv) && hy_csv_find_layout(run, csv) &&
           hy_csv_find_chunks(run, csv) && hy_csv_parse_cells(run, csv) &&
           hy_csv_settle_types(run, csv);
}

bool hy_read(hy_run *run, const char *path, hy_options options, const hy_read_hints *hints,
             hy_table **table) {
    HY_SCRATCH(scratch);
    HY_SOURCE(source);
    hy_read_options chosen = {0};
    *table = NULL;
    HY_TRY(hy_parse_read_options(run, &scratch, options, &chosen));
    HY_TRY(hy_source_open(run, &scratch, path, chosen.encoding, &source));
    hy_csv csv = {&scratch, hy_best_kernels(), source, HY_CSV_CHUNK, &chosen, hints};
    if ((*table = hy_handle_new(run, sizeof **table)))
        hy_csv_read(run, &csv, *table);
    hy_drop_table_if_failed(run, table);
    return *table != NULL;
}

hy_status hy_table_read(const hy_context *context, const char *path, hy_options options,
                        hy_table **table, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    hy_read(&run, path, options, NULL, table);
    return hy_run_end(&run);
}
