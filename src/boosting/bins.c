#include "boosting/bins.h"

#include "core/date.h"
#include "core/parallel.h"
#include "core/random.h"
#include "stats/binning.h"

#include <string.h>

/* With 254 bins, each then has some 200 of the sampled rows. */
enum { MAX_SAMPLED_ROWS = 50000 };

/* The multiple of the greatest power of ten within `step` that `rounding` takes `value` to. */
static double round_to(double value, double step, double (*rounding)(double)) {
    double digits = floor(log10(step)), unit = pow(10, fabs(digits));
    double rounded = digits < 0 ? rounding(value * unit) / unit : rounding(value / unit) * unit;
    return isfinite(rounded) ? rounded + 0.0 : value;
}

/* A round number reads well, and tells less of the values beside it than their midpoint. */
static double edge_between(double low, double high, bool dates) {
    double edge = dates ? hy_round_date_between(low, high)
                        : round_to(low / 2 + high / 2, high / 2 - low / 2, rint);
    return edge >= low && edge < high ? edge : low;
}

static bool cut_number(hy_run *run, hy_arena *arena, const hy_table *x, const uint32_t *sample,
                       size_t count, size_t max, hy_bins *bins) {
    HY_SCRATCH(scratch);
    double *values = HY_NEW(run, &scratch, double, count);
    HY_TRY(values);
    bins->whole = true;
    for (size_t i = 0; i < count; i++) {
        values[i] = hy_feature_at(x, sample ? sample[i] : i, bins->feature);
        bins->whole &= !(values[i] > floor(values[i]));
    }
    hy_column column = hy_number_column("", values);
    hy_sorted_values sorted;
    hy_edges edges = {0};
    HY_TRY(hy_sort_values(run, &scratch, &column, NULL, count, &sorted) &&
           hy_quantile_edges(run, &scratch, &sorted, max, &edges) &&
           (bins->edges = HY_NEW(run, arena, double, edges.count)));
    bins->values = edges.count + 1;
    for (size_t k = 0, place = 0; k < edges.count; k++) {
        while (hy_sorted_value(&sorted, place) <= edges.items[k])
            place++;
        bins->edges[k] = edge_between(edges.items[k], hy_sorted_value(&sorted, place),
                                      hy_holds_dates(x, bins->feature));
    }
    if (!edges.count)
        return true;
    /* From the middle of the outer bins, so that no one row's value is kept. */
    size_t in_first = 0, in_last = 0;
    while (hy_sorted_value(&sorted, in_first) <= bins->edges[0])
        in_first++;
    while (hy_sorted_value(&sorted, sorted.count - 1 - in_last) > bins->edges[edges.count - 1])
        in_last++;
    double low = hy_sorted_value(&sorted, in_first / 2),
           high = hy_sorted_value(&sorted, sorted.count - 1 - in_last / 2),
           step = high / 100 - low / 100;
    bins->low = round_to(low, step, floor);
    bins->high = round_to(high, step, ceil);
    return true;
}

/* A forecast carries the last bin's effect into all the future. Where the dates span years, that
 * bin is widened, so that it is not the effect of one season or holiday. */
static void widen_last_bin(hy_bins *bins) {
    double span = bins->high - bins->low, latest = bins->high - fmin(span / 16, 365);
    while (span >= 4 * 365 && bins->values > 2 && bins->edges[bins->values - 2] > latest)
        bins->values--;
}

static bool cut_category(hy_run *run, hy_arena *arena, const hy_table *x, hy_bins *bins) {
    HY_SCRATCH(scratch);
    const hy_column *column = &x->columns.items[bins->feature];
    size_t levels = column->levels.count;
    double *rarity = HY_NEW(run, &scratch, double, levels);
    HY_TRY(rarity && (bins->of_level = HY_NEW(run, arena, uint32_t, levels)));
    for (size_t row = 0; levels > HY_MAX_VALUE_BINS && row < x->rows; row++)
        if (column->codes[row] >= 0)
            rarity[column->codes[row]]--;
    const hy_ranked *order = hy_rank_new(run, &scratch, rarity, levels);
    bins->values = HY_MAX(HY_MIN(levels, HY_MAX_VALUE_BINS), 1);
    for (size_t i = 0; order && i < levels; i++)
        bins->of_level[order[i].index] = (uint32_t)HY_MIN(i, bins->values - 1);
    return order != NULL;
}

typedef struct {
    hy_arena *arena;
    const hy_table *x;
    const uint32_t *sample;
    size_t sampled, max;
    hy_bins *bins;
    bool forecasts;
} cutting;

static bool cut_feature(hy_run *run, void *job, size_t task, size_t worker) {
    const cutting *c = job;
    hy_bins *bins = &c->bins[task];
    if (bins->feature < c->x->columns.count && hy_has_levels(&c->x->columns.items[bins->feature]))
        return cut_category(run, c->arena, c->x, bins);
    HY_TRY(cut_number(run, c->arena, c->x, c->sample, c->sampled, c->max, bins));
    if (c->forecasts && hy_holds_dates(c->x, bins->feature))
        widen_last_bin(bins);
    return true;
}

bool hy_choose_bins(hy_run *run, hy_arena *arena, const hy_data *data, size_t max, hy_bins *bins,
                    size_t count) {
    HY_SCRATCH(scratch);
    size_t rows = data->x->rows, sampled = HY_MIN(rows, MAX_SAMPLED_ROWS);
    uint32_t *sample = sampled < rows ? HY_NEW(run, &scratch, uint32_t, sampled) : NULL;
    hy_random random = hy_random_new(data->seed, rows);
    for (size_t i = 0; sample && i < sampled; i++)
        sample[i] = (uint32_t)((i * rows + hy_random_below(&random, rows)) / sampled);
    cutting c = {.arena = arena,
                 .x = data->x,
                 .sample = sample,
                 .sampled = sampled,
                 .max = max,
                 .bins = bins,
                 .forecasts = data->policy.kind == HY_FORWARD};
    return hy_ok(run) && hy_parallel(run, NULL, count, cut_feature, &c);
}

enum { SEARCHES_AT_ONCE = 8 };

/* Binary searches without branches, several side by side so that their loads overlap. */
HY_INLINE void search_edges(const hy_bins *bins, const double *values, size_t count, uint8_t *out) {
    size_t low[SEARCHES_AT_ONCE] = {0};
    for (size_t left = bins->values; left > 1; left -= left / 2)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            low[i] += -(size_t)(bins->edges[low[i] + left / 2 - 1] < values[i]) & left / 2;
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)(isnan(values[i]) ? hy_missing_bin(bins) : low[i]);
}

static void bin_numbers(const hy_bins *bins, const double *values, size_t count, uint8_t *out) {
    size_t done = 0;
    for (; done + SEARCHES_AT_ONCE <= count; done += SEARCHES_AT_ONCE)
        search_edges(bins, values + done, SEARCHES_AT_ONCE, out + done);
    for (; done < count; done++)
        search_edges(bins, values + done, 1, out + done);
}

void hy_bin_rows(const hy_bins *bins, const hy_table *x, size_t first, size_t count, uint8_t *out) {
    enum { BLOCK = 128 };
    for (size_t i = 0; bins->of_level && i < count; i++) {
        int32_t code = x->columns.items[bins->feature].codes[first + i];
        out[i] = (uint8_t)(code >= 0 ? bins->of_level[code]
                                     : hy_missing_bin(bins) + (code == HY_UNSEEN));
    }
    for (size_t done = 0; !bins->of_level && done < count; done += BLOCK) {
        double values[BLOCK];
        size_t size = HY_MIN(count - done, BLOCK);
        for (size_t i = 0; i < size; i++)
            values[i] = hy_feature_at(x, first + done + i, bins->feature);
        bin_numbers(bins, values, size, out + done);
    }
}

double hy_bin_middle(const hy_bins *bins, size_t bin) {
    return !bin                      ? bins->low
           : bin + 1 == bins->values ? bins->high
                                     : bins->edges[bin - 1] / 2 + bins->edges[bin] / 2;
}

double hy_round_in_bin(const hy_bins *bins, double value) {
    if (bins->whole || isnan(value))
        return value;
    size_t bin = hy_bin_of(bins->edges, bins->values - 1, value);
    double low = bin ? bins->edges[bin - 1] : bins->low,
           high = bin + 1 < bins->values ? bins->edges[bin] : bins->high,
           rounded = round_to(value, (high - low) / 10, rint);
    return rounded > low && rounded <= high ? rounded : hy_bin_middle(bins, bin);
}

static bool archive_feature(const hy_archive *archive, const hy_table *inputs, hy_bins *bins) {
    HY_TRY(hy_archive_size(archive, "feature", &bins->feature, hy_feature_count(inputs) - 1) &&
           hy_archive_size(archive, "bins", &bins->values, HY_MAX_VALUE_BINS) &&
           hy_archive_check(archive, bins->values > 0 && hy_feature_count(inputs), "bins"));
    const hy_column *column =
        bins->feature < inputs->columns.count ? &inputs->columns.items[bins->feature] : NULL;
    bool valid = !column || column->type != HY_TEXT;
    if (column && hy_has_levels(column)) {
        HY_TRY(hy_archive_array(archive, "bin_of_level", HY_U32, &bins->of_level,
                                column->levels.count));
        for (size_t level = 0; level < column->levels.count; level++)
            valid &= bins->of_level[level] < bins->values;
        return hy_archive_check(archive, valid, "bin_of_level");
    }
    HY_TRY(hy_archive_finite(archive, "edges", &bins->edges, bins->values - 1) &&
           hy_archive_bool(archive, "whole", &bins->whole) &&
           hy_archive_real(archive, "low", &bins->low) &&
           hy_archive_real(archive, "high", &bins->high));
    for (size_t k = 1; k + 1 < bins->values; k++)
        valid &= bins->edges[k - 1] < bins->edges[k];
    return hy_archive_check(archive, valid && isfinite(bins->low) && isfinite(bins->high), "edges");
}

bool hy_archive_bins(const hy_archive *archive, const char *key, const hy_table *inputs,
                     hy_bins **bins, size_t *count) {
    hy_archive list, item;
    HY_TRY(hy_archive_list(archive, key, count, &list) &&
           (!archive->loading || (*bins = HY_NEW(archive->run, archive->arena, hy_bins, *count))));
    for (size_t i = 0; i < *count; i++)
        HY_TRY(
            hy_archive_item(&list, i, &item) && archive_feature(&item, inputs, &(*bins)[i]) &&
            hy_archive_check(&item, !i || (*bins)[i - 1].feature <= (*bins)[i].feature, "feature"));
    return true;
}

hy_symbol hy_lower_bins(hy_formula *f, hy_symbol x, const hy_bins *bins) {
    if (!bins->of_level)
        x = hy_new_category(
            f, (hy_term){.operation = HY_BIN, .n_args = 1, .args = &x.ref, .numbers = bins->edges},
            bins->values);
    int32_t *codes = HY_NEW(f->run, f->arena, int32_t, x.slots);
    for (size_t slot = 0; codes && slot < x.slots; slot++) {
        int32_t code = x.codes[slot];
        codes[slot] = code < 0         ? (int32_t)hy_missing_bin(bins) + (code == HY_UNSEEN)
                      : bins->of_level ? (int32_t)bins->of_level[code]
                                       : code;
    }
    return (hy_symbol){x.ref, codes ? x.slots : 0, codes};
}
