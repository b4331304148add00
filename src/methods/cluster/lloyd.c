/* Lloyd's algorithm for k-means, with the triangle-inequality bounds of Elkan, Hamerly and
 * Yinyang k-means.
 *
 * 1. Assign each row to its nearest centre. A row has an upper bound on the distance to its own
 *    centre, and a lower bound for each group of the others, and most distances are skipped by
 *    them. There is one centre to a group where distances are dear (Elkan), and many where they
 *    are cheap (Hamerly, at the limit).
 * 2. Move each centre to the mean of its rows. The sums change only by the rows that moved.
 * 3. Loosen the bounds by how far the centres went. */
#include <string.h>

#include "core/parallel.h"
#include "methods/cluster/centres.h"

enum { COLUMNS_AT_ONCE = 128, FEW_CENTRES = 16 };
#define SLACK (1 + 1e-9) /* keeps rounding on the safe side of a bound */

typedef struct {
    const hy_means_problem *problem;
    hy_centres *centres;
    size_t groups, group_size, block;
    int32_t *labels, *counted; /* the cluster whose sum has the row, or -1 */
    double *upper, *lower;
    double *moves, *group_moves; /* since the bounds were right */
    double *sums, *masses;
    size_t *sizes;
    uint32_t *moved;
    size_t n_moved;
} iterating;

static double distance(const iterating *it, size_t row, size_t centre) {
    return sqrt(hy_rdist_to_centre(&it->problem->rows, row, it->centres, centre));
}

static double weight_of(const iterating *it, size_t row) {
    return it->problem->weights ? it->problem->weights[row] : 1;
}

/* A row stays where it is on a tie. */
static void reconsider(const iterating *it, size_t row, double *lower) {
    size_t old = (size_t)it->labels[row], own = old;
    double start = distance(it, row, old), min = start;
    for (size_t g = 0; g < it->groups; g++) {
        if (lower[g] > min * SLACK)
            continue;
        lower[g] = INFINITY;
        for (size_t c = g * it->group_size;
             c < HY_MIN((g + 1) * it->group_size, it->centres->count); c++) {
            if (c == own)
                continue;
            double apart = c == old ? start : distance(it, row, c);
            double *bound = &lower[apart < min ? own / it->group_size : g];
            *bound = fmin(*bound, fmax(apart, min));
            own = apart < min ? c : own;
            min = HY_MIN(apart, min);
        }
    }
    it->labels[row] = (int32_t)own;
    it->upper[row] = min;
}

/* With a few centres, fetching a short row costs more than measuring it to them all, which also
 * tightens every bound. */
static void measure_afresh(const iterating *it, size_t row, double *lower) {
    size_t count = it->centres->count, own = (size_t)it->labels[row];
    hy_rdists_to_centres(&it->problem->rows, row, it->centres, lower);
    it->problem->rows.kernels->square_roots(lower, count);
    for (size_t c = 0; c < count; c++)
        own = lower[c] < lower[own] ? c : own;
    it->labels[row] = (int32_t)own;
    it->upper[row] = lower[own];
    lower[own] = INFINITY;
}

static bool assign_rows(hy_run *run, void *job, size_t block, size_t worker) {
    enum { AHEAD = 4, MAX_FETCHED = 128 };
    const iterating *it = job;
    const hy_matrix *x = &it->problem->rows.x;
    const double *restrict group_moves = it->group_moves;
    size_t groups = it->groups, count = 0;
    uint32_t doubtful[HY_MAX_ROWS_IN_A_BLOCK] = {0};
    for (size_t row = block * it->block; row < HY_MIN((block + 1) * it->block, x->rows); row++) {
        double *restrict lower = it->lower + row * groups,
                         upper = (it->upper[row] += it->moves[it->labels[row]]) * SLACK;
        size_t reached = 0;
        for (size_t g = 0; g < groups; g++)
            reached |= (lower[g] -= group_moves[g]) <= upper;
        doubtful[count] = (uint32_t)row;
        count += reached;
    }
    size_t fetched = x->starts || x->columns > MAX_FETCHED ? 0 : x->columns;
    bool afresh = fetched && it->group_size == 1 && groups <= FEW_CENTRES;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; i + AHEAD < count && j < fetched; j += 8)
            __builtin_prefetch(hy_row(x, doubtful[i + AHEAD]) + j);
        (afresh ? measure_afresh : reconsider)(it, doubtful[i], it->lower + doubtful[i] * groups);
    }
    return true;
}

static bool measure_rows(hy_run *run, void *job, size_t block, size_t worker) {
    const iterating *it = job;
    for (size_t row = block * it->block;
         row < HY_MIN((block + 1) * it->block, it->problem->rows.count); row++)
        it->upper[row] = distance(it, row, (size_t)it->labels[row]);
    return true;
}

/* An empty cluster takes the row that is furthest from its centre and not alone. */
static bool fill_empty_clusters(hy_run *run, iterating *it) {
    size_t n = it->problem->rows.count;
    bool measured = false;
    memset(it->sizes, 0, it->centres->count * sizeof *it->sizes);
    for (size_t row = 0; row < n; row++)
        it->sizes[it->labels[row]]++;
    for (size_t c = 0; c < it->centres->count; c++) {
        if (it->sizes[c])
            continue;
        HY_TRY(measured ? hy_keep_going(run)
                        : hy_parallel(run, NULL, hy_blocks(n, it->block), measure_rows, it));
        measured = true;
        size_t furthest = n;
        for (size_t row = 0; row < n; row++)
            if (it->sizes[it->labels[row]] > 1 &&
                (furthest == n || it->upper[row] > it->upper[furthest]))
                furthest = row;
        if (it->upper[furthest] == 0)
            hy_note(run, "kmeans: there are fewer distinct rows than clusters, so some are empty");
        it->sizes[it->labels[furthest]]--;
        it->sizes[it->labels[furthest] = (int32_t)c]++;
        hy_set_centre_to_row(&it->problem->rows, it->centres, c, furthest);
    }
    if (measured)
        memset(it->lower, 0, n * it->groups * sizeof *it->lower);
    return true;
}

static bool add_moved_rows(hy_run *run, void *job, size_t task, size_t worker) {
    const iterating *it = job;
    const hy_design *rows = &it->problem->rows;
    const hy_matrix *x = &rows->x;
    size_t first = task * COLUMNS_AT_ONCE, count = HY_MIN(COLUMNS_AT_ONCE, x->columns - first);
    double centred[COLUMNS_AT_ONCE];
    for (const uint32_t *row = it->moved; row < it->moved + it->n_moved; row++) {
        const int32_t clusters[2] = {it->labels[*row], it->counted[*row]};
        if (!x->starts)
            rows->kernels->centre(centred, hy_row(x, *row) + first, rows->centre + first, 1, count);
        for (size_t side = 0; side < 2 && clusters[side] >= 0; side++) {
            double *sums = it->sums + (size_t)clusters[side] * x->columns,
                   amount = side ? -weight_of(it, *row) : weight_of(it, *row);
            if (!x->starts)
                rows->kernels->add_scaled(sums + first, centred, amount, count);
            for (int64_t k = x->starts ? x->starts[*row] : 0; x->starts && k < x->starts[*row + 1];
                 k++)
                sums[x->indices[k]] += amount * x->values[k];
        }
    }
    return true;
}

/* Uneven weights could cancel badly, so with weights the sums start afresh. */
static bool update_sums(hy_run *run, iterating *it, size_t *changes) {
    const hy_matrix *x = &it->problem->rows.x;
    bool afresh = it->problem->weights;
    memset(it->masses, 0, it->centres->count * sizeof *it->masses);
    memset(it->sums, 0, afresh ? it->centres->count * x->columns * sizeof *it->sums : 0);
    *changes = it->n_moved = 0;
    for (uint32_t row = 0; row < x->rows; row++) {
        *changes += it->labels[row] != it->counted[row];
        it->counted[row] = afresh ? -1 : it->counted[row];
        it->moved[it->n_moved] = row;
        it->n_moved += it->labels[row] != it->counted[row];
        it->masses[it->labels[row]] += weight_of(it, row);
    }
    HY_TRY(hy_parallel(run, NULL, x->starts ? 1 : hy_blocks(x->columns, COLUMNS_AT_ONCE),
                       add_moved_rows, it));
    memcpy(it->counted, it->labels, x->rows * sizeof *it->counted);
    return true;
}

/* Returns how far they went, squared and together. */
static double move_to_means(const iterating *it) {
    const hy_design *rows = &it->problem->rows;
    double total = 0;
    memset(it->group_moves, 0, it->groups * sizeof *it->group_moves);
    for (size_t c = 0; c < it->centres->count; c++) {
        double *values = it->centres->values + c * rows->x.columns, rdist = 0;
        for (size_t j = 0; j < rows->x.columns; j++) {
            double mean = rows->centre[j] + it->sums[c * rows->x.columns + j] / it->masses[c];
            rdist += (mean - values[j]) * (mean - values[j]);
            values[j] = mean;
        }
        hy_update_norm(rows, it->centres, c);
        total += rdist;
        it->moves[c] = sqrt(rdist) * SLACK;
        it->group_moves[c / it->group_size] =
            fmax(it->group_moves[c / it->group_size], it->moves[c]);
    }
    return total;
}

bool hy_move_centres(hy_run *run, const hy_means_problem *problem, hy_centres *centres,
                     int32_t *labels) {
    HY_SCRATCH(scratch);
    const hy_matrix *x = &problem->rows.x;
    /* The bounds take no more room than the rows do. */
    size_t n = x->rows, k = centres->count, block = hy_rows_in_a_block(&problem->rows),
           blocks = hy_blocks(n, block),
           group_size = hy_blocks(k, HY_MAX(hy_stored_cells(x) / n, 1)),
           groups = hy_blocks(k, group_size);
    iterating it = {.problem = problem,
                    .centres = centres,
                    .groups = groups,
                    .group_size = group_size,
                    .block = block,
                    .labels = memset(labels, 0, n * sizeof *labels),
                    .counted = HY_NEW(run, &scratch, int32_t, n),
                    .upper = HY_NEW(run, &scratch, double, n),
                    .lower = HY_NEW(run, &scratch, double, n *groups),
                    .moves = HY_NEW(run, &scratch, double, k),
                    .group_moves = HY_NEW(run, &scratch, double, groups),
                    .sums = HY_NEW(run, &scratch, double, k * x->columns),
                    .masses = HY_NEW(run, &scratch, double, k),
                    .sizes = HY_NEW(run, &scratch, size_t, k),
                    .moved = HY_NEW(run, &scratch, uint32_t, n + 1)};
    HY_TRY(hy_ok(run));
    memset(it.counted, 0xff, n * sizeof *it.counted);
    centres->converged = false;
    for (centres->iterations = 0;;) {
        size_t changes;
        HY_TRY(hy_parallel(run, NULL, blocks, assign_rows, &it) && fill_empty_clusters(run, &it));
        if (centres->converged || centres->iterations == problem->max_iterations)
            break;
        centres->iterations++;
        HY_TRY(update_sums(run, &it, &changes));
        centres->converged = move_to_means(&it) <= problem->min_move || !changes;
    }
    HY_TRY(hy_parallel(run, NULL, blocks, measure_rows, &it));
    centres->inertia = 0;
    for (size_t row = 0; row < n; row++)
        centres->inertia += weight_of(&it, row) * it.upper[row] * it.upper[row];
    return true;
}
