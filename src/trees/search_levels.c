/* Searches category columns for the best subset of levels, or splits them one branch per level.
 *
 * For regression and two classes, the best subset is a prefix of the levels in order of their mean.
 * For more classes, levels with the same class shares belong on the same side, so they are merged
 * into one item, and every subset of up to MAX_ENUMERATED items is tried. Beyond that, the best
 * prefix in the order of any one class's share is improved by moving single items. */
#include <stdlib.h>
#include <string.h>

#include "trees/search.h"

enum { MAX_ENUMERATED = 12, MAX_IMPROVING_PASSES = 8 };

/* A level in the node. Missing counts as one more level, after the others. */
typedef struct {
    const hy_search_node *node;
    double *tally;
    uint32_t level, item;
} present_level;

/* Levels that stay together. */
typedef struct {
    double *tally;
    double key;
    uint32_t index;
} item;

typedef struct hy_level_search {
    uint32_t *place_plus_one; /* of each level among those present; all zero between searches */
    present_level *levels;
    item *items;
    uint32_t *branch_of; /* each item, by index */
    HY_VECTOR(double) tallies;
    size_t n_levels, n_items, n_branches;
    double gain;
} level_search;

static level_search *prepare(hy_run *run, const hy_search_node *node, hy_search_space *space) {
    size_t max = node->encoded->max_levels + 1;
    if (!space->levels && (space->levels = HY_NEW(run, space->arena, level_search, 1)))
        *space->levels = (level_search){
            HY_NEW(run, space->arena, uint32_t, max), HY_NEW(run, space->arena, present_level, max),
            HY_NEW(run, space->arena, item, max), HY_NEW(run, space->arena, uint32_t, max)};
    size_t room = HY_MIN(max, node->count) * hy_tally_size(node);
    level_search *s = space->levels;
    return s && hy_ok(run) && HY_RESERVE(run, space->arena, s->tallies, room) && s->tallies.items
               ? s
               : NULL;
}

static void tally_levels(const hy_search_node *node, const hy_column *column, level_search *s) {
    size_t size = hy_tally_size(node);
    s->n_levels = 0;
    for (size_t i = 0; i < node->count; i++) {
        int32_t code = column->codes[node->rows[i]];
        uint32_t level = code < 0 ? (uint32_t)column->levels.count : (uint32_t)code;
        if (!s->place_plus_one[level]) {
            double *tally = memset(s->tallies.items + s->n_levels * size, 0, size * sizeof *tally);
            s->levels[s->n_levels++] = (present_level){node, tally, level, 0};
            s->place_plus_one[level] = (uint32_t)s->n_levels;
        }
        hy_tally_row(node, node->rows[i], s->tallies.items + (s->place_plus_one[level] - 1) * size);
    }
    for (size_t i = 0; i < s->n_levels; i++)
        s->place_plus_one[s->levels[i].level] = 0;
}

static int by_level(const void *first, const void *second) {
    const present_level *a = first, *b = second;
    return (a->level > b->level) - (a->level < b->level);
}

static double share_of(const hy_search_node *node, const double *tally, size_t slot) {
    return tally[slot] / tally[node->n_slots + HY_TALLY_WEIGHT];
}

/* Weighted shares are compared as floats, so that rounding in their sums does not tell twins apart.
 */
static int compare_shares(const present_level *a, const present_level *b) {
    for (size_t k = 0; k < a->node->n_slots; k++) {
        double x = share_of(a->node, a->tally, k), y = share_of(a->node, b->tally, k);
        if (a->node->encoded->data.weights ? (float)x != (float)y : x != y)
            return x > y ? -1 : 1;
    }
    return 0;
}

static int by_shares(const void *first, const void *second) {
    int order = compare_shares(first, second);
    return order ? order : by_level(first, second);
}

static int by_key(const void *first, const void *second) {
    const item *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void make_items(const hy_search_node *node, level_search *s, bool merge) {
    qsort(s->levels, s->n_levels, sizeof *s->levels, merge ? by_shares : by_level);
    s->n_items = 0;
    for (size_t i = 0; i < s->n_levels; i++) {
        if (!merge || !i || compare_shares(&s->levels[i - 1], &s->levels[i]) != 0) {
            s->items[s->n_items] = (item){s->levels[i].tally, 0, (uint32_t)s->n_items};
            s->n_items++;
        }
        s->levels[i].item = (uint32_t)s->n_items - 1;
    }
    for (size_t i = 1; i < s->n_levels; i++)
        if (s->levels[i].item == s->levels[i - 1].item)
            hy_add_tally(node, s->items[s->levels[i].item].tally, s->levels[i].tally, 1);
}

static bool improves(const hy_search_node *node, level_search *s, const double *left) {
    double gain = hy_gain_of(node, left);
    HY_TRY(gain > s->gain + node->tolerance);
    s->gain = gain;
    return true;
}

static void try_prefixes(const hy_search_node *node, level_search *s, size_t slot, double *left) {
    for (size_t i = 0; i < s->n_items; i++)
        s->items[i].key = share_of(node, s->items[i].tally, slot);
    qsort(s->items, s->n_items, sizeof *s->items, by_key);
    memset(left, 0, hy_tally_size(node) * sizeof *left);
    size_t best = 0;
    for (size_t i = 0; i + 1 < s->n_items; i++) {
        hy_add_tally(node, left, s->items[i].tally, 1);
        best = improves(node, s, left) ? i + 1 : best;
    }
    for (size_t i = 0; best && i < s->n_items; i++)
        s->branch_of[s->items[i].index] = i >= best;
}

/* In Gray-code order each subset differs from the last by one item. */
static void try_all_subsets(const hy_search_node *node, level_search *s, double *left) {
    memset(left, 0, hy_tally_size(node) * sizeof *left);
    uint32_t subset = 0, best = 0;
    for (uint32_t step = 1; step < (1U << s->n_items) / 2; step++) {
        int moved = __builtin_ctz(step);
        subset ^= 1U << moved;
        hy_add_tally(node, left, s->items[moved].tally, subset >> moved & 1 ? 1 : -1);
        best = improves(node, s, left) ? subset : best;
    }
    for (size_t i = 0; i < s->n_items; i++)
        s->branch_of[s->items[i].index] = !(best >> i & 1);
}

static void move_single_items(const hy_search_node *node, level_search *s, double *left) {
    memset(left, 0, hy_tally_size(node) * sizeof *left);
    for (size_t i = 0; i < s->n_items; i++)
        if (s->branch_of[s->items[i].index] == 0)
            hy_add_tally(node, left, s->items[i].tally, 1);
    for (size_t pass = 0, moves = 1; moves && pass < MAX_IMPROVING_PASSES; pass++) {
        moves = 0;
        for (size_t i = 0; i < s->n_items; i++) {
            uint32_t *branch = &s->branch_of[s->items[i].index];
            double sign = *branch ? 1 : -1;
            hy_add_tally(node, left, s->items[i].tally, sign);
            if (improves(node, s, left)) {
                *branch ^= 1;
                moves++;
            } else {
                hy_add_tally(node, left, s->items[i].tally, -sign);
            }
        }
    }
}

/* False if the branches would be too many or one too small, which leaves the column to a subset
 * split. */
static bool try_multiway(const hy_search_node *node, level_search *s) {
    HY_TRY(s->n_levels <= node->max_branches);
    double gain = -node->score;
    make_items(node, s, false);
    for (uint32_t i = 0; i < s->n_items; i++) {
        const double *tally = s->items[i].tally;
        HY_TRY(tally[node->n_slots + HY_TALLY_ROWS] >= (double)node->min_rows &&
               tally[node->n_slots + HY_TALLY_WEIGHT] > node->min_weight);
        gain += hy_score_of(node, tally, tally[node->n_slots + HY_TALLY_WEIGHT], false);
        s->branch_of[i] = i;
    }
    s->gain = gain;
    s->n_branches = s->n_items;
    return true;
}

static void search(const hy_search_node *node, uint32_t feature, level_search *s, double *left) {
    tally_levels(node, &node->encoded->data.x->columns.items[feature], s);
    s->gain = -INFINITY;
    s->n_branches = 2;
    if (s->n_levels < 2 || (node->encoded->params->multiway && try_multiway(node, s)))
        return;
    /* Both shortcuts assume that a side may be of any size. */
    bool constrained = node->min_rows > 1 || node->min_weight > 0,
         one_order = node->n_slots <= 2 && !node->encoded->data.n_joint;
    bool enumerate_levels = constrained && s->n_levels <= MAX_ENUMERATED;
    make_items(node, s, !one_order && !enumerate_levels);
    if (s->n_items == 1) {
        /* Every split gains nothing, but one may still open the way to gains below it. */
        for (size_t i = 1; i < s->n_levels; i++)
            hy_add_tally(node, s->levels[0].tally, s->levels[i].tally, -1);
        make_items(node, s, false);
        one_order = true;
    }
    if (enumerate_levels || (!one_order && s->n_items <= MAX_ENUMERATED)) {
        try_all_subsets(node, s, left);
        return;
    }
    for (size_t slot = 0; slot < (one_order ? 1 : node->n_slots); slot++)
        try_prefixes(node, s, slot, left);
    if ((constrained || !one_order) && s->gain > -INFINITY)
        move_single_items(node, s, left);
}

/* Medians cannot be tallied, so the levels are grouped by their means, and the grouping is then
 * judged by its absolute error. */
static bool judge_by_medians(hy_run *run, const hy_search_node *node, uint32_t feature,
                             level_search *s) {
    HY_SCRATCH(scratch);
    const hy_column *column = &node->encoded->data.x->columns.items[feature];
    uint32_t *branches = HY_NEW(run, &scratch, uint32_t, node->count);
    HY_TRY(branches);
    for (size_t i = 0; i < s->n_levels; i++)
        s->place_plus_one[s->levels[i].level] = s->levels[i].item + 1;
    for (size_t i = 0; i < node->count; i++) {
        int32_t code = column->codes[node->rows[i]];
        branches[i] =
            s->branch_of[s->place_plus_one[code < 0 ? column->levels.count : (size_t)code] - 1];
    }
    for (size_t i = 0; i < s->n_levels; i++)
        s->place_plus_one[s->levels[i].level] = 0;
    return hy_absolute_gain(run, node, branches, &s->gain);
}

bool hy_search_levels(hy_run *run, const hy_search_node *node, uint32_t feature,
                      hy_search_space *space, hy_candidate *best) {
    double bar = hy_gain_to_beat(node, best, feature);
    if (bar > node->ceiling)
        return true;
    level_search *s = prepare(run, node, space);
    HY_TRY(s);
    search(node, feature, s, space->tallies);
    HY_TRY(node->encoded->params->criterion != HY_ABSOLUTE_ERROR || s->gain == -INFINITY ||
           judge_by_medians(run, node, feature, s));
    if (s->gain > bar)
        *best = (hy_candidate){.gain = fmax(s->gain, 0), .feature = feature, .form = HY_LEVELS};
    return true;
}

bool hy_route_levels(hy_run *run, const hy_search_node *node, hy_search_space *space,
                     hy_arena *arena, hy_tree *tree, hy_node *split) {
    level_search *s = prepare(run, node, space);
    HY_TRY(s);
    search(node, split->feature, s, space->tallies);
    qsort(s->levels, s->n_levels, sizeof *s->levels, by_level);
    size_t missing = node->encoded->data.x->columns.items[split->feature].levels.count;
    uint32_t flip = s->branch_of[s->levels[0].item]; /* the first level takes the first branch */
    split->n_children = (uint32_t)s->n_branches;
    split->missing_branch = -1;
    split->first_route = (uint32_t)tree->routes.count;
    for (size_t i = 0; i < s->n_levels; i++) {
        uint32_t branch = s->branch_of[s->levels[i].item] ^ flip;
        if (s->levels[i].level == missing)
            split->missing_branch = (int32_t)branch;
        else
            HY_TRY(
                HY_PUSH(run, arena, tree->routes, (hy_route){(int32_t)s->levels[i].level, branch}));
    }
    split->n_routes = (uint32_t)tree->routes.count - split->first_route;
    return true;
}
