/* A forest as an ensemble of binary trees, for its Shapley values and its formula. Its scores are
 * the probabilities themselves; of two classes, that of the second. */
#include "methods/forest/forest.h"
#include "trees/ensemble.h"

static double all_trees(const hy_fitted *self) {
    return (double)((const hy_forest *)self->state)->count + hy_imagined_trees(self);
}

static double base_of(const hy_fitted *self) {
    return hy_imagined_trees(self) / (double)hy_output_width(self->target) / all_trees(self);
}

static size_t list_nodes(const hy_fitted *self, size_t score, size_t index,
                         hy_ensemble_node *nodes) {
    const hy_forest_tree *tree = &((const hy_forest *)self->state)->trees[index];
    size_t classes = self->target->labels.count, label = score + (classes == 2);
    double share = 1 / all_trees(self);
    for (size_t i = 0; i < tree->count; i++) {
        const hy_forest_node *node = &tree->nodes[i];
        nodes[i] = (hy_ensemble_node){
            .child = node->child,
            .feature = node->code >> 1,
            .split = node,
            .weight = tree->weights[i],
            .value = node->child ? 0 : share * hy_forest_output(tree, node, classes, label)};
    }
    return tree->count;
}

static void choose_children(const hy_fitted *self, size_t index, const void *split,
                            const hy_table *x, const void *read, size_t first, size_t count,
                            uint8_t *children) {
    const hy_forest_tree *tree = &((const hy_forest *)self->state)->trees[index];
    for (size_t row = 0; row < count; row++)
        children[row] = (uint8_t)hy_forest_side(tree, split, x, first + row);
}

static bool test_child(hy_run *run, hy_arena *arena, const hy_fitted *self, size_t index,
                       const void *split, size_t child, hy_test *test) {
    const hy_forest_node *node = split;
    *test = hy_any_value(node->code >> 1);
    test->missing = (node->code & 1) == child;
    if (!hy_splits_levels(self->inputs, test->feature)) {
        *(child ? &test->above : &test->at_most) = node->number;
        return true;
    }
    const uint32_t *set =
        ((const hy_forest *)self->state)->trees[index].sets + (size_t)node->number;
    size_t count = self->inputs->columns.items[test->feature].levels.count;
    int32_t *levels = HY_NEW(run, arena, int32_t, count);
    test->missing = (*set >> hy_level_bit(HY_MISSING) & 1) == child;
    test->negated = (*set >> hy_level_bit(HY_UNSEEN) & 1) == child;
    for (int32_t level = 0; levels && (size_t)level < count; level++)
        if (((set[hy_level_bit(level) / 32] >> hy_level_bit(level) % 32 & 1) == child) !=
            test->negated)
            levels[test->n_levels++] = level;
    return (test->levels = levels) != NULL;
}

static hy_ensemble as_ensemble(const hy_fitted *self) {
    const hy_forest *forest = self->state;
    hy_ensemble ensemble = {.self = self,
                            .trees = forest->count,
                            .list_nodes = list_nodes,
                            .choose_children = choose_children,
                            .test_child = test_child};
    for (size_t t = 0; t < forest->count; t++)
        ensemble.max_nodes = HY_MAX(ensemble.max_nodes, forest->trees[t].count);
    return ensemble;
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    hy_ensemble ensemble = as_ensemble(self);
    HY_TRY(hy_list_usual_scores(run, arena, self, scores));
    for (size_t k = 0; k < scores->names.count; k++)
        scores->bases[k] = base_of(self);
    return hy_add_mean_leaves(run, &ensemble, scores);
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    hy_ensemble ensemble = as_ensemble(self);
    return hy_find_shapley_values(run, &ensemble, x, array);
}

const hy_contributor hy_forest_contributor = {list_scores, contribute, .in_vectors = true};

bool hy_lower_forest(const hy_fitted *self, hy_formula *f) {
    hy_ensemble ensemble = as_ensemble(self);
    size_t classes = self->target->labels.count, count = classes > 2 ? classes : 1;
    hy_giving gives = classes ? HY_GIVES_PROBABILITIES : HY_GIVES_VALUE;
    double *bases = HY_NEW(f->run, f->arena, double, count);
    HY_TRY(bases);
    for (size_t k = 0; k < count; k++)
        bases[k] = base_of(self);
    hy_refs scores = hy_lower_ensemble(&ensemble, bases, count, f);
    HY_TRY(hy_ok(f->run) &&
           (classes != 2 || hy_give(f, gives, hy_affine(f, 1, -1, scores.items[0]))));
    for (size_t k = 0; k < count; k++)
        HY_TRY(hy_give(f, gives, scores.items[k]));
    return true;
}
