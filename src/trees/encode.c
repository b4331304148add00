#include "trees/encode.h"

#include <string.h>

#include "core/parallel.h"
#include "estimator/monotone.h"
#include "table/numbers.h"

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS };

/* Numbers up to HY_MAX_BINS distinct doubles in order of arrival. */
typedef struct {
    size_t count;
    uint64_t bits[HY_MAX_BINS];
    uint8_t slots[SLOTS]; /* a guess at the number, to be confirmed against `bits` */
    bool taken[SLOTS];
} value_set;

static uint64_t canonical_bits(double value) {
    uint64_t bits;
    value = isnan(value) ? NAN : value + 0.0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HY_INLINE size_t home_slot(uint64_t bits) {
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
}

/* The value's number, or -1 if the set is full. */
static int add_value(value_set *set, double value) {
    uint64_t bits = canonical_bits(value);
    size_t slot = home_slot(bits);
    for (; set->taken[slot]; slot = (slot + 1) % SLOTS)
        if (set->bits[set->slots[slot]] == bits)
            return set->slots[slot];
    if (set->count == HY_MAX_BINS)
        return -1;
    set->taken[slot] = true;
    set->slots[slot] = (uint8_t)set->count;
    set->bits[set->count] = bits;
    return (int)set->count++;
}

static void start_set(value_set *set, double first) {
    memset(set, 0, sizeof *set);
    add_value(set, first);
    for (size_t i = 1; i < HY_MAX_BINS; i++)
        set->bits[i] = set->bits[0];
}

HY_INLINE int number_of(value_set *set, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint8_t guess = set->slots[home_slot(bits)];
    return __builtin_expect(set->bits[guess] == bits, true) ? guess : add_value(set, value);
}

typedef struct {
    hy_arena *arena;
    hy_encoded *encoded;
    bool *many_values; /* for each column */
    atomic_bool infinite;
    uint8_t *bins;
} encoding;

/* A look at some rows settles most columns that have too many values, cheaply. */
static bool sample_column(hy_run *run, void *job, size_t j, size_t worker) {
    encoding *encode = job;
    const hy_table *x = encode->encoded->data.x;
    const hy_column *column = &x->columns.items[j];
    if (hy_has_levels(column) || encode->many_values[j] || x->rows <= HY_MAX_BINS)
        return true;
    value_set set;
    start_set(&set, hy_number_at(column, 0));
    for (size_t row = 0; row < HY_MIN(x->rows, 1024) && !encode->many_values[j]; row++)
        encode->many_values[j] = number_of(&set, hy_number_at(column, row)) < 0;
    return true;
}

/* Sorts a lane's values, and says which bin each number of arrival becomes. */
static void order_bins(const value_set *set, hy_binned_group *group, size_t lane, uint8_t *bin_of) {
    double values[HY_MAX_BINS];
    hy_ranked order[HY_MAX_BINS], spare[HY_MAX_BINS];
    memcpy(values, set->bits, sizeof values);
    hy_rank(values, set->count, order, spare);
    group->n_bins[lane] = (uint32_t)set->count;
    for (size_t bin = 0; bin < set->count; bin++) {
        bin_of[order[bin].index] = (uint8_t)bin;
        group->values[lane][bin] = values[order[bin].index];
    }
}

static bool bin_group(hy_run *run, void *job, size_t task, size_t worker) {
    enum { ROWS_AT_ONCE = 128 };
    HY_SCRATCH(scratch);
    encoding *encode = job;
    const hy_table *x = encode->encoded->data.x;
    hy_binned_group *group = &encode->encoded->groups.items[task];
    value_set *sets = HY_NEW(run, &scratch, value_set, HY_LANES);
    uint8_t *bins = group->bins = encode->bins + task * x->rows * HY_LANES;
    HY_TRY(sets);
    for (size_t begin = 0; begin < x->rows; begin += ROWS_AT_ONCE) {
        size_t end = HY_MIN(begin + ROWS_AT_ONCE, x->rows);
        for (size_t lane = 0; lane < group->lanes; lane++) {
            const hy_column column = x->columns.items[group->features[lane]];
            bool *full = &encode->many_values[group->features[lane]];
            if (begin == 0)
                start_set(&sets[lane], hy_number_at(&column, 0));
            int numbers = 0;
            for (size_t row = *full ? end : begin; row < end; row++) {
                int number = number_of(&sets[lane], hy_number_at(&column, row));
                bins[row * HY_LANES + lane] = (uint8_t)number;
                numbers |= number;
            }
            if (numbers < 0)
                *full = true;
        }
    }
    /* A column that overflowed goes to the sorted lists, and stays here as a constant. */
    uint8_t bin_of[HY_LANES][HY_MAX_BINS] = {{0}};
    for (size_t lane = 0; lane < group->lanes; lane++) {
        if (encode->many_values[group->features[lane]])
            start_set(&sets[lane], 0);
        order_bins(&sets[lane], group, lane, bin_of[lane]);
        for (size_t bin = 0; bin < group->n_bins[lane]; bin++)
            if (isinf(group->values[lane][bin]))
                atomic_store(&encode->infinite, true);
    }
    for (size_t row = 0; row < x->rows; row++)
        for (size_t lane = 0; lane < HY_LANES; lane++)
            bins[row * HY_LANES + lane] = bin_of[lane][bins[row * HY_LANES + lane]];
    return true;
}

static bool sort_column(hy_run *run, void *job, size_t task, size_t worker) {
    HY_SCRATCH(scratch);
    encoding *encode = job;
    const hy_table *x = encode->encoded->data.x;
    hy_sorted_column *sorted = &encode->encoded->sorted.items[task];
    const hy_column *column = &x->columns.items[sorted->feature];
    double *values = HY_NEW(run, &scratch, double, x->rows);
    HY_TRY(values);
    bool infinite = false;
    for (size_t row = 0; row < x->rows; row++) {
        values[row] = hy_number_at(column, row);
        infinite |= fabs(values[row]) == INFINITY;
    }
    if (infinite)
        atomic_store(&encode->infinite, true);
    sorted->entries = hy_rank_new(run, encode->arena, values, x->rows);
    HY_TRY(sorted->entries);
    hy_ranked last = sorted->entries[x->rows - 1];
    sorted->missing_rank = isnan(values[last.index]) ? last.rank : UINT32_MAX;
    return true;
}

static bool encode_columns(hy_run *run, hy_arena *arena, hy_encoded *encoded) {
    HY_SCRATCH(scratch);
    const hy_table *x = encoded->data.x;
    encoding encode = {arena, encoded, HY_NEW(run, &scratch, bool, x->columns.count), false};
    HY_TRY(encode.many_values);
    memset(encode.many_values,
           encoded->general || encoded->data.target.labels.count > HY_MAX_BINNED_CLASSES,
           x->columns.count);
    HY_TRY(hy_parallel(run, NULL, x->rows > HY_MAX_BINS ? x->columns.count : 0, sample_column,
                       &encode));
    for (uint32_t j = 0, lane = 0; j < x->columns.count; j++) {
        if (hy_has_levels(&x->columns.items[j])) {
            HY_TRY(HY_PUSH(run, arena, encoded->categories, j));
            encoded->max_levels = HY_MAX(encoded->max_levels, x->columns.items[j].levels.count);
        } else if (!encode.many_values[j]) {
            if (lane++ % HY_LANES == 0) {
                HY_TRY(HY_RESERVE(run, arena, encoded->groups, 1));
                encoded->groups.count++;
            }
            hy_binned_group *group = &encoded->groups.items[encoded->groups.count - 1];
            group->features[group->lanes++] = j;
        }
    }
    /* In one block, which gets huge pages: small nodes read them all over. */
    encode.bins = hy_allocate(run, arena, encoded->groups.count, x->rows * HY_LANES);
    HY_TRY(hy_parallel(run, "ordering values", encoded->groups.count, bin_group, &encode));
    for (uint32_t j = 0; j < x->columns.count; j++)
        if (encode.many_values[j] && !hy_has_levels(&x->columns.items[j]))
            HY_TRY(HY_PUSH(run, arena, encoded->sorted, (hy_sorted_column){.feature = j}));
    HY_TRY(hy_parallel(run, "ordering values", encoded->sorted.count, sort_column, &encode));
    return !encode.infinite || hy_check_finite(run, x);
}

/* Sorts the cells by value, then distributes them to their features in that order. */
static bool encode_sparse(hy_run *run, hy_arena *arena, hy_encoded *encoded) {
    HY_SCRATCH(scratch);
    const hy_table *x = encoded->data.x;
    const hy_sparse *block = &x->sparse;
    size_t cells = (size_t)block->starts[x->rows];
    HY_REQUIRE(cells < UINT32_MAX, run, HY_BAD_DATA, "a tree takes fewer than 2^32 sparse cells");
    hy_sorted_sparse *sparse = &encoded->sparse;
    *sparse =
        (hy_sorted_sparse){0, HY_NEW(run, arena, hy_ranked, cells),
                           HY_NEW(run, arena, uint32_t, cells), HY_NEW(run, arena, double, cells)};
    const hy_ranked *order = hy_rank_new(run, &scratch, block->values, cells);
    size_t *next = HY_NEW(run, &scratch, size_t, block->width + 1);
    uint32_t *row_of = HY_NEW(run, &scratch, uint32_t, cells);
    HY_TRY(hy_keep_going(run));
    for (uint32_t row = 0; row < x->rows; row++) {
        for (int64_t cell = block->starts[row]; cell < block->starts[row + 1]; cell++) {
            row_of[cell] = row;
            next[block->indices[cell] + 1] += block->values[cell] != 0;
        }
    }
    for (size_t j = 0; j < block->width; j++)
        next[j + 1] += next[j];
    sparse->count = next[block->width];
    for (size_t i = 0; i < cells; i++)
        if (block->values[order[i].index] != 0)
            sparse->entries[next[block->indices[order[i].index]]++] = order[i];
    for (size_t i = 0, ranks = 0; i < sparse->count; i++) {
        uint32_t cell = sparse->entries[i].index;
        uint32_t feature = (uint32_t)x->columns.count + (uint32_t)block->indices[cell];
        if (!ranks || sparse->feature_of_rank[ranks - 1] != feature ||
            sparse->value_of_rank[ranks - 1] != block->values[cell]) {
            sparse->feature_of_rank[ranks] = feature;
            sparse->value_of_rank[ranks++] = block->values[cell];
        }
        sparse->entries[i] = (hy_ranked){row_of[cell], (uint32_t)ranks - 1};
    }
    return true;
}

static bool place_columns(hy_run *run, hy_arena *arena, hy_encoded *encoded) {
    hy_column_place *places = encoded->places =
        HY_NEW(run, arena, hy_column_place, encoded->data.x->columns.count);
    HY_TRY(places);
    for (uint32_t i = 0; i < encoded->groups.count; i++)
        for (uint32_t lane = 0; lane < encoded->groups.items[i].lanes; lane++)
            places[encoded->groups.items[i].features[lane]] = (hy_column_place){HY_BINNED, i, lane};
    for (uint32_t i = 0; i < encoded->sorted.count; i++)
        places[encoded->sorted.items[i].feature] = (hy_column_place){HY_SORTED, i};
    for (uint32_t i = 0; i < encoded->categories.count; i++)
        places[encoded->categories.items[i]] = (hy_column_place){HY_LEVELS, i};
    return true;
}

size_t hy_features_tried(const hy_tree_params *params, size_t all) {
    double wanted = params->max_features, features = (double)all;
    double count = wanted == HY_ROOT_OF_FEATURES  ? sqrt(features)
                   : wanted == HY_LOG_OF_FEATURES ? log2(features)
                   : wanted <= 0                  ? features
                   : wanted < 1                   ? wanted * features + 1e-9
                                                  : wanted;
    return fmax(count, 1) >= features ? 0 : (size_t)fmax(count, 1);
}

static bool needs_rows_in_order(const hy_tree_params *params) {
    return params->criterion == HY_ABSOLUTE_ERROR || params->splitter == HY_RANDOM_SPLITTER ||
           params->monotone.count;
}

bool hy_needs_general_search(const hy_tree_params *params, const hy_data *data) {
    return needs_rows_in_order(params) || params->criterion == HY_POISSON_DEVIANCE || data->n_joint;
}

const hy_table *hy_table_to_search(hy_run *run, hy_arena *arena, const hy_tree_params *params,
                                   const hy_table *x) {
    enum { CELLS_FOR_AN_ENTRY = 6, FEW_CELLS = 1 << 16 };
    if (!x->sparse.width)
        return x;
    bool affordable = x->rows * x->sparse.width <=
                      CELLS_FOR_AN_ENTRY * (size_t)x->sparse.starts[x->rows] + FEW_CELLS;
    return needs_rows_in_order(params) ||
                   (affordable && hy_features_tried(params, hy_feature_count(x)))
               ? hy_spread_sparse(run, arena, x)
               : x;
}

bool hy_encode_for_trees(hy_run *run, hy_arena *arena, const hy_fitted *self, const hy_data *data,
                         hy_encoded *encoded) {
    const hy_tree_params *params = self->params;
    *encoded = (hy_encoded){*data, params, hy_best_kernels(), params->criterion == HY_ENTROPY,
                            .general = hy_needs_general_search(params, data)};
    for (size_t k = 0; k <= data->n_joint; k++)
        encoded->slots += hy_outcomes_of(data, k).width;
    HY_TRY((encoded->data.x = hy_table_to_search(run, arena, params, data->x)) &&
           (!params->monotone.count ||
            (encoded->directions = hy_monotone_directions(run, arena, self, params->monotone))));
    HY_TRY(hy_weigh_classes(run, arena, data, &params->class_weight, &encoded->data.weights));
    if (encoded->entropy && !encoded->data.weights) {
        double *table = HY_NEW(run, arena, double, data->x->rows + 1);
        for (size_t i = 1; table && i <= data->x->rows; i++)
            table[i] = (double)i * log2((double)i);
        encoded->x_log_x = table;
    }
    encoded->whole_weights = !encoded->data.weights;
    encoded->features_tried = hy_features_tried(params, hy_feature_count(data->x));
    return hy_ok(run) && encode_columns(run, arena, encoded) &&
           place_columns(run, arena, encoded) &&
           (!encoded->data.x->sparse.width || encode_sparse(run, arena, encoded));
}
