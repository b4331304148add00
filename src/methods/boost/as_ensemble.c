/* Boosted trees as an ensemble of binary trees, for their Shapley values and their formula. */
#include "methods/boost/boost.h"
#include "trees/ensemble.h"

static size_t list_nodes(const hy_fitted *self, size_t score, size_t tree,
                         hy_ensemble_node *nodes) {
    const hy_boost *model = self->state;
    const uint32_t *start = model->starts + score * hy_trees_of_a_score(model) + tree;
    uint32_t count = start[1] - start[0], node_of[HY_MAX_BOOSTED_LEAVES] = {0};
    for (uint32_t s = 1; s < count; s++) {
        const hy_bin_split *split = &model->splits[*start + s];
        nodes[node_of[split->leaf]] =
            (hy_ensemble_node){2 * s - 1, (uint32_t)model->columns[split->column].feature, split};
        node_of[split->leaf] = 2 * s - 1;
        node_of[s] = 2 * s;
    }
    for (uint32_t s = 0; s < count; s++) {
        hy_boosted_leaf leaf = model->leaves[*start + s];
        nodes[node_of[s]] =
            (hy_ensemble_node){.weight = leaf.weight, .value = model->scale * leaf.value};
    }
    return 2 * (size_t)count - 1;
}

static const void *read_rows(hy_run *run, hy_arena *arena, const hy_fitted *self, const hy_table *x,
                             size_t first, size_t count) {
    const hy_boost *model = self->state;
    uint8_t *bins = hy_allocate(run, arena, model->n_columns, count);
    for (size_t j = 0; bins && j < model->n_columns; j++)
        if (model->gains[j] > 0)
            hy_bin_rows(&model->columns[j], x, first, count, bins + j * count);
    return bins;
}

static void choose_children(const hy_fitted *self, size_t tree, const void *given,
                            const hy_table *x, const void *read, size_t first, size_t count,
                            uint8_t *children) {
    const hy_bin_split split = *(const hy_bin_split *)given;
    const uint8_t *bins = (const uint8_t *)read + split.column * count;
    for (size_t row = 0; row < count; row++)
        children[row] = hy_split_moves(&split, bins[row]);
}

/* The bins of a number that move reach to its last, so each side is one interval. */
static bool test_child(hy_run *run, hy_arena *arena, const hy_fitted *self, size_t tree,
                       const void *given, size_t child, hy_test *test) {
    const hy_bin_split *split = given;
    const hy_bins *bins = &((const hy_boost *)self->state)->columns[split->column];
    uint8_t missing = (uint8_t)hy_missing_bin(bins);
    *test = hy_any_value((uint32_t)bins->feature);
    test->missing = hy_split_moves(split, missing) == child;
    test->negated = hy_split_moves(split, (uint8_t)(missing + 1)) == child;
    if (!bins->of_level) {
        *(child ? &test->above : &test->at_most) =
            split->low < bins->values ? bins->edges[split->low - 1] : INFINITY;
        return true;
    }
    size_t count = self->inputs->columns.items[bins->feature].levels.count;
    int32_t *levels = HY_NEW(run, arena, int32_t, count);
    for (size_t level = 0; levels && level < count; level++)
        if ((hy_split_moves(split, (uint8_t)bins->of_level[level]) == child) != test->negated)
            levels[test->n_levels++] = (int32_t)level;
    return (test->levels = levels) != NULL;
}

static hy_ensemble as_ensemble(const hy_fitted *self) {
    return (hy_ensemble){.self = self,
                         .trees = hy_trees_of_a_score(self->state),
                         .max_nodes = (size_t)2 * HY_MAX_BOOSTED_LEAVES,
                         .list_nodes = list_nodes,
                         .read_rows = read_rows,
                         .choose_children = choose_children,
                         .test_child = test_child};
}

static bool list_scores(hy_run *run, hy_arena *arena, const hy_fitted *self,
                        hy_score_list *scores) {
    hy_ensemble ensemble = as_ensemble(self);
    HY_TRY(hy_list_usual_scores(run, arena, self, scores));
    for (size_t k = 0; k < scores->names.count; k++)
        scores->bases[k] = ((const hy_boost *)self->state)->bases[k];
    return hy_add_mean_leaves(run, &ensemble, scores);
}

static bool contribute(hy_run *run, const hy_fitted *self, const hy_table *x,
                       const hy_contribution_array *array) {
    hy_ensemble ensemble = as_ensemble(self);
    return hy_find_shapley_values(run, &ensemble, x, array);
}

const hy_contributor hy_boost_contributor = {list_scores, contribute, .in_vectors = true};

bool hy_lower_boost(const hy_fitted *self, hy_formula *f) {
    const hy_boost *model = self->state;
    hy_ensemble ensemble = as_ensemble(self);
    hy_refs scores = hy_lower_ensemble(&ensemble, model->bases, hy_score_count(self->target), f);
    for (size_t k = 0; k < scores.count && hy_ok(f->run); k++)
        if (f->terms.items[scores.items[k]].operation == HY_SUM)
            f->terms.items[scores.items[k]].name =
                hy_score_name(f->run, f->arena, model->loss.kind, self->target, k);
    return hy_lower_link(f, model->loss.kind, self->target, scores);
}
