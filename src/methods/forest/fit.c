/* Fitting a random forest (Breiman): exact trees on bootstrap samples, each split chosen among a
 * few random features. The table is sorted once for them all. Rows that belong together are drawn
 * together, so that the out-of-bag score is as honest as cross-validation. */
#include "core/budget.h"
#include "core/parallel.h"
#include "methods/forest/ranked.h"
#include "trees/grow.h"
#include "trees/measure.h"
#include "trees/prune.h"
#include "validation/metrics.h"

#include <string.h>

enum { FIRST_TREE_STREAM = 1000 };

typedef struct {
    uint32_t feature;
    double gain;
} feature_gain;

typedef HY_VECTOR(feature_gain) feature_gains;

typedef struct {
    hy_fitted *self;
    hy_arena *scratch;
    hy_ranked_table ranked;
    hy_ranked_grower **growers; /* by worker */
    hy_encoded encoded;         /* only its data, if there are ranks */
    const hy_fitted *earlier;   /* NULL, or the forest whose trees come first */
    bool refits;                /* the leaves of those */
    uint64_t **in_bag;          /* for each tree, a bit for each row */
    feature_gains *gains;       /* each feature's share of each tree's fall in impurity */
} planting;

/* Makes the classes that a sample has weigh the same. */
static bool balance(hy_run *run, const hy_data *data, double *weights) {
    HY_SCRATCH(scratch);
    double *sums = HY_NEW(run, &scratch, double, data->target.labels.count), total = 0, present = 0;
    for (size_t row = 0; sums && row < data->x->rows; row++) {
        present += weights[row] > 0 && sums[data->classes[row]] == 0;
        sums[data->classes[row]] += weights[row];
        total += weights[row];
    }
    for (size_t row = 0; sums && row < data->x->rows; row++)
        weights[row] *= weights[row] > 0 ? total / present / sums[data->classes[row]] : 0;
    return sums != NULL;
}

/* Each row's weight, times how often it was drawn. A sample without any weight is drawn again. */
static double *draw_sample(hy_run *run, hy_arena *arena, const planting *p, size_t index,
                           hy_random *random) {
    const hy_forest_params *chosen = p->self->params;
    const hy_data *data = &p->encoded.data;
    const int32_t *unit_of = data->policy.kind == HY_GROUPED ? data->policy.units : NULL;
    size_t rows = data->x->rows, units = unit_of ? data->policy.n_units : rows,
           draws = (size_t)fmax(round(chosen->max_samples * (double)units), 1);
    uint32_t *counts = HY_NEW(run, arena, uint32_t, units);
    double *weights = HY_NEW(run, arena, double, rows);
    uint64_t *in_bag = p->in_bag[index] = HY_NEW(run, p->scratch, uint64_t, rows / 64 + 1);
    for (bool weighs = false; !weighs && hy_keep_going(run);) {
        for (size_t i = 0; i < draws; i++)
            counts[hy_random_below(random, units)]++;
        for (size_t row = 0; row < rows; row++) {
            weights[row] = counts[unit_of ? (size_t)unit_of[row] : row] * hy_weight_at(data, row);
            in_bag[row / 64] |= (uint64_t)(weights[row] > 0) << row % 64;
            weighs |= weights[row] > 0;
        }
    }
    return hy_ok(run) && (!chosen->balance_samples || balance(run, data, weights)) ? weights : NULL;
}

static bool grow_encoded(hy_run *run, hy_arena *arena, hy_encoded *encoded, hy_random *random,
                         hy_tree *tree) {
    hy_tree_state grown = {0};
    double alpha = encoded->params->ccp_alpha;
    encoded->data.seed = hy_random_bits(random);
    HY_TRY(alpha > 0 ? hy_prune_at(run, arena, encoded, alpha, false, &grown)
                     : hy_grow_tree(run, arena, encoded, NULL, encoded->data.x->rows, false,
                                    &grown.tree));
    *tree = grown.tree;
    return true;
}

/* Grows it, or takes the earlier forest's. */
static bool plant_full_tree(hy_run *run, const planting *p, size_t index, const double *weights,
                            hy_random *random, double *gains) {
    HY_SCRATCH(scratch);
    const hy_forest *earlier = p->earlier ? p->earlier->state : NULL;
    const hy_tree_params *params = p->self->params;
    hy_encoded encoded = p->encoded;
    hy_tree tree;
    bool is_new = !earlier || index >= earlier->count;
    encoded.data.weights = weights ? weights : encoded.data.weights;
    encoded.x_log_x = weights ? NULL : encoded.x_log_x;
    encoded.whole_weights &= !((const hy_forest_params *)params)->balance_samples;
    HY_TRY(is_new ? grow_encoded(run, &scratch, &encoded, random, &tree)
                  : hy_unpack_tree(run, &scratch, p->earlier, &earlier->trees[index], &tree));
    if (is_new ? encoded.data.n_joint > 0 : p->refits)
        HY_TRY(hy_measure_tree(run, &scratch, params->criterion, &encoded.data, &tree));
    const hy_node *nodes = tree.nodes.items;
    for (const hy_node *node = nodes; node < nodes + tree.nodes.count; node++) {
        if (!node->n_children)
            continue;
        const hy_node *a = &nodes[node->first_child], *b = a + 1;
        gains[node->feature] += fmax(
            node->weight * node->impurity - a->weight * a->impurity - b->weight * b->impurity, 0);
    }
    return hy_pack_tree(run, p->self, &tree, &((hy_forest *)p->self->state)->trees[index]);
}

static bool plant_tree(hy_run *run, void *job, size_t index, size_t worker) {
    HY_SCRATCH(scratch);
    const planting *p = job;
    const hy_forest_params *chosen = p->self->params;
    hy_forest_tree *tree = &((hy_forest *)p->self->state)->trees[index];
    hy_ranked_grower **grower = &p->growers[worker];
    hy_random random = hy_random_new(p->encoded.data.seed, FIRST_TREE_STREAM + index);
    size_t features = hy_feature_count(p->encoded.data.x);
    const double *weights =
        chosen->bootstrap ? draw_sample(run, &scratch, p, index, &random) : NULL;
    double *gains = HY_NEW(run, &scratch, double, features), total = 0;
    HY_TRY(
        hy_ok(run) &&
        (!p->ranked.ranks || (p->earlier && index < ((const hy_forest *)p->earlier->state)->count)
             ? plant_full_tree(run, p, index, weights, &random, gains)
             : (*grower || (*grower = hy_new_ranked_grower(run, p->scratch, &p->ranked))) &&
                   hy_grow_ranked(run, p->self->arena, *grower, weights, &random, tree, gains)));
    for (size_t j = 0; j < features; j++)
        total += gains[j];
    for (uint32_t j = 0; j < features; j++)
        HY_TRY(!(gains[j] / total > 0) ||
               HY_PUSH(run, p->scratch, p->gains[index], (feature_gain){j, gains[j] / total}));
    return true;
}

static bool sum_gains(hy_run *run, const planting *p, hy_forest *forest) {
    HY_SCRATCH(scratch);
    size_t features = hy_feature_count(p->encoded.data.x);
    double *gains = HY_NEW(run, &scratch, double, features);
    HY_TRY(gains);
    for (const feature_gains *list = p->gains; list < p->gains + forest->count; list++)
        for (size_t i = 0; i < list->count; i++) {
            forest->n_used += gains[list->items[i].feature] == 0;
            gains[list->items[i].feature] += list->items[i].gain;
        }
    forest->used = HY_NEW(run, p->self->arena, uint32_t, forest->n_used);
    forest->gains = HY_NEW(run, p->self->arena, double, forest->n_used);
    for (uint32_t j = 0, i = 0; j < features && hy_ok(run); j++)
        if (gains[j] > 0) {
            forest->used[i] = j;
            forest->gains[i++] = gains[j] / (double)forest->count;
        }
    return hy_ok(run);
}

/* A row that is in every sample has no say. */
static bool score_out_of_bag(hy_run *run, const planting *p, const hy_data *data,
                             hy_forest *forest) {
    HY_SCRATCH(scratch);
    size_t rows = data->x->rows, width = hy_output_width(&data->target), tested = 0;
    hy_prediction *predicted =
        hy_new_prediction(run, &scratch, data->classes ? HY_PROBABILITIES : HY_VALUES, rows, width);
    double *weights = HY_NEW(run, &scratch, double, rows);
    HY_TRY(hy_ok(run) && hy_average_trees(run, p->self, data->x, p->in_bag, predicted->outputs));
    if (((const hy_forest_params *)p->self->params)->keep_nodes) {
        forest->n_oob_outputs = rows * width;
        HY_TRY(forest->oob_outputs =
                   HY_COPY(run, p->self->arena, double, predicted->outputs, rows *width));
    }
    for (size_t row = 0; row < rows; row++) {
        double *outputs = predicted->outputs + row * width;
        weights[row] = isnan(*outputs) ? 0 : hy_weight_at(data, row);
        tested += weights[row] > 0;
        for (size_t k = 0; weights[row] == 0 && k < width; k++)
            outputs[k] = 0;
        if (data->classes)
            predicted->labels[row] = (int32_t)hy_argmax(outputs, width);
    }
    hy_data truth = *data;
    hy_scores scores;
    truth.weights = weights;
    if (tested && hy_compute_scores(run, &truth, predicted, 0, rows, &scores)) {
        forest->oob_score = scores.of[data->classes ? HY_ACCURACY : HY_R2];
        forest->oob_loss = scores.of[data->classes ? HY_LOG_LOSS : HY_RMSE];
    }
    return hy_ok(run);
}

static bool check_params(hy_run *run, const hy_fitted *self, const hy_data *data, bool refits) {
    const hy_forest_params *chosen = self->params;
    size_t earlier = self->warm_start ? ((const hy_forest *)self->warm_start->state)->count : 0;
    HY_REQUIRE(
        refits ? (size_t)chosen->n_estimators == earlier : (size_t)chosen->n_estimators >= earlier,
        run, HY_BAD_USAGE, "forest: n_estimators cannot be %s the %zu trees of the earlier fit",
        refits ? "other than" : "below", earlier);
    HY_REQUIRE(!refits || !chosen->tree.monotone.count, run, HY_BAD_USAGE,
               "forest: refitted leaves cannot be kept monotone");
    HY_REQUIRE(!chosen->balance_samples || (data->classes && chosen->bootstrap), run, HY_BAD_USAGE,
               "forest: balance_samples needs classes and bootstrap");
    return hy_settle_criterion(run, "forest", data, self->params);
}

static bool plant_forest(hy_run *run, hy_fitted *self, const hy_data *given, bool refits) {
    HY_SCRATCH(scratch);
    hy_data searched = *given;
    const hy_data *data = &searched;
    hy_forest_params *chosen = self->params;
    hy_forest *forest = self->state;
    size_t count = (size_t)chosen->n_estimators;
    double rows = (double)data->x->rows,
           leaves =
               fmin(fmin(rows * fmin(chosen->max_samples, 0.64) / (data->classes ? 5 : 1) /
                             (double)chosen->tree.min_samples_leaf,
                         chosen->tree.max_depth > 0 ? exp2((double)chosen->tree.max_depth) : rows),
                    chosen->tree.max_leaf_nodes > 0 ? (double)chosen->tree.max_leaf_nodes : rows);
    if (chosen->tree.max_features == HY_AUTO_FEATURES)
        chosen->tree.max_features = data->classes ? HY_ROOT_OF_FEATURES : 1.0 / 3;
    HY_TRY(check_params(run, self, data, refits) &&
           (refits || (searched.x = hy_table_to_search(run, &scratch, &chosen->tree, given->x))) &&
           hy_afford(run, (double)count * ((chosen->keep_nodes ? 104 : 40) * leaves + 500),
                     "a forest of this size", "fewer trees or larger leaves take less"));
    *forest = (hy_forest){.count = count,
                          .trees = HY_NEW(run, self->arena, hy_forest_tree, count),
                          .oob_score = NAN,
                          .oob_loss = NAN};
    planting p = {.self = self,
                  .scratch = &scratch,
                  .growers = HY_NEW(run, &scratch, hy_ranked_grower *, hy_workers(run, count)),
                  .encoded.data = *data,
                  .earlier = self->warm_start,
                  .refits = refits,
                  .in_bag = HY_NEW(run, &scratch, uint64_t *, count),
                  .gains = HY_NEW(run, &scratch, feature_gains, count)};
    HY_TRY(refits ? hy_weigh_classes(run, &scratch, data, &chosen->tree.class_weight,
                                     &p.encoded.data.weights)
                  : hy_rank_table(run, &scratch, data, chosen, &p.ranked) &&
                        (p.ranked.ranks ||
                         hy_encode_for_trees(run, &scratch, self, data, &p.encoded)));
    HY_TRY(hy_ok(run));
    /* Rows out of the bag have neighbours in time that are in it, so their score is no forecast. */
    return hy_parallel(run, "growing trees", count, plant_tree, &p) && sum_gains(run, &p, forest) &&
           (!chosen->oob_score || !chosen->bootstrap || data->policy.kind == HY_FORWARD ||
            score_out_of_bag(run, &p, data, forest));
}

bool hy_fit_forest(hy_run *run, hy_fitted *self, const hy_data *data) {
    return plant_forest(run, self, data, false);
}

bool hy_refit_forest_leaves(hy_run *run, hy_fitted *self, const hy_data *data) {
    return plant_forest(run, self, data, true);
}
