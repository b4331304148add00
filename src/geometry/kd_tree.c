#include "geometry/kd_tree.h"

#include <math.h>

#include "core/parallel.h"
#include "core/sort.h"
#include "geometry/neighbors.h"

enum { LEAF_SIZE = 16, QUERIES_AT_ONCE = 256 };

typedef struct {
    hy_kd_tree *tree;
    const hy_matrix *points;
    double *keys;
    size_t first_node, nodes_in_a_task, end_node; /* of the level being built */
} building;

static void build_node(const building *b, size_t index) {
    hy_kd_tree *tree = b->tree;
    hy_kd_node *node = &tree->nodes[index];
    size_t columns = tree->columns, widest = 0;
    double *low = tree->boxes + 2 * index * columns, *high = low + columns;
    node->first_row = UINT32_MAX;
    for (size_t i = node->begin; i < node->end; i++) {
        const double *point = hy_row(b->points, tree->rows[i]);
        node->first_row = HY_MIN(node->first_row, tree->rows[i]);
        for (size_t j = 0; j < columns; j++) {
            low[j] = i == node->begin || point[j] < low[j] ? point[j] : low[j];
            high[j] = i == node->begin || point[j] > high[j] ? point[j] : high[j];
        }
    }
    if (index >= tree->first_leaf)
        return;
    for (size_t j = 1; j < columns; j++)
        widest = high[j] - low[j] > high[widest] - low[widest] ? j : widest;
    /* Copies of one point are split by row, so that the earliest are found together. */
    for (size_t i = node->begin; i < node->end; i++)
        b->keys[i] =
            high[widest] > low[widest] ? hy_row(b->points, tree->rows[i])[widest] : tree->rows[i];
    uint32_t half = (node->end - node->begin) / 2;
    hy_select(b->keys + node->begin, tree->rows + node->begin, node->end - node->begin, half);
    tree->nodes[2 * index + 1] = (hy_kd_node){node->begin, node->begin + half, 0};
    tree->nodes[2 * index + 2] = (hy_kd_node){node->begin + half, node->end, 0};
}

static bool build_nodes(hy_run *run, void *job, size_t task, size_t worker) {
    const building *b = job;
    size_t first = b->first_node + task * b->nodes_in_a_task;
    for (size_t index = first; index < HY_MIN(first + b->nodes_in_a_task, b->end_node); index++)
        build_node(b, index);
    return true;
}

bool hy_build_kd_tree(hy_run *run, hy_pool *pool, const hy_matrix *points, hy_kd_tree *tree) {
    HY_SCRATCH(scratch);
    size_t leaves = 1;
    while (leaves * LEAF_SIZE < points->rows)
        leaves *= 2;
    *tree = (hy_kd_tree){points->columns,
                         2 * leaves - 1,
                         leaves - 1,
                         HY_NEW(run, pool, hy_kd_node, 2 * leaves),
                         HY_NEW(run, pool, double, 4 * leaves * points->columns),
                         HY_NEW(run, pool, uint32_t, points->rows)};
    building b = {tree, points, HY_NEW(run, &scratch, double, points->rows)};
    HY_TRY(hy_ok(run));
    for (uint32_t row = 0; row < points->rows; row++)
        tree->rows[row] = row;
    tree->nodes[0].end = (uint32_t)points->rows;
    for (size_t level = 1; level <= leaves; level *= 2) {
        b = (building){tree, points, b.keys, level - 1, hy_blocks(level, 64), 2 * level - 1};
        HY_TRY(hy_parallel(run, NULL, hy_blocks(level, b.nodes_in_a_task), build_nodes, &b));
    }
    return hy_copy_matrix(run, pool, points, tree->rows, points->rows, &tree->points);
}

typedef struct {
    const hy_neighbor_search *search;
    hy_kd_tree tree;
} querying;

/* Measured to the nearest place in the box by the same code as to a point, so that rounding cannot
 * make it exceed the distance to any point inside. */
static hy_neighbor least_possible(const querying *q, size_t node, const double *query,
                                  double *nearest) {
    size_t columns = q->tree.columns;
    const double *low = q->tree.boxes + 2 * node * columns, *high = low + columns;
    for (size_t j = 0; j < columns; j++) {
        double raised = query[j] > low[j] ? query[j] : low[j];
        nearest[j] = raised < high[j] ? raised : high[j];
    }
    return (hy_neighbor){q->search->kernels->squared_distance(nearest, query, columns),
                         q->tree.nodes[node].first_row};
}

static void answer(const querying *q, const double *query, hy_neighbor *heap, double *nearest) {
    const hy_kd_tree *tree = &q->tree;
    struct {
        size_t node;
        hy_neighbor bound;
    } stack[40] = {{0}};
    for (size_t height = 1; height;) {
        size_t node = stack[--height].node;
        if (!hy_is_nearer(stack[height].bound, heap[0]))
            continue;
        if (node < tree->first_leaf) {
            hy_neighbor bounds[2] = {least_possible(q, 2 * node + 1, query, nearest),
                                     least_possible(q, 2 * node + 2, query, nearest)};
            size_t further = hy_is_nearer(bounds[0], bounds[1]);
            for (size_t i = 0; i < 2; i++, height++) {
                stack[height].node = 2 * node + 1 + (further ^ i);
                stack[height].bound = bounds[further ^ i];
            }
            continue;
        }
        for (size_t i = tree->nodes[node].begin; i < tree->nodes[node].end; i++) {
            hy_neighbor candidate = {q->search->kernels->squared_distance(hy_row(&tree->points, i),
                                                                          query, tree->columns),
                                     tree->rows[i]};
            if (hy_is_nearer(candidate, heap[0]))
                hy_replace_furthest(heap, q->search->k, candidate);
        }
    }
}

static bool answer_block(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const querying *q = job;
    const hy_neighbor_search *search = q->search;
    double *nearest = HY_NEW(run, &scratch, double, q->tree.columns + 16);
    for (size_t i = task * QUERIES_AT_ONCE;
         nearest && i < HY_MIN((task + 1) * QUERIES_AT_ONCE, search->queries->rows); i++)
        answer(q, hy_row(search->queries, i), search->found + i * search->k, nearest);
    return hy_ok(run);
}

bool hy_search_tree(hy_run *run, const hy_neighbor_search *search) {
    HY_SCRATCH(scratch);
    querying q = {search};
    return hy_build_kd_tree(run, &scratch, search->points, &q.tree) &&
           hy_parallel(run, "finding neighbours", hy_blocks(search->queries->rows, QUERIES_AT_ONCE),
                       answer_block, &q);
}
