/* Greedy k-means++ seeding: draw a few rows with probability in proportion to their squared
 * distance from the nearest centre, keep the one that lowers the inertia most, and repeat. */
#include <string.h>

#include "core/parallel.h"
#include "methods/cluster/centres.h"

enum { MAX_TRIALS = 24 };

bool hy_new_centres(hy_run *run, hy_arena *arena, size_t count, size_t columns,
                    hy_centres *centres) {
    *centres = (hy_centres){count, hy_allocate(run, arena, count, columns * sizeof(double)),
                            HY_NEW(run, arena, double, count)};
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
    double *rdists;
    hy_matrix by_column;
} measuring;

void hy_rdists_to_centres(const hy_design *rows, size_t row, const hy_centres *centres,
                          double *rdists) {
    const hy_matrix *x = &rows->x;
    if (!x->starts)
        rows->kernels->squared_distances(hy_row(x, row), centres->values, centres->count,
                                         x->columns, rdists);
    for (size_t c = 0; x->starts && c < centres->count; c++)
        rdists[c] = hy_rdist_to_centre(rows, row, centres, c);
}

/* With the centres' values by column, each entry of a sparse row finds them all in one place. */
static void measure_sparse_row(const measuring *m, size_t row, double *restrict rdists) {
    const hy_matrix *x = &m->rows->x;
    size_t count = m->centres->count;
    memcpy(rdists, m->centres->norms, count * sizeof *rdists);
    for (int64_t k = x->starts[row]; k < x->starts[row + 1]; k++) {
        const double *own = hy_row(&m->by_column, (size_t)x->indices[k]), value = x->values[k];
        for (size_t c = 0; c < count; c++)
            rdists[c] += value * (value - 2 * own[c]);
    }
    for (size_t c = 0; c < count; c++)
        rdists[c] = HY_MAX(rdists[c], 0);
}

static bool measure_rows(hy_run *run, void *job, size_t block, size_t worker) {
    HY_SCRATCH(scratch);
    const measuring *m = job;
    size_t count = m->centres->count, step = hy_rows_in_a_block(m->rows);
    double *spare = HY_NEW(run, &scratch, double, count);
    for (size_t row = block * step; spare && row < HY_MIN((block + 1) * step, m->rows->count);
         row++) {
        double *rdists = m->labels ? spare : m->rdists + row * count, min = INFINITY;
        int32_t nearest = 0;
        if (m->by_column.values)
            measure_sparse_row(m, row, rdists);
        else
            hy_rdists_to_centres(m->rows, row, m->centres, rdists);
        for (size_t c = 0; c < count; c++)
            min = HY_MIN(rdists[c], min);
        HY_REQUIRE(min < INFINITY, run, HY_BAD_DATA,
                   "the values are too large to measure distances by; scale them");
        for (size_t c = count; m->labels && c-- > 0;)
            nearest = rdists[c] == min ? (int32_t)c : nearest;
        if (m->labels) {
            m->labels[row] = nearest;
            m->rdists[row] = min;
        }
    }
    return spare != NULL;
}

bool hy_nearest_centres(hy_run *run, const hy_design *rows, const hy_centres *centres,
                        int32_t *labels, double *rdists) {
    HY_SCRATCH(scratch);
    measuring m = {rows, centres, labels, rdists};
    size_t columns = rows->x.columns;
    if (rows->x.starts && hy_stored_cells(&rows->x) > 4 * columns) {
        hy_design all = hy_design_of((hy_matrix){centres->count, columns, centres->values, columns},
                                     HY_NEW(run, &scratch, double, columns));
        HY_TRY(all.centre && hy_transpose(run, &scratch, &all, &m.by_column));
    }
    return hy_parallel(run, NULL, hy_blocks(rows->count, hy_rows_in_a_block(rows)), measure_rows,
                       &m);
}

typedef struct {
    const hy_means_problem *problem;
    hy_centres trials;
    bool spread, first;
    uint32_t drawn[MAX_TRIALS];
    double *probabilities; /* of each row: its weight times its reduced distance to the nearest
                              centre */
    double *tried;         /* the same with each trial among them, as [trial][row] */
    double *sums;          /* of those, as [trial][block] */
} seeding;

static bool try_rows(hy_run *run, void *job, size_t block, size_t worker) {
    const seeding *s = job;
    size_t n = s->problem->rows.count;
    size_t step = hy_rows_in_a_block(&s->problem->rows);
    double sums[MAX_TRIALS] = {0}, rdists[MAX_TRIALS] = {0};
    for (size_t row = block * step; row < HY_MIN((block + 1) * step, n); row++) {
        if (s->spread)
            hy_rdists_to_centres(&s->problem->rows, row, &s->trials, rdists);
        for (size_t t = 0; t < s->trials.count; t++) {
            double rdist = s->spread ? rdists[t] : row != s->drawn[t];
            rdist *= s->problem->weights ? s->problem->weights[row] : 1;
            sums[t] += s->tried[t * n + row] =
                s->first ? rdist : HY_MIN(rdist, s->probabilities[row]);
        }
    }
    for (size_t t = 0; t < s->trials.count; t++)
        s->sums[t * hy_blocks(n, step) + block] = sums[t];
    return true;
}

static uint32_t draw(const double *probabilities, size_t count, double total, hy_random *random) {
    uint32_t row = 0;
    for (double left = hy_random_uniform(random) * total;
         row + 1 < count && (left -= probabilities[row]) >= 0;)
        row++;
    return row;
}

bool hy_seed_centres(hy_run *run, const hy_means_problem *problem, bool spread, hy_random *random,
                     const hy_centres *centres) {
    HY_SCRATCH(scratch);
    size_t n = problem->rows.count, blocks = hy_blocks(n, hy_rows_in_a_block(&problem->rows)),
           max = spread ? 2 + (size_t)log((double)centres->count) : 1;
    seeding s = {.problem = problem,
                 .spread = spread,
                 .probabilities = HY_NEW(run, &scratch, double, n),
                 .tried = HY_NEW(run, &scratch, double, max *n),
                 .sums = HY_NEW(run, &scratch, double, max *blocks)};
    double total = 0;
    HY_TRY(hy_new_centres(run, &scratch, max, problem->rows.x.columns, &s.trials));
    for (size_t row = 0; row < n; row++)
        total += s.probabilities[row] = problem->weights ? problem->weights[row] : 1;
    for (size_t centre = 0; centre < centres->count; centre++) {
        s.first = centre == 0;
        s.trials.count = s.first ? 1 : max;
        for (size_t t = 0; t < s.trials.count; t++)
            hy_set_centre_to_row(&problem->rows, &s.trials, t,
                                 s.drawn[t] = draw(s.probabilities, n, total, random));
        HY_TRY(hy_parallel(run, NULL, blocks, try_rows, &s));
        size_t best = 0;
        for (size_t t = 0; t < s.trials.count; t++) {
            double sum = 0;
            for (size_t block = 0; block < blocks; block++)
                sum += s.sums[t * blocks + block];
            best = !t || sum < total ? t : best;
            total = best == t ? sum : total;
        }
        memcpy(s.probabilities, s.tried + best * n, n * sizeof *s.probabilities);
        hy_set_centre_to_row(&problem->rows, centres, centre, s.drawn[best]);
    }
    return true;
}
