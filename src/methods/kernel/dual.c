/* Sequential minimal optimisation (SMO) within a working set of a few dozen variables.
 *
 * 1. Bring in the variables that most violate the Karush-Kuhn-Tucker conditions.
 * 2. Compute their kernel rows as one matrix product, through a cache.
 * 3. Solve the small problem among the working set, moving one pair at a time.
 * 4. Update the gradient of all variables, and repeat until the violation is within the
 *    tolerance. */
#include "methods/kernel/dual.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { LARGEST_SET = 256, NO_SLOT = -1 };

typedef struct {
    const hy_dual_problem *problem;
    const hy_kernels *kernels;
    hy_packed packed;
    double *solution;
    double *slopes; /* targets - Kb: how fast raising each variable would lower the objective */

    size_t set_size, newcomers, count, round;
    uint32_t set[LARGEST_SET];
    double *small; /* the kernel among the set */
    bool *in_set;

    double *rows; /* the cache */
    size_t n_slots, next_slot, *last_used;
    int32_t *slot_of, *point_in;
    double largest_kernel;
} solver;

static size_t point_of(const solver *s, size_t variable) {
    return variable < s->packed.count ? variable : variable - s->packed.count;
}

static double *kernel_row(const solver *s, size_t variable) {
    return s->rows + (size_t)s->slot_of[point_of(s, variable)] * s->packed.padded;
}

/* Brings the set's rows into the cache, replacing in turn those not used in this round. */
static bool fetch_rows(hy_run *run, solver *s) {
    uint32_t absent[LARGEST_SET];
    double *destinations[LARGEST_SET];
    size_t count = 0;
    s->round++;
    for (size_t i = 0; i < s->count; i++)
        if (s->slot_of[point_of(s, s->set[i])] != NO_SLOT)
            s->last_used[s->slot_of[point_of(s, s->set[i])]] = s->round;
    for (size_t i = 0; i < s->count; i++) {
        size_t point = point_of(s, s->set[i]);
        if (s->slot_of[point] != NO_SLOT)
            continue;
        while (s->last_used[s->next_slot] == s->round)
            s->next_slot = (s->next_slot + 1) % s->n_slots;
        if (s->last_used[s->next_slot])
            s->slot_of[s->point_in[s->next_slot]] = NO_SLOT;
        s->last_used[s->next_slot] = s->round;
        s->point_in[s->next_slot] = (int32_t)point;
        s->slot_of[point] = (int32_t)s->next_slot;
        destinations[count] = kernel_row(s, point);
        absent[count++] = (uint32_t)hy_design_row(&s->problem->points, point);
    }
    hy_design rows = s->problem->points;
    rows.rows = absent;
    rows.count = count;
    for (size_t i = 0; s->problem->columns && i < count; i++)
        for (size_t j = 0; j < s->packed.count; j++)
            destinations[i][j] = hy_row(
                &rows.x, absent[i])[s->problem->columns[hy_design_row(&s->problem->points, j)]];
    return hy_keep_going(run) &&
           (s->problem->columns ||
            hy_kernel_rows(run, s->problem->kernel, &rows, &s->packed, destinations));
}

static void update_slopes(solver *s, const double *changes) {
    const double *rows[LARGEST_SET];
    double amounts[LARGEST_SET];
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++) {
        rows[count] = kernel_row(s, s->set[i]);
        amounts[count] = -changes[i];
        count += changes[i] != 0;
    }
    for (size_t first = 0; first < s->problem->variables; first += s->packed.count)
        s->kernels->add_combination(s->slopes + first, rows, amounts, count, s->packed.count);
}

/* The variables with the greatest keys so far, greatest first. */
typedef struct {
    size_t count, max;
    double bar, keys[LARGEST_SET];
    uint32_t variables[LARGEST_SET];
} shortlist;

static void shortlist_add(shortlist *list, double key, uint32_t variable) {
    size_t at = list->count < list->max ? list->count++ : list->max - 1;
    for (; at && list->keys[at - 1] < key; at--) {
        list->keys[at] = list->keys[at - 1];
        list->variables[at] = list->variables[at - 1];
    }
    list->keys[at] = key;
    list->variables[at] = variable;
    if (list->count == list->max)
        list->bar = list->keys[list->max - 1];
}

/* Lists the variables outside the set that most want to rise and to fall. Gives the greatest slope
 * among all that can rise, and the least among all that can fall. */
static void find_violators(const solver *s, shortlist *rising, shortlist *falling, double *highest,
                           double *lowest) {
    const double *lower = s->problem->lower, *upper = s->problem->upper, *solution = s->solution,
                 *slopes = s->slopes;
    *highest = -INFINITY;
    *lowest = INFINITY;
    s->kernels->extreme_slopes(slopes, solution, lower, upper, s->problem->variables, highest,
                               lowest);
    rising->count = falling->count = 0;
    rising->max = falling->max = s->newcomers / 2;
    rising->bar = *lowest;
    falling->bar = -*highest;
    for (uint32_t v = 0; v < s->problem->variables; v++) {
        bool rises = (slopes[v] > rising->bar) & (solution[v] < upper[v]),
             falls = (-slopes[v] > falling->bar) & (solution[v] > lower[v]);
        if (!(rises | falls) || s->in_set[v])
            continue;
        if (rises)
            shortlist_add(rising, slopes[v], v);
        if (falls)
            shortlist_add(falling, -slopes[v], v);
    }
}

/* The newcomers, then as many of the last set as fit: those free to move both ways first. The most
 * violating pair is always among them. */
static void renew_set(solver *s, const shortlist lists[2], double highest, double lowest) {
    uint32_t previous[LARGEST_SET];
    size_t n_previous = s->count;
    memcpy(previous, s->set, sizeof previous);
    s->count = 0;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < lists[side].count; i++) {
            s->set[s->count] = lists[side].variables[i];
            s->count += !s->in_set[lists[side].variables[i]];
            s->in_set[lists[side].variables[i]] = true;
        }
    }
    for (size_t i = 0; i < n_previous; i++)
        s->in_set[previous[i]] = false;
    bool has_highest = false, has_lowest = false;
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < n_previous && s->count < s->set_size; i++) {
            uint32_t v = previous[i];
            bool can_rise = s->solution[v]<s->problem->upper[v], can_fall = s->solution[v]> s
                                ->problem->lower[v];
            bool is_highest = !has_highest && can_rise && s->slopes[v] == highest;
            bool is_lowest = !has_lowest && can_fall && s->slopes[v] == lowest;
            if (s->in_set[v] || (pass == 0 && !is_highest && !is_lowest) ||
                (pass == 1 && !(can_rise && can_fall)))
                continue;
            has_highest |= is_highest;
            has_lowest |= is_lowest;
            s->in_set[s->set[s->count++] = v] = true;
        }
    }
}

static size_t solve_set(solver *s, double tolerance, size_t max_steps) {
    double slopes[LARGEST_SET], solution[LARGEST_SET], lower[LARGEST_SET], upper[LARGEST_SET],
        diagonal[LARGEST_SET];
    size_t padded = hy_round_up(s->count, 4), points[LARGEST_SET];
    for (size_t i = 0; i < padded; i++) {
        uint32_t v = s->set[i < s->count ? i : 0];
        points[i] = point_of(s, v);
        slopes[i] = s->slopes[v];
        solution[i] = s->solution[v];
        lower[i] = i < s->count ? s->problem->lower[v] : solution[i];
        upper[i] = i < s->count ? s->problem->upper[v] : solution[i];
        diagonal[i] = kernel_row(s, v)[points[i]];
        s->largest_kernel = HY_MAX(s->largest_kernel, fabs(diagonal[i]));
    }
    for (size_t i = 0; i < s->count; i++) {
        const double *row = kernel_row(s, s->set[i]);
        for (size_t j = 0; j < padded; j++)
            s->small[i * padded + j] = row[points[j]];
    }
    size_t count = s->count,
           steps = s->kernels->move_pairs(&(hy_pair_problem){.count = padded,
                                                             .kernel = s->small,
                                                             .diagonal = diagonal,
                                                             .lower = lower,
                                                             .upper = upper,
                                                             .solution = solution,
                                                             .slopes = slopes,
                                                             .tolerance = tolerance,
                                                             .max_steps = max_steps});
    double changes[LARGEST_SET] = {0};
    for (size_t i = 0; i < HY_MIN(count, padded); i++) {
        changes[i] = solution[i] - s->solution[s->set[i]];
        s->solution[s->set[i]] = solution[i];
    }
    update_slopes(s, changes);
    return steps;
}

/* A start other than zero has its rows fetched a set at a time. */
static bool set_slopes(hy_run *run, solver *s) {
    double values[LARGEST_SET] = {0};
    memcpy(s->slopes, s->problem->targets, s->problem->variables * sizeof(double));
    for (uint32_t v = 0; v < s->problem->variables; v++) {
        s->set[s->count] = v;
        values[s->count] = s->solution[v];
        s->count += s->solution[v] != 0;
        if (s->count == s->set_size || (s->count && v + 1 == s->problem->variables)) {
            HY_TRY(fetch_rows(run, s));
            update_slopes(s, values);
            s->count = 0;
        }
    }
    return true;
}

static bool start_solver(hy_run *run, hy_arena *arena, hy_kernel_cache *cache, solver *s) {
    const hy_dual_problem *problem = s->problem;
    size_t points = problem->points.count;
    s->packed = (hy_packed){points, hy_round_up(points, HY_PANEL)};
    HY_TRY(problem->columns || hy_pack(run, arena, &problem->points, &s->packed));
    s->set_size = points < 4000 ? LARGEST_SET / 4 : LARGEST_SET;
    s->newcomers = points >= 4000 ? 96 : problem->points.x.columns < 100 ? 12 : 24;
    s->n_slots = HY_MIN(points, HY_MAX(cache->max_cells / s->packed.padded, s->set_size));
    if (cache->cells < s->n_slots * s->packed.padded) {
        hy_release(cache->arena, cache->rows);
        cache->cells = HY_MAX(s->n_slots * s->packed.padded,
                              HY_MIN(2 * s->n_slots * s->packed.padded, cache->max_cells));
        cache->rows = HY_NEW(run, cache->arena, double, cache->cells);
    }
    s->rows = cache->rows;
    s->slopes = HY_NEW(run, arena, double, problem->variables);
    s->in_set = HY_NEW(run, arena, bool, problem->variables);
    s->small = HY_NEW(run, arena, double, s->set_size * s->set_size);
    s->last_used = HY_NEW(run, arena, size_t, s->n_slots);
    s->point_in = HY_NEW(run, arena, int32_t, s->n_slots);
    s->slot_of = HY_NEW(run, arena, int32_t, points);
    HY_TRY(hy_ok(run));
    memset(s->slot_of, NO_SLOT, points * sizeof *s->slot_of);
    return set_slopes(run, s);
}

static void sum_up(const solver *s, double highest, double lowest, hy_dual_outcome *outcome) {
    const hy_dual_problem *problem = s->problem;
    double free_sum = 0, free_count = 0, size = 0;
    for (size_t v = 0; v < problem->variables; v++) {
        bool is_free = s->solution[v] > problem->lower[v] && s->solution[v] < problem->upper[v];
        free_sum += is_free ? s->slopes[v] : 0;
        free_count += is_free;
        size += s->solution[v] * s->solution[v];
        outcome->objective -= s->solution[v] * (problem->targets[v] + s->slopes[v]) / 2;
    }
    outcome->intercept = free_count > 0 ? free_sum / free_count : highest / 2 + lowest / 2;
    /* Slopes are differences of terms this large, so rounding alone may be what satisfied the test.
     */
    outcome->converged = highest - lowest <= problem->tolerance &&
                         sqrt(size) * s->largest_kernel * DBL_EPSILON <=
                             fmax(problem->tolerance, 1e-3 * fabs(highest) + 1e-3);
}

bool hy_solve_dual(hy_run *run, const hy_dual_problem *problem, hy_kernel_cache *cache,
                   double *solution, hy_dual_outcome *outcome) {
    HY_SCRATCH(scratch);
    solver s = {problem, problem->points.kernels, .solution = solution};
    shortlist lists[2] = {{0}};
    double highest, lowest;
    *outcome = (hy_dual_outcome){0};
    HY_TRY(start_solver(run, &scratch, cache, &s));
    for (size_t steps = 1;; outcome->steps += steps) {
        find_violators(&s, &lists[0], &lists[1], &highest, &lowest);
        if (!(highest - lowest > problem->tolerance) || !steps ||
            outcome->steps >= problem->max_steps)
            break;
        renew_set(&s, lists, highest, lowest);
        HY_TRY(fetch_rows(run, &s));
        /* Polishing the set is wasted while others outside it are far from settled. */
        steps = solve_set(&s, fmax(problem->tolerance / 2, (highest - lowest) / 8),
                          HY_MIN(20 * s.set_size, problem->max_steps - outcome->steps));
    }
    sum_up(&s, highest, lowest, outcome);
    HY_REQUIRE(isfinite(outcome->objective + outcome->intercept + s.largest_kernel), run,
               HY_BAD_DATA,
               "the kernel's values overflow; scale the columns, or lower gamma or degree");
    return true;
}
