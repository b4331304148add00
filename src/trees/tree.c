/* Copying, joining and saving trees. */
#include "trees/tree.h"

#include <string.h>

#include "core/date.h"
#include "trees/presenting.h"

size_t hy_count_leaves(const hy_tree *tree) {
    size_t leaves = 0;
    for (size_t i = 0; i < tree->nodes.count; i++)
        leaves += !tree->nodes.items[i].n_children;
    return leaves;
}

static bool append_routes(hy_run *run, hy_arena *arena, hy_tree *to, const hy_tree *from,
                          hy_node *node) {
    uint32_t first = node->first_route;
    node->first_route = node->n_routes ? (uint32_t)to->routes.count : 0;
    for (uint32_t i = 0; i < node->n_routes; i++)
        HY_TRY(HY_PUSH(run, arena, to->routes, from->routes.items[first + i]));
    return true;
}

bool hy_copy_tree(hy_run *run, hy_arena *arena, const hy_tree *tree, const bool *collapsed,
                  hy_tree *copy) {
    HY_SCRATCH(scratch);
    uint32_t *sources = HY_NEW(run, &scratch, uint32_t, tree->nodes.count), count = 1;
    HY_TRY(sources);
    for (size_t i = 0; i < count; i++) {
        const hy_node *node = &tree->nodes.items[sources[i]];
        for (uint32_t child = 0; !(collapsed && collapsed[sources[i]]) && child < node->n_children;
             child++)
            sources[count++] = node->first_child + child;
    }
    *copy = (hy_tree){.width = tree->width};
    HY_TRY(HY_RESERVE(run, arena, copy->nodes, count) &&
           HY_RESERVE(run, arena, copy->values, count * tree->width));
    copy->nodes.count = count;
    copy->values.count = count * tree->width;
    for (uint32_t i = 0, next_child = 1; i < count; i++) {
        hy_node node = tree->nodes.items[sources[i]];
        if (!node.n_children || (collapsed && collapsed[sources[i]]))
            node = (hy_node){.rows = node.rows, .weight = node.weight, .impurity = node.impurity};
        node.first_child = node.n_children ? next_child : 0;
        next_child += node.n_children;
        HY_TRY(append_routes(run, arena, copy, tree, &node));
        copy->nodes.items[i] = node;
        memcpy(hy_node_values(copy, i), hy_node_values(tree, sources[i]),
               tree->width * sizeof(double));
    }
    return true;
}

bool hy_graft(hy_run *run, hy_arena *arena, hy_tree *tree, uint32_t node, const hy_tree *branch) {
    size_t added = branch->nodes.count - 1, shift = tree->nodes.count - 1;
    HY_TRY(HY_RESERVE(run, arena, tree->nodes, added) &&
           HY_RESERVE(run, arena, tree->values, added * tree->width));
    for (size_t i = 0; i <= added; i++) {
        hy_node moved = branch->nodes.items[i];
        moved.first_child += (uint32_t)shift;
        HY_TRY(append_routes(run, arena, tree, branch, &moved));
        tree->nodes.items[i ? shift + i : node] = moved;
    }
    memcpy(hy_node_values(tree, shift + 1), hy_node_values(branch, 1),
           added * tree->width * sizeof(double));
    tree->nodes.count += added;
    tree->values.count += added * tree->width;
    return true;
}

static bool is_valid_split(const hy_tree *tree, const hy_node *node, const hy_table *inputs) {
    HY_TRY(node->feature < hy_feature_count(inputs) && node->n_children >= 2 &&
           node->default_branch < node->n_children && node->missing_branch >= -1 &&
           node->missing_branch < (int64_t)node->n_children);
    if (!hy_splits_levels(inputs, node->feature))
        return node->n_children == 2 && !node->n_routes && !isnan(node->threshold);
    int32_t previous = -1;
    for (uint32_t i = 0; i < node->n_routes; i++) {
        hy_route route = tree->routes.items[node->first_route + i];
        HY_TRY(route.level > previous && route.branch < node->n_children &&
               (size_t)route.level < inputs->columns.items[node->feature].levels.count);
        previous = route.level;
    }
    return node->n_routes > 0;
}

static bool is_distribution(const double *weights, size_t width, double total) {
    double sum = 0;
    for (size_t k = 0; k < width; k++) {
        HY_TRY(weights[k] >= 0);
        sum += weights[k];
    }
    return fabs(sum - total) <= 1e-6 * total;
}

/* The file is in breadth-first order and holds only counts, so it cannot describe a cycle. */
static bool link_nodes(const hy_fitted *self, hy_tree *tree) {
    size_t next_child = 1, next_route = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        hy_node *node = &tree->nodes.items[i];
        HY_TRY(i < next_child && node->weight > 0 && node->impurity >= 0 &&
               isfinite(node->weight * node->impurity));
        HY_TRY(self->target->task == HY_REGRESSION ||
               is_distribution(hy_node_values(tree, i), tree->width, node->weight));
        node->first_child = node->n_children ? (uint32_t)next_child : 0;
        node->first_route = (uint32_t)next_route;
        next_child += node->n_children;
        next_route += node->n_routes;
        HY_TRY(next_child <= tree->nodes.count && next_route <= tree->routes.count);
        HY_TRY(!node->n_children || is_valid_split(tree, node, self->inputs));
    }
    return true;
}

bool hy_archive_tree(const hy_archive *archive, const hy_fitted *self, hy_tree *tree) {
    static const struct {
        const char *key;
        hy_element type;
        size_t offset;
    } members[] = {
        {"feature", HY_U32, offsetof(hy_node, feature)},
        {"children", HY_U32, offsetof(hy_node, n_children)},
        {"threshold", HY_F64, offsetof(hy_node, threshold)},
        {"routes", HY_U32, offsetof(hy_node, n_routes)},
        {"missing_branch", HY_I32, offsetof(hy_node, missing_branch)},
        {"default_branch", HY_U32, offsetof(hy_node, default_branch)},
        {"rows", HY_U32, offsetof(hy_node, rows)},
        {"weight", HY_F64, offsetof(hy_node, weight)},
        {"impurity", HY_F64, offsetof(hy_node, impurity)},
    };
    HY_TRY(hy_archive_count(archive, "n_nodes", &tree->nodes.count) &&
           hy_archive_count(archive, "n_routes", &tree->routes.count));
    size_t n_nodes = tree->nodes.count, n_routes = tree->routes.count;
    if (archive->loading) {
        tree->width = hy_output_width(self->target);
        tree->values.count = n_nodes * tree->width;
        tree->nodes.items = HY_NEW(archive->run, archive->arena, hy_node, n_nodes);
        tree->routes.items = HY_NEW(archive->run, archive->arena, hy_route, n_routes + 1);
        HY_TRY(hy_archive_check(archive, n_nodes > 0, "n_nodes"));
    }
    for (size_t i = 0; i < HY_COUNT(members); i++)
        HY_TRY(hy_archive_member(archive, members[i].key, members[i].type,
                                 (char *)tree->nodes.items + members[i].offset, sizeof(hy_node),
                                 n_nodes));
    hy_route none, *routes = n_routes ? tree->routes.items : &none;
    return hy_archive_finite(archive, "values", &tree->values.items, tree->values.count) &&
           hy_archive_member(archive, "route_level", HY_I32, &routes->level, sizeof none,
                             n_routes) &&
           hy_archive_member(archive, "route_branch", HY_U32, &routes->branch, sizeof none,
                             n_routes) &&
           hy_archive_check(archive, !archive->loading || link_nodes(self, tree), "nodes");
}

double hy_threshold_between(double low, double high, bool dates) {
    if (isnan(high))
        return INFINITY;
    if (dates)
        return hy_round_date_between(low, high);
    double middle = low / 2 + high / 2, tidy;
    hy_numeral numeral = hy_rounded(middle, 15);
    if (hy_parse_number(numeral.text, strlen(numeral.text), &tidy) &&
        fabs(tidy - middle) <= 1e-4 * (high / 2 - low / 2))
        middle = tidy;
    return middle >= low && middle < high ? middle : low;
}

bool hy_archive_tree_state(const hy_archive *archive, hy_fitted *self) {
    hy_tree_state *state = self->state;
    hy_pruning_curve *curve = &state->curve;
    hy_archive pruning;
    return hy_archive_tree(archive, self, &state->tree) &&
           hy_archive_child(archive, "pruning", &pruning) &&
           hy_archive_size(&pruning, "grown_leaves", &state->grown_leaves, HY_MAX_ROWS) &&
           hy_archive_real(&pruning, "alpha", &state->alpha) &&
           hy_archive_count(&pruning, "n_points", &curve->count) &&
           hy_archive_array(&pruning, "alphas", HY_F64, &curve->alphas, curve->count) &&
           hy_archive_array(&pruning, "leaves", HY_F64, &curve->leaves, curve->count) &&
           hy_archive_array(&pruning, "losses", HY_F64, &curve->losses, curve->count) &&
           hy_archive_array(&pruning, "errors", HY_F64, &curve->errors, curve->count);
}

bool hy_settle_criterion(hy_run *run, const char *method, const hy_data *data,
                         hy_tree_params *chosen) {
    if (chosen->criterion == HY_AUTO_CRITERION)
        chosen->criterion = data->classes ? HY_GINI : HY_SQUARED_ERROR;
    HY_REQUIRE((chosen->criterion >= HY_SQUARED_ERROR) == !data->classes, run, HY_BAD_USAGE,
               "%s: the criterion for %s is %s", method, hy_task_names[data->target.task],
               data->classes ? "gini or entropy" : "squared_error, absolute_error or poisson");
    HY_REQUIRE(!data->n_joint || !chosen->monotone.count, run, HY_BAD_USAGE,
               "%s: monotone is about one target, and there are several", method);
    for (size_t k = 0; chosen->criterion == HY_POISSON_DEVIANCE && k <= data->n_joint; k++) {
        const double *values = k ? data->joint[k - 1].values : data->values;
        double least = 0, greatest = 0;
        for (size_t row = 0; row < data->x->rows; row++) {
            least = fmin(least, values[row]);
            greatest = fmax(greatest, values[row]);
        }
        HY_REQUIRE(least == 0 && greatest > 0, run, HY_BAD_DATA,
                   "%s: poisson needs a target that is never negative, and not always 0", method);
    }
    return true;
}
