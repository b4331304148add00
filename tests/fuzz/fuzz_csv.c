/* Delimited text, which must also read alike at any chunk size. */
#include "fuzz/common.h"
#include "table/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const extras[] = {
        "format=auto", "skip=1",      "header_rows=2",  "sep=blanks",   "verbatim=1",
        "date=1",      "number=last", "date_order=dmy", "header=false", "skip_last=1"};
    const char *options[] = {"format=csv", size % 3 ? NULL : extras[size / 3 % HY_COUNT(extras)],
                             NULL};
    hy_table *whole = read_bytes(data, size, options, size + 1),
             *cut = read_bytes(data, size, options, 1 + size % 23 + size / 8);
    insist(!whole == !cut);
    insist(!whole || (whole->rows == cut->rows && whole->columns.count == cut->columns.count));
    hy_table_free(whole);
    hy_table_free(cut);
    return 0;
}
