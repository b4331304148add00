#include "trees/measure.h"

#include "trees/running_median.h"

#include <string.h>

HY_INLINE double weight_at(const double *weights, size_t row) {
    return weights ? weights[row] : 1;
}

static void measure_classes(bool entropy, hy_outcomes target, const double *weights,
                            const uint32_t *rows, hy_node *node, hy_node_summary *summary) {
    double *sums = summary->values;
    size_t present = 0;
    for (size_t i = 0; i < node->rows; i++)
        sums[target.classes[rows[i]]] += weight_at(weights, rows[i]);
    for (size_t k = 0; k < target.width; k++)
        node->weight += sums[k];
    for (size_t k = 0; k < target.width; k++) {
        if (sums[k] == 0)
            continue;
        double share = sums[k] / node->weight;
        node->impurity +=
            share * (entropy ? fabs(log2(share)) : (node->weight - sums[k]) / node->weight);
        present++;
    }
    summary->mixed = present > 1;
}

static void measure_values(const double *values, const double *weights, const uint32_t *rows,
                           hy_node *node, hy_node_summary *summary) {
    double origin = values[rows[0]], weight = 0, sum = 0, rest = 0, squares = 0;
    for (size_t i = 0; i < node->rows; i++) {
        weight += weight_at(weights, rows[i]);
        sum += weight_at(weights, rows[i]) * (values[rows[i]] - origin);
    }
    double centre = origin + sum / weight;
    for (size_t i = 0; i < node->rows; i++) {
        double deviation = values[rows[i]] - centre;
        rest += weight_at(weights, rows[i]) * deviation;
        squares += weight_at(weights, rows[i]) * deviation * deviation;
    }
    *summary->values = centre;
    summary->mean_rest = rest / weight;
    node->weight = weight;
    node->impurity = fmax(squares / weight - summary->mean_rest * summary->mean_rest, 0);
    summary->mixed = node->impurity > 0;
}

/* Half the Poisson deviance, in which the terms y - mean cancel. */
static double poisson_loss(const double *values, const double *weights, const uint32_t *rows,
                           size_t count, double mean) {
    double loss = 0;
    for (size_t i = 0; i < count; i++)
        if (values[rows[i]] > 0)
            loss += weight_at(weights, rows[i]) * values[rows[i]] * log(values[rows[i]] / mean);
    return fmax(loss, 0);
}

bool hy_measure_node(hy_run *run, int criterion, hy_outcomes target, const double *weights,
                     const uint32_t *rows, hy_node *node, hy_node_summary *summary) {
    node->weight = node->impurity = 0;
    if (target.classes)
        measure_classes(criterion == HY_ENTROPY, target, weights, rows, node, summary);
    else
        measure_values(target.values, weights, rows, node, summary);
    if (criterion == HY_POISSON_DEVIANCE && summary->mixed)
        node->impurity =
            poisson_loss(target.values, weights, rows, node->rows, *summary->values) / node->weight;
    if (criterion == HY_ABSOLUTE_ERROR && summary->mixed) {
        HY_SCRATCH(scratch);
        hy_running_median running = {.heaps = HY_NEW(run, &scratch, hy_weighted_value, node->rows),
                                     .room = node->rows};
        HY_TRY(running.heaps);
        for (size_t i = 0; i < node->rows; i++)
            hy_add_to_median(&running, target.values[rows[i]], weight_at(weights, rows[i]));
        *summary->values = hy_median_so_far(&running);
        node->impurity = hy_deviations_so_far(&running) / node->weight;
    }
    return true;
}

/* Children follow their parents, so each node's rows are listed by the time that it is reached. */
bool hy_measure_tree(hy_run *run, hy_arena *arena, int criterion, const hy_data *data,
                     hy_tree *tree) {
    HY_SCRATCH(scratch);
    size_t n_nodes = tree->nodes.count;
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, data->x->rows),
             *spare = HY_NEW(run, &scratch, uint32_t, data->x->rows),
             *child_of = HY_NEW(run, &scratch, uint32_t, data->x->rows),
             *ends = HY_NEW(run, &scratch, uint32_t, n_nodes);
    hy_node *nodes = tree->nodes.items;
    tree->width = hy_output_width(&data->target);
    tree->values.count = tree->values.capacity = n_nodes * tree->width;
    tree->values.items = HY_NEW(run, arena, double, tree->values.count);
    HY_TRY(hy_ok(run));
    for (size_t i = 0; i < n_nodes; i++)
        nodes[i].rows = 0;
    for (uint32_t row = 0; row < data->x->rows; row++)
        if (hy_weight_at(data, row) > 0)
            rows[nodes->rows++] = row;
    ends[0] = nodes->rows;
    for (size_t i = 0; i < n_nodes; i++) {
        hy_node *node = &nodes[i];
        uint32_t begin = ends[i] - node->rows;
        HY_REQUIRE(node->rows, run, HY_BAD_DATA,
                   "no row reaches one of the leaves that are to be refitted");
        HY_TRY(hy_measure_node(run, criterion, hy_outcomes_of(data, 0), data->weights, rows + begin,
                               node, &(hy_node_summary){hy_node_values(tree, i)}));
        if (!node->n_children)
            continue;
        memcpy(spare, rows + begin, node->rows * sizeof *spare);
        for (size_t k = 0; k < node->rows; k++)
            nodes[child_of[k] = hy_child_for(tree, node, data->x, spare[k])].rows++;
        for (uint32_t child = node->first_child; child < node->first_child + node->n_children;
             child++) {
            ends[child] = begin;
            begin += nodes[child].rows;
        }
        for (size_t k = 0; k < node->rows; k++)
            rows[ends[child_of[k]]++] = spare[k];
    }
    return true;
}
