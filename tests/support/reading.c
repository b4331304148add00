#include "support/reading.h"

#include "io/csv.h"

hy_table *read_in_chunks(const char *text, hy_options options, size_t chunk_size, int threads) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, harness.context, &error);
    run.threads = threads;
    harness.notes[0] = '\0';
    hy_read_options chosen = {0};
    hy_source source = {.name = "test.csv", .descriptor = -1, .bytes = text, .size = strlen(text)};
    hy_csv csv = {&scratch, hy_best_kernels(), source, chunk_size, &chosen};
    hy_table *table = hy_handle_new(&run, sizeof *table);
    if (table && hy_parse_read_options(&run, &scratch, options, &chosen))
        hy_csv_read(&run, &csv, table);
    hy_drop_table_if_failed(&run, &table);
    hy_run_end(&run);
    return table;
}

void check_reading(const char *text, hy_options options, const char *expected, const char *types,
                   const char *file, int line) {
    for (size_t chunk_size = 1; chunk_size <= strlen(text) + 1; chunk_size++) {
        for (int threads = 1; threads <= (chunk_size < 4 ? 2 : 1); threads++) {
            hy_table *table = read_in_chunks(text, options, chunk_size, threads);
            check_status(error.status, types ? HY_OK : HY_BAD_DATA, types ? "" : expected, file,
                         line);
            if (types) {
                _assert_string_equal(table_text(table), expected, file, line);
                _assert_string_equal(table_types(table), types, file, line);
            }
            hy_table_free(table);
        }
    }
}
