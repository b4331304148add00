/* A tree as data for the presenters: its size, its nodes and the importance of its columns. */
#include "core/number.h"
#include "core/sort.h"
#include "report/figure.h"
#include "trees/condition.h"
#include "trees/presenting.h"

enum { MAX_NODES_IN_BRIEF = 31, MAX_COLUMNS_IN_BRIEF = 10 };

typedef struct {
    uint32_t parent, depth, leaves;
} node_place;

/* Relies on breadth-first order: the last node is a deepest one. */
static node_place *place_nodes(hy_run *run, hy_arena *arena, const hy_tree *tree) {
    node_place *places = HY_NEW(run, arena, node_place, tree->nodes.count);
    for (uint32_t i = 0; places && i < tree->nodes.count; i++) {
        const hy_node *node = &tree->nodes.items[i];
        for (uint32_t c = node->first_child; c < node->first_child + node->n_children; c++)
            places[c] = (node_place){i, places[i].depth + 1, 0};
    }
    for (size_t i = places ? tree->nodes.count : 0; i-- > 0;) {
        places[i].leaves += !tree->nodes.items[i].n_children;
        places[places[i].parent].leaves += i ? places[i].leaves : 0;
    }
    return places;
}

static void put_node(hy_run *run, const hy_fitted *self, const hy_tree *tree,
                     const node_place *places, uint32_t index, json_t *object) {
    HY_SCRATCH(scratch);
    const hy_node *node = &tree->nodes.items[index],
                  *parent = &tree->nodes.items[places[index].parent];
    const double *values = hy_node_values(tree, index);
    hy_condition condition;
    hy_put_count(run, object, "id", index);
    hy_put_count(run, object, "depth", places[index].depth);
    if (index &&
        hy_branch_condition(run, &scratch, tree, parent, index - parent->first_child, &condition)) {
        hy_put_count(run, object, "parent", places[index].parent);
        hy_put_string(run, object, "condition",
                      hy_condition_text(run, &scratch, self->inputs, &condition));
        hy_put_condition(run, object, self->inputs, &condition);
    }
    hy_put_count(run, object, "rows", node->rows);
    hy_put_number(run, object, "impurity", node->impurity);
    hy_put_bool(run, object, "leaf", !node->n_children);
    if (self->target->task == HY_REGRESSION) {
        hy_put_number(run, object, "prediction", values[0]);
        hy_put_number(run, object, "deviation", hy_node_deviation(self, node));
        return;
    }
    const char *const *labels = self->target->labels.items;
    hy_put_string(run, object, "prediction", labels[hy_argmax(values, tree->width)]);
    json_t *counts = hy_put_object(run, object, "counts");
    for (size_t k = 0; k < tree->width; k++)
        if (values[k] > 0)
            hy_put_number(run, counts, labels[k], values[k]);
}

static bool put_nodes(hy_run *run, const hy_fitted *self, const hy_tree *tree,
                      const node_place *places, size_t depth, json_t *list) {
    HY_SCRATCH(scratch);
    uint32_t *stack = HY_NEW(run, &scratch, uint32_t, tree->nodes.count);
    for (size_t height = 1; height && hy_keep_going(run);) {
        uint32_t index = stack[--height];
        const hy_node *node = &tree->nodes.items[index];
        json_t *object = hy_put_object(run, list, NULL);
        put_node(run, self, tree, places, index, object);
        if (node->n_children && places[index].depth == depth)
            hy_put_count(run, object, "hidden", places[index].leaves);
        else
            for (uint32_t c = node->n_children; c-- > 0;)
                stack[height++] = node->first_child + c;
    }
    return hy_ok(run);
}

/* The change in weight times impurity that each listed feature brings, which is never positive. */
typedef struct {
    size_t count;
    size_t *features;
    double *changes, total;
} feature_changes;

/* Lists every column, but only the sparse features in use: a sparse block may be far wider than
 * memory. */
static bool sum_by_feature(hy_run *run, hy_arena *arena, const hy_tree *tree, size_t columns,
                           feature_changes *sums) {
    const hy_node *nodes = tree->nodes.items;
    size_t n_nodes = tree->nodes.count, room = columns + n_nodes;
    double *keys = HY_NEW(run, arena, double, n_nodes);
    *sums = (feature_changes){columns, HY_NEW(run, arena, size_t, room),
                              HY_NEW(run, arena, double, room)};
    HY_TRY(hy_ok(run));
    for (size_t j = 0; j < columns; j++)
        sums->features[j] = j;
    for (size_t i = 0; i < n_nodes; i++)
        keys[i] = nodes[i].feature;
    const hy_ranked *order = hy_rank_new(run, arena, keys, n_nodes);
    HY_TRY(order);
    for (size_t i = 0; i < n_nodes; i++) {
        const hy_node *node = &nodes[order[i].index];
        double gain = node->weight * node->impurity;
        for (size_t c = node->first_child; c < node->first_child + node->n_children; c++)
            gain -= nodes[c].weight * nodes[c].impurity;
        if (!node->n_children || gain <= 0)
            continue;
        if (!sums->count || node->feature > sums->features[sums->count - 1])
            sums->features[sums->count++] = node->feature;
        sums->changes[HY_MIN(node->feature, sums->count - 1)] -= gain;
        sums->total -= gain;
    }
    return true;
}

static void put_importances(hy_run *run, const hy_fitted *self, const hy_tree *tree,
                            size_t max_shown, hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    feature_changes sums;
    if (!sum_by_feature(run, &scratch, tree, self->inputs->columns.count, &sums))
        return;
    const hy_ranked *order = hy_rank_new(run, &scratch, sums.changes, sums.count);
    json_t *importances = hy_put_object(run, object, "importances"),
           *rows = hy_view_rows(run, report);
    for (size_t i = 0; order && i < sums.count; i++) {
        double share = sums.total < 0 ? sums.changes[order[i].index] / sums.total : 0;
        const char *name =
            hy_feature_name(run, &scratch, self->inputs, sums.features[order[i].index]);
        hy_put_number(run, importances, name, share);
        if (share > 0 && i < max_shown) {
            json_t *row = hy_put_object(run, rows, NULL);
            hy_put_string(run, row, "column", name);
            hy_put_number(run, row, "importance", share);
        }
    }
    hy_view_table(run, report, "Importance: each column's share of the fall in impurity", rows,
                  "column|importance");
    hy_view_as_detail(run, report);
    hy_view_bars_of(run, report, "The columns that the tree uses most",
                    "share of the fall in impurity, in training", rows, "column", "importance");
}

static void put_pruning(hy_run *run, const hy_tree_state *state, json_t *object) {
    json_t *pruning = hy_put_object(run, object, "pruning");
    hy_put_count(run, pruning, "grown_leaves", state->grown_leaves);
    hy_put_number(run, pruning, "ccp_alpha", state->alpha);
    json_t *curve = hy_put_array(run, pruning, "curve");
    for (size_t i = 0; i < state->curve.count; i++) {
        json_t *point = hy_put_object(run, curve, NULL);
        hy_put_number(run, point, "ccp_alpha", state->curve.alphas[i]);
        hy_put_number(run, point, "n_leaves", state->curve.leaves[i]);
        hy_put_number(run, point, "loss", state->curve.losses[i]);
        hy_put_number(run, point, "standard_error", state->curve.errors[i]);
    }
}

static void draw_pruning(hy_run *run, const hy_pruning_curve *curve, size_t leaves,
                         hy_report *report) {
    double min = INFINITY;
    if (curve->count < 2)
        return;
    for (size_t i = 0; i < curve->count; i++)
        min = fmin(min, curve->losses[i] - curve->errors[i]);
    json_t *plot = hy_view_plot(
        run, report, "The pruning curve",
        (hy_axis){"leaves", curve->leaves[0] > 20 ? HY_LOG_AXIS : HY_WHOLE_AXIS},
        (hy_axis){"loss on held-out rows", min > 0 && curve->losses[curve->count - 1] > 10 * min
                                               ? HY_LOG_AXIS
                                               : HY_PLAIN_AXIS});
    hy_plot_line(run, plot,
                 (hy_line){.count = curve->count,
                           .x = curve->leaves,
                           .y = curve->losses,
                           .stroke = HY_DOTTED_WITH_VALUES,
                           .errors = curve->errors});
    for (size_t i = 0; i < curve->count; i++)
        if (curve->leaves[i] == (double)leaves)
            hy_plot_rings(run, plot, "chosen",
                          (hy_points){1, &curve->leaves[i], &curve->losses[i]});
    hy_caption(run, plot, "The band reaches one standard error each way.");
}

json_t *hy_put_tree(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                    const char *how, hy_report *report, json_t *object) {
    HY_SCRATCH(scratch);
    const hy_tree_state *state = self->state;
    const hy_tree *tree = &state->tree;
    const node_place *places = place_nodes(run, &scratch, tree);
    if (!places)
        return NULL;
    size_t leaves = places[0].leaves, depth = places[tree->nodes.count - 1].depth;
    hy_put_count(run, object, "n_leaves", leaves);
    hy_put_count(run, object, "n_nodes", tree->nodes.count);
    hy_put_count(run, object, "depth", depth);

    hy_view_text(
        run, report, "It has %zu lea%s and a depth of %zu%s.", leaves, leaves == 1 ? "f" : "ves",
        depth,
        leaves < state->grown_leaves
            ? hy_format(run, &scratch, ", pruned from %zu leaves by %s", state->grown_leaves, how)
            : "");

    size_t shown = options->depth < 0 ? depth : (size_t)options->depth;
    if (options->brief && options->depth < 0 && tree->nodes.count > MAX_NODES_IN_BRIEF)
        shown = places[MAX_NODES_IN_BRIEF].depth - 1;
    json_t *nodes = hy_put_array(run, object, "nodes");
    put_nodes(run, self, tree, places, shown, nodes);
    hy_view_tree(run, report, shown < depth ? "The top of the tree" : NULL, nodes);
    hy_view_drawn_tree(run, report, nodes, &(hy_legend){self->target->name, self->target->labels});

    put_pruning(run, state, object);
    draw_pruning(run, &state->curve, leaves, report);
    return nodes;
}

void hy_summarise_tree(hy_run *run, const hy_fitted *self, const hy_show_options *options,
                       hy_report *report, json_t *object) {
    int prune = ((const hy_tree_params *)self->params)->prune;
    hy_put_tree(run, self, options,
                prune == HY_PRUNE_CV              ? "cross-validation"
                : prune == HY_PRUNE_REDUCED_ERROR ? "the error on held-out rows"
                                                  : "ccp_alpha",
                report, object);
    put_importances(run, self, self->state, options->brief ? MAX_COLUMNS_IN_BRIEF : SIZE_MAX,
                    report, object);
}
