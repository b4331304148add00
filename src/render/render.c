/* hy_report_render and hy_report_save. */
#include "core/names.h"
#include "io/output.h"
#include "render/present.h"

static bool render(const hy_report *report, const char *format, hy_text *out) {
    enum { JSON, TEXT, SVG, HTML };
    static const char *formats[] = {"json", "text", "svg", "html"};
    size_t chosen;
    HY_TRY(
        hy_look_up(out->run, "format", (hy_strings){formats, HY_COUNT(formats)}, format, &chosen));
    if (chosen == JSON) {
        /* Escaping all but ASCII keeps every control character away from a terminal. */
        HY_TRY(hy_append_json(out, report->data, JSON_INDENT(2) | JSON_ENSURE_ASCII));
        hy_append(out, "\n");
    } else if (chosen != TEXT) {
        (chosen == SVG ? hy_present_sheet : hy_present_page)(report->views, out);
    }
    for (size_t i = 0; chosen == TEXT && i < json_array_size(report->views); i++) {
        const json_t *view = json_array_get(report->views, i);
        if (!hy_view_has_content(view) || hy_view_is(view, "figure") || hy_view_is(view, "what_if"))
            continue;
        hy_append(out, out->bytes.count ? "\n" : "");
        hy_present_text(view, out);
    }
    return hy_ok(out->run);
}

hy_status hy_report_render(const hy_report *report, const char *format, char **text,
                           hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    hy_text out = hy_text_new(&run, &scratch);
    *text = NULL;
    if (render(report, format, &out))
        hy_text_hand_out(&out, text);
    return hy_run_end(&run);
}

hy_status hy_report_save(const hy_report *report, const char *format, const char *path,
                         hy_error *error) {
    HY_SCRATCH(scratch);
    hy_call call;
    hy_run run = hy_run_begin(&call, NULL, error);
    hy_text out = hy_text_new(&run, &scratch);
    if (render(report, format, &out))
        hy_write_whole(&run, path, hy_text_string(&out), out.bytes.count);
    return hy_run_end(&run);
}
