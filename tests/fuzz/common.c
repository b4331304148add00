#include "fuzz/common.h"

#include "io/read.h"
#include "support/drawing.h"

const hy_context *fuzz_context(void) {
    static hy_context *context;
    insist(context || hy_context_new(HY_OPTIONS("threads=1", "max_memory=64M", "figures=true"),
                                     &context, NULL) == HY_OK);
    return context;
}

void use_report(hy_report *report) {
    char *text = NULL;
    insist(!report || hy_report_render(report, "text", &text, NULL) == HY_OK);
    insist(!report || !drawing_fault(report));
    hy_text_free(text);
    hy_report_free(report);
}

void use_exports(const hy_model *model) {
    hy_options targets[] = {HY_OPTIONS("to=c"),
                            HY_OPTIONS("to=sql", "table=t"),
                            HY_OPTIONS("to=sql", "table=t", "dialect=postgres"),
                            HY_OPTIONS("to=sql", "table=t", "reasons=2"),
                            HY_OPTIONS("to=dot"),
                            HY_OPTIONS("to=onnx"),
                            HY_OPTIONS("to=onnx", "proba=true", "reasons=2"),
                            HY_OPTIONS("to=c", "interval=0.5", "reasons=2")};
    for (size_t i = 0; i < HY_COUNT(targets); i++) {
        char *text;
        size_t size;
        insist((hy_export_bytes(fuzz_context(), model, targets[i], &text, &size, NULL) == HY_OK) ==
               (text != NULL));
        hy_text_free(text);
    }
}

static void check_column(const hy_column *column, size_t rows) {
    insist(*column->name && hy_is_utf8(column->name, strlen(column->name)));
    insist(hy_has_levels(column) ? column->codes != NULL : column->numbers || !rows);
    for (size_t code = 0; code < column->levels.count; code++)
        insist(hy_is_utf8(column->levels.items[code], strlen(column->levels.items[code])));
    for (size_t row = 0; column->codes && row < rows; row++)
        insist(column->codes[row] >= HY_MISSING &&
               column->codes[row] < (int32_t)column->levels.count);
}

hy_table *read_bytes(const void *bytes, size_t size, hy_options options, size_t chunk_size) {
    enum { MAX_COLUMNS_DESCRIBED = 20 };
    hy_call call;
    hy_error error;
    hy_table *table;
    hy_run run = hy_run_begin(&call, fuzz_context(), &error);
    hy_read_source(&run, (hy_source){"input", -1, 0, bytes, size}, options, NULL, chunk_size,
                   &table);
    hy_status status = hy_run_end(&run);
    insist(table ? status == HY_OK : status != HY_OK && status != HY_NO_MEMORY && *error.message);
    for (size_t j = 0; table && j < table->columns.count; j++)
        check_column(&table->columns.items[j], table->rows);
    hy_report *report = NULL;
    if (table && table->columns.count <= MAX_COLUMNS_DESCRIBED)
        hy_describe(fuzz_context(), table, NULL, &report, NULL);
    use_report(report);
    return table;
}
