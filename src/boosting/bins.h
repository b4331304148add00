/* Features cut into at most 256 bins, as boosting sees them. The cuts know nothing of the target.
 */
#ifndef HY_BOOSTING_BINS_H
#define HY_BOOSTING_BINS_H

#include "estimator/archive.h"
#include "estimator/formula.h"
#include "table/training_data.h"

enum { HY_MAX_VALUE_BINS = 254 };

/* A feature's values have the first bins. Then comes one for missing, and one for unseen levels. */
typedef struct {
    size_t feature, values;
    double *edges;      /* of a number: one fewer than `values`. A bin includes its upper edge */
    double low, high;   /* of a number: round figures near the ends of its range */
    bool whole;         /* of a number: it had no fractions */
    uint32_t *of_level; /* of a category, and otherwise NULL. Rare levels may share the last bin */
} hy_bins;

static inline size_t hy_missing_bin(const hy_bins *bins) {
    return bins->values;
}

static inline size_t hy_bin_count(const hy_bins *bins) {
    return bins->values + 2;
}

/* Cuts each listed feature into at most `max` bins of about equal rows. On a tall table the cuts
 * come from a sample. */
bool hy_choose_bins(hy_run *run, hy_arena *arena, const hy_data *data, size_t max, hy_bins *bins,
                    size_t count);

/* Writes the bins of `count` rows from `first` on. */
void hy_bin_rows(const hy_bins *bins, const hy_table *x, size_t first, size_t count, uint8_t *out);

/* The middle of one of a number's bins. */
double hy_bin_middle(const hy_bins *bins, size_t bin);

/* A round number near `value` and in its bin, so that a page need not hold one row's own. */
double hy_round_in_bin(const hy_bins *bins, double value);

/* The list at `key`, whose features do not descend. */
bool hy_archive_bins(const hy_archive *archive, const char *key, const hy_table *inputs,
                     hy_bins **bins, size_t *count);

/* The feature as a category whose codes are its bins. */
hy_symbol hy_lower_bins(hy_formula *f, hy_symbol x, const hy_bins *bins);

#endif
