/* hy_report_render. */
#include <string.h>

#include "core/names.h"
#include "present/present.h"

static bool has_something_to_show(const json_t *view) {
    const char *kind = hy_json_string(view, "kind");
    return strcmp(kind, "text") == 0 ||
           (strcmp(kind, "storage") != 0 && json_array_size(json_object_get(view, "rows")));
}

static bool render(hy_run *run, const hy_report *report, const char *format, char **result) {
    enum { JSON, TEXT };
    static const char *formats[] = {"json", "text"};
    HY_SCRATCH(scratch);
    hy_text out = hy_text_new(run, &scratch);
    size_t chosen;
    HY_TRY(hy_look_up(run, "format", (hy_strings){formats, HY_COUNT(formats)}, format, &chosen));
    if (chosen == JSON) {
        /* Escaping all but ASCII keeps every control character away from a terminal. */
        HY_TRY(hy_append_json(&out, report->data, JSON_INDENT(2) | JSON_ENSURE_ASCII));
        hy_append(&out, "\n");
    }
    for (size_t i = 0; chosen != JSON && i < json_array_size(report->views); i++) {
        const json_t *view = json_array_get(report->views, i);
        if (!has_something_to_show(view))
            continue;
        hy_append(&out, out.bytes.count ? "\n" : "");
        hy_present_text(view, &out);
    }
    return hy_text_hand_out(&out, result);
}

hy_status hy_report_render(const hy_report *report, const char *format, char **text,
                           hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    *text = NULL;
    render(&run, report, format, text);
    return hy_run_end(&run);
}
