/* The `model_tree` method: pruning, predicting and saving. */
#include "methods/model_tree/summary.h"

#include "core/parallel.h"
#include "methods/methods.h"
#include "methods/model_tree/model_tree.h"
#include "table/numbers.h"
#include "trees/presenting.h"
#include "trees/prune.h"
#include "trees/rules/rule_list.h"

enum { BY_CV, UNPRUNED };
enum { FOLDS = 5, ENOUGH_HELD_OUT = 4000, ROWS_AT_ONCE = 8192 };

#define PARAM(field, kind) HY_PARAM(hy_model_tree_params, field, kind)

static const hy_param params[] = {
    {PARAM(max_leaf_nodes, HY_INTEGER), "32", "none", .min = 1,
     .help = "The most leaves; the splits that gain most are made first"},
    {PARAM(max_depth, HY_INTEGER), "none", "none", .min = 1,
     .help = "The most splits between the root and a leaf"},
    {PARAM(min_samples_leaf, HY_INTEGER), "auto", "auto", .min = 1,
     .help = "The fewest rows in a leaf; auto is three for each term that an equation may have, "
             "and at least 5"},
    {PARAM(prune, HY_CHOICE), "cv", "cv|none", .help = "How to choose the size"},
    {0},
};

typedef struct {
    hy_terms_table table;
    hy_equation *equations; /* of the tree on all the rows */
} growing;

static bool grow(hy_run *run, hy_arena *arena, void *job, hy_split fold, hy_tree *tree,
                 hy_losses **of_node) {
    growing *g = job;
    const hy_data *data = &g->table.data;
    hy_equation *equations;
    HY_TRY(hy_grow_model_tree(run, arena, &g->table, fold.training, fold.n_training, tree,
                              of_node ? &equations : &g->equations) &&
           (!of_node || (*of_node = HY_NEW(run, arena, hy_losses, tree->nodes.count))));
    for (size_t i = 0; of_node && i < fold.n_test; i++) {
        for (size_t node = 0, row = fold.test[i];;
             node = hy_child_for(tree, &tree->nodes.items[node], data->x, row)) {
            double error = data->values[row] - hy_evaluate_equation(tree->values.items[node],
                                                                    equations[node], data->x, row),
                   loss = data->metric == HY_MAE ? fabs(error) : error * error;
            (*of_node)[node].sum += hy_weight_at(data, row) * loss;
            (*of_node)[node].squares += hy_weight_at(data, row) * loss * loss;
            if (!tree->nodes.items[node].n_children)
                break;
        }
    }
    return true;
}

/* The pruned tree is the top of the grown one, so the two are walked together. */
static bool keep_equations(hy_run *run, hy_fitted *self, const hy_tree *grown,
                           const hy_equation *equations) {
    HY_SCRATCH(scratch);
    hy_model_tree *state = self->state;
    const hy_tree *tree = &state->pruned.tree;
    uint32_t *sources = HY_NEW(run, &scratch, uint32_t, tree->nodes.count);
    HY_TRY(sources &&
           (state->equations = HY_NEW(run, self->arena, hy_equation, tree->nodes.count)));
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const hy_node *node = &tree->nodes.items[i];
        for (uint32_t c = 0; c < node->n_children; c++)
            sources[node->first_child + c] = grown->nodes.items[sources[i]].first_child + c;
        for (size_t k = 0; !node->n_children && k < equations[sources[i]].count; k++) {
            hy_addend term = equations[sources[i]].items[k];
            HY_REQUIRE(isfinite(term.coefficient), run, HY_BAD_DATA,
                       "model_tree: the numbers are too far apart in size for an equation; try "
                       "[[step=scale]]");
            HY_TRY((!term.test.n_levels ||
                    (term.test.levels = HY_COPY(run, self->arena, int32_t, term.test.levels, 1))) &&
                   HY_PUSH(run, self->arena, state->equations[i], term));
        }
    }
    return true;
}

static bool fit(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const hy_model_tree_params *chosen = self->params;
    hy_tree_state *pruned = self->state;
    size_t units = hy_fold_units(run, data);
    growing g;
    hy_tree grown;
    hy_folds folds;
    HY_TRY(hy_make_terms_table(run, &scratch, data, chosen, &g.table));
    if (chosen->prune == UNPRUNED || units < 2) {
        HY_TRY(grow(run, &scratch, &g, (hy_split){NULL, data->x->rows}, &grown, NULL) &&
               hy_copy_tree(run, self->arena, &grown, NULL, &pruned->tree));
        pruned->grown_leaves = hy_count_leaves(&grown);
    } else {
        HY_TRY(hy_inner_folds(run, &scratch, data, FOLDS, HY_PRUNING_STREAM, &folds));
        hy_keep_enough_folds(&folds, ENOUGH_HELD_OUT);
        HY_TRY(hy_prune_by_folds(run, self->arena,
                                 &(hy_pruning_plan){&g.table.data, &folds, grow, &g, true},
                                 &scratch, &grown, pruned));
    }
    return keep_equations(run, self, &grown, g.equations);
}

typedef struct {
    const hy_model_tree *state;
    const hy_table *x;
    double *outputs;
} predicting;

static bool predict_block(hy_run *run, void *job, size_t task, size_t worker) {
    const predicting *p = job;
    const hy_tree *tree = &p->state->pruned.tree;
    for (size_t row = task * ROWS_AT_ONCE; row < HY_MIN((task + 1) * ROWS_AT_ONCE, p->x->rows);
         row++) {
        uint32_t leaf = hy_leaf_for(tree, p->x, row);
        p->outputs[row] =
            hy_evaluate_equation(tree->values.items[leaf], p->state->equations[leaf], p->x, row);
    }
    return true;
}

static bool predict(hy_run *run, const hy_fitted *self, const hy_table *x, double *outputs) {
    return hy_parallel(run, "predicting", hy_blocks(x->rows, ROWS_AT_ONCE), predict_block,
                       &(predicting){self->state, x, outputs}) &&
           hy_check_outputs(run, x, outputs, 1);
}

static bool archive_state(const hy_archive *archive, hy_fitted *self) {
    hy_model_tree *state = self->state;
    hy_archive list, item;
    HY_TRY(hy_archive_tree_state(archive, self));
    size_t count = state->pruned.tree.nodes.count;
    HY_TRY(hy_archive_list(archive, "equations", &count, &list) &&
           hy_archive_check(archive, count == state->pruned.tree.nodes.count, "equations") &&
           (!archive->loading ||
            (state->equations = HY_NEW(archive->run, archive->arena, hy_equation, count))));
    for (size_t i = 0; i < count; i++)
        HY_TRY(hy_archive_item(&list, i, &item) &&
               hy_archive_equation(&item, self->inputs, &state->equations[i]));
    return true;
}

static bool lower(const hy_fitted *self, hy_formula *f) {
    return hy_lower_tree(self, ((const hy_model_tree *)self->state)->equations, f);
}

static void view_rules(hy_run *run, const hy_fitted *self, hy_report *report, json_t *object) {
    hy_view_tree_as_rules(run, self, ((const hy_model_tree *)self->state)->equations, report,
                          object);
}

static unsigned needs(const void *chosen) {
    return HY_NEEDS_BOUNDS;
}

static double cost(hy_shape shape) {
    double terms = fmin(shape.numbers, HY_MAX_TERMS) + 8;
    return 1e-10 * fmin(6 * shape.rows, 2 * shape.rows + 1e4) * shape.numbers * terms * terms;
}

static void contribute_row(const void *job, const hy_contribution_array *array, size_t row,
                           double *amounts, double *spare) {
    const hy_fitted_rows *rows = job;
    uint32_t leaf = hy_add_path_contributions(rows->self, rows->x, row, array, amounts);
    hy_equation equation = ((const hy_model_tree *)rows->self->state)->equations[leaf];
    for (size_t i = 0; i < equation.count; i++)
        *hy_amounts_of(array, amounts, equation.items[i].test.feature) +=
            equation.items[i].coefficient * hy_addend_value(&equation.items[i], rows->x, row);
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    return hy_fill_contributions(run, array, x->rows, 0, contribute_row,
                                 &(hy_fitted_rows){self, x});
}

static const hy_contributor contributor = {hy_list_tree_scores, contribute};

static const hy_predictor predictor = {
    .tasks = HY_REGRESSION,
    .cost = cost,
    .predict = predict,
    .explain = hy_explain_model_tree,
    .view_rules = view_rules,
    .contributor = &contributor,
};

const hy_method hy_model_tree_method = {
    .name = "model_tree",
    .title = "model tree",
    .purpose = "A tree that groups the rows, with a linear equation in each leaf",
    .details = "Each split is the threshold or subset of levels whose two equations leave the "
               "least squared error. An equation keeps only the terms that earn their place, among "
               "the numbers and the common levels. A missing number counts as its column's mean.",
    .params = params,
    .params_size = sizeof(hy_model_tree_params),
    .state_size = sizeof(hy_model_tree),
    .needs = needs,
    .fit = fit,
    .archive = archive_state,
    .summarise = hy_summarise_model_tree,
    .lower = lower,
    .predictor = &predictor,
};
