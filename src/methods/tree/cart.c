/* The `tree` method, CART: its parameters, and the choice of how to prune. src/trees/ grows and
 * prunes it. */
#include "core/parallel.h"
#include "methods/methods.h"
#include "trees/measure.h"
#include "trees/params.h"
#include "trees/presenting.h"
#include "trees/prune.h"
#include "trees/rules/rule_list.h"
#include "validation/folds.h"

#include <string.h>

#define PARAM(field, kind) HY_PARAM(hy_tree_params, field, kind)

static const hy_param params[] = {
    HY_TREE_GROWTH_PARAMS,
    HY_MAX_FEATURES_PARAM("all", ""),
    {PARAM(multiway, HY_BOOL), "false",
     .help = "Gives each level of a category its own branch instead of forming two subsets"},
    {PARAM(prune, HY_CHOICE), "auto", "auto|cv|reduced_error|none",
     .help = "How to choose the size; auto is cv unless ccp_alpha is given"},
    {PARAM(prune_folds, HY_INTEGER), "auto", "auto", .min = 2,
     .help = "The folds for prune=cv; auto is 10, of which it uses no more than hold 20,000 rows"},
    {PARAM(validation_fraction, HY_REAL), "0.25", .max = 0.9, .positive = true,
     .help = "The share of rows that prune=reduced_error sets aside"},
    {PARAM(smoothing, HY_REAL), "auto", "auto", .max = 1e9,
     .help = HY_SMOOTHING_HELP "; auto is 1 in each leaf, or 0 with prune=none or monotone"},
    {0},
};

/* Replaces each `auto`, so that the model records what was done. */
static bool settle_params(hy_run *run, const hy_data *data, hy_tree_params *chosen) {
    HY_TRY(hy_settle_criterion(run, "tree", data, chosen));
    if (chosen->prune == HY_PRUNE_AUTO)
        chosen->prune = chosen->ccp_alpha > 0 ? HY_PRUNE_NONE : HY_PRUNE_CV;
    HY_REQUIRE(chosen->prune == HY_PRUNE_NONE || chosen->ccp_alpha == 0, run, HY_BAD_USAGE,
               "tree: ccp_alpha fixes the pruning, so leave out either it or prune");
    HY_REQUIRE(chosen->prune == HY_PRUNE_NONE || !data->n_joint, run, HY_BAD_USAGE,
               "tree: with several targets, give prune=none or ccp_alpha");
    if (chosen->smoothing < 0)
        chosen->smoothing =
            chosen->prune != HY_PRUNE_NONE && data->classes && !chosen->monotone.count;
    HY_REQUIRE(chosen->smoothing == 0 || !chosen->monotone.count, run, HY_BAD_USAGE,
               "tree: smoothing would undo monotone, so leave out one of them");
    if (chosen->prune != HY_PRUNE_NONE && hy_fold_units(run, data) < 2) {
        hy_warn(run, "tree: not pruned, as there is no second %s to hold out", hy_unit_name(data));
        chosen->prune = HY_PRUNE_NONE;
    }
    return hy_ok(run);
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    hy_tree_params *chosen = self->params;
    hy_encoded encoded;
    hy_tree_state *state = self->state;
    HY_TRY(settle_params(run, data, chosen) &&
           hy_encode_for_trees(run, &scratch, self, data, &encoded));
    if (chosen->prune == HY_PRUNE_CV)
        return hy_prune_by_cv(run, self->arena, &encoded, state);
    if (chosen->prune == HY_PRUNE_REDUCED_ERROR)
        return hy_prune_by_holdout(run, self->arena, &encoded, state);
    return hy_prune_at(run, self->arena, &encoded, chosen->ccp_alpha, true, state) &&
           (!data->n_joint ||
            hy_measure_tree(run, self->arena, chosen->criterion, &encoded.data, &state->tree));
}

static bool refit_leaves(hy_run *run, hy_fitted *self, const hy_data *given) {
    HY_SCRATCH(scratch);
    hy_tree_params *chosen = self->params;
    const hy_tree_state *earlier = self->warm_start->state;
    hy_tree_state *state = self->state;
    hy_data data = *given;
    HY_REQUIRE(!chosen->monotone.count, run, HY_BAD_USAGE,
               "tree: refitted leaves cannot be kept monotone");
    state->grown_leaves = earlier->grown_leaves;
    state->alpha = earlier->alpha;
    return settle_params(run, given, chosen) &&
           hy_weigh_classes(run, &scratch, given, &chosen->class_weight, &data.weights) &&
           hy_copy_tree(run, self->arena, &earlier->tree, NULL, &state->tree) &&
           hy_measure_tree(run, self->arena, chosen->criterion, &data, &state->tree);
}

enum { ROWS_AT_ONCE = 8192 };

typedef struct {
    const hy_fitted *self;
    const hy_table *x;
    double *outputs;
} predicting;

static bool predict_block(hy_run *run, void *job, size_t task, size_t worker) {
    const predicting *work = job;
    const hy_tree *tree = &((const hy_tree_state *)work->self->state)->tree;
    for (size_t row = task * ROWS_AT_ONCE; row < HY_MIN((task + 1) * ROWS_AT_ONCE, work->x->rows);
         row++) {
        uint32_t leaf = hy_leaf_for(tree, work->x, row);
        for (size_t k = 0; k < tree->width; k++)
            work->outputs[row * tree->width + k] = hy_node_output(work->self, leaf, k);
    }
    return true;
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return hy_parallel(run, "predicting", hy_blocks(x->rows, ROWS_AT_ONCE), predict_block,
                       &(predicting){self, x, outputs});
}

static void find_leaves(const hy_fitted *self, const hy_table *x, double *nodes) {
    for (size_t row = 0; row < x->rows; row++)
        nodes[row] = hy_leaf_for(&((const hy_tree_state *)self->state)->tree, x, row);
}

/* The alphas follow from the nodes, so they are not saved, but they can be asked for. */
static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    HY_SCRATCH(scratch);
    const hy_tree *tree = &((const hy_tree_state *)self->state)->tree;
    if (!archive->query || strcmp(archive->sought, "collapse_alphas") != 0)
        return hy_archive_tree_state(archive, self);
    double *alphas = hy_collapse_alphas(archive->run, &scratch, tree);
    return alphas &&
           hy_archive_array(archive, "collapse_alphas", HY_F64, &alphas, tree->nodes.count);
}

static bool lower(const hy_fitted *self, hy_formula *f) {
    return hy_lower_tree(self, NULL, f);
}

static void view_rules(hy_run *run, const hy_fitted *self, hy_report *report, json_t *object) {
    hy_view_tree_as_rules(run, self, NULL, report, object);
}

static double cost(hy_shape shape) {
    /* Pruning grows a tree for each fold that it uses. */
    double trees = 1 + fmin(10, ceil(2e5 / shape.rows));
    return 1e-8 * trees * shape.rows * log2(shape.rows + 2) * (shape.columns + 3 * shape.entries) *
           (1 + shape.classes / 200);
}

static void contribute_row(const void *job, const hy_contribution_array *array, size_t row,
                           double *amounts, double *spare) {
    const hy_fitted_rows *rows = job;
    hy_add_path_contributions(rows->self, rows->x, row, array, amounts);
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    return hy_fill_contributions(run, array, x->rows, 0, contribute_row,
                                 &(hy_fitted_rows){self, x});
}

static const hy_contributor contributor = {hy_list_tree_scores, contribute};

static const hy_predictor predictor = {
    .tasks = HY_CLASSIFICATION | HY_REGRESSION,
    .serves_joint_targets = true,
    .cost = cost,
    .refit_leaves = refit_leaves,
    .predict = predict,
    .leaves = find_leaves,
    .explain = hy_explain_tree,
    .view_rules = view_rules,
    .contributor = &contributor,
};

const hy_method hy_tree_method = {
    .name = "tree",
    .title = "decision tree",
    .purpose = "A decision tree, exact and pruned by cross-validation",
    .details =
        "Tries every threshold of every number column and subsets of each category's levels. "
        "Missing values take the branch that suited the training rows that had them, and "
        "anything unseen takes the larger branch. Columns need no scaling or coding.",
    .params = params,
    .params_size = sizeof(hy_tree_params),
    .state_size = sizeof(hy_tree_state),
    .finds_infinity = true,
    .fit = fit,
    .archive = archive_state,
    .summarise = hy_summarise_tree,
    .lower = lower,
    .predictor = &predictor,
};
