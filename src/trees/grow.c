/* The order of work. Large nodes are split one at a time with the threads sharing their columns;
 * the branches below them are then grown one per thread. Which nodes count as large depends on the
 * data alone, so the tree is the same at any thread count. */
#include "trees/grow.h"

#include <stdlib.h>

#include "core/parallel.h"
#include "trees/split.h"

enum { MIN_SHARED_CELLS = 1 << 17, SHARE_OF_ROOT = 32 };

static bool grow_depth_first(hy_run *run, const hy_grower *grower, hy_open_nodes *open) {
    while (open->count) {
        hy_open_node node = open->items[--open->count];
        HY_TRY((node.range.count < 16 || hy_keep_going(run)) &&
               hy_choose_split(run, grower, &node));
        HY_TRY(node.chosen.gain < 0 || hy_apply_split(run, grower, &node, open));
    }
    return true;
}

typedef struct {
    const hy_grower *trunk;
    hy_arena *arena;
    hy_open_nodes roots;
    hy_tree *branches;
} branching;

static bool grow_branch(hy_run *run, void *job, size_t task, size_t worker) {
    const branching *work = job;
    hy_tree tree = {.width = work->trunk->tree->width};
    hy_grower grower = {.arena = work->arena,
                        .lists = work->trunk->lists,
                        .tree = &tree,
                        .root_weight = work->trunk->root_weight,
                        .spaces = work->trunk->spaces + worker,
                        .shared_size = SIZE_MAX};
    hy_open_nodes open = {0};
    HY_TRY(hy_add_leaf(run, &grower, work->roots.items[task].range, work->roots.items[task].depth,
                       work->roots.items[task].bounds, &open));
    HY_TRY(grow_depth_first(run, &grower, &open));
    hy_release(work->arena, open.items);
    work->branches[task] = tree;
    return true;
}

static int largest_first(const void *first, const void *second) {
    const hy_open_node *a = first, *b = second;
    if (a->range.count != b->range.count)
        return a->range.count > b->range.count ? -1 : 1;
    return a->node < b->node ? -1 : 1;
}

static bool grow_fully(hy_run *run, const hy_grower *grower, hy_open_nodes *open) {
    HY_SCRATCH(scratch);
    branching work = {grower, &scratch};
    size_t settled = 0;
    while (open->count) {
        hy_open_node node = open->items[--open->count];
        if (node.range.count < grower->shared_size) {
            HY_TRY(HY_PUSH(run, &scratch, work.roots, node));
            settled += node.range.count;
            hy_progress(run, "growing the trunk", (double)settled / (double)grower->lists->count);
            continue;
        }
        HY_TRY(hy_choose_split(run, grower, &node));
        HY_TRY(node.chosen.gain < 0 || hy_apply_split(run, grower, &node, open));
    }
    if (work.roots.count > 1)
        qsort(work.roots.items, work.roots.count, sizeof *work.roots.items, largest_first);
    work.branches = HY_NEW(run, &scratch, hy_tree, work.roots.count);
    HY_TRY(hy_parallel(run, "growing branches", work.roots.count, grow_branch, &work));
    for (size_t i = 0; i < work.roots.count; i++)
        HY_TRY(hy_graft(run, grower->arena, grower->tree, work.roots.items[i].node,
                        &work.branches[i]));
    return true;
}

/* Gains are compared as floats, so that rounding does not decide between equal ones. */
static bool goes_before(const hy_open_node *a, const hy_open_node *b, double scale) {
    float first = (float)(a->chosen.gain / scale), second = (float)(b->chosen.gain / scale);
    return first != second ? first > second : a->node < b->node;
}

/* With a limit on leaves, always splits the leaf that gains most. `ready` is a binary heap. */
static bool grow_best_first(hy_run *run, const hy_grower *grower, hy_open_nodes *open,
                            size_t limit) {
    HY_SCRATCH(scratch);
    hy_open_nodes ready = {0};
    double scale = grower->root_weight * grower->tree->nodes.items[0].impurity;
    for (size_t leaves = 1; leaves < limit;) {
        while (open->count) {
            hy_open_node node = open->items[--open->count];
            HY_TRY(hy_keep_going(run) && hy_choose_split(run, grower, &node));
            if (node.chosen.gain < 0)
                continue;
            HY_TRY(HY_RESERVE(run, &scratch, ready, 1));
            size_t at = ready.count++;
            for (; at && goes_before(&node, &ready.items[(at - 1) / 2], scale); at = (at - 1) / 2)
                ready.items[at] = ready.items[(at - 1) / 2];
            ready.items[at] = node;
        }
        if (!ready.count)
            break;
        hy_open_node best = ready.items[0], last = ready.items[--ready.count];
        size_t at = 0;
        for (size_t child = 1; child < ready.count; at = child, child = 2 * at + 1) {
            child += child + 1 < ready.count &&
                     goes_before(&ready.items[child + 1], &ready.items[child], scale);
            if (!goes_before(&ready.items[child], &last, scale))
                break;
            ready.items[at] = ready.items[child];
        }
        ready.items[at] = last;
        best.max_branches = limit - leaves + 1;
        if (best.split.n_children > best.max_branches) {
            /* It is searched again, for the best split that there is room for. */
            HY_TRY(HY_PUSH(run, grower->arena, *open, best));
            continue;
        }
        leaves += best.split.n_children - 1;
        HY_TRY(hy_apply_split(run, grower, &best, open));
    }
    return true;
}

bool hy_grow_tree(hy_run *run, hy_arena *arena, const hy_encoded *encoded, const uint32_t *rows,
                  size_t count, bool consume, hy_tree *tree) {
    HY_SCRATCH(scratch);
    hy_lists lists;
    *tree = (hy_tree){.width = hy_output_width(&encoded->data.target)};
    HY_TRY(hy_make_lists(run, &scratch, encoded, rows, count, consume, &lists));
    if (!lists.count)
        return true;
    size_t cells_per_row = encoded->data.x->columns.count + lists.sparse_count / lists.count + 1;
    hy_grower grower = {arena, &lists, tree,
                        .shared_size =
                            HY_MAX(lists.count / SHARE_OF_ROOT, MIN_SHARED_CELLS / cells_per_row)};
    size_t workers = lists.count >= grower.shared_size ? (size_t)run->threads : 1;
    grower.spaces = HY_NEW(run, &scratch, hy_workspace, workers);
    for (size_t i = 0; i < workers; i++)
        HY_TRY(grower.spaces && hy_make_workspace(run, &scratch, &lists, &grower.spaces[i]));

    hy_open_nodes open = {0};
    hy_range all = {0, (uint32_t)lists.count, 0, (uint32_t)lists.sparse_count};
    HY_TRY(hy_add_leaf(run, &grower, all, 0, (hy_bounds){-INFINITY, INFINITY}, &open));
    grower.root_weight = tree->nodes.items[0].weight;
    int64_t limit = encoded->params->max_leaf_nodes;
    return limit > 0 ? grow_best_first(run, &grower, &open, (size_t)limit)
                     : grow_fully(run, &grower, &open);
}
