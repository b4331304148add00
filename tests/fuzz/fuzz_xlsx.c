/* The input is a workbook's XML, with ~ between the parts, so that checksums do not hide it. The
 * zip round it is also tried with one byte changed. */
#include "fuzz/common.h"
#include "support/zip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, NULL);
    hy_text input = hy_text_new(&run, &scratch), zip = hy_text_new(&run, &scratch);
    hy_append_bytes(&input, (const char *)data, size);
    char *rest = (char *)hy_text_string(&input);
    workbook_parts parts = {0};
    parts.sheet = strsep(&rest, "~");
    parts.strings = strsep(&rest, "~");
    parts.styles = strsep(&rest, "~");
    parts.book = rest;
    append_workbook(&zip, parts);
    hy_table_free(read_bytes(zip.bytes.items, zip.bytes.count, NULL, 1 << 16));
    if (size > 2) {
        ((uint8_t *)
             zip.bytes.items)[(size_t)(data[size - 1] << 8 | data[size - 2]) % zip.bytes.count] ^=
            data[size - 3];
        hy_table_free(read_bytes(zip.bytes.items, zip.bytes.count, NULL, 1 << 16));
    }
    hy_run_end(&run);
    return 0;
}
