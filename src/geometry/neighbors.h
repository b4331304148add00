/* Exact nearest neighbours by Euclidean distance. Among equally near points the earlier row wins.
 */
#ifndef HY_GEOMETRY_NEIGHBORS_H
#define HY_GEOMETRY_NEIGHBORS_H

#include "linalg/matrix.h"

typedef struct {
    double squared_distance;
    uint32_t row;
} hy_neighbor;

typedef enum { HY_BEST_SEARCH, HY_PLAIN_SEARCH, HY_TREE_SEARCH, HY_SCREENED_SEARCH } hy_search_kind;

/* The k nearest of `points` to each query, nearest first, where k is at most the points. Both are
 * dense or both are sparse. Every kind of search gives the same answer; a tree needs dense points.
 */
bool hy_find_neighbors(hy_run *run, const hy_matrix *points, const hy_matrix *queries, size_t k,
                       hy_search_kind kind, hy_neighbor *found);

/* ---- For the searches themselves ---- */

/* `found` holds a heap of k for each query, with the furthest on top. */
typedef struct {
    const hy_kernels *kernels;
    const hy_matrix *points, *queries;
    size_t k;
    hy_neighbor *found;
} hy_neighbor_search;

static inline bool hy_is_nearer(hy_neighbor a, hy_neighbor b) {
    return a.squared_distance < b.squared_distance ||
           (a.squared_distance == b.squared_distance && a.row < b.row);
}

static inline void hy_replace_furthest(hy_neighbor *heap, size_t k, hy_neighbor candidate) {
    size_t at = 0;
    for (size_t child = 1; child < k; at = child, child = 2 * at + 1) {
        child += child + 1 < k && hy_is_nearer(heap[child], heap[child + 1]);
        if (!hy_is_nearer(candidate, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = candidate;
}

/* Turns a heap into a list, nearest first. */
static inline void hy_sort_neighbors(hy_neighbor *heap, size_t k) {
    for (size_t size = k - 1; size > 0; size--) {
        hy_neighbor furthest = heap[0];
        hy_replace_furthest(heap, size, heap[size]);
        heap[size] = furthest;
    }
}

/* Measures one point exactly, and keeps it if it is among the nearest so far. */
void hy_offer_point(const hy_neighbor_search *search, size_t query, size_t row);

bool hy_search_tree(hy_run *run, const hy_neighbor_search *search);
bool hy_search_screened(hy_run *run, const hy_neighbor_search *search);

#endif
