/* The `forest` method: its parameters, its part of the model file and its descriptor. */
#include "core/number.h"
#include "estimator/reasons.h"
#include "methods/forest/forest.h"
#include "methods/methods.h"
#include "trees/ensemble.h"
#include "trees/params.h"
#include <string.h>

#define PARAM(field, kind) HY_PARAM(hy_forest_params, field, kind)
static const hy_param params[] = {
    {PARAM(n_estimators, HY_INTEGER), "100", .min = 1, .max = 1e6, .help = "The number of trees"},
    HY_MAX_FEATURES_PARAM("auto", "; auto is sqrt for classes, and otherwise a third"),
    HY_TREE_GROWTH_PARAMS,
    {PARAM(bootstrap, HY_BOOL), "true", .help = "Grows each tree on rows drawn with replacement"},
    {PARAM(max_samples, HY_REAL), "1", .max = 10, .positive = true,
     .help = "The number of those draws, as a share of the rows"},
    {PARAM(balance_samples, HY_BOOL), "false",
     .help = "Makes the classes weigh the same in each tree's draws"},
    {PARAM(keep_nodes, HY_BOOL), "false",
     .help =
         "Keeps every node's weight and impurity, so that the trees can be taken out or added to"},
    {PARAM(oob_score, HY_BOOL), "true",
     .help = "Scores each row by the trees that did not draw it, except going forward in time"},
    {PARAM(smoothing, HY_REAL), "0.5", .max = 1e9,
     .help = "Imagined trees that give every class the same probability, so that none is 0"},
    {0},
};

_Static_assert(offsetof(hy_forest_params, tree) == 0,
               "a tree's parameters go by their own offsets");

static double cost(hy_shape shape) {
    return 3e-7 * shape.rows * log2(shape.rows + 2) * (shape.columns + 3 * shape.entries + 5);
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return hy_average_trees(run, self, x, NULL, outputs);
}

/* The file has a tag for each node: twice its code, plus 1 for a split. Only splits and a
 * regression's leaves have numbers, and only leaves have weights. */
typedef struct {
    uint32_t *tags;
    double *numbers;
    float *weights;
} listed_nodes;

static void list_nodes(const hy_forest_tree *tree, bool values, listed_nodes listed) {
    for (size_t i = 0; i < tree->count; i++) {
        const hy_forest_node *node = &tree->nodes[i];
        listed.tags[i] = 2 * node->code + (node->child != 0);
        if (node->child || values)
            *listed.numbers++ = node->number;
        if (!node->child)
            *listed.weights++ = tree->weights[i];
    }
}

static bool is_valid_node(const hy_fitted *self, const hy_forest_tree *tree, size_t index) {
    const hy_forest_node *node = &tree->nodes[index];
    size_t feature = node->code >> 1, classes = self->target->labels.count;
    if (!node->child)
        return tree->weights[index] > 0 && tree->weights[index] <= 2 &&
               (classes ? node->code < classes + tree->n_mixed : fabs(node->number) < 1e150);
    HY_TRY(feature < hy_feature_count(self->inputs) && !isnan(node->number));
    return !hy_splits_levels(self->inputs, feature) ||
           (node->number >= 0 &&
            node->number + (double)hy_set_words(&self->inputs->columns.items[feature]) <=
                (double)tree->n_set_words);
}

/* In breadth-first order the tags alone give the links, so they cannot describe a cycle. */
static bool restore_nodes(const hy_fitted *self, listed_nodes listed, hy_forest_tree *tree) {
    size_t splits = 0, next = 1;
    for (size_t i = 0; i < tree->count; i++)
        splits += listed.tags[i] & 1;
    HY_TRY(2 * splits + 1 == tree->count);
    for (size_t i = 0; i < tree->count; i++) {
        bool split = listed.tags[i] & 1;
        tree->nodes[i] = (hy_forest_node){
            .child = split ? (uint32_t)next : 0,
            .code = listed.tags[i] >> 1,
            .number = split || !self->target->labels.count ? *listed.numbers++ : 0};
        tree->weights[i] = split ? 0 : *listed.weights++;
        HY_TRY(i < next && is_valid_node(self, tree, i));
        next += split ? 2 : 0;
    }
    return true;
}

static bool are_distributions(const double *shares, size_t count, size_t classes) {
    for (const double *own = shares; own < shares + count * classes; own += classes) {
        double sum = 0;
        for (size_t k = 0; k < classes; k++)
            sum += own[k] >= 0 ? own[k] : NAN;
        HY_TRY(fabs(sum - 1) < 1e-9);
    }
    return true;
}

static bool archive_details(const hy_archive *archive, const hy_fitted *self,
                            hy_forest_tree *tree) {
    size_t count = tree->count, stride = sizeof *tree->details;
    if (!hy_archive_has(archive, "node_rows", tree->details))
        return true;
    HY_TRY(!archive->loading ||
           (tree->details = HY_NEW(archive->run, archive->arena, hy_node_details, count)));
    hy_node_details *details = tree->details;
    HY_TRY(
        hy_archive_member(archive, "node_rows", HY_U32, &details->rows, stride, count) &&
        hy_archive_member(archive, "node_weights", HY_F64, &details->weight, stride, count) &&
        hy_archive_member(archive, "node_impurities", HY_F64, &details->impurity, stride, count) &&
        (self->target->labels.count ||
         hy_archive_member(archive, "node_values", HY_F64, &details->value, stride, count)));
    bool valid = true;
    for (const hy_node_details *own = details; archive->loading && own < details + count; own++)
        valid &= own->weight > 0 && own->impurity >= 0 &&
                 isfinite(own->weight * own->impurity + own->value);
    return hy_archive_check(archive, valid, "node_weights");
}

static bool archive_tree(const hy_archive *archive, const hy_fitted *self, hy_forest_tree *tree) {
    HY_SCRATCH(scratch);
    hy_run *run = archive->run;
    size_t classes = self->target->labels.count;
    HY_TRY(hy_archive_count(archive, "n_nodes", &tree->count) &&
           hy_archive_count(archive, "n_mixed", &tree->n_mixed) &&
           hy_archive_count(archive, "n_set_words", &tree->n_set_words) &&
           hy_archive_finite(archive, "shares", &tree->shares, tree->n_mixed * classes) &&
           hy_archive_array(archive, "sets", HY_U32, &tree->sets, tree->n_set_words));
    size_t count = tree->count;
    listed_nodes listed = {HY_NEW(run, &scratch, uint32_t, count),
                           HY_NEW(run, &scratch, double, count),
                           HY_NEW(run, &scratch, float, count + 1)};
    if (archive->loading) {
        tree->nodes = HY_NEW(run, archive->arena, hy_forest_node, count);
        tree->weights = HY_NEW(run, archive->arena, float, count);
    }
    HY_TRY(hy_ok(run));
    if (!archive->loading)
        list_nodes(tree, !classes, listed);
    return hy_archive_member(archive, "tags", HY_U32, listed.tags, sizeof *listed.tags, count) &&
           hy_archive_member(archive, "numbers", HY_F64, listed.numbers, sizeof *listed.numbers,
                             classes ? count / 2 : count) &&
           hy_archive_member(archive, "weights", HY_F32, listed.weights, sizeof *listed.weights,
                             count / 2 + 1) &&
           hy_archive_check(archive,
                            !archive->loading ||
                                (restore_nodes(self, listed, tree) &&
                                 are_distributions(tree->shares, tree->n_mixed, classes)),
                            "tags") &&
           archive_details(archive, self, tree);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_forest *forest = self->state;
    hy_archive list, item;
    if (archive->query && forest->oob_outputs && strcmp(archive->sought, "oob_outputs") == 0)
        return hy_archive_array(archive, "oob_outputs", HY_F64, &forest->oob_outputs,
                                forest->n_oob_outputs);
    HY_TRY(hy_archive_real(archive, "oob_score", &forest->oob_score) &&
           hy_archive_real(archive, "oob_loss", &forest->oob_loss) &&
           hy_archive_count(archive, "n_used", &forest->n_used) &&
           hy_archive_array(archive, "used", HY_U32, &forest->used, forest->n_used) &&
           hy_archive_finite(archive, "gains", &forest->gains, forest->n_used) &&
           hy_archive_list(archive, "trees", &forest->count, &list) &&
           hy_archive_check(archive, forest->count > 0, "trees"));
    for (size_t i = 0; i < forest->n_used; i++)
        HY_TRY(hy_archive_check(archive, forest->used[i] < hy_feature_count(self->inputs), "used"));
    HY_TRY(!archive->loading ||
           (forest->trees = HY_NEW(archive->run, archive->arena, hy_forest_tree, forest->count)));
    for (size_t t = 0; t < forest->count; t++)
        HY_TRY(hy_archive_item(&list, t, &item) && archive_tree(&item, self, &forest->trees[t]));
    return true;
}

static void summarise(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                      hy_report *report, json_t *object) {
    const hy_forest *forest = self->state;
    bool classes = self->target->labels.count > 0;
    size_t leaves = 0;
    for (size_t t = 0; t < forest->count; t++)
        leaves += forest->trees[t].count / 2 + 1;
    hy_put_count(run, object, "n_trees", forest->count);
    hy_put_count(run, object, "n_leaves", leaves);
    hy_view_text(run, report, "It averages %s tree%s with %s leaves in all.",
                 hy_grouped(forest->count).text, hy_plural(forest->count), hy_grouped(leaves).text);
    if (!isnan(forest->oob_loss)) {
        json_t *scores = hy_put_object(run, object, "out_of_bag");
        hy_put_number(run, scores, classes ? "accuracy" : "r2", forest->oob_score);
        hy_put_number(run, scores, classes ? "log_loss" : "rmse", forest->oob_loss);
        hy_view_text(
            run, report,
            "Out of bag, where each row is predicted by the trees that did not see it, its "
            "%s is %s and its %s %s.",
            classes ? "log_loss" : "rmse", hy_rounded(forest->oob_loss, 4).text,
            classes ? "accuracy" : "r2", hy_rounded(forest->oob_score, 3).text);
    }
    hy_view_gains(run, self, forest->gains, forest->used, forest->n_used, options, report, object);
}

static bool take_tree(hy_run *run, const hy_fitted *self, size_t index, hy_fitted *member) {
    const hy_forest *forest = self->state;
    hy_tree_params *chosen = member->params;
    hy_tree_state *state = member->state;
    HY_REQUIRE(index < forest->count, run, HY_BAD_USAGE, "the forest has %zu trees", forest->count);
    chosen->criterion = ((const hy_tree_params *)self->params)->criterion;
    state->grown_leaves = forest->trees[index].count / 2 + 1;
    return hy_unpack_tree(run, member->arena, self, &forest->trees[index], &state->tree);
}

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .opaque = true,
    .continues = true,
    .serves_joint_targets = true,
    .cost = cost,
    .member = take_tree,
    .member_method = "tree:prune=none,smoothing=0",
    .refit_leaves = hy_refit_forest_leaves,
    .predict = predict,
    .explain = hy_explain_by_contributions,
    .contributor = &hy_forest_contributor,
};

const hy_method hy_forest_method = {
    .name = "forest",
    .title = "random forest",
    .purpose = "A random forest: the mean of many exact trees",
    .details = "Each tree is grown in full on a bootstrap sample, and chooses each split among a "
               "few random columns. Categories and missing values go in as they do for tree. Each "
               "prediction has exact Shapley values as its reasons. Its leaves may each be of one "
               "training row.",
    .params = params,
    .params_size = sizeof(hy_forest_params),
    .state_size = sizeof(hy_forest),
    .finds_infinity = true,
    .fit = hy_fit_forest,
    .archive = archive_state,
    .summarise = summarise,
    .lower = hy_lower_forest,
    .predictor = &predictor,
};
