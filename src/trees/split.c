/* CART's greedy step: search every column of a node for the split that lowers the impurity most,
 * and divide the node's rows by it. */
#include "trees/split.h"

#include <string.h>

#include "core/parallel.h"
#include "core/sets.h"
#include "trees/measure.h"

/* The pieces of a search: each binned group, sorted column and category column, and the sparse
 * list. */
static size_t count_units(const hy_encoded *encoded) {
    return encoded->groups.count + encoded->sorted.count + encoded->categories.count +
           (encoded->sparse.count > 0);
}

bool hy_make_workspace(hy_run *run, hy_arena *arena, const hy_lists *lists, hy_workspace *space) {
    const hy_encoded *encoded = lists->encoded;
    size_t width = encoded->slots, padded = width + 4;
    size_t rows = encoded->data.x->rows, branches = encoded->max_levels + 2, max_bins = 0;
    for (size_t i = 0; i < encoded->groups.count; i++) {
        size_t bins = HY_LANES;
        for (size_t lane = 0; lane < HY_LANES; lane++)
            bins += encoded->groups.items[i].n_bins[lane];
        max_bins =
            encoded->features_tried ? (size_t)HY_LANES * (HY_MAX_BINS + 1) : HY_MAX(max_bins, bins);
    }
    /* The small arrays are padded so that two threads' never share a cache line. */
    *space = (hy_workspace){
        .search = {arena, HY_NEW(run, arena, double, 2 * padded + 8),
                   HY_NEW(run, arena, int64_t, 2 * width + 8),
                   HY_NEW(run, arena, double, max_bins *padded)},
        .partition = {HY_NEW(run, arena, hy_ranked, HY_MAX(lists->count, lists->sparse_count)),
                      HY_NEW(run, arena, uint32_t, branches)},
        .assignment = {0, HY_NEW(run, arena, uint8_t, rows),
                       HY_NEW(run, arena, uint32_t, encoded->params->multiway ? rows : 0)},
        .slot_of_class = HY_NEW(run, arena, uint32_t, width),
        .total = HY_NEW(run, arena, double, padded),
        .centres = HY_NEW(run, arena, double, padded),
        .children = HY_NEW(run, arena, hy_range, branches),
        .deck = encoded->features_tried ? hy_count_up(run, arena, encoded->data.x->columns.count)
                                        : NULL,
        .draws = HY_NEW(run, arena, uint32_t,
                        encoded->features_tried ? encoded->data.x->columns.count : 0),
        .candidates = HY_NEW(run, arena, hy_candidate, count_units(encoded))};
    return hy_ok(run);
}

/* The impurity becomes the mean over all the targets. */
static bool measure_joint_targets(hy_run *run, const hy_grower *grower, const uint32_t *rows,
                                  hy_node *node, bool *mixed) {
    const hy_encoded *encoded = grower->lists->encoded;
    const hy_data *data = &encoded->data;
    for (const hy_outcomes *target = data->joint; target < data->joint + data->n_joint; target++) {
        hy_node own = {.rows = node->rows};
        hy_node_summary summary = {
            memset(grower->spaces->centres, 0, target->width * sizeof(double))};
        HY_TRY(hy_measure_node(run, encoded->params->criterion, *target, data->weights, rows, &own,
                               &summary));
        node->impurity += own.impurity;
        *mixed |= summary.mixed;
    }
    node->impurity /= (double)data->n_joint + 1;
    return true;
}

/* What a monotone constraint is about. */
static double value_of(const hy_tree *tree, size_t node) {
    const double *values = hy_node_values(tree, node);
    return tree->width == 2 ? values[1] / tree->nodes.items[node].weight : values[0];
}

static void keep_within(hy_tree *tree, size_t node, hy_bounds bounds) {
    double value = fmin(fmax(value_of(tree, node), bounds.lower), bounds.upper),
           weight = tree->nodes.items[node].weight, *values = hy_node_values(tree, node);
    values[0] = tree->width == 2 ? weight * (1 - value) : value;
    if (tree->width == 2)
        values[1] = weight * value;
}

bool hy_add_leaf(hy_run *run, const hy_grower *grower, hy_range range, uint32_t depth,
                 hy_bounds bounds, hy_open_nodes *open) {
    const hy_encoded *encoded = grower->lists->encoded;
    const hy_tree_params *params = encoded->params;
    const uint32_t *rows = grower->lists->rows + range.begin;
    hy_tree *tree = grower->tree;
    uint32_t index = (uint32_t)tree->nodes.count;
    hy_node node = {.rows = range.count};
    HY_TRY(HY_RESERVE(run, grower->arena, tree->values, tree->width));
    tree->values.count += tree->width;
    hy_node_summary summary = {hy_node_values(tree, index)};
    HY_TRY(hy_measure_node(run, params->criterion, hy_outcomes_of(&encoded->data, 0),
                           encoded->data.weights, rows, &node, &summary) &&
           (!encoded->data.n_joint ||
            measure_joint_targets(run, grower, rows, &node, &summary.mixed)) &&
           HY_PUSH(run, grower->arena, tree->nodes, node));
    if (encoded->directions)
        keep_within(tree, index, bounds);
    if (!summary.mixed || depth == params->max_depth || range.count < params->min_samples_split ||
        range.count < 2 * params->min_samples_leaf)
        return true;
    return HY_PUSH(run, grower->arena, *open,
                   (hy_open_node){index, depth, range, SIZE_MAX, summary.mean_rest, bounds});
}

/* A value is measured from that of one of the node's rows, so that its square keeps its digits. */
static void pose_general_search(const hy_workspace *space, hy_search_node *view) {
    const hy_encoded *encoded = view->encoded;
    bool centred = encoded->data.values && encoded->params->criterion != HY_POISSON_DEVIANCE;
    for (size_t k = 0; k <= encoded->data.n_joint; k++)
        space->centres[k] = centred ? hy_outcomes_of(&encoded->data, k).values[view->rows[0]] : 0;
    view->centres = space->centres;
    view->n_slots = encoded->slots;
    memset(view->total, 0, view->n_slots * sizeof *view->total);
    for (size_t i = 0; i < view->count; i++)
        hy_tally_targets(view, view->rows[i], view->total);
    view->score = hy_score_of(view, view->total, view->weight, false);
    view->tolerance =
        1e-12 * view->ceiling +
        (encoded->params->criterion == HY_ABSOLUTE_ERROR ? 0 : 1e-14 * fabs(view->score));
}

static hy_search_node view_of(const hy_grower *grower, const hy_open_node *open) {
    const hy_encoded *encoded = grower->lists->encoded;
    const hy_node *node = &grower->tree->nodes.items[open->node];
    const double *values = hy_node_values(grower->tree, open->node);
    hy_search_node view = {.encoded = encoded,
                           .rows = grower->lists->rows + open->range.begin,
                           .count = open->range.count,
                           .min_rows = (size_t)encoded->params->min_samples_leaf,
                           .max_branches = open->max_branches,
                           .slot_of_class = grower->spaces->slot_of_class,
                           .total = grower->spaces->total,
                           .weight = node->weight,
                           .ceiling = node->weight * node->impurity,
                           .bounds = open->bounds};
    view.seed = hy_scramble(encoded->data.seed + ((uint64_t)open->range.begin << 32) + view.count);
    view.shuffle = encoded->features_tried ? view.seed : 0;
    double min_weight =
        encoded->params->min_weight_fraction_leaf * grower->root_weight * (1 - 1e-12);
    if (encoded->data.weights)
        view.min_weight = min_weight;
    else
        view.min_rows = HY_MAX(view.min_rows, (size_t)ceil(min_weight));
    if (encoded->general) {
        pose_general_search(grower->spaces, &view);
        return view;
    }
    if (encoded->data.values) {
        view.n_slots = 1;
        view.mean = values[0];
        view.mean_rest = open->mean_rest;
        view.tolerance = 1e-12 * view.ceiling;
        return view;
    }
    for (size_t k = 0; k < grower->tree->width; k++) {
        view.slot_of_class[k] = values[k] > 0 ? (uint32_t)view.n_slots : UINT32_MAX;
        view.total[view.n_slots] = values[k];
        view.n_slots += values[k] > 0;
    }
    memset(view.total + view.n_slots, 0, 3 * sizeof *view.total);
    view.score = hy_score_of(&view, view.total, view.weight, false);
    view.tolerance = 1e-13 * view.weight;
    return view;
}

typedef struct {
    const hy_grower *grower;
    const hy_search_node *view;
    hy_range range;
} node_job;

static bool search_unit(hy_run *run, const node_job *job, size_t unit, hy_search_space *space,
                        hy_candidate *best) {
    const hy_lists *lists = job->grower->lists;
    const hy_encoded *encoded = lists->encoded;
    size_t column = unit - encoded->groups.count, category = column - encoded->sorted.count;
    if (unit < encoded->groups.count)
        hy_search_binned(job->view, (uint32_t)unit, space, best);
    else if (column < encoded->sorted.count && encoded->general)
        return hy_search_general(run, job->view, (uint32_t)column,
                                 lists->sorted[column] + job->range.begin, space, best);
    else if (column < encoded->sorted.count)
        hy_search_sorted(job->view, (uint32_t)column, lists->sorted[column] + job->range.begin,
                         space, best);
    else if (category < encoded->categories.count)
        return hy_search_levels(run, job->view, encoded->categories.items[category], space, best);
    else
        hy_search_sparse(job->view, lists->sparse + job->range.sparse_begin,
                         job->range.sparse_count, (hy_feature_draw){1}, space, best);
    return true;
}

static bool search_unit_alone(hy_run *run, void *job, size_t unit, size_t worker) {
    hy_workspace *spaces = ((node_job *)job)->grower->spaces;
    hy_candidate best = HY_NO_CANDIDATE;
    search_unit(run, job, unit, &spaces[worker].search, &best);
    spaces->candidates[unit] = best;
    return hy_ok(run);
}

/* Draws columns from `first` to `end` by a partial shuffle, and searches them. */
static bool search_drawn(hy_run *run, const node_job *job, size_t first, size_t end,
                         hy_random *random, hy_candidate *best) {
    const hy_encoded *encoded = job->grower->lists->encoded;
    hy_workspace *space = job->grower->spaces;
    hy_column_place binned[HY_LANES];
    for (size_t i = first, waiting = 0; i < end; i++) {
        size_t other = i + hy_random_below(random, encoded->data.x->columns.count - i);
        uint32_t column = space->deck[other];
        space->deck[other] = space->deck[i];
        space->draws[i] = (uint32_t)other;
        hy_column_place place = encoded->places[column];
        if (place.form == HY_BINNED)
            binned[waiting++] = place;
        else
            HY_TRY(search_unit(run, job,
                               encoded->groups.count + place.unit +
                                   (place.form == HY_LEVELS ? encoded->sorted.count : 0),
                               &space->search, best));
        if (waiting == HY_LANES || (waiting && i + 1 == end)) {
            hy_search_picked(job->view, binned, waiting, &space->search, best);
            waiting = 0;
        }
    }
    return true;
}

/* The draw depends on nothing but the node's place in the lists. While none of the features can
 * split the node, it goes on. */
static bool search_some(hy_run *run, const node_job *job, hy_candidate *best) {
    const hy_lists *lists = job->grower->lists;
    const hy_encoded *encoded = lists->encoded;
    hy_workspace *space = job->grower->spaces;
    hy_random random = {job->view->seed};
    size_t columns = encoded->data.x->columns.count, features = hy_feature_count(encoded->data.x),
           drawn = 0;
    hy_feature_draw draw = {0, hy_random_bits(&random)};
    for (size_t wanted = encoded->features_tried; best->gain < 0 && draw.chance < 1;
         wanted += 1 + (wanted - encoded->features_tried)) {
        size_t end = HY_MIN(hy_blocks(wanted * columns, features), columns);
        HY_TRY(search_drawn(run, job, drawn, end, &random, best));
        drawn = end;
        draw.chance = (double)wanted / (double)features;
        if (job->range.sparse_count)
            hy_search_sparse(job->view, lists->sparse + job->range.sparse_begin,
                             job->range.sparse_count, draw, &space->search, best);
    }
    for (size_t i = 0; i < drawn; i++)
        space->deck[space->draws[i]] = space->draws[i];
    return true;
}

bool hy_choose_split(hy_run *run, const hy_grower *grower, hy_open_node *node) {
    const hy_encoded *encoded = grower->lists->encoded;
    hy_search_node view = view_of(grower, node);
    node_job job = {grower, &view, node->range};
    hy_candidate best = HY_NO_CANDIDATE;
    bool some = encoded->features_tried, shared = !some && node->range.count >= grower->shared_size;
    HY_TRY(!some || search_some(run, &job, &best));
    HY_TRY(!shared || hy_parallel(run, NULL, count_units(encoded), search_unit_alone, &job));
    for (size_t unit = 0; !some && unit < count_units(encoded); unit++) {
        const hy_candidate *found = &grower->spaces->candidates[unit];
        if (!shared)
            HY_TRY(search_unit(run, &job, unit, &grower->spaces->search, &best));
        else if (found->gain >= 0 && found->gain > hy_gain_to_beat(&view, &best, found->feature))
            best = *found;
    }
    if (best.gain + view.tolerance < encoded->params->min_impurity_decrease * grower->root_weight)
        best.gain = -1;
    node->chosen = best;
    if (best.gain < 0)
        return true;
    node->split = grower->tree->nodes.items[node->node];
    node->split.feature = best.feature;
    if (best.form == HY_LEVELS)
        return hy_route_levels(run, &view, &grower->spaces->search, grower->arena, grower->tree,
                               &node->split);
    node->split.n_children = 2;
    node->split.missing_branch = best.missing_branch;
    node->split.threshold =
        hy_threshold_between(best.low, best.high, hy_holds_dates(encoded->data.x, best.feature));
    return true;
}

static bool partition_column(hy_run *run, void *job, size_t column, size_t worker) {
    const node_job *node = job;
    hy_workspace *spaces = node->grower->spaces;
    hy_partition_column(node->grower->lists, column, node->range, &spaces->assignment,
                        &spaces[worker].partition);
    return true;
}

bool hy_apply_split(hy_run *run, const hy_grower *grower, const hy_open_node *node,
                    hy_open_nodes *open) {
    hy_tree *tree = grower->tree;
    hy_workspace *space = grower->spaces;
    hy_node split = node->split;
    size_t open_before = open->count;
    hy_partition_rows(grower->lists, node->range, tree, &split, &node->chosen, &space->assignment,
                      &space->partition, space->children);
    split.first_child = (uint32_t)tree->nodes.count;
    for (uint32_t branch = 0; branch < split.n_children; branch++) {
        HY_TRY(
            hy_add_leaf(run, grower, space->children[branch], node->depth + 1, node->bounds, open));
        const hy_node *children = tree->nodes.items + split.first_child;
        if (children[branch].weight > children[split.default_branch].weight * (1 + 1e-12))
            split.default_branch = branch;
    }
    tree->nodes.items[node->node] = split;
    const int8_t *directions = grower->lists->encoded->directions;
    /* The value midway between the children parts all that grows below them. */
    for (size_t i = open_before; directions && directions[split.feature] && i < open->count; i++) {
        hy_open_node *child = &open->items[i];
        bool lesser = (child->node == split.first_child) == (directions[split.feature] > 0);
        *(lesser ? &child->bounds.upper : &child->bounds.lower) =
            value_of(tree, split.first_child) / 2 + value_of(tree, split.first_child + 1) / 2;
    }

    node_job job = {grower, NULL, node->range};
    size_t columns = open->count > open_before ? grower->lists->encoded->sorted.count : 0;
    if (node->range.count >= grower->shared_size)
        return hy_parallel(run, NULL, columns, partition_column, &job);
    for (size_t column = 0; column < columns; column++)
        partition_column(run, &job, column, 0);
    return true;
}
