/* The CSV reader with its chunk size and thread count in the test's hands. */
#ifndef TESTS_SUPPORT_READING_H
#define TESTS_SUPPORT_READING_H

#include "support/harness.h"

/* Reads text as a file called "test.csv". `options` are those of hy_table_read. The harness's notes
 * are those of this read alone. NULL, with `error` set, on failure.
 */
hy_table *read_in_chunks(const char *text, hy_options options, size_t chunk_size, int threads);

/* Each reads at every chunk size, on one thread and on several. `cells` is as table_text gives it,
 * and `types` as table_types does. */
#define assert_reads(text, options, cells, types) \
    check_reading(text, options, cells, types, __FILE__, __LINE__)
#define assert_unreadable(text, options, words) \
    check_reading(text, options, words, NULL, __FILE__, __LINE__)

void check_reading(const char *text, hy_options options, const char *expected, const char *types,
                   const char *file, int line);

#endif
