#include "trees/running_median.h"

#include <math.h>
#include <stdbool.h>

enum { LOWER, UPPER };

/* Weights this close, relatively, differ only by rounding. */
#define SAME_WEIGHT 1e-12

static hy_weighted_value *place(const hy_running_median *r, int half, size_t index) {
    return r->heaps + (half == LOWER ? index : r->room - 1 - index);
}

static bool is_above(int half, hy_weighted_value a, hy_weighted_value b) {
    return half == LOWER ? a.value > b.value : a.value < b.value;
}

static void push(hy_running_median *r, int half, hy_weighted_value item) {
    size_t at = r->counts[half]++;
    for (; at && is_above(half, item, *place(r, half, (at - 1) / 2)); at = (at - 1) / 2)
        *place(r, half, at) = *place(r, half, (at - 1) / 2);
    *place(r, half, at) = item;
    r->weights[half] += item.weight;
    r->sums[half] += item.weight * (item.value - r->origin);
}

static hy_weighted_value pop(hy_running_median *r, int half) {
    size_t count = --r->counts[half], at = 0;
    hy_weighted_value top = *place(r, half, 0), last = *place(r, half, count);
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < count && is_above(half, *place(r, half, child + 1), *place(r, half, child));
        if (!is_above(half, *place(r, half, child), last))
            break;
        *place(r, half, at) = *place(r, half, child);
    }
    *place(r, half, at) = last;
    r->weights[half] -= top.weight;
    r->sums[half] -= top.weight * (top.value - r->origin);
    return top;
}

/* The lower half is kept the smallest that has half the weight. */
void hy_add_to_median(hy_running_median *r, double value, double weight) {
    if (!r->counts[LOWER])
        r->origin = value;
    push(r, r->counts[LOWER] && value > r->heaps->value, (hy_weighted_value){value, weight});
    double half = (r->weights[LOWER] + r->weights[UPPER]) / 2 * (1 - SAME_WEIGHT);
    while (r->counts[UPPER] && r->weights[LOWER] < half)
        push(r, LOWER, pop(r, UPPER));
    while (r->counts[LOWER] > 1 && r->weights[LOWER] - r->heaps->weight >= half)
        push(r, UPPER, pop(r, LOWER));
}

double hy_median_so_far(const hy_running_median *r) {
    bool even = r->counts[UPPER] && r->weights[LOWER] <= r->weights[UPPER] * (1 + 4 * SAME_WEIGHT);
    return even ? r->heaps->value / 2 + place(r, UPPER, 0)->value / 2 : r->heaps->value;
}

double hy_deviations_so_far(const hy_running_median *r) {
    double median = r->heaps->value - r->origin;
    return fmax(median * (r->weights[LOWER] - r->weights[UPPER]) - r->sums[LOWER] + r->sums[UPPER],
                0);
}
