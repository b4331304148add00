#include "simd/lanes.h"

PRIMITIVE void sweep_at_width(const double *histogram, const uint8_t *bins, size_t n_bins,
                              size_t width, const double *restrict total, double *restrict left,
                              hy_cut_sums *restrict cuts) {
    for (size_t i = 0; i < n_bins; i++) {
        const double *bin = histogram + bins[i] * width;
        lanes weight = {0}, left_squares = {0}, right_squares = {0};
        for (size_t k = 0; k < width; k += 4) {
            lanes on_left = load_lanes(left + k) + load_lanes(bin + k);
            lanes on_right = load_lanes(total + k) - on_left;
            store_lanes(left + k, on_left);
            weight += on_left;
            left_squares += on_left * on_left;
            right_squares += on_right * on_right;
        }
        store_lanes(&cuts[i], sum_each(weight, left_squares, right_squares, right_squares));
    }
}

/* With a constant width the running sums stay in registers. */
static void sweep_classes(const double *histogram, const uint8_t *bins, size_t n_bins, size_t width,
                          const double *total, double *left, hy_cut_sums *cuts) {
    if (width == 4)
        sweep_at_width(histogram, bins, n_bins, 4, total, left, cuts);
    else if (width == 8)
        sweep_at_width(histogram, bins, n_bins, 8, total, left, cuts);
    else if (width == 12)
        sweep_at_width(histogram, bins, n_bins, 12, total, left, cuts);
    else
        sweep_at_width(histogram, bins, n_bins, width, total, left, cuts);
}
