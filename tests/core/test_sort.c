#include <float.h>
#include <stdlib.h>

#include "core/random.h"
#include "core/sort.h"
#include "support/harness.h"

static int compare_values(double a, double b) {
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

typedef struct {
    double value;
    size_t index;
} entry;

static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    int order = compare_values(a->value, b->value);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

enum { SPREAD, TIED, LOW_BITS, SPECIAL, CONSTANT, N_KINDS };

static double draw(hy_random *random, int kind) {
    static const double special[] = {0,         -0.0,    NAN,      -NAN,         INFINITY,
                                     -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, -DBL_TRUE_MIN};
    switch (kind) {
    case SPREAD:
        return ldexp(hy_random_normal(random), (int)hy_random_below(random, 80) - 40);
    case TIED:
        return rint(3 * hy_random_normal(random));
    case LOW_BITS:
        return copysign(1e9 + hy_random_uniform(random), hy_random_normal(random));
    case SPECIAL:
        return special[hy_random_below(random, HY_COUNT(special))];
    default:
        return 7;
    }
}

static void ranks_as_qsort_does(void **state) {
    /* Either side of each change of algorithm. */
    const size_t sizes[] = {0, 1, 2, 48, 49, 300, 1024, 1025, 6000};
    hy_random random = hy_random_new(3, 0);
    for (size_t trial = 0; trial < N_KINDS * HY_COUNT(sizes); trial++) {
        HY_SCRATCH(scratch);
        size_t count = sizes[trial / N_KINDS], rank = 0;
        double *values = HY_NEW(harness.run, &scratch, double, count);
        entry *sorted = HY_NEW(harness.run, &scratch, entry, count);
        for (size_t i = 0; i < count; i++) {
            values[i] = draw(&random, (int)(trial % N_KINDS));
            sorted[i] = (entry){values[i], i};
        }
        qsort(sorted, count, sizeof *sorted, compare_entries);
        const hy_ranked *order = hy_rank_new(harness.run, &scratch, values, count);
        for (size_t i = 0; i < count; i++) {
            rank += i && compare_values(sorted[i - 1].value, sorted[i].value);
            assert_int_equal(order[i].index, sorted[i].index);
            assert_int_equal(order[i].rank, rank);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(ranks_as_qsort_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
