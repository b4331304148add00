/* hy_make_report: the frame of the report, whatever goes into it. */
#include <string.h>

#include "analysis/analysis.h"
#include "inspect/cautions.h"
#include "inspect/profile.h"
#include "pipeline/disclosure.h"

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

bool hy_analyse_data(hy_run *run, hy_analysis *a, const hy_problem *problem,
                     const hy_column *target) {
    HY_SCRATCH(scratch);
    bool *ignored = hy_mark_columns(run, &scratch, a->table, problem->options.ignore);
    hy_table *kept = hy_table_like(run, &scratch, a->table);
    const hy_column *color = target ? target : a->color;
    size_t color_at = SIZE_MAX, group = 0;
    HY_TRY(
        ignored && kept &&
        (!problem->options.group || hy_find_column(run, a->table, problem->options.group, &group)));
    if (problem->options.group)
        ignored[group] = true;
    kept->sparse = a->table->sparse;
    for (size_t j = 0; j < a->table->columns.count; j++) {
        const hy_column *column = &a->table->columns.items[j];
        color_at = column == color ? kept->columns.count : color_at;
        HY_TRY((ignored[j] && column != color) || HY_PUSH(run, &scratch, kept->columns, *column));
    }
    hy_report part = hy_part_of(run, hy_section(a, HY_THE_DATA), "describe");
    a->description = part.data;
    return hy_describe_table(run, kept, target ? target->name : NULL,
                             color ? &kept->columns.items[color_at] : NULL, &part);
}

/* A page that is sent on should not show the sender's folders. */
static const char *without_folders(hy_run *run, hy_arena *arena, const char *text,
                                   const char *path) {
    const char *name = path ? strrchr(path, '/') : NULL;
    hy_text out = hy_text_new(run, arena);
    for (const char *found; name && (found = strstr(text, path)); text = found + strlen(path)) {
        hy_append_printable(&out,
                            hy_format(run, arena, "%.*s%s", (int)(found - text), text, name + 1));
    }
    hy_append_printable(&out, text);
    return hy_text_string(&out);
}

/* A note may quote any cell of the file, so the page repeats only those that quote none. */
static void list_notes(hy_run *run, hy_analysis *a, const hy_table *original) {
    HY_SCRATCH(scratch);
    const json_t *described = json_object_get(a->description, "columns");
    hy_strings names = {HY_NEW(run, &scratch, const char *, json_array_size(described)), 0};
    for (; names.items && names.count < json_array_size(described); names.count++)
        names.items[names.count] = hy_json_string(json_array_get(described, names.count), "name");
    json_t *notes = hy_put_array(run, a->report->data, "notes");
    size_t read = original->notes.count, withheld = 0;
    for (size_t i = 0; i < read || hy_note_at(run, i - read); i++) {
        const char *note = without_folders(
            run, &scratch, i < read ? original->notes.items[i] : hy_note_at(run, i - read),
            original->source);
        if (hy_quotes_only_names(note, names))
            hy_put_string(run, notes, NULL, note);
        else
            withheld++;
    }
    if (withheld)
        hy_add_sentence(
            run, notes,
            "left out here: %zu note%s that quote%s the file, which the first command above prints",
            withheld, hy_plural(withheld), withheld == 1 ? "s" : "");
    hy_add_view(run, hy_section(a, HY_COMMANDS), "list", "What was inferred along the way", notes);
}

typedef struct {
    const char *color, *label;
    bool rows;
} page_options;

static const hy_param page_params[] = {
    {HY_PARAM(page_options, color, HY_STRING)},
    {HY_PARAM(page_options, label, HY_STRING)},
    {HY_PARAM(page_options, rows, HY_BOOL), "true"},
    {0},
};

static bool starts_with_any(const char *option, hy_options starts) {
    for (; *starts; starts++)
        if (strncmp(option, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

/* Takes out the options of the page itself, and says whether there is a target. */
static bool sort_options(hy_run *run, hy_arena *arena, hy_options options, hy_analysis *a,
                         bool *has_target) {
    HY_VECTOR(const char *) rest = {0}, own = {0};
    const char *stray = NULL;
    page_options page = {0};
    size_t color = 0;
    *has_target = a->table->target != NULL;
    for (; options && *options; options++) {
        HY_TRY(!starts_with_any(*options, HY_OPTIONS("color=", "rows=", "label=")) ||
               HY_PUSH(run, arena, own, *options));
        if (starts_with_any(*options, HY_OPTIONS("color=", "rows=")))
            continue;
        if (!starts_with_any(*options, HY_OPTIONS("ignore=", "weight=", "seed=", "step=", "pool=",
                                                  "scale=", "label=")))
            stray = *options;
        *has_target |= starts_with_any(*options, HY_OPTIONS("target="));
        HY_TRY(HY_PUSH(run, arena, rest, *options));
    }
    HY_TRY(hy_parse_settings(run, arena, page_params, NULL, (hy_strings){own.items, own.count},
                             &page) &&
           (!page.color || hy_find_column(run, a->table, page.color, &color)));
    HY_REQUIRE(page.rows || !page.label, run, HY_BAD_USAGE,
               "a page with [[rows=false]] has none for [[label]] to name");
    a->color = page.color ? &a->table->columns.items[color] : NULL;
    a->label = page.label;
    a->shows_rows = page.rows;
    HY_REQUIRE(
        *has_target || !stray, run, HY_BAD_USAGE, "%s has no meaning without [[target]]",
        hy_option_phrase(hy_format(run, arena, "%.*s", (int)strcspn(stray, "="), stray)).text);
    HY_TRY(HY_PUSH(run, arena, rest, NULL));
    a->options = rest.items;
    return true;
}

/* The recipient gets each caution without its advice, which goes with the commands. */
static void share_out_cautions(hy_run *run, hy_analysis *a, bool has_target, json_t *warnings) {
    json_t *shown = hy_put_array(run, warnings, "rows"), *advice = hy_view_rows(run, a->report);
    for (size_t i = 0; i < json_array_size(a->cautions); i++) {
        const char *caution = json_string_value(json_array_get(a->cautions, i));
        size_t length = hy_length_without_advice(caution);
        if (length)
            hy_add_sentence(run, shown, "%.*s", (int)length, caution);
        if (caution[length])
            hy_put_string(run, advice, NULL, caution);
    }
    hy_add_view(run, hy_section(a, HY_COMMANDS), "list", "What could be tried", advice);
    if (json_array_size(shown))
        hy_put_bool(run, warnings, "warns", true);
    else
        hy_add_sentence(run, shown,
                        "None of the usual signs showed: %s%smany missing values, repeated rows or "
                        "too few rows.",
                        has_target ? "a column that gives the answer away, " : "",
                        json_object_get(a->report->data, "labels") ? "a rare class, " : "");
}

/* A section with nothing in it has no heading. */
static void join_sections(hy_run *run, hy_analysis *a) {
    static const char *const titles[HY_N_SECTIONS] = {[HY_DRIVERS] = "What drives it",
                                                      [HY_WHAT_IF] = "What if",
                                                      [HY_DECISION] = "Acting on it",
                                                      [HY_TIMELINE] = "Over time",
                                                      [HY_COMPARISON] = "The models compared",
                                                      [HY_SUBGROUPS] = "Subgroups",
                                                      [HY_MISTAKES] = "Its worst mistakes",
                                                      [HY_GROUPS] = "The groups",
                                                      [HY_ROW_MAP] = "A map of the rows",
                                                      [HY_DETAILS] = "Technical details",
                                                      [HY_THE_DATA] = "The data",
                                                      [HY_COMMANDS] = "Reproducing it"};
    for (hy_section_id id = 0; id < HY_N_SECTIONS; id++) {
        hy_report *section = hy_section(a, id);
        json_t *heading = NULL;
        if (!a->shows_rows)
            hy_withhold_rows(run, section);
        for (size_t i = 0; i < json_array_size(section->views); i++) {
            json_t *view = json_array_get(section->views, i);
            if (!hy_view_has_content(view))
                continue;
            if (!heading && (heading = hy_add_view(run, a->report, "heading", titles[id], NULL)))
                hy_put_bool(run, heading, "folded", id >= HY_DETAILS);
            hy_put(run, a->report->views, NULL, json_incref(view));
        }
    }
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
               "[[predictions]] has no meaning without [[target]]");
    report->draws = true;
    a.masthead = hy_add_view(run, report, "title", NULL, NULL);
    a.tiles = hy_put_array(run, a.masthead, "tiles");
    a.headline = hy_add_view(run, report, "text", NULL, NULL);
    a.test = has_target ? hy_add_view(run, report, "text", NULL, NULL) : NULL;
    hy_add_view(run, report, "list", has_target ? "What drives it most" : "What was found",
                a.findings = hy_put_array(run, report->data, "findings"));
    json_t *warnings = hy_add_view(run, report, "list", "What to distrust", NULL);
    a.cautions = hy_put_array(run, report->data, "cautions");
    for (hy_section_id id = 0; id < HY_N_SECTIONS; id++)
        a.sections[id] = (hy_report){report->data, hy_view_rows(run, report), true};
    a.commands = hy_put_array(run, report->data, "commands");
    hy_add_command(run, &a, "report", HY_WITH_ALL,
                   hy_format(run, &scratch, "%s%s%s -o report.html",
                             a.shows_rows ? "" : " --no-rows", a.color ? " --color " : "",
                             a.color ? hy_shell_word(run, &scratch, a.color->name) : ""));
    HY_TRY(hy_ok(run) && (has_target ? hy_analyse_prediction(run, &a, predictions)
                                     : hy_analyse_structure(run, &a)));

    hy_add_view(run, hy_section(&a, HY_COMMANDS), "code", NULL, a.commands);
    share_out_cautions(run, &a, has_target, warnings);
    list_notes(run, &a, original);
    join_sections(run, &a);
    return hy_ok(run) && hy_label_rows(run, original, a.label, NULL, report);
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
