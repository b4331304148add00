/* A tree's two forms: the full one that is grown, and the small one that a forest keeps. */
#include "methods/forest/forest.h"

#include <string.h>

static bool is_of_one_class(const hy_tree *tree, size_t index) {
    size_t present = 0;
    for (size_t k = 0; k < tree->width; k++)
        present += hy_node_values(tree, index)[k] > 0;
    return present == 1;
}

static void pack_leaf(const hy_tree *tree, size_t index, size_t classes, hy_forest_node *leaf,
                      hy_forest_tree *packed) {
    const double *values = hy_node_values(tree, index);
    if (!classes) {
        leaf->number = values[0];
    } else if (is_of_one_class(tree, index)) {
        leaf->code = (uint32_t)hy_argmax(values, classes);
    } else {
        leaf->code = (uint32_t)(classes + packed->n_mixed);
        for (size_t k = 0; k < classes; k++)
            packed->shares[packed->n_mixed * classes + k] =
                values[k] / tree->nodes.items[index].weight;
        packed->n_mixed++;
    }
}

static void pack_split(const hy_table *x, const hy_tree *tree, const hy_node *node,
                       hy_forest_node *split, hy_forest_tree *packed) {
    uint32_t missing =
        node->missing_branch < 0 ? node->default_branch : (uint32_t)node->missing_branch;
    split->code = 2 * node->feature + missing;
    split->number = node->n_routes ? (double)packed->n_set_words : node->threshold;
    if (!node->n_routes)
        return;
    size_t words = hy_set_words(&x->columns.items[node->feature]);
    uint32_t *set = packed->sets + packed->n_set_words;
    memset(set, node->default_branch ? 255 : 0, words * sizeof *set);
    *set ^= (missing ^ node->default_branch) << hy_level_bit(HY_MISSING);
    for (uint32_t i = 0; i < node->n_routes; i++) {
        hy_route route = tree->routes.items[node->first_route + i];
        size_t bit = hy_level_bit(route.level);
        set[bit / 32] ^= (route.branch ^ node->default_branch) << bit % 32;
    }
    packed->n_set_words += words;
}

bool hy_pack_tree(hy_run *run, const hy_fitted *self, const hy_tree *tree, hy_forest_tree *packed) {
    HY_SCRATCH(scratch);
    hy_arena *arena = self->arena;
    size_t count = tree->nodes.count, classes = self->target->labels.count, mixed = 0, words = 0;
    for (const hy_node *node = tree->nodes.items; node < tree->nodes.items + count; node++) {
        mixed += !node->n_children && classes &&
                 !is_of_one_class(tree, (size_t)(node - tree->nodes.items));
        words += node->n_routes ? hy_set_words(&self->inputs->columns.items[node->feature]) : 0;
    }
    uint32_t *sources = HY_NEW(run, &scratch, uint32_t, count);
    *packed = (hy_forest_tree){.count = count,
                               .nodes = HY_NEW(run, arena, hy_forest_node, count),
                               .weights = HY_NEW(run, arena, float, count),
                               .shares = HY_NEW(run, arena, double, mixed *classes),
                               .sets = HY_NEW(run, arena, uint32_t, words)};
    if (((const hy_forest_params *)self->params)->keep_nodes)
        packed->details = HY_NEW(run, arena, hy_node_details, count);
    HY_TRY(hy_ok(run));
    for (uint32_t i = 0, next = 1; i < count; i++) {
        const hy_node *node = &tree->nodes.items[sources[i]];
        if (packed->details)
            packed->details[i] =
                (hy_node_details){node->weight, node->impurity,
                                  classes ? 0 : *hy_node_values(tree, sources[i]), node->rows};
        if (!node->n_children) {
            packed->weights[i] = (float)fmax(node->weight / tree->nodes.items->weight, 1e-37);
            pack_leaf(tree, sources[i], classes, &packed->nodes[i], packed);
            continue;
        }
        pack_split(self->inputs, tree, node, &packed->nodes[i], packed);
        packed->nodes[i].child = next;
        sources[next++] = node->first_child;
        sources[next++] = node->first_child + 1;
    }
    return true;
}

static bool unpack_split(hy_run *run, hy_arena *arena, const hy_table *inputs,
                         const hy_forest_tree *packed, const hy_forest_node *split, hy_node *node,
                         hy_tree *tree) {
    node->feature = split->code / 2;
    node->first_child = split->child;
    node->n_children = 2;
    node->default_branch = split->code % 2;
    node->missing_branch = (int32_t)node->default_branch;
    if (!hy_splits_levels(inputs, node->feature)) {
        node->threshold = split->number;
        return true;
    }
    const uint32_t *set = packed->sets + (size_t)split->number;
    node->default_branch = *set >> hy_level_bit(HY_UNSEEN) & 1;
    node->first_route = (uint32_t)tree->routes.count;
    node->n_routes = (uint32_t)inputs->columns.items[node->feature].levels.count;
    for (int32_t level = 0; level < (int32_t)node->n_routes; level++) {
        size_t bit = hy_level_bit(level);
        HY_TRY(HY_PUSH(run, arena, tree->routes, (hy_route){level, set[bit / 32] >> bit % 32 & 1}));
    }
    HY_REQUIRE(node->n_routes, run, HY_BAD_MODEL,
               "the forest splits a category that has no levels");
    return true;
}

bool hy_unpack_tree(hy_run *run, hy_arena *arena, const hy_fitted *self,
                    const hy_forest_tree *packed, hy_tree *tree) {
    size_t classes = self->target->labels.count;
    HY_REQUIRE(packed->details, run, HY_BAD_USAGE,
               "this forest was fitted without keep_nodes=true");
    *tree = (hy_tree){.width = hy_output_width(self->target)};
    HY_TRY(HY_RESERVE(run, arena, tree->nodes, packed->count) &&
           HY_RESERVE(run, arena, tree->values, packed->count * tree->width));
    tree->nodes.count = packed->count;
    tree->values.count = packed->count * tree->width;
    for (size_t i = 0; i < packed->count; i++) {
        hy_node_details details = packed->details[i];
        hy_node *node = &tree->nodes.items[i];
        *node =
            (hy_node){.rows = details.rows, .weight = details.weight, .impurity = details.impurity};
        *hy_node_values(tree, i) = details.value;
        HY_TRY(!packed->nodes[i].child ||
               unpack_split(run, arena, self->inputs, packed, &packed->nodes[i], node, tree));
    }
    for (size_t i = packed->count; i-- > 0;) {
        const hy_forest_node *node = &packed->nodes[i];
        for (size_t k = 0; k < classes; k++)
            hy_node_values(tree, i)[k] =
                node->child
                    ? hy_node_values(tree, node->child)[k] +
                          hy_node_values(tree, node->child + 1)[k]
                    : packed->details[i].weight * hy_forest_output(packed, node, classes, k);
    }
    return true;
}
