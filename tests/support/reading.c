#include "support/reading.h"

#include "io/read.h"

hy_table *read_in_chunks(const char *text, hy_options options, size_t chunk_size, int threads) {
    hy_call call;
    hy_run run = hy_run_begin(&call, harness.context, &error);
    run.threads = threads;
    harness.notes[0] = '\0';
    hy_source source = {.name = "test.csv", .descriptor = -1, .bytes = text, .size = strlen(text)};
    hy_table *table;
    hy_read_source(&run, source, options, NULL, chunk_size, &table);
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
