#include "methods/forest/ranked.h"

#include "core/parallel.h"
#include "methods/forest/bounded_search.h"
#include "trees/encode.h"

#include <string.h>

typedef struct {
    hy_ranked_table *table;
    atomic_bool odd; /* a value is missing or infinite */
} ranking;

static bool rank_column(hy_run *run, void *job, size_t j, size_t worker) {
    HY_SCRATCH(scratch);
    ranking *r = job;
    const hy_table *x = r->table->data->x;
    double *values = HY_NEW(run, &scratch, double, x->rows);
    for (size_t row = 0; values && row < x->rows && !r->odd; row++)
        if (!isfinite(values[row] = hy_number_at(&x->columns.items[j], row)))
            r->odd = true;
    const hy_ranked *order = values && !r->odd ? hy_rank_new(run, &scratch, values, x->rows) : NULL;
    for (size_t i = 0; order && i < x->rows; i++)
        r->table->ranks[order[i].index * x->columns.count + j] = order[i].rank;
    return hy_ok(run);
}

bool hy_rank_table(hy_run *run, hy_arena *arena, const hy_data *data,
                   const hy_forest_params *chosen, hy_ranked_table *table) {
    const hy_tree_params *params = &chosen->tree;
    const hy_table *x = data->x;
    bool suits = !data->weights && !chosen->balance_samples &&
                 !hy_needs_general_search(params, data) &&
                 params->class_weight.word == HY_EQUAL_CLASSES && !x->sparse.width &&
                 data->target.labels.count <= HY_MAX_BINNED_CLASSES &&
                 params->criterion != HY_ENTROPY && params->min_samples_leaf == 1 &&
                 params->max_leaf_nodes < 0 && params->min_weight_fraction_leaf == 0 &&
                 params->min_impurity_decrease == 0 && params->ccp_alpha == 0;
    for (size_t j = 0; j < x->columns.count; j++)
        suits &= !hy_has_levels(&x->columns.items[j]);
    *table = (hy_ranked_table){data, params, chosen->keep_nodes};
    if (!suits)
        return true;
    ranking job = {table};
    HY_TRY((table->ranks =
                hy_allocate_unset(run, arena, x->columns.count, x->rows * sizeof *table->ranks)) &&
           hy_parallel(run, "ordering values", x->columns.count, rank_column, &job));
    if (job.odd) {
        hy_release(arena, table->ranks);
        table->ranks = NULL;
    }
    return true;
}

typedef struct {
    uint32_t node, begin, count, depth;
} open_node;

enum { DRAWN_AT_ONCE = 8 };

struct hy_ranked_grower {
    hy_arena *arena;
    const hy_ranked_table *table;
    size_t tried; /* columns for each split */
    uint32_t *deck, *gathered[DRAWN_AT_ONCE], *best_ranks;
    hy_node_row *rows, *spare_rows;
    double *weights;
    hy_cut_problem problem;
    double shares[HY_MAX_BINNED_CLASSES], mean, impurity;
    /* The tree in the order that it is grown: */
    hy_forest_node *nodes;
    hy_node_details *details;
    uint32_t count, *sources;
    uint32_t *nearest; /* of each child: its row that is nearest to its parent's cut */
    open_node *open;
    HY_VECTOR(double) mixed;
};

hy_ranked_grower *hy_new_ranked_grower(hy_run *run, hy_arena *arena, const hy_ranked_table *table) {
    const hy_table *x = table->data->x;
    size_t rows = x->rows, tried = hy_features_tried(table->params, x->columns.count);
    hy_ranked_grower *g = HY_NEW(run, arena, hy_ranked_grower, 1);
    if (g)
        *g = (hy_ranked_grower){
            .arena = arena,
            .table = table,
            .tried = tried ? tried : x->columns.count,
            .deck = HY_NEW(run, arena, uint32_t, x->columns.count),
            .rows = HY_NEW(run, arena, hy_node_row, rows),
            .spare_rows = HY_NEW(run, arena, hy_node_row, rows),
            .weights = HY_NEW(run, arena, double, rows),
            .best_ranks = HY_NEW(run, arena, uint32_t, rows),
            .nearest = HY_NEW(run, arena, uint32_t, 2 * rows),
            .problem = {.picked = HY_NEW(run, arena, hy_ranked, rows + 1),
                        .spare = HY_NEW(run, arena, hy_ranked, rows),
                        .cells = HY_NEW(run, arena, double,
                                        (size_t)HY_MAX_BUCKETS *HY_MAX_BINNED_CLASSES),
                        .left = HY_NEW(run, arena, double, HY_MAX_BINNED_CLASSES)},
            .nodes = HY_NEW(run, arena, hy_forest_node, 2 * rows),
            .details = HY_NEW(run, arena, hy_node_details, 2 * rows),
            .sources = HY_NEW(run, arena, uint32_t, 2 * rows),
            .open = HY_NEW(run, arena, open_node, rows + 1)};
    for (size_t k = 0; g && k < HY_MIN(g->tried, DRAWN_AT_ONCE); k++)
        g->gathered[k] = HY_NEW(run, arena, uint32_t, rows);
    return hy_ok(run) ? g : NULL;
}

/* Each of these poses the node's problem, and says whether the node is mixed. Slots are only for
 * the classes that are present, and are padded to an even number. */
static bool pose_classes(hy_ranked_grower *g, hy_node_row *rows, size_t count) {
    uint16_t slot_of[HY_MAX_BINNED_CLASSES];
    uint64_t present = 0;
    size_t slots = 0;
    double weight = 0;
    for (size_t i = 0; i < count; i++)
        present |= 1ULL << rows[i].label;
    for (uint64_t left = present; left; left &= left - 1)
        slot_of[__builtin_ctzll(left)] = (uint16_t)slots++;
    /* Counts are whole, and integers add with less delay. */
    int64_t totals[HY_MAX_BINNED_CLASSES];
    memset(totals, 0, HY_MAX(slots, 8) * sizeof *totals);
    for (size_t i = 0; i < count; i++)
        rows[i].slot = slot_of[rows[i].label];
    for (size_t i = 0; i < count; i++)
        totals[rows[i].slot] += (int64_t)rows[i].amount;
    for (size_t k = 0; k < slots; k++)
        weight += (double)totals[k];
    g->problem.slots = slots <= 2 ? 2 : slots <= 4 ? 4 : slots <= 8 ? 8 : slots;
    g->impurity = 0;
    for (size_t k = 0; k < g->problem.slots; k++) {
        g->shares[k] = (double)totals[k] / weight;
        g->impurity += g->shares[k] * (1 - g->shares[k]);
    }
    g->problem.shares = g->shares;
    g->problem.weight = weight;
    return slots > 1;
}

static bool pose_values(hy_ranked_grower *g, hy_node_row *rows, size_t count) {
    const double *values = g->table->data->values;
    double origin = values[rows->row], sum = 0, weight = 0, squares = 0;
    bool mixed = false;
    for (size_t i = 0; i < count; i++) {
        rows[i].amount = values[rows[i].row] - origin;
        mixed |= rows[i].amount != 0;
        sum += g->weights[rows[i].row] * rows[i].amount;
        weight += g->weights[rows[i].row];
    }
    for (size_t i = 0; i < count; i++) {
        double deviation = rows[i].amount - sum / weight;
        rows[i].amount = g->weights[rows[i].row] * deviation;
        rows[i].slot = rows[i].amount < 0;
        squares += rows[i].amount * deviation;
    }
    g->impurity = squares / weight;
    g->mean = origin + sum / weight;
    g->problem.weights = g->weights;
    g->problem.weight = weight;
    return mixed;
}

static bool make_leaf(hy_run *run, hy_ranked_grower *g, const hy_node_row *rows, size_t count,
                      bool mixed, hy_forest_node *leaf) {
    size_t classes = g->table->data->target.labels.count;
    *leaf = (hy_forest_node){.code = rows->label, .number = classes ? 0 : g->mean};
    if (!classes || !mixed)
        return true;
    HY_TRY(HY_RESERVE(run, g->arena, g->mixed, classes));
    double *shares = memset(g->mixed.items + g->mixed.count, 0, classes * sizeof *shares);
    for (size_t i = 0; i < count; i++)
        shares[rows[i].label] = g->shares[rows[i].slot];
    leaf->code = (uint32_t)(classes + g->mixed.count / classes);
    g->mixed.count += classes;
    return true;
}

HY_INLINE void gather_ranks(const hy_ranked_grower *g, const uint32_t *drawn, size_t columns) {
    enum { AHEAD = 12 };
    const hy_node_row *rows = g->problem.rows;
    const uint32_t *all = g->table->ranks;
    size_t width = g->table->data->x->columns.count, count = g->problem.count,
           places[DRAWN_AT_ONCE];
    uint32_t *lists[DRAWN_AT_ONCE];
    for (size_t k = 0; k < columns; k++) {
        places[k] = drawn[k];
        lists[k] = g->gathered[k];
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t *own = all + rows[i].row * width,
                       *later = all + rows[HY_MIN(i + AHEAD, count - 1)].row * width;
        __builtin_prefetch(later + places[0]);
        __builtin_prefetch(later + places[columns - 1]);
#pragma GCC unroll 4
        for (size_t k = 0; k < columns; k++)
            lists[k][i] = own[places[k]];
    }
}

/* Draws columns by a partial shuffle, and goes on while none of them can split the node. */
static hy_rank_cut choose_cut(hy_ranked_grower *g, hy_random *random, uint32_t *column) {
    size_t width = g->table->data->x->columns.count;
    hy_rank_cut best = {.gain = -1};
    for (size_t first = 0, count; first < width && (first < g->tried || best.gain < 0);
         first += count) {
        count = first < g->tried ? HY_MIN(g->tried - first, DRAWN_AT_ONCE) : 1;
        for (size_t i = first; i < first + count; i++) {
            size_t other = i + hy_random_below(random, width - i);
            uint32_t drawn = g->deck[other];
            g->deck[other] = g->deck[i];
            g->deck[i] = drawn;
        }
        if (count == 4)
            gather_ranks(g, g->deck + first, 4);
        else if (count == 5)
            gather_ranks(g, g->deck + first, 5);
        else
            gather_ranks(g, g->deck + first, count);
        for (size_t k = 0; k < count; k++) {
            uint32_t *ranks = g->gathered[k];
            if (!hy_search_ranks(&g->problem, ranks, &best))
                continue;
            *column = g->deck[first + k];
            g->gathered[k] = g->best_ranks;
            g->best_ranks = ranks;
        }
    }
    return best;
}

/* Returns how many rows go left, and lists the row of each side that is nearest to the cut. */
static size_t divide_rows(const hy_ranked_grower *g, hy_node_row *rows, size_t count, uint32_t cut,
                          uint32_t nearest[2]) {
    const uint32_t *ranks = g->best_ranks;
    hy_node_row *spare = g->spare_rows;
    /* With ranks counted from just above the cut, the left side's wrap round to be the greatest. */
    uint64_t least = UINT64_MAX, greatest = 0;
    size_t stayed = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = (uint64_t)(ranks[i] - cut - 1) << 32 | rows[i].row;
        least = HY_MIN(least, key);
        greatest = HY_MAX(greatest, key);
        __uint128_t own;
        memcpy(&own, &rows[i], sizeof own);
        memcpy(&spare[i - stayed], &own, sizeof own);
        memcpy(&rows[stayed], &own, sizeof own);
        stayed += key >> 63;
    }
    memcpy(rows + stayed, spare, (count - stayed) * sizeof *rows);
    nearest[0] = (uint32_t)greatest;
    nearest[1] = (uint32_t)least;
    return stayed;
}

static bool grow_nodes(hy_run *run, hy_ranked_grower *g, size_t rows, hy_random *random,
                       double *gains) {
    const hy_tree_params *params = g->table->params;
    g->open[0] = (open_node){.count = (uint32_t)rows};
    g->count = 1;
    g->mixed.count = 0;
    for (size_t height = 1; height;) {
        open_node node = g->open[--height];
        hy_node_row *own = g->rows + node.begin;
        bool mixed = (g->table->data->classes ? pose_classes : pose_values)(g, own, node.count);
        uint32_t column = 0;
        g->problem.rows = own;
        g->problem.count = node.count;
        g->details[node.node] =
            (hy_node_details){g->problem.weight, g->impurity, g->mean, node.count};
        hy_rank_cut best =
            mixed && node.depth != params->max_depth && node.count >= params->min_samples_split
                ? choose_cut(g, random, &column)
                : (hy_rank_cut){.gain = -1};
        hy_forest_node *made = &g->nodes[node.node];
        if (best.gain < 0) {
            HY_TRY(make_leaf(run, g, own, node.count, mixed, made));
            continue;
        }
        *made = (hy_forest_node){g->count, 2 * column};
        uint32_t left = (uint32_t)divide_rows(g, own, node.count, best.rank, g->nearest + g->count);
        gains[column] += best.gain;
        g->open[height++] =
            (open_node){g->count + 1, node.begin + left, node.count - left, node.depth + 1};
        g->open[height++] = (open_node){g->count, node.begin, left, node.depth + 1};
        g->count += 2;
        HY_TRY(node.count < 1000 || hy_keep_going(run));
    }
    return true;
}

/* In breadth-first order. A missing value takes the heavier side. */
static bool copy_tree(hy_run *run, hy_arena *arena, const hy_ranked_grower *g,
                      hy_forest_tree *tree) {
    *tree =
        (hy_forest_tree){.count = g->count,
                         .n_mixed = g->mixed.count / HY_MAX(g->table->data->target.labels.count, 1),
                         .nodes = hy_allocate_unset(run, arena, g->count, sizeof *tree->nodes),
                         .weights = HY_NEW(run, arena, float, g->count),
                         .shares = HY_COPY(run, arena, double, g->mixed.items, g->mixed.count),
                         .sets = HY_NEW(run, arena, uint32_t, 0)};
    if (g->table->keeps_nodes)
        tree->details = hy_allocate_unset(run, arena, g->count, sizeof *tree->details);
    HY_TRY(hy_ok(run));
    for (uint32_t i = 0, next = 1; i < g->count; i++) {
        hy_forest_node *node = &tree->nodes[i];
        if (tree->details)
            tree->details[i] = g->details[g->sources[i]];
        *node = g->nodes[g->sources[i]];
        if (!node->child) {
            tree->weights[i] = (float)(g->details[g->sources[i]].weight / g->details->weight);
            continue;
        }
        const hy_column *column = &g->table->data->x->columns.items[node->code / 2];
        double low = hy_number_at(column, g->nearest[node->child]),
               high = hy_number_at(column, g->nearest[node->child + 1]),
               middle = low / 2 + high / 2;
        node->number = middle >= low && middle < high ? middle : low;
        node->code += g->details[node->child + 1].weight > g->details[node->child].weight;
        g->sources[next] = node->child;
        g->sources[next + 1] = node->child + 1;
        node->child = next;
        next += 2;
    }
    return true;
}

bool hy_grow_ranked(hy_run *run, hy_arena *arena, hy_ranked_grower *g, const double *counts,
                    hy_random *random, hy_forest_tree *tree, double *gains) {
    const hy_data *data = g->table->data;
    size_t drawn = 0;
    for (uint32_t j = 0; j < data->x->columns.count; j++)
        g->deck[j] = j;
    for (uint32_t row = 0; row < data->x->rows; row++) {
        g->weights[row] = counts ? counts[row] : 1;
        g->rows[drawn] = (hy_node_row){.row = row,
                                       .label = data->classes ? (uint16_t)data->classes[row] : 0,
                                       .amount = g->weights[row]};
        drawn += g->weights[row] > 0;
    }
    return grow_nodes(run, g, drawn, random, gains) && copy_tree(run, arena, g, tree);
}
