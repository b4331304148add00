/* Passes over whole arrays: converting them, turning them and summing up their columns. */
#include "simd/lanes.h"

static void widen(double *restrict to, const float *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static void narrow(float *restrict to, const double *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

static void turn_lines(const double *const *lines, size_t count, size_t length, double *to,
                       size_t to_step) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        const double *a = lines[i], *b = lines[i + 1], *c = lines[i + 2], *d = lines[i + 3];
        size_t j = 0;
        for (; j + 4 <= length; j += 4) {
            lanes w = load_lanes(a + j), x = load_lanes(b + j), y = load_lanes(c + j),
                  z = load_lanes(d + j);
            lanes even[2] = {__builtin_shufflevector(w, x, 0, 4, 2, 6),
                             __builtin_shufflevector(y, z, 0, 4, 2, 6)},
                  odd[2] = {__builtin_shufflevector(w, x, 1, 5, 3, 7),
                            __builtin_shufflevector(y, z, 1, 5, 3, 7)};
            double *own = to + j * to_step + i;
            store_lanes(own, __builtin_shufflevector(even[0], even[1], 0, 1, 4, 5));
            store_lanes(own + to_step, __builtin_shufflevector(odd[0], odd[1], 0, 1, 4, 5));
            store_lanes(own + 2 * to_step, __builtin_shufflevector(even[0], even[1], 2, 3, 6, 7));
            store_lanes(own + 3 * to_step, __builtin_shufflevector(odd[0], odd[1], 2, 3, 6, 7));
        }
        for (; j < length; j++)
            store_lanes(to + j * to_step + i, (lanes){a[j], b[j], c[j], d[j]});
    }
    for (; i < count; i++)
        for (size_t j = 0; j < length; j++)
            to[j * to_step + i] = lines[i][j];
}

static bool any_beyond(const double *values, size_t count, double low, double high) {
    int64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= (values[i] < low) | (values[i] > high);
    return found;
}

static void add_deviations(double *restrict sums, const double *restrict values,
                           const double *restrict origin, double weight, bool squared,
                           size_t count) {
    for (size_t i = 0; !squared && i < count; i++)
        sums[i] += weight * (values[i] - origin[i]);
    for (size_t i = 0; squared && i < count; i++)
        sums[i] += weight * (values[i] - origin[i]) * (values[i] - origin[i]);
}

static void count_missing(uint32_t *restrict counts, const double *restrict values, size_t count) {
    for (size_t i = 0; i < count; i++)
        counts[i] += values[i] != values[i];
}

static void fill_missing(double *restrict to, const double *restrict from,
                         const double *restrict fills, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = from[i], fill = fills[i];
        to[i] = value == value ? value : fill;
    }
}

PRIMITIVE lanes where_known(lanes values, lanes amounts) {
    // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
    return (lanes)((lane_bits)(values == values) & (lane_bits)amounts);
}

static void sum_columns(const hy_column_block *block, hy_column_sums *sums) {
    lanes origin = load_lanes(sums->origin), least = origin, greatest = origin, weight = {0},
          sum = {0};
    for (size_t row = 0; row < block->rows; row++) {
        lanes values = load_lanes(block->cells + row * block->stride),
              own = all_lanes(block->weights ? block->weights[row] : 1);
        least = lesser_of(values, least);
        greatest = greater_of(values, greatest);
        weight += where_known(values, own);
        sum += where_known(values, own * (values - origin));
    }
    store_lanes(sums->least, least);
    store_lanes(sums->greatest, greatest);
    store_lanes(sums->weight, weight);
    store_lanes(sums->mean, sum / weight);
}

static void square_columns(const hy_column_block *block, hy_column_sums *sums) {
    lanes origin = load_lanes(sums->origin), mean = load_lanes(sums->mean),
          over_unit = 1 / load_lanes(sums->unit), squares = {0};
    for (size_t row = 0; row < block->rows; row++) {
        lanes scaled = (load_lanes(block->cells + row * block->stride) - origin - mean) * over_unit;
        squares +=
            where_known(scaled, (block->weights ? block->weights[row] : 1) * scaled * scaled);
    }
    store_lanes(sums->squares, squares);
}

/* Four at a time, of which any past the last repeat it. */
static void squared_distances(const double *point, const double *others, size_t n_others,
                              size_t count, double *out) {
    for (size_t first = 0; first < n_others; first += 4) {
        const double *own[4];
        lanes sums[4] = {{0}};
        size_t i = 0;
        for (size_t k = 0; k < 4; k++)
            own[k] = others + (first + k < n_others ? first + k : n_others - 1) * count;
        for (; i + 4 <= count; i += 4)
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++) {
                lanes apart = load_lanes(point + i) - load_lanes(own[k] + i);
                sums[k] = multiply_add(apart, apart, sums[k]);
            }
        lanes all = sum_each(sums[0], sums[1], sums[2], sums[3]);
        for (; i < count; i++) {
            lanes apart = point[i] - (lanes){own[0][i], own[1][i], own[2][i], own[3][i]};
            all = multiply_add(apart, apart, all);
        }
        if (first + 4 <= n_others)
            store_lanes(out + first, all);
        for (size_t k = 0; first + 4 > n_others && first + k < n_others; k++)
            out[first + k] = all[k];
    }
}
