#include "fuzz/common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const extras[] = {"format=auto", "category=1", "number=last", "date=1"};
    hy_table_free(read_bytes(
        data, size,
        HY_OPTIONS("format=libsvm", size % 2 ? NULL : extras[size / 2 % HY_COUNT(extras)]),
        size + 1));
    return 0;
}
