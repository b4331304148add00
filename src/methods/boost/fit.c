/* Fitting boosted trees: histogram gradient boosting, in bags that stop early together.
 *
 * 1. The rows are split into folds, by the data's split policy. Each bag learns from all but one.
 * 2. The bags boost in step, until their held-out loss has not fallen for a while.
 * 3. The model is the mean of the bags, as they were a little after their best round. A mean
 *    overfits later than any one of them. */
#include "core/budget.h"
#include "core/parallel.h"
#include "methods/boost/rounds.h"

#include <string.h>

enum { BAG_STREAM = 13, NOISE_STREAM = 15, ROUNDS_IN_A_STINT = 5 };

typedef struct {
    hy_arena *arena;
    hy_boost_plan plan;
    size_t n_bags;
    hy_bag *bags;
    hy_round_space **spaces; /* by worker */
    size_t threads;          /* of each */
    size_t rounds;           /* to have been run when this stint ends */
    double held_out_weight;
} boosting;

/* Replaces each `auto`, so that the model records what was done. */
static void settle_params(hy_run *run, const hy_data *data, hy_boost_params *chosen) {
    double rows = (double)data->x->rows;
    size_t units = hy_fold_units(run, data);
    bool many_classes = data->target.labels.count > 2;
    chosen->early_stopping &= units > 1;
    if (chosen->bags < 0)
        chosen->bags = rows <= 3000 && !many_classes ? 8
                       : rows <= 30000               ? 4
                       : rows <= 100000              ? 2
                                                     : 1;
    chosen->bags = chosen->early_stopping ? (int64_t)HY_MIN((size_t)chosen->bags, units) : 1;
    if (chosen->learning_rate < 0)
        chosen->learning_rate = fmin(round(7 * pow(fmax(rows, 300) / 2000, 0.2)) / 100, 0.2);
    if (chosen->max_iter < 0)
        chosen->max_iter = chosen->early_stopping ? 1000 : 100;
    if (chosen->max_leaf_nodes < 0)
        chosen->max_leaf_nodes = (int64_t)fmax(fmin(16 * pow(rows / 2000, 0.4), 127), 4);
    if (chosen->max_bins < 0)
        chosen->max_bins = (int64_t)fmin(fmax(rows / 16, 32), HY_MAX_VALUE_BINS);
    /* Each of many classes has few rows near its border, which sharp trees would soon memorise. */
    if (chosen->subsample < 0)
        chosen->subsample = many_classes ? 0.25 : 0.5;
    if (chosen->split_noise < 0)
        chosen->split_noise = many_classes ? 16 : 1.5;
}

/* Without early stopping every row is in a fold that no bag holds out. Going forward, the mean of
 * bags that leave out blocks of time still learns from the latest. */
static bool assign_folds(hy_run *run, const hy_data *data, boosting *b) {
    HY_SCRATCH(scratch);
    const hy_boost_params *chosen = b->plan.trees.params;
    size_t padded = b->plan.trees.table->padded;
    uint8_t *fold_of = hy_allocate(run, b->arena, padded, 1);
    hy_folds folds = {0};
    hy_split split;
    HY_TRY(b->plan.folds = fold_of);
    memset(fold_of, HY_NO_FOLD, padded);
    memset(fold_of, HY_NO_FOLD - 1, data->x->rows);
    if (b->n_bags > 1 || (chosen->early_stopping && data->policy.kind == HY_FORWARD)) {
        size_t wanted = HY_MAX(b->n_bags, (size_t)fmin(1 / chosen->validation_fraction + 0.5, 100));
        HY_TRY(hy_inner_partition(run, &scratch, data, wanted, BAG_STREAM, &folds));
    } else if (chosen->early_stopping) {
        HY_TRY(
            hy_inner_holdout(run, &scratch, data, chosen->validation_fraction, BAG_STREAM, &split));
        folds = (hy_folds){
            .count = 1, .rows = (uint32_t *)split.test, .starts = HY_NEW(run, &scratch, size_t, 2)};
        HY_TRY(folds.starts);
        folds.starts[1] = split.n_test;
    }
    for (size_t bag = 0; bag < HY_MIN(b->n_bags, folds.count); bag++) {
        size_t fold = (2 * bag + 1) * folds.count / (2 * HY_MIN(b->n_bags, folds.count));
        for (size_t i = folds.starts[fold]; i < folds.starts[fold + 1]; i++) {
            const float *weights = b->plan.objective.weights;
            fold_of[folds.rows[i]] = (uint8_t)bag;
            b->held_out_weight += weights ? weights[folds.rows[i]] : 1;
        }
    }
    return true;
}

/* Noise in the merits makes trees differ, which smooths their sum. A column that is not drawn still
 * counts for a trifle, so that a leaf is split even if none is. */
static bool draw_noise(hy_run *run, const hy_data *data, boosting *b) {
    const hy_boost_params *chosen = b->plan.trees.params;
    float *cuts = HY_NEW(run, b->arena, float, HY_NOISE_LENGTH),
          *columns = HY_NEW(run, b->arena, float, HY_NOISE_LENGTH);
    hy_random random = hy_random_new(data->seed, NOISE_STREAM);
    for (size_t i = 0; cuts && columns && i < HY_NOISE_LENGTH; i++) {
        cuts[i] = (float)pow(hy_random_uniform(&random), chosen->split_noise);
        columns[i] = hy_random_uniform(&random) < chosen->max_features ? 1 : 0x1p-40F;
    }
    b->plan.trees.cut_noise = cuts;
    b->plan.trees.column_noise = columns;
    return hy_ok(run);
}

static bool start_bags(hy_run *run, const hy_data *data, boosting *b) {
    const hy_objective *objective = &b->plan.objective;
    size_t padded = b->plan.trees.table->padded, workers = hy_workers(run, b->n_bags);
    b->bags = HY_NEW(run, b->arena, hy_bag, b->n_bags);
    b->spaces = HY_NEW(run, b->arena, hy_round_space *, workers);
    b->threads = HY_MAX((size_t)run->threads / workers, 1);
    for (size_t i = 0; i < b->n_bags && hy_ok(run); i++) {
        float *scores = hy_allocate(run, b->arena, objective->scores, padded * sizeof *scores);
        for (size_t at = 0; scores && at < objective->scores * padded; at++)
            scores[at] = (float)objective->starts[at / padded];
        b->bags[i] = (hy_bag){.fold = (int32_t)i,
                              .random = hy_random_new(data->seed, NOISE_STREAM + 1 + i),
                              .mean_loss = 0.5,
                              .scores = scores};
    }
    return hy_ok(run);
}

static bool run_stint(hy_run *run, void *job, size_t bag, size_t worker) {
    const boosting *b = job;
    hy_round_space **space = &b->spaces[worker];
    HY_TRY(*space || (*space = hy_new_round_space(run, b->arena, &b->plan, b->threads)));
    while (b->bags[bag].losses.count < b->rounds)
        HY_TRY(hy_boost_round(run, *space, &b->bags[bag]));
    return true;
}

/* After this many rounds. */
static double held_out_loss(const boosting *b, size_t rounds) {
    double loss = 0;
    for (size_t bag = 0; bag < b->n_bags; bag++)
        loss += b->bags[bag].losses.items[rounds];
    return loss / b->held_out_weight;
}

/* What a loss of 1 is on the target's own scale. */
static double loss_unit(const hy_objective *objective) {
    if (objective->loss.kind == HY_SQUARED_LOSS)
        return objective->scale * objective->scale;
    return hy_has_log_link(objective->loss.kind)
               ? exp(objective->offset * (2 - objective->loss.parameter))
               : objective->scale;
}

/* Sets the number of rounds to keep. */
static bool boost_bags(hy_run *run, boosting *b, size_t *kept) {
    const hy_boost_params *chosen = b->plan.trees.params;
    size_t max = (size_t)chosen->max_iter, best = 0, judged = 0;
    *kept = max;
    while (b->rounds < max) {
        b->rounds = HY_MIN(b->rounds + (b->n_bags > 1 ? ROUNDS_IN_A_STINT : 1), max);
        HY_TRY((b->threads > 1 && b->n_bags > 1 ? hy_parallel_nested
                                                : hy_parallel)(run, NULL, b->n_bags, run_stint, b));
        hy_progress(run, "boosting", (double)b->rounds / (double)max);
        for (; chosen->early_stopping && judged < b->rounds; judged++) {
            double least = held_out_loss(b, best);
            double margin = chosen->tol < 0 ? 1e-4 * (held_out_loss(b, 0) - least)
                                            : chosen->tol / loss_unit(&b->plan.objective);
            if (held_out_loss(b, judged) < least - margin)
                best = judged;
            size_t extra = b->n_bags > 1 ? best / 7 : 0,
                   patience = chosen->n_iter_no_change > 0 ? (size_t)chosen->n_iter_no_change
                                                           : 10 + best / 5;
            if (judged >= best + patience) {
                *kept = HY_MIN(best + extra, b->rounds);
                return true;
            }
        }
    }
    return true;
}

static bool gather_trees(hy_run *run, hy_arena *arena, const boosting *b, hy_boost *model) {
    size_t scores = b->plan.objective.scores, total = 0, trees = 0;
    for (const hy_bag *bag = b->bags; bag < b->bags + b->n_bags; bag++)
        total += model->rounds < b->rounds ? bag->starts.items[model->rounds * scores]
                                           : bag->entries.count;
    HY_REQUIRE(total < UINT32_MAX, run, HY_BAD_USAGE, "boost: a model has fewer than 2^32 leaves");
    model->starts = HY_NEW(run, arena, uint32_t, scores * hy_trees_of_a_score(model) + 1);
    model->splits = HY_NEW(run, arena, hy_bin_split, total);
    model->leaves = HY_NEW(run, arena, hy_boosted_leaf, total);
    model->gains = HY_NEW(run, arena, double, model->n_columns);
    HY_TRY(hy_ok(run));
    for (size_t score = 0; score < scores; score++)
        for (size_t i = 0; i < hy_trees_of_a_score(model); i++, trees++) {
            const hy_bag *bag = &b->bags[i % b->n_bags];
            size_t tree = i / b->n_bags * scores + score, first = bag->starts.items[tree],
                   end = tree + 1 < bag->starts.count ? bag->starts.items[tree + 1]
                                                      : bag->entries.count;
            uint32_t start = model->starts[trees];
            for (size_t at = 0; at < end - first; at++) {
                hy_bag_entry entry = bag->entries.items[first + at];
                model->splits[start + at] = entry.split;
                model->leaves[start + at] = entry.leaf;
                if (at)
                    model->gains[entry.split.column] += entry.gain;
            }
            hy_link_splits(model->splits + start, end - first);
            model->starts[trees + 1] = start + (uint32_t)(end - first);
        }
    return true;
}

static bool finish_model(hy_run *run, hy_arena *arena, const boosting *b, hy_boost *model) {
    const hy_objective *objective = &b->plan.objective;
    model->loss = objective->loss;
    model->bags = b->n_bags;
    model->scale = objective->scale / (double)b->n_bags;
    HY_TRY(model->bases = HY_NEW(run, arena, double, objective->scores));
    for (size_t k = 0; k < objective->scores; k++)
        model->bases[k] = objective->offset + objective->scale * objective->starts[k];
    return gather_trees(run, arena, b, model);
}

/* The kernels read whole vectors. */
static bool pad_rows(hy_run *run, hy_arena *arena, const hy_binned_table *table, float **values) {
    float *padded = *values ? HY_NEW(run, arena, float, table->padded) : NULL;
    if (padded)
        memcpy(padded, *values, table->rows * sizeof *padded);
    hy_release(arena, *values);
    *values = padded;
    return hy_ok(run);
}

bool hy_fit_boost(hy_run *run, hy_fitted *self, const hy_data *given) {
    HY_SCRATCH(scratch);
    hy_boost_params *chosen = self->params;
    hy_boost *model = self->state;
    hy_data data = *given;
    hy_binned_table table;
    settle_params(run, &data, chosen);
    boosting b = {.arena = &scratch,
                  .plan.trees = {&hy_best_kernels()->ensembles, chosen, &table},
                  .n_bags = (size_t)chosen->bags};
    hy_objective *objective = &b.plan.objective;
    double in_a_row = 2 * (double)data.x->columns.count + 30 * (double)hy_workers(run, b.n_bags) +
                      4 * (double)(b.n_bags * hy_score_count(&data.target));
    return hy_afford(run, (double)data.x->rows * in_a_row, "boosting", NULL) &&
           hy_weigh_classes(run, &scratch, given, &chosen->class_weight, &data.weights) &&
           hy_set_objective(run, &scratch, "boost", &data, chosen->loss, chosen->power,
                            chosen->quantile, NULL, objective) &&
           hy_bin_for_trees(run, self, &scratch, &data, objective, &table) &&
           pad_rows(run, &scratch, &table, &objective->targets) &&
           pad_rows(run, &scratch, &table, &objective->weights) && assign_folds(run, &data, &b) &&
           draw_noise(run, &data, &b) && start_bags(run, &data, &b) &&
           boost_bags(run, &b, &model->rounds) && finish_model(run, self->arena, &b, model);
}
