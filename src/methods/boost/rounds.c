/* A round of Newton boosting: the loss's slopes at the scores so far, a tree on those, and in each
 * leaf a part of the Newton step of all its training rows. */
#include "methods/boost/rounds.h"

#include "core/parallel.h"
#include "core/sort.h"

#include <string.h>

/* Floats are summed over a block, and blocks in doubles over a chunk. */
enum { ROWS_IN_A_BLOCK = 1024, ROWS_IN_A_CHUNK = 16 * ROWS_IN_A_BLOCK };

/* The usual penalty is the Hessian of this many average rows, so it eases as the model grows sure.
 */
enum { PENALTY_IN_ROWS = 5 };

/* Descent, Hessian and weight. */
typedef float leaf_floats __attribute__((vector_size(16)));
typedef struct {
    double descent, hessian, weight;
} leaf_sums;

struct hy_round_space {
    hy_arena *arena;
    const hy_boost_plan *plan;
    hy_tree_grower *grower;
    size_t threads, chunks;
    float *descents, *hessians, *normalisers;
    uint8_t *leaf_of;
    hy_slope_sums *slope_sums; /* by chunk */
    leaf_sums *leaf_sums;      /* by chunk and leaf */

    /* Of the tree in hand: */
    hy_bag *bag;
    size_t score;
    hy_grown_tree tree;
    float values[HY_MAX_BOOSTED_LEAVES];
};

hy_round_space *hy_new_round_space(hy_run *run, hy_arena *arena, const hy_boost_plan *plan,
                                   size_t threads) {
    size_t rows = plan->trees.table->padded, chunks = hy_blocks(rows, ROWS_IN_A_CHUNK);
    hy_round_space *space = HY_NEW(run, arena, hy_round_space, 1);
    if (space)
        *space = (hy_round_space){
            .arena = arena,
            .plan = plan,
            .grower = hy_new_tree_grower(run, arena, &plan->trees, threads),
            .threads = threads,
            .chunks = chunks,
            .descents = HY_NEW(run, arena, float, rows),
            .hessians = HY_NEW(run, arena, float, rows),
            .normalisers = plan->objective.scores > 1 ? HY_NEW(run, arena, float, rows) : NULL,
            .leaf_of = HY_NEW(run, arena, uint8_t, rows),
            .slope_sums = HY_NEW(run, arena, hy_slope_sums, chunks),
            .leaf_sums = HY_NEW(run, arena, leaf_sums, chunks * HY_MAX_BOOSTED_LEAVES)};
    return hy_ok(run) ? space : NULL;
}

static bool for_each_chunk(hy_run *run, hy_round_space *s, hy_task task) {
    if (s->threads > 1)
        return hy_parallel(run, NULL, s->chunks, task, s);
    for (size_t chunk = 0; chunk < s->chunks; chunk++)
        task(run, s, chunk, 0);
    return true;
}

static size_t end_of_chunk(const hy_round_space *s, size_t chunk) {
    return HY_MIN((chunk + 1) * ROWS_IN_A_CHUNK, s->plan->trees.table->padded);
}

/* The classes of a round all start from the same probabilities. */
static bool find_slopes(hy_run *run, void *job, size_t chunk, size_t worker) {
    const hy_round_space *s = job;
    const hy_objective *objective = &s->plan->objective;
    const hy_ensemble_kernels *kernels = s->plan->trees.kernels;
    size_t stride = s->plan->trees.table->padded, end = end_of_chunk(s, chunk);
    hy_slope_sums sums = {0};
    for (size_t at = chunk * ROWS_IN_A_CHUNK; at < end; at += ROWS_IN_A_BLOCK) {
        hy_slope_rows rows = {.count = HY_MIN(end - at, ROWS_IN_A_BLOCK),
                              .loss = objective->loss.kind,
                              .parameter = s->normalisers ? (float)s->score
                                                          : (float)objective->loss.parameter,
                              .curvature = hy_assumed_curvature(objective, s->bag->mean_loss),
                              .scores = s->bag->scores + s->score * stride + at,
                              .targets = objective->targets + at,
                              .normalisers = s->normalisers ? s->normalisers + at : NULL,
                              .weights = objective->weights ? objective->weights + at : NULL,
                              .folds = s->plan->folds + at,
                              .held_out = s->bag->fold,
                              .descents = s->descents + at,
                              .hessians = s->hessians + at};
        if (s->normalisers && !s->score)
            kernels->normalise(rows.scores, objective->scores, stride, rows.count,
                               s->normalisers + at);
        kernels->find_slopes(&rows, &sums);
    }
    s->slope_sums[chunk] = sums;
    return true;
}

/* Rows take turns among copies of the sums, so that one need not wait for the row before it. */
static bool sum_leaves(hy_run *run, void *job, size_t chunk, size_t worker) {
    enum { COPIES = 4 };
    const hy_round_space *s = job;
    const hy_binned_table *table = s->plan->trees.table;
    const float *weights = s->plan->objective.weights, *descents = s->descents,
                *hessians = s->hessians;
    size_t end = end_of_chunk(s, chunk), count = s->tree.count;
    leaf_sums *sums = memset(s->leaf_sums + chunk * HY_MAX_BOOSTED_LEAVES, 0, count * sizeof *sums);
    for (size_t at = chunk * ROWS_IN_A_CHUNK; at < end; at += HY_ROUTED_ROWS)
        s->plan->trees.kernels->route_rows(s->tree.splits, count, table->by_column + at,
                                           table->stride, s->leaf_of + at);
    for (size_t at = chunk * ROWS_IN_A_CHUNK; at < end; at += ROWS_IN_A_BLOCK) {
        leaf_floats own[HY_MAX_BOOSTED_LEAVES][COPIES];
        const uint8_t *leaf_of = s->leaf_of;
        memset(own, 0, count * sizeof *own);
        for (size_t row = at, last = HY_MIN(at + ROWS_IN_A_BLOCK, table->rows); row < last; row++)
            own[leaf_of[row]][row % COPIES] +=
                (leaf_floats){descents[row], hessians[row], weights ? weights[row] : 1};
        for (size_t leaf = 0; leaf < count; leaf++) {
            leaf_floats all = (own[leaf][0] + own[leaf][1]) + (own[leaf][2] + own[leaf][3]);
            sums[leaf].descent += all[0];
            sums[leaf].hessian += all[1];
            sums[leaf].weight += all[2];
        }
    }
    return true;
}

static bool add_values(hy_run *run, void *job, size_t chunk, size_t worker) {
    const hy_round_space *s = job;
    float *restrict scores = s->bag->scores + s->score * s->plan->trees.table->padded;
    const uint8_t *leaf_of = s->leaf_of;
#pragma GCC unroll 4
    for (size_t row = chunk * ROWS_IN_A_CHUNK, end = end_of_chunk(s, chunk); row < end; row++)
        scores[row] += s->values[leaf_of[row]];
    return true;
}

static hy_slope_sums total_slopes(const hy_round_space *s) {
    hy_slope_sums all = {0};
    for (const hy_slope_sums *own = s->slope_sums; own < s->slope_sums + s->chunks; own++) {
        all.held_out_loss += own->held_out_loss;
        all.training_loss += own->training_loss;
        all.sizes += own->sizes;
        all.hessians += own->hessians;
        all.max_hessian = fmax(all.max_hessian, own->max_hessian);
    }
    return all;
}

/* With no penalty, a pinball loss is least at the quantile of a leaf's errors. Leaves that no
 * training row reaches keep their `steps`. */
static bool find_quantile_steps(hy_run *run, const hy_round_space *s, double *steps) {
    HY_SCRATCH(scratch);
    const hy_objective *objective = &s->plan->objective;
    size_t rows = s->plan->trees.table->rows;
    double *errors = HY_NEW(run, &scratch, double, rows),
           *weights = HY_NEW(run, &scratch, double, rows), wanted[HY_MAX_BOOSTED_LEAVES] = {0};
    HY_TRY(errors && weights);
    for (size_t row = 0; row < rows; row++) {
        errors[row] = objective->targets[row] - s->bag->scores[row];
        if (s->plan->folds[row] != s->bag->fold)
            weights[row] = objective->weights ? objective->weights[row] : 1;
        wanted[s->leaf_of[row]] += objective->loss.parameter * weights[row];
    }
    const hy_ranked *order = hy_rank_new(run, &scratch, errors, rows);
    for (size_t i = 0; order && i < rows; i++) {
        size_t row = order[i].index, leaf = s->leaf_of[row];
        steps[leaf] = wanted[leaf] > 0 ? errors[row] : steps[leaf];
        wanted[leaf] -= weights[row];
    }
    return order != NULL;
}

/* Where a model is sure and wrong, a Newton step on the log odds has no bound of its own. */
static bool keep_tree(hy_run *run, hy_round_space *s, double penalty) {
    const hy_boost_plan *plan = s->plan;
    hy_bag *bag = s->bag;
    double max = plan->objective.loss.kind >= HY_LOGISTIC_LOSS ? 20 : 1e13;
    double quantiles[HY_MAX_BOOSTED_LEAVES] = {0};
    bool exact =
        plan->objective.loss.kind == HY_QUANTILE_LOSS && plan->trees.params->l2_regularization == 0;
    HY_TRY(!exact || find_quantile_steps(run, s, quantiles));
    HY_TRY(HY_PUSH(run, s->arena, bag->starts, bag->entries.count) &&
           HY_RESERVE(run, s->arena, bag->entries, s->tree.count));
    for (size_t leaf = 0; leaf < s->tree.count; leaf++) {
        leaf_sums all = {0};
        for (size_t chunk = 0; chunk < s->chunks; chunk++) {
            leaf_sums own = s->leaf_sums[chunk * HY_MAX_BOOSTED_LEAVES + leaf];
            all = (leaf_sums){all.descent + own.descent, all.hessian + own.hessian,
                              all.weight + own.weight};
        }
        double step =
            fmin(fmax(exact ? quantiles[leaf] : all.descent / (all.hessian + penalty + 1e-30),
                      s->tree.lows[leaf]),
                 s->tree.highs[leaf]);
        s->values[leaf] = (float)(plan->trees.params->learning_rate * fmin(fmax(step, -max), max));
        bag->entries.items[bag->entries.count++] =
            (hy_bag_entry){s->tree.splits[leaf],
                           {s->values[leaf], (float)fmax(all.weight, 1e-12)},
                           s->tree.gains[leaf]};
    }
    return true;
}

bool hy_boost_round(hy_run *run, hy_round_space *s, hy_bag *bag) {
    const hy_boost_plan *plan = s->plan;
    double loss = 0;
    s->bag = bag;
    for (s->score = 0; s->score < plan->objective.scores; s->score++) {
        HY_TRY(hy_keep_going(run) && for_each_chunk(run, s, find_slopes));
        hy_slopes slopes = {.descents = s->descents,
                            .hessians = s->hessians,
                            .sums = total_slopes(s),
                            .penalty = plan->trees.params->l2_regularization,
                            .seed = hy_random_bits(&bag->random)};
        if (slopes.penalty < 0)
            slopes.penalty =
                PENALTY_IN_ROWS * slopes.sums.hessians / (double)plan->trees.table->rows;
        loss += slopes.sums.held_out_loss;
        bag->mean_loss = slopes.sums.training_loss / (double)plan->trees.table->rows;
        HY_TRY(hy_grow_on_slopes(run, s->grower, &slopes, &s->tree) &&
               for_each_chunk(run, s, sum_leaves) && keep_tree(run, s, slopes.penalty) &&
               for_each_chunk(run, s, add_values));
    }
    return HY_PUSH(run, s->arena, bag->losses, loss);
}
