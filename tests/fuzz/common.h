/* What the fuzz targets share. Each aborts on what a sanitizer would not see. */
#ifndef TESTS_FUZZ_COMMON_H
#define TESTS_FUZZ_COMMON_H

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "hyalo/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void insist(bool condition) {
    if (!condition)
        abort();
}

/* One thread and a small memory budget. */
const hy_context *fuzz_context(void);

/* Reads the bytes as a file, and checks the table or the error. NULL if they are refused. */
hy_table *read_bytes(const void *bytes, size_t size, hy_options options, size_t chunk_size);

/* Renders the report, if there is one, and frees it. */
void use_report(hy_report *report);

/* Exports to each target, which may refuse. */
void use_exports(const hy_model *model);

#endif
