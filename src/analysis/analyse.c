/* hy_make_report: the frame of the report, whatever goes into it. */
#include <string.h>

#include "analysis/analysis.h"

void hy_start_section(hy_run *run, hy_analysis *a, const char *title) {
    hy_add_view(run, a->report, "heading", title, NULL);
}

void hy_add_tile(hy_run *run, hy_analysis *a, const char *value, const char *label) {
    HY_SCRATCH(scratch);
    json_t *tile = hy_put_object(run, a->tiles, NULL);
    hy_put_string(run, tile, "value", hy_abridged(run, &scratch, value, 40));
    hy_put_string(run, tile, "label", label);
}

void hy_set_headline(hy_run *run, hy_analysis *a, const char *sentences) {
    hy_put_string(run, a->headline, "text", sentences);
    hy_put_string(run, a->report->data, "headline", sentences);
}

void hy_add_sentence(hy_run *run, json_t *list, const char *format, ...) {
    HY_SCRATCH(scratch);
    hy_text text = hy_text_new(run, &scratch);
    va_list arguments;
    va_start(arguments, format);
    hy_append_formatted(&text, format, arguments);
    va_end(arguments);
    hy_put_string(run, list, NULL, hy_text_string(&text));
}

bool hy_analyse_data(hy_run *run, hy_analysis *a, const hy_problem *problem,
                     const hy_column *target) {
    HY_SCRATCH(scratch);
    const bool *ignored = hy_mark_columns(run, &scratch, a->table, problem->options.ignore);
    hy_table *kept = hy_table_like(run, &scratch, a->table);
    const hy_column *color = target ? target : a->color;
    size_t color_at = SIZE_MAX;
    HY_TRY(ignored && kept);
    kept->sparse = a->table->sparse;
    for (size_t j = 0; j < a->table->columns.count; j++) {
        const hy_column *column = &a->table->columns.items[j];
        color_at = column == color ? kept->columns.count : color_at;
        HY_TRY((ignored[j] && column != color) || HY_PUSH(run, &scratch, kept->columns, *column));
    }
    hy_start_section(run, a, "The data");
    hy_report part = hy_part_of(run, a->report, "describe");
    a->description = part.data;
    return hy_describe_table(run, kept, target ? target->name : NULL,
                             color ? &kept->columns.items[color_at] : NULL, &part);
}

/* A page that is sent on should not show the sender's folders. */
static const char *without_folders(hy_run *run, hy_pool *pool, const char *text, const char *path) {
    const char *name = path ? strrchr(path, '/') : NULL;
    hy_text out = hy_text_new(run, pool);
    for (const char *found; name && (found = strstr(text, path)); text = found + strlen(path)) {
        hy_append_printable(&out,
                            hy_format(run, pool, "%.*s%s", (int)(found - text), text, name + 1));
    }
    hy_append_printable(&out, text);
    return hy_text_string(&out);
}

static void list_notes(hy_run *run, hy_analysis *a, const hy_table *original) {
    HY_SCRATCH(scratch);
    json_t *notes = hy_put_array(run, a->report->data, "notes");
    for (size_t i = 0; i < original->notes.count; i++)
        hy_put_string(run, notes, NULL,
                      without_folders(run, &scratch, original->notes.items[i], original->source));
    for (size_t i = 0; hy_note_at(run, i); i++)
        hy_put_string(run, notes, NULL, without_folders(run, &scratch, hy_note_at(run, i), NULL));
    hy_add_view(run, a->report, "list", "What was inferred along the way", notes);
}

/* Takes `color` out, and says whether there is a target. */
static bool sort_options(hy_run *run, hy_pool *pool, hy_options options, hy_analysis *a,
                         bool *has_target) {
    static const char *const for_any[] = {
        "ignore=", "weight=", "seed=", "step=", "pool=", "scale="};
    HY_VECTOR(const char *) rest = {0};
    const char *stray = NULL;
    *has_target = a->table->target != NULL;
    for (size_t index; options && *options; options++) {
        if (strncmp(*options, "color=", strlen("color=")) == 0) {
            HY_TRY(hy_find_column(run, a->table, *options + strlen("color="), &index));
            a->color = &a->table->columns.items[index];
            continue;
        }
        bool general = false;
        for (size_t i = 0; i < HY_COUNT(for_any); i++)
            general |= strncmp(*options, for_any[i], strlen(for_any[i])) == 0;
        stray = general ? stray : *options;
        *has_target |= strncmp(*options, "target=", strlen("target=")) == 0;
        HY_TRY(HY_PUSH(run, pool, rest, *options));
    }
    HY_REQUIRE(*has_target || !stray, run, HY_BAD_USAGE, "--%.*s has no meaning without --target",
               (int)strcspn(stray, "="), stray);
    HY_TRY(HY_PUSH(run, pool, rest, NULL));
    a->options = rest.items;
    return true;
}

static bool analyse(hy_run *run, const hy_table *original, hy_options options, hy_report *report,
                    hy_table **predictions) {
    HY_SCRATCH(scratch);
    hy_table table = *original;
    hy_analysis a = {&table, .report = report};
    bool has_target;
    table.source = original->source
                       ? without_folders(run, &scratch, original->source, original->source)
                       : NULL;
    HY_TRY(report && sort_options(run, &scratch, options, &a, &has_target));
    HY_REQUIRE(has_target || !predictions, run, HY_BAD_USAGE,
               "--predictions has no meaning without --target");
    report->draws = true;
    a.masthead = hy_add_view(run, report, "title", NULL, NULL);
    a.tiles = hy_put_array(run, a.masthead, "tiles");
    a.headline = hy_add_view(run, report, "text", NULL, NULL);
    hy_add_view(run, report, "list", NULL,
                a.findings = hy_put_array(run, report->data, "findings"));
    json_t *warnings = hy_add_view(run, report, "list", "What to distrust",
                                   a.cautions = hy_put_array(run, report->data, "cautions"));
    a.commands = hy_put_array(run, report->data, "commands");
    hy_add_command(run, &a, "report", HY_WITH_ALL,
                   hy_format(run, &scratch, "%s%s -o report.html", a.color ? " --color " : "",
                             a.color ? hy_shell_word(run, &scratch, a.color->name) : ""));
    HY_TRY(hy_ok(run) && (has_target ? hy_analyse_prediction(run, &a, predictions)
                                     : hy_analyse_structure(run, &a)));

    if (json_array_size(a.cautions))
        hy_put_bool(run, warnings, "warns", true);
    else
        hy_add_sentence(
            run, hy_put_array(run, warnings, "rows"),
            "None of the usual signs showed: %s%smany holes, repeated rows or too few rows.",
            has_target ? "a column that gives the answer away, " : "",
            json_object_get(report->data, "labels") ? "a rare class, " : "");
    hy_start_section(run, &a, "Reproducing it");
    hy_add_view(run, report, "code", NULL, a.commands);
    list_notes(run, &a, original);
    return hy_ok(run);
}

hy_status hy_make_report(const hy_context *context, const hy_table *table, hy_options options,
                         hy_report **report, hy_table **predictions, hy_error *error) {
    hy_call call;
    hy_run run = hy_run_begin(&call, context, error);
    if (predictions)
        *predictions = NULL;
    *report = hy_report_new(&run);
    analyse(&run, table, options, *report, predictions);
    hy_drop_table_if_failed(&run, predictions);
    return hy_run_end_with_report(&run, report);
}
