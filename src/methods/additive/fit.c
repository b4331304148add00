/* Fitting an additive model with pairwise interactions (a GA²M) by bagged boosting.
 *
 * 1. The rows are split into eight folds. Each of eight bags learns from all the folds but one.
 * 2. Each feature is binned, and the curves are boosted until the held-out loss stops falling.
 * 3. The pairs that interact most get surfaces, and all the terms are boosted again. That repeats
 *    while it lowers the held-out loss, and the last pairs are taken back if they do not.
 * 4. The model is the mean of the bags, purified and centred. */
#include "boosting/screen.h"
#include "core/budget.h"
#include "core/parallel.h"
#include "estimator/monotone.h"
#include "methods/additive/booster.h"
#include "validation/folds.h"

#include <string.h>

enum { BAG_STREAM = 11, ROWS_IN_A_BLOCK = 1024 };

/* Sets the folds, and gives the rows in their order. A single unit cannot be held out. */
static const uint32_t *split_into_bags(hy_run *run, const hy_data *data, hy_booster *b) {
    hy_folds folds = {.count = 1, .starts = (size_t[]){0, b->rows}};
    if (hy_fold_units(run, data) > 1 &&
        !hy_inner_partition(run, b->arena, data, HY_BAGS, BAG_STREAM, &folds))
        return NULL;
    for (size_t fold = 0; fold <= HY_BAGS; fold++)
        b->fold_starts[fold] = folds.starts[HY_MIN(fold, folds.count)];
    return folds.rows;
}

typedef struct {
    const hy_booster *b;
    const hy_table *x;
    const uint32_t *places; /* of each row in the booster's order */
    uint16_t **cells;       /* for each curve */
} binning;

static bool bin_block(hy_run *run, void *job, size_t block, size_t worker) {
    const binning *own = job;
    size_t first = block * ROWS_IN_A_BLOCK, count = HY_MIN(own->x->rows - first, ROWS_IN_A_BLOCK);
    uint8_t bins[ROWS_IN_A_BLOCK];
    for (size_t j = 0; j < own->b->n_curves; j++) {
        hy_bin_rows(&own->b->bins[j], own->x, first, count, bins);
        for (size_t i = 0; i < count; i++)
            own->cells[j][own->places[first + i]] = (uint16_t)(bins[i] * HY_CELL_SCALE);
    }
    return true;
}

/* Where each bin lies for the purpose of a hinge: between its value, for which a straight line is
 * straight, and its rank, which no outlier can stretch. */
static float *positions_of(hy_run *run, hy_arena *arena, const hy_bins *bins) {
    float *positions = HY_NEW(run, arena, float, bins->values);
    for (size_t bin = 1; positions && bin < bins->values; bin++) {
        double value = (hy_bin_middle(bins, bin) / 2 - bins->low / 2) /
                       (bins->high / 2 - bins->low / 2),
               rank = (double)bin / (double)(bins->values - 1);
        positions[bin] = (float)(rank + 0.8 * (fmin(fmax(value, 0), 1) - rank));
    }
    return positions;
}

static bool add_curves(hy_run *run, const hy_table *x, const uint32_t *order,
                       const int8_t *directions, hy_booster *b) {
    HY_SCRATCH(scratch);
    uint32_t *places = HY_NEW(run, &scratch, uint32_t, b->rows);
    binning job = {b, x, places, HY_NEW(run, &scratch, uint16_t *, b->n_curves)};
    HY_TRY(hy_ok(run));
    for (uint32_t i = 0; i < b->rows; i++)
        places[order ? order[i] : i] = i;
    for (size_t j = 0; j < b->n_curves; j++)
        HY_TRY(job.cells[j] = hy_allocate_unset(run, b->arena, b->rows, sizeof(uint16_t)));
    HY_TRY(hy_parallel(run, NULL, hy_blocks(b->rows, ROWS_IN_A_BLOCK), bin_block, &job));
    for (size_t j = 0; j < b->n_curves; j++) {
        const hy_bins *bins = &b->bins[j];
        HY_TRY(hy_add_boosted_term(
            run, b,
            (hy_boosted_term){.cells = hy_bin_count(bins),
                              .cell_of = job.cells[j],
                              .ordered = bins->of_level ? 0 : bins->values,
                              .positions =
                                  bins->of_level ? NULL : positions_of(run, b->arena, bins),
                              .direction = directions[bins->feature]}));
    }
    return true;
}

/* Adds up to `wanted` pairs and boosts. Sets `gained`, or else leaves the terms as they were. */
static bool try_pairs(hy_run *run, hy_booster *b, size_t wanted, bool *gained) {
    HY_SCRATCH(scratch);
    size_t count = b->terms.count, scores = b->objective.scores;
    double loss = b->loss;
    *gained = false;
    HY_TRY(hy_add_pairs(run, b, wanted));
    if (b->terms.count == count)
        return true;
    hy_bags **before = HY_NEW(run, &scratch, hy_bags *, count);
    for (size_t i = 0; before && i < count; i++)
        before[i] = HY_COPY(run, &scratch, hy_bags, b->terms.items[i].values,
                            scores * b->terms.items[i].cells);
    HY_TRY(hy_ok(run) && hy_boost_terms(run, b, HY_FULLY, &(hy_schedule){0}));
    *gained = b->loss < 0.999 * loss;
    return *gained || hy_take_back(run, b, before, count);
}

/* Curves that are boosted to the end would mimic an interaction of correlated columns, slowly and
 * by large effects that cancel. So pairs are first sought while the curves are still rough. Later
 * searches find those that stronger ones hid. */
static bool boost(hy_run *run, hy_booster *b) {
    enum { USUAL_PAIRS = 30, SEARCHES = 3 };
    size_t max = b->params->interactions < 0 ? USUAL_PAIRS : (size_t)b->params->interactions,
           batch = max - 3 * max / 10;
    hy_schedule curves = {0};
    bool gained = false;
    HY_TRY(hy_start_scores(run, b) && hy_boost_terms(run, b, HY_ROUGHLY, &curves) &&
           (!max || try_pairs(run, b, batch, &gained)));
    if (!gained) {
        double loss = b->loss;
        HY_TRY(hy_boost_terms(run, b, HY_FULLY, &curves));
        gained = b->loss < 0.99 * loss;
    }
    for (size_t search = 1; gained && search < SEARCHES && b->terms.count - b->n_curves < max;
         search++)
        HY_TRY(try_pairs(run, b, HY_MIN(batch, max - (b->terms.count - b->n_curves)), &gained));
    return true;
}

bool hy_fit_additive(hy_run *run, hy_fitted *self, const hy_data *data) {
    HY_SCRATCH(scratch);
    const hy_additive_params *chosen = self->params;
    hy_additive *model = self->state;
    size_t rows = data->x->rows, scores = hy_score_count(&data->target);
    const int8_t *directions = hy_monotone_directions(run, &scratch, self, chosen->monotone);
    HY_TRY(directions &&
           (model->bins = hy_screen_features(run, self->arena, "additive", data, directions,
                                             (size_t)chosen->max_features, &model->n_curves)));
    HY_TRY(hy_afford(run, (double)rows * (68 * (double)scores + 2 * (double)model->n_curves),
                     "an additive model's eight bags", NULL));
    hy_booster b = {.arena = &scratch,
                    .kernels = &hy_best_kernels()->boosting,
                    .params = chosen,
                    .rows = rows,
                    .bins = model->bins,
                    .n_curves = model->n_curves};
    const uint32_t *order = split_into_bags(run, data, &b);
    HY_TRY(hy_ok(run) &&
           hy_set_objective(run, &scratch, "additive", data, chosen->loss, chosen->power,
                            chosen->quantile, order, &b.objective) &&
           hy_choose_bins(run, self->arena, data,
                          HY_MIN((size_t)chosen->max_bins, HY_MAX(rows / 8, 16)), model->bins,
                          model->n_curves) &&
           add_curves(run, data->x, order, directions, &b));
    model->loss = b.objective.loss;
    return (!order || boost(run, &b)) && hy_finish_additive(run, self->arena, &b, model);
}
