#include <string.h>

#include "core/parallel.h"
#include "methods/cluster/centres.h"

enum { ROWS_AT_ONCE = 1024, MOST_TRIALS = 24 };

bool hy_new_centres(hy_run *run, hy_pool *pool, size_t count, size_t columns, hy_centres *centres) {
    *centres = (hy_centres){count, hy_allocate(run, pool, count, columns * sizeof(double)),
                            HY_NEW(run, pool, double, count)};
    return hy_ok(run);
}

void hy_update_norm(const hy_design *rows, const hy_centres *centres, size_t centre) {
    const double *values = centres->values + centre * rows->x.columns;
    centres->norms[centre] = rows->kernels->dot(values, values, rows->x.columns);
}

void hy_set_centre_to_row(const hy_design *rows, const hy_centres *centres, size_t centre,
                          size_t row) {
    double *values = centres->values + centre * rows->x.columns;
    if (rows->x.starts)
        hy_load_row(rows, row, 1, values);
    else
        memcpy(values, hy_row(&rows->x, row), rows->x.columns * sizeof *values);
    hy_update_norm(rows, centres, centre);
}

typedef struct {
    const hy_design *rows;
    const hy_centres *centres;
    int32_t *labels;
    double *gaps;
} measuring;

static bool measure_rows(hy_run *run, void *job, size_t block, size_t worker) {
    const measuring *m = job;
    for (size_t row = block * ROWS_AT_ONCE;
         row < HY_MIN((block + 1) * ROWS_AT_ONCE, m->rows->count); row++) {
        double least = INFINITY;
        for (size_t c = 0; c < m->centres->count; c++) {
            double gap = hy_gap_to_centre(m->rows, row, m->centres, c);
            if (!m->labels) {
                m->gaps[row * m->centres->count + c] = gap;
            } else if (gap < least) {
                m->labels[row] = (int32_t)c;
                m->gaps[row] = gap;
            }
            least = gap < least ? gap : least;
        }
        HY_REQUIRE(least < INFINITY, run, HY_BAD_DATA,
                   "the values are too large to measure distances by; scale them");
    }
    return true;
}

bool hy_nearest_centres(hy_run *run, const hy_design *rows, const hy_centres *centres,
                        int32_t *labels, double *gaps) {
    return hy_parallel(run, NULL, hy_blocks(rows->count, ROWS_AT_ONCE), measure_rows,
                       &(measuring){rows, centres, labels, gaps});
}

typedef struct {
    const hy_means_problem *problem;
    hy_centres trials;
    bool spread, first;
    uint32_t drawn[MOST_TRIALS];
    double *chances; /* of each row: its weight times its gap to the nearest centre */
    double *tried;   /* the same with each trial among them, as [trial][row] */
    double *sums;    /* of those, as [trial][block] */
} seeding;

static bool try_rows(hy_run *run, void *job, size_t block, size_t worker) {
    const seeding *s = job;
    size_t n = s->problem->rows.count;
    double sums[MOST_TRIALS] = {0};
    for (size_t row = block * ROWS_AT_ONCE; row < HY_MIN((block + 1) * ROWS_AT_ONCE, n); row++) {
        for (size_t t = 0; t < s->trials.count; t++) {
            double gap = s->spread ? hy_gap_to_centre(&s->problem->rows, row, &s->trials, t)
                                   : row != s->drawn[t];
            gap *= s->problem->weights ? s->problem->weights[row] : 1;
            sums[t] += s->tried[t * n + row] = s->first ? gap : HY_MIN(gap, s->chances[row]);
        }
    }
    for (size_t t = 0; t < s->trials.count; t++)
        s->sums[t * hy_blocks(n, ROWS_AT_ONCE) + block] = sums[t];
    return true;
}

static uint32_t draw(const double *chances, size_t count, double total, hy_random *random) {
    uint32_t row = 0;
    for (double left = hy_random_uniform(random) * total;
         row + 1 < count && (left -= chances[row]) >= 0;)
        row++;
    return row;
}

bool hy_seed_centres(hy_run *run, const hy_means_problem *problem, bool spread, hy_random *random,
                     const hy_centres *centres) {
    HY_SCRATCH(scratch);
    size_t n = problem->rows.count, blocks = hy_blocks(n, ROWS_AT_ONCE),
           most = spread ? 2 + (size_t)log((double)centres->count) : 1;
    seeding s = {problem, .spread = spread, .chances = HY_NEW(run, &scratch, double, n),
                 .tried = HY_NEW(run, &scratch, double, most *n),
                 .sums = HY_NEW(run, &scratch, double, most *blocks)};
    double total = 0;
    HY_TRY(hy_new_centres(run, &scratch, most, problem->rows.x.columns, &s.trials));
    for (size_t row = 0; row < n; row++)
        total += s.chances[row] = problem->weights ? problem->weights[row] : 1;
    for (size_t centre = 0; centre < centres->count; centre++) {
        s.first = centre == 0;
        s.trials.count = s.first ? 1 : most;
        for (size_t t = 0; t < s.trials.count; t++)
            hy_set_centre_to_row(&problem->rows, &s.trials, t,
                                 s.drawn[t] = draw(s.chances, n, total, random));
        HY_TRY(hy_parallel(run, NULL, blocks, try_rows, &s));
        size_t best = 0;
        for (size_t t = 0; t < s.trials.count; t++) {
            double sum = 0;
            for (size_t block = 0; block < blocks; block++)
                sum += s.sums[t * blocks + block];
            best = !t || sum < total ? t : best;
            total = best == t ? sum : total;
        }
        memcpy(s.chances, s.tried + best * n, n * sizeof *s.chances);
        hy_set_centre_to_row(&problem->rows, centres, centre, s.drawn[best]);
    }
    return true;
}
