/* Exact Shapley values of tree ensembles: path-dependent TreeSHAP, by Gauss-Legendre quadrature.
 *
 * The players are the user's columns. One that is absent sends a row down both sides of its splits,
 * by the shares of the training weight. For one leaf, let z be the share that follows all of a
 * player's splits on the way there, and o be 1 if the row does and otherwise 0. If each player is
 * present with the chance t, the leaf is reached with the product of their factors t o + (1 - t) z.
 *
 * 1. A player's value is the integral over t, from 0 to 1, of the sum over leaves of
 *    value × product × (o - z) / its own factor.
 * 2. That is a polynomial of lower degree than the players on a path, so half as many points of
 *    the quadrature give it exactly.
 * 3. One tour of the tree passes products down and sums up. Each edge credits its player with the
 *    change that it makes to (o - z) / factor, times the sum below it. */
#include "core/parallel.h"
#include "simd/kernels.h"
#include "trees/ensemble.h"

#include <string.h>

enum { ROWS_IN_A_BLOCK = 64, POINTS = 4 };

/* What a tour knows of the edge into a node. */
typedef struct {
    uint32_t depth, player;
    uint32_t before; /* the node below the same player's last split above, or 0 */
    double share;
} edge;

typedef struct {
    const hy_ensemble *ensemble;
    const hy_table *x;
    const hy_contribution_array *array;
    size_t block; /* rows */
} explaining;

typedef struct {
    const explaining *job;
    const hy_ensemble_kernels *kernels;
    hy_arena *arena;
    size_t first, rows, tree;
    const void *read;
    hy_ensemble_node *nodes;
    edge *edges;
    uint32_t *latest;      /* for each player: the `before` of its next split */
    uint32_t *path, *tour; /* a split's node comes twice in the tour, going down and going up */
    size_t length, deepest, players; /* the last is the most on one path */
    uint8_t *fates;                  /* by node and row */
    HY_VECTOR(double) levels;        /* by depth: products, and then sums */
    HY_VECTOR(double *) rules; /* by their number of points over 4: points, and then weights */
    double *credits;           /* by player, row and point */
} tourist;

/* The roots of the Legendre polynomial, by Newton's method, moved to between 0 and 1. */
void hy_legendre_rule(size_t count, double *points, double *weights) {
    for (size_t i = 0; i < count; i++) {
        double n = (double)count, x = cos(M_PI * ((double)i + 0.75) / (n + 0.5)), slope = 1;
        for (size_t turn = 0; turn < 6; turn++) {
            double before = 1, value = x;
            for (size_t degree = 2; degree <= count; degree++) {
                double k = (double)degree, next = ((2 * k - 1) * x * value - (k - 1) * before) / k;
                before = value;
                value = next;
            }
            slope = n * (x * value - before) / (x * x - 1);
            x -= value / slope;
        }
        points[i] = (1 - x) / 2;
        weights[i] = 1 / ((1 - x * x) * slope * slope);
    }
}

static const double *rule_of(hy_run *run, tourist *t, size_t turns) {
    while (t->rules.count <= turns)
        if (!HY_PUSH(run, t->arena, t->rules, NULL))
            return NULL;
    double **rule = &t->rules.items[turns];
    if (!*rule && (*rule = HY_NEW(run, t->arena, double, 2 * turns * POINTS)))
        hy_legendre_rule(turns * POINTS, *rule, *rule + turns * POINTS);
    return *rule;
}

static void settle_children(tourist *t, uint32_t parent) {
    const hy_ensemble *ensemble = t->job->ensemble;
    const hy_ensemble_node *node = &t->nodes[parent];
    uint32_t player = (uint32_t)t->job->array->term_of[node->feature], before = t->latest[player];
    uint8_t chosen[ROWS_IN_A_BLOCK] = {0}, earlier[ROWS_IN_A_BLOCK];
    ensemble->choose_children(ensemble->self, t->tree, node->split, t->job->x, t->read, t->first,
                              t->rows, chosen);
    memcpy(earlier, t->fates + (size_t)before * ROWS_IN_A_BLOCK, sizeof earlier);
    for (uint8_t side = 0; side < 2; side++) {
        size_t child = node->child + side;
        /* The floor keeps a very long path from underflowing. */
        t->edges[child] = (edge){
            .depth = t->edges[parent].depth + 1,
            .player = player,
            .before = before,
            .share = fmax(t->edges[before].share * t->nodes[child].weight / node->weight, 1e-300)};
        for (size_t row = 0; row < ROWS_IN_A_BLOCK; row++)
            t->fates[child * ROWS_IN_A_BLOCK + row] =
                earlier[row] == 2 ? (uint8_t)(1 + (chosen[row] == side)) : 0;
    }
}

enum { GOING_UP = 1 }; /* the low bit of an entry in the path or the tour */

static void plan_tour(tourist *t) {
    t->length = t->deepest = t->players = 0;
    t->path[0] = 0;
    for (size_t height = 1, players = 0; height;) {
        uint32_t entry = t->path[--height], at = entry >> 1, child = t->nodes[at].child;
        const edge *own = &t->edges[at];
        if (at)
            t->tour[t->length++] = entry;
        if (at && !(entry & GOING_UP)) {
            t->latest[own->player] = at;
            players += !own->before;
            t->players = HY_MAX(t->players, players);
            t->deepest = HY_MAX(t->deepest, own->depth);
        }
        if (child && !(entry & GOING_UP)) {
            settle_children(t, at);
            t->path[height++] = entry | GOING_UP;
            t->path[height++] = (child + 1) << 1;
            t->path[height++] = child << 1;
        } else if (at) {
            t->latest[own->player] = own->before;
            players -= !own->before;
        }
    }
}

static bool take_tours(hy_run *run, tourist *t) {
    size_t turns = hy_blocks(t->players, (size_t)2 * POINTS), size = t->rows * POINTS;
    const double *rule = rule_of(run, t, turns);
    HY_TRY(rule && HY_RESERVE(run, t->arena, t->levels, 2 * (t->deepest + 1) * size));
    for (size_t i = 0; i < size; i++)
        t->levels.items[i] = 1;
    for (size_t turn = 0; turn < turns; turn++) {
        hy_shapley_step step = {.rows = t->rows,
                                .points = rule + turn * POINTS,
                                .weights = rule + (turns + turn) * POINTS};
        for (const uint32_t *entry = t->tour; entry < t->tour + t->length; entry++) {
            size_t at = *entry >> 1;
            const edge *own = &t->edges[at];
            double *level = t->levels.items + 2 * size * own->depth;
            step.fates = t->fates + at * ROWS_IN_A_BLOCK;
            step.share = own->share;
            step.share_before = t->edges[own->before].share;
            step.value = t->nodes[at].value;
            step.product = level - 2 * size;
            step.sum = level - size;
            step.own = *entry & GOING_UP ? level + size : level;
            step.starts_sum = at % 2; /* children come in pairs after the root */
            step.credits = t->credits + own->player * size;
            (*entry & GOING_UP    ? t->kernels->ascend
             : t->nodes[at].child ? t->kernels->descend
                                  : t->kernels->visit_leaf)(&step);
        }
    }
    return true;
}

static bool explain_block(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    const explaining *e = job;
    const hy_ensemble *ensemble = e->ensemble;
    const hy_contribution_array *array = e->array;
    size_t score = task % array->scores, first = task / array->scores * e->block,
           rows = HY_MIN(e->x->rows - first, e->block), max = ensemble->max_nodes;
    tourist t = {.job = e,
                 .kernels = &hy_best_kernels()->ensembles,
                 .arena = &scratch,
                 .first = first,
                 .rows = rows,
                 .read = ensemble->read_rows
                             ? ensemble->read_rows(run, &scratch, ensemble->self, e->x, first, rows)
                             : NULL,
                 .nodes = hy_allocate_unset(run, &scratch, max, sizeof *t.nodes),
                 .edges = hy_allocate_unset(run, &scratch, max, sizeof *t.edges),
                 .latest = HY_NEW(run, &scratch, uint32_t, array->terms),
                 .path = hy_allocate_unset(run, &scratch, max + 2, sizeof *t.path),
                 .tour = hy_allocate_unset(run, &scratch, 2 * max, sizeof *t.tour),
                 .fates = hy_allocate_unset(run, &scratch, max, ROWS_IN_A_BLOCK),
                 .credits = HY_NEW(run, &scratch, double, array->terms *rows *POINTS)};
    HY_TRY(hy_ok(run));
    t.edges[0] = (edge){.share = 1};
    memset(t.fates, 2, ROWS_IN_A_BLOCK);
    for (; t.tree < ensemble->trees; t.tree++) {
        hy_list_ensemble_tree(ensemble, score, t.tree, t.nodes);
        plan_tour(&t);
        HY_TRY(hy_keep_going(run) && take_tours(run, &t));
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t term = 0; term < array->terms; term++) {
            const double *own = t.credits + (term * rows + row) * POINTS;
            array->amounts[((first + row) * array->terms + term) * array->scores + score] =
                (own[0] + own[1]) + (own[2] + own[3]);
        }
    return true;
}

bool hy_find_shapley_values(hy_run *run, const hy_ensemble *ensemble, const hy_table *x,
                            const hy_contribution_array *array) {
    enum { MAX_CREDITS = 1 << 18 };
    explaining job = {.ensemble = ensemble,
                      .x = x,
                      .array = array,
                      .block = HY_MIN(MAX_CREDITS / (array->terms + 1) + 1, ROWS_IN_A_BLOCK)};
    return hy_parallel(run, "explaining", hy_blocks(x->rows, job.block) * array->scores,
                       explain_block, &job);
}
