#include "simd/lanes.h"

/* The sum of (a - less) times b, or of (a - less) squared if there is no b. */
PRIMITIVE double sum_of_products(const double *a, const double *less, const double *b, size_t count,
                                 bool subtract, bool square) {
    lanes sums[4] = {{0}};
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        for (size_t part = 0, at = i; part < 4; part++, at += 4) {
            lanes x = subtract ? load_lanes(a + at) - load_lanes(less + at) : load_lanes(a + at);
            sums[part] = multiply_add(x, square ? x : load_lanes(b + at), sums[part]);
        }
    }
    double sum = sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < count; i++) {
        double x = subtract ? a[i] - less[i] : a[i];
        sum += x * (square ? x : b[i]);
    }
    return sum;
}

static double dot(const double *a, const double *b, size_t count) {
    return sum_of_products(a, NULL, b, count, false, false);
}

static double centred_dot(const double *a, const double *origin, const double *b, size_t count) {
    return sum_of_products(a, origin, b, count, true, false);
}

static double squared_distance(const double *a, const double *b, size_t count) {
    return sum_of_products(a, b, NULL, count, true, true);
}

static void add_scaled(double *restrict to, const double *restrict from, double scale,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += scale * from[i];
}

static void centre(double *restrict to, const double *restrict from, const double *restrict origin,
                   double scale, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (from[i] - origin[i]) * scale;
}

/* e^x for x <= 700, within 2 units in the last place, and 0 below e^-708. With x = k ln 2 + r it is
 * 2^k times the Taylor series of e^r, whose fourteenth term is below rounding for |r| <= ln 2 / 2.
 */
PRIMITIVE lanes exp_of_lanes(lanes x) {
    static const double inverse_factorials[] = {1.0 / 6227020800,
                                                1.0 / 479001600,
                                                1.0 / 39916800,
                                                1.0 / 3628800,
                                                1.0 / 362880,
                                                1.0 / 40320,
                                                1.0 / 5040,
                                                1.0 / 720,
                                                1.0 / 120,
                                                1.0 / 24,
                                                1.0 / 6,
                                                0.5,
                                                1,
                                                1};
    const lanes rounder = all_lanes(0x1.8p52); /* adding it leaves a whole number in the low bits */
    lanes shifted = multiply_add(x, all_lanes(0x1.71547652b82fep0), rounder), k = shifted - rounder;
    lanes r = multiply_add(k, all_lanes(-0x1.62e42fefa39efp-1), x);
    r = multiply_add(k, all_lanes(-0x1.abc9e3b39803fp-56), r);
    lanes series = all_lanes(inverse_factorials[0]);
#pragma GCC unroll 13
    for (size_t term = 1; term < 14; term++)
        series = multiply_add(series, r, all_lanes(inverse_factorials[term]));
    lane_bits scaled = (lane_bits)series + ((lane_bits)shifted << 52);
    return (lanes)(scaled & (lane_bits)(x > all_lanes(-708)));
}

static void exponentials(double *values, size_t count) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        store_lanes(values + i, exp_of_lanes(load_lanes(values + i)));
    for (; i < count; i++)
        values[i] = exp_of_lanes(all_lanes(values[i]))[0];
}

static void gaussians(double *restrict out, const double *restrict products,
                      const double *restrict norms, double norm, double gamma, size_t count) {
#pragma GCC unroll 3
    for (size_t i = 0; i < count; i += 4) {
        lanes squared =
            multiply_add(load_lanes(products + i), all_lanes(-2), load_lanes(norms + i) + norm);
        lane_bits positive = (lane_bits)squared & (lane_bits)(squared > all_lanes(0));
        store_lanes(out + i, exp_of_lanes((lanes)positive * -gamma));
    }
}

static void adam_step(const hy_adam_step *step, double *restrict weights, double *restrict first,
                      double *restrict second, const double *restrict gradient, size_t count) {
    /* Moments of a weight that has stopped mattering would decay into subnormals, which are slow.
     */
    const double min = 1e-150;
    hy_adam_step s = *step;
    for (size_t i = 0; i < count; i++) {
        double slope = gradient[i] + s.decay * weights[i] + min;
        first[i] = s.beta_1 * first[i] + (1 - s.beta_1) * slope;
        second[i] = s.beta_2 * second[i] + (1 - s.beta_2) * (slope * slope + min);
        weights[i] -= s.rate * first[i] / (__builtin_sqrt(second[i]) + s.epsilon);
    }
}

static size_t first_within(const float *products, const float *half_norms, float limit,
                           size_t count) {
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        int any = 0;
        for (size_t j = i; j < i + 32; j++)
            any |= half_norms[j] - products[j] <= limit;
        if (any)
            break;
    }
    while (i < count && !(half_norms[i] - products[i] <= limit))
        i++;
    return i;
}

static void reflect_row(double *row, size_t i, const double *u, const double *w, const double *v,
                        double *products) {
    lanes less_w = all_lanes(-w[i]), less_u = all_lanes(-u[i]), own = all_lanes(v[i]),
          sums[2] = {{0}};
    size_t j = 0;
    for (; j + 8 <= i; j += 8) {
        for (size_t part = 0, at = j; part < 2; part++, at += 4) {
            lanes cells =
                multiply_add(less_w, load_lanes(u + at),
                             multiply_add(less_u, load_lanes(w + at), load_lanes(row + at)));
            store_lanes(row + at, cells);
            sums[part] = multiply_add(cells, load_lanes(v + at), sums[part]);
            store_lanes(products + at, multiply_add(cells, own, load_lanes(products + at)));
        }
    }
    double sum = sum_lanes(sums[0] + sums[1]);
    for (; j <= i; j++) {
        row[j] -= w[i] * u[j] + u[i] * w[j];
        sum += row[j] * v[j];
        products[j] += j < i ? row[j] * v[i] : sum;
    }
}

static void square_roots(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = __builtin_sqrt(values[i]);
}

static void square(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] *= values[i];
}
