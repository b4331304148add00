/* hy_export. */
#include "export/export.h"

#include <string.h>

#include "io/output.h"

#define OPTION(field, kind) HY_PARAM(hy_export_options, field, kind)

static const hy_param export_params[] = {
    {OPTION(to, HY_CHOICE), .words = "none|c|sql|dot|onnx"},
    {OPTION(dialect, HY_CHOICE), .words = "sqlite|postgres"},
    {OPTION(table, HY_STRING)},
    {OPTION(schema, HY_STRING)},
    {OPTION(name, HY_STRING)},
    {OPTION(keep, HY_LIST)},
    {.name = "proba", .offset = offsetof(hy_export_options, wanted.proba), .type = HY_BOOL},
    {.name = "interval",
     .offset = offsetof(hy_export_options, wanted.interval),
     .type = HY_REAL,
     .min = 0.01,
     .max = 0.999},
    {.name = "reasons",
     .offset = offsetof(hy_export_options, wanted.reasons),
     .type = HY_INTEGER,
     .min = 1,
     .max = HY_MAX_REASONS},
    {0},
};

static bool export(const hy_model *model, hy_options options, bool binary, hy_text *out) {
    static bool (*const writers[])(const hy_model *, const hy_export_options *, hy_text *) = {
        [HY_TO_C] = hy_print_c, [HY_TO_SQL] = hy_print_sql, [HY_TO_ONNX] = hy_write_onnx};
    HY_SCRATCH(scratch);
    hy_export_options chosen = {0};
    HY_TRY(hy_parse_options(out->run, &scratch, export_params, options, &chosen));
    HY_REQUIRE(chosen.to, out->run, HY_BAD_USAGE,
               "say what to export to, with [[to=c]], sql, onnx or dot");
    HY_REQUIRE(binary || chosen.to != HY_TO_ONNX, out->run, HY_BAD_USAGE,
               "ONNX is not text, so it comes from hy_export_bytes");
    HY_REQUIRE(
        chosen.to != HY_TO_DOT ||
            !(chosen.wanted.proba || chosen.wanted.interval > 0 || chosen.wanted.reasons),
        out->run, HY_BAD_USAGE,
        "[[proba=true]], [[interval]] and [[reasons]] are not for [[to=dot]], which draws a tree");
    HY_REQUIRE(chosen.to == HY_TO_SQL ||
                   !(chosen.table || chosen.schema || chosen.keep.count || chosen.dialect),
               out->run, HY_BAD_USAGE,
               "[[table]], [[schema]], [[dialect]] and [[keep]] are for [[to=sql]]");
    HY_REQUIRE(chosen.to == HY_TO_C || !chosen.name, out->run, HY_BAD_USAGE,
               "[[name]] is for [[to=c]]");
    chosen.name = chosen.name ? chosen.name : "model";
    HY_TRY(chosen.to == HY_TO_DOT ? hy_print_dot(model, out)
                                  : writers[chosen.to](model, &chosen, out));
    const hy_fitted *last = hy_final_stage(model);
    size_t rows = last->method->rows_held ? last->method->rows_held(last) : 0;
    if (rows)
        hy_note(out->run, "the exported code holds %zu training row%s", rows, hy_plural(rows));
    return hy_ok(out->run);
}

static hy_status export_to_caller(const hy_context *context, const hy_model *model,
                                  hy_options options, char **bytes, size_t *size, hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    hy_text out = hy_text_new(&run, &scratch);
    *bytes = NULL;
    bool done = export(model, options, size != NULL, &out) && hy_text_hand_out(&out, bytes);
    if (size)
        *size = done ? out.bytes.count : 0;
    return hy_run_end(&run);
}

hy_status hy_export(const hy_context *context, const hy_model *model, hy_options options,
                    char **text, hy_error *error) {
    return export_to_caller(context, model, options, text, NULL, error);
}

hy_status hy_export_bytes(const hy_context *context, const hy_model *model, hy_options options,
                          char **bytes, size_t *size, hy_error *error) {
    return export_to_caller(context, model, options, bytes, size, error);
}

hy_status hy_bytes_save(const char *bytes, size_t size, const char *path, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    hy_write_whole(&run, path, bytes, size);
    return hy_run_end(&run);
}

hy_status hy_text_save(const char *text, const char *path, hy_error *error) {
    return hy_bytes_save(text, strlen(text), path, error);
}
