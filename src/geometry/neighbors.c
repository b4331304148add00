#include "geometry/neighbors.h"

#include <math.h>

#include "core/parallel.h"

static double sparse_squared_distance(const hy_matrix *a, size_t a_row, const hy_matrix *b,
                                      size_t b_row) {
    int64_t i = a->starts[a_row], i_end = a->starts[a_row + 1], j = b->starts[b_row],
            j_end = b->starts[b_row + 1];
    double sum = 0;
    while (i < i_end || j < j_end) {
        int32_t left = i < i_end ? a->indices[i] : INT32_MAX,
                right = j < j_end ? b->indices[j] : INT32_MAX;
        double difference =
            (left <= right ? a->values[i++] : 0) - (right <= left ? b->values[j++] : 0);
        sum += difference * difference;
    }
    return sum;
}

void hy_offer_point(const hy_neighbor_search *search, size_t query, size_t row) {
    const hy_matrix *points = search->points, *queries = search->queries;
    hy_neighbor *heap = search->found + query * search->k;
    hy_neighbor candidate = {
        points->starts ? sparse_squared_distance(points, row, queries, query)
                       : search->kernels->squared_distance(hy_row(points, row),
                                                           hy_row(queries, query), points->columns),
        (uint32_t)row};
    if (hy_is_nearer(candidate, heap[0]))
        hy_replace_furthest(heap, search->k, candidate);
}

static bool offer_every_point(hy_run *run, void *job, size_t query, size_t worker) {
    const hy_neighbor_search *search = job;
    for (size_t row = 0; row < search->points->rows; row++)
        hy_offer_point(search, query, row);
    return true;
}

/* Nothing is prepared for a few queries, and a tree stops paying once the points are too few to
 * fill their dimensions. */
static hy_search_kind best_search(const hy_matrix *points, const hy_matrix *queries) {
    enum { FEW_QUERIES = 8, FEW_PAIRS = 1 << 12, MOST_TREE_COLUMNS = 15 };
    if (queries->rows <= FEW_QUERIES || queries->rows * points->rows <= FEW_PAIRS)
        return HY_PLAIN_SEARCH;
    if (!points->starts && points->columns <= MOST_TREE_COLUMNS &&
        points->rows >= (size_t)64 << points->columns)
        return HY_TREE_SEARCH;
    return HY_SCREENED_SEARCH;
}

bool hy_find_neighbors(hy_run *run, const hy_matrix *points, const hy_matrix *queries, size_t k,
                       hy_search_kind kind, hy_neighbor *found) {
    hy_neighbor_search search = {hy_best_kernels(), points, queries, k, found};
    for (size_t i = 0; i < queries->rows * k; i++)
        found[i] = (hy_neighbor){INFINITY, UINT32_MAX};
    kind = kind == HY_BEST_SEARCH ? best_search(points, queries) : kind;
    HY_TRY(kind == HY_PLAIN_SEARCH
               ? hy_parallel(run, NULL, queries->rows, offer_every_point, &search)
           : kind == HY_TREE_SEARCH ? hy_search_tree(run, &search)
                                    : hy_search_screened(run, &search));
    for (hy_neighbor *heap = found; heap < found + queries->rows * k; heap += k) {
        for (size_t size = k - 1; size > 0; size--) {
            hy_neighbor furthest = heap[0];
            hy_replace_furthest(heap, size, heap[size]);
            heap[size] = furthest;
        }
    }
    return true;
}
