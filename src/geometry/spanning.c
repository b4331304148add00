/* Borůvka's algorithm for the minimum spanning tree: in each round, every group of points takes
 * its shortest link to another. Each point remembers a few of its nearest outside its group, so
 * most rounds need few searches. Those go through a k-d tree in few dimensions, and otherwise
 * through blocks of distances. */
#include "geometry/spanning.h"

#include <string.h>

#include "core/parallel.h"
#include "core/sets.h"
#include "core/sort.h"
#include "geometry/kd_tree.h"

enum { TREE_QUERIES = 512, TREE_MEMORY = 4, BLOCK_MEMORY = 8 };

/* With a tree, points are numbered in its order. */
typedef struct {
    const hy_space *space;
    hy_tree_search search;
    size_t count, memory;
    uint32_t *groups, *sizes;
    hy_neighbor *nearest; /* `memory` for each point, nearest first */
    uint8_t *next;        /* the first of those that may still be outside its group */
    double *floors;       /* no other point outside is nearer than this */
    double *cores;        /* NULL, or each point's reduced core distance */
    hy_link *best;        /* for each group */
    uint32_t *pending;
    size_t n_pending, n_groups;
} growing;

static hy_neighbor *forget(const growing *g, size_t point, size_t k, double limit) {
    hy_neighbor *heap = g->nearest + point * g->memory;
    for (size_t i = 0; i < g->memory; i++)
        heap[i] = (hy_neighbor){limit, (uint32_t)point};
    g->next[point] = (uint8_t)(g->memory - k);
    return heap + g->memory - k;
}

static void remember(const growing *g, size_t point, hy_neighbor *heap, size_t k) {
    g->floors[point] = heap[0].squared_distance;
    hy_sort_neighbors(heap, k);
}

/* After the first round only a link that beats the best of the group is of use. */
static bool search_tree(hy_run *run, void *job, size_t task, size_t worker) {
    enum { RECENT = 32 };
    const growing *g = job;
    size_t k = g->n_groups == g->count && !g->cores ? g->memory : 1;
    hy_neighbor recent[RECENT];
    for (size_t i = 0; i < RECENT; i++)
        recent[i] = (hy_neighbor){INFINITY, UINT32_MAX};
    for (size_t i = task * TREE_QUERIES; i < HY_MIN((task + 1) * TREE_QUERIES, g->n_pending); i++) {
        uint32_t point = g->pending[i], group = g->groups[point];
        hy_neighbor *limit = &recent[group % RECENT];
        if (limit->row != group)
            *limit = (hy_neighbor){g->best[group].rdist, group};
        if (g->floors[point] >= limit->squared_distance)
            continue;
        hy_neighbor *heap = forget(g, point, k, limit->squared_distance);
        hy_search_from_point(&g->search, point, heap, k);
        remember(g, point, heap, k);
        limit->squared_distance = heap[0].squared_distance;
    }
    return true;
}

static bool search_blocks(hy_run *run, void *job, size_t task, size_t worker) {
    enum { ROWS_AT_ONCE = 32 };
    HY_SCRATCH(scratch);
    const growing *g = job;
    const hy_kernels *kernels = hy_best_kernels();
    hy_rows queries = hy_some_rows((hy_rows){g->pending, 0, g->n_pending}, task * HY_TILE, HY_TILE);
    hy_targets targets;
    hy_neighbor *heaps[HY_TILE];
    double rdists[ROWS_AT_ONCE][HY_TILE], limits[HY_TILE] = {0};
    uint32_t shared = g->groups[g->pending[task * HY_TILE]];
    HY_TRY(hy_pack_targets(run, &scratch, g->space, queries, &targets));
    for (size_t j = 0; j < queries.count; j++) {
        heaps[j] = forget(g, queries.listed[j], g->memory, limits[j] = INFINITY);
        shared = g->groups[queries.listed[j]] == shared ? shared : UINT32_MAX;
    }
    for (uint32_t row = 0, turn = 0; row < g->count && (++turn % 64 || hy_keep_going(run));) {
        uint32_t rows[ROWS_AT_ONCE];
        size_t count = 0;
        for (; row < g->count && count < ROWS_AT_ONCE; row++) {
            rows[count] = row;
            count += g->groups[row] != shared;
        }
        hy_measure(g->space, (hy_rows){rows, 0, count}, &targets, &rdists[0][0], HY_TILE);
        for (size_t i = 0; i < count; i++) {
            for (uint64_t near = kernels->lanes_below(rdists[i], limits); near; near &= near - 1) {
                size_t j = (size_t)__builtin_ctzll(near);
                if (g->cores)
                    rdists[i][j] = HY_MAX(rdists[i][j],
                                          HY_MAX(g->cores[rows[i]], g->cores[queries.listed[j]]));
                if (g->groups[rows[i]] == g->groups[queries.listed[j]] || rdists[i][j] >= limits[j])
                    continue;
                hy_replace_furthest(heaps[j], g->memory, (hy_neighbor){rdists[i][j], rows[i]});
                limits[j] = heaps[j][0].squared_distance;
            }
        }
    }
    for (size_t j = 0; j < queries.count; j++)
        remember(g, queries.listed[j], heaps[j], g->memory);
    return hy_ok(run);
}

/* Offers the point's nearest outside to its group. False if it remembers none. */
static bool offer(growing *g, uint32_t point) {
    uint32_t group = g->groups[point];
    for (; g->next[point] < g->memory; g->next[point]++) {
        hy_neighbor other = g->nearest[point * g->memory + g->next[point]];
        if (g->groups[other.row] == group)
            continue;
        if (other.squared_distance < g->best[group].rdist)
            g->best[group] = (hy_link){point, other.row, other.squared_distance};
        return true;
    }
    return false;
}

/* Puts the pending points of a group together, so that a block of them can skip that group. */
static bool gather_groups(hy_run *run, growing *g) {
    HY_SCRATCH(scratch);
    double *keys = HY_NEW(run, &scratch, double, g->n_pending);
    uint32_t *points = HY_COPY(run, &scratch, uint32_t, g->pending, g->n_pending);
    for (size_t i = 0; keys && i < g->n_pending; i++)
        keys[i] = g->groups[g->pending[i]];
    const hy_ranked *order = keys && points ? hy_rank_new(run, &scratch, keys, g->n_pending) : NULL;
    for (size_t i = 0; order && i < g->n_pending; i++)
        g->pending[i] = points[order[i].index];
    return order != NULL;
}

/* The largest group is left out: the others will come to it. */
static bool find_links(hy_run *run, growing *g, uint32_t largest) {
    size_t unanswered = 0;
    for (uint32_t point = 0; point < g->count; point++)
        if (g->groups[point] != largest && !offer(g, point))
            g->pending[unanswered++] = point;
    g->n_pending = 0;
    for (size_t i = 0; i < unanswered; i++) {
        uint32_t point = g->pending[g->n_pending] = g->pending[i];
        g->n_pending += g->floors[point] < g->best[g->groups[point]].rdist;
    }
    if (g->search.tree && g->n_pending)
        hy_mark_groups(&g->search);
    HY_TRY(
        g->search.tree
            ? hy_parallel(run, "linking", hy_blocks(g->n_pending, TREE_QUERIES), search_tree, g)
            : gather_groups(run, g) &&
                  hy_parallel(run, "linking", hy_blocks(g->n_pending, HY_TILE), search_blocks, g));
    for (size_t i = 0; i < g->n_pending; i++)
        offer(g, g->pending[i]);
    return true;
}

static bool grow(hy_run *run, growing *g, hy_link *links) {
    HY_SCRATCH(scratch);
    uint32_t *names = hy_count_up(run, &scratch, g->count), largest = UINT32_MAX;
    HY_TRY(names);
    for (g->n_groups = g->count; g->n_groups > 1;) {
        size_t before = g->n_groups;
        for (size_t i = 0; i < before; i++) {
            g->best[names[i]].rdist = INFINITY;
            g->sizes[names[i]] = 0;
        }
        HY_TRY(find_links(run, g, largest));
        for (size_t i = 0; i < before; i++) {
            hy_link link = g->best[names[i]];
            if (link.rdist < INFINITY && hy_unite(g->groups, link.a, link.b))
                links[g->count - g->n_groups--] = link;
        }
        HY_REQUIRE(g->n_groups < before, run, HY_BAD_DATA,
                   "the distances overflow; scale the columns");
        largest = 0;
        /* A parent comes before its children, so one pass names every group. */
        for (uint32_t point = 0, found = 0; point < g->count; point++) {
            uint32_t group = g->groups[point] = g->groups[g->groups[point]];
            names[found] = point;
            found += group == point;
            largest = ++g->sizes[group] > g->sizes[largest] ? group : largest;
        }
    }
    return true;
}

bool hy_sort_links(hy_run *run, hy_link *links, size_t count) {
    HY_SCRATCH(scratch);
    double *rdists = HY_NEW(run, &scratch, double, count);
    hy_link *given = HY_COPY(run, &scratch, hy_link, links, count);
    for (size_t i = 0; rdists && i < count; i++)
        rdists[i] = links[i].rdist;
    const hy_ranked *order = rdists && given ? hy_rank_new(run, &scratch, rdists, count) : NULL;
    for (size_t i = 0; order && i < count; i++)
        links[i] = given[order[i].index];
    return order != NULL;
}

/* The search for the cores also gives each point its first nearest: those of its neighbours that
 * it reaches within the distance to the last, which no other point can beat. */
static bool find_cores(hy_run *run, hy_arena *arena, size_t k, growing *g) {
    HY_SCRATCH(scratch);
    const hy_matrix *points = &g->space->points;
    size_t n = g->count, width = HY_MIN(HY_MAX(k + 1, 2 * g->memory - 1), n);
    HY_TRY(hy_afford(run, (double)n * (double)width * sizeof(hy_neighbor), "the core distances",
                     "a lower min_samples takes less"));
    hy_neighbor *found = hy_allocate_unset(run, &scratch, n, width * sizeof *found);
    HY_TRY(found && (g->cores = HY_NEW(run, arena, double, n)) &&
           (g->search.tree ? hy_search_own_tree(run, g->search.tree, width, found)
            : g->space->distance == HY_EUCLIDEAN
                ? hy_find_neighbors(run, points, points, width, HY_BEST_SEARCH, found)
                : hy_find_nearest(run, g->space, g->space, width, found)));
    for (size_t point = 0; point < n; point++) {
        g->cores[point] = found[point * width + k - 1].squared_distance;
        g->floors[point] = found[point * width + width - 1].squared_distance;
        HY_REQUIRE(g->floors[point] < INFINITY, run, HY_BAD_DATA,
                   "the distances overflow; scale the columns");
    }
    for (size_t point = 0; point < n; point++) {
        hy_neighbor *heap = forget(g, point, g->memory, g->floors[point]);
        for (const hy_neighbor *own = found + point * width; own < found + (point + 1) * width;
             own++) {
            double reach =
                HY_MAX(own->squared_distance, HY_MAX(g->cores[point], g->cores[own->row]));
            if (own->row != point && reach < heap->squared_distance)
                hy_replace_furthest(heap, g->memory, (hy_neighbor){reach, own->row});
        }
        remember(g, point, heap, g->memory);
    }
    const hy_kd_tree *tree = g->search.tree;
    double *least = tree ? HY_NEW(run, arena, double, tree->n_nodes) : NULL;
    for (size_t node = least ? tree->n_nodes : 0; node-- > 0;) {
        least[node] =
            node < tree->first_leaf ? HY_MIN(least[2 * node + 1], least[2 * node + 2]) : INFINITY;
        for (size_t i = tree->nodes[node].begin;
             node >= tree->first_leaf && i < tree->nodes[node].end; i++)
            least[node] = HY_MIN(least[node], g->cores[i]);
    }
    g->search.cores = g->cores;
    g->search.node_cores = least;
    return hy_ok(run);
}

bool hy_spanning_tree(hy_run *run, const hy_space *space, hy_link *links) {
    return hy_reachability_tree(run, space, 1, links);
}

bool hy_reachability_tree(hy_run *run, const hy_space *space, size_t k, hy_link *links) {
    HY_SCRATCH(scratch);
    size_t n = space->points.rows;
    bool few_dimensions =
        (hy_rdists_are_squares(space->distance) || (space->distance == HY_MANHATTAN && k == 1)) &&
        hy_suits_tree(&space->points);
    hy_kd_tree tree;
    growing g = {space, .count = n, .memory = few_dimensions ? TREE_MEMORY : BLOCK_MEMORY};
    const uint32_t *rows = NULL;
    HY_TRY(hy_afford(run, (double)n * (double)(80 + 16 * g.memory), "a spanning tree", NULL) &&
           (g.groups = hy_count_up(run, &scratch, n)));
    if (few_dimensions) {
        HY_TRY(hy_build_kd_tree(run, &scratch, &space->points, &tree));
        rows = tree.rows;
        tree.rows = NULL;
        g.search = (hy_tree_search){&tree, space->distance == HY_MANHATTAN, g.groups,
                                    HY_NEW(run, &scratch, uint32_t, tree.n_nodes)};
    }
    g.sizes = HY_NEW(run, &scratch, uint32_t, n);
    g.nearest = HY_NEW(run, &scratch, hy_neighbor, n * g.memory);
    g.next = HY_NEW(run, &scratch, uint8_t, n);
    g.floors = HY_NEW(run, &scratch, double, n);
    g.best = HY_NEW(run, &scratch, hy_link, n);
    g.pending = HY_NEW(run, &scratch, uint32_t, n);
    HY_TRY(hy_ok(run));
    memset(g.next, (int)g.memory, n);
    HY_TRY((k == 1 || find_cores(run, &scratch, k, &g)) && grow(run, &g, links));
    for (size_t i = 0; rows && i + 1 < n; i++)
        links[i] = (hy_link){rows[links[i].a], rows[links[i].b], links[i].rdist};
    hy_arena_clear(&scratch);
    return hy_sort_links(run, links, n - 1);
}
