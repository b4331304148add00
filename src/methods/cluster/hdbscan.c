/* The `hdbscan` clustering: hierarchical density-based clustering, with noise.
 *
 * 1. A row's core distance is that to its min_samples-th nearest, and no row counts as nearer to
 *    it than that.
 * 2. The minimum spanning tree of those distances gives a hierarchy.
 * 3. That is condensed, and its most stable branches are the clusters. Other rows are noise. */
#include "core/number.h"
#include "methods/cluster/clustering.h"
#include "methods/cluster/condense.h"

typedef struct {
    int64_t min_cluster_size, min_samples, max_cluster_size;
    int cluster_selection_method, metric;
    double cluster_selection_epsilon;
} hdbscan_params;

typedef struct {
    hy_clustering clustering;
    const hy_table *training;
    size_t min_samples;
    double *exits; /* the distance at which each row leaves its last branch */
    hy_condensed_tree tree;
    hy_branch *clusters; /* the chosen branches, by label */
    hy_cluster_profile profile;
} hdbscan_state;

static const hy_param params[] = {
    {HY_PARAM(hdbscan_params, min_cluster_size, HY_INTEGER), "auto", "auto", .min = 2,
     .help = "The fewest rows in a cluster; auto is a fiftieth of them, and at least 5"},
    {HY_PARAM(hdbscan_params, min_samples, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The rows, itself included, that must be near a row for it to count as dense; more "
             "makes more noise. auto is min_cluster_size, and at most 10 if that is auto too"},
    {HY_PARAM(hdbscan_params, cluster_selection_method, HY_CHOICE), "eom", "eom|leaf",
     .help = "Takes the most stable clusters (excess of mass), or the finest"},
    {HY_PARAM(hdbscan_params, cluster_selection_epsilon, HY_REAL), "0", .max = 1e300,
     .help = "Clusters that part at less than this distance stay as one"},
    {HY_PARAM(hdbscan_params, max_cluster_size, HY_INTEGER), "none", "none", .min = 1,
     .help = "A larger branch gives way to those below it"},
    {HY_PARAM(hdbscan_params, metric, HY_CHOICE), "euclidean", HY_DISTANCE_WORDS,
     .help = "The distance between rows"},
    {0},
};

static unsigned needs(const void *chosen) {
    return hy_needs_for_distance((hy_distance)((const hdbscan_params *)chosen)->metric);
}

static hy_distance distance_in(const hy_fitted *self) {
    return (hy_distance)((const hdbscan_params *)self->params)->metric;
}

static bool list_clusters(hy_run *run, hy_arena *arena, hdbscan_state *state) {
    HY_TRY(state->clusters = HY_NEW(run, arena, hy_branch, state->clustering.count));
    for (size_t i = 1; i < state->tree.count; i++)
        if (hy_is_chosen(&state->tree, i) && state->tree.branches[i].label != HY_NOISE)
            state->clusters[state->tree.branches[i].label] = state->tree.branches[i];
    return true;
}

static bool settle_params(hy_run *run, size_t rows, hdbscan_params *chosen) {
    HY_REQUIRE(chosen->min_samples <= (int64_t)rows, run, HY_BAD_DATA,
               "hdbscan: min_samples=%zu is too many for %zu sample%s", (size_t)chosen->min_samples,
               rows, hy_plural(rows));
    int64_t size = HY_MAX((int64_t)rows / 50, 5);
    if (chosen->min_samples < 0)
        chosen->min_samples =
            HY_MIN(chosen->min_cluster_size > 0 ? chosen->min_cluster_size : HY_MIN(size, 10),
                   (int64_t)rows);
    chosen->min_cluster_size = chosen->min_cluster_size < 0 ? size : chosen->min_cluster_size;
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    hdbscan_params *chosen = self->params;
    hdbscan_state *state = self->state;
    size_t rows = data->x->rows;
    hy_space space;
    hy_dendrogram hierarchy;
    hy_link *links = HY_NEW(run, &scratch, hy_link, rows);
    hy_clustering *own = &state->clustering;
    *own = (hy_clustering){.rows = rows, .labels = HY_NEW(run, self->arena, int32_t, rows)};
    state->exits = HY_NEW(run, self->arena, double, rows);
    if (data->weights)
        hy_note(run, "hdbscan: every row counts alike, whatever its weight");
    HY_TRY(
        hy_ok(run) && settle_params(run, rows, chosen) &&
        hy_training_space(run, &scratch, data->x, distance_in(self), &space) &&
        hy_reachability_tree(run, &space, state->min_samples = (size_t)chosen->min_samples, links));
    for (size_t i = 0; i + 1 < rows; i++)
        links[i].rdist = hy_distance_of(space.distance, links[i].rdist);
    HY_TRY(hy_make_dendrogram(run, &scratch, links, rows, &hierarchy) &&
           hy_condense(
               run, self->arena, &hierarchy,
               (hy_selection){(size_t)chosen->min_cluster_size, (size_t)chosen->max_cluster_size,
                              chosen->cluster_selection_epsilon, chosen->cluster_selection_method},
               &state->tree, own->labels, state->exits));
    const uint32_t *numbers =
        hy_number_by_size(run, &scratch, own->labels, rows, own->count = state->tree.chosen);
    for (hy_branch *at = state->tree.branches;
         numbers && at < state->tree.branches + state->tree.count; at++)
        at->label = at->label == HY_NOISE ? HY_NOISE : (int32_t)numbers[at->label];
    return numbers && list_clusters(run, self->arena, state) &&
           (space.distance == HY_PRECOMPUTED ||
            (state->training =
                 hy_copy_rows(run, self->arena, self->inputs, data->x, NULL, rows))) &&
           hy_make_profile(run, self, state->training, &space, data->source_rows, &state->profile);
}

/* A new row leaves no later than its nearest training row, nor than its distance to that or its own
 * core distance allows. Gives that row, and that distance. */
static const hy_neighbor *find_exits(hy_run *run, hy_arena *arena, const hy_fitted *self,
                                     const hy_table *x) {
    HY_SCRATCH(scratch);
    const hdbscan_state *state = self->state;
    size_t k = HY_MAX(state->min_samples - 1, 1);
    hy_space old_rows, new_rows;
    hy_neighbor *near = hy_allocate(run, &scratch, x->rows, k * sizeof *near),
                *found = HY_NEW(run, arena, hy_neighbor, x->rows);
    if (!hy_ok(run) ||
        !hy_spaces_for(run, &scratch, state->training, x, distance_in(self), &old_rows,
                       &new_rows) ||
        !hy_find_nearest(run, &old_rows, &new_rows, k, near))
        return NULL;
    for (size_t row = 0; row < x->rows; row++, near += k) {
        uint32_t nearest = near->row < state->clustering.rows ? near->row : 0;
        found[row] =
            (hy_neighbor){fmax(state->exits[nearest],
                               near->squared_distance > 0
                                   ? hy_distance_of(distance_in(self), near[k - 1].squared_distance)
                                   : 0),
                          nearest};
    }
    return found;
}

static int32_t label_of(const hdbscan_state *state, hy_neighbor found) {
    int32_t label = state->clustering.labels[found.row];
    return label != HY_NOISE && found.squared_distance <= state->clusters[label].birth ? label
                                                                                       : HY_NOISE;
}

static double strength_of(const hdbscan_state *state, hy_neighbor found) {
    int32_t label = label_of(state, found);
    return label == HY_NOISE ? 0
           : found.squared_distance <= state->clusters[label].tightest
               ? 1
               : state->clusters[label].tightest / found.squared_distance;
}

static bool assign(hy_run *run, const hy_fitted *self, const hy_table *x, double *clusters) {
    HY_SCRATCH(scratch);
    const hy_neighbor *found = find_exits(run, &scratch, self, x);
    for (size_t row = 0; found && row < x->rows; row++)
        clusters[row] = label_of(self->state, found[row]) + 1;
    return found != NULL;
}

static bool strengths(hy_run *run, const hy_fitted *self, const hy_table *x, double *out) {
    HY_SCRATCH(scratch);
    const hdbscan_state *state = self->state;
    const hy_neighbor *found = x ? find_exits(run, &scratch, self, x) : NULL;
    for (uint32_t row = 0; hy_ok(run) && row < (x ? x->rows : state->clustering.rows); row++)
        out[row] = strength_of(state, found ? found[row] : (hy_neighbor){state->exits[row], row});
    return hy_ok(run);
}

static bool explain(hy_run *run, const hy_fitted *self, const hy_table *x, json_t *cases) {
    HY_SCRATCH(scratch);
    const hdbscan_state *state = self->state;
    const hy_neighbor *found = find_exits(run, &scratch, self, x);
    for (size_t row = 0; found && row < x->rows; row++) {
        json_t *reason =
            hy_put_object(run, hy_put_array(run, json_array_get(cases, row), "reasons"), NULL);
        double strength = strength_of(state, found[row]);
        hy_put_number(run, reason, "strength", strength);
        hy_put_string(run, reason, "text",
                      label_of(state, found[row]) != HY_NOISE
                          ? hy_format(run, &scratch,
                                      "the nearest training row is in that cluster, and rows are "
                                      "%s as dense here as at its heart",
                                      hy_rounded(strength, 2).text)
                          : "it is noise: rows are too sparse here for any cluster");
    }
    return hy_ok(run);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hdbscan_state *state = self->state;
    hy_clustering *own = &state->clustering;
    HY_TRY(
        hy_archive_profile(archive, self, distance_in(self) != HY_PRECOMPUTED, &state->profile) &&
        hy_archive_array(archive, "labels", HY_I32, &own->labels, own->rows) &&
        hy_archive_finite(archive, "exits", &state->exits, own->rows) &&
        hy_archive_size(archive, "min_samples", &state->min_samples, own->rows) &&
        hy_archive_training(archive, self->inputs, distance_in(self), own->rows,
                            &state->training) &&
        hy_archive_condensed(archive, own->count, &state->tree));
    bool valid = state->min_samples > 0;
    for (size_t row = 0; row < own->rows; row++)
        valid &= own->labels[row] >= HY_NOISE && own->labels[row] < (int64_t)own->count;
    return hy_archive_check(archive, valid, "labels") &&
           (!archive->loading || list_clusters(archive->run, archive->arena, state));
}

static size_t rows_held(const hy_fitted *self) {
    return distance_in(self) == HY_PRECOMPUTED ? 0 : hy_clustering_of(self)->rows;
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const hdbscan_state *state = self->state;
    const hy_clustering *own = &state->clustering;
    size_t noise = 0, size = (size_t)((const hdbscan_params *)self->params)->min_cluster_size;
    for (size_t row = 0; row < own->rows; row++)
        noise += own->labels[row] == HY_NOISE;
    hy_put_count(run, object, "noise", noise);
    if (own->count)
        hy_view_text(
            run, report,
            "It finds %zu dense clusters of at least %zu rows. %s row%s (%s%%) %s noise, in "
            "cluster 0.",
            own->count, size, hy_grouped(noise).text, hy_plural(noise),
            hy_rounded(100 * (double)noise / (double)own->rows, 2).text, noise == 1 ? "is" : "are");
    else
        hy_view_text(
            run, report,
            "No two dense groups of %zu rows stand apart, so every row is noise, in cluster 0. "
            "A lower min_cluster_size finds smaller ones, and [[model=kmeans]] divides rows that "
            "have no gaps.",
            size);
    hy_view_condensed(run, &state->tree, report);
    hy_put_profile(run, self, &state->profile, report, object);
}

static const hy_clusterer clusterer = {
    .clustering = hy_clustering_of,
    .assign = assign,
    .explain = explain,
    .strengths = strengths,
};

const hy_method hy_hdbscan_method = {
    .name = "hdbscan",
    .purpose = "Dense clusters of any shape, with the rest left as noise",
    .details =
        "It is exact. Noise is cluster 0, and each row has a strength "
        "of membership from 0 to 1. A new row is judged by its nearest training rows, so the "
        "model file holds those.",
    .params = params,
    .params_size = sizeof(hdbscan_params),
    .state_size = sizeof(hdbscan_state),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .rows_held = rows_held,
    .summarise = summarise,
    .clusterer = &clusterer,
};
