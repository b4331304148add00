/* The report on a table without a target: its clusters, principal components and Isomap. */
#include "analysis/analysis.h"
#include "api/learning.h"
#include "inspect/cautions.h"
#include "inspect/row_map.h"
#include "methods/methods.h"

/* Past this many rows, the pictures would be no better for the time that all of them take. */
enum { MAX_ROWS = 5000, MAX_COMPONENTS = 8, MAX_DIMENSIONS = 5 };

/* A fall in residual variance that is worth another dimension. */
#define WORTHWHILE 0.02

typedef struct {
    hy_analysis *a;
    hy_problem problem;
    hy_colouring colouring;
    const char
        *scaling; /* the flag that standardises for a named embedding as the page does, or "" */
} exploring;

static double number_in(const json_t *object, const char *key) {
    return hy_json_number(json_object_get(object, key));
}

static bool fit_and_report(hy_run *run, exploring *e, const char *spec_text, hy_model *model,
                           hy_report *part) {
    HY_SCRATCH(scratch);
    hy_spec spec;
    return hy_parse_spec(run, &scratch, spec_text, NULL, &spec) &&
           hy_fit_problem(run, &e->problem, &spec, NULL, model) &&
           (spec.method->clusterer
                ? hy_report_clusters(run, &e->problem, model, part)
                : hy_report_embedding(run, &e->problem, model, &e->colouring, part));
}

/* Its sentences and all but `kept_tables` of its tables are technical, so they go with the details.
 */
static void share_out_views(hy_run *run, hy_analysis *a, const json_t *views, hy_section_id id,
                            size_t kept_tables) {
    for (size_t i = 0, tables = 0; i < json_array_size(views); i++) {
        json_t *view = json_array_get(views, i);
        bool shown =
            hy_view_is(view, "figure") ||
            ((hy_view_is(view, "table") || hy_view_is(view, "matrix")) && tables++ < kept_tables);
        hy_put(run, hy_section(a, shown ? id : HY_DETAILS)->views, NULL, json_incref(view));
    }
}

/* Shows one method in a section. Gives its summary, or NULL having said why there is none. */
static const json_t *explore(hy_run *run, exploring *e, hy_section_id id, const char *verb,
                             const char *key, const char *spec, hy_model *model) {
    HY_SCRATCH(scratch);
    hy_report *report = e->a->report;
    hy_attempt attempt;
    hy_report part = {hy_put_object(run, report->data, key), hy_view_rows(run, report), true};
    fit_and_report(hy_attempt_begin(&attempt, run), e, spec, model, &part);
    if (hy_attempt_end(&attempt)) {
        hy_add_command(run, e->a, verb, HY_WITH_ALL,
                       hy_format(run, &scratch, "%s --plot %s.svg -o %s.csv",
                                 hy_final_stage(model)->method->clusterer
                                     ? ""
                                     : hy_format(run, &scratch, "%s --model %s", e->scaling, spec),
                                 key, key));
        share_out_views(run, e->a, part.views, id, id == HY_GROUPS ? 2 : 0);
        return part.data;
    }
    hy_put_string(run, report->data, key, NULL);
    hy_view_text(run, hy_section(e->a, HY_DETAILS), "%s could not be done: %s.", spec,
                 attempt.error.message);
    return NULL;
}

/* About what the best cut of evenly scattered points scores, which in few dimensions is a lot. */
static double silhouette_by_chance(size_t columns) {
    return 0.63 * pow((double)columns, -0.7);
}

static void state_clusters(hy_run *run, hy_analysis *a, const json_t *found, size_t columns,
                           hy_text *headline) {
    HY_SCRATCH(scratch);
    size_t count = (size_t)json_integer_value(json_object_get(found, "n_clusters"));
    double silhouette = number_in(found, "silhouette");
    if (isnan(silhouette))
        return;
    hy_append_format(headline,
                     silhouette >= fmax(0.5, silhouette_by_chance(columns) + 0.12)
                         ? "The rows fall into %zu groups that stand well apart. "
                     : silhouette >= fmax(0.25, silhouette_by_chance(columns) + 0.08)
                         ? "The rows fall into %zu groups, which overlap somewhat. "
                         : "The rows form no clear groups; the best split is into %zu. ",
                     count);
    hy_add_tile(run, a, hy_grouped(count).text, "clusters of similar rows");
    hy_add_tile(run, a, hy_rounded(silhouette, 2).text,
                "silhouette: 1 is well apart, 0 run together");
    for (size_t c = 0; c < HY_MIN(count, 4); c++) {
        const json_t *cluster = json_array_get(json_object_get(found, "clusters"), c),
                     *traits = json_object_get(cluster, "traits");
        hy_text text = hy_text_new(run, &scratch);
        for (size_t k = 0; k < json_array_size(traits); k++)
            hy_append_format(
                &text, "%s%s %s",
                !k                                 ? ", with "
                : k + 1 == json_array_size(traits) ? " and "
                                                   : ", ",
                number_in(json_array_get(traits, k), "effect") > 0 ? "high" : "low",
                hy_quoted(run, &scratch, hy_json_string(json_array_get(traits, k), "column")));
        hy_add_sentence(
            run, a->findings, "Cluster %zu has %s of the rows%s.", c + 1,
            hy_percent(run, &scratch, number_in(cluster, "rows") / number_in(found, "rows")),
            hy_text_string(&text));
    }
}

static void state_components(hy_run *run, hy_analysis *a, const json_t *found, hy_text *headline) {
    HY_SCRATCH(scratch);
    double share = hy_json_number(json_array_get(json_object_get(found, "cumulative_ratio"), 1));
    if (isnan(share))
        return;
    hy_append_format(headline, "A flat map keeps %s of how they vary. ",
                     hy_percent(run, &scratch, share));
    hy_add_tile(run, a, hy_percent(run, &scratch, share), "of the variation shows on the map");
    if (a->shows_rows)
        hy_view_text(
            run, hy_section(a, HY_ROW_MAP),
            "Rows that are alike lie near each other on the map. Its two axes are the principal "
            "components: the blends of the columns along which the rows differ most.");
}

static void state_dimensions(hy_run *run, hy_analysis *a, const json_t *found) {
    const json_t *residuals = json_object_get(found, "residual_variance");
    size_t count = 1;
    while (hy_json_number(json_array_get(residuals, count - 1)) -
               hy_json_number(json_array_get(residuals, count)) >=
           WORTHWHILE)
        count++;
    double left = hy_json_number(json_array_get(residuals, count - 1));
    if (left < 0.15)
        hy_add_sentence(
            run, a->findings,
            "The differences between rows come down to about %zu underlying dimension%s.", count,
            hy_plural(count));
    else if (!isnan(left))
        hy_add_sentence(run, a->findings,
                        "The differences between rows do not come down to a few dimensions.");
}

static void state_correlation(hy_run *run, hy_analysis *a) {
    HY_SCRATCH(scratch);
    const json_t *pairs = json_object_get(a->description, "correlations"),
                 *best = json_array_get(pairs, 0);
    for (size_t i = 1; i < json_array_size(pairs); i++)
        best = fabs(number_in(json_array_get(pairs, i), "correlation")) >
                       fabs(number_in(best, "correlation"))
                   ? json_array_get(pairs, i)
                   : best;
    if (best)
        hy_add_sentence(run, a->findings, "The strongest correlation, %s, is between %s and %s.",
                        hy_rounded(number_in(best, "correlation"), 2).text,
                        hy_quoted(run, &scratch, hy_json_string(best, "a")),
                        hy_quoted(run, &scratch, hy_json_string(best, "b")));
}

static const char *scaling_flag(const hy_problem *problem) {
    bool has_numbers = false, settled = !problem->options.scale;
    for (size_t j = 0; j < problem->data.x->columns.count; j++)
        has_numbers |= !hy_has_levels(&problem->data.x->columns.items[j]);
    for (size_t i = 0; i < problem->preparation.steps.count; i++) {
        const hy_method *step = problem->preparation.steps.items[i].method;
        settled |= step == &hy_scale_method || step->embedder;
    }
    return has_numbers && !settled ? " --step scale:sparse=false" : "";
}

/* Takes a sample of a large table for the maps, and colours it: as asked, or by `clustering`. */
static bool prepare_maps(hy_run *run, hy_arena *arena, exploring *e,
                         const hy_clustering *clustering) {
    hy_problem *problem = &e->problem;
    size_t count = MAX_ROWS, all = problem->data.x->rows;
    const uint32_t *rows = hy_pick_rows(run, arena, all, &count);
    int32_t *labels = HY_NEW(run, arena, int32_t, count);
    HY_TRY(rows && labels &&
           (count == all ||
            hy_take_data(run, arena, &problem->data, rows, count, true, &problem->data)));
    if (count < all)
        hy_add_sentence(run, e->a->findings, "The maps are of a random %s of the %s rows.",
                        hy_grouped(count).text, hy_grouped(all).text);
    if (e->a->color || !clustering)
        return hy_colour_problem(run, arena, problem, e->a->color, &e->colouring);
    for (size_t i = 0; i < count; i++)
        labels[i] = clustering->labels[rows[i]];
    return hy_colour_clusters(run, arena, labels, clustering->count, &e->colouring);
}

bool hy_analyse_structure(hy_run *run, hy_analysis *a) {
    HY_SCRATCH(scratch);
    HY_MODEL(clusters);
    HY_MODEL(components);
    HY_MODEL(isomap);
    exploring e = {a, .scaling = ""};
    hy_text headline = hy_text_new(run, &scratch);
    HY_TRY(hy_pose_problem(run, &scratch, a->table, a->options, HY_TO_CLUSTER, &e.problem) &&
           hy_check_finite(run, e.problem.data.x) && hy_analyse_data(run, a, &e.problem, NULL));
    const hy_table *x = e.problem.data.x;
    hy_put_string(run, a->masthead, "title",
                  hy_format(run, &scratch, "The structure of %s", hy_table_title(a->table)));
    hy_add_command(run, a, "describe", HY_WITH_READING, "");
    hy_list_cautions(run, &(hy_findings){&e.problem}, a->cautions);
    e.scaling = scaling_flag(&e.problem);

    const json_t *found = explore(run, &e, HY_GROUPS, "cluster", "clusters",
                                  e.problem.candidates.items->text, &clusters);
    state_clusters(run, a, found, hy_feature_count(x), &headline);
    state_correlation(run, a);
    HY_TRY(prepare_maps(run, &scratch, &e, found ? hy_clustering_in(&clusters) : NULL));
    size_t max = HY_MAX(
        HY_MIN(hy_feature_count(found ? hy_final_stage(&clusters)->inputs : x), x->rows - 1), 1);
    found = explore(run, &e, HY_ROW_MAP, "embed", "pca",
                    hy_format(run, &scratch, "pca:n_components=%zu", HY_MIN(max, MAX_COMPONENTS)),
                    &components);
    state_components(run, a, found, &headline);
    state_dimensions(run, a,
                     explore(run, &e, HY_DETAILS, "embed", "isomap",
                             hy_format(run, &scratch, "isomap:n_neighbors=best,n_components=%zu",
                                       HY_MIN(max, MAX_DIMENSIONS)),
                             &isomap));

    hy_add_tile(run, a,
                hy_format(run, &scratch, "%s × %s", hy_grouped(x->rows).text,
                          hy_grouped(hy_feature_count(x)).text),
                "rows and columns used");
    headline.bytes.count -= headline.bytes.count > 0;
    hy_set_headline(run, a,
                    headline.bytes.count ? hy_text_string(&headline)
                                         : "There is too little here to find any structure in.");
    return hy_ok(run);
}
