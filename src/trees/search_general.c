/* The search of a number column for what the tuned ones do not know: several targets, Poisson
 * deviance, absolute error, monotone constraints and random thresholds. Each target counts equally.
 */
#include "core/sort.h"
#include "trees/running_median.h"
#include "trees/search.h"

#include <string.h>

static size_t count_targets(const hy_search_node *node) {
    return node->encoded->data.n_joint + 1;
}

void hy_tally_targets(const hy_search_node *node, size_t row, double *slots) {
    const hy_data *data = &node->encoded->data;
    double weight = hy_weight_at(data, row);
    for (size_t k = 0; k < count_targets(node); k++) {
        hy_outcomes target = hy_outcomes_of(data, k);
        if (target.classes)
            slots[target.classes[row]] += weight;
        else
            *slots += weight * (target.values[row] - node->centres[k]);
        slots += target.width;
    }
}

/* A side with no events would predict 0, whose deviance for a later event is infinite. */
double hy_general_score(const hy_search_node *node, const double *slots, double weight,
                        bool complement) {
    const hy_encoded *encoded = node->encoded;
    double sum = 0;
    for (size_t k = 0; k < node->n_slots; k++) {
        double slot = complement ? node->total[k] - slots[k] : slots[k];
        if (encoded->params->criterion == HY_POISSON_DEVIANCE)
            sum += slot > 1e-13 * node->total[k] ? slot * log(slot / weight) : -INFINITY;
        else
            sum += encoded->entropy ? hy_x_log_x(encoded, slot) : slot * slot / weight;
    }
    return sum / (double)count_targets(node) - (encoded->entropy ? hy_x_log_x(encoded, weight) : 0);
}

/* One side of a cut. */
typedef struct {
    double loss, median;
} side;

/* Adds to each of `sides` the absolute error of the rows from the first to its own. With a `step`
 * of -1, both lists are read backwards. */
static void add_absolute_errors(const hy_search_node *node, const uint32_t *rows, size_t count,
                                ptrdiff_t step, hy_weighted_value *heaps, side *sides) {
    const hy_data *data = &node->encoded->data;
    for (size_t k = 0; k < count_targets(node); k++) {
        const double *values = hy_outcomes_of(data, k).values;
        hy_running_median running = {.heaps = heaps, .room = count};
        for (ptrdiff_t i = 0; i != step * (ptrdiff_t)count; i += step) {
            hy_add_to_median(&running, values[rows[i]], hy_weight_at(data, rows[i]));
            sides[i].loss += hy_deviations_so_far(&running) / (double)count_targets(node);
            sides[i].median = hy_median_so_far(&running);
        }
    }
}

bool hy_absolute_gain(hy_run *run, const hy_search_node *node, const uint32_t *branches,
                      double *gain) {
    HY_SCRATCH(scratch);
    size_t count = node->count;
    double *keys = HY_NEW(run, &scratch, double, count);
    uint32_t *rows = HY_NEW(run, &scratch, uint32_t, count);
    hy_weighted_value *heaps = HY_NEW(run, &scratch, hy_weighted_value, count);
    side *sides = HY_NEW(run, &scratch, side, count);
    HY_TRY(hy_ok(run));
    for (size_t i = 0; i < count; i++)
        keys[i] = branches[i];
    const hy_ranked *order = hy_rank_new(run, &scratch, keys, count);
    HY_TRY(order);
    *gain = node->ceiling;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        for (; end < count && order[end].rank == order[begin].rank; end++)
            rows[end] = node->rows[order[end].index];
        add_absolute_errors(node, rows + begin, end - begin, 1, heaps, sides + begin);
        *gain -= sides[end - 1].loss;
    }
    return true;
}

/* The node's rows in the order in which they join the left side. */
typedef struct {
    const hy_column *column;
    int direction;
    double drawn; /* the one threshold to try, or NaN for all */
    uint32_t *rows;
    size_t first, end;  /* a cut may follow these rows */
    side *left, *right; /* for absolute error: of the rows up to each, and from each */
    hy_weighted_value *heaps;
} sweep;

static bool keeps_direction(const hy_search_node *node, const sweep *s, size_t i,
                            const double *tally) {
    size_t slot = node->n_slots - 1;
    double weight = tally[node->n_slots + HY_TALLY_WEIGHT],
           left = s->left ? s->left[i].median : *node->centres + tally[slot] / weight,
           right = s->left ? s->right[i + 1].median
                           : *node->centres +
                                 (node->total[slot] - tally[slot]) / (node->weight - weight);
    return s->direction * (right - left) >= 0 && fmin(left, right) >= node->bounds.lower &&
           fmax(left, right) <= node->bounds.upper;
}

/* Gives the row that the best cut follows, or SIZE_MAX if no gain is above the `bar`. */
static size_t try_cuts(const hy_search_node *node, const sweep *s, double *tally, double *bar) {
    size_t count = node->count, best = SIZE_MAX;
    memset(tally, 0, hy_tally_size(node) * sizeof *tally);
    if (s->left) {
        memset(s->left, 0, 2 * count * sizeof *s->left);
        add_absolute_errors(node, s->rows, count, 1, s->heaps, s->left);
        add_absolute_errors(node, s->rows + count - 1, count, -1, s->heaps, s->right + count - 1);
    }
    for (size_t i = 0; i < s->end; i++) {
        hy_tally_row(node, s->rows[i], tally);
        double low = hy_number_at(s->column, s->rows[i]),
               high = hy_number_at(s->column, s->rows[i + 1]);
        if (i < s->first || low == high || low > s->drawn || high <= s->drawn)
            continue;
        double gain = hy_gain_of(node, tally);
        if (s->left && gain > -INFINITY)
            gain = node->ceiling - s->left[i].loss - s->right[i + 1].loss;
        if (gain > *bar && (!s->direction || keeps_direction(node, s, i, tally))) {
            best = i;
            *bar = gain + node->tolerance;
        }
    }
    return best;
}

bool hy_search_general(hy_run *run, const hy_search_node *node, uint32_t column,
                       const hy_ranked *entries, hy_search_space *space, hy_candidate *best) {
    HY_SCRATCH(scratch);
    const hy_encoded *encoded = node->encoded;
    const hy_sorted_column *sorted = &encoded->sorted.items[column];
    size_t count = node->count, present = count;
    if (entries[0].rank == entries[count - 1].rank)
        return true;
    while (entries[present - 1].rank == sorted->missing_rank)
        present--;
    sweep s = {&encoded->data.x->columns.items[sorted->feature],
               encoded->directions ? encoded->directions[sorted->feature] : 0, NAN,
               HY_NEW(run, &scratch, uint32_t, count)};
    if (encoded->params->criterion == HY_ABSOLUTE_ERROR &&
        (s.left = HY_NEW(run, &scratch, side, 2 * count))) {
        s.right = s.left + count;
        s.heaps = HY_NEW(run, &scratch, hy_weighted_value, count);
    }
    HY_TRY(hy_ok(run));
    if (encoded->params->splitter == HY_RANDOM_SPLITTER) {
        hy_random random = hy_random_new(node->seed, sorted->feature);
        double least = hy_number_at(s.column, entries->index), share = hy_random_uniform(&random),
               greatest = hy_number_at(s.column, entries[present - 1].index);
        s.drawn = least * (1 - share) + greatest * share;
        s.drawn = s.drawn > least && s.drawn < greatest ? s.drawn : least;
    }
    double bar = hy_gain_to_beat(node, best, sorted->feature);
    /* Missing values go right, where they sort; and then left. */
    for (int32_t missing_branch = 1; missing_branch >= (present == count); missing_branch--) {
        s.first = missing_branch ? 0 : count - present;
        s.end = HY_MIN(s.first + present, count - 1);
        for (size_t i = 0; i < count; i++)
            s.rows[(i + s.first) % count] = entries[i].index;
        size_t cut = try_cuts(node, &s, space->tallies, &bar);
        if (cut == SIZE_MAX)
            continue;
        *best = (hy_candidate){.gain = fmax(bar - node->tolerance, 0),
                               .feature = sorted->feature,
                               .form = HY_SORTED,
                               .unit = column,
                               .cut = entries[cut - s.first].rank,
                               .missing_branch = present < count ? missing_branch : -1,
                               .low = hy_number_at(s.column, s.rows[cut]),
                               .high = hy_number_at(s.column, s.rows[cut + 1])};
        if (s.drawn < best->high && s.column->type != HY_DATE)
            best->low = best->high = s.drawn;
    }
    return true;
}
