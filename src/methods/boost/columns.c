/* A category's own bins are split one level from the rest. It also gets columns of *target
 * statistics*: the levels in the order of their mean target, or of their share of one class, shrunk
 * towards that of all rows. A training row of a small level takes the statistic of the other folds,
 * or the trees would read its own target there. */
#include "methods/boost/columns.h"

#include "boosting/screen.h"
#include "core/parallel.h"
#include "core/sort.h"
#include "estimator/monotone.h"
#include "stats/binning.h"

#include <string.h>

enum { MAX_SPARSE_FEATURES = 1000, MAX_ORDERS = 8, STATISTIC_FOLDS = 8, STATISTIC_STREAM = 14 };

typedef struct {
    hy_bins bins;
    int32_t label; /* whose share orders the levels; -1 for a mean, or for a feature's own bins */
    bool by_statistic; /* and then: */
    uint8_t *of_row;
} planned_column;

typedef struct {
    hy_arena *arena, *scratch;
    const hy_data *data;
    const hy_objective *objective;
    hy_folds folds;
    HY_VECTOR(planned_column) columns;
    hy_binned_table *table;
} binning;

typedef struct {
    double sum, weight, rows;
} level_sums;

/* Missing is one more level. `sign` is 1 or -1. */
static void tally_row(const binning *b, const planned_column *column, size_t row, double sign,
                      level_sums *sums) {
    const hy_column *source = &b->data->x->columns.items[column->bins.feature];
    float target = b->objective->targets[row];
    double weight = sign * (b->objective->weights ? b->objective->weights[row] : 1);
    level_sums *own =
        &sums[source->codes[row] < 0 ? source->levels.count : (size_t)source->codes[row]];
    own->sum += weight * (column->label < 0 ? target : (float)(target == (float)column->label));
    own->weight += weight;
    own->rows += sign;
}

static double statistic_of(level_sums own, double mean) {
    enum { IMAGINED_ROWS = 4 };
    return (own.sum + IMAGINED_ROWS * mean) / (own.weight + IMAGINED_ROWS);
}

/* Edges between the levels' statistics, with about as many rows between each two. */
static size_t cut_statistics(const double *statistics, const hy_ranked *order,
                             const level_sums *sums, size_t levels, double rows, double *edges) {
    enum { MAX_BINS = 32 };
    size_t count = 0;
    double filled = 0;
    for (size_t i = 0; i + 1 < levels && count + 1 < MAX_BINS; i++) {
        filled += sums[order[i].index].rows;
        if (order[i].rank == order[i + 1].rank || (levels > MAX_BINS && filled * MAX_BINS < rows))
            continue;
        edges[count++] = statistics[order[i].index] / 2 + statistics[order[i + 1].index] / 2;
        filled = 0;
    }
    return count;
}

static bool order_levels(hy_run *run, void *job, size_t task, size_t worker) {
    enum { ENOUGH_ROWS = 100 };
    HY_SCRATCH(scratch);
    const binning *b = job;
    planned_column *column = &b->columns.items[task];
    if (!column->by_statistic)
        return true;
    const hy_column *source = &b->data->x->columns.items[column->bins.feature];
    size_t levels = source->levels.count, rows = b->data->x->rows;
    level_sums *sums = HY_NEW(run, &scratch, level_sums, levels + 1), all = {0};
    double *statistics = HY_NEW(run, &scratch, double, levels), edges[HY_MAX_VALUE_BINS];
    bool *small = HY_NEW(run, &scratch, bool, levels);
    column->bins.of_level = HY_NEW(run, b->arena, uint32_t, levels);
    column->of_row = HY_NEW(run, b->scratch, uint8_t, rows);
    HY_TRY(hy_ok(run));
    for (size_t row = 0; row < rows; row++)
        tally_row(b, column, row, 1, sums);
    for (size_t level = 0; level <= levels; level++)
        all = (level_sums){all.sum + sums[level].sum, all.weight + sums[level].weight};
    double mean = all.sum / all.weight;
    for (size_t level = 0; level < levels; level++) {
        statistics[level] = statistic_of(sums[level], mean);
        small[level] = sums[level].rows < ENOUGH_ROWS;
    }
    const hy_ranked *order = hy_rank_new(run, &scratch, statistics, levels);
    HY_TRY(order);
    size_t count = cut_statistics(statistics, order, sums, levels, (double)rows, edges);
    column->bins.values = count + 1;
    for (size_t level = 0; level < levels; level++)
        column->bins.of_level[level] = (uint32_t)hy_bin_of(edges, count, statistics[level]);
    hy_bin_rows(&column->bins, b->data->x, 0, rows, column->of_row);
    for (size_t fold = 0; fold < b->folds.count; fold++) {
        const uint32_t *begin = b->folds.rows + b->folds.starts[fold],
                       *end = begin + hy_fold_size(&b->folds, fold);
        for (const uint32_t *row = begin; row < end; row++)
            tally_row(b, column, *row, -1, sums);
        for (const uint32_t *row = begin; row < end; row++)
            if (source->codes[*row] >= 0 && small[source->codes[*row]])
                column->of_row[*row] =
                    (uint8_t)hy_bin_of(edges, count, statistic_of(sums[source->codes[*row]], mean));
        for (const uint32_t *row = begin; row < end; row++)
            tally_row(b, column, *row, 1, sums);
    }
    return true;
}

/* Of many classes, the commonest give the orders. */
static bool plan_columns(hy_run *run, binning *b, const hy_bins *features, size_t count) {
    enum { MIN_LEVELS_TO_ORDER = 4 };
    const hy_data *data = b->data;
    size_t scores = b->objective->scores, ordered = 0;
    const hy_ranked *rarest = hy_rank_new(run, b->scratch, b->objective->starts, scores);
    for (const hy_bins *own = features; rarest && own < features + count; own++) {
        size_t levels = own->of_level ? data->x->columns.items[own->feature].levels.count : 0;
        HY_TRY(levels > HY_MAX_VALUE_BINS ||
               HY_PUSH(run, b->scratch, b->columns, (planned_column){.bins = *own}));
        for (size_t k = 0; levels >= MIN_LEVELS_TO_ORDER && k < HY_MIN(scores, MAX_ORDERS);
             k++, ordered++)
            HY_TRY(HY_PUSH(
                run, b->scratch, b->columns,
                (planned_column){.bins.feature = own->feature,
                                 .label = scores > 1 ? (int32_t)rarest[scores - 1 - k].index : -1,
                                 .by_statistic = true}));
    }
    HY_TRY(hy_ok(run));
    return !ordered || ((hy_fold_units(run, data) < 2 ||
                         hy_inner_partition(run, b->scratch, data, STATISTIC_FOLDS,
                                            STATISTIC_STREAM, &b->folds)) &&
                        hy_parallel(run, NULL, b->columns.count, order_levels, b));
}

static bool group_columns(hy_run *run, const binning *b, const int8_t *directions) {
    hy_binned_table *table = b->table;
    size_t count = b->columns.count;
    double *lowness = HY_NEW(run, b->scratch, double, count);
    for (size_t j = 0; lowness && j < count; j++)
        lowness[j] = -(double)b->columns.items[j].bins.values;
    const hy_ranked *order = lowness ? hy_rank_new(run, b->scratch, lowness, count) : NULL;
    table->n_groups = hy_blocks(count, HY_GROUP);
    HY_TRY(order && (table->groups = HY_NEW(run, b->scratch, hy_column_group, table->n_groups)));
    for (size_t i = 0; i < count; i++) {
        const planned_column *column = &b->columns.items[order[i].index];
        hy_column_group *group = &table->groups[i / HY_GROUP];
        if (!group->count) {
            *group =
                (hy_column_group){.first_line = table->lines, .height = column->bins.values + 1};
            memset(group->ordered, -1, sizeof group->ordered);
            table->lines += group->height;
        }
        group->columns[group->count] = order[i].index;
        group->ordered[group->count] = -(column->by_statistic || !column->bins.of_level);
        group->directions[group->count] = directions[column->bins.feature];
        group->values[group->count++] = (int32_t)column->bins.values;
    }
    return true;
}

enum { ROWS_IN_A_BLOCK = 512 };

static bool bin_block(hy_run *run, void *job, size_t block, size_t worker) {
    const binning *b = job;
    const hy_binned_table *table = b->table;
    size_t first = block * ROWS_IN_A_BLOCK, count = HY_MIN(table->rows - first, ROWS_IN_A_BLOCK);
    for (size_t i = 0; i < b->columns.count; i++) {
        size_t j = table->groups[i / HY_GROUP].columns[i % HY_GROUP];
        const planned_column *column = &b->columns.items[j];
        uint8_t *bins = table->by_column + j * table->stride + first;
        if (column->by_statistic)
            memcpy(bins, column->of_row + first, count);
        else
            hy_bin_rows(&column->bins, b->data->x, first, count, bins);
        for (size_t row = 0; row < count; row++) {
            /* Histograms have no line for unseen levels. */
            bins[row] = (uint8_t)HY_MIN(bins[row], hy_missing_bin(&column->bins));
            table->by_row[(first + row) * table->n_groups + i / HY_GROUP] |= (uint64_t)bins[row]
                                                                             << i % HY_GROUP * 8;
        }
    }
    return true;
}

bool hy_bin_for_trees(hy_run *run, hy_fitted *self, hy_arena *scratch, const hy_data *data,
                      const hy_objective *objective, hy_binned_table *table) {
    HY_SCRATCH(own);
    const hy_boost_params *chosen = self->params;
    hy_boost *model = self->state;
    size_t rows = data->x->rows, count;
    binning b = {self->arena, scratch, data, objective, .table = table};
    const int8_t *directions = hy_monotone_directions(run, &own, self, chosen->monotone);
    hy_bins *features =
        directions ? hy_screen_features(run, &own, "boost", data, directions,
                                        data->x->columns.count + MAX_SPARSE_FEATURES, &count)
                   : NULL;
    HY_TRY(features &&
           hy_choose_bins(run, self->arena, data, (size_t)chosen->max_bins, features, count) &&
           plan_columns(run, &b, features, count));
    model->n_columns = b.columns.count;
    HY_TRY(model->columns = HY_NEW(run, self->arena, hy_bins, model->n_columns));
    for (size_t j = 0; j < model->n_columns; j++)
        model->columns[j] = b.columns.items[j].bins;
    *table =
        (hy_binned_table){.rows = rows, .padded = hy_blocks(rows, HY_ROUTED_ROWS) * HY_ROUTED_ROWS};
    table->stride = table->padded + 64; /* so that columns fall into different cache sets */
    HY_TRY(group_columns(run, &b, directions));
    table->by_column = hy_allocate(run, scratch, model->n_columns, table->stride);
    table->by_row = hy_allocate(run, scratch, table->n_groups, rows * sizeof *table->by_row);
    return hy_ok(run) && hy_parallel(run, NULL, hy_blocks(rows, ROWS_IN_A_BLOCK), bin_block, &b);
}
